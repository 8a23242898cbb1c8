"""The impact report."""

from .operations import Operations

operations = Operations()
