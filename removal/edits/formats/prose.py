"""References in sentences. A sentence goes only when it says nothing else; otherwise every other word stays."""

import re

from ....graph.model import Confidence
from ....scan.forms import Form
from ..actions import CleanupAction
from ..splices import Edit, Site, Span, Splice, cut_span, line_after, line_before, manual, removal
from .mentions import CODE, KIND, LINK, NAMED, around, call_of, drop_from_enumeration, is_in_longer_code, mention_of
from .wording import NOTE, STOP_NOTE, stub_sentence

_SENTENCE_START = r"(?:^[\s>]*(?:[-*+] |\d+[.)] )?|[.:!?] |:\*\* )"
_VERB = r"(?:load|read|run|execute|follow|invoke|call|use|launch|spawn|dispatch|apply)"
_FILLER = rf"(?:{_VERB}|{KIND}|the|and|then|fully|entire|complete|completely|from|at|it)"
_INSTRUCTION = re.compile(
    rf"{_SENTENCE_START}(?P<words>(?:(?:first|then|now|immediately),? )?{_VERB}:?(?:,? {_FILLER}:?)* )$", re.I
)
_MANNER = r"(?: and follow (?:it|its \w+)(?: exactly)?| with (?:(?!and |then )[a-z/-]+\b ?){1,8})"
_INSTRUCTION_END = re.compile(
    rf"(?: {KIND})?{_MANNER}?(?:\.(?!\S)|(?=\s*$))",
    re.I,
)
_POINTER = re.compile(
    r"(?:^[\s>]*|[.!?] )(?P<words>(?:For [\w ,'-]{3,60}, see|See|See also:?|Refer to|Learn more (?:in|at)|"
    r"Read more (?:in|at)|More in|Details:|Reference:)(?: the)? )$"
)
_POINTER_END = re.compile(rf"(?: {KIND}| guide| page)?(?: for [\w ,'-]{{3,90}})?(?:\.(?!\S)|(?=\s*$))")
_ASIDE = re.compile(r" \((?:see|see also|e\.g\.,?) (?:the )?$", re.I)
_ASIDE_END = re.compile(rf"(?: {KIND})?\)")
_NOUN = re.compile(rf" {KIND}\b(?![-/'’])|['’]s\b", re.I)
_SHELL_LINE = re.compile(r"\s*(?:\$ )?(?:find|grep|rg|ls|cp|mv|rm|ln|cd|git|sed|diff|curl|wc|test|\w+=\S*)(?: |$)")


def plan_prose(site: Site) -> Edit:
    if problem := _why_not_prose(site):
        return manual(problem)
    if site.action is CleanupAction.STUB:
        return _replace_instruction(site) or _note(site)
    if edit := drop_from_enumeration(site) or _drop_aside(site) or _drop_pointer(site):
        return edit
    is_exact = site.request.reference.confidence is Confidence.EXACT
    if site.action is CleanupAction.COMMENT_OUT:
        # "The dev agent" may only speak of a role; `dev` and code-review are surely names.
        is_name = is_exact or mention_of(site) != (site.start, site.end) or re.search(r"[-_./:]", site.token)
        if is_name:
            return _replace_instruction(site) or _note(site)
    elif edit := _unlink(site):
        return edit
    elif is_exact:
        return _note(site).warning(f"A sentence still speaks of {site.name}, now as removed.")
    return manual("It is part of a sentence, which needs rewording.")


def _why_not_prose(site: Site) -> str | None:
    before = site.text[site.line[0] : site.start]
    if before.rfind("{%") > before.rfind("%}"):
        return "It is in a template's tag, which a program reads."
    if around(LINK, site):
        return None
    if is_in_longer_code(site) or (_SHELL_LINE.match(before) and not around(CODE, site)):
        return "It is one part of a longer command, which would change its meaning without it."
    if (call := call_of(site)) and "\n" in site.text[slice(*call)]:
        return "It is in a call that runs over several lines, inside other text."
    if re.search(r"\]\([^()\s]*$", before) or (before.count("`") % 2 and not around(CODE, site)):
        return "It is in a link or in code that runs over several lines."
    return None


def _note(site: Site) -> Edit:
    """Leaves the bare name, which no longer resolves to anything, and says what became of it."""
    start, end = mention_of(site)
    link = around(LINK, site)
    label = link and (link["label"] or link["content"])
    words = label if label and not NAMED.search(label) and not re.search(r"[][]", label) else site.name
    # Quotes may belong to the syntax around the sentence, so they stay.
    while start < site.start and site.text[start] in "\"'" and site.text[end - 1] == site.text[start]:
        start, end = start + 1, end - 1
    if noun := _NOUN.match(site.text, end):
        words, end = words + noun[0], noun.end()
    elif words.isalpha() and not label and (words != site.token or site.form == Form.SLASH_COMMAND):
        kind = site.request.target.subkind or ""
        words += f" {kind}" if re.fullmatch(KIND, kind) and kind != words else " file"
    stop = site.action is CleanupAction.STUB
    return Edit(CleanupAction.STUB, [Splice(start, end, f"{words} {STOP_NOTE if stop else NOTE}")])


def _whole_sentence(site: Site, opening: re.Pattern[str], closing: re.Pattern[str]) -> Span | None:
    """The sentence around the mention, if it is all on this line and has only the words that the patterns allow."""
    text, (first, last), (start, end) = site.text, site.line, mention_of(site)
    before, after = opening.search(text[first:start]), closing.match(text[end:last])
    if not before or not after:
        return None
    starts_line = not text[first : first + before.start("words")].strip()
    if starts_line and re.search(r"[\w,]$", line_before(text, start)) and before["words"][0].islower():
        return None
    if not after[0].endswith(".") and re.match(r"\s*[a-z(`]", line_after(text, end)):
        return None
    return first + before.start("words"), end + after.end()


def _replace_instruction(site: Site) -> Edit | None:
    span = _whole_sentence(site, _INSTRUCTION, _INSTRUCTION_END)
    return span and Edit(CleanupAction.STUB, [Splice(*span, stub_sentence(site))])


def _drop_pointer(site: Site) -> Edit | None:
    """`See X for details.`"""
    span = _whole_sentence(site, _POINTER, _POINTER_END)
    return span and removal(cut_span(site.text, *span))


def _drop_aside(site: Site) -> Edit | None:
    """`(see X)`"""
    (first, _), (start, end) = site.line, mention_of(site)
    before, after = _ASIDE.search(site.text, first, start), _ASIDE_END.match(site.text, end)
    return removal(Splice(before.start(), after.end())) if before and after else None


def _unlink(site: Site) -> Edit | None:
    link = around(LINK, site)
    if link is None:
        return None
    if link[0].startswith("!") or (link["label"] or "").startswith("!["):
        return removal(cut_span(site.text, *link.span()))  # An image or a badge has no words to keep.
    start, end = link.span("content" if link["label"] is None else "label")
    if start <= site.start < end:
        return None
    if re.search(r"\w/\w|\w\.[a-z]{2,4}\b|^`?/\w", site.text[start:end]):
        return _note(site)  # Its text is a path or a command, and would still mislead.
    return removal(Splice(link.start(), start), Splice(end, link.end()))
