"""Python: imports, module names in strings and settings, and the packages of pyproject.toml."""

import re

from ....graph.model import Confidence, NodeKind
from ...facts import Component, Facts, Reader, SourceFile
from ...forms import Form
from .dotted import code_mentions, dotted_mention, framework_mentions, notebook_mentions, settings_mentions
from .imports import import_mentions
from .linker import python_linker
from .project import read_pyproject

_SETTINGS = (".cfg", ".conf", ".ini", ".ipynb", ".json", ".service", ".sh", ".toml", ".yaml", ".yml")
_SCRIPTS = ("Dockerfile", "Justfile", "Makefile", "Procfile", "justfile")
# Files that Python, pytest, Django, Sphinx and the like load by their name or place.
_CONVENTIONAL = re.compile(
    r"(?:^|/)(?:__init__|__main__|conftest|setup|noxfile|fabfile|manage|wsgi|asgi|apps|admin|models|tasks|conf|tests?"
    r"|sitecustomize|gunicorn\.conf|hatch_build|test_[^/]*|[^/]*_test"
    r"|(?:migrations|management/commands|templatetags|alembic|alembic/versions|migrations/versions)/[^/]+)\.py$"
)
_MAIN_GUARD = re.compile(r"""__name__\s*==\s*["']__main__["']""")
_OPEN_ENDED = re.compile(r"import\s+\*|__getattr__|__path__|globals\(|locals\(|setattr\(|sys\.modules|lazy")


def _is_source(file: SourceFile) -> bool:
    if file.suffix:
        return file.suffix in (".py", ".pyi", ".pyw")
    return file.text.startswith("#!") and "python" in file.text[:100].partition("\n")[0]


def _wants(file: SourceFile) -> bool:
    return _is_source(file) or file.suffix in _SETTINGS or file.name.startswith(_SCRIPTS)


def _read(file: SourceFile) -> Facts:
    if file.name == "pyproject.toml":
        return read_pyproject(file)
    if file.suffix == ".ipynb":
        return Facts(mentions=list(notebook_mentions(file)))
    if not _is_source(file):
        return Facts(mentions=list(settings_mentions(file)))
    imports = list(import_mentions(file))
    taken = {mention.start for mention in imports}
    facts = Facts(mentions=imports + [mention for mention in code_mentions(file) if mention.start not in taken])
    if (
        file.suffix == ".pyi"
        or file.text.startswith("#!")
        or _CONVENTIONAL.search(file.path)
        or _MAIN_GUARD.search(file.text)
    ):
        facts.components.append(Component(NodeKind.FILE, "module", file.name, entry_point=True, searched=False))
    if file.suffix == ".py":
        facts.mentions += framework_mentions(file)
        # Importing a module first runs its package's __init__.py, though nothing in the text says so.
        facts.mentions.append(dotted_mention(0, "", Form.COMPUTED, Confidence.POSSIBLE, "package"))
    if file.name == "__init__.py" and len(file.text) < 20_000 and not _OPEN_ENDED.search(file.text):
        # `from package import name` is broken if the name is neither a submodule nor any of these.
        facts.shared["python_words"] = sorted(set(re.findall(r"\w+", file.text)))
    return facts


READER = Reader("python", _wants, _read, python_linker)
