"""A Neo4j of the benchmark's own, Excise processes on it, and the table of results."""

import http.client
import os
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager

import orjson

from excise.app.local_neo4j import free_port

EXCISE = [sys.executable, "-P", "-m", "excise.app.cli.main"]
TOKEN = "token-of-the-benchmark"


def timed(work, *arguments, **options):
    """Seconds, and the result."""
    started = time.perf_counter()
    result = work(*arguments, **options)
    return time.perf_counter() - started, result


def median_time(work, inputs):
    return statistics.median(timed(work, one)[0] for one in inputs)


def duration(seconds):
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def report(work, own, other, ratio, goal, met):
    verdict = {True: "met", False: "**missed**", None: ""}[met]
    print(f"| {work} | {own} | {other} | {ratio} | {goal} | {verdict} |", flush=True)


def report_faster(work, own, peer, theirs, goal):
    ratio = theirs / own
    report(work, duration(own), f"{peer}: {duration(theirs)}", f"{ratio:.1f}× faster", f"{goal}×", ratio >= goal)


def report_within(work, own, base, theirs, goal, unit=duration):
    ratio = own / theirs
    report(work, unit(own), f"{base}: {unit(theirs)}", f"{ratio:.2f}× that", f"at most {goal}×", ratio <= goal)


class Client:
    """One kept-alive connection, with as little overhead of its own as Python allows."""

    def __init__(self, port):
        self.port = port
        self._headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
        self._connection, self._used = None, 0

    def __call__(self, query, /, **variables):
        if time.monotonic() - self._used > 20:
            self._connection = http.client.HTTPConnection("127.0.0.1", self.port)
        body = orjson.dumps({"query": query, "variables": variables})
        self._connection.request("POST", "/graphql", body, self._headers)
        response = orjson.loads(self._connection.getresponse().read())
        self._used = time.monotonic()
        if "errors" in response:
            raise RuntimeError(response["errors"])
        return response["data"]


class Bench:
    def __init__(self, folder, neo4j):
        self.folder, self.neo4j = folder, neo4j

    def environment(self, workspace, embedded=False):
        own = {"HOME": self.folder / "home" / workspace, "TOKEN": TOKEN, "WORKSPACE": workspace}
        own |= {} if embedded else {"NEO4J_URI": self.neo4j.uri, "NEO4J_PASSWORD": self.neo4j.password}
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("EXCISE_")}
        return inherited | {f"EXCISE_{name}": str(value) for name, value in own.items()}

    def run(self, workspace, *arguments, embedded=False):
        """The seconds that a whole `excise` process takes."""
        environment = self.environment(workspace, embedded)
        return run_timed([*EXCISE, *arguments], self.folder, environment)

    def start_server(self, workspace, *arguments, embedded=False, port=None):
        port = port or free_port()
        command = [*EXCISE, "serve", *map(str, arguments), "--port", str(port)]
        with (self.folder / "server.log").open("a") as log:
            environment = self.environment(workspace, embedded)
            process = subprocess.Popen(command, cwd=self.folder, env=environment, stdout=log, stderr=log)
        while process.poll() is None:
            try:
                client = Client(port)
                client("{ __typename }")
            except ConnectionError:
                time.sleep(0.02)
            else:
                client.process = process
                return client
        raise RuntimeError((self.folder / "server.log").read_text()[-2000:])

    @contextmanager
    def serving(self, workspace, *arguments, embedded=False):
        client = self.start_server(workspace, *arguments, embedded=embedded)
        try:
            yield client
        finally:
            client.process.terminate()
            client.process.wait()


def run_timed(command, folder, environment=None):
    seconds, done = timed(subprocess.run, list(map(str, command)), cwd=folder, env=environment, capture_output=True)
    if done.returncode:
        raise RuntimeError(f"{command} failed: {(done.stdout[-1000:] + done.stderr[-2000:]).decode()}")
    return seconds
