"""What the tests of usage, retirement and notifications share."""

import json
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from excise.scan.sync import bind_repository

RECORD = "mutation ($events: [UsageInput!]!, $feed: String) { recordUsage(events: $events, feed: $feed) { revision } }"


def use(api, *events, feed=None):
    """An event may be just the target's ref. With none, it is a heartbeat."""
    events = [{"target": event} if isinstance(event, str) else event for event in events]
    return api(RECORD, events=events, feed=feed)


def dependents(api, ref):
    query = "query ($ref: String!) { node(ref: $ref) { dependents { nodes { source { id } type strength } } } }"
    return {(d["source"]["id"], d["type"], d["strength"]) for d in api(query, ref=ref)["node"]["dependents"]["nodes"]}


def outbox(api, fields="kind title body owners users forAdmins status attempts error"):
    """Oldest first."""
    return api(f"{{ notifications(first: 1000) {{ nodes {{ {fields} }} }} }}")["notifications"]["nodes"][::-1]


@contextmanager
def listening(answer):
    """A local HTTP server. `answer(path, headers, body)` gives the status and the body. Yields host:port."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            status, body = answer(self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def receiving():
    """Takes Apprise's JSON at `.url + "/NAME"` into `.got` as (NAME, title, body), unless NAME is in `.down`."""
    receiver = SimpleNamespace(got=[], down=set())

    def answer(path, _headers, body):
        if path[1:] in receiver.down:
            return 503, b""
        message = json.loads(body)
        receiver.got.append((path[1:], message["title"].partition("] ")[2], message["message"]))
        return 200, b""

    with listening(answer) as address:
        receiver.url = f"json://{address}"
        yield receiver


def tick(api):
    return api("mutation { tick { ran done postponed problems sent } }")["tick"]


def live_through(api, clock, days, *events, every=5):
    """Lets the days pass with a usage feed that stays alive, and ticks at the end."""
    while days > 0:
        clock.advance(days=min(every, days))
        days -= every
        use(api, *events)
    return tick(api)


def state_of(api, id_):
    node = api.workspace.nodes([id_]).get(id_)
    return node and node.state


def remove(api, *targets, **fields):
    query = "mutation ($input: RemovalInput!, $names: [String!]!) { remove(input: $input, confirm: $names) { id } }"
    return api(query, input={"targets": list(targets), **fields}, names=list(targets))["remove"]["id"]


def restore(api, removal):
    api("mutation ($id: ID!) { restore(removalId: $id) { id } }", id=removal)


def revert(api, checkpoint):
    api("mutation ($name: String!) { revert(checkpoint: $name) { revision } }", name=checkpoint)


DEPRECATE = """mutation ($ref: String!, $replacement: String, $preset: Preset! = STANDARD, $days: PhaseDaysInput) {
  deprecate(ref: $ref, confirm: $ref, replacement: $replacement, reason: "Superseded", preset: $preset, days: $days)
  { id }
}"""


def deprecate(api, ref, **arguments):
    return api(DEPRECATE, ref=ref, **arguments)["deprecate"]["id"]


def deprecation(api, ref, fields="phase status"):
    return api(f"query ($ref: String!) {{ deprecation(ref: $ref) {{ {fields} }} }}", ref=ref)["deprecation"]


def control(mutation, ref, arguments=""):
    return f'mutation {{ {mutation}(ref: "{ref}" {arguments}) {{ status }} }}'


def git(root, *arguments):
    return subprocess.run(["git", *arguments], cwd=root, check=True, capture_output=True, text=True).stdout


def files_in(root):
    files = (path for path in root.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in files}


PILOT = ".claude/agents/pilot.md"


def agent_repository(api, root, *, in_git=True):
    """The agents pilot and clerk, a command that needs pilot, and a README that lists both."""
    agent = "---\nname: {0}\ndescription: The {0} plans trips.\n---\n\nYou plan trips.\n"
    for path, text in {
        PILOT: agent.format("pilot"),
        ".claude/agents/clerk.md": agent.format("clerk"),
        ".claude/commands/trip.md": f"---\ndescription: Plan a trip\n---\n\nLoad and follow {PILOT} now.\n",
        "README.md": f"# Agents\n\n- [pilot]({PILOT}): plans\n- [clerk](.claude/agents/clerk.md): books\n",
        ".github/CODEOWNERS": "/.claude/agents/ @agents\n/.claude/commands/ @travel\n",
    }.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    if in_git:
        git(root, "init", "-qb", "main")
        commit_all(root)
    bind_repository(api.workspace, root, "test")
    api("mutation { scan { revision } }")
    return api.workspace.resolve("pilot").id


def commit_all(root):
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Change the agents")
