"""The commands that remove and restore."""
