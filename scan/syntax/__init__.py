"""Where things stand in a file: its fields, fences, headings and path-like words."""
