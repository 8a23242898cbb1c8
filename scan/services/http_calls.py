"""URL paths in any language: requests that are made, and routes that are served."""

import re
from collections.abc import Iterator

from ...graph.model import Confidence, DependencyType, Strength
from ..facts import By, Mention, SourceFile
from ..forms import Form
from .shared import is_commented, line_before

METHODS = ("get", "put", "post", "delete", "patch", "head", "options", "trace")
_METHOD = "|".join(METHODS)
_SEGMENT = r"(?:[\w.~%:-]|\$?\{\{?[^{}\n]{0,80}\}\}?|<[\w:]+>|\$\w+)"
# It starts at the slash, which is quick to find, and looks back for a host, a quote or a variable.
_PATH = re.compile(
    rf"""/(?:(?<=:/)/(?P<host>[^\s/"'`]+)/|(?<=["'`}} ]/)|(?<=URL/))(?P<rest>{_SEGMENT}++(?:/{_SEGMENT}*+)*+)"""
)
_JOINED = re.compile(r"""(?<=/)["']\s*\+\s*[\w.\[\]]+(?:\([^()\n]*\))?(?:\s*\+\s*["'](/[\w./-]*))?""")
_METHOD_BEFORE = re.compile(
    rf"\b({_METHOD})(?:Mapping|Async|ForObject)?\b(?:<[^(]*>)?(?:\(|[\s\"',]|$)[^()]*\Z", re.IGNORECASE
)
_METHOD_AFTER = re.compile(
    rf"""[^)]{{0,200}}?methods?["']?\s*[:=]\s*\[?["']({_METHOD})["'](?!\s*,\s*["'][A-Z]+["']\s*[,\]])""", re.IGNORECASE
)
_SERVES = re.compile(
    rf"(?:@[\w.]*(?:{_METHOD}|route|Mapping)|\b(?:app|router|server|fastify|routes?)\.(?:{_METHOD}|route)|HandleFunc)"
    r"""\(\s*["'`]\Z""",
    re.IGNORECASE,
)
_REQUEST = re.compile(r"fetch|curl|request|axios|http|url|\}\Z", re.IGNORECASE)
_CLIENT_METHOD = re.compile(r"\.(?:(?<=[aA]pi\.)|(?<=lient\.)|(?<=[sS]dk\.))(\w+)\(")


def endpoint_mention(start: int, token: str, key: str, *detail: str) -> Mention:
    kind = Strength.CRITICAL, DependencyType.RUNTIME, Confidence.LIKELY
    return Mention(start, token, Form.ENDPOINT, By.LINKER, key, *kind, detail=detail)


def http_mentions(file: SourceFile) -> Iterator[Mention]:
    """`detail` is "call" or "route" with the method and host, as far as they are written, or "operation"."""
    text, end = file.text, 0
    for found in _PATH.finditer(text):
        start, host = found.start("rest") - 1, found["host"] or ""
        if start < end or is_commented(file, start):
            continue
        before = line_before(file, found.start())
        if not before.strip("\"'`f \t"):
            before = text[max(0, found.start() - 80) : found.start()]  # The call opened on the line above.
        token = key = text[start : found.end()].rstrip(".:")
        end = found.end()
        while joined := _JOINED.match(text, end):  # "/staff/" + id + "/leave"
            key, end = f"{key}{{}}{joined[1] or ''}", joined.end()
        method = _method(text, before, end)
        if _SERVES.search(before):
            # A handler whose endpoint goes is left over, not broken.
            yield endpoint_mention(start, token, key, "route", method, host)._replace(severity=Strength.OPTIONAL)
        elif method or host or _REQUEST.search(before):
            yield endpoint_mention(start, token, key, "call", method, host)
        elif not file.is_prose and not before.endswith(" "):
            yield endpoint_mention(start, token, key, "call", method, host)._replace(confidence=Confidence.POSSIBLE)
    for found in _CLIENT_METHOD.finditer(text) if file.is_code else ():
        yield endpoint_mention(found.start(1), found[1], found[1], "operation")


def _method(text: str, before: str, end: int) -> str:
    if written := _METHOD_AFTER.match(text, end) or _METHOD_BEFORE.search(before):
        return written[1].lower()
    return "get" if "fetch(" in before and text[end + 1 : end + 2] == ")" else ""
