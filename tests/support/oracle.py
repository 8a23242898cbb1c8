"""Impact worked out with networkx, straight from the definitions. It shares no code with the index."""

import math

import networkx as nx

STRENGTHS = ["CRITICAL", "IMPORTANT", "OPTIONAL", "DEVELOPMENTAL"]
EFFECTS = ["BREAKS", "DEGRADES", "MINOR", "DEV_ONLY"]
START = ("start",)


def removed_set(nodes, targets):
    tree = nx.DiGraph((node.parent, node.id) for node in nodes if node.parent)
    return set(targets).union(*(nx.descendants(tree, target) for target in targets if target in tree))


def spreading_graph(nodes, dependencies, removed, types=None):
    """An edge leads from a node to one that it affects. The removed nodes are merged into START."""
    arcs = [(d.target, d.source, d.type, d.strength, d.weight) for d in dependencies]
    arcs += [(d.source, d.target, d.type, d.strength, d.weight) for d in dependencies if d.bidirectional]
    arcs += [(n.id, n.parent, "CONTAINS", "IMPORTANT", 0.6) for n in nodes if n.parent and n.id not in removed]
    graph = nx.MultiDiGraph()
    graph.add_node(START)
    for start, end, type_, strength, weight in arcs:
        if end not in removed and (types is None or type_ in types):
            start = START if start in removed else start
            graph.add_edge(start, end, rank=STRENGTHS.index(strength), cost=-math.log(weight))
    return graph


def expected_impact(graph, max_depth=None):
    """Rows of (id, effect, score, depth, length of the chain), worst first."""
    hops = [
        nx.single_source_shortest_path_length(
            nx.subgraph_view(graph, filter_edge=lambda a, b, key, rank=rank: graph[a][b][key]["rank"] <= rank),
            START,
            max_depth,
        )
        for rank in range(4)
    ]
    if max_depth is None:
        costs = nx.single_source_dijkstra_path_length(graph, START, weight="cost")
    else:
        layered = nx.MultiDiGraph()
        layered.add_node((START, 0))
        for hop in range(max_depth):
            layered.add_edges_from(((a, hop), (b, hop + 1), data) for a, b, data in graph.edges(data=True))
        costs = {}
        for (node, _), cost in nx.single_source_dijkstra_path_length(layered, (START, 0), weight="cost").items():
            costs[node] = min(cost, costs.get(node, math.inf))
    ranks = {node: next(rank for rank in range(4) if node in hops[rank]) for node in hops[3] if node != START}
    order = sorted(ranks, key=lambda node: (ranks[node], round(costs[node], 9), hops[3][node], node))
    return [(n, EFFECTS[ranks[n]], math.exp(-costs[n]), hops[3][n], hops[ranks[n]][n]) for n in order]


def expected_risk(nodes, removed, rows):
    """The level and score, for a graph with no usage, gaps or possible references."""
    by_id = {node.id: node for node in nodes}

    def unit(id_):
        node = by_id[id_]
        if node.kind == "FILE":
            while node.parent:
                node = by_id[node.parent]
                if node.kind == "WORKFLOW" or node.subkind == "skill":
                    return node.id
        return id_

    effects, stages = {row[1] for row in rows}, {by_id[id_].stage for id_ in removed}
    if any(by_id[id_].core for id_ in removed) or len({unit(row[0]) for row in rows if row[1] == "BREAKS"}) >= 10:
        level, floor = "CRITICAL", 75
    elif effects & {"BREAKS", "DEGRADES"} or "DEPLOYED" in stages:
        level, floor = "HIGH", 50
    elif rows or "VALIDATED" in stages:
        level, floor = "MEDIUM", 25
    else:
        level, floor = "LOW", 0
    weight = sum(score for _, effect, score, depth, _ in rows if effect in ("BREAKS", "DEGRADES") or depth == 1)
    return level, floor + 25 * weight / (weight + 10)
