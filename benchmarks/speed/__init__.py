"""Measures Excise and its peers side by side. docs/performance.md has the command and the figures."""
