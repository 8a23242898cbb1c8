"""The fields of Excise's own exchange formats. JSON, YAML and CSV share them, on the way out and on the way in."""

from ..facts import DependencyFacts, NodeFacts

FORMAT_NAME = "excise"
FORMAT_VERSION = 1

NODE_FIELDS = ("id", "kind", "name", "subkind", "parent", "stage", "core", "owner", "aliases", "entry_point", "created")
NODE_FACTS = tuple(NodeFacts.model_fields)
DEPENDENCY_FIELDS = ("source", "target", "type", "strength", "weight", "bidirectional", "created")
DEPENDENCY_FACTS = tuple(DependencyFacts.model_fields)

# Exported for people to read, and never imported. Only a scan may tie a node to files, since removing the node deletes
# them, and only a removal or a deprecation may change its state.
SHOWN_NODE_FIELDS = ("state", "repository", "path")
IMPACT_FIELDS = ("effect", "score", "depth")

LIST_SEPARATORS = ";|"
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def guard_cell(text: str) -> str:
    """Puts an apostrophe before a cell that a spreadsheet would run, or whose outer spaces an import would trim."""
    return f"'{text}" if _needs_guard(text) else text


def cell_text(cell: str) -> str:
    """Undoes `guard_cell`, and trims any other cell."""
    return cell[1:] if cell[:1] == "'" and _needs_guard(cell[1:]) else cell.strip()


def _needs_guard(text: str) -> bool:
    bare = text.lstrip("'")
    return bare.startswith(_FORMULA_STARTS) or bare != bare.strip()
