"""Shell scripts."""

import re

from tree_sitter import Node

from ..actions import CleanupAction
from ..splices import Edit, Site, Splice, comment_lines, cut_lines, cut_span, has_own_lines, manual, removal
from ..syntax import descendants, enclosing, node_at, parts_of, source_of

_LAUNCHERS = re.compile(
    r"(?:(?:exec|sudo|env|time|bash|sh|zsh|python[\d.]*|node|bun|ruby|perl|npx|tsx|uv|run|-\w+) *)*"
)
_BODIES = {"program", "compound_statement", "do_group", "if_statement", "elif_clause", "else_clause", "case_item"}


def plan_shell(site: Site) -> Edit:
    node = node_at("shell", site.text, site.start, site.end)
    if node.type == "comment":
        return manual("It is in a comment, which needs rewording.")
    holder = enclosing(
        node, "command", "array", "for_statement", "heredoc_body", "variable_assignment", "file_redirect"
    )
    if holder is None or holder.type not in ("command", "array", "for_statement"):
        return manual("It is a value that the script uses elsewhere.")
    words = holder.children_by_field_name("value") if holder.type == "for_statement" else parts_of(holder)
    word = next((word for word in words if word.start_byte <= site.start < word.end_byte), None)
    if word is None:
        return manual("It is a value that the script uses elsewhere.")
    if holder.type == "command":
        return _plan_command(site, holder, [each for each in words if each.end_byte <= word.start_byte])
    if len(words) == 1 or site.action is CleanupAction.STUB:
        return manual("The script goes through this list, and may need each item.")
    peers = [source_of(site.text, each) for each in words if each != word]
    return removal(cut_span(site.text, word.start_byte, word.end_byte))._replace(peers=peers)


def _plan_command(site: Site, command: Node, words_before: list[Node]) -> Edit:
    text = site.text
    launcher = " ".join(source_of(text, word) for word in words_before if word.type != "variable_assignment")
    if launcher in ("source", "."):
        return manual("The rest of the script may use what this file defined.")
    if not _LAUNCHERS.fullmatch(launcher):
        return manual("It is an argument of another command.")
    if enclosing(command, "command_substitution", "process_substitution"):
        return manual("The script uses its output, and would go on with an empty value.")
    statement = command.parent if command.parent and command.parent.type == "redirected_statement" else command
    if any(node.type.startswith("heredoc") for node in descendants(statement)):
        return manual("The command reads a here-document.")
    start, end = statement.start_byte, statement.end_byte
    stands_alone = _is_statement(statement) and has_own_lines(text, start, end, r"\s*(?:#.*)?")
    if site.action is CleanupAction.STUB or not stands_alone or _is_only_statement(statement):
        message = f'echo "{site.name} is unavailable: it was removed" >&2'
        if stands_alone:
            stub = f"{message}; exit 1" if site.action is CleanupAction.STUB else message
        else:
            stub = f"{{ {message}; false; }}"  # Whatever tests its result takes the same way as for a failure.
        return Edit(CleanupAction.STUB, [Splice(start, end, stub)])
    if site.action is CleanupAction.COMMENT_OUT:
        return Edit(site.action, [comment_lines(site, start, end)], context=_span_of_neighbours(statement))
    return removal(cut_lines(text, start, end))._replace(context=_span_of_neighbours(statement))


def _is_statement(node: Node) -> bool:
    """Rather than a condition or a part of a pipeline."""
    parent = node.parent
    if parent is None or parent.type not in _BODIES:
        return False
    return not any(child.type == "then" and child.start_byte > node.start_byte for child in parent.children)


def _is_only_statement(node: Node) -> bool:
    """The shell takes no empty block."""
    parent = node.parent
    if parent is None or parent.type == "program":
        return False
    opened = next((child.end_byte for child in parent.children if child.type == "then"), parent.start_byte)
    return sum(part.start_byte >= opened and not part.type.endswith("_clause") for part in parts_of(parent)) == 1


def _span_of_neighbours(node: Node) -> tuple[int, int]:
    block = node.parent if node.parent and node.parent.type != "program" else node
    return block.start_byte, block.end_byte
