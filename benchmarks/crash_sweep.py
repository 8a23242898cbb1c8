"""Kills or fails each kind of file work at every one of its steps, and times a removal with many referrers.

python benchmarks/crash_sweep.py crashes [--neo4j URI]     the password is EXCISE_NEO4J_PASSWORD
python benchmarks/crash_sweep.py neo4j-killed              starts a Neo4j of its own, and kills it
python benchmarks/crash_sweep.py speed [--files 1000] [--neo4j URI]
"""

import argparse
import os
import statistics
import subprocess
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
from support.processes import EXCISE
from support.removals import CREW, NEEDS_PILOT, PILOT, Project, agent, skill, write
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


def referrers(count):
    """Prompts, pages, data and scripts of about 2 kB, each of which names one agent."""
    prose = "".join(f"Paragraph {n} says what this is for and how to use it well.\n\n" for n in range(30))
    files = agent("pilot") | agent("cook")
    for n in range(count):
        files |= [
            {f"docs/page{n}.md": f"# Page {n}\n\n{prose}- [pilot](../{PILOT})\n- another\n"},
            agent(f"helper{n}", f"{prose}Load and follow @{PILOT} first.\n"),
            {
                f"teams/team{n}.yaml": "".join(f"key{k}: value {k}\n" for k in range(100))
                + f"agents:\n  - {PILOT}\n  - x\n"
            },
            {f"tools/run{n}.sh": "".join(f"echo step {k}\n" for k in range(100)) + f"cat {PILOT}\n"},
        ][n % 4]
    return files


def speed(store, count, rounds):
    """Medians in seconds, and as multiples of the cold scan. CPU time takes in child processes, but not Neo4j."""
    for way in (in_process, by_command):
        times = {"wall": {}, "CPU": {}}
        for _ in range(rounds):
            with scratch(store) as (folder, settings, api):
                write(folder / "crew", referrers(count))
                for name, work in way(folder, settings, api).items():
                    started = os.times()
                    work()
                    *spent, elapsed = (now - then for now, then in zip(os.times(), started, strict=True))
                    times["wall"].setdefault(name, []).append(elapsed)
                    times["CPU"].setdefault(name, []).append(sum(spent))
        for clock, by_name in times.items():
            medians = {name: statistics.median(each) for name, each in by_name.items()}
            cells = (f"| {name} {t:.2f} s, {t / medians['scan']:.1f}x" for name, t in medians.items())
            print(way.__name__, clock, *cells, flush=True)


def in_process(folder, _settings, api):
    crew = []
    return {
        "scan": lambda: crew.append(Project(api, folder)),
        "plan": lambda: crew[0].plan("pilot", replacement="cook"),
        "remove": lambda: crew[0].remove("pilot", replacement="cook"),
        "restore": lambda: crew[0].restore({"id": newest(crew[0])}),
    }


def by_command(folder, settings, _api):
    environment = os.environ | {f"EXCISE_{name.upper()}": str(value) for name, value in settings.items()}
    lines = {
        "scan": "scan .",
        "plan": "remove pilot --hard --replacement cook --dry-run",
        "remove": "remove pilot --hard --replacement cook --confirm pilot",
        "restore": "restore pilot",
    }
    how = {"env": environment, "cwd": folder / "crew", "check": True, "capture_output": True}
    return {name: lambda line=line: subprocess.run([*EXCISE, *line.split()], **how) for name, line in lines.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["crashes", "neo4j-killed", "speed"])
    parser.add_argument("--neo4j")
    parser.add_argument("--fault", choices=["killed", "failing"], help="Only kill -9, or only failed writes.")
    parser.add_argument("--files", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    store = {"neo4j_uri": given.neo4j, "neo4j_password": os.environ["EXCISE_NEO4J_PASSWORD"]} if given.neo4j else {}
    if given.what == "speed":
        speed(store, given.files, given.rounds)
    elif given.what == "crashes":
        crashes(store, given.fault)
    else:
        neo4j_killed()


if __name__ == "__main__":
    main()
