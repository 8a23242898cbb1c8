"""The operations of OpenAPI documents, the code that serves them, and whatever calls them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ...graph.model import Confidence, NodeKind
from ..code.folders import shared_depth
from ..facts import Component, Facts, Link, Mention, Reader, SourceFile, Tree
from ..readers.shared import described
from ..syntax.layout import MARKDOWN
from .http_calls import METHODS, endpoint_mention, http_mentions
from .shared import Defined, all_defined, one_or_ambiguous, own_lines

_VERSION_KEY = re.compile(r"""(?:openapi|swagger)["']?\s*:\s*["']?[23]""")
_VARIABLE = re.compile(r"[{<$%]|^:")


def _segments(path: str) -> tuple[str, ...]:
    """With `*` for each that holds a parameter."""
    return tuple("*" if _VARIABLE.search(part) else part for part in path.strip("/").split("/") if part)


def _read(file: SourceFile) -> Facts:
    may_be_document = file.suffix in (".yaml", ".yml", ".json") and _VERSION_KEY.search(file.text)
    if may_be_document and (file.layout.value("openapi") or file.layout.value("swagger")):
        return _read_document(file)
    facts = Facts(mentions=list(http_mentions(file)))
    if routes := [[mention.detail[1], mention.key] for mention in facts.mentions if mention.detail[0] == "route"]:
        facts.shared["routes"] = routes
    return facts


def _read_document(file: SourceFile) -> Facts:
    facts, fields, seen = Facts(), file.layout.fields, set()
    for key, first in pairwise([*fields, fields[0]]):
        if not (key.is_key and len(key.keys) == 3 and key.keys[0] == "paths" and key.value in METHODS):
            continue
        operation = first.group if first.group.keys == key.keys else None
        values, name = operation.values if operation else {}, f"{key.value.upper()} {key.keys[1]}"
        if name in seen:
            continue
        seen.add(name)
        operation_id = values.get("operationId", "")
        component = Component(
            NodeKind.RESOURCE,
            "endpoint",
            name,
            aliases=(operation_id,) if operation_id else (),
            fragment=name,
            lines=own_lines(file, key.start, operation.end) if operation else (),
            entry_point=True,  # Callers outside the workspace cannot be seen.
            searched=False,
            facts=described(values.get("summary", "")),
        )
        facts.components.append(component)
        served = endpoint_mention(key.start, key.value, key.keys[1], "served", key.value)
        facts.mentions.append(served._replace(fragment=name))
    servers = [field.value for field in fields if field.keys == ("servers", "-", "url") and not field.is_key]
    facts.shared["api_servers"] = [*servers, f"//{file.layout.value('host')}{file.layout.value('basePath')}"]
    return facts


class _Endpoint(NamedTuple):
    defined: Defined
    method: str
    segments: tuple[str, ...]
    hosts: frozenset[str]


class _EndpointLinker:
    def __init__(self, tree: Tree, others: Sequence[Tree]) -> None:
        self._tree = tree
        self._by_length: dict[int, list[_Endpoint]] = defaultdict(list)
        self._by_operation: dict[str, list[Defined]] = defaultdict(list)
        for defined in all_defined(tree, others):
            if defined.component.subkind == "endpoint":
                self._add(defined)
        self._routes = [
            (path, method, _segments(route))
            for path, shared in sorted(tree.shared.items())
            for method, route in shared.get("routes", ())
        ]

    def _add(self, defined: Defined) -> None:
        method, _, path = defined.component.name.partition(" ")
        servers = [
            re.findall(r"^(?:\w*:?//([^/:]*)[^/]*)?(.*)", url)[0]
            for url in defined.tree.shared[defined.path]["api_servers"]
        ]
        # A caller may keep any leading part of the server's address in a variable.
        bases = {parts[cut:] for _, base in servers for parts in [_segments(base)] for cut in range(len(parts) + 1)}
        for base in sorted(bases):
            segments = (*base, *_segments(path))
            self._by_length[len(segments)].append(
                _Endpoint(defined, method.lower(), segments, frozenset(host for host, _ in servers))
            )
        for alias in defined.component.aliases:
            self._by_operation[_letters(alias)].append(defined)

    def __call__(self, path: str, mention: Mention) -> list[Link]:
        if not self._by_length:
            return []
        if mention.detail[0] == "operation":
            return one_or_ambiguous(self._by_operation.get(_letters(mention.token), ()), "operation id")
        if mention.detail[0] == "served":
            return self._servers(path, mention.detail[1], _segments(mention.key))
        _, method, host = mention.detail
        called, host = _segments(mention.key), host.rpartition("@")[2].partition(":")[0]
        found = [
            each
            for each in self._by_length.get(len(called), ())
            if method in ("", each.method)
            and all(own in ("*", part) for own, part in zip(each.segments, called, strict=True))
        ]
        # As in OpenAPI itself, /users/me comes before /users/{id}.
        fewest = min((each.segments.count("*") for each in found), default=0)
        found = [each for each in found if each.segments.count("*") == fewest < len(called)]
        at_host = [each for each in found if host and (host in each.hosts or host in each.defined.path.split("/"))]
        is_foreign = (
            not at_host and re.search(r"\.[a-z]{2,}$", host) and not host.endswith((".internal", ".local", ".svc"))
        )
        if is_foreign and any(each.hosts - {""} for each in found):
            return []
        matches = list({each.defined.link(""): each.defined for each in at_host or found}.values())
        return one_or_ambiguous(matches, "endpoint path", Confidence.POSSIBLE if is_foreign else Confidence.EXACT)

    def _servers(self, document: str, method: str, segments: tuple[str, ...]) -> list[Link]:
        """An endpoint needs the file that serves it. A router's prefix is set elsewhere, so the ends must agree."""
        found = {
            path: (shared_depth(path, document), route == segments)
            for path, verb, route in self._routes
            if verb in ("", method)
            and set(route) - {"*"}
            and (segments[-len(route) :] == route or route[-len(segments) :] == segments)
        }
        best = max(found.values(), default=None)
        return [
            Link(self._tree.id(path), "route", confidence=Confidence.LIKELY)
            for path, rank in found.items()
            if rank == best
        ]


def _letters(name: str) -> str:
    """Generated clients spell `getEmployee` as `get_employee` too."""
    return re.sub(r"[\W_]", "", name).lower()


def _wants(file: SourceFile) -> bool:
    return (
        (not file.is_prose or file.suffix in MARKDOWN)
        and file.suffix not in (".po", ".css", ".csv", ".lock", ".map")
        and "-lock." not in file.name
    )


READER = Reader("endpoints", _wants, _read, _EndpointLinker)
