"""References by name."""
