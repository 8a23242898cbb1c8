"""Pictures of the graph."""

import typer

app = typer.Typer()
