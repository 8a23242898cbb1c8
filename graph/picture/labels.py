"""The words on a box, and under a picture."""

from collections import Counter
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import NamedTuple

from ..model import Effect, Node, State
from .model import Box, Picture, SubgraphView

EFFECT_WORDS = dict(zip(Effect, ("breaks", "degrades", "minor", "dev only"), strict=True))
_COUNT_WORDS = EFFECT_WORDS | {Effect.BREAKS: "break", Effect.DEGRADES: "degrade"}


class Label(NamedTuple):
    title: str
    subtitle: str
    node: Node | None  # None for a group.


def labels_of(picture: Picture, nodes: Mapping[str, Node]) -> dict[str, Label]:
    namesakes = Counter(node.name for node in nodes.values())
    labels = {}
    for box in picture.boxes:
        if box.group:
            by_effect = picture.view is SubgraphView.IMPACT
            labels[box.id] = Label(f"{len(box.members):,} more", _counts(box) if by_effect else box.group, None)
        else:
            node = nodes[box.id]
            folder = PurePosixPath(node.path or "").parent.name if namesakes[node.name] > 1 else ""
            title = f"{folder}/{node.name}" if folder not in ("", node.name) else node.name
            labels[box.id] = Label(title, _subtitle(picture.view, box, node), node)
    return labels


def _counts(box: Box) -> str:
    parts = [f"{n:,} {(_COUNT_WORDS if n > 1 else EFFECT_WORDS)[effect]}" for effect, n in box.effects.items()]
    if box.group and len(parts) == 1 and len(box.members) > 1:
        return f"all {parts[0].partition(' ')[2]}"
    return " · ".join(parts[:2]) + (" · …" if len(parts) > 2 else "")


def _subtitle(view: SubgraphView, box: Box, node: Node) -> str:
    parts = [node.subkind or node.kind.lower()]
    if node.state is not State.ACTIVE:
        parts.append(node.state.replace("_", " ").lower())
    if view is SubgraphView.IMPACT and box.is_focus:
        parts.append(f"{len(box.members) - 1:,} inside" if len(box.members) > 1 else "if removed")
    elif len(box.members) > 1:
        parts.append(_counts(box) or f"{len(box.members) - 1:,} inside")
    elif box.effect:
        parts.append(EFFECT_WORDS[box.effect])
    return " · ".join(parts)


def note_of(picture: Picture) -> str:
    """Says what the picture leaves out. Empty if it leaves out nothing."""
    counts = (
        (picture.grouped, "node", "in groups"),
        (picture.folded, "node", "folded in"),
        (picture.links_left_out, "further link", "not drawn"),
    )
    return " ".join(f"{n:,} {what}{'s are' if n > 1 else ' is'} {where}." for n, what, where in counts if n)
