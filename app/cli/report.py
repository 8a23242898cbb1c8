"""The impact report."""

import typer

app = typer.Typer()
