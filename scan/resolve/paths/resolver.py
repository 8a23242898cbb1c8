"""From a path as it is written to the file that it means."""

import re
from collections.abc import Iterable, Mapping, Sequence
from urllib.parse import unquote

from ....graph.model import Confidence, Outcome
from ...code.folders import join, upwards
from ...code.ignored import is_git_ignored
from ...config import path_matcher
from ...readers.shared import last_part
from ..catalog import UNITS, Entry, shared_depth
from .found import ELSEWHERE, Found, broken
from .index import PathIndex
from .suffixes import SuffixSearch, is_core

PLACEHOLDER = re.compile(r"\$?\{+([^{}]*)\}+|\$(\w+)|<([^<>]*)>|\[([^][]*)\]|%(\w+)%")
_SKILL_ROOT = re.compile(r"skill|^base.?dir$")
_PLUGIN_ROOT = re.compile(r"plugin.?(?:root|dir|path)|extension.?path")
_PROJECT_ROOT = re.compile(r"(?:project|repo|repository|workspace).?(?:root|dir|folder)|^repository$|workspace$|^pwd$")
_OWN_FOLDER = re.compile(r"_?(?:script_?dir|here|this_dir)")
_RUN_TIME = re.compile(r"out|artifact|te?mp|dest|target|config_source|story|phase|run|session|work|knowledge|cache")
_GITHUB = re.compile(r"(?:github\.com/([\w.-]+/[\w.-]+)/(?:blob|tree|raw)|githubusercontent\.com/([\w.-]+/[\w.-]+))"
                     r"/(?:refs/heads/)?(?!v?\d+\.|[0-9a-f]{40})[^/]+/([^?#&]+)")  # fmt: skip
# Every project has these, so a prompt that ships to other projects does not mean this repository's.
ANY_PROJECTS = re.compile(
    r"(?:docs/)?(?:[A-Z_-]+(?:\.\w+)?|index\.\w+)|(?:src/)?(?:index|main|app|config|settings|setup|cli|utils)\.\w+|\.[\w.-]+"
    r"|package(?:-lock)?\.json|tsconfig\.json|pyproject\.toml|requirements\.txt|Makefile|Dockerfile|[\w-]+\.config\.\w+"
    r"|\.(?:vscode|husky|claude-plugin)/.*|\.claude/settings.*|\.github/(?!agents|prompts|skills|instructions|hooks).*"
    r"|plugin\.json|marketplace\.json|docker-compose\.ya?ml"
)
_MADE_ON_INSTALL = re.compile(
    r"(?:^|/)(?:_\w+/|config\.(?:user\.)?(?:yaml|toml|json)$|custom/|[\w-]*manifest\.|.*\.local\.)"
)
_BUILT = re.compile(
    r"(?:^|/)(?:node_modules|dist|build|out|target|coverage|\.venv|venv|tmp|\.git|\.cache|\.env)(?:/|$)"
)
_PARTS_OF_A_UNIT = re.compile(r"(?:references?|prompts|resources|steps[\w-]*|[\w-]+-steps)/")


class PathResolver(SuffixSearch):
    """Resolves the paths that one file holds."""

    def __init__(self, index: PathIndex, others: Sequence[PathIndex], path: str, variables: Mapping[str, str]) -> None:
        super().__init__(index, path)
        self.others = others
        self.variables = variables

    def resolve(self, written: str, nearby: str = "") -> Found:
        """`nearby` is the text around it, which may name the skill that a short path is relative to."""
        written = self._expanded(unquote(written) if "%2" in written else written).replace('"', "")
        for prefix, folder in self.catalog.config.mappings.items():
            if (rest := _after(written, prefix)) is not None:
                return self._under([join("", folder)], rest, "mapping") or broken("mapping")
        head, _, rest = written.partition("/")
        if head in ("~", "$HOME", "${HOME}"):
            found = self._installed(rest, nearby) or ELSEWHERE
        elif (anchor := PLACEHOLDER.fullmatch(head)) and rest:
            found = self._anchored(anchor[anchor.lastindex or 0].strip().lower(), rest, nearby)
        elif head in (".", ".."):
            found = self._relative(written)
        elif not head:
            found = self._under([""], rest, "repository") or self._under(["docs"], rest, "site") or ELSEWHERE
        else:
            found = self._unanchored(written, nearby)
        if found.outcome is Outcome.BROKEN and self.is_unscanned(written):
            return ELSEWHERE
        return found

    def resolve_url(self, url: str) -> Found:
        for address in _GITHUB.finditer(unquote(unquote(url))):
            slug = (address[1] or address[2]).lower()
            for index in (self.index, *self.others):
                is_there = slug in index.homes or last_part(slug) == index.catalog.name.lower()
                if is_there and (path := index.at("", address[3])) is not None:
                    return Found([path], "url", within=index)
        return ELSEWHERE

    def _expanded(self, written: str) -> str:
        for _ in range(5 if self.variables else 0):
            if "{" not in written or len(written) > 1000:
                break
            written = PLACEHOLDER.sub(lambda found: self.variables.get(found[1] or "", found[0]), written)
        return written

    def is_unscanned(self, written: str) -> bool:
        ignored = path_matcher(self.catalog.config.ignore).match
        tail = re.sub(r"^(?:\.{1,2}/|[$~{][^/]*/)+", "", written)
        places = (join(self.folder, written), tail)
        return bool(_BUILT.search(written)) or any(
            ignored(path) or is_git_ignored(self.catalog.tree, path) for path in places
        )

    def _under(self, folders: Iterable[str | None], rest: str, rule: str) -> Found | None:
        for folder in folders:
            if folder is not None and (path := self.index.at(folder, rest)) is not None:
                return Found([path], rule)
        return None

    def _folder_exists(self, folders: Iterable[str | None], rest: str) -> bool:
        parent = rest.rstrip("/").rpartition("/")[0]
        return bool(parent) and self._under(folders, parent, "") is not None

    def _anchored(self, anchor: str, rest: str, nearby: str) -> Found:
        if anchor == "root" and self.scope and self.scope.component.subkind == "pack":
            return self._in_pack(self.scope, rest) or broken("pack")
        if _PLUGIN_ROOT.search(anchor):
            plugin = self.catalog.around(self.path, ("plugin",))
            found = self._under([plugin.folder] if plugin else upwards(self.folder), rest, "plugin-root")
            return found or (broken("plugin-root") if plugin else self._by_suffix(rest, nearby) or ELSEWHERE)
        if _SKILL_ROOT.search(anchor) and self.unit and "skills" not in anchor:
            return self._under([self.unit.folder], rest, "skill-root") or broken("skill-root")
        if _PROJECT_ROOT.search(anchor):
            return self._from_project_root(rest, nearby, is_certain=anchor == "repository" or not self.is_shipped)
        if anchor == "installed_path" and self.unit:
            return self._under([self.unit.folder], rest, "owner") or broken("owner")
        if anchor == "bmad_folder":
            return self._installed(f"_bmad/{rest}", nearby) or ELSEWHERE
        if _OWN_FOLDER.fullmatch(anchor) and self.path.endswith((".sh", ".bash")):
            return self._under([self.folder], rest, "script-folder") or broken("script-folder")
        if _RUN_TIME.search(anchor) or ANY_PROJECTS.fullmatch(rest):
            return ELSEWHERE
        # A variable that nothing here defines, such as $SCRIPT_DIR.
        found = self._under(upwards(self.folder), rest, "variable") or ("/" in rest and self._by_suffix(rest, nearby))
        return found._replace(confidence=_at_most_likely(found.confidence)) if found else ELSEWHERE

    def _in_pack(self, pack: Entry, rest: str) -> Found | None:
        cores = [entry.folder for entry in self.index.scopes.values() if is_core(entry)]
        cores.sort(key=lambda folder: -shared_depth(f"{folder}/", self.path))
        common = [join(folder, "common") for folder in upwards(self.folder)]
        return self._under([pack.folder], rest, "pack") or self._under([*cores, *common], rest, "core")

    def _from_project_root(self, rest: str, nearby: str, is_certain: bool) -> Found:
        if self.is_shipped and ANY_PROJECTS.fullmatch(rest) and not is_certain:
            return ELSEWHERE
        above = list(upwards(self.folder))
        found = self._under(above[1:] or above, rest, "project-root") or self._installed(rest, nearby)
        if found and not (is_certain and found.outcome is Outcome.BROKEN):
            return found
        return broken("project-root") if is_certain else ELSEWHERE

    def _relative(self, written: str) -> Found:
        owners = [owner.folder for owner in self.catalog.owners_of(self.folder)]
        if found := self._under([self.folder], written, "folder") or self._under(owners, written, "owner"):
            return found
        outside = re.sub(r"^(?:\.\./)+", "", join(self.folder, written))
        if written.startswith("./"):
            rest = written[2:]
            if self.is_shipped and ANY_PROJECTS.fullmatch(rest) and not self.unit:
                return ELSEWHERE
            # A command runs from the root, and a build copies top-level folders into each plugin.
            found = None if self.is_shipped and ANY_PROJECTS.fullmatch(rest) else self._under([""], rest, "repository")
            if found := found or self._installed(rest, ""):
                return found
        elif join(self.folder, written).startswith(".."):
            return self._in_named_repository(outside) or ELSEWHERE
        return broken("folder")

    def _unanchored(self, written: str, nearby: str) -> Found:
        is_bare = "/" not in written.rstrip("/")
        above = list(upwards(self.folder))
        if ANY_PROJECTS.fullmatch(written) and (self.is_shipped or is_bare):
            inside = [self.folder, self.unit.folder] if self.unit else [] if self.is_shipped else [self.folder, ""]
            found = self._under(inside, written, "folder")
            return found._replace(confidence=Confidence.LIKELY) if found else ELSEWHERE
        if found := self._under(above[:1], written, "folder") or self._under(above[1:], written, "ancestor"):
            return found
        if self.scope and self.scope.component.subkind == "pack" and (found := self._in_pack(self.scope, written)):
            return found
        if found := self._installed(written, nearby) or self._in_named_repository(written):
            return found
        if found := self._by_suffix(written.rstrip("/"), nearby):
            return found
        homes = [self.folder, self.unit.folder] if self.unit else [self.folder] if self.is_shipped else above
        if self._folder_exists(homes, written):
            return broken("folder", Confidence.LIKELY)
        if not self.is_shipped and not is_bare and written.partition("/")[0] in self.catalog.folders:
            return broken("repository", Confidence.LIKELY)
        return broken("owner", Confidence.LIKELY) if self.unit and _PARTS_OF_A_UNIT.match(written) else ELSEWHERE

    def _in_named_repository(self, written: str) -> Found | None:
        name, _, rest = written.partition("/")
        for index in self.others:
            if index.catalog.name == name and rest:
                path = index.at("", rest)
                return broken("other-repository") if path is None else Found([path], "other-repository", within=index)
        return None

    def _installed(self, written: str, nearby: str) -> Found | None:
        """A path in the installed layout, which starts with a folder such as ".claude" or "_bmad"."""
        head, _, rest = written.rstrip("/").removeprefix(".config/").partition("/")
        if not rest or not (head.startswith((".", "_")) or written.startswith(".config/")) or head in ("..", "."):
            return None
        scopes = self.index.scopes
        if (pack := scopes.get(head[1:])) and pack.component.subkind == "pack":
            return self._in_pack(pack, rest) or broken("pack")
        first, _, inner = rest.partition("/")
        module = scopes.get(first) if head.endswith("bmad") else None
        if module and (found := self._under([module.folder], inner, "layout")):
            return found
        for tail in (f"{head}/{rest}", f"{head[1:]}/{rest}", rest):
            if "/" in tail and (found := self._by_suffix(tail, nearby)):
                return found._replace(rule="layout", confidence=_exact_if_one(found))
        for index in self.others if "/" in rest else ():
            if len(paths := index.ending_in(rest)) == 1:
                return Found(paths, "other-repository", Confidence.LIKELY, within=index)
        if _MADE_ON_INSTALL.search(rest):
            return Found((), "layout", outcome=Outcome.INSTALL_TIME) if head.endswith("bmad") else None
        return self._missing_from_layout(rest, module)

    def _missing_from_layout(self, rest: str, module: Entry | None) -> Found | None:
        parts = rest.split("/")
        if (module and self.index.at(module.folder or "", parts[1] if len(parts) > 2 else "") is not None) or (
            len(parts) > 2 and self.index.ending_in("/".join(parts[:2]))
        ):
            return broken("layout")
        # The source tree may group its skills in other folders than the installed one does.
        for skip in range(1, len(parts) - 1):
            paths = [
                path
                for path in self.index.ending_in("/".join(parts[skip:]))
                if self._names_its_unit(path, parts[skip:])
            ]
            if len(paths) == 1 and self.catalog.around(paths[0], UNITS):
                return Found(paths, "layout", Confidence.LIKELY)
        is_ours = (
            len(parts) > 1 and parts[0] in ("agents", "skills", "commands", "hooks") and self.index.ending_in(parts[0])
        )
        # A module's folder goes with its last file. A skill has a folder, so a file beside the skills is not ours.
        is_ours = (module and len(parts) > 2 and ":" not in rest) or (
            is_ours and not (parts[0] == "skills" and len(parts) == 2)
        )
        return broken("layout", Confidence.LIKELY) if is_ours else None


def _after(written: str, prefix: str) -> str | None:
    prefix = prefix.rstrip("/")
    for spelling in (written, re.sub(r"^(?:[${][^/]*|\.)/", "", written)):
        if spelling == prefix or spelling.startswith(f"{prefix}/"):
            return spelling[len(prefix) + 1 :]
    return None


def _at_most_likely(confidence: Confidence) -> Confidence:
    return Confidence.LIKELY if confidence is Confidence.EXACT else confidence


def _exact_if_one(found: Found) -> Confidence:
    return Confidence.EXACT if found.outcome is Outcome.RESOLVED else found.confidence
