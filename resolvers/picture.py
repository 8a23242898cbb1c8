"""Subgraphs and their pictures."""

from .operations import Operations

operations = Operations()
