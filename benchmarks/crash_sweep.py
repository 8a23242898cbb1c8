"""Kills or fails each kind of file work at every one of its steps.

python benchmarks/crash_sweep.py crashes [--neo4j URI]     the password is EXCISE_NEO4J_PASSWORD
python benchmarks/crash_sweep.py neo4j-killed              starts a Neo4j of its own, and kills it
"""

import argparse
import os
import sys
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from excise.app.local_neo4j import LocalNeo4j, free_port
from excise.app.service import Service
from excise.app.settings import Settings
from excise.graph.errors import ExciseError
from excise.removal.remove import remove
from excise.removal.request import Mode, RemovalRequest
from excise.removal.undo.checkpoints import create_checkpoint, revert
from support.api import Api
from support.crashes import do_remove, do_restore, do_revert, failing, killed
from support.removals import CREW, NEEDS_PILOT, PILOT, Project, skill
from support.sweeps import newest, restarted, sweep

MAPS = ".claude/skills/maps"
FILES = CREW | NEEDS_PILOT | skill("maps") | {f"{MAPS}/deep/run.sh": "echo\n", f"{MAPS}/__pycache__/a.pyc": b"\0"}
FILES |= {"docs/skills.md": f"# Skills\n\n- [maps](../{MAPS}/SKILL.md)\n- other\n"}


@contextmanager
def scratch(store):
    """A folder, the settings of a workspace of its own, and its API."""
    with tempfile.TemporaryDirectory() as folder:
        settings = {"home": Path(folder) / "home", "workspace": f"sweep-{uuid.uuid4().hex[:12]}", **store}
        service = Service(Settings(**settings))
        try:
            yield Path(folder), settings, Api(service, settings["workspace"])
        finally:
            service.store.drop_workspace(settings["workspace"])
            service.close()


def scenarios(crew):
    """Each is a name, what to do first, the child's operation and argument, and the ways there and back."""
    caller = crew.api.caller

    def removing(request):
        return lambda: remove(crew.workspace, crew.options, request, caller, request.targets)

    def restoring():
        crew.restore({"id": newest(crew)})

    requests = {
        "hard removal": RemovalRequest(("maps", "pilot"), Mode.HARD, force=True, reason="Sweep."),
        "redirect": RemovalRequest(("pilot",), Mode.HARD, "cook"),
        "quarantine": RemovalRequest(("maps",), quarantine=True),
    }
    for name, request in requests.items():
        yield name, do_remove, lambda request=request: request, removing(request), restoring
        removing(request)()
        yield f"restore of a {name}", do_restore, lambda: newest(crew), restoring, removing(request)
        restoring()
    checkpoints = []

    def checkpoint_and_remove():
        checkpoints.append(create_checkpoint(crew.workspace, f"at-{len(checkpoints)}", caller).name)
        removing(requests["redirect"])()
        removing(requests["quarantine"])()

    def reverting():
        revert(crew.workspace, crew.options, checkpoints[-1], caller)

    checkpoint_and_remove()
    yield "revert", do_revert, lambda: checkpoints[-1], reverting, checkpoint_and_remove


def crashes(store, only):
    for fault in (fault for fault in (killed, failing) if only in (None, fault.__name__)):
        with scratch(store) as (folder, settings, api):
            crew = Project(api, folder, FILES)
            (crew.root / MAPS / "link").symlink_to("deep/run.sh")
            for name, operation, argument, there, back in scenarios(crew):
                ends = sweep(crew, settings, operation, argument, fault, there, back)
                print(f"{fault.__name__:8} {name:28} {ends['before']:3} before, {ends['after']:3} after", flush=True)


def neo4j_killed():
    with tempfile.TemporaryDirectory() as data:
        server = LocalNeo4j(Path(data), free_port(), heap="512m").start()
        store = {"neo4j_uri": server.uri, "neo4j_user": server.user, "neo4j_password": server.password}
        try:
            for is_committed in (False, True):
                with scratch(store) as (folder, _, api):
                    print(kill_at_commit(server, Project(api, folder, CREW), is_committed), flush=True)
        finally:
            server.stop()


def kill_at_commit(server, crew, is_committed):
    before, store = restarted(crew), crew.workspace.store
    commit = store.commit

    def dying(*arguments, **named):
        del store.commit
        if is_committed:
            commit(*arguments, **named)
        server.process.kill()
        server.process.wait()
        commit(*arguments, **named)

    store.commit = dying
    try:
        remove(crew.workspace, crew.options, RemovalRequest(("pilot",), Mode.HARD), crew.api.caller, ["pilot"])
    except ExciseError as error:
        code = error.code
    server.start()
    state = restarted(crew)
    assert (state != before) == (PILOT not in state[0]) == (crew.state_of("pilot") is None) == is_committed
    side = "after" if is_committed else "before"
    return f"killed {side} the commit: {code}, then wholly {side}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["crashes", "neo4j-killed"])
    parser.add_argument("--neo4j")
    parser.add_argument("--fault", choices=["killed", "failing"], help="Only kill -9, or only failed writes.")
    given = parser.parse_args()
    store = {"neo4j_uri": given.neo4j, "neo4j_password": os.environ["EXCISE_NEO4J_PASSWORD"]} if given.neo4j else {}
    if given.what == "crashes":
        crashes(store, given.fault)
    else:
        neo4j_killed()


if __name__ == "__main__":
    main()
