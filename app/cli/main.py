"""The `excise` command."""

import gc
import os

import typer

from . import (
    findings,
    impact,
    lifecycle,
    mcp,
    nodes,
    operations,
    picture,
    removal,
    report,
    serve,
    tokens,
    transfer,
    workspace,
)

app = typer.Typer(
    name="excise",
    help="Find out what breaks if you remove something, then remove it safely.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,  # They would print local variables, secrets among them.
)
for module in (
    impact,
    nodes,
    removal,
    serve,
    lifecycle,
    report,
    findings,
    picture,
    transfer,
    workspace,
    operations,
    mcp,
):
    app.add_typer(module.app)
app.add_typer(tokens.app, name="token")


def main() -> None:
    # Excise does no linear algebra, and numpy's thread pool and frequent collections only slow each start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)
    app()


if __name__ == "__main__":
    main()
