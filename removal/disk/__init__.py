"""Files: what they hold, and changing them all or not at all."""
