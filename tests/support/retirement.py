"""What the tests of usage, retirement and notifications share."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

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
