"""The ways that a graph is changed, and the checks that every change passes."""
