"""Tables and views that SQL files create, their foreign keys, and the queries and mappings that use them."""

import re
from collections.abc import Iterator, Sequence

from ...graph.model import Confidence, DependencyType, NodeKind, Outcome, Strength
from ..code.folders import parent
from ..facts import By, Component, Facts, Link, Linker, Mention, Reader, SourceFile, Tree
from ..forms import Form
from .shared import all_defined, by_label, is_commented, nearest, own_lines

_PART = r"""(?:[^\W\d][\w$]*+|"[^"\n]{1,128}"|`[^`\n]{1,128}`|\[[^\]\n]{1,128}\])"""
_NAME = rf"(?:{_PART}\.){{0,2}}{_PART}"
_IF = r"(?:(?:if\s+(?:not\s+)?exists|only)\s+)*"
_CREATE = re.compile(
    rf"\s*create\s+(?:or\s+(?:replace|alter)\s+|(?:unlogged|virtual|external|foreign|materialized|recursive)\s+)*"
    rf"(table|view)\s+{_IF}({_NAME})",
    re.IGNORECASE,
)
_ALTER = re.compile(rf"\s*alter\s+table\s+{_IF}({_NAME})(?:\s+rename\s+to\s+({_NAME}))?", re.IGNORECASE)
_USE = re.compile(
    rf"\b(references|from|join|into|update|truncate(?:\s+table)?|table|view|on|using|copy)\s+{_IF}({_NAME})",
    re.IGNORECASE,
)
_NEXT_IN_LIST = re.compile(rf"(?:\s+(?:as\s+)?\w+)?\s*+,\s*+(?!(?:from|table)\b)({_NAME})", re.IGNORECASE)
_NOT_A_TABLE = re.compile(r"\s*[=<>(.]|\s+import\b")
_COMMON_TABLE = re.compile(r"(?:\bwith(?:\s+recursive)?|,)\s*(\w+)\s+as\s*\(", re.IGNORECASE)
# In lower-cased code. Each starts with a literal word, which is many times quicker to find than a choice.
_QUERY_STARTS = {
    word: re.compile(rf"{word}\s{rest}")
    for word, rest in (
        ("select", ""),
        ("insert", r"\s*(?:\w+\s+){0,2}into\s"),
        ("update", r"\s*\S+\s+set\s"),
        ("delete", r"\s*from\s"),
        ("truncate", ""),
        ("alter table", ""),
    )
}
_OPENS_STRING = re.compile(r"""(?:["'`(]|<<[-~]?\w+)\s*\Z""")
_QUERY_END = re.compile(r'''"""|\'\'\'|;|\n\s*\n''')
# How object mappers and query builders name a table.
_MAPPINGS = {
    "table": re.compile(r"""table(?:name__|_?name)?\s*[=:(]\s*(?:name\s*=\s*)?["'`]([\w.]+)["'`]"""),
    "from(": re.compile(r"""from\((?<!array\.from\()(?<!buffer\.from\()\s*["'`]([\w.]+)["'`]\s*\)"""),
    "knex(": re.compile(r"""knex\(\s*["'`]([\w.]+)["'`]"""),
    "foreignkey(": re.compile(r"""foreignkey\(\s*["']([\w.]+)\.\w+["']"""),
}
# sqlglot reads about a megabyte a second, and bigger files are dumps of data.
_MAX_TOKENIZED = 500_000


def _key(name: str) -> str:
    return re.sub(r"""["`\[\]]""", "", name).lower()


def _read(file: SourceFile) -> Facts:
    if file.suffix != ".sql":
        return Facts(mentions=[mention for mention in _in_code(file) if not is_commented(file, mention.start)])
    facts, code = Facts(), _without_comments_and_strings(file.text)
    # SQL Server scripts end statements with GO, or not at all.
    statements = list(re.finditer(r"[^\s;](?:[^;\n]++|\n(?!create\s|go\s*$))*+;?", code, re.IGNORECASE | re.MULTILINE))
    defined: dict[str, Component] = {}
    for statement in statements:
        created, altered = _CREATE.match(statement[0]), _ALTER.match(statement[0])
        subject = created[2] if created else altered and (altered[2] or altered[1])
        if subject and (created or (altered and altered[2])):
            defined.setdefault(
                _key(subject), _table(file, statement, subject, created[1].lower() if created else "table")
            )
        holder = defined.get(_key(subject)) if subject else None
        for mention in _uses(file, code, *statement.span(), Confidence.EXACT):
            if holder is None or mention.key != _key(subject or ""):
                facts.mentions.append(mention._replace(fragment=holder.fragment if holder else ""))
    facts.components = list(defined.values())
    return facts


def _table(file: SourceFile, statement: re.Match[str], written: str, subkind: str) -> Component:
    qualified = re.sub(r"""["`\[\]]""", "", written)
    name = qualified.rpartition(".")[2]
    end = statement.start() + len(statement[0].rstrip())
    return Component(
        NodeKind.RESOURCE,
        subkind,
        name,
        aliases=(qualified,) if qualified != name else (),
        fragment=qualified,
        lines=own_lines(file, statement.start(), end),
        searched=False,
    )


def _without_comments_and_strings(text: str) -> str:
    """At the same offsets. The bodies of functions stay, since they are SQL too.

    Only sqlglot's tokenizer is used: its parser gives up on many dialects' statements, and would lose their tables.
    """
    from sqlglot import TokenType, tokenize
    from sqlglot.errors import TokenError

    dialects = ("mysql", "postgres") if "`" in text and "$$" not in text else ("postgres", "mysql")
    for dialect in dialects if len(text) <= _MAX_TOKENIZED else ():
        try:
            tokens = tokenize(text, dialect)
        except TokenError:
            continue
        parts, end = [], 0
        for token in tokens:
            # After a word such as EXECUTE or DO, sqlglot calls the rest of the statement a string.
            if token.start >= end and not (token.token_type is TokenType.STRING and text[token.start] in "'\""):
                parts += [re.sub(r"[^\n]", " ", text[end : token.start]), text[token.start : token.end + 1]]
                end = token.end + 1
        return "".join(parts)
    return re.sub(r"--[^\n]*|/\*.*?\*/|'[^'\n]*'", lambda found: re.sub(r"[^\n]", " ", found[0]), text, flags=re.DOTALL)


def _uses(file: SourceFile, code: str, start: int, end: int, confidence: Confidence) -> Iterator[Mention]:
    local = {name.lower() for name in _COMMON_TABLE.findall(code, start, end)}
    drops = code[start : start + 5].lower() == "drop "
    for use in _USE.finditer(code, start, end):
        word, spans = use[1].lower(), [use.span(2)]
        if word in ("from", "using") and _NOT_A_TABLE.match(code, use.end(), end):
            continue
        if word == "on" and code[start : start + 6].lower() not in ("create", "grant ", "revoke", "commen"):
            continue
        while word in ("from", "table") and (more := _NEXT_IN_LIST.match(code, spans[-1][1], end)):
            spans.append(more.span(1))
        for first, last in spans:
            if (key := _key(code[first:last])) not in local:
                form = Form.FOREIGN_KEY if word == "references" else Form.TABLE
                severity = Strength.OPTIONAL if drops else Strength.CRITICAL
                first += code[first] in '"`[' and "." not in key
                last -= code[last - 1] in '"`]' and "." not in key
                yield Mention(
                    first, file.text[first:last], form, By.LINKER, key, severity, DependencyType.DATA, confidence
                )


def _found(patterns: dict[str, re.Pattern[str]], code: str) -> Iterator[re.Match[str]]:
    for word, pattern in patterns.items():
        if (first := code.find(word)) >= 0:
            yield from pattern.finditer(code, first)


def _in_code(file: SourceFile) -> list[Mention]:
    code = file.text.encode("ascii", "replace").lower().decode()  # Keeps every offset, which `str.lower` may not.
    mentions: dict[int, Mention] = {}
    end = 0
    for start in sorted(found.start() for found in _found(_QUERY_STARTS, code)):
        is_query = file.text[start : start + 3].isupper() or _OPENS_STRING.search(code, max(0, start - 60), start)
        if is_query and start >= end:
            end = closing.start() if (closing := _QUERY_END.search(code, start)) else len(code)
            mentions |= {mention.start: mention for mention in _uses(file, code, start, end, Confidence.LIKELY)}
    for found in _found(_MAPPINGS, code):
        token, kind = file.text[found.start(1) : found.end(1)], (DependencyType.DATA, Confidence.LIKELY)
        mentions[found.start(1)] = Mention(
            found.start(1), token, Form.TABLE, By.LINKER, found[1], Strength.CRITICAL, *kind
        )
    return list(mentions.values())


def _link(tree: Tree, others: Sequence[Tree]) -> Linker:
    tables = (each for each in all_defined(tree, others) if each.component.subkind in ("table", "view"))
    by_name = by_label(tables, lambda component: (component.name.lower(),))

    def link(path: str, mention: Mention) -> list[Link]:
        found = by_name.get(mention.key.rpartition(".")[2], [])
        if "." in mention.key:
            schema = mention.key.split(".")[-2]
            found = [each for each in found if each.component.fragment.lower().split(".")[-2:-1] in ([], [schema])]
        # A schema and its migrations both create a table, so equally near definitions are all meant.
        near = nearest(found, tree, path)
        if any(each.tree is tree and parent(each.path) == parent(path) for each in near):
            found = near  # Beside its own schema, a file cannot mean another database's.
        confidence = Confidence.EXACT if len(near) == 1 else Confidence.LIKELY
        far = [each.link("table name", Confidence.POSSIBLE, Outcome.AMBIGUOUS) for each in found if each not in near]
        return [each.link("table name", confidence) for each in near] + far

    return link


READER = Reader("tables", lambda file: file.is_code or file.suffix == ".sh", _read, _link)
