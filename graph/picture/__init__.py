"""Bounded parts of the graph, and their pictures."""
