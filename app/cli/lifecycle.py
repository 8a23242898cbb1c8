"""Usage and retirement."""

import typer

app = typer.Typer()
