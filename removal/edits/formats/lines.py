"""Text that is laid out in lines: bullets, tables, tree listings and lines that hold only a reference."""

import re
from collections.abc import Iterator
from itertools import islice

from ....graph.model import FileRole
from ....scan.forms import Form
from ..actions import CleanupAction
from ..splices import (
    Edit,
    Site,
    Span,
    Splice,
    comment_lines,
    cut_lines,
    line_after,
    line_before,
    line_end,
    line_start,
    manual,
    next_line,
    removal,
)
from .mentions import KIND, NAMED, call_of, drop_from_enumeration, mention_of
from .prose import plan_prose
from .tables import plan_table_row
from .wording import stand_in

_BULLET = re.compile(r"(?P<indent>[ \t>]*)(?P<mark>[-*+•]|\d+[.)]|[a-z]\)) +(?:\[[ xX]\] +)?")
# A nested item that opens with a link or a name may be the entry of something that stays.
_NESTED_ENTRY = re.compile(r"\n[ \t>]*(?:[-*+]|\d+[.)]) +(?:\**[\[`/]|\**\w+(?:-\w+)+\**(?::| [-—–]|\s*$))", re.M)
_BRANCH = re.compile(r"[│| \t]*(?P<fork>[├└]─+|[|`+\\]--) ?")
_DESCRIPTION = re.compile(rf"(?: {KIND})?\**(?:\W*$|\s*[:：(（]|\s+[-—–#=]+>?\s|\s*[—–])", re.I)
_LABEL = re.compile(r"\W*[\w /&'-]{1,40}\W{0,3}(?:[:：]\**| [-—–]|(?<=\*) \() ?")
_ADVICE = re.compile(r"\W*(?:use|run|see|try|read|load|invoke|call)(?: the)? ", re.I)
_SECOND_THOUGHT = re.compile(r"[.!?;] +\S|\b(?:then|else|otherwise|but|instead|and|or)\b|→|->")


def plan_text(site: Site) -> Edit:
    return (
        plan_table_row(site) or _plan_branch(site) or _plan_bullet(site) or _plan_whole_line(site) or plan_prose(site)
    )


def plan_listing(site: Site) -> Edit:
    """CODEOWNERS and ignore files, where a line is a pattern and what applies to it."""
    text, (start, end) = site.text, site.line
    if not re.fullmatch(r"\s*!?/?", text[start : site.start]):
        return manual("It is not the pattern of this line.")
    if site.request.reference.path.endswith("ignore") and "!" not in text[start : site.start]:
        reason = "An ignore rule still keeps the next file of that name out."
        return Edit(CleanupAction.LEAVE, reason=reason, bars_redirect=True)
    if site.action is CleanupAction.COMMENT_OUT:
        return Edit(site.action, [comment_lines(site, start, end)])
    return removal(cut_lines(text, start, end))._replace(peers=text.split("\n") if site.wants_peers else ())


def is_about_target(site: Site, start: int, end: int) -> bool:
    """Whether a list item, from `start` to `end`, would have nothing left to say without the target."""
    first, last = mention_of(site)
    before, after = site.text[start:first], site.text[last:end]
    is_description = _DESCRIPTION.match(after) is not None
    if not re.search(r"[^\W_]", before) and is_description:
        return True
    if NAMED.search(before + " " + after) or _SECOND_THOUGHT.search(after):
        return False
    if _LABEL.fullmatch(before):
        return is_description
    return not re.search(r"[^\W_]", before) or _ADVICE.fullmatch(before) is not None


def _plan_bullet(site: Site) -> Edit | None:
    text, (first, last) = site.text, site.line
    bullet = _BULLET.match(text, first, last)
    if not bullet or site.action is CleanupAction.STUB or drop_from_enumeration(site):
        return None
    depth = len(bullet["indent"])
    end = _item_end(text, last, depth)
    is_numbered = bullet["mark"][-1] in ".)"
    if is_numbered and site.request.reference.role is FileRole.LIVE and not _is_entry(site, bullet.end()):
        return None  # Other steps may go by its number.
    if not is_about_target(site, bullet.end(), end) or (end > last and not _is_entry(site, bullet.end())):
        return None
    if _NESTED_ENTRY.search(text, last, end):
        return None
    siblings = list(islice(_sibling_items(text, first, end, depth), None if site.wants_peers else 1))
    edit = removal(cut_lines(text, first, end))
    if site.wants_peers and not is_numbered:
        subject_words = len(text[bullet.end() : site.end].split())
        edit = edit._replace(peers=[" ".join(item.split()[:subject_words]) for item in siblings])
    if not siblings:
        return edit.warning("The list has no items left, so check the text that leads into it.")
    if is_numbered and _BULLET.match(text[next_line(text, end) :][:200].lstrip("\r\n")):
        return edit.warning("A numbered item is gone, so check the numbers after it and any mention of them.")
    return edit


def _is_entry(site: Site, start: int) -> bool:
    """The item opens with the mention and then describes it, so what is nested in it is about the target too."""
    first, last = mention_of(site)
    described = _DESCRIPTION.match(site.text[last : site.line[1]])
    return not re.search(r"[^\W_]", site.text[start:first]) and described is not None


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip(" \t>"))


def _item_end(text: str, end: int, depth: int) -> int:
    """Takes in the lines that are indented under an item, or that go on with its sentence."""
    start, adjoins = next_line(text, end), True
    while start < len(text):
        line = text[start : line_end(text, start)]
        if line.strip(" \t>"):
            goes_on = adjoins and _depth(line) == depth and line[depth].islower() and not _BULLET.match(line)
            if _depth(line) <= depth and not (goes_on and re.search(r"[\w,]$", text[end - 1 : end])):
                break
            end = start + len(line)
        adjoins = bool(line.strip(" \t>"))
        start = next_line(text, start)
    return end


def _sibling_items(text: str, start: int, end: int, depth: int) -> Iterator[str]:
    """The first lines of the list's other items, without their marks."""
    for lines in (_lines_above(text, start), _lines_below(text, end)):
        for line in lines:
            if line.strip() and _depth(line) <= depth:
                bullet = _BULLET.match(line)
                if not bullet or _depth(line) < depth:
                    break
                yield line[bullet.end() :]


def _lines_above(text: str, start: int) -> Iterator[str]:
    while start:
        yield line_before(text, start)
        start = line_start(text, start - 1)


def _lines_below(text: str, end: int) -> Iterator[str]:
    while (start := next_line(text, end)) < len(text):
        end = line_end(text, start)
        yield text[start:end]


def _plan_branch(site: Site) -> Edit | None:
    """A line of a tree listing goes with the lines under it."""
    text, (first, last) = site.text, site.line
    branch = _BRANCH.match(text, first, last)
    if not branch or not re.fullmatch(r"\S*|\W*", text[branch.end() : site.start]):
        return None
    if not re.match(r"/?(?:\s*$|\s+[#(←<—–-]|\s\s)", text[site.end : last]):
        return None
    depth, end = branch.start("fork") - first, last
    while (below := _BRANCH.match(line_after(text, end))) and below.start("fork") > depth:
        end = line_end(text, next_line(text, end))
    splices = [cut_lines(text, first, end)]
    if branch["fork"][0] == "└":
        splices += _close_branch_above(text, first, depth)
    level = [line for line in text.split("\n") if line[depth : depth + 1] in ("├", "└")] if site.wants_peers else ()
    return removal(*splices)._replace(peers=level)


def _close_branch_above(text: str, start: int, depth: int) -> list[Splice]:
    """The sibling above becomes the last one."""
    splices = []
    while start:
        start = line_start(text, start - 1)
        mark = text[start : line_end(text, start)][depth : depth + 1]
        if mark == "├":
            return [*splices, Splice(start + depth, start + depth + 1, "└")]
        if mark != "│":
            break
        splices.append(Splice(start + depth, start + depth + 1, " "))
    return []


def _plan_whole_line(site: Site) -> Edit | None:
    span = call_of(site) or _lone_span(site)
    if span is None:
        return None
    text, (start, end) = site.text, span
    bullet = _BULLET.fullmatch(text, site.line[0], start)
    if (text[site.line[0] : start].strip() and not bullet) or text[end : line_end(text, end)].strip(" \t.;"):
        return None
    if bullet and _item_end(text, line_end(text, end), len(bullet["indent"])) > line_end(text, end):
        return None  # What is nested under it stays, and needs it as its lead.
    edit = removal(cut_lines(text, start, end))
    if site.form == Form.INCLUDE and (text[:start] + text[end:]).strip():
        # "Stop" in the place of an included file would halt a prompt that can do without it.
        return edit._replace(reason="An included file cannot be stubbed.").warning(
            f"{site.name} is no longer included."
        )
    is_led_into = text[max(0, start - 200) : start].rstrip().endswith(":") and not line_after(text, end)
    if site.action is not CleanupAction.REMOVE or is_led_into:
        return Edit(CleanupAction.STUB, [Splice(start, line_end(text, end), stand_in(site))])
    return edit._replace(peers=text.split("\n") if site.wants_peers and site.form == Form.LISTING else ())


def _lone_span(site: Site) -> Span | None:
    """The mention, unless it is the middle or end of a wrapped sentence."""
    start, end = mention_of(site)
    above = line_before(site.text, start)
    is_wrapped = " " in above.strip() and re.search(r"[\w,]$", above) and not above.lstrip().startswith(("#", "@"))
    return None if is_wrapped and site.form != Form.INCLUDE else (start, end)
