"""The Neo4j adapter. docs/neo4j.md describes the graph that it keeps."""
