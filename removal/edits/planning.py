"""Works out the edit for one reference: chooses between a redirect and a cleanup, and finds the format's planner."""

import re
from pathlib import PurePosixPath

from ...graph.model import Confidence, FileRole
from ...scan.forms import Form
from .actions import CleanupAction, Request, default_action
from .code.javascript import plan_javascript
from .code.python import plan_python
from .code.shell import plan_shell
from .code.sql import plan_foreign_key
from .formats.data import plan_data
from .formats.delimited import plan_csv
from .formats.lines import plan_listing, plan_text
from .formats.markdown import plan_markdown
from .formats.markup import plan_markup
from .spelling import plan_respelling
from .splices import Edit, Site, Span, manual
from .syntax import SCRIPT_LANGUAGES, language_of

_SAMPLE_FOLDER = re.compile(r"(?:^|/)_*(?:fixtures?|snapshots?|testdata|golden)_*/")
_NEVER_EDITED = {
    Form.GLOB: "This pattern or folder takes in other files too. Check that something is left for it to match.",
    Form.COMPUTED: "The name is put together at run time.",
    Form.DATA_FLOW: "This step needs a file that the removed one creates.",
    Form.PERSONA: "A persona or title is part of the prose around it.",
    Form.TABLE: "A query has to be rewritten by someone who knows the data.",
    Form.ENDPOINT: "A call to an endpoint has to be rewritten by someone who knows the API.",
}


def plan_edit(path: str, text: str, span: Span, request: Request) -> Edit:
    site = Site(text, *span, request, request.action)
    language = language_of(path, text)
    if site.form == Form.FOREIGN_KEY:
        return plan_foreign_key(site)
    if site.form in _NEVER_EDITED:
        return manual(_NEVER_EDITED[Form(site.form)])
    if doubt := _doubt(request):
        return manual(doubt)
    if request.action is not CleanupAction.REDIRECT:
        return _plan_cleanup(site, language)
    if _would_call_itself(request):
        edit = _plan_cleanup(site._replace(action=default_action(request.reference, False)), language)
        return edit._replace(
            reason=f"A redirect would make the replacement refer to itself. {edit.reason or ''}".strip()
        )
    if site.form == Form.IMPORT:
        return _plan_cleanup(site, language)
    return _plan_redirect(site, language)


def _doubt(request: Request) -> str | None:
    """Files in which a sound edit may still be the wrong thing to do."""
    reference, is_exact = request.reference, request.reference.confidence is Confidence.EXACT
    is_sample = not is_exact or _SAMPLE_FOLDER.search(reference.path)
    if reference.role is FileRole.TEST and reference.form != Form.IMPORT and is_sample:
        return "In a test it may be only sample text, which the test expects as it is."
    is_its_page = PurePosixPath(reference.path).stem == request.target.name
    if reference.role is FileRole.DOCS and is_its_page and not is_exact:
        return f"This page is about {request.target.name}: remove it too, or rewrite it."
    return None


def _would_call_itself(request: Request) -> bool:
    reference, replacement = request.reference, request.replacement
    if replacement is None or replacement.repository != reference.repository:
        return False
    in_its_folder = bool(replacement.folder) and reference.path.startswith(f"{replacement.folder}/")
    return reference.source == replacement.id or in_its_folder


def _plan_redirect(site: Site, language: str) -> Edit:
    redirect = plan_respelling(site)
    if not redirect.splices:
        return redirect
    spelling = redirect.splices[0].text
    dropped = _plan_cleanup(site._replace(action=CleanupAction.REMOVE), language)
    listed = re.compile(rf"(?<![\w-])(?<!\w[/:]){re.escape(spelling)}(?![\w-]|[./:]\w)")
    if any(listed.search(peer) for peer in dropped.peers):
        return dropped._replace(
            action=CleanupAction.REDIRECT, reason="The replacement is listed already, so this goes."
        )
    if not dropped.peers:
        return redirect
    # Two entries of one list may get the same replacement, so they take turns.
    redirect = redirect._replace(context=(0, len(site.text)))
    if sum(end - start for start, end, _ in dropped.splices) > len(site.token) + 30:
        return redirect.warning(f"The rest of this entry may still describe {site.name}.")
    return redirect


def _plan_cleanup(site: Site, language: str) -> Edit:
    if site.form == Form.TRIGGER:
        return manual("Without this trigger the workflow would never run, or run at other times.")
    if language in SCRIPT_LANGUAGES:
        return plan_javascript(site, language)
    match language:
        case "markdown":
            return plan_markdown(site)
        case "yaml" | "json" | "toml":
            return plan_data(site, language)
        case "xml" | "html":
            return plan_markup(site._replace(in_prompt=language == "xml"))
        case "csv":
            return plan_csv(site)
        case "python":
            return plan_python(site)
        case "shell":
            return plan_shell(site)
        case "listing":
            return plan_listing(site)
        case "text":
            return plan_text(site)
    return manual("Excise does not edit files of this kind, except to redirect.")
