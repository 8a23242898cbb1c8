"""The alternatives, each given its quickest honest way to answer."""

import heapq
import math
from collections import defaultdict

import ladybug
import neo4j
import networkx as nx

from .graphs import STRENGTHS, read_rows

WEIGHTS = [1.0, 0.6, 0.25, 0.1]


def _differences(totals):
    return [total - before for before, total in zip([0, *totals], totals, strict=False)]


class Cypher:
    """Strength is the relationship type here, which makes these walks about twice as quick as on Excise's model."""

    def __init__(self, server, label):
        self._driver = neo4j.GraphDatabase.driver(
            server.uri, auth=(server.user, server.password), telemetry_disabled=True
        )
        self._session, self._label = self._driver.session(database="neo4j"), f"Peer_{label}"

    def run(self, cypher, **parameters):
        return self._session.run(cypher, parameters).values()

    def load(self, graph):
        """The usual import script."""
        label = self._label
        self.run(f"CREATE CONSTRAINT FOR (n:{label}) REQUIRE n.id IS UNIQUE")
        statements = {f"MERGE (n:{label} {{id: row.id}}) SET n += row": list(read_rows(graph.nodes))}
        edges = defaultdict(list)
        for row in read_rows(graph.edges):
            edges[row.pop("strength")].append(row)
        ends = f"MATCH (a:{label} {{id: row.source}}) MATCH (b:{label} {{id: row.target}})"
        statements |= {
            f"{ends} MERGE (a)-[r:{strength}]->(b) SET r.type = row.type": edges[strength] for strength in STRENGTHS
        }
        for statement, rows in statements.items():
            for start in range(0, len(rows), 10_000):
                self.run(f"UNWIND $rows AS row {statement}", rows=rows[start : start + 10_000])

    def counts(self, target):
        walks = "".join(
            f"CALL (t) {{ MATCH (t)<-[:{'|'.join(STRENGTHS[: n + 1])}*1..]-(n) WITH DISTINCT n, t "
            f"WHERE n <> t RETURN count(n) AS c{n} }} "
            for n in range(4)
        )
        return _differences(
            self.run(f"MATCH (t:{self._label} {{id: $id}}) {walks} RETURN c0, c1, c2, c3", id=target)[0]
        )

    def breaks_in_excise(self, workspace, target):
        """One pruned walk on Excise's own model, as a hotspot ranking in Cypher needs for every node."""
        cypher = """MATCH (t:ExciseNode {workspace: $workspace, id: $id})
            MATCH (t)<-[:DIRECT {strength: 'CRITICAL'}]-+(n) WITH DISTINCT n, t WHERE n <> t RETURN count(n)"""
        return self.run(cypher, workspace=workspace, id=target)[0][0]

    def write(self, source, target):
        ends = f"MATCH (a:{self._label} {{id: $a}}) MATCH (b:{self._label} {{id: $b}})"
        self.run(f"{ends} MERGE (a)-[:RUNTIME]->(b)", a=source, b=target)

    def close(self):
        self._session.close()
        self._driver.close()


class Networkx:
    """One graph for each strength, built beforehand, since filtered views are far slower."""

    def __init__(self, graph):
        edges = [(row["target"], row["source"], STRENGTHS.index(row["strength"])) for row in read_rows(graph.edges)]
        edges.sort(key=lambda edge: -edge[2])  # Of parallel edges the last, and so the strongest, stays.
        self._graphs = [nx.DiGraph((a, b) for a, b, rank in edges if rank <= level) for level in range(3)]
        self._graphs.append(nx.DiGraph((a, b, {"cost": -math.log(WEIGHTS[rank])}) for a, b, rank in edges))

    def answer(self, target):
        """The counts, the sum in the risk score, and the first 50 with their chains."""
        hops = [nx.single_source_shortest_path_length(g, target) if target in g else {target: 0} for g in self._graphs]
        costs = nx.single_source_dijkstra_path_length(self._graphs[3], target, weight="cost")
        ranks = {node: rank for rank in (3, 2, 1, 0) for node in hops[rank]}
        del ranks[target]
        weight = sum(math.exp(-costs[node]) for node, rank in ranks.items() if rank < 2 or hops[3][node] == 1)
        first = heapq.nsmallest(50, ranks, key=lambda node: (ranks[node], round(costs[node], 9), hops[3][node], node))
        chains = [nx.bidirectional_shortest_path(self._graphs[ranks[node]], target, node) for node in first]
        return _differences([len(found) - 1 for found in hops]), weight, list(zip(first, chains, strict=True))


class Ladybug:
    def __init__(self, graph, folder):
        nodes, edges = folder / f"{graph.name}-ids.csv", folder / f"{graph.name}-pairs.csv"
        nodes.write_text("".join(f"{row['id']}\n" for row in read_rows(graph.nodes)))
        edges.write_text("".join(f"{row['source']},{row['target']}\n" for row in read_rows(graph.edges)))
        self._connection = ladybug.Connection(ladybug.Database(buffer_pool_size=2 * 2**30))
        for statement in (
            "CREATE NODE TABLE N(id STRING PRIMARY KEY)",
            "CREATE REL TABLE E(FROM N TO N)",
            f"COPY N FROM '{nodes}' (HEADER = false)",
            f"COPY E FROM '{edges}' (HEADER = false)",
            "CALL var_length_extend_max_depth = 250",
        ):
            self._connection.execute(statement)

    def closure(self, target):
        cypher = "MATCH (t:N {id: $id})<-[:E* SHORTEST 1..250]-(n:N) RETURN count(*)"
        return self._connection.execute(cypher, {"id": target}).get_next()[0]
