"""The operations of OpenAPI documents, the code that serves them, and whatever calls them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...graph.model import Confidence, DependencyType, NodeKind, Strength
from ..code.folders import shared_depth
from ..facts import By, Component, Facts, Link, Linker, Mention, Reader, SourceFile, Tree
from ..forms import Form
from ..readers.shared import described
from ..syntax.layout import MARKDOWN
from .shared import Defined, all_defined, is_commented, line_before, one_or_ambiguous, own_lines

_METHODS = ("get", "put", "post", "delete", "patch", "head", "options", "trace")
_METHOD = "|".join(_METHODS)
_VERSION_KEY = re.compile(r"""(?:openapi|swagger)["']?\s*:\s*["']?[23]""")
_SEGMENT = r"(?:[\w.~%:-]|\$?\{[^{}\n]{0,80}\}|<[\w:]+>|\$\w+)"
# It starts at the slash, which is quick to find, and looks back for a quote, a variable or a host.
_PATH = re.compile(
    rf"""/(?:(?<=:/)/(?P<host>[^\s/"'`]+)/|(?<=["'`}} ]/)|(?<=URL/))(?P<rest>{_SEGMENT}++(?:/{_SEGMENT}*+)*+)"""
)
_VARIABLE = re.compile(r"[{<$%]|^:")
_METHOD_BEFORE = re.compile(
    rf"(?:[.@]|\b)({_METHOD})(?:Mapping|Async|ForObject)?\b(?:<[^(]*>)?(?:\(|[\s\"',]|$)[^()]*\Z", re.IGNORECASE
)
_METHOD_AFTER = re.compile(rf"""methods?["']?\s*[:=]\s*\[?["']({_METHOD})""", re.IGNORECASE)
_SERVES = re.compile(
    rf"""(?:@[\w.]*(?:{_METHOD}|route|Mapping)|\b(?:app|router|server|fastify|routes?)\.(?:{_METHOD}|route)|HandleFunc)\(\s*["'`]\Z""",
    re.IGNORECASE,
)
_CALLS = re.compile(r"fetch|curl|request|urlopen|axios|http|url|\}\Z", re.IGNORECASE)


def _segments(path: str) -> tuple[str, ...]:
    """With `*` for each that holds a parameter."""
    return tuple("*" if _VARIABLE.search(part) else part for part in path.strip("/").split("/") if part)


def _read(file: SourceFile) -> Facts:
    if file.suffix in (".yaml", ".yml", ".json") and _VERSION_KEY.search(file.text):
        if file.layout.value("openapi") or file.layout.value("swagger"):
            return _read_document(file)
    facts = Facts(mentions=list(_calls(file)))
    if routes := [[mention.detail[1], mention.key] for mention in facts.mentions if mention.detail[0] == "route"]:
        facts.shared["routes"] = routes
    return facts


def _read_document(file: SourceFile) -> Facts:
    facts, fields, seen = Facts(), file.layout.fields, set()
    for key, first in zip(fields, fields[1:], strict=False):
        if not (key.is_key and len(key.keys) == 3 and key.keys[0] == "paths" and key.value in _METHODS):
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
        served = Mention(key.start, key.value, Form.ENDPOINT, By.LINKER, key.keys[1], type=DependencyType.RUNTIME)
        facts.mentions.append(served._replace(fragment=name, detail=("served", key.value)))
    servers = [field.value for field in fields if field.keys == ("servers", "-", "url") and not field.is_key]
    facts.shared["api_servers"] = [*servers, f"//{file.layout.value('host')}{file.layout.value('basePath')}"]
    return facts


def _calls(file: SourceFile) -> Iterator[Mention]:
    text = file.text
    for found in _PATH.finditer(text):
        start, host = found.start("rest") - 1, found["host"] or ""
        before = line_before(file, found.start())
        if before.rstrip("\"'`f").endswith("(") is False and not before.strip("\"'`f \t"):
            before = text[max(0, found.start() - 80) : found.start()]  # The call opened on the line above.
        token = text[start : found.end()].rstrip(".:")
        method = _METHOD_AFTER.search(text[found.end() : found.end() + 200].partition(")")[0]) or _METHOD_BEFORE.search(
            before
        )
        is_call = bool(method or host or _CALLS.search(before))
        if is_commented(file, start) or (not is_call and (file.is_prose or before.endswith(" "))):
            continue
        key = (
            f"{token}*"
            if token.endswith("/") and text[found.end() + 1 : found.end() + 9].lstrip().startswith("+")
            else token
        )
        verb = (
            method[1].lower()
            if method
            else "get"
            if re.search(r"(?:fetch\(|curl )", before) and text[found.end() + 1 : found.end() + 2] in ")\n"
            else ""
        )
        mention = Mention(
            start, token, Form.ENDPOINT, By.LINKER, key, type=DependencyType.RUNTIME, detail=("call", verb, host)
        )
        if _SERVES.search(before):
            yield mention._replace(
                severity=Strength.OPTIONAL, confidence=Confidence.LIKELY, detail=("route", verb, host)
            )
        else:
            yield mention._replace(confidence=Confidence.LIKELY if is_call else Confidence.POSSIBLE)
    for found in _CLIENT_CALL.finditer(text) if file.is_code else ():
        yield Mention(
            found.start(1),
            found[1],
            Form.ENDPOINT,
            By.LINKER,
            "",
            Strength.CRITICAL,
            DependencyType.RUNTIME,
            Confidence.LIKELY,
            detail=("operation",),
        )


_CLIENT_CALL = re.compile(r"\.(?:(?<=[aA]pi\.)|(?<=lient\.)|(?<=[sS]dk\.)|(?<=ervice\.))(\w+)\(")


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
        for base in {"", *(base for _, base in servers)}:
            segments = _segments(f"{base}/{path}")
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
