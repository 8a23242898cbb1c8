"""Seeded random graphs with cycles, parallel and two-way edges, containment and softly removed nodes."""

from excise.graph.model import (
    DEFAULT_WEIGHT,
    Change,
    Dependency,
    DependencyType,
    Node,
    NodeKind,
    Rows,
    Stage,
    State,
    Strength,
)

TYPES = [type_ for type_ in DependencyType if type_ is not DependencyType.CONTAINS]


def random_node(random, id_, earlier):
    return Node(
        id_,
        random.choice([*NodeKind, NodeKind.FILE, NodeKind.FILE]),
        id_,
        subkind=random.choice([None, None, "skill"]),
        parent=random.choice(earlier) if earlier and random.random() < 0.35 else None,
        stage=random.choice([None] * 8 + list(Stage)),
        state=random.choice([State.ACTIVE] * 5 + list(State)),
        core=random.random() < 0.03,
    )


def random_dependencies(random, ids, count):
    dependencies = {}
    for _ in range(count):
        source, target = random.choice(ids), random.choice(ids)
        for _ in range(random.choice([1, 1, 1, 2])):
            strength = random.choice([Strength.CRITICAL, *Strength])
            weight = random.choice([DEFAULT_WEIGHT[strength], round(random.uniform(0.05, 1), 2)])
            origin = random.choice(["api", "import:x"])
            d = Dependency(source, target, random.choice(TYPES), origin, strength, weight, random.random() < 0.1)
            dependencies[d.key] = d
    return list(dependencies.values())


def random_rows(random, size):
    ids = [f"n{number}" for number in random.sample(range(1000), size)]
    nodes = [random_node(random, id_, ids[:place]) for place, id_ in enumerate(ids)]
    return Rows(nodes, random_dependencies(random, ids, int(size * random.uniform(0.5, 3))))


def commit(workspace, put=None, drop=None, **event):
    change = Change(put or Rows(), drop or Rows())
    return workspace.write(lambda revision: workspace.commit(change, revision, **{"kind": "k", "actor": "a"} | event))
