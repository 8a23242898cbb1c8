"""Finds the one node that a person means by an id, a path or a name."""

import difflib

from .errors import Code, ExciseError
from .model import Node, NodeKind
from .stores.port import NodeFilter, Store

_MOST_CANDIDATES = 50


def find_node(store: Store, workspace: str, ref: str) -> Node | None:
    """Tries id, path, name, then aliases. Raises AMBIGUOUS rather than choose."""
    if by_id := store.nodes(workspace, [ref]):
        return by_id[0]
    path = ref.removeprefix("./").rstrip("/") or ref
    called = store.nodes_called(workspace, path)
    # A path names the file's node, never a thing defined inside the file.
    by_path = [n for n in called if n.path == path and not n.id.startswith(f"{n.repository}:{path}#")]
    matches = by_path or [n for n in called if n.folder == path] or _named(called, ref)
    if not matches and path != ref:
        matches = _named(store.nodes_called(workspace, ref), ref)  # A name such as "GET /users/".
    kind, _, name = ref.partition(":")
    if not matches and name:
        of_kind = [n for n in store.nodes_called(workspace, name) if kind.casefold() in (n.kind.lower(), n.subkind)]
        matches = _named(of_kind, name)
    if len(matches) > 1:
        ids = sorted(node.id for node in matches)[:_MOST_CANDIDATES]
        message = f"{ref!r} could mean {len(matches)} nodes. Use one of these ids: {', '.join(ids)}."
        raise ExciseError(Code.AMBIGUOUS, message, candidates=ids)
    return matches[0] if matches else None


def _named(nodes: list[Node], name: str) -> list[Node]:
    return [node for node in nodes if node.name == name] or [node for node in nodes if name in node.aliases]


def not_found(store: Store, workspace: str, ref: str) -> ExciseError:
    near = _near_names(store, workspace, ref)
    hint = f" Did you mean {', '.join(near)}?" if near else ""
    return ExciseError(Code.NOT_FOUND, f"No node has the id, path or name {ref[:200]!r}.{hint}", suggestions=near)


def _near_names(store: Store, workspace: str, ref: str) -> list[str]:
    word = ref.rpartition(":")[2].rpartition("/")[2].casefold()[:100]
    # One slip of the hand leaves one of these pieces whole.
    third = max(2, len(word) // 3)
    pieces = {word, word[:third], word[-third:], word[third : 2 * third], word[: 2 * third]} - {""}
    nodes = [node for piece in pieces for node in store.search(workspace, NodeFilter(search=piece), "", 500)]
    nodes.sort(key=lambda node: node.kind is not NodeKind.FILE)
    names = {node.name.casefold(): node.name for node in nodes}
    close = difflib.get_close_matches(word, names, 5, 0.6) + sorted((n for n in names if word in n), key=len)
    return [names[name] for name in dict.fromkeys(close)][:5]
