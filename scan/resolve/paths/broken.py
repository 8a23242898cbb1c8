"""Whether a path that leads nowhere was meant to lead somewhere in this repository."""

import re

from ....graph.model import Confidence, FileRole
from ...forms import Form
from ...readers.shared import stem_of
from ...syntax.fields import ITEM
from ...syntax.layout import MARKDOWN
from ...syntax.path_words import HAS_EXTENSION
from ...syntax.usage import Usage
from ..spot import Spot
from .found import Found
from .resolver import PathResolver

BESIDE_THE_FILE = re.compile(
    r"""(?:__dirname,|dirname\(__file__\),|Path\(__file__\)(?:\.resolve\(\))?\.parent /)\s*"""
    r"""((?:["'][\w./-]+["']\s*[,/]\s*)*)["']$"""
)
PAGES = (".html", ".htm")
INVENTED = re.compile(
    r"(?:^|/)(?:my|your|some|other)[_-]|(?:^|[/_-])(?:foo|bar|baz|xx+|nn?|yyyy)[/_.-]|path/to|/blob/|\.\.\."
    r"|(?:^|/)(?:example|sample|something|other|doc|name|file(?:name|\d)?|[a-z])\.\w+$",
    re.IGNORECASE,
)
EARLIER_PARTS = re.compile(r"""((?:["'][\w.-]+(?:/[\w.-]+)*["']\s*[,/]\s*){1,8})["']$""")
# What a path is joined to, when that is this project's own source and not a folder of whoever runs it.
_OWN_ROOT = re.compile(
    r"(?:source|src|package|pkg|repo|get_?project)_?(?:root|dir|path)\W*$|\b(?-i:ROOT)\w*\W*$", re.IGNORECASE
)
_TOOL_SETTINGS = re.compile(r"\.(?:config|conf)\.[cm]?[jt]s$")
# A skill that teaches how to write skills, plugins and the like describes files of the reader's own.
_PART = r"(?:skill|plugin|command|hook|agent|prompt)s?"
_AUTHORING = re.compile(
    rf"{_PART}-(?:dev|creat|author|structure|writ|build)|(?:writ|creat|author|build|develop|mak)\w*-(?:an?-)?{_PART}$"
)
_COUNTER = re.compile(r"[a-z_-](?:N{1,3}|X{1,3})[._/-]")
_MAKES = re.compile(r"\b(?:writ|sav|creat|generat|output|stor)\w*\b(?![/.-]\w)[^.;]*$", re.IGNORECASE)
_TEMPLATE = re.compile(r"template|tmpl|example|sample|(?:^|/)assets/")
_MADE_BY_CODE = re.compile(r"""write|out|dest|exists|mkdir|cache|log|["'][wa]b?["']""", re.IGNORECASE)
_FILTER_KEYS = ("paths", "paths-ignore", "ignore", "ignores", "exclude")
_RUNNING_TEXT = (Form.PATH, Form.LINK)


def is_error(spot: Spot, role: FileRole, found: Found, usage: Usage, resolver: PathResolver) -> bool:
    source, token = spot.source, spot.token
    if spot.is_comment or _is_in_another_repository(spot):
        return False
    if spot.is_whole_value and source.name in ("plugin.json", "marketplace.json"):
        return True
    if not HAS_EXTENSION.search(token) or INVENTED.search(token) or usage.form is Form.LISTING:
        return False
    if source.suffix in PAGES and not token.startswith(("./", "../")):
        return False  # A server decides what its URLs mean.
    if source.is_code:
        return _is_read_by_code(spot, resolver) and not _MADE_BY_CODE.search(spot.before + spot.after)
    if _COUNTER.search(token) or "\\." in token.replace("\\..", ""):
        return False  # A pattern of names: "phaseN.md", or a regular expression.
    if usage.form is Form.LINK and not spot.fence:
        if spot.before.count("`") % 2:
            return False  # It shows how a link is written.
        return source.suffix in MARKDOWN and not spot.is_example and not _is_sample_output(spot, role)
    if role is FileRole.DOCS or _need_not_exist(spot):
        return False
    if found.rule in ("layout", "pack", "mapping", "other-repository") and found.confidence is Confidence.EXACT:
        return not (spot.fence and spot.is_in_example)
    is_real = not _is_lesson(spot, usage, resolver) and _is_relied_on(spot, found, usage, resolver)
    return is_real and not _is_made_at_run_time(spot, resolver)


def _is_read_by_code(spot: Spot, resolver: PathResolver) -> bool:
    """Code is mostly given its folders at run time, so the path must be anchored in the project's own files."""
    if BESIDE_THE_FILE.search(spot.before):
        return True
    if _TOOL_SETTINGS.search(spot.source.name) and spot.token.startswith("./") and spot.is_quoted:
        return resolver.index.at(resolver.folder, spot.token.split("/")[1]) is not None
    return is_joined_to_own_folder(spot, resolver)


def is_joined_to_own_folder(spot: Spot, resolver: PathResolver) -> bool:
    """As in `join(sourceRoot, "rules", "tone.md")`, where that folder is here."""
    earlier = EARLIER_PARTS.search(spot.before)
    # To a skill's script, the repository is the one that it runs in.
    if not earlier or resolver.unit or not _OWN_ROOT.search(spot.before, 0, earlier.start()):
        return False
    folder = "/".join(re.findall(r"[\w./-]+", earlier[1]))
    return resolver.index.at("", folder) is not None or ("/" in folder and bool(resolver.index.ending_in(folder)))


def _is_made_at_run_time(spot: Spot, resolver: PathResolver) -> bool:
    """Its top folder is not here, and the same text says to write something into that folder."""
    top, slash, _ = spot.token.removeprefix("./").partition("/")
    if not slash or not re.fullmatch(r"[\w-]+", top) or resolver.index.at(resolver.folder, top) is not None:
        return False
    text = spot.source.text
    uses = re.finditer(rf"(?<![\w/-])(?:\./)?{top}/", text)
    return any(_MAKES.search(Spot(spot.source, use.start(), use[0]).before[-60:]) for use in uses)


def _is_in_another_repository(spot: Spot) -> bool:
    """The same entry says which one."""
    field = spot.field
    if field is None or field.key == "source" or len(field.keys) == 1:
        return False
    return any(key in field.group.values for key in ("url", "repo", "repository", "git"))


def _is_sample_output(spot: Spot, role: FileRole) -> bool:
    """The text is a page that the prompt will write somewhere else."""
    around = spot.source.text[max(0, spot.start - 1500) : spot.end + 1500]
    return bool(_TEMPLATE.search(spot.source.path)) or (role is FileRole.LIVE and "{{" in around)


def _need_not_exist(spot: Spot) -> bool:
    if spot.is_written or spot.may_be_absent or spot.is_example or (spot.field and spot.field.key in _FILTER_KEYS):
        return True
    if spot.source.name.count(".") > 1 and spot.token == f"./{stem_of(spot.source.name)}{spot.source.suffix}":
        return True  # The file itself, as another host calls it.
    if spot.field and spot.field.key == "path" and spot.field.keys[-2:-1] != (ITEM,):
        return True  # Outside a list of entries it mostly says where something is put.
    return spot.is_shell and bool(re.search(rf"(?:>|-o|touch|tee) *[\"']?{re.escape(spot.token)}", spot.source.text))


def _is_lesson(spot: Spot, usage: Usage, resolver: PathResolver) -> bool:
    """A fence is taken as real only if it runs or includes the file, and the file's folder is there."""
    is_sample_data = spot.source.is_prose and spot.field is None and spot.before.endswith('": "')
    if is_sample_data or _TEMPLATE.search(spot.source.path) or spot.is_in_example:
        return True
    if resolver.unit and _AUTHORING.search(resolver.unit.component.name) and spot.field is None:
        return spot.fence is not None or not (spot.is_loaded or _is_in_own_index(spot))
    if not spot.fence:
        return False
    folder = spot.token.rpartition("/")[0]
    is_real = usage.form in (Form.SHELL, Form.INCLUDE) and folder not in ("", ".")
    return not (is_real and resolver.resolve(f"{folder}/").paths)


def _is_in_own_index(spot: Spot) -> bool:
    is_index = re.search(r"resources|reference files|references$", spot.headings.partition("\n")[0], re.IGNORECASE)
    return bool(is_index) and re.fullmatch(r"[-*] \W*", spot.before) is not None


def _is_relied_on(spot: Spot, found: Found, usage: Usage, resolver: PathResolver) -> bool:
    is_used = usage.form not in _RUNNING_TEXT or spot.is_loaded
    if found.rule == "owner" and found.confidence is Confidence.LIKELY:
        return spot.is_loaded  # Not even its folder is there.
    if (
        spot.source.is_prose
        and re.search(r"/references?$", spot.source.folder)
        and re.fullmatch(r"\./[^/]+\.(?:sh|ps1|bat)", spot.token)
    ):
        return False  # A skill keeps its scripts apart from its pages, so this is one of the reader's.
    if usage.form is Form.SHELL and resolver.unit and re.fullmatch(r"\./[^/]+(?<!\.sh|\.py|\.js)", spot.token):
        return False  # A skill's script works on the files of the project that it runs in.
    if found.rule == "repository":
        is_ordered = spot.is_loaded and spot.is_quoted and not spot.is_optional
        # Unless its own folder is there too, only the first one is.
        return usage.form is Form.SHELL or (is_ordered and spot.token.rpartition("/")[0] in resolver.catalog.folders)
    if found.rule == "folder" and spot.token.startswith("./") and not resolver.unit:
        own = resolver.catalog.own.get(spot.source.path)
        if own and own.component.subkind == "workflow" and spot.token.endswith(".md"):
            return True  # It shares its folder with other workflows, and its steps lie there.
        # A prompt that ships to other projects runs their scripts.
        return is_used and not (resolver.is_shipped and usage.form in (*_RUNNING_TEXT, Form.SHELL))
    return is_used or found.confidence is Confidence.EXACT or (spot.is_quoted and resolver.unit is not None)
