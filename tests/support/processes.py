"""Runs the real command line and the real server."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx
import pytest

from excise.app.local_neo4j import free_port

EXCISE = [sys.executable, "-P", "-m", "excise.app.cli.main"]
TOKEN = "token-of-the-tests"


def unavailable(reason):
    """Skips for want of an outside program. Under .ci/run that is a failure."""
    (pytest.fail if os.environ.get("EXCISE_TEST_STRICT") else pytest.skip)(reason)


def environment_of(given):
    return os.environ | {f"EXCISE_{name.upper()}": str(value) for name, value in given.items()}


def run_excise(environment, *arguments, cwd=None, input=""):
    command = [*EXCISE, *map(str, arguments)]
    folder = cwd or os.path.dirname(environment["EXCISE_HOME"])  # noqa: PTH120
    return subprocess.run(
        command, env=environment, cwd=folder, input=input, capture_output=True, text=True, timeout=300
    )


class Server:
    def __init__(self, process, port, log):
        self.process, self.port, self.log = process, port, log
        self.url = f"http://127.0.0.1:{port}"
        self.http = httpx.Client(base_url=self.url, headers={"Authorization": f"Bearer {TOKEN}"}, timeout=120)

    def respond(self, query, /, headers=None, **variables):
        return self.http.post("/graphql", json={"query": query, "variables": variables}, headers=headers).json()

    def __call__(self, query, /, **variables):
        response = self.respond(query, **variables)
        assert "errors" not in response, response["errors"]
        return response["data"]

    def wait_until_ready(self):
        for _ in range(2400):
            assert self.process.poll() is None, self.log.read_text()
            try:
                if self.http.get("/healthz").status_code == 200:
                    return
            except httpx.TransportError:
                pass
            time.sleep(0.05)
        pytest.fail(f"The server never became ready:\n{self.log.read_text()}")


@contextmanager
def serving(environment, folder, *arguments, command=EXCISE):
    """`excise serve ARGUMENTS`, run in `folder`, which also gets its output."""
    port = free_port()
    log = folder / f"server-{port}.log"
    with log.open("w") as output:
        command = [*command, "serve", *map(str, arguments), "--port", str(port)]
        process = subprocess.Popen(command, env=environment, cwd=folder, stdout=output, stderr=output)
    server = Server(process, port, log)
    try:
        server.wait_until_ready()
        yield server
    finally:
        server.http.close()
        process.terminate()
        process.wait()
