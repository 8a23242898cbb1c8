"""Bulk export."""

from .operations import Operations

operations = Operations()
