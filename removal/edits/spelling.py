"""Spells the replacement as a reference spelt the target: the same prefix, separator, placeholder and extension."""

import posixpath
import re
from urllib.parse import quote, unquote

from ...graph.model import Node, NodeKind
from ...scan.forms import Form
from .actions import CleanupAction
from .formats.mentions import LINK, around
from .splices import Edit, Site, Splice, manual

_PATH_FORMS = (Form.PATH, Form.INCLUDE, Form.LINK, Form.SHELL, Form.LISTING, Form.CODE_PATH)
_CODE_FORMS = (Form.SHELL, Form.HOOK, Form.CODE_PATH)
# Where a host looks a name up among things of one kind.
_TYPED_FORMS = (Form.DISPATCH, Form.SLASH_COMMAND, Form.STEP, Form.ITEM, Form.KEY, Form.INSTALL, Form.MCP_TOOL)
_SHARED_PACK = re.compile(r"core$|^common$")
_CALLED_ALIKE = {"skill", "command"}


def plan_respelling(site: Site) -> Edit:
    """The first splice holds the new token."""
    reference, _, target, replacement = site.request
    assert replacement is not None
    if site.form == Form.PACKAGE:
        return manual(f"Its version or location is that of {target.name}: declare {replacement.name} in its place.")
    is_path = site.form in _PATH_FORMS or re.search(r"/|\.\w+$", site.token)
    if (is_path and site.token not in (target.name, *target.aliases)) or _names_file(site.token, target):
        spelling = _respell_path(site, target, replacement)
    elif site.form in _TYPED_FORMS and not _is_same_kind(target, replacement):
        return manual(f"The {_kind(replacement)} {replacement.name} cannot be named where the {_kind(target)} was.")
    elif re.match(r"/[\w-]+[/.]\w", site.text[site.end : site.end + 80]):
        spelling = None  # It starts a path, whose rest belongs to the target.
    else:
        spelling = _respell_name(site.token, target, replacement)
    if spelling is None:
        return manual(f"{replacement.name} cannot be reached in the way that this is written.")
    if not re.fullmatch(r"[\w./:@%+-]*", "".join(set(spelling) - set(site.token))):
        return manual(f"The name or path of {replacement.name} would need quoting here.")
    if site.form == Form.CODE_NAME and site.text[site.start - 1] not in "\"'`":
        return manual("It is a name in code, and the replacement may not be defined under its own.")
    edit = Edit(CleanupAction.REDIRECT, [Splice(site.start, site.end, spelling), *_relabel(site, target, replacement)])
    if site.text.startswith("#", site.end):
        edit = edit.warning(f"Check that {replacement.name} has the section that this points at.")
    if target.parent and replacement.parent != target.parent and not reference.source.startswith(_home(replacement)):
        edit = edit.warning(f"{replacement.name} is in another plugin or module, which must be installed too.")
    return edit


def _home(node: Node) -> str:
    """How the ids of the nodes in the same plugin or module begin."""
    return re.sub(r"(?:\.[\w-]+/)?[^/:]*$", "", node.parent or "")


def _names_file(token: str, target: Node) -> bool:
    return "." in token and token == posixpath.basename(target.path or "")


def _kind(node: Node) -> str:
    return node.subkind or node.kind.lower()


def _is_same_kind(target: Node, replacement: Node) -> bool:
    return target.kind is replacement.kind or {target.subkind, replacement.subkind} <= _CALLED_ALIKE


def _relabel(site: Site, target: Node, replacement: Node) -> list[Splice]:
    """A link whose text is the old name or path must not lead somewhere else under that text."""
    link = around(LINK, site)
    if not link or not link["label"] or site.start < link.end("label"):
        return []
    label = link["label"].strip("`*/")
    start = link.start("label") + link["label"].index(label)
    if re.sub(r"\W", "", label).lower() != re.sub(r"\W", "", target.name).lower():
        return []
    return [Splice(start, start + len(label), replacement.name)] if re.fullmatch(r"[\w .:-]+", replacement.name) else []


def split_suffix(name: str) -> tuple[str, str]:
    """`pilot.agent.yaml` has the suffix `.agent.yaml`; `step-1.2.md` has `.md`."""
    suffix = re.search(r"(?<=.)(?:\.(?:agent|prompt|instructions|chatmode|d))?\.[A-Za-z]\w*$", name)
    return (name[: suffix.start()], suffix[0]) if suffix else (name, "")


def _respell_path(site: Site, target: Node, replacement: Node) -> str | None:
    if not target.path or not replacement.path or replacement.lines or replacement.repository != target.repository:
        return None
    if replacement.folder and target.folder is None and target.kind is NodeKind.FILE:
        return None  # A whole skill is no stand-in for one file of another.
    written = unquote(site.token).replace("\\", "/").rstrip("/")
    name = posixpath.basename(written)
    names_folder = target.folder and name == posixpath.basename(target.folder) and not _names_file(name, target)
    if names_folder:
        old, new = target.folder or "", replacement.folder
    else:
        old, new = _as_written(name, target.path, replacement.path, site.form)
    if not new:
        return None
    spelling = _swap_path(written, old, new, site)
    if spelling is None:
        return None
    spelling += "/" * unquote(site.token).endswith(("/", "\\"))
    if "%" in site.token or (site.form == Form.LINK and " " not in site.token):
        return quote(spelling, safe="{}$~:@" + "/" * ("%2F" not in site.token.upper()))
    return spelling.replace("/", "\\\\" if "\\\\" in site.token else "\\") if "\\" in site.token else spelling


def _as_written(name: str, old: str, new: str, form: str) -> tuple[str, str | None]:
    """Both paths with the extension that the reference uses: its own, none, or the one it has once installed."""
    (old_stem, old_suffix), (new_stem, new_suffix) = split_suffix(old), split_suffix(new)
    if form in _CODE_FORMS and old_suffix != new_suffix:
        return old, None  # Whatever runs the old file would not run this one.
    if name == posixpath.basename(old):
        return old, new
    suffix = split_suffix(name)[1]
    return old_stem + suffix, new_stem + (suffix if not suffix or old_suffix == new_suffix else new_suffix)


def _swap_path(written: str, old: str, new: str, site: Site) -> str | None:
    folder = posixpath.dirname(site.request.reference.path)
    if posixpath.normpath(posixpath.join(folder, written)) == old and not (
        site.form == Form.ITEM and "/" not in written
    ):
        relative = posixpath.relpath(f"/{new}", f"/{folder}")
        return f"./{relative}" if written.startswith(("./", "../")) and not relative.startswith("../") else relative
    written_parts, old_parts = written.split("/"), old.split("/")
    shared = 0
    while shared < min(len(written_parts), len(old_parts)) and written_parts[-1 - shared] == old_parts[-1 - shared]:
        shared += 1
    if not shared:
        return None
    prefix, base = written_parts[:-shared], old_parts[:-shared]
    new_parts = new.split("/")
    if new_parts[: len(base)] == base and (prefix or shared > 1 or len(new_parts) == len(old_parts)):
        return "/".join([*prefix, *new_parts[len(base) :]])
    if prefix or site.form == Form.CODE_PATH:
        return _swap_pack(prefix, old_parts[-shared:], new_parts)
    if site.form in (Form.ITEM, Form.ENTRY, Form.STEP) and shared == 1:
        # A typed list takes its folder from its key.
        pack = "/".join(new_parts[:-2])
        is_in_reach = new_parts[:-2] == old_parts[:-2] or folder.startswith(pack) or _SHARED_PACK.search(pack)
        return new_parts[-1] if is_in_reach and new_parts[-2:-1] == old_parts[-2:-1] else None
    return new


def _swap_pack(prefix: list[str], old_tail: list[str], new_parts: list[str]) -> str | None:
    """`{root}/tasks/x` is also looked for in the core pack and in `common`; other placeholders name one folder."""
    tail = new_parts[-len(old_tail) :]
    is_shared = len(new_parts) == len(tail) + 1 and _SHARED_PACK.search(new_parts[0])
    return "/".join([*prefix, *tail]) if prefix == ["{root}"] and is_shared and tail[:-1] == old_tail[:-1] else None


def _own_names(node: Node) -> list[str]:
    """Its name, its file's stem and its folder's name: what every longer spelling is built from."""
    stem = split_suffix(posixpath.basename(node.path or ""))[0]
    return [node.name, node.name if node.lines or node.folder else stem, posixpath.basename(node.folder or node.name)]


def _respell_name(token: str, target: Node, replacement: Node) -> str | None:
    known = (replacement.name, *replacement.aliases)
    for old, new in zip(_own_names(target), _own_names(replacement), strict=True):
        if token == old:
            return new
    for old, new in zip(_own_names(target), _own_names(replacement), strict=True):
        if not old or not token.endswith(old):
            continue
        prefix = token.removesuffix(old)
        if prefix + new in known:
            return prefix + new
        if token not in target.aliases:
            return _requalified(prefix, new, target, replacement)
        alike = [alias for alias in known if alias.endswith(new) and _shape(alias.removesuffix(new)) == _shape(prefix)]
        if alike:
            swapped = _requalified(prefix, new, target, replacement) or token
            return swapped if swapped in alike else max(alike, key=lambda alias: _likeness(alias, token))
    return None if ":" in token else replacement.name


def _likeness(alias: str, token: str) -> tuple[int, int]:
    return len(posixpath.commonprefix([alias, token])), -len(alias)


def _requalified(prefix: str, name: str, target: Node, replacement: Node) -> str | None:
    """In `plugin:folder:name`, each part that is a folder of the target becomes the replacement's at that height."""
    old, new = ((node.folder or node.path or "").split("/")[:-1] for node in (target, replacement))
    if old == new:
        return prefix + name
    *parts, rest = prefix.split(":")
    folders = dict(zip(old, new, strict=True)) if len(old) == len(new) else {}
    if rest or not folders or not any(part in folders for part in parts):
        return None
    return ":".join([*(folders.get(part, part) for part in parts), name])


def _shape(prefix: str) -> str:
    """`ops:` and `flight-ops:` are alike; so are `bmad-bmm-` and `bmad-`."""
    return re.sub(r"[^:]", "", prefix) or prefix[-1:]
