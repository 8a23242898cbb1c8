"""The types of plans and removals."""
