"""The graphs to measure on, as CSV files."""

import csv
import gzip
from pathlib import Path
from typing import NamedTuple

import numpy as np

STRENGTHS = ["CRITICAL", "IMPORTANT", "OPTIONAL", "DEVELOPMENTAL"]


class Graph(NamedTuple):
    name: str
    nodes: Path
    edges: Path


def read_rows(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", newline="") as file:
        yield from csv.DictReader(file)


def _written(folder, name, size, edges):
    graph = Graph(name, folder / f"{name}-nodes.csv", folder / f"{name}-edges.csv")
    graph.nodes.write_text("id,kind\n" + "".join(f"asset-{n},CAPSULE\n" for n in range(size)))
    lines = (f"asset-{source},asset-{target},{STRENGTHS[rank]}\n" for source, target, rank in edges)
    graph.edges.write_text("source,target,strength\n" + "".join(lines))
    return graph


def catalogue(folder, name, size):
    """2.1 edges a node. 58% of the nodes depend on a hub, 5.6% of them directly; one cycle group has 589 nodes."""
    random = np.random.default_rng(7)
    inside, direct = int(size * 0.58) + 1, int(size * 0.056)

    def earlier(nodes):
        """A node of the same part with a lower number, the lowest being the most popular."""
        lowest = np.where(nodes < inside, 1, inside)
        return lowest + ((nodes - lowest) * random.random(len(nodes)) ** 2).astype(int)

    on_hub = np.append(1, random.choice(np.arange(2, inside), direct - 1, replace=False))
    ring = np.arange(1000, 1589)
    everyone = np.setdiff1d(np.arange(2, size), [inside])
    sources = np.concatenate([everyone, random.choice(everyone, int(size * 1.045))])
    pairs = [(on_hub, np.zeros_like(on_hub)), (ring, np.roll(ring, 1)), (sources, earlier(sources))]
    edges = np.unique(np.concatenate([np.column_stack(pair) for pair in pairs]), axis=0)
    ranks = random.choice(4, len(edges), p=[0.6, 0.2, 0.15, 0.05])
    return _written(folder, name, size, np.column_stack([edges, ranks]).tolist())


def chain(folder, name, size):
    return _written(folder, name, size, ((n + 1, n, 0) for n in range(size - 1)))
