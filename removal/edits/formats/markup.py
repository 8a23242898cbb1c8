"""XML and HTML. Prompts are seldom well formed, so tags are paired leniently, and an unpaired one is never cut."""

import re
from functools import lru_cache
from typing import NamedTuple

from ..actions import CleanupAction
from ..splices import Edit, Site, Splice, cut_span, manual, removal
from .lines import is_about_target, plan_text
from .mentions import CODE, around, drop_from_enumeration, is_only_mention
from .prose import plan_prose
from .wording import stub_sentence

_TAG = re.compile(
    r"<!--.*?-->|<(/?)([A-Za-z][\w:.-]*)((?:\s+[\w:@.-]+(?:\s*=\s*(?:\"[^\"]*\"|'[^']*'|[^\s<>\"']+))?)*)\s*(/?)>", re.S
)
_ATTRIBUTE = re.compile(r"([\w:-]+)\s*=\s*[\"']?[^\"']*$")
_VOID = {"img", "link", "br", "hr", "meta", "input"}
_INLINE = {"a", "b", "i", "em", "strong", "code", "span", "kbd"}
_ENTRIES = {"item", "li", "option", "file", "agent", "member", "entry", "skill", "command", "url", "dependency"}
_SIDE_ATTRIBUTES = {"data", "tmpl", "template", "if", "title", "alt", "goal", "description", "validate-workflow"}


class _Element(NamedTuple):
    name: str
    start: int
    inner_start: int
    inner_end: int
    end: int


@lru_cache(maxsize=2)
def _elements(text: str) -> list[_Element]:
    """In the order in which they end, so an inner one comes before those that hold it."""
    elements, open_tags = [], []
    for tag in _TAG.finditer(text):
        name = (tag[2] or "").lower()
        if not name:
            elements.append(_Element("!--", tag.start(), tag.start() + 4, tag.end() - 3, tag.end()))
        elif tag[4] or name in _VOID:
            elements.append(_Element(name, tag.start(), tag.end(), tag.end(), tag.end()))
        elif not tag[1]:
            open_tags.append((name, *tag.span()))
        elif at := next((at for at in range(len(open_tags), 0, -1) if open_tags[at - 1][0] == name), 0):
            _, start, inner_start = open_tags[at - 1]
            elements.append(_Element(name, start, inner_start, tag.start(), tag.end()))
            del open_tags[at - 1 :]
    return elements


def _holders(site: Site) -> list[_Element]:
    return [element for element in _elements(site.text) if element.start <= site.start < element.end]


def is_in_markup(site: Site) -> bool:
    """For Markdown: in a tag, or in an element that starts on this line."""
    if "<" not in site.text[max(0, site.start - 400) : site.start] or around(CODE, site):
        return False
    holders = _holders(site)
    return bool(holders) and (site.start < holders[0].inner_start or holders[0].start >= site.line[0])


def plan_markup(site: Site) -> Edit:
    holders = _holders(site)
    if not holders:
        return manual("Its tag is never closed.") if around(_TAG, site) else plan_text(site)
    element = holders[0]
    if site.start < element.inner_start and element.name != "a":
        return _plan_attribute(site, element)
    if element.name in ("script", "style"):
        return manual("It is in a script.")
    block = next((holder for holder in holders if holder.name not in _INLINE), None)
    if block is None or block.name == "!--" or not block.inner_start <= site.start < block.inner_end:
        return _plan_content(site, block or _Element("", 0, 0, len(site.text), len(site.text)))
    return _plan_unit(site, block, holders) or _plan_content(site, block)


def _plan_attribute(site: Site, element: _Element) -> Edit:
    attribute = _ATTRIBUTE.search(site.text, element.start, site.start)
    if attribute and attribute[1] in _SIDE_ATTRIBUTES:
        return manual(f"Only the `{attribute[1]}` of this element is lost, and it may still work without.")
    if element.name.startswith("invoke") and site.in_prompt:
        return _stub(site, element)
    has_children = _TAG.search(site.text, element.inner_start, element.inner_end)
    if element.name in _ENTRIES or (not has_children and site.action is not CleanupAction.STUB):
        return _drop(site, element)
    if site.in_prompt and not has_children and site.action is CleanupAction.STUB:
        return _stub(site, element)
    return manual(f"The <{element.name}> element holds more than this reference, or the page needs it.")


def _plan_unit(site: Site, block: _Element, holders: list[_Element]) -> Edit | None:
    """An element whose content is about the target."""
    inner = site.within(block.inner_start, block.inner_end)
    if block.name.startswith("invoke") and site.in_prompt:
        return _stub(site, block)
    if site.action is CleanupAction.STUB or drop_from_enumeration(inner):
        return None
    is_alone = is_only_mention(inner, 0, len(inner.text))
    parent = next((holder for holder in holders if holder.start < block.start), None)
    if block.name == "td" and is_alone and parent:
        is_first = not site.text[parent.inner_start : block.start].strip()
        return _drop(site, parent) if is_first else removal(Splice(block.inner_start, block.inner_end))
    if block.name in _ENTRIES and is_about_target(inner, 0, len(inner.text)):
        return _drop(site, block)
    return None


def _plan_content(site: Site, block: _Element) -> Edit:
    inner = site.within(block.inner_start, block.inner_end)
    tag = around(_TAG, inner)
    if tag and tag[2] and tag[2].lower() != "a":
        return manual("Its tag is never closed.")
    if tag and not re.search("</a>", inner.text[inner.end : inner.line[1]]):
        anchor = next((holder for holder in _holders(site) if holder.name == "a"), None)
        if anchor is None:
            return manual("Its tag is never closed.")
        return removal(Splice(anchor.start, anchor.inner_start), Splice(anchor.inner_end, anchor.end))
    label = next((holder for holder in _holders(site) if holder.name == "span"), block)
    if not site.in_prompt and not tag and is_only_mention(site, label.inner_start, label.inner_end):
        return manual("It is the whole text of an element, such as a card or a label, whose layout needs a person.")
    is_one_line = "\n" not in inner.text.strip()
    if is_one_line and site.action is CleanupAction.STUB and is_only_mention(inner, 0, len(inner.text)):
        return Edit(site.action, [Splice(block.inner_start, block.inner_end, stub_sentence(site))])
    return (plan_text if site.in_prompt and not is_one_line else plan_prose)(inner).shifted(block.inner_start)


def _stub(site: Site, element: _Element) -> Edit:
    """The call becomes a plain action, under the same condition."""
    condition = re.search(r'\sif="[^"]*"', site.text[element.start : element.inner_start])
    action = f"<action{condition[0] if condition else ''}>{stub_sentence(site)}</action>"
    return Edit(CleanupAction.STUB, [Splice(element.start, element.end, action)])


def _drop(site: Site, element: _Element) -> Edit:
    text, elements = site.text, _elements(site.text)
    parent = next((each for each in elements if each.start < element.start and element.end < each.end), None)
    start, end = (parent.inner_start, parent.inner_end) if parent else (0, len(text))
    siblings = [
        each for each in elements if each.name == element.name and start <= each.start < end and each != element
    ]
    edit = removal(cut_span(text, element.start, element.end))
    edit = edit._replace(peers=[text[each.start : each.end] for each in siblings])
    if parent and not (text[start : element.start] + text[element.end : end]).strip():
        return edit.warning(f"The <{parent.name}> element is now empty.")
    return edit
