"""What a file is for, going by its path and its first lines."""

import re

from ...graph.model import FileRole
from ..facts import SCRIPTS, SourceFile

_TEST = re.compile(
    r"(?:^|/)(?<!commands/)(?<!skills/)(?<!agents/)(?<!workflows/)(?<!plugins/)"
    r"(?:tests|js_tests|__tests__|__mocks__|__snapshots__|fixtures|__fixtures__|testdata|e2e|evals)/"
    r"|^(?:(?:packages|apps|src|sdk)/(?:[^/]+/)?)?test/|^spec/.*\.(?:rb|js|ts)$"
    r"|(?:^|/)(?:test_[^/]*\.py|conftest\.py|tests\.py|[^/]*(?:_test\.(?:py|go)|\.(?:test|spec)\.[cm]?[jt]sx?))$"
)
_GENERATED = re.compile(
    r"^(?:packages/[^/]+/)?(?:dist|web-bundles)/|[.-]lock\.(?:ya?ml|json)$|\.lock$|\.min\.(?:js|css)$|\.map$|\.pot?$"
    r"|\.generated\.|(?:^|/)_{0,2}generated_{0,2}/|\.(?:egg|dist)-info/"
)
_GENERATED_NOTICE = re.compile(
    r"^\W*(?:@generated|(?:this (?:file|document|page) (?:is|was|has been) )?(?:auto-?|automatically )generated\b"
    r"|(?:code |this file (?:is|was) )?generated\b.*do not (?:edit|modify)|do not (?:edit|modify)\b.*generated)",
    re.IGNORECASE | re.MULTILINE,
)
_HISTORY = re.compile(
    r"(?:^|/)(?:change-?log|changes|history|news|release[-_ ]?notes?|releases|release(?=-v?\d))(?:[._-][^/]*)?$"
    r"|(?:^|/)(?:\.changesets?|\.planning|changelogs?|release[-_]?notes|releases|plans|brainstorms|_?archived?)/"
    r"|(?:^|/)(?:19|20)\d\d-\d\d-\d\d[^/]*(?:/|$)",
    re.IGNORECASE,
)
_TOMBSTONE = re.compile(r"(?:^|[._-])(?:legacy|removals|removed|retired|obsolete|tombstones?|deprecated)[._-]", re.I)
_PROMPTS = re.compile(r"^(?!docs/)(?:.*/)?(?:prompts|workflows|tasks|templates|rules|instructions)/")
_PROMPT_ON_A_TOPIC = re.compile(r"(?:prompts|workflows|tasks|rules|instructions)/(?:security|faq|roadmap|todo)[^/]*$")
_DOCS = re.compile(
    r"(?:^|/)(?:docs?|documentation|website|wiki|site|guides|ISSUE_TEMPLATE)/"
    r"|(?:^|/)(?:readme|contributing|contributors|license|security|code[-_]of[-_]conduct|pull_request_template"
    r"|authors|notice|faq|roadmap|todo)(?:[._-][^/]*)?$",
    re.IGNORECASE,
)


def role_of(source: SourceFile) -> FileRole:
    """The catalogue overrules this for a file that defines a component, and the linking for one that is loaded."""
    path, is_page = source.path, source.is_prose or not source.suffix
    if _GENERATED.search(path) or _GENERATED_NOTICE.search(source.text, 0, 600):
        return FileRole.GENERATED
    if _TEST.search(path):
        return FileRole.TEST
    if _runs(source):
        return FileRole.LIVE
    is_prompt = _PROMPTS.search(path) and not re.search(r"CHANGELOG|\d\d-\d\d-\d\d", path)
    if path == "excise-baseline.json" or (is_page and _HISTORY.search(path) and not is_prompt):
        return FileRole.HISTORY
    if source.suffix != ".md" and _TOMBSTONE.search(source.name):
        return FileRole.TOMBSTONE
    is_loose_page = source.is_prose and not source.folder and source.suffix not in (".txt", ".xml", ".html")
    if is_prompt and _PROMPT_ON_A_TOPIC.search(path):
        return FileRole.LIVE
    if is_loose_page or (not source.is_code and _DOCS.search(path)):
        return FileRole.DOCS
    return FileRole.LIVE


def _runs(source: SourceFile) -> bool:
    """A script or a CI job does what it says, whatever it is called and wherever it lies."""
    is_script = source.text.startswith("#!") or (source.suffix in SCRIPTS and source.suffix != "")
    return is_script or source.name in ("Makefile", "Dockerfile") or ".github/workflows/" in source.path


def role_within(folder: str, path: str, role: FileRole) -> FileRole:
    """Inside a skill or workflow only the rest of the path counts: a skill may well be called "changelog"."""
    rest = path[len(folder) :].lstrip("/")
    pattern = {FileRole.HISTORY: _HISTORY, FileRole.DOCS: _DOCS}.get(role)
    return FileRole.LIVE if pattern and not pattern.search(rest) else role
