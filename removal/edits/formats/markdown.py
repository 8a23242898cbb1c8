"""Markdown's headings and link definitions. Frontmatter, fenced blocks and tags go to their own planners."""

import re
from collections import Counter

from ....graph.model import Confidence, FileRole
from ....scan.forms import Form
from ..actions import CleanupAction
from ..splices import (
    Edit,
    Site,
    Splice,
    apply_splices,
    cut_lines,
    indent_at,
    line_before,
    line_end,
    line_start,
    manual,
    next_line,
    removal,
)
from ..syntax import Block, blocks_of
from .data import plan_data
from .lines import plan_text
from .markup import is_in_markup, plan_markup
from .mentions import is_only_mention
from .prose import plan_prose
from .wording import NOTE, stand_in

_HEADING = re.compile(r"^(#{1,6}) ", re.M)
_SECTION_BREAK = re.compile(r"^(?:(#{1,6}) |---+\s*$|</\w+>\s*$|\[[^\]\n]+\]: )", re.M)
_DEFINITION = re.compile(r" {0,3}\[([^\]^][^\]]*)\]: +<?\S*$")
# What may stand before the token on a line that does nothing but run it.
_RUNS_IT = re.compile(
    r"\s*(?:[$>] )?(?:\w+=\S* +)*(?:(?:bash|sh|python3?|node|bun|uv run|npx|tsx|ruby|source|cat|chmod \+x) +|"
    r"/?(?:claude )?(?:/?plugin (?:install|enable|add)|--agent) +)?[\"']?[/@*]?"
)


def plan_markdown(site: Site) -> Edit:
    site = site._replace(in_prompt=True)
    block = next((block for block in blocks_of(site.text) if block.start <= site.start < block.end), None)
    if block:
        return _plan_block(site, block)
    if is_in_markup(site):
        return plan_markup(site)
    return _plan_heading(site) or _plan_definition(site) or plan_text(site)


def emptied_headings(before: str, after: str) -> list[str]:
    """Warnings for the headings that the edits left with nothing under them."""
    empty = _empty_headings(after)
    return [f'Nothing is left under "{title}".' for title in (empty - _empty_headings(before) if empty else ())]


def _empty_headings(text: str) -> Counter[str]:
    matches = re.finditer(r"\n(#{1,6}) +(\S.*?)\s*?(?=\n(#{1,6}) |\n---|\Z)", f"\n{text}")
    return Counter(match[2][:80] for match in matches if len(match[3] or "") <= len(match[1]))


def _plan_block(site: Site, block: Block) -> Edit:
    inner = site.within(block.start, block.end)
    match block.language:
        case "yaml" | "json" | "toml":
            edit = plan_data(inner, block.language)
        case "xml" | "html":
            edit = plan_markup(inner)
        case "markdown" if site.request.reference.role is FileRole.DOCS:
            edit = manual("It is in a sample of Markdown, which only shows how to write.")._replace(bars_redirect=True)
        case "text" | "markdown":
            edit = _plan_command(inner, in_shell=False) or (plan_markup if is_in_markup(inner) else plan_text)(inner)
        case "diagram":
            edit = manual("It is part of a diagram, whose other lines may lead to it.")
        case "shell":
            edit = _plan_command(inner, in_shell=True) or manual("It is one part of a longer command.")
        case _:
            is_call = re.search(r"\b(Task|Skill|Agent)\b", inner.text) and inner.form == "dispatch"
            edit = plan_text(inner) if is_call else manual("It is in a code sample, which needs rewriting.")
    if edit.splices and block.fenced and not apply_splices(inner.text, edit.splices).strip():
        # The sentence before a block leads into it, so the block stays.
        note = f"{indent_at(inner.text, inner.start)}# {site.name} {NOTE}"
        edit = edit._replace(action=CleanupAction.STUB, splices=[Splice(0, len(inner.text.rstrip()), note)])
        edit = edit.warning("A fenced block held nothing else, so check the text that leads into it.")
    return edit.shifted(block.start)


def _is_whole_command(site: Site, before: str, after: str, in_shell: bool) -> bool:
    """The line runs or installs the target, or works on no other file."""
    if re.search(r"&&|\|\||; |→|->|<<|\$\(", before + after):
        return False
    if site.form == Form.INSTALL:
        return re.search(r"\b(?:install|add|enable|--agent) +$", before) is not None and not re.match(
            r"\S* +[^-#\s]", after
        )
    if not before.strip():
        return re.search(r"\.(sh|py|js)$|^\./", site.token) is not None
    if _RUNS_IT.fullmatch(before):
        return not before.strip().startswith("@") and (in_shell or "| " not in after)
    is_plain = re.match(r"\s*(?:\$ )?(?!(?:cd|if|for|while|export|echo)\b)[a-z][\w-]* ", before) and "#" not in before
    return in_shell and "/" in site.token and bool(is_plain) and not re.search(r"\w[/.]\w", f"{before} {after}")


def _plan_command(site: Site, in_shell: bool) -> Edit | None:
    """A line of a sample that is no use without the target, with the comment above it."""
    text, (first, end) = site.text, site.line
    while text[first:end].endswith("\\") and next_line(text, end) < len(text):
        end = line_end(text, next_line(text, end))
    before = text[first : site.start]
    is_continued = line_before(text, first).endswith(("\\", "|", "&&"))
    if is_continued or not _is_whole_command(site, before, text[site.end : end], in_shell):
        return None
    if site.action is not CleanupAction.REMOVE:
        words = stand_in(site)
        is_shell = not re.search(r"[/*]$", before)
        start = first + len(before) - len(before.lstrip())
        return Edit(CleanupAction.STUB, [Splice(start, end, f'echo "{words}" >&2; false' if is_shell else words)])
    above = line_start(text, first - 1) if first else 0
    is_alone_under_comment = text[above:first].lstrip().startswith("# ") and not re.match(r"\r?\n[^\s#]", text[end:])
    return removal(cut_lines(text, above if is_alone_under_comment else first, end))


def _plan_heading(site: Site) -> Edit | None:
    """A section goes only from a catalogue: it is headed by the target's name, and has siblings but no subsections."""
    text, (first, last) = site.text, site.line
    heading = _HEADING.match(text, first)
    if not heading:
        return None
    reference = site.request.reference
    if not is_only_mention(site, heading.end(), last) or site.action is CleanupAction.STUB:
        return plan_prose(site) if reference.role is FileRole.LIVE else manual("It is part of a heading.")
    blocks = blocks_of(text)
    breaks = _SECTION_BREAK.finditer(text, last)
    end = next((at for at in breaks if not any(block.start <= at.start() < block.end for block in blocks)), None)
    has_subsections = end and len(end[1] or "") > len(heading[1])
    has_siblings = text.count(f"\n{heading[0]}") > 1
    if has_subsections or not has_siblings or len(heading[1]) == 1 or reference.confidence is not Confidence.EXACT:
        return manual("It heads a section, which may hold more than what is about it.")
    body = text[: end.start() if end else None].rstrip()
    edit = removal(cut_lines(text, first, len(body))).warning(f"The whole section on {site.name} is gone.")
    return edit._replace(peers=re.findall(rf"^{heading[0]}.*", text, re.M) if site.wants_peers else ())


def _plan_definition(site: Site) -> Edit | None:
    """`[label]: path` goes, and the links that use it keep their text."""
    text, (first, last) = site.text, site.line
    definition = _DEFINITION.match(text[first : site.end])
    if not definition:
        return None
    label = re.escape(definition[1])
    splices = [cut_lines(text, first, last)]
    uses = re.compile(rf"`[^`\n]*`|\[([^\[\]]+)\]\[{label}\]|(?<![\]\w])\[({label})\](?:\[\])?(?![(:\[])", re.I)
    for use in uses.finditer(text):
        if use.lastindex and not any(block.start <= use.start() < block.end for block in blocks_of(text)):
            splices += Splice(use.start(), use.start() + 1), Splice(use.end(use.lastindex), use.end())
    return removal(*splices)
