"""Markdown tables. A row about the target goes; a row that only mentions it loses the mention."""

import re
from functools import lru_cache
from itertools import islice

from ....graph.model import Node, NodeKind
from ..actions import CleanupAction
from ..splices import Edit, Site, Span, Splice, cut_lines, line_end, line_start, manual, next_line, removal
from .mentions import KIND, drop_from_enumeration, mention_of
from .prose import plan_prose

_RULE = re.compile(r"[\s>]*\|?\s*:?-+:?\s*(?:\|\s*:?-+:?\s*)*\|?\s*")
_BAR = re.compile(r"(?<!\\)\|")
_RELATION = re.compile(
    r"\b(by|depend|requir|needs|next|previous|see also|related|replace|calls|uses|after|before|owner|input|output|"
    r"produces|creates|source|default|example|notes?\b)",
    re.I,
)
_NAMES_ITS_ROWS = re.compile(rf"\W*(?:{KIND}|name|id)s?(?: name| id)?\W*", re.I)
_IDENTIFIER = re.compile(r"\W*(?:`[^`]+`|\[[^\]]+\]\([^)]*\)|[a-z]\w*(?:[-:]\w+)+)\W*")


def plan_table_row(site: Site) -> Edit | None:
    """None if the site is in no table."""
    text, line = site.text, site.line
    rows = _tables(text).get(line, []) if _BAR.search(text, *line) else []
    rule = next((at for at, row in enumerate(rows) if _RULE.fullmatch(text, *row)), 0)
    if not rule:
        return None
    cells = cells_of(text, line)
    column = next((at for at, (start, end) in enumerate(cells) if start <= site.start and site.end <= end), None)
    if column is None or line in rows[:rule]:
        return manual("It heads a column of a table.")
    start, end = cells[column]
    cell = site.within(start, end)
    if site.action is CleanupAction.STUB:
        return plan_prose(cell).shifted(start)
    if edit := drop_from_enumeration(cell):
        return edit.shifted(start)
    heads, values = _texts(text, rows[rule - 1]), _texts(text, line)
    others = (row for row in islice(rows, rule + 1, None) if row != line)
    first, last = mention_of(cell)
    is_alone = not re.search(r"[^\W_]", cell.text[:first] + re.sub(rf"\([^()]*\)| {KIND}\b", "", cell.text[last:]))
    leads_row = column == 0 and not re.search(r"\w", cell.text[:first]) and re.match(r" [-—–<\[]|:", cell.text[last:])
    if not (is_alone or leads_row):
        return plan_prose(cell).shifted(start)
    if not _is_about(site.request.target, heads, values, column):
        return removal(Splice(start, end, "-".ljust(end - start)))
    # A row that pairs an occasion with the target repeats no other row that names the replacement.
    is_entry = column == 0 or any(_is_title_of(site.request.target, value) for value in values[:column])
    peers = (
        [value for row in others for value in _texts(text, row)[column : column + 1]]
        if site.wants_peers and is_entry
        else ()
    )
    edit = removal(cut_lines(text, *line))._replace(peers=peers)
    return edit if len(rows) > rule + 2 else edit.warning("The table has no rows left.")


@lru_cache(maxsize=2)
def _tables(text: str) -> dict[Span, list[Span]]:
    """For each line with a bar in it, the run of such lines that it belongs to."""
    tables: dict[Span, list[Span]] = {}
    rows: list[Span] = []
    bar = text.find("|")
    while bar >= 0:
        row = line_start(text, bar), line_end(text, bar)
        if rows and next_line(text, rows[-1][1]) != row[0]:
            rows = []
        rows.append(row)
        tables[row] = rows
        bar = text.find("|", row[1])
    return tables


def cells_of(text: str, row: Span) -> list[Span]:
    bars = [bar.start() for bar in _BAR.finditer(text, *row)]
    cells = list(zip([row[0], *(bar + 1 for bar in bars)], [*bars, row[1]], strict=True))
    cells = cells[not text[slice(*cells[0])].strip(" \t>") : None if text[slice(*cells[-1])].strip() else -1]
    return [_trimmed(text, start, end) for start, end in cells]


def _trimmed(text: str, start: int, end: int) -> Span:
    start += len(text[start:end]) - len(text[start:end].lstrip())
    return start, start + len(text[start:end].rstrip())


def _texts(text: str, row: Span) -> list[str]:
    return [text[start:end] for start, end in cells_of(text, row)]


def _is_about(target: Node, heads: list[str], values: list[str], column: int) -> bool:
    """The first cell that names something is the row's subject."""
    if column == 0:
        return True
    own_head = heads[column] if column < len(heads) else ""
    if _RELATION.search(own_head) or target.kind is NodeKind.FILE:
        return _is_title_of(target, values[0])
    for head, value in zip(heads, values[:column], strict=False):
        if _is_title_of(target, value):
            return True
        is_code = len(_words(value)) == 1 and len(_words(value)[0]) <= 3  # A step's number or a menu code.
        names_rows = _NAMES_ITS_ROWS.fullmatch(head) and not re.search(r"\bid\b", own_head, re.I)
        if not is_code and (_IDENTIFIER.fullmatch(value) or names_rows):
            return False
    return True


def _is_title_of(target: Node, value: str) -> bool:
    """`Flight Planner (Nora)` for ops-flight-planner or for ops-fp."""
    words = _words(re.sub(r"\([^()]*\)", "", value))
    spellings = [words, ["".join(word[0] for word in words)]][: 1 + (len(words) > 1)] if words else []
    names = [_words(name) for name in (target.name, *target.aliases)]
    if _IDENTIFIER.fullmatch(value):
        return words in names
    return any(name[-len(spelling) :] == spelling for name in names for spelling in spellings)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())
