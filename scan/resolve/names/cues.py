"""The signs around a name that tell a reference from an ordinary word."""

import re

from ...readers.typed_fields import AGENTS, CALLABLE
from ..spot import Spot

# Values of these keys classify something; they call nothing.
LABEL_KEYS = ("tags", "keywords", "category", "categories", "topics", "labels", "type", "class", "project_types")

KIND_WORDS = {
    **dict.fromkeys(("agent", "subagent", "sub-agent", "persona", "chatmode", "智能体"), AGENTS),
    "skill": ("skill",),
    "command": ("command", "prompt", "launcher", "skill", "task"),
    "prompt": ("prompt", "command"),
    "workflow": CALLABLE,
    "task": ("task", "crew-task"),
    "plugin": ("plugin",),
    "module": ("module",),
    "pack": ("pack",),
    "capsule": ("CAPSULE",),
    "template": ("template",),
    "checklist": ("checklist",),
}
_KIND = f"({'|'.join(KIND_WORDS)})"
_KIND_AFTER = re.compile(rf"[`*_\"'\]]{{0,3}}(?:\([^()\s]*\))? (?:slash )?{_KIND}s?(?![A-Za-z-])", re.IGNORECASE)
_KIND_BEFORE = re.compile(rf"(?<![\w-]){_KIND}(?:s?\W{{0,2}}:\**| (?:named|called))? [`*\"'\[]{{0,3}}$", re.I)
_KIND_ANYWHERE = re.compile(rf"(?<![a-z]){_KIND}s?(?![a-z])", re.IGNORECASE)
_SIGIL = re.compile(r"(?:^|[\s`\"'(\[|>：，、（]|\*\*)([/@*])$")
_RUN = re.compile(
    r"\b(?:(?:re-?)?run|execute|invoke|call|spawn|dispatch|launch|load|(?:delegate|hand)(?: \w+){0,3} to|use)"
    r"(?:s|ning|ing)?\**:?\** (?:the |an? )?(?:\w+ )?[`*_\"'/]{0,3}$",
    re.IGNORECASE,
)
_OPENS = re.compile(r"(?:^\s*(?:[-*+]|#+)? ?(?:\d+\.)?|[|,;(\[>:/→+、]|\b(?:and|or))\s*[`*\"'_]{0,3}$")
_CLOSES = re.compile(r"[`*\"'_]{0,3}\s*(?:$|[|,;()\]<:/→+、]|[-–—] |\.(?:\s|$)|(?:and|or)\b)")
_MARKS = r"""[`*"']{0,3}"""
_SEPARATOR = rf"{_MARKS}(?:\s*[,|/+、→]\s*(?:and |or )?| and | or |:[^\n]{{0,80}}\n\s*|\s*\n\s*[-*] ){_MARKS}"
_FOLLOWING = re.compile(rf"{_SEPARATOR}([\w-]+)")
_PRECEDING = re.compile(rf"(?<![\w-])([\w-]+){_SEPARATOR}$")


def is_distinctive(name: str) -> bool:
    """Not one ordinary word."""
    return re.search(r"\w[-_: ]\w|[a-z][A-Z]", name) is not None


def sigil(spot: Spot) -> str:
    """The "/", "@" or "*" that makes it a command or a mention; else ""."""
    found = _SIGIL.search(spot.before[-4:] if len(spot.before) < 4 else f"x{spot.before[-3:]}")
    if not found or spot.after.startswith("/"):
        return ""
    if found[1] == "*" and (spot.before.endswith("**") or _closes_emphasis(spot)):
        return ""
    if found[1] == "/" and re.search(
        r"\b(?:GET|POST|PUT|PATCH|DELETE|cd|route|path|url|href|WORKDIR)\W{1,4}$", spot.before
    ):
        return ""
    return found[1]


def _closes_emphasis(spot: Spot) -> bool:
    return re.match(r"[^*`]*\w\*(?!\w)|\*", spot.after) is not None


def is_part_of_something(spot: Spot) -> bool:
    """It is a piece of a file name, an attribute, a variable, a flag, an anchor or a tag."""
    before, after = spot.before, spot.after
    if re.match(r"\.\w|=[^=]|-?[{*$<]\w|-\*|-[{<]", after) and not after.startswith("</"):
        return True
    return re.search(r"(?:[\w)\]]\.|[{$#\\-]|</?|\$\{|\b(?:class|tag|id)=\"[^\"]*|\w@)$", before[-80:]) is not None


def is_bold(spot: Spot) -> bool:
    return spot.before.endswith("**") and spot.after.startswith(("**", ":**"))


def is_run(spot: Spot) -> bool:
    return _RUN.search(spot.before[-60:]) is not None


def is_definite(spot: Spot) -> bool:
    return spot.before.lower().endswith("the ") and kind_follows(spot)


def is_numbered_step(spot: Spot) -> bool:
    return re.fullmatch(r"\s*\d+\.\s+\W{0,3}", spot.before) is not None


def stands_alone(spot: Spot) -> bool:
    """It is a whole cell, item, heading or member of an enumeration."""
    return is_bold(spot) or bool(
        _OPENS.search(spot.before[-24:] if len(spot.before) < 24 else f"x{spot.before[-23:]}")
        and _CLOSES.match(spot.after)
    )


def leads_its_line(spot: Spot) -> bool:
    return re.fullmatch(r"\s*(?:[-*+|]|\d+\.|#+)\s*[`*\[]{0,3}", spot.before) is not None


def kind_follows(spot: Spot) -> bool:
    """In the singular: "review agents" are a sort of agent."""
    found = _KIND_AFTER.match(spot.after)
    return found is not None and not found[0].endswith("s")


def kind_beside(spot: Spot) -> tuple[str, ...]:
    found = _KIND_AFTER.match(spot.after) or _KIND_BEFORE.search(spot.before[-40:])
    return KIND_WORDS.get(found[1].lower(), ()) if found else ()


def _kind_in(text: str) -> tuple[str, ...]:
    words = _KIND_ANYWHERE.findall(text)
    # "Workflow agents" are agents, and "agent skills" are skills: the last word decides.
    return KIND_WORDS.get(words[-1].lower(), ()) if words else ()


def kind_in_line(spot: Spot) -> tuple[str, ...]:
    return _kind_in(spot.before) or _kind_in(spot.after)


def kind_of_section(spot: Spot) -> tuple[str, ...]:
    return next(filter(None, map(_kind_in, spot.headings.split("\n"))), ())


def kind_of_column(spot: Spot) -> tuple[str, ...]:
    """What the head of its column in a Markdown table, or the key of its field, says it is."""
    if spot.field:
        return _kind_in(spot.field.key) if not spot.field.is_key else ()
    text = spot.source.text
    if not text[spot.line_start : spot.line_start + 8].lstrip().startswith("|"):
        return ()
    header = spot.source.layout.table_header_at(spot.start)
    column = text.count("|", spot.line_start, spot.start) - text.count("\\|", spot.line_start, spot.start)
    return _kind_in(header[column]) if column < len(header) else ()


def neighbours(spot: Spot) -> list[str]:
    """Up to two words on each side of it in an enumeration, which may run over lines."""
    text, words = spot.source.text, []
    start, end = spot.start, spot.end
    for _ in range(2):
        if found := _FOLLOWING.match(text, end):
            words.append(found[1])
            end = found.end()
        if found := _PRECEDING.search(text, max(0, start - 120), start):
            words.append(found[1])
            start = found.start()
    return words
