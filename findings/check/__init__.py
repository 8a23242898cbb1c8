"""The CI gate: what a change affects, and what it newly breaks."""
