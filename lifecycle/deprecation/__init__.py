"""Retiring a node in five phases."""
