"""The `excise` command."""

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
    app()


if __name__ == "__main__":
    main()
