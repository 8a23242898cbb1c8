"""Planning, removing and restoring."""

from .operations import Operations

operations = Operations()
