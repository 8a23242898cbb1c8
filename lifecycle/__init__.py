"""Retiring things over time: usage, the impact report, deprecation, schedule and notifications."""
