"""Carries a plan out in stages, none of which checks its own work."""
