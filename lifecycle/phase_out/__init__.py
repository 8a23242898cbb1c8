"""Retiring a capsule feature by feature."""
