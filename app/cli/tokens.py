"""Tokens."""

from typing import Annotated

import typer

from ...graph.access import Role
from .commands import command
from .session import Session

app = typer.Typer(help="Print the admin's token, or manage named ones.")


@app.callback(invoke_without_command=True)
def show(context: typer.Context, json: Annotated[bool, typer.Option("--json")] = False) -> None:
    if context.invoked_subcommand is None:
        from ..tokens import admin_secret

        with Session(json, None, None) as session:
            session.show({"token": admin_secret(session.settings)}, lambda _, data: print(data["token"]))


@command(app)
def create(
    session: Session,
    name: str,
    role: Annotated[Role, typer.Option(case_sensitive=False)] = Role.VIEWER,
    only: Annotated[list[str] | None, typer.Option(help="A workspace that it may enter. By default, all.")] = None,
) -> None:
    """Make a named token, and print its secret this once."""
    query = (
        "mutation ($n: String!, $r: Role!, $w: [String!]) { token: createToken(name: $n, role: $r, workspaces: $w) }"
    )
    session.show(session.graphql(query, n=name, r=role, w=only or None), lambda _, data: print(data["token"]))


@command(app, "list")
def list_tokens(session: Session) -> None:
    """List the named tokens."""
    tokens = session.graphql("{ tokens { name role workspaces createdAt } }")["tokens"]
    lines = [f"{t['name']}  {t['role'].lower()}  {', '.join(t['workspaces'] or ['all workspaces'])}" for t in tokens]
    session.show(tokens, lambda console, _: console.print("\n".join(lines) or "No named tokens."))


@command(app)
def revoke(session: Session, name: str) -> None:
    """End a named token at once."""
    data = session.graphql("mutation ($name: String!) { revoked: revokeToken(name: $name) }", name=name)
    session.show(data, lambda console, _: console.print(f"Revoked {name}."))


@command(app)
def link(session: Session, url: Annotated[str, typer.Argument()] = "http://127.0.0.1:8000") -> None:
    """Print a link that signs a dashboard in, once."""
    data = {"link": f"{url.rstrip('/')}/#code={session.service.tokens.new_sign_in_code()}"}
    session.show(data, lambda _, data: print(data["link"]))
