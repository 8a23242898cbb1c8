"""Findings, simplify and the CI gate."""

import typer

app = typer.Typer()
