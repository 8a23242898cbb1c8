"""Graphs from files: Excise's own CSV, JSON and YAML, Backstage catalogs and CycloneDX bills of materials."""

from .load import Imported, import_files

__all__ = ["Imported", "import_files"]
