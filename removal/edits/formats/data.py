"""YAML, JSON and TOML: decides which entry a reference stands for, and what becomes of it."""

import re

from ....graph.model import FileRole
from ....scan.forms import Form
from ..actions import CleanupAction
from ..splices import Edit, Site, Splice, cut_lines, manual, removal
from ..syntax import node_at, parse, source_of
from .entries import Entry, drop_entry, emptied, entry_at
from .lines import is_about_target, plan_text
from .mentions import drop_from_enumeration, drop_one, drop_value
from .prose import plan_prose
from .wording import stand_in, stub_sentence

# The keys that say what a record is about, and those that only add to it.
_SUBJECT_KEYS = re.compile(r"name|id|code|agent|skill|path|source|workflow|exec|command|task|file|link|slug|href")
_SIDE_KEYS = ("data", "tmpl")
_TOOL_LIST = re.compile(r"(?:allowed[-_]?)?tools|allow|ask", re.I)
_DENY_LIST = re.compile(r"deny|denied.*|disallowed.*|blocked.*", re.I)
_STEP_LIST = re.compile(r"steps|sequence|pipeline|stages")
_SERVERS = re.compile(r"(?:mcp[-_]?)?servers", re.I)
_COMMAND_KEYS = ("run", "script", "scripts", "args", "command", "cmd", "entrypoint", "entry")
_PROMPT_FOLDER = re.compile(r"(?:^|/)(?:workflows|agents|templates|tasks|skills|commands|prompts)/")


def plan_data(site: Site, language: str) -> Edit:
    if parse(language, site.text).has_error:
        return _plan_unparsed(site, language)
    if node_at(language, site.text, site.start, site.end).type == "comment":
        return _plan_comment(site)
    entry = entry_at(language, site.text, site.start, site.end)
    if entry is None:
        return plan_text(site) if language == "yaml" else manual("It is the whole document.")
    if any(_DENY_LIST.fullmatch(key) for key in entry.keys):
        return manual("It is a deny rule, which Excise never changes. It does no harm here.")._replace(
            bars_redirect=True
        )
    if entry.is_alone and entry.keys[:1] == ["on"] and ".github/workflows/" in site.request.reference.path:
        return manual("It is all that this trigger watches, so the workflow would run at other times without it.")
    if entry.key_node and site.end <= entry.key_node.end_byte:
        return _drop(site, entry, language) if _is_key(site, entry) else manual("It is one part of a key.")
    scalar = entry.scalar
    if scalar is None or not scalar[0] <= site.start < site.end <= scalar[1]:
        return manual("It is not in a plain value.")
    value = site.within(*scalar)
    if site.form == Form.HOOK:
        return _plan_hook(site, value, entry, language)
    if entry.keys and _TOOL_LIST.fullmatch(entry.keys[-1]):
        return _plan_tool(site, value, entry, language)
    return _plan_value(site, value, entry, language)


def _plan_unparsed(site: Site, language: str) -> Edit:
    """Hosts take frontmatter that YAML does not, such as a description with a colon. Its other keys are still sound."""
    if language == "yaml":
        starts = [key.start() for key in re.finditer(r"^[\w-]+:", site.text, re.M)]
        start = max((at for at in starts if at <= site.start), default=0)
        end = min((at for at in starts if at > site.start), default=len(site.text))
        if end - start < len(site.text):
            return plan_data(site.within(start, end), language).shifted(start)
        if site.in_prompt:
            return plan_text(site)
    return manual(f"The {language.upper()} around it does not parse, so no edit can be checked.")


def _plan_comment(site: Site) -> Edit:
    first, last = site.line
    if re.fullmatch(r"\s*(?:#|//)[\s\"'-]*", site.text[first : site.start]) and not site.text[site.end : last].strip(
        "\"', "
    ):
        return removal(cut_lines(site.text, first, last))
    return manual("It is in a comment, which needs rewording.")


def _is_key(site: Site, entry: Entry) -> bool:
    return site.form in (Form.KEY, Form.ENTRY, Form.PACKAGE) or _is_whole(site.token, entry.key)


def _is_whole(token: str, value: str) -> bool:
    """The value is the token, at most with a sigil, a prefix such as `file:`, an anchor or a version."""
    return re.fullmatch(r"(?:\w+:|[@/*!]|\./)?\0/?(?:[#@]\S*|/\*+)?", value.strip().replace(token, "\0", 1)) is not None


def _plan_value(site: Site, value: Site, entry: Entry, language: str) -> Edit:
    offset = site.start - value.start
    is_whole = _is_whole(site.token, value.text) or site.form == Form.PACKAGE
    is_command = any(key in _COMMAND_KEYS for key in entry.keys[-2:]) and site.form != Form.ENTRY
    if site.form == Form.SHELL or (is_command and not site.in_prompt):
        return manual("It is part of a command, and what runs after it may need its result.")
    if "\n" in value.text.strip():
        return plan_text(value).shifted(offset)
    is_in_steps = any(_STEP_LIST.fullmatch(key) for key in entry.keys[-2:]) and site.form != Form.ENTRY
    if site.form == Form.STEP or (is_whole and is_in_steps and site.request.reference.role is FileRole.LIVE):
        return _plan_step(site, value, entry, language)
    if site.action is not CleanupAction.STUB and (edit := drop_from_enumeration(value)):
        return edit.shifted(offset)
    if site.form == Form.ENTRY:
        return _plan_record(site, entry, language)
    if entry.is_item:
        is_about = site.action is not CleanupAction.STUB and is_about_target(value, 0, len(value.text))
        if is_whole or is_about or site.form == Form.ITEM:
            return _drop(site, entry, language)
    elif is_whole:
        is_subject = entry.parent and entry.parent.is_item and _SUBJECT_KEYS.fullmatch(entry.key)
        if is_subject and site.action is CleanupAction.STUB:
            return _plan_step(site, value, entry, language)
        return _plan_record(site, entry, language) if is_subject else _plan_setting(site, value, entry, language)
    if not _is_prompt(site, language) and " " not in value.text.strip():
        return manual("It is one part of a value that a program reads.")
    return _within_string(plan_prose(value), value, entry).shifted(offset)


def _within_string(edit: Edit, value: Site, entry: Entry) -> Edit:
    if any(not new and end - start == len(value.text) for start, end, new in edit.splices):
        return manual(f"It is all that `{entry.key or 'the item'}` says.")
    return edit


def _is_prompt(site: Site, language: str) -> bool:
    """Whether a model reads these values, so that a sentence can stand where a path or a name did."""
    path = site.request.reference.path
    if language == "json" or site.request.reference.role is not FileRole.LIVE or ".github/workflows/" in path:
        return False
    return site.in_prompt or bool(re.match(r"\{[\w-]+\}", site.token) or _PROMPT_FOLDER.search(path))


def _plan_record(site: Site, entry: Entry, language: str) -> Edit:
    """A menu item, a handoff or a marketplace entry goes whole."""
    if entry.key in _SIDE_KEYS:
        return manual(f"Only the `{entry.key}` of this entry is lost, and it may still work without.")
    record = next((each for each in [entry, *entry.outer()][:3] if each.is_item), None)
    if record is None or (record != entry and record != entry.parent and entry.key not in ("path", "source")):
        record = entry.parent if entry.parent and _SUBJECT_KEYS.fullmatch(entry.key) else entry
    edit = _drop(site, record, language)
    if not site.wants_peers or not _is_whole(site.token, site.text[slice(*entry.scalar or (0, 0))]):
        return edit._replace(peers=())  # A command that runs it with arguments repeats no other.
    if record == entry:
        return edit
    fields = (field for sibling in record.siblings() for field in sibling.children() if field.key == entry.key)
    return edit._replace(peers=[source_of(site.text, field.value) for field in fields])


def _plan_step(site: Site, value: Site, entry: Entry, language: str) -> Edit:
    """The step stays, since later ones count on what it makes, and says that it cannot run."""
    offset = site.start - value.start
    if not _is_prompt(site, language):
        return manual(
            "A program runs this step, its format has no way to mark it, and later steps may need its result."
        )
    if not _is_whole(site.token, value.text):
        others = drop_value(value, "/") if "/" in value.text.replace(site.token, "") else None  # Either may do it.
        return (others or plan_prose(value._replace(action=CleanupAction.STUB))).shifted(offset)
    splices = [Splice(offset, offset + len(value.text), stub_sentence(site))]
    if entry.key_node:
        taken = {sibling.key for sibling in entry.siblings()}
        key = f"unavailable_{entry.key}" if "unavailable" in taken else "unavailable"
        splices.append(Splice(entry.key_node.start_byte, entry.key_node.end_byte, key))
    return Edit(CleanupAction.STUB, splices).warning("This step cannot run, so check the steps that need its result.")


def _plan_setting(site: Site, value: Site, entry: Entry, language: str) -> Edit:
    """`key: target`. A prompt may use `{key}` here or in another file, so there the key stays and holds the news."""
    is_path = re.search(r"/|\.\w+$", site.token) is not None
    is_used = f"{{{entry.key}}}" in site.text
    if _is_prompt(site, language) and (is_used or (is_path and site.action is not CleanupAction.REMOVE)):
        offset = site.start - value.start
        news = stand_in(site)
        edit = Edit(CleanupAction.STUB, [Splice(offset, offset + len(value.text), news)])
        return edit.warning(f"Whatever uses `{entry.key}` now finds it unavailable.")
    if site.action is CleanupAction.STUB or is_used:
        return manual(f"`{entry.key}` needs a value, and without the key its reader may fall back to a default.")
    return _drop(site, entry, language)._replace(peers=()).warning(f"The key `{entry.key}` is gone.")


def _plan_tool(site: Site, value: Site, entry: Entry, language: str) -> Edit:
    """An allow-list, written as a list or as one string."""
    tools = list(re.finditer(r"[^\s,()]+(?:\([^()]*\))?", value.text))
    at = next((at for at, tool in enumerate(tools) if tool.start() <= value.start < tool.end()), None)
    if entry.is_item:
        return _drop(site, entry, language)
    if at is None or entry.value is None or value.end > tools[at].end():
        return manual("This list of tools is written in a way that Excise cannot split.")
    if len(tools) == 1:
        return removal(Splice(entry.value.start_byte, entry.value.end_byte, "[]")).warning(emptied(entry.key))
    return drop_one(tools, at).shifted(site.start - value.start)


def _plan_hook(site: Site, value: Site, entry: Entry, language: str) -> Edit:
    """The hook or server goes, and so does any group that this leaves empty."""
    if re.search(r"&&|;|(?<!\|)\|(?!\|)|\n", value.text.strip()):
        return manual("This command runs more than the removed file.")
    if re.search(r"\.(?:sh|py|[cm]?[jt]s|rb|cmd)\b", value.text[: value.start]):
        return manual("It is an argument of another script, which may still be wanted.")
    chain = [entry, *entry.outer()]
    server = next((each for each in chain if each.key and _SERVERS.fullmatch(["", *each.keys][-2])), None)
    unit = server or next((each for each in chain if each.is_item and each.children()), entry.parent or entry)
    while not server and unit.is_alone and (group := unit.parent) and group.parent:
        is_matcher_group = group.key == "hooks" and group.parent.is_item
        if group.key == "hooks" and not is_matcher_group:
            break
        unit = group.parent if is_matcher_group else group
    edit = _drop(site, unit, language)._replace(peers=())
    return edit.warning(f"The {'server' if server else 'hook'} that ran {site.name} is gone.")


def _drop(site: Site, entry: Entry, language: str) -> Edit:
    can_comment = language != "json" and not site.in_prompt
    edit = drop_entry(entry, site if can_comment and site.action is not CleanupAction.REMOVE else None)
    if site.wants_peers:
        peers = [sibling.key or site.text[sibling.start : sibling.end] for sibling in entry.siblings()]
        return edit._replace(peers=peers)
    if site.action is CleanupAction.STUB and site.form != Form.HOOK:
        return edit.warning(f"This needed {site.name}, and now goes without it.")
    return edit
