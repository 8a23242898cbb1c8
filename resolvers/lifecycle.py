"""Usage, deprecation, phase-out and notifications."""

from .operations import Operations

operations = Operations()
