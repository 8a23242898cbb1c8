"""From a snapshot to a change of the stored graph."""
