"""References by path."""
