"""Readers of what services are made of: capsule manifests, tables, endpoints and knowledge assets, and their users."""

from ..facts import Reader
from . import capsules, endpoints, knowledge, lookups, tables

READERS: tuple[Reader, ...] = (capsules.READER, knowledge.READER, tables.READER, endpoints.READER, lookups.READER)
