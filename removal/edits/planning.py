"""Works out the edit for one reference: chooses between a redirect and a cleanup, and finds the format's planner."""

import re
from collections.abc import Sequence

from ...graph.model import Confidence, FileRole, Strength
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
from .splices import Edit, Site, manual
from .syntax import SCRIPT_LANGUAGES, language_of

_LONGEST_LINE = 10_000
_PROMPT_PATH = re.compile(r"(?:^|/)(?:workflows|agents?|tasks|skills|commands|prompts)[/-]|prompt[^/]*$|rules$")
_PROMPT_TEXT = re.compile(r"\{(?:project-root|root|installed_path)\}|<(?:invoke-\w+|critical|instructions|persona)\b")
_BUILD_FILE = re.compile(r"(?:requirements|constraints|CMakeLists)[^/]*\.txt$|(?:^|/)requirements/")
_SAMPLE_FOLDER = re.compile(r"(?:^|/)_*(?:fixtures?|snapshots?|testdata|golden)_*/")
_NEVER_EDITED = {
    Form.GLOB: "This pattern or folder takes in other files too. Check that something is left for it to match.",
    Form.COMPUTED: "The name is put together at run time.",
    Form.DATA_FLOW: "This step needs a file that the removed one creates.",
    Form.PERSONA: "A persona or title is part of the prose around it.",
    Form.TABLE: "A query has to be rewritten by someone who knows the data.",
    Form.ENDPOINT: "A call to an endpoint has to be rewritten by someone who knows the API.",
}


def plan_edit(site: Site, as_scanned: Site) -> Edit:
    """`site` is in the text as the edits so far have left it."""
    request = site.request
    language = language_of(request.reference.path, site.text)
    if site.form == Form.FOREIGN_KEY:
        return plan_foreign_key(site)
    if site.form in _NEVER_EDITED:
        return manual(_NEVER_EDITED[Form(site.form)])
    if doubt := _doubt(request):
        return manual(doubt)
    if request.action is not CleanupAction.REDIRECT:
        return _plan_cleanup(site, language)
    if _would_call_itself(request):
        return _plan_instead(site, language, "A redirect would make the replacement refer to itself.")
    if site.form == Form.IMPORT and language in ("python", *SCRIPT_LANGUAGES):
        return _plan_cleanup(site, language)
    redirect = plan_respelling(site)
    if redirect.splices:
        return _without_duplicate(redirect, site, as_scanned, language)
    is_needed = request.reference.severity in (Strength.CRITICAL, Strength.IMPORTANT)
    return redirect if is_needed else _plan_instead(site, language, redirect.reason or "")


def _plan_instead(site: Site, language: str, why: str) -> Edit:
    """What would have been done without a replacement."""
    edit = _plan_cleanup(site._replace(action=default_action(site.request.reference, False)), language)
    return edit._replace(reason=f"{why} {edit.reason or ''}".strip())


def _doubt(request: Request) -> str | None:
    """Files in which a sound edit may still be the wrong thing to do."""
    reference, is_exact = request.reference, request.reference.confidence is Confidence.EXACT
    is_sample = not is_exact or _SAMPLE_FOLDER.search(reference.path)
    if reference.role is FileRole.TEST and reference.form != Form.IMPORT and is_sample:
        return "In a test it may be only sample text, which the test expects as it is."
    is_its_page = reference.path.rpartition("/")[2].partition(".")[0] == request.target.name
    if reference.role is FileRole.DOCS and is_its_page and not is_exact:
        return f"This page is about {request.target.name}: remove it too, or rewrite it."
    return None


def _would_call_itself(request: Request) -> bool:
    reference, replacement = request.reference, request.replacement
    if replacement is None or replacement.repository != reference.repository:
        return False
    in_its_folder = bool(replacement.folder) and reference.path.startswith(f"{replacement.folder}/")
    return reference.source == replacement.id or in_its_folder


def _without_duplicate(redirect: Edit, site: Site, as_scanned: Site, language: str) -> Edit:
    """An entry goes, rather than repeat one that the replacement already has."""
    dropped = _plan_cleanup(site._replace(action=CleanupAction.REMOVE), language)
    if dropped.bars_redirect:
        return dropped
    if not dropped.peers:
        return redirect
    rest = "".join(site.text[start:end] for start, end, _ in dropped.splices).replace(site.token, "")
    says_more = re.search(r"\w", re.sub(r" (?:and|or) |#.*|mcp__|\]\(.*?\)", "", rest))
    if says_more:
        redirect = redirect.warning(f"The rest of this entry may still describe {site.name}.")
        # Steps may repeat. So may the entries of any list that had the target twice: they differ in something else.
        is_step = site.request.reference.severity is Strength.CRITICAL and site.form not in (Form.ENTRY, Form.KEY)
        scanned = (
            dropped
            if site.text is as_scanned.text
            else _plan_cleanup(as_scanned._replace(action=CleanupAction.REMOVE), language)
        )
        if is_step or _is_listed(site.token, scanned.peers):
            return redirect
    if _is_listed(redirect.splices[0].text, dropped.peers):
        return dropped._replace(action=redirect.action, reason="The replacement is listed already, so this goes.")
    # Two entries of one list may get the same replacement, so they take turns.
    return redirect._replace(context=(0, len(site.text)))


def _is_listed(token: str, peers: Sequence[str]) -> bool:
    whole = re.compile(rf"(?<![\w-])(?<!\w[/:]){re.escape(token)}(?![\w-]|[./:]\w)")
    return any(whole.search(peer) for peer in peers)


def _if_read_as_words(edit: Edit, site: Site, language: str) -> Edit:
    """A note suits a person or a model. In requirements.txt, pom.xml or a page's template, a program would choke."""
    reference = site.request.reference
    is_prompt = _PROMPT_PATH.search(reference.path) or _PROMPT_TEXT.search(site.text)
    is_build_file = _BUILD_FILE.search(reference.path)
    is_words = not is_build_file and (reference.role is FileRole.DOCS or (language != "html" and is_prompt))
    if is_words or not (any(splice.text for splice in edit.splices) or (is_build_file and edit.splices)):
        return edit
    return manual("A program reads this file, so no note can stand in its place.")


def _plan_cleanup(site: Site, language: str) -> Edit:
    if site.form == Form.TRIGGER:
        return manual("Without this trigger the workflow would never run, or run at other times.")
    if "\r" in site.text[slice(*site.line)]:
        return manual("Its lines end in a bare carriage return, so they cannot be told apart.")
    if language in ("markdown", "text", "html", "xml") and site.line[1] - site.line[0] > _LONGEST_LINE:
        return manual(f"Its line has over {_LONGEST_LINE:,} characters, so it is probably generated.")
    if language in SCRIPT_LANGUAGES:
        return plan_javascript(site, language)
    match language:
        case "markdown":
            return plan_markdown(site)
        case "yaml" | "json" | "toml":
            return plan_data(site, language)
        case "xml" | "html":
            return _if_read_as_words(plan_markup(site._replace(in_prompt=language == "xml")), site, language)
        case "csv":
            return plan_csv(site)
        case "python":
            return plan_python(site)
        case "shell":
            return plan_shell(site)
        case "listing":
            return plan_listing(site)
        case "text":
            return _if_read_as_words(plan_text(site), site, language)
    return manual("Excise does not edit files of this kind, except to redirect.")
