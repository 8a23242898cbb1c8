"""Restore, checkpoints, recovery and the keeping of backups."""
