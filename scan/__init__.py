"""Repositories and import files in; nodes, dependencies and references out."""
