"""Import, impact, hotspots, writes and memory, on graphs of every size."""

import itertools
import math
import statistics
from collections import Counter
from random import Random

import psutil

from .graphs import read_rows
from .harness import duration, median_time, report, report_faster, report_within, timed
from .peers import Cypher, Ladybug, Networkx

COUNTS = "query ($t: String!) { impact(targets: [$t]) { counts { breaks degrades minor devOnly } } }"
SMALL = """query ($t: String!) { impact(targets: [$t]) {
  counts { breaks degrades minor devOnly } risk { level score reasons }
} }"""
REQUEST = """query ($t: String!) { impact(targets: [$t]) {
  counts { breaks degrades minor devOnly } risk { level score reasons }
  affected(first: 50) {
    nodes { node { id name kind } effect score depth chain { source { id } target { id } strength } }
  }
} }"""
NODE = "query ($t: String!) { node(ref: $t) { id name kind } }"
WRITE = "mutation ($a: ID!, $b: ID!) { upsert(dependencies: [{source: $a, target: $b, type: RUNTIME}]) { revision } }"


def counts(client, target):
    return list(client(COUNTS, t=target)["impact"]["counts"].values())


def choose_targets(client, graph):
    """Nodes with closures over 10,000, and nodes with closures of 1 to 99. Neither list repeats."""
    random, needed = Random(3), Counter(row["target"] for row in read_rows(graph.edges))
    popular = [target for target, _ in needed.most_common(300)]
    large = [target for target in popular if sum(counts(client, target)) > 10_000]
    small = [target for target in random.sample(sorted(needed), 600) if sum(counts(client, target)) < 100]
    return random.sample(large, min(len(large), 40)), small[:400]


def interleaved(targets, *works):
    """The median time of each, taking turns so that the machine's drift falls on all alike."""
    times = [[timed(work, target)[0] for work in works] for target in targets]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def measure_import(bench, graph, cypher):
    own = bench.run(graph.name, "import", graph.nodes, graph.edges)
    report_faster(f"Import, {graph.name} (whole process)", own, "UNWIND … MERGE", timed(cypher.load, graph)[0], 1)
    return own


def measure_large(bench, graph, client, cypher, targets):
    def request(target):
        return client(REQUEST, t=target)["impact"]

    for target in itertools.islice(itertools.cycle(targets), 150):
        request(target)
    targets = targets[:9]
    for target in targets:
        assert cypher.counts(target) == counts(client, target), target
    own, theirs = median_time(request, targets * 5), median_time(cypher.counts, targets)
    size = statistics.median(sum(counts(client, target)) for target in targets)
    report_faster(f"Impact request, {graph.name} (median closure {size:,.0f})", own, "Cypher, counts only", theirs, 10)

    ladybug = Ladybug(graph, bench.folder)
    for target in targets:
        assert ladybug.closure(target) == sum(counts(client, target)), target
    times = median_time(lambda target: counts(client, target), targets * 5), median_time(ladybug.closure, targets)
    report_faster(f"Counts alone, {graph.name}", times[0], "Ladybug, closure only", times[1], 5)
    del ladybug

    networkx = Networkx(graph)
    if size > 200_000:
        targets = targets[:3]  # Each takes networkx many seconds.
    own_on_these = median_time(request, targets * 3)
    answers = [timed(networkx.answer, target) for target in targets]
    for target, (_, (their_counts, weight, first)) in zip(targets, answers, strict=True):
        answer = request(target)
        assert their_counts == list(answer["counts"].values())
        assert math.isclose(answer["risk"]["score"] % 25, 25 * weight / (weight + 10))
        rows = [(row["node"]["id"], len(row["chain"])) for row in answer["affected"]["nodes"]]
        assert rows == [(node, len(chain) - 1) for node, chain in first]
    report_faster(
        f"Impact request, {graph.name}", own_on_these, "networkx", statistics.median(s for s, _ in answers), 20
    )
    return own


def measure_small(graph, client, targets):
    works = [lambda target, query=query: client(query, t=target) for query in (SMALL, NODE)]
    interleaved(targets * 3, *works)
    own, base = interleaved(targets, *works)
    report_within(f"Counts and risk, closures under 100, {graph.name}", own, "`node(ref)`", base, 1.5)


def measure_hotspots(graph, client, cypher):
    ids = [row["id"] for row in read_rows(graph.nodes)]
    query, sample = "{ hotspots { node { id } breaks } }", Random(1).sample(ids, 3000)
    top = client(query)["hotspots"][0]
    assert cypher.breaks_in_excise(graph.name, top["node"]["id"]) == top["breaks"]
    times = []
    for number in range(5):
        # A write first, so that no earlier result can be reused.
        client(WRITE, a=ids[number], b=ids[number])
        times.append(timed(client, query)[0])
    # All in one statement, so that the peer pays for no round trips.
    walks = """UNWIND $ids AS id MATCH (t:ExciseNode {workspace: $workspace, id: id})
        CALL (t) { MATCH (t)<-[:DIRECT {strength: 'CRITICAL'}]-+(n) WITH DISTINCT n RETURN count(n) AS breaks }
        RETURN max(breaks)"""
    theirs = (
        min(timed(cypher.run, walks, ids=sample, workspace=graph.name)[0] for _ in range(3)) * len(ids) / len(sample)
    )
    report_faster(f"`hotspots`, {graph.name}", statistics.median(times), "a Cypher walk a node (sampled)", theirs, 100)


def measure_writes(bench, graph, client, cypher, targets):
    """The targets have small closures, so that the write is not lost in the walk."""
    pairs = iter(list(itertools.pairwise(targets)) * 2)
    with bench.serving(graph.name) as second:
        for name, reader in (("same process", client), ("second process", second)):

            def write_then_ask(_, reader=reader):
                source, target = next(pairs)
                client(WRITE, a=source, b=target)
                assert reader(REQUEST, t=target)["impact"]["counts"]["breaks"]

            def bare(target, reader=reader):
                cypher.write(target, next(pairs)[0])
                reader(REQUEST, t=target)

            own, base = [interleaved(targets[n : n + 70], write_then_ask, bare) for n in (0, 70)][1]
            report_within(f"Write, then impact, {graph.name}, {name}", own, "bare write + request", base, 3)


def megabytes(size):
    return f"{size / 2**20:.0f} MB"


def measure_graph(bench, graph, *, hotspots=False, writes=False):
    """Returns the figures that are compared between sizes."""
    cypher = Cypher(bench.neo4j, graph.name)
    figures = {"import": measure_import(bench, graph, cypher)}
    started, client = timed(bench.start_server, graph.name)
    try:
        large, small = choose_targets(client, graph)
        figures |= {"start": started, "request": measure_large(bench, graph, client, cypher, large)}
        measure_small(graph, client, small)
        figures["hub"] = median_time(
            lambda target: client(REQUEST, t=target), [max(large, key=lambda t: sum(counts(client, t)))] * 9
        )
        figures["memory"] = psutil.Process(client.process.pid).memory_info().rss
        if hotspots:
            measure_hotspots(graph, client, cypher)
        if writes:
            measure_writes(bench, graph, client, cypher, small)
    finally:
        client.process.terminate()
        cypher.close()
    return figures


def measure_growth(tenth, whole):
    memory = whole["memory"]
    report("Service memory, million", megabytes(memory), "", "", "under 1 GB", memory < 10**9)
    for name, work in (
        ("import", "Import"),
        ("start", "Start of the service"),
        ("hub", "Impact request, largest closure"),
    ):
        report_within(f"{work}, ten times the input", whole[name], "tenth", tenth[name], 15)
    report_within("Memory, ten times the input", memory, "tenth", tenth["memory"], 12, megabytes)


def measure_chain(bench, graph):
    cypher = Cypher(bench.neo4j, graph.name)
    measure_import(bench, graph, cypher)
    targets = [f"asset-{n}" for n in range(0, 9000, 1000)]
    with bench.serving(graph.name) as client:
        assert [cypher.counts(target) for target in targets] == [counts(client, target) for target in targets]
        own = [median_time(lambda target: client(REQUEST, t=target), targets) for _ in range(3)][-1]
        report_faster(
            f"Impact request, {graph.name}", own, "Cypher, counts only", median_time(cypher.counts, targets), 10
        )
        report(f"`hotspots`, {graph.name}", duration(timed(client, "{ hotspots { breaks } }")[0]), "", "", "", None)
    cypher.close()
