"""Findings of other tools, placed on the nodes of the graph."""
