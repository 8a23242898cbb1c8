"""The store port, and its Neo4j and SQLite adapters."""
