"""The commands for findings, simplify and the pull-request gate."""
