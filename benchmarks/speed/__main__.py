"""Prints one Markdown table. It starts a Neo4j of its own, with a 2 GB heap, and leaves nothing behind."""

import argparse
import tempfile
from pathlib import Path

from excise.app.local_neo4j import LocalNeo4j, free_port

from . import files, graphs, impact, load
from .harness import Bench

PARTS = ["debian", "catalogue", "chain", "scan", "removal", "load"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--debian", type=Path, help="a folder with nodes.csv.gz and edges.csv.gz")
    parser.add_argument("--django", type=Path, help="an unpacked wheel of Django")
    parser.add_argument("--effect", type=Path, help="the unpacked npm package effect")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, LocalNeo4j(Path(name) / "neo4j", free_port()) as neo4j:
        bench, parts = Bench(Path(name), neo4j), arguments.only
        if {"debian", "catalogue", "chain"} & set(parts):
            _warm_up(bench)
        print("| Work | Excise | Compared with | Ratio | Goal | |\n|---|---|---|---|---|---|")
        if "scan" in parts and arguments.effect:
            files.measure_effect(bench, arguments.effect)
        if "scan" in parts and arguments.django:
            files.measure_django(bench, arguments.django)
        if "removal" in parts:
            files.measure_removal(bench)
        if "debian" in parts and arguments.debian:
            tables = (arguments.debian.absolute() / f"{table}.csv.gz" for table in ("nodes", "edges"))
            impact.measure_graph(bench, graphs.Graph("debian", *tables), hotspots=True)
        if "chain" in parts:
            impact.measure_chain(bench, graphs.chain(bench.folder, "chain", 100_000))
        if "load" in parts:
            load.measure_load(bench)
        if "catalogue" in parts:
            tenth = impact.measure_graph(bench, graphs.catalogue(bench.folder, "tenth", 100_000))
            whole = impact.measure_graph(bench, graphs.catalogue(bench.folder, "million", 1_000_000), writes=True)
            impact.measure_growth(tenth, whole)


def _warm_up(bench):
    """Lets Java compile both kinds of import before either is timed."""
    graph, cypher = graphs.catalogue(bench.folder, "warm", 40_000), impact.Cypher(bench.neo4j, "warm")
    bench.run(graph.name, "import", graph.nodes, graph.edges)
    cypher.load(graph)
    cypher.close()


main()
