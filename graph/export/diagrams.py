"""GraphML, DOT and Mermaid. Whatever a name holds, it stays a name."""

import re
from collections.abc import Iterable, Iterator
from itertools import repeat

from ..model import Node, NodeKind, Strength
from .excerpt import Columns, Excerpt
from .tables import plain_text, rendered

_GRAPHML_TYPES = {
    **dict.fromkeys(("core", "entry_point", "bidirectional"), "boolean"),
    **dict.fromkeys(("weight", "score", "revenue", "frequency"), "double"),
    "depth": "int",
}
_XML = {ord(character): f"&#{ord(character)};" for character in "&<>\"'\t\n\r"}
# XML has no way at all to write these.
_XML |= {code: f"\\u{code:04x}" for code in (*range(32), 0xFFFE, 0xFFFF) if code not in _XML}
_DOT = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r"})
_FILLS = {"REMOVED": "#d9d9d9", "BREAKS": "#f4b6b0", "DEGRADES": "#fbd9a5", "MINOR": "#fff3b8", "DEV_ONLY": "#d6e6f7"}
_DOT_SHAPES = dict(zip(NodeKind, ("ellipse", "box3d", "note", "hexagon", "cylinder"), strict=True))
_DOT_LINES = dict(zip(Strength, ("bold", "solid", "dashed", "dotted"), strict=True))
_MERMAID_SHAPES = dict(zip(NodeKind, (("([", "])"), ("[[", "]]"), ("[", "]"), ("{{", "}}"), ("[(", ")]")), strict=True))
_MERMAID_LINES = dict(zip(Strength, ("==>", "-->", "-.->", "-.->"), strict=True))
_MERMAID_SYNTAX = re.compile(r"[^\w ./,-]|\b_|_\b")


def as_graphml(excerpt: Excerpt) -> str:
    nodes, edges = excerpt.node_columns(), excerpt.dependency_columns()
    node_tags = _attributes("<node", {"id": nodes.pop("id", ())})
    edge_tags = _attributes("<edge", {end: edges.pop(end, ()) for end in ("source", "target")})
    keys = [
        f'<key id="{owner}-{name}" for="{owner}" attr.name="{name}" '
        f'attr.type="{_GRAPHML_TYPES.get(name, "string")}"/>\n'
        for owner, columns in (("node", nodes), ("edge", edges))
        for name in columns
    ]
    return "".join(
        (
            '<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n',
            *keys,
            '<graph edgedefault="directed">\n',
            *_elements("node", node_tags, nodes),
            *_elements("edge", edge_tags, edges),
            "</graph>\n</graphml>\n",
        )
    )


def _attributes(opening: str, columns: Columns) -> list[Iterable[str]]:
    written = [
        rendered(column, lambda value, name=name: f' {name}="{value.translate(_XML)}"')
        for name, column in columns.items()
    ]
    return [repeat(opening), *written, repeat(">")]


def _elements(owner: str, tags: list[Iterable[str]], columns: Columns) -> Iterator[str]:
    def data(name: str, value: object) -> str:
        return "" if value is None else f'<data key="{owner}-{name}">{plain_text(value).translate(_XML)}</data>'

    values = [rendered(column, lambda value, name=name: data(name, value)) for name, column in columns.items()]
    return map("".join, zip(*tags, *values, repeat(f"</{owner}>\n"), strict=False))


def as_dot(excerpt: Excerpt) -> str:
    ids = {node.id: f'"{node.id.translate(_DOT)}"' for node in excerpt.nodes}
    lines = ["digraph excise {", "rankdir=LR", 'node [style=filled, fillcolor="white"]']
    for node in excerpt.nodes:
        label = node.name.replace("&", "&amp;").translate(_DOT)  # Graphviz reads entities in labels.
        fill = f', fillcolor="{_FILLS[effect]}"' if (effect := _effect(excerpt, node)) else ""
        lines.append(f'{ids[node.id]} [label="{label}", shape={_DOT_SHAPES[node.kind]}{fill}]')
    lines += [
        f'{ids[d.source]} -> {ids[d.target]} [style={_DOT_LINES[d.strength]}, tooltip="{d.type} {d.strength}"'
        f"{', dir=both' if d.bidirectional else ''}]"
        for d in excerpt.dependencies
    ]
    lines += [
        f'{ids[node.parent]} -> {ids[node.id]} [color=gray, dir=back, arrowtail=diamond, tooltip="CONTAINS"]'
        for node in excerpt.nodes
        if node.parent
    ]
    return "\n".join((*lines, "}\n"))


def as_mermaid(excerpt: Excerpt) -> str:
    ids = {node.id: f"n{number}" for number, node in enumerate(excerpt.nodes)}
    lines = ["flowchart LR"]
    for node in excerpt.nodes:
        opening, closing = _MERMAID_SHAPES[node.kind]
        label = _MERMAID_SYNTAX.sub(lambda found: f"#{ord(found[0])};", node.name)
        style = f":::{effect.lower()}" if (effect := _effect(excerpt, node)) else ""
        lines.append(f'  {ids[node.id]}{opening}"{label}"{closing}{style}')
    lines += [
        f"  {ids[d.source]} {'<' if d.bidirectional else ''}{_MERMAID_LINES[d.strength]} {ids[d.target]}"
        for d in excerpt.dependencies
    ]
    lines += [f"  {ids[node.parent]} ---|contains| {ids[node.id]}" for node in excerpt.nodes if node.parent]
    if excerpt.measures:
        lines += [f"  classDef {effect.lower()} fill:{fill},color:#111" for effect, fill in _FILLS.items()]
    return "\n".join((*lines, ""))


def _effect(excerpt: Excerpt, node: Node) -> str | None:
    return excerpt.measures[node.id][0] if excerpt.measures else None
