"""The full impact report. docs/report.md gives every formula."""
