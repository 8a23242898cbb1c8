"""A workspace, or one impact, as a file for other tools. `formats.export` is the way in."""
