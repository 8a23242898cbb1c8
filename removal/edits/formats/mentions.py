"""How far a reference reaches in running text, and how to take it out of an enumeration."""

import re

from ....scan.forms import Form
from ..splices import Edit, Site, Span, Splice, removal

LINK = re.compile(
    r"!?\[(?P<label>(?:[^\[\]\n]|\[[^\[\]\n]*\])*)\]\((?P<url>(?:[^()\n]|\([^()\n]*\))*)\)"
    r"|<a\s[^<>]*>(?P<content>(?:(?!</?a\b).)*)</a>"
)
CODE = re.compile(r"(?<!`)(`+)(?!`)(?P<code>.+?)(?<!`)\1(?!`)")
KIND = r"(?:sub-?agent|agent|skill|command|workflow|task|template|checklist|plugin|module|script|file|tool|hook)"
# Something else that has a name: code, a link, a path, a file or a placeholder.
NAMED = re.compile(r"`|\]\(|\w/\w|\w\.[a-z]{2,4}\b|(?<!\S)[/@]\w|\{\w|<\w")

_RUNS = re.compile(
    r"(?:(?:bash|sh|python3?|node|bun|uv run|npx|tsx|ruby|source|cat|Task|Skill|skill|Agent|Read)\b[ :(]*)?"
    r"(?:(?:skill|subagent_type|agent)[=:] ?)?[\"'/@*$]*|/plugin install "
)
_CALL = re.compile(r"\b(?:Task|Skill|Agent)(?: (?!tool\b)[\w:-]+)?\(")
_STRING_OR_BRACKET = re.compile(r'""".*?"""|"(?:[^"\\]|\\.)*"|[()]', re.S)
_DISPATCH_FIELD = re.compile(r"\b(?:subagent_type|skill)\s*[:=]\s*[\"']?$")
_SIGIL = re.compile(r"(?:https?://[^\s<>()\"']*|#?file:|skill:|mcp__|@agent-|(?<![\w*])[@/*$])$")
_ENDING = re.compile(r"(?:/(?!\w))?(?:#[\w-]+|@[\w-]+|__[\w*-]+|:\d+(?:-\d+)?)?")
_WRAPPERS = (
    *((mark, mark) for mark in ("**", "__", "*", "_", '\\"', '"', "'")),
    *(("“", "”"), ("<code>", "</code>"), ("<b>", "</b>"), ("<strong>", "</strong>"), ("[[", "]]")),
    ("{{#runtime-import ", "}}"),
)

_SEPARATOR = r"(?:,? (?:and|or|&) |, ?|、| ?\\?\| ?| / |(?<=`)/(?=`)| \+ | · |; )"
_BARE = r"[/@*]?[\w{$][\w{}$:@*-]*(?:[./][\w{}-]+)*"
_DECORATED = rf"(?:\*\*[^*\n]+\*\*|`[^`\n]+`|\[[^\]\n]+\]\([^()\n]*\)|\"{_BARE}\"|'{_BARE}'|<code>[^<\n]+</code>)"
_ASIDE = r"(?: \([^()\n]*\))?"
_OPENS_LIST = re.compile(r"(?:^\s*(?:[-*+] )?|[:(\[|=>] ?|:\*\* |e\.g\.,? |like |such as |[—–-] )$")
_CLOSES_LIST = re.compile(r"\s*$|[.;:)\]。](?!\w)|\s*[|<]| [—–-] |, etc| (?:to|for|with|in|before|after|when|if) ")


def around(pattern: re.Pattern[str], site: Site) -> re.Match[str] | None:
    """The match on the site's line that holds it."""
    matches = pattern.finditer(site.text, *site.line)
    return next((match for match in matches if match.start() <= site.start and site.end <= match.end()), None)


def is_in_longer_code(site: Site) -> bool:
    """Whether it is in a code span that does more than name or run it."""
    code = around(CODE, site)
    if code is None:
        return False
    before, after = site.text[code.start("code") : site.start], site.text[site.end : code.end("code")]
    is_one_word = " " not in before.lstrip() + after.rstrip()
    return not is_one_word and (not _RUNS.fullmatch(before.lstrip()) or bool(re.search(r"&&|;| \| | -> ", after)))


def call_of(site: Site) -> Span | None:
    """`Task pilot(brief)`, `Task(subagent_type="pilot", …)` over any number of lines, or `subagent_type: pilot`."""
    text = site.text
    if site.form != Form.DISPATCH:
        return None
    for call in _CALL.finditer(text, max(0, site.start - 2000), site.end + 1):
        depth = 0
        for mark in _STRING_OR_BRACKET.finditer(text, call.start(), site.end + 5000):
            depth += {"(": 1, ")": -1}.get(mark[0], 0)
            if depth == 0:
                if call.start() <= site.start < mark.end():
                    return call.start(), mark.end()
                break
    field = _DISPATCH_FIELD.search(text, site.line[0], site.start)
    closing = re.compile(r"[\"']?(?:,(?=\r?$))?", re.M).match(text, site.end)
    return (field.start(), closing.end()) if field and closing else None


def mention_of(site: Site) -> Span:
    """The token with all that only dresses it: sigil, anchor, link, backticks, emphasis and quotes."""
    text = site.text
    if match := around(LINK, site) or (None if is_in_longer_code(site) else around(CODE, site)):
        return _with_wrappers(text, *match.span())
    if (call := call_of(site)) and "\n" not in text[slice(*call)]:
        return _with_wrappers(text, *call)
    wrapped = _with_wrappers(text, site.start, site.end)
    if wrapped != (site.start, site.end):
        return wrapped
    sigil = _SIGIL.search(text, max(site.line[0], site.start - 300), site.start)
    ending = _ENDING.match(text, site.end)
    start, end = sigil.start() if sigil else site.start, ending.end() if ending else site.end
    is_autolink = text.endswith("<", 0, start) and text.startswith(">", end)
    return _with_wrappers(text, start - is_autolink, end + is_autolink)


def _with_wrappers(text: str, start: int, end: int) -> Span:
    while pair := next((p for p in _WRAPPERS if text.endswith(p[0], 0, start) and text.startswith(p[1], end)), None):
        start, end = start - len(pair[0]), end + len(pair[1])
    return start, end


def is_only_mention(site: Site, start: int, end: int) -> bool:
    """Whether the span holds the mention and no other word."""
    first, last = mention_of(site)
    return not re.search(r"[^\W_]", site.text[start:first] + site.text[last:end])


def drop_value(site: Site, separators: str) -> Edit | None:
    """Out of a text that is one word, or several with one of `separators` between them."""
    values = list(re.finditer(rf"[^{separators}\s](?:[^{separators}]*[^{separators}\s])?", site.text))
    at = next((at for at, value in enumerate(values) if value.start() <= site.start < site.end <= value.end()), None)
    if at is None or any(" " in value[0].replace(site.token, "") for value in values):
        return None
    return drop_one(values, at)


def drop_one(values: list[re.Match[str]], at: int) -> Edit:
    """With the separator after it or, for the last, the one before."""
    start, end = values[at].span()
    if at + 1 < len(values):
        end = values[at + 1].start()
    elif at:
        start = values[at - 1].end()
    return removal(Splice(start, end))._replace(peers=[value[0] for value in values if value is not values[at]])


def drop_from_enumeration(site: Site) -> Edit | None:
    """Takes the mention and one separator out of `a, b and c`. None unless that is surely what it stands in."""
    text = site.text
    items, index = _enumeration(site)
    if len(items) < 2 or is_in_longer_code(site) or not _is_list(site, items):
        return None
    separators = [text[items[at][1] : items[at + 1][0]] for at in range(len(items) - 1)]
    conjunction = re.search(r" (?:and|or|&) ", separators[-1])
    start, end = items[index]
    is_last = index == len(items) - 1
    takes_separator_before = is_last or (conjunction and 0 < index == len(items) - 2)
    splices = [Splice(items[index - 1][1], end) if takes_separator_before else Splice(start, items[index + 1][0])]
    if conjunction and len(items) > 2:
        last_two = [item for item in items if item != (start, end)][-2:]
        joint = conjunction[0] if len(items) == 3 else separators[-1]
        before_last = items[items.index(last_two[1]) - 1][1], last_two[1][0]
        if text[slice(*before_last)] != joint:
            splices.append(Splice(*before_last, joint))
    return removal(*splices)._replace(peers=[text[slice(*item)] for item in items if item != (start, end)])


def _enumeration(site: Site) -> tuple[list[Span], int]:
    """The run of items that are written like the mention, and the mention's place in it."""
    text, (first, last), (start, end) = site.text, site.line, mention_of(site)
    item = (_DECORATED if re.fullmatch(_DECORATED, text[start:end]) else rf"(?!(?:and|or|etc)\b){_BARE}") + _ASIDE
    aside = re.compile(_ASIDE).match(text, end, last)
    items = [(start, aside.end() if aside else end)]
    following = re.compile(rf"{_SEPARATOR}({item})")
    while match := following.match(text, items[-1][1], last):
        items.append(match.span(1))
    preceding = re.compile(rf"(?<![\w`*/.-])({item}){_SEPARATOR}$")
    index = 0
    while match := preceding.search(text, max(first, items[0][0] - 300), items[0][0]):
        items.insert(0, match.span(1))
        index += 1
    return items, index


def _is_list(site: Site, items: list[Span]) -> bool:
    """Tells a list from two clauses that meet at a comma, and from a pair that the sentence needs both of."""
    text, (first, last) = site.text, site.line
    before, after = text[first : items[0][0]], text[items[-1][1] : last]
    words = [text[start:end] for start, end in items if not start <= site.start < end]
    all_named = all(re.search(r"^[`*\[\"'</@]|\w[-_./:]\w", word) for word in words)
    opens, closes = _OPENS_LIST.search(before), _CLOSES_LIST.match(after)
    if len(items) > 2:
        return all_named or bool(opens and closes)
    needs_both = re.search(r"\b(both|either|neither|between|two)\b[^.:]*$", before, re.I)
    return not needs_both and bool(closes) and (all_named or bool(opens))
