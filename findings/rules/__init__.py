"""The rules. Each is a function from a survey to findings, and `findings.catalog` lists them."""
