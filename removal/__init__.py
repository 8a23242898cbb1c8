"""Plan, blockers, cleanup edits, backup, pipeline and restore."""
