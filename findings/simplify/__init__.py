"""Applies the safe fixes in a git worktree of its own, and reports what came of them."""
