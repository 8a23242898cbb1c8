"""The in-memory index, and what is worked out on it: impact, risk and sizes."""
