"""Finding and reading a repository's files."""
