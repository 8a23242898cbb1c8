"""Works out what a removal would do, and what stops it."""
