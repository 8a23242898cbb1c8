"""import, export-from, require and import(). A search finds the candidates, and the syntax tree says which are code."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

from ....graph.model import Confidence, DependencyType, Strength
from ...facts import By, Mention, SourceFile
from ...forms import Form
from ..folders import folder_words
from ..syntax import descents, next_boundary, parse_parts, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_EMBEDDED = (".vue", ".svelte", ".astro")
GRAMMARS = {
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), "javascript"),
    **dict.fromkeys((".ts", ".mts", ".cts", *_EMBEDDED), "typescript"),
    ".tsx": "tsx",
}
_GAP = rb"(?:\s|/\*[^*]*\*/|//[^\n]*\n)*+"
# Each starts with a literal word, which the regex engine finds many times faster than a choice of words.
_CANDIDATES = [
    re.compile(pattern)
    for pattern in (
        rb"from" + _GAP + rb"""(?=["'])""",
        rb"import(?:\.meta\.(?:glob|resolve)(?:<[^(\n]*>)?)?" + _GAP + rb"""(?=["'(])""",
        rb"require(?:\.resolve|\.context|Actual)?\s*(?=\()",
        rb"\.(?:mock|doMock|importActual)(?=\()",
    )
]
_CALLED = re.compile(r"import(?:\.meta\.\w+)?|(?:module\.)?require(?:\.\w+)?|(?:jest|vi)\.\w+")
_COMMENT_LINE = re.compile(rb"[ \t]*(?://|\*(?!/))")
_TOP_LEVEL = re.compile(rb"\n(?:export |const |function |class |interface |/\*\*)")
_STRING = re.compile(rb"""(["'])([^"'\n]+)\1""")
_SCRIPT = re.compile(rb"<script\b[^>]{0,500}>(.*?)(?:</script>|\Z)|\A---(.*?)\n---", re.DOTALL)
_TYPES_ONLY = re.compile(
    r"(?:import|export)\s+type\b(?!\s*(?:from\s*$|,|=))|(?:import|export)\s*\{(?:\s*type\s+[\w$][^,}]*,?)+\s*\}"
)
_TYPE_COMMENTS = [
    re.compile(pattern)
    for pattern in (
        r"""///\s*<reference\s+path=["']([^"'\n]+)""",
        r"""@import\s[^@;"']{1,300}?\sfrom\s+["']([^"'\n]+)""",
        r"""@(?:type|typedef|param|returns?|property|satisfies)\s*\{[^}\n]{0,200}?import\(["']([^"'\n]+)""",
    )
]
_TYPE_POSITIONS = ("type_annotation", "type_alias_declaration", "type_query", "type_arguments", "interface_declaration")
_IN_PAGE = re.compile(r"""^import\s+(?:[\w\s{},*$]{1,500}?\sfrom\s+)?["']([^"'\n]+)""", re.MULTILINE)
_FUNCTIONS = ("function_declaration", "function_expression", "arrow_function", "method_definition")


def import_mentions(file: SourceFile) -> Iterator[Mention]:
    data = _scripts(file.data) if file.suffix in _EMBEDDED else file.data
    found = [
        each for pattern in _CANDIDATES for each in pattern.finditer(data) if not _in_comment_line(data, each.start())
    ]
    found = [each for each in found if not each[0].startswith(b"from") or _opening(data, each.start()) >= 0]
    found.sort(key=lambda each: each.start())
    if found:
        end = next_boundary(_TOP_LEVEL, data, found[-1].end())
        root = parse_parts(GRAMMARS.get(file.suffix, "javascript"), data, [(0, end)])
        unknown = None
        for each, nodes in zip(found, descents(root, [each.end() for each in found]), strict=True):
            if nodes[-1].type == "(":
                for mention in _call_mentions(file, nodes):
                    if mention.detail == ("any",):
                        unknown = unknown or mention
                    else:
                        yield mention
            elif nodes[-1].type in ("'", '"') and (string := _STRING.match(data, each.end())):
                yield from _statement_mentions(file, data, nodes[-1], string)
        if unknown:
            yield unknown._replace(detail=("any", *folder_words(file.text)))
    for pattern in _TYPE_COMMENTS[: 3 if GRAMMARS.get(file.suffix) == "javascript" else 1]:
        for comment in pattern.finditer(file.text):
            key = f"./{comment[1]}" if comment[0].startswith("///") else comment[1]
            yield Mention(
                comment.start(1), comment[1], Form.IMPORT, By.LINKER, key, Strength.DEVELOPMENTAL, detail=("import",)
            )


def page_mentions(file: SourceFile) -> Iterator[Mention]:
    """In MDX, an import that starts a line outside a fence is code."""
    for found in _IN_PAGE.finditer(file.text):
        if not file.layout.fence_at(found.start()):
            yield Mention(found.start(1), found[1], Form.IMPORT, By.LINKER, found[1], detail=("import",))


def _scripts(data: bytes) -> bytes:
    """A single-file component with all but its scripts blanked, so that offsets stay true."""
    blanked = bytearray(b" " * len(data))
    for script in _SCRIPT.finditer(data):
        start, end = script.span(script.lastindex or 0)
        blanked[start : end + 1] = data[start:end] + b"\n"
    return bytes(blanked)


def _in_comment_line(data: bytes, offset: int) -> bool:
    """Examples in doc comments would otherwise make the parser read the whole file."""
    start = data.rfind(b"\n", max(0, offset - 500), offset) + 1
    return offset - start < 500 and bool(_COMMENT_LINE.match(data, start)) and b"*/" not in data[start:offset]


def _opening(data: bytes, offset: int) -> int:
    """Of the nearest `import` or `export` before it, or -1."""
    return max(data.rfind(word, max(0, offset - 100_000), offset) for word in (b"import", b"export"))


def _statement_mentions(file: SourceFile, data: bytes, quote: "Node", string: re.Match[bytes]) -> Iterator[Mention]:
    literal = quote.parent
    # In `"copied from"` the quote after the word closes a string, and in JSX text it is no string at all.
    if literal is None or literal.start_byte != quote.start_byte or literal.parent is None:
        return
    # The statement's own text decides, because the grammar lacks newer forms such as `export type * from`.
    opening = _opening(data, quote.start_byte)
    if literal.parent.type in ("import_statement", "export_statement"):
        opening = literal.parent.start_byte
    types_only = _TYPES_ONLY.match(data[opening : quote.start_byte].decode("utf-8", "replace"))
    severity = Strength.DEVELOPMENTAL if types_only or ".d." in file.name else Strength.CRITICAL
    token = string[2].decode("utf-8", "surrogateescape")
    yield Mention(file.char_offset(string.start(2)), token, Form.IMPORT, By.LINKER, token, severity, detail=("import",))


def _call_mentions(file: SourceFile, nodes: list["Node"]) -> Iterator[Mention]:
    """`nodes` lead down to the call's opening bracket."""
    if len(nodes) < 3:
        return
    *around, holder, _ = nodes
    call = around[-1]
    if holder.type == "import_require_clause":
        function, argument = "require", holder.child_by_field_name("source")
    else:
        function = text_of(call.child_by_field_name("function"))
        argument = next((node for node in holder.named_children if node.type != "comment"), None)
    if argument is None or not _CALLED.fullmatch(function):
        return
    for value in _choices(argument):
        pattern = _pattern(value)
        if function == "require.context":
            pattern += "/**"
        start, token = file.char_offset(value.start_byte), text_of(value).partition("\n")[0]
        if value.type in ("string", "template_string"):
            start, token = start + 1, text_of(value)[1:-1].partition("\n")[0]
        if "*" not in pattern and pattern:
            yield Mention(start, token, Form.IMPORT, By.LINKER, pattern, _severity(file, around), detail=("import",))
        elif re.fullmatch(r"[*/]+(?:\.\w+)?", pattern) and not function.startswith(("jest", "vi")):
            kind = _severity(file, around), DependencyType.RUNTIME, Confidence.POSSIBLE
            yield Mention(start, token, Form.COMPUTED, By.LINKER, pattern, *kind, detail=("any",))
        elif "/" in pattern and pattern.strip("*/") and not pattern.startswith("!"):
            kind = _severity(file, around), DependencyType.RUNTIME, Confidence.LIKELY
            yield Mention(start, token, Form.COMPUTED, By.LINKER, pattern, *kind, detail=("pattern",))


def _choices(argument: "Node") -> list["Node"]:
    if argument.type == "ternary_expression":
        return [node for field in ("consequence", "alternative") if (node := argument.child_by_field_name(field))]
    return argument.named_children if argument.type == "array" else [argument]


def _pattern(value: "Node") -> str:
    """What an expression spells, with `**` for each part that only the running program knows."""
    if value.type in ("string", "template_string"):
        return "".join(
            "**" if part.type == "template_substitution" else text_of(part) for part in value.named_children
        ).replace("****", "**")
    if value.type == "binary_expression" and text_of(value.child_by_field_name("operator")) == "+":
        return "".join(_pattern(part) for part in value.named_children if part.type != "comment")
    if value.type == "call_expression" and text_of(value.child_by_field_name("function")).endswith(("join", "resolve")):
        arguments = value.child_by_field_name("arguments")
        pattern = "/".join(map(_pattern, arguments.named_children if arguments else ()))
        return pattern if "*" in pattern else "**"  # The search for paths finds one that is built from literals.
    return "." if text_of(value) == "__dirname" else "**"


def _severity(file: SourceFile, nodes: list["Node"]) -> Strength:
    """`nodes` lead down to the call."""
    call = nodes[-1]
    if ".d." in file.name or (call.type == "import_statement" and _TYPES_ONLY.match(text_of(call))):
        return Strength.DEVELOPMENTAL
    for child, outer in pairwise(reversed(nodes)):
        if outer.type in _TYPE_POSITIONS:
            return Strength.DEVELOPMENTAL
        if outer.type in _FUNCTIONS:
            break
        if outer.type == "member_expression" and text_of(outer.child_by_field_name("property")) == "catch":
            return Strength.IMPORTANT
        if outer.type == "try_statement" and child == outer.child_by_field_name("body") and _recovers(outer):
            return Strength.IMPORTANT
    return Strength.CRITICAL


def _recovers(attempt: "Node") -> bool:
    handler = attempt.child_by_field_name("handler")
    body = handler.child_by_field_name("body") if handler else None
    return body is not None and not any(
        text_of(line).startswith(("throw", "process.exit(")) for line in body.named_children
    )
