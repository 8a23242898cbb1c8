"""CSV and its relatives. A record about the target goes; any other record changes in that one cell."""

import re
from functools import lru_cache

from ....scan.forms import Form
from ..parsing import delimiter_of
from ..splices import Edit, Site, Span, cut_lines, manual, removal
from .mentions import drop_value, is_only_mention
from .prose import plan_prose

_FIRST_COLUMN = re.compile(r"name|agent|skill|command|workflow|module|plugin", re.I)
_REGISTRY_COLUMN = re.compile(r"path|(?:workflow|agent|skill)[-_ ](?:file|path)|(?:preceded|followed)[-_ ]by", re.I)
_SUBJECT_COLUMN = re.compile(r"(?:.*[-_ ])?(?:path|file)|name|id|skill|command|workflow", re.I)


@lru_cache(maxsize=2)
def records_of(text: str) -> list[list[Span]]:
    """The fields of each record, quotes included."""
    delimiter = delimiter_of(text)
    field = re.compile(rf'( *"(?:[^"]|"")*"[^{delimiter}\r\n]*|[^{delimiter}\r\n]*)({delimiter}|\r\n|\r|\n|\Z)')
    records: list[list[Span]] = [[]]
    for match in field.finditer(text):
        records[-1].append(match.span(1))
        if match[2] != delimiter:
            records.append([])
    return [record for record in records if record and record[0][0] < record[-1][1]]


def unquoted(text: str, field: Span) -> Span:
    start, end = field
    value = text[start:end]
    return (start + value.index('"') + 1, start + value.rindex('"')) if re.match(r' *".*"', value, re.S) else field


def plan_csv(site: Site) -> Edit:
    text, records = site.text, records_of(site.text)
    record = next(record for record in records if site.start < record[-1][1])
    column = next(at for at, (_, end) in enumerate(record) if site.start < end)
    start, end = unquoted(text, record[column])
    if site.end > end or (record is records[0] and site.form != Form.ROW):
        return manual("It is in the header, or not within one field.")
    if "/" not in site.token and not any(_lists_components(text, header) for header in records[:3]):
        return manual("This table may record what happened, rather than list what exists.")._replace(bars_redirect=True)
    cell = site.within(start, end)
    is_alone = is_only_mention(cell, 0, len(cell.text))
    if site.form == Form.ROW or (site.form != Form.CELL and is_alone and _is_subject(text, records[0], column)):
        others = [other for other in records if other is not record and column < len(other)]
        edit = removal(cut_lines(text, record[0][0], record[-1][1]))
        edit = edit._replace(peers=[text[slice(*other[column])] for other in others] if site.wants_peers else ())
        return edit if len(records) > 2 else edit.warning("The table has no records left.")
    edit = (drop_value(cell, ",;|") or plan_prose(cell)).shifted(start)
    if (start, end) == record[column] and any(delimiter_of(text) in splice.text for splice in edit.splices):
        return manual("A note would hold the delimiter, and this field is not quoted.")
    return edit


def _lists_components(text: str, header: list[Span]) -> bool:
    heads = [text[slice(*field)].strip('" ') for field in header]
    return bool(_FIRST_COLUMN.fullmatch(heads[0])) or any(map(_REGISTRY_COLUMN.fullmatch, heads))


def _is_subject(text: str, header: list[Span], column: int) -> bool:
    named = [at for at, field in enumerate(header) if _SUBJECT_COLUMN.fullmatch(text[slice(*field)].strip('" '))]
    return column in named or (column == 0 and not named)
