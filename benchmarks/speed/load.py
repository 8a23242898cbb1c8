"""32 clients read while one writer commits and another thread edits files and scans."""

import itertools
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from .files import referred_agent
from .graphs import catalogue
from .harness import Client, duration, report, timed
from .impact import REQUEST, SMALL

SECONDS, READERS = 60, 32
ADD = """mutation ($id: ID!) {
  upsert(nodes: [{id: $id, kind: AGENT}], dependencies: [{source: $id, target: "counter"}]) { revision }
}"""


def measure_load(bench):
    graph, root = catalogue(bench.folder, "load", 100_000), referred_agent(bench.folder / "busy", 1000)
    bench.run("load", "import", graph.nodes, graph.edges)
    with bench.serving("load", root) as first:
        first('mutation { upsert(nodes: [{id: "counter", kind: AGENT}]) { revision } }')
        first(REQUEST, t="asset-0")
        end, acknowledged = time.monotonic() + SECONDS, [0]

        def until_the_end(step):
            client = Client(first.port)
            numbers = itertools.takewhile(lambda _: time.monotonic() < end, itertools.count())
            return [timed(step, client, number)[0] for number in numbers]

        def write(client, number):
            client(ADD, id=f"writer-{number}")
            acknowledged[0] = number + 1

        def edit_and_scan(client, number):
            (root / "docs" / f"new-{number}.md").write_text("Ask the `pilot` agent.\n")
            client("mutation { scan { revision } }")

        def read_small(client, _):
            at_least = acknowledged[0]
            assert client(SMALL, t="counter")["impact"]["counts"]["breaks"] >= at_least, "a stale answer"

        def read_large(client, number):
            client(REQUEST, t=f"asset-{number % 20}")

        steps = [write, edit_and_scan, *[read_large] * 4, *[read_small] * (READERS - 4)]
        with ThreadPoolExecutor(len(steps)) as pool:
            writes, scans, *reads = pool.map(until_the_end, steps)
    small = [seconds for times in reads[4:] for seconds in times]
    done = f"{sum(map(len, reads)):,} reads, {len(writes)} writes, {len(scans)} scans"
    waits = f"small reads: median {duration(statistics.median(small))}, slowest {duration(max(small))}"
    report(f"{READERS} clients for {SECONDS} s", done, waits, "no error, none stale", "the same", max(small) < 2)
