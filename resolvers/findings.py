"""Findings and hotspots."""

from .operations import Operations

operations = Operations()
