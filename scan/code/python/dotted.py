"""Modules named outside import statements: settings, patch targets, command lines, and names built at run time."""

import re
from collections.abc import Iterator

from ....graph.model import Confidence, DependencyType, Strength
from ...facts import By, Mention, SourceFile
from ...forms import Form
from ..folders import folder_words

_PLACEHOLDER = r"\{[^{}\n]{0,80}\}|%(?:\(\w+\))?s"
# The closing quote is not consumed, since the search cannot know whether a quote opens or closes.
_STRING = re.compile(rf"""["']((?:[\w:]++|{_PLACEHOLDER})*+\.(?:[\w.:]++|{_PLACEHOLDER})*+)(?=["'])""")
_DOTTED = re.compile(r"[A-Za-z_]\w*(?:\.\w+)+(?::[\w.]+)?")
_WORD_STRING = re.compile(r"""["']([A-Za-z_]\w*)(?::\w+)?(?=["'])""")
_ATTRIBUTE_STRING = re.compile(r"""["']([A-Za-z_]\w*:[A-Za-z_]\w*)(?=["'])""")
_LOADERS = ("import_module", "__import__", "import_string", "run_module", "find_spec", "resolve_name", "locate(")
_COMPUTED_CALL = re.compile(r"""(?:import_module|__import__)\(\s*[^\s"']""")
_BY_VARIABLE = re.compile(
    r"""(?:import_module\(|__import__\(|run_(?:module|path)\(|spec_from_file_location\([^,\n]{1,80},)\s*"""
    r"""(?!f?["'])(?:(\w+)\s*[,)]|[^"'\n,]{1,120}?(?:\[["']\w+["']\])?[,)])"""
    r"""|import_module\(f["'](?:\{[^{}\n]*\}|\.)++["']"""
)
_DISCOVERY = re.compile(
    r"(?:iter_modules|walk_packages)\(\s*(?:path\s*=\s*)?(?:([\w.]+)\.__path__|\S*?__(?:path|file)__)"
)
_MIGRATION = re.compile(r"""\(\s*["'](\w+)["'],\s*["'](\d\w+)["']""")
_IN_NOTEBOOK = re.compile(r'(?:"|\\n) *(?:from|import) +([A-Za-z_][\w.]*)(?: +import +([\w, ]+))?')
_LOGGER = re.compile(r"(?:getLogger|get_logger|assertLogs|assertNoLogs)\(\s*.$")
_IN_SETTINGS = re.compile(
    r"""(?:python[\d.]*|coverage run)(?:[\s"',]+-[uBOI])*[\s"',]+-m[\s"',]+([A-Za-z_][\w.]*)"""
    r"""|(?<![^\s"'=,\[])([A-Za-z_]\w*+(?:(?:\.\w++)++(?::[\w.]++)?|:[A-Za-z_][\w.]*+))(?![^\s"',\]])"""
)


def dotted_mention(start: int, token: str, form: Form, confidence: Confidence, *detail: str, key: str = "") -> Mention:
    return Mention(
        start,
        token,
        form,
        By.LINKER,
        key or token,
        Strength.CRITICAL,
        DependencyType.RUNTIME,
        confidence,
        detail=detail,
    )


def code_mentions(file: SourceFile) -> Iterator[Mention]:
    text = file.text
    loads = any(loader in text for loader in _LOADERS)
    for found in _STRING.finditer(text):
        start, token = found.start(1), found[1]
        if _DOTTED.fullmatch(token):
            if not _LOGGER.search(text, max(0, start - 40), start):
                yield dotted_mention(start, token, Form.CODE_NAME, Confidence.LIKELY, "dotted")
        elif pattern := _pattern(text, found, loads):
            yield dotted_mention(start, token, Form.COMPUTED, Confidence.POSSIBLE, "pattern", key=pattern)
    if "corn" in text or loads:  # uvicorn.run("main:app")
        for found in _ATTRIBUTE_STRING.finditer(text):
            yield dotted_mention(found.start(1), found[1], Form.CODE_NAME, Confidence.LIKELY, "dotted")
    if loads and _COMPUTED_CALL.search(text):
        for found in _WORD_STRING.finditer(text):
            if ":" not in found[0]:
                yield dotted_mention(found.start(1), found[1], Form.CODE_NAME, Confidence.POSSIBLE, "dotted")
    if loads or "spec_from_file" in text or "run_path" in text:
        yield from _wholly_computed(text)
    if "pkgutil" in text:
        for found in _DISCOVERY.finditer(text):
            pattern = f"*{found[1]}.*" if found[1] else ".*"
            yield dotted_mention(found.start(), found[0], Form.COMPUTED, Confidence.POSSIBLE, "pattern", key=pattern)


def _wholly_computed(text: str) -> Iterator[Mention]:
    """The first call that loads a module of whose name the text shows nothing."""
    for found in _BY_VARIABLE.finditer(text):
        line = text[text.rfind("\n", 0, found.start()) + 1 : found.start()]
        is_spelled = found[1] and re.search(rf"""\b{found[1]} = f?["']\w+\.""", text)
        if not is_spelled and not re.search(r"#|>>>|\bdef ", line):
            token = found[0].partition("(")[0]
            yield dotted_mention(found.start(), token, Form.COMPUTED, Confidence.POSSIBLE, "any", *folder_words(text))
            return


def _pattern(text: str, found: re.Match[str], loads: bool) -> str | None:
    """`f"shop.plugins.{name}"` and `"shop.plugins." + name` both give `shop.plugins.*`."""
    pattern = re.sub(_PLACEHOLDER, "*", re.sub(r"^\{__(?:name|package)__\}", "", found[1])).partition(":")[0]
    before, after = text[max(0, found.start() - 40) : found.start()].rstrip(), text[found.end() + 1 : found.end() + 40]
    if after.lstrip().startswith("+"):
        pattern += "*"
    if before.endswith("+") and not before.rstrip("+ ").endswith(("__name__", "__package__")):
        pattern = f"*{pattern}"
    if "*" not in pattern:
        return None
    if re.match(r"\w+\.\w+\.", pattern) or (loads and re.search(r"[A-Za-z]", pattern)):
        return pattern
    # With no letter to go by, only a name relative to this very package says anything.
    line = text[text.rfind("\n", 0, found.start()) + 1 : found.end() + 80]
    return ".*" if loads and re.search(r"(?<![.\w])__(?:name|package)__", line) else None


def framework_mentions(file: SourceFile) -> Iterator[Mention]:
    """What pytest and Django's migrations load by themselves."""
    if file.name.startswith("test_") or file.name.endswith("_test.py"):
        yield dotted_mention(0, "", Form.GLOB, Confidence.LIKELY, "conftest")._replace(severity=Strength.DEVELOPMENTAL)
    for found in _MIGRATION.finditer(file.text) if "migrations" in file.folder else ():
        yield dotted_mention(found.start(2), found[2], Form.CODE_NAME, Confidence.LIKELY, "migration", found[1])


def notebook_mentions(file: SourceFile) -> Iterator[Mention]:
    """A notebook holds each line of code as a JSON string."""
    for found in _IN_NOTEBOOK.finditer(file.text):
        yield dotted_mention(found.start(1), found[1], Form.CODE_NAME, Confidence.LIKELY, "run")
        for name in re.compile(r"\w+").finditer(file.text, *found.span(2)) if found[2] else ():
            yield dotted_mention(
                name.start(), name[0], Form.CODE_NAME, Confidence.LIKELY, "run", key=f"{found[1]}.{name[0]}"
            )


def settings_mentions(file: SourceFile) -> Iterator[Mention]:
    if "lock" in file.name or len(file.text) > 200_000:
        return
    for found in _IN_SETTINGS.finditer(file.text):
        line = file.text[max(file.text.rfind("\n", 0, found.start()) + 1, found.start() - 200) : found.start()]
        if line.lstrip().startswith(("#", ";")):
            continue
        if found[1]:
            yield dotted_mention(found.start(1), found[1], Form.CODE_NAME, Confidence.LIKELY, "run")
        else:
            yield dotted_mention(found.start(2), found[2], Form.CODE_NAME, Confidence.LIKELY, "dotted")
