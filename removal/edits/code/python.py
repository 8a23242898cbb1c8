"""Python imports. No edit leaves a name undefined, or stops the module from loading."""

import posixpath
import re
from typing import NamedTuple

from tree_sitter import Node

from ....scan.forms import Form
from ..actions import CleanupAction
from ..splices import (
    Edit,
    Site,
    Splice,
    comment_lines,
    cut_lines,
    has_own_lines,
    indent_at,
    line_after,
    line_end,
    manual,
    replace_lines,
)
from ..syntax import enclosing, node_at, parse, parts_of, source_of
from .python_stubs import IMPORTS, stub_lines, use_on_import, uses_of


class _Name(NamedTuple):
    """One of the names that a statement imports."""

    node: Node
    dotted: str
    alias: str

    @property
    def binds(self) -> str:
        return self.alias or self.dotted.partition(".")[0]


class _Import(NamedTuple):
    node: Node
    module: str  # "" for a plain `import`.
    names: list[_Name]
    lost: list[_Name]  # Those that come from the target.
    is_module_lost: bool


def plan_python(site: Site) -> Edit:
    node = node_at("python", site.text, site.start, site.end)
    if node.type == "comment":
        return manual("It is in a comment, which needs rewording.")
    statement = enclosing(node, *IMPORTS)
    if statement is None:
        is_absolute = site.action is CleanupAction.REDIRECT and not site.token.startswith(".")
        if is_absolute and (dotted := _respell_module(site, site.token)):
            return Edit(site.action, [Splice(site.start, site.end, dotted)])
        what = "This import is made at run time" if site.form == Form.IMPORT else "This is no import"
        return manual(f"{what}, and what the code does with it needs a person.")
    if not has_own_lines(site.text, statement.start_byte, statement.end_byte, r"\s*(?:#.*)?"):
        return manual("The import shares its line with another statement.")
    found = _read_import(site, statement)
    edit = _redirect(site, found) if site.action is CleanupAction.REDIRECT else _clean_up(site, found)
    return edit._replace(context=(0, len(site.text)))  # Each import is judged on the module as the last one left it.


def _read_import(site: Site, statement: Node) -> _Import:
    text, names = site.text, []
    for node in statement.children_by_field_name("name"):
        dotted = node.child_by_field_name("name") if node.type == "aliased_import" else node
        names.append(_Name(node, source_of(text, dotted), source_of(text, node.child_by_field_name("alias"))))
    module = source_of(text, statement.child_by_field_name("module_name"))
    named = [name for name in names if name.node.start_byte <= site.start < name.node.end_byte]
    # In `from a import b`, the module `a` may itself be inside the removed package.
    stem = _module_path(site.request.target.path or "").rpartition("/")[2]
    if not named and stem not in module.split("."):
        named = [name for name in names if name.dotted == stem]
    return _Import(statement, module, names, named or names, not named)


def _module_path(path: str) -> str:
    return re.sub(r"(?:/__init__)?\.pyi?$", "", path)


def _clean_up(site: Site, found: _Import) -> Edit:
    text, statement = site.text, found.node
    if _is_guarded(text, statement):
        # The handler is the module's own plan for this day.
        refusal = f'raise ImportError("{site.name} was removed")'
        return Edit(CleanupAction.STUB, _rewrite(site, found, [*_placeholders(text, found), refusal]))
    if not found.names:
        return manual("A star import hides which names came from it.")
    # Another module may import these names from this one.
    is_top_level = bool(found.module) and statement.parent is not None and statement.parent.type == "module"
    may_pass_on = _is_package(site) or (is_top_level and site.action is CleanupAction.STUB)
    needed = []
    for name in dict.fromkeys(name.binds for name in found.lost):
        is_named_in_string = re.search(rf"[\"'\[]{name}[\"'.\[\]]", text)  # In `__all__`, or a quoted annotation.
        if uses_of(text, name) or may_pass_on or is_named_in_string:
            needed.append(name)
    if shared := next((name for name in found.lost if "." in name.dotted and not name.alias), None):
        needed = [name for name in needed if name != shared.binds or _dotted_uses(text, shared.dotted)]
        if shared.binds in needed and _is_shared(text, shared):
            return manual(f"`{shared.binds}` also stands for modules that stay, so it cannot become a stub.")
    if not needed:
        return _drop(site, found)
    for name in needed:
        if use := use_on_import(text, name):
            line = text.count("\n", 0, use.start_byte) + 1
            return manual(f"`{name}` is needed while the module loads (line {line}), so a stub would stop the import.")
    reason = None if site.action is CleanupAction.STUB else f"`{needed[0]}` is still used, so it becomes a stub."
    return Edit(CleanupAction.STUB, _stub(site, found, needed), reason)


def _placeholders(text: str, found: _Import) -> list[str]:
    """Keeps the names defined that are used, and that nothing above or in the handler binds."""
    attempt = enclosing(found.node, "try_statement") or found.node
    others = text[: found.node.start_byte] + text[found.node.end_byte : attempt.end_byte]
    names = [name for name in dict.fromkeys(name.binds for name in found.lost) if uses_of(text, name)]
    binding = (
        r"^[ \t]*(?:(?:[\w, ]*(?:, |= ))?{0}\b[\w, ]*(?::.*)?=|(?:def|class) {0}\b|(?:from \S+ )?import .*\b{0}\b)"
    )
    return [f"{name} = None" for name in names if not re.search(binding.format(name), others, re.M)]


def _is_package(site: Site) -> bool:
    return site.request.reference.path.endswith("__init__.py")


def _is_guarded(text: str, statement: Node) -> bool:
    attempt = statement.parent and statement.parent.parent
    if attempt is None or attempt.type != "try_statement":
        return False
    handlers = (source_of(text, part).partition(":")[0] for part in parts_of(attempt) if part.type == "except_clause")
    return any(re.search(r"\b(?:ImportError|Exception)\b|^except$", handler) for handler in handlers)


def _dotted_uses(text: str, dotted: str) -> list[Node]:
    pattern = re.compile(rf"{re.escape(dotted)}\b")
    return [use for use in uses_of(text, dotted.partition(".")[0]) if pattern.match(text, use.start_byte)]


def _is_shared(text: str, name: _Name) -> bool:
    return len(_dotted_uses(text, name.dotted)) < len(uses_of(text, name.binds))


def _spell(module: str, names: list[str]) -> str:
    return f"from {module} import {', '.join(names)}" if module else f"import {', '.join(names)}"


def _without_lost(site: Site, found: _Import) -> list[Splice]:
    """Takes the lost names out of a statement that has others too, keeping its layout."""
    text, splices = site.text, []
    last_kept = max(at for at, name in enumerate(found.names) if name not in found.lost)
    for at, name in enumerate(found.names):
        start, end = name.node.byte_range
        if name not in found.lost:
            continue
        if has_own_lines(text, start, end, r",?\s*(?:#.*)?"):
            splices.append(cut_lines(text, start, end))
        elif at < last_kept:
            splices.append(Splice(start, found.names[at + 1].node.start_byte))
        else:
            splices.append(Splice(found.names[at - 1].node.end_byte, end))
    return splices


def _rewrite(site: Site, found: _Import, lines: list[str]) -> list[Splice]:
    """Puts `lines` in the place of the lost names."""
    start, end = found.node.byte_range
    if len(found.lost) == len(found.names):
        return [replace_lines(site.text, start, end, lines)]
    return [*_without_lost(site, found), _append(site.text, found.node, lines)]


def _append(text: str, statement: Node, lines: list[str]) -> Splice:
    end = line_end(text, statement.end_byte)
    return replace_lines(text, statement.start_byte, end, ["", *lines])._replace(start=end)


def _drop(site: Site, found: _Import) -> Edit:
    text, (start, end) = site.text, found.node.byte_range
    reason = "Nothing uses what it imports." if site.action is CleanupAction.STUB else None
    block = found.node.parent
    if len(found.lost) < len(found.names):
        return Edit(CleanupAction.REMOVE, _without_lost(site, found), reason)
    if block and block.type == "block" and len(parts_of(block)) == 1:
        return Edit(
            CleanupAction.REMOVE, [Splice(start, line_end(text, end), f"pass  # {site.name} was removed.")], reason
        )
    if site.action is CleanupAction.REMOVE:
        return Edit(site.action, [cut_lines(text, start, end)])
    return Edit(CleanupAction.COMMENT_OUT, [comment_lines(site, start, end)], reason)


def _stub(site: Site, found: _Import, names: list[str]) -> list[Splice]:
    """The definitions go below the run of imports, where linters want them.

    In a package they stay in place, since the submodules that it imports next may ask it for these names.
    """
    text, last = site.text, found.node
    following = last.next_named_sibling
    while not _is_package(site) and following is not None and following.type in (*IMPORTS, "comment"):
        last = last if following.type == "comment" else following
        following = following.next_named_sibling
    gap = [""] if indent_at(text, last.start_byte) else ["", ""]
    lines = stub_lines(site, names, gap)
    if following is not None:
        lines += gap[: len(gap) - (not line_after(text, last.end_byte)) - _has_two_blanks(text, last)]
    start, end = found.node.byte_range
    if len(found.lost) < len(found.names):
        return [*_without_lost(site, found), _append(text, last, lines)]
    if last != found.node:
        return [cut_lines(text, start, end), _append(text, last, lines)]
    return [replace_lines(text, start, line_end(text, end), [f"# {site.name} was removed.", *lines[len(gap) :]])]


def _has_two_blanks(text: str, node: Node) -> bool:
    return not indent_at(text, node.start_byte) and re.match(r".*(?:\r?\n){3}", text[node.end_byte :]) is not None


def _redirect(site: Site, found: _Import) -> Edit:
    """Every name stays bound as it was, so only the import changes."""
    text, replacement = site.text, site.request.replacement
    written = found.module
    if not found.is_module_lost:
        written = f"{written}{'.' * bool(written.strip('.'))}{found.lost[0].dotted}"
    dotted = _respell_module(site, written)
    if replacement is None or dotted is None:
        return manual(f"{replacement.name if replacement else 'The replacement'} cannot be imported from here.")
    if found.is_module_lost:
        module = found.node.child_by_field_name("module_name") or found.node
        edit = Edit(site.action, [Splice(*module.byte_range, dotted)])
        return edit.warning(f"Check that {replacement.name} does what is expected of it here.")
    name = found.lost[0]
    if not found.module and "." in name.dotted and not name.alias:
        if _is_shared(text, name) and dotted.partition(".")[0] != name.binds:
            return manual(f"`{name.binds}` also stands for modules that stay.")
        uses = [
            Splice(use.start_byte, use.start_byte + len(name.dotted), dotted) for use in _dotted_uses(text, name.dotted)
        ]
        return Edit(site.action, [Splice(*name.node.byte_range, dotted), *uses])
    package, last = re.findall(r"(.*?)(\w+)$", dotted)[0] if found.module else ("", dotted)
    package = package.removesuffix(".") if package.strip(".") else package
    spelling = last if last == name.binds else f"{last} as {name.binds}"
    if package == found.module:
        splices = [Splice(*name.node.byte_range, spelling)]
    else:
        splices = _rewrite(site, found, [_spell(package, [spelling])])
    return Edit(site.action, splices).warning(f"Check that {replacement.name} does what is expected of it here.")


def _respell_module(site: Site, written: str) -> str | None:
    reference, _, target, replacement = site.request
    if not (replacement and target.path and replacement.path and replacement.path.endswith(".py")):
        return None
    if parse("python", site.text).has_error or replacement.repository != target.repository:
        return None
    old, new = _module_path(target.path), _module_path(replacement.path)
    if written.startswith("."):
        relative = posixpath.relpath(f"/{new}", f"/{posixpath.dirname(reference.path)}").split("/")
        parts = [part for part in relative if part != ".."]
        dots = "." * (1 + len(relative) - len(parts))
        # A relative import cannot climb to the repository's root, which is no package.
        if len(dots) > reference.path.count("/"):
            return None
    else:
        root = old.removesuffix(written.replace(".", "/"))
        if root == old or not new.startswith(root):
            return None
        dots, parts = "", new.removeprefix(root).split("/")
    return dots + ".".join(parts) if parts and all(part.isidentifier() for part in parts) else None
