"""JavaScript and TypeScript imports. No edit leaves a name undefined, or stops the module from loading."""

import posixpath
import re
from typing import NamedTuple

from tree_sitter import Node

from ....scan.forms import Form
from ..actions import CleanupAction
from ..formats.entries import drop_entry, entry_at
from ..spelling import split_suffix
from ..splices import Edit, Site, Splice, comment_lines, cut_span, has_own_lines, manual, replace_lines
from ..syntax import SCRIPT_LANGUAGES, descendants, enclosing, language_of, node_at, parts_of, source_of
from .javascript_stubs import failure, role_of, runs_on_import, stub_lines, use_on_import, uses_of


class _Binding(NamedTuple):
    name: str
    is_type: bool = False
    exported_as: str = ""


def plan_javascript(site: Site, language: str) -> Edit:
    if site.form != Form.IMPORT:
        return _plan_string(site, language)
    if site.action is CleanupAction.REDIRECT:
        return _redirect(site)
    string = enclosing(node_at(language, site.text, site.start, site.end), "string", "template_string")
    holder = enclosing(string, "import_statement", "export_statement", "call_expression")
    if holder is None:
        return manual("It is in a comment or a type, which needs rewording.")
    edit = (
        _plan_call(site, language, holder) if holder.type == "call_expression" else _plan_import(site, language, holder)
    )
    return edit._replace(context=(0, len(site.text)))  # Each import is judged on the module as the last one left it.


def _plan_string(site: Site, language: str) -> Edit:
    """Only an item of a list in a configuration file is safe to take out."""
    if node_at(language, site.text, site.start, site.end).type == "comment":
        return manual("It is in a comment, which needs rewording.")
    entry = entry_at(language, site.text, site.start, site.end)
    is_listed = entry and entry.is_item and entry.scalar == (site.start, site.end)
    is_configuration = re.search(r"\.config\.|rc\.|sidebars?\.", site.request.reference.path)
    if entry and is_listed and is_configuration and site.action is not CleanupAction.STUB:
        peers = [source_of(site.text, sibling.node) for sibling in entry.siblings()]
        return drop_entry(entry)._replace(peers=peers)
    return manual("This is no import, and what the code does with it needs a person.")


def _plan_import(site: Site, language: str, statement: Node) -> Edit:
    text, bindings = site.text, []
    source = source_of(text, statement)
    all_types = re.match(r"(?:import|export)\s+type\s+(?!from\b)", source) is not None
    for node in descendants(statement):
        parent = node.parent.type if node.parent else ""
        names = [source_of(text, part) for part in node.children if part.type not in ("type", "as", "comment")]
        is_type = all_types or (node.child_count > 1 and node.children[0].type == "type")
        if node.type == "import_specifier":
            bindings.append(_Binding(names[-1], is_type))
        elif node.type in ("export_specifier", "namespace_export"):
            is_free = names[-1] != "default" and not uses_of(language, text, names[-1], statement)
            local = (
                names[-1]
                if is_free and names[-1].isidentifier()
                else f"removed_{re.sub(r'[^0-9A-Za-z]', '', names[-1])}"
            )
            bindings.append(_Binding(local, is_type, names[-1]))
        elif node.type == "identifier" and parent in ("import_clause", "namespace_import", "import_require_clause"):
            bindings.append(_Binding(source_of(text, node), all_types))
    edit = _replace_statement(site, language, statement, bindings)
    if statement.type == "export_statement" and not bindings:
        return edit.warning(f"This module no longer passes on what {site.name} exported, so check what imports it.")
    return edit


def _plan_call(site: Site, language: str, call: Node) -> Edit:
    text = site.text
    function = source_of(text, call.child_by_field_name("function"))
    is_caught = (attempt := enclosing(call, "try_statement", "catch_clause")) and attempt.type == "try_statement"
    if function not in ("require", "import") or enclosing(call, "type_annotation", "type_alias_declaration"):
        return manual(f"`{function}` is no import that a stub can stand in for.")
    refusal = f"(() => {{ throw {failure(site, site.name)}; }})()"
    if function == "import":
        is_awaited = call.parent is not None and call.parent.type == "await_expression"
        if is_awaited and runs_on_import(text, call) and not is_caught:
            return manual("The module waits for it while it loads, so a stub would stop the import.")
        return Edit(CleanupAction.STUB, [Splice(*call.byte_range, f"Promise.reject({failure(site, site.name)})")])
    if not is_caught:
        value = call.parent if call.parent and call.parent.type == "member_expression" else call
        holder = value.parent
        if holder and holder.type == "expression_statement" and value == call:
            return _replace_statement(site, language, holder, [])
        statement = holder and holder.type == "variable_declarator" and holder.parent
        if (
            holder
            and statement
            and len(parts_of(statement)) == 1
            and statement.parent
            and statement.parent.type in ("program", "statement_block")
        ):
            return _replace_statement(site, language, statement, _pattern_bindings(text, holder.named_children[0]))
        if runs_on_import(text, call):
            return manual("It is needed while the module loads, so a stub would stop the import.")
    # A line that starts with a bracket would go on from one that has no semicolon.
    starts_statement = (outer := enclosing(call, "expression_statement")) and outer.start_byte == call.start_byte
    return Edit(CleanupAction.STUB, [Splice(*call.byte_range, f"void {refusal}" if starts_statement else refusal)])


def _pattern_bindings(text: str, pattern: Node) -> list[_Binding]:
    bound = (
        node for node in descendants(pattern) if node.type in ("identifier", "shorthand_property_identifier_pattern")
    )
    is_default = lambda node: node.parent is not None and node == node.parent.child_by_field_name("right")  # noqa: E731
    return [_Binding(source_of(text, node)) for node in bound if not is_default(node)]


def _replace_statement(site: Site, language: str, statement: Node, bindings: list[_Binding]) -> Edit:
    text, lines = site.text, []
    for name, is_type, exported_as in bindings:
        uses = [] if exported_as else uses_of(language, text, name, statement)
        if not uses and not exported_as:
            continue
        if problem := _stub_problem(language, text, name, uses, statement):
            return manual(problem)
        lines += stub_lines(site, language, name, uses, is_type)
        if exported_as:
            lines.append(
                f"export {'type ' * is_type}{{ {name if name == exported_as else f'{name} as {exported_as}'} }};"
            )
    start, end = statement.byte_range
    if lines:
        reason = None if site.action is CleanupAction.STUB else "What it imports is still used, so it becomes a stub."
        return Edit(CleanupAction.STUB, [replace_lines(text, start, end, lines)], reason)
    reason = "Nothing uses what it imports." if site.action is CleanupAction.STUB else None
    if statement.parent and statement.parent.type not in ("program", "statement_block"):
        return Edit(CleanupAction.REMOVE, [Splice(start, end, "{}")], reason)
    if site.action is not CleanupAction.REMOVE and has_own_lines(text, start, end, r"\s*(?://.*)?"):
        edit = Edit(CleanupAction.COMMENT_OUT, [comment_lines(site, start, end, "//")], reason)
    else:
        edit = Edit(CleanupAction.REMOVE, [cut_span(text, start, end)], reason)
    is_for_effect = not bindings and statement.type != "export_statement"
    return edit.warning(f"Whatever loading {site.name} set up no longer happens.") if is_for_effect else edit


def _stub_problem(language: str, text: str, name: str, uses: list[Node], statement: Node) -> str | None:
    def line(node: Node) -> int:
        return text.count("\n", 0, node.start_byte) + 1

    if not uses:
        return None
    if use := use_on_import(language, text, name, statement):
        return f"`{name}` is needed while the module loads (line {line(use)}), so a stub would stop the import."
    for use in uses:
        if role_of(use) == "test":
            return f"`{name}` is tested on line {line(use)}, where a stub would silently count as true."
        if role_of(use) == "nested namespace":
            return f"`{name}` holds namespaces of types on line {line(use)}, which a stub cannot."
        if use.parent and use == use.parent.child_by_field_name("left") and "assignment" in use.parent.type:
            return f"`{name}` is assigned to on line {line(use)}."
        if use.start_byte < statement.start_byte and runs_on_import(text, use) and role_of(use) in ("held", "base"):
            return f"`{name}` is used on line {line(use)}, above its import."
    return None


def _redirect(site: Site) -> Edit:
    replacement = site.request.replacement
    specifier = _respell_specifier(site)
    if replacement is None or specifier is None or not re.fullmatch(r"[\w./@~#$+ -]+", specifier):
        return manual(f"{replacement.name if replacement else 'The replacement'} cannot be imported from here.")
    edit = Edit(CleanupAction.REDIRECT, [Splice(site.start, site.end, specifier)])
    return edit.warning(f"Check that {replacement.name} exports what is imported here.")


def _respell_specifier(site: Site) -> str | None:
    """Keeps the habit of the specifier: its alias, and whether it has the extension, the compiled one or none."""
    reference, _, target, replacement = site.request
    if not (replacement and target.path and replacement.path) or replacement.repository != target.repository:
        return None
    if target.path.endswith("package.json"):
        return replacement.name if site.token == target.name and replacement.path.endswith("package.json") else None
    (old, old_suffix), (new, new_suffix) = split_suffix(target.path), split_suffix(replacement.path)
    is_script = [language_of(path, "") in SCRIPT_LANGUAGES for path in (target.path, replacement.path)]
    if not all(is_script) and old_suffix != new_suffix:
        return None
    written, suffix = site.token, ""
    if extension := re.search(rf"(?:\.[cm]?[jt]sx?|{re.escape(old_suffix)})$", written):
        written = written[: extension.start()]
        suffix = new_suffix if extension[0] == old_suffix else new_suffix.replace("ts", "js").removesuffix("x")
    elif new_suffix in (".mjs", ".cjs"):
        suffix = new_suffix
    if not suffix and not written.endswith("index"):
        old, new = old.removesuffix("/index"), new.removesuffix("/index")
    if not written.startswith("."):
        tail = posixpath.commonprefix([written[::-1], old[::-1]])[::-1]
        base = old.removesuffix(tail[tail.find("/") + 1 :] if tail != written else tail)
        if base != old and new.startswith(base):
            return written[: len(written) - len(old) + len(base)] + new.removeprefix(base) + suffix
    if reference.repository != replacement.repository:
        return None
    relative = posixpath.relpath(f"/{new}", f"/{posixpath.dirname(reference.path)}")
    return (relative if relative.startswith("..") else f"./{relative}") + suffix
