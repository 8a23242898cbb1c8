"""JavaScript and TypeScript: imports, package.json, and the path settings of tsconfig.json."""

import re

from ....graph.model import NodeKind
from ...facts import Component, Facts, Reader, SourceFile
from .imports import GRAMMARS, import_mentions, page_mentions
from .linker import javascript_linker
from .manifests import read_package, read_tsconfig

_TSCONFIG = re.compile(r"[tj]sconfig.*\.json")
# Files that tools and frameworks load by their name or place.
_CONVENTIONAL = re.compile(
    r"(?:^|/)(?:[^/]+\.(?:config|conf|setup|test|spec|stories|workspace|d)|\.\w+rc|[gG](?:ulp|runt)file|middleware"
    r"|instrumentation|\+[^/]+|app/(?:.*/)?(?:page|layout|route|loading|error|not-found|template|default|sitemap|robots)"
    r"|(?:pages|routes|migrations|__tests__|__mocks__|\.storybook|\.vitepress)/.+)\.\w+$"
)


def _is_bundle(file: SourceFile) -> bool:
    """A Browserify bundle answers its own `require` calls."""
    return file.suffix == ".js" and "[function(require,module,exports){" in file.text


def _is_source(file: SourceFile) -> bool:
    if file.suffix:
        return file.suffix in GRAMMARS and not file.name.endswith(".min.js") and not _is_bundle(file)
    return file.text.startswith("#!") and "node" in file.text[:100].partition("\n")[0]


def _wants(file: SourceFile) -> bool:
    return (
        _is_source(file) or file.suffix == ".mdx" or file.name == "package.json" or bool(_TSCONFIG.fullmatch(file.name))
    )


def _read(file: SourceFile) -> Facts:
    if file.suffix == ".mdx":
        return Facts(mentions=list(page_mentions(file)))
    if file.suffix == ".json":
        return read_package(file) if file.name == "package.json" else read_tsconfig(file)
    facts = Facts(mentions=list(import_mentions(file)))
    if file.text.startswith("#!") or _CONVENTIONAL.search(file.path) or "require.main === module" in file.text:
        facts.components.append(Component(NodeKind.FILE, "module", file.name, entry_point=True, searched=False))
    return facts


READER = Reader("javascript", _wants, _read, javascript_linker)
