"""Running the service, and a local Neo4j for it."""

import shutil
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from ...graph.errors import Code, ExciseError
from ..locate import workspace_of
from .commands import command
from .session import Session
from .workspace import folders

app = typer.Typer()


def _unwind_on_sigterm() -> None:
    """So that `finally` blocks run. Uvicorn raises the signal again once it has shut down."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))


def _copied(root: Path, home: Path) -> Path:
    copy = home / "copies" / workspace_of(root) / root.name
    if home.is_relative_to(root):
        raise ExciseError(Code.INVALID_INPUT, "--copy needs EXCISE_HOME to be outside the folder.")
    if not copy.exists():
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        partial = copy.with_name(f"{copy.name}.partial")
        shutil.rmtree(partial, ignore_errors=True)
        # A worktree's .git would still point at the original.
        shutil.copytree(root, partial, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        partial.rename(copy)
    return copy.resolve()


@command(app)
def serve(
    session: Session,
    paths: Annotated[list[Path] | None, typer.Argument(help="Repositories to scan and watch.")] = None,
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    host: Annotated[str, typer.Option(help="Set EXCISE_ALLOWED_HOSTS too, if this is not loopback.")] = "127.0.0.1",
    copy: Annotated[bool, typer.Option("--copy", help="Work on a copy in EXCISE_HOME, to try things out.")] = False,
) -> None:
    """Serve the GraphQL API and the dashboard."""
    from ..server.run import claim_port, run_server
    from ..upkeep import bring_up_to_date

    _unwind_on_sigterm()
    roots = [_copied(root, session.settings.home) if copy else root for root in folders(paths or [])]
    session.long_lived = True
    if roots:
        session.root = roots[0]
    with claim_port(host, port) as claimed:
        with session.progress("Scanning") as progress:
            bring_up_to_date(session.workspace, session.settings, roots, session.caller.name, progress)
        url = f"http://{host if host != '0.0.0.0' and ':' not in host else 'localhost'}:{claimed.getsockname()[1]}"
        for root in roots:
            print(f"Watching   {root}")
        print(f"Workspace  {session.workspace.name}")
        print(f"GraphQL    {url}/graphql (`excise token` prints the token)")
        print(f"Dashboard  {url}/#code={session.service.tokens.new_sign_in_code()}", flush=True)
        run_server(session.service, session.workspace, claimed)


@command(app)
def neo4j(
    session: Session,
    run: Annotated[list[str] | None, typer.Argument(help="After --, a command to run on it; then it stops.")] = None,
    port: Annotated[int, typer.Option(min=1, max=65535)] = 7687,
    heap: Annotated[str, typer.Option(help="Java's largest heap.")] = "2g",
) -> None:
    """Fetch Neo4j Community and run it on loopback. It needs Java 17 or 21."""
    import os
    import shlex
    import subprocess

    from ..local_neo4j import LocalNeo4j

    _unwind_on_sigterm()
    session.settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    server = LocalNeo4j(session.settings.home / "neo4j", port, heap)
    try:
        with session.progress("Starting Neo4j. The first time, it is downloaded (120 MB)."):
            process = server.start().process
        assert process is not None
        if run:
            access = {"EXCISE_NEO4J_URI": server.uri, "EXCISE_NEO4J_PASSWORD": server.password}
            with subprocess.Popen(run, env=os.environ | access) as child:
                try:
                    sys.exit(child.wait())
                finally:
                    child.terminate()
        password_file = server.folder / "password"
        exports = (
            f'export EXCISE_NEO4J_URI={server.uri} EXCISE_NEO4J_PASSWORD="$(cat {shlex.quote(str(password_file))})"'
        )
        data = {"uri": server.uri, "user": server.user, "passwordFile": str(password_file)}
        session.show(
            data, lambda *_: print(f"Neo4j runs until you stop this. In another shell:\n{exports}", flush=True)
        )
        process.wait()
        raise ExciseError(Code.UNAVAILABLE, f"Neo4j stopped. {server.folder / 'console.log'} says why.")
    except FileNotFoundError as error:
        raise ExciseError(Code.NOT_FOUND, f"There is no command {error.filename!r}.") from None
    finally:
        server.stop()
