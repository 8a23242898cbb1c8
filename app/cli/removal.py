"""Removing and restoring."""

import typer

app = typer.Typer()
