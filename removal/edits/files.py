"""Edits the references in one file."""

from collections.abc import Sequence

from ...graph.model import Node
from .actions import Cleanup, CleanupAction, EditedFile, Request, untouched
from .parsing import parse_problem


def edit_file(path: str, data: bytes, requests: Sequence[Request], fragments: Sequence[Node] = ()) -> EditedFile:
    """Carries out `requests`, and cuts out `fragments`: removed nodes that are defined in this file by their `lines`.

    Raises ExciseError when a fragment cannot be cut out, since the node would then outlive its removal.
    """
    lines = data.split(b"\n")
    gone = {number for node in fragments for number in range(node.lines[0], node.lines[-1] + 1)}
    cleanups = []
    for request in requests:
        cleanup = untouched(request)
        if cleanup is None:
            line = request.reference.line
            trial = b"\n".join(text for number, text in enumerate(lines, 1) if number != line and number not in gone)
            is_entry = lines[line - 1].lstrip().startswith((b"- ", b"| "))
            if is_entry and request.replacement is None and not parse_problem(path, trial):
                gone.add(line)
                cleanup = Cleanup(request.reference, CleanupAction.REMOVE)
            else:
                cleanup = Cleanup(request.reference, CleanupAction.MANUAL, "No safe edit is known for this line.")
        cleanups.append(cleanup)
    return EditedFile(b"\n".join(text for number, text in enumerate(lines, 1) if number not in gone), cleanups, [])
