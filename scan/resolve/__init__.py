"""From the facts of single files to nodes, references and dependencies."""
