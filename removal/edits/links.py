"""Edits a symbolic link to something removed."""

import posixpath
from collections.abc import Sequence

from .actions import Cleanup, CleanupAction, EditedLink, Request, untouched


def edit_link(path: str, link: str, requests: Sequence[Request]) -> EditedLink:
    """Re-points or deletes the link at `path`, which now points at `link`. A link can hold no stub and no comment."""
    skipped = [untouched(request) for request in requests]
    request = next((request for request, cleanup in zip(requests, skipped, strict=True) if not cleanup), None)
    if request is None:
        return EditedLink(link, [cleanup for cleanup in skipped if cleanup])
    new_link, action, reason = _relink(path, link, request)
    pairs = zip(requests, skipped, strict=True)
    return EditedLink(new_link, [cleanup or Cleanup(each.reference, action, reason) for each, cleanup in pairs])


def _relink(path: str, link: str, request: Request) -> tuple[str | None, CleanupAction, str | None]:
    target, replacement = request.target, request.replacement
    if request.action is not CleanupAction.REDIRECT or replacement is None:
        return None, CleanupAction.REMOVE, None if request.action is CleanupAction.REMOVE else "The link is deleted."
    names_file = posixpath.basename(link.rstrip("/")) == posixpath.basename(target.path or "")
    destination = replacement.path if names_file or target.folder is None else replacement.folder
    if destination is None or replacement.lines or replacement.repository != request.reference.repository:
        return link, CleanupAction.MANUAL, f"{replacement.name} has nothing in this repository to link to instead."
    if destination == path or path.startswith(f"{destination}/"):
        return None, CleanupAction.REMOVE, "The link would point at itself, so it is deleted."
    new_link = posixpath.relpath(f"/{destination}", f"/{posixpath.dirname(path)}")
    return new_link + "/" * link.endswith("/"), CleanupAction.REDIRECT, None
