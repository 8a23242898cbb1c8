"""Two replicas on one Neo4j, with readers, writers and removals. One replica and Neo4j are each killed once.

    python -m benchmarks.soak [SECONDS]

It fails if an acknowledged write is lost, an answer is stale, or graph, events and disk end up apart.
"""

import http.client
import itertools
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from excise.app.local_neo4j import LocalNeo4j, free_port

from .speed.files import referred_agent
from .speed.harness import Bench, Client
from .speed.impact import SMALL
from .speed.load import ADD

REMOVE = 'mutation { remove(input: {targets: ["pilot"], mode: HARD}, confirm: ["pilot"]) { id } }'
LAST = "{ removals(first: 50) { nodes { id status mode } } }"
RESTORE = "mutation ($id: ID!) { restore(removalId: $id) { status } }"
# What a client may meet while something is down, or while another client is at the same work.
PASSING = {"UNAVAILABLE", "CONFLICT", "NOT_FOUND", "STALE_PLAN"}


def put_back(client):
    for removal in client(LAST)["removals"]["nodes"]:
        if removal["status"] == "DONE":
            client(RESTORE, id=removal["id"])


def soak(bench, seconds):
    root = referred_agent(bench.folder / "repository", 40)
    original = {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}
    replicas = [bench.start_server("soak", root) for _ in range(2)]
    replicas[0]('mutation { upsert(nodes: [{id: "counter", kind: AGENT}]) { revision } }')
    end, acknowledged, outcomes = time.monotonic() + seconds, [], Counter()

    def write(client, name):
        client(ADD, id=name)
        acknowledged.append(name)

    def read(client, _):
        at_least = len(acknowledged)
        assert client(SMALL, t="counter")["impact"]["counts"]["breaks"] >= at_least, "a stale answer"

    def remove_and_restore(client, _):
        put_back(client)
        client(REMOVE)

    def keep_at(worker, step):
        for number in itertools.takewhile(lambda _: time.monotonic() < end, itertools.count()):
            try:
                step(Client(replicas[(worker + number) % 2].port), f"writer-{worker}-{number}")
                outcomes[step.__name__] += 1
            except (OSError, http.client.HTTPException):
                outcomes["replica down"] += 1
            except RuntimeError as error:
                code = error.args[0][0]["extensions"]["code"]
                assert code in PASSING, error
                outcomes[code] += 1
            time.sleep(0.02)

    try:
        steps = [write, write, read, read, read, remove_and_restore, remove_and_restore]
        with ThreadPoolExecutor(len(steps)) as pool:
            workers = [pool.submit(keep_at, *job) for job in enumerate(steps)]
            time.sleep(seconds / 4)
            replicas[0].process.kill()
            replicas[0].process.wait()
            replicas[0] = bench.start_server("soak", root, port=replicas[0].port)
            time.sleep(seconds / 6)
            bench.neo4j.process.kill()
            bench.neo4j.process.wait()
            written_before = len(acknowledged)
            bench.neo4j.start()
            for worker in workers:
                worker.result()
        assert len(acknowledged) > written_before, "the service did not recover"
        bench.run("soak", "recover")
        put_back(Client(replicas[0].port))
        for replica in replicas:
            # An unknown target is an error.
            Client(replica.port)("query ($t: [String!]!) { impact(targets: $t) { revision } }", t=acknowledged)
        assert {path: path.read_bytes() for path in root.rglob("*") if path.is_file()} == original
        bench.run("soak", "doctor")
    finally:
        for replica in replicas:
            replica.process.terminate()
            replica.process.wait()
    print(f"Nothing was lost, and `excise doctor` agrees: {dict(outcomes)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, LocalNeo4j(Path(folder) / "neo4j", free_port()) as neo4j:
        soak(Bench(Path(folder), neo4j), float(sys.argv[1]) if len(sys.argv) > 1 else 90)
