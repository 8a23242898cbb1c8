"""The `excise` command."""

import gc
import os

import typer

from . import impact, lifecycle, mcp, nodes, operations, picture, serve, tokens, transfer, workspace
from .findings import listing as findings
from .removal import run as removal

app = typer.Typer(
    name="excise",
    help="Find out what breaks if you remove something, then remove it safely.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,  # They would print local variables, secrets among them.
)
for module in (impact, nodes, removal, serve, lifecycle, findings, picture, transfer, workspace, operations, mcp):
    app.add_typer(module.app)
app.add_typer(tokens.app, name="token")


def main() -> None:
    # Excise does no linear algebra, and numpy's thread pool and frequent collections only slow each start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)
    app()


if __name__ == "__main__":
    main()
