"""Whether a path that leads nowhere was meant to lead somewhere in this repository."""

import re

from ....graph.model import Confidence, FileRole
from ...forms import Form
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
_INVENTED = re.compile(
    r"(?:^|/)(?:my|your|some|other)[_-]|(?:^|[/_-])(?:foo|bar|baz|xx+|nn?|yyyy)[/_.-]|path/to|\.\.\."
    r"|(?:^|/)(?:example|sample|something|other|doc|name|file(?:name|\d)?|[a-z])\.\w+$",
    re.IGNORECASE,
)
_TEMPLATE = re.compile(r"template|tmpl|example|sample|(?:^|/)assets/")
_MADE_BY_CODE = re.compile(r"""write|out|dest|exists|mkdir|cache|log|["'][wa]b?["']""", re.IGNORECASE)
_FILTER_KEYS = ("paths", "paths-ignore", "ignore", "ignores", "exclude")
_RUNNING_TEXT = (Form.PATH, Form.LINK)


def is_error(spot: Spot, role: FileRole, found: Found, usage: Usage, resolver: PathResolver) -> bool:
    source, token = spot.source, spot.token
    if role not in (FileRole.LIVE, FileRole.DOCS) or spot.is_comment or _is_in_another_repository(spot):
        return False
    if spot.is_whole_value and source.name in ("plugin.json", "marketplace.json"):
        return True
    if not HAS_EXTENSION.search(token) or _INVENTED.search(token) or usage.form is Form.LISTING:
        return False
    if source.is_code:
        return bool(BESIDE_THE_FILE.search(spot.before)) and not _MADE_BY_CODE.search(spot.before + spot.after)
    if usage.form is Form.LINK and not spot.fence and spot.before.count("`") % 2 == 0:
        return source.suffix in MARKDOWN and not spot.is_example and not _is_sample_output(spot, role)
    if role is FileRole.DOCS or _need_not_exist(spot):
        return False
    if found.rule in ("layout", "pack", "mapping", "other-repository") and found.confidence is Confidence.EXACT:
        return not (spot.fence and spot.is_in_example)
    return not _is_lesson(spot, usage, resolver) and _is_relied_on(spot, found, usage, resolver)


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
    if spot.field and spot.field.key == "path" and spot.field.keys[-2:-1] != (ITEM,):
        return True  # Outside a list of entries it mostly says where something is put.
    return spot.is_shell and bool(re.search(rf"(?:>|-o|touch|tee) *[\"']?{re.escape(spot.token)}", spot.source.text))


def _is_lesson(spot: Spot, usage: Usage, resolver: PathResolver) -> bool:
    """A fence is taken as real only if it runs or includes the file, and the file's folder is there."""
    is_sample_data = spot.source.is_prose and spot.field is None and spot.before.endswith('": "')
    if is_sample_data or _TEMPLATE.search(spot.source.path) or spot.is_in_example:
        return True
    if not spot.fence:
        return False
    folder = spot.token.rpartition("/")[0]
    is_real = usage.form in (Form.SHELL, Form.INCLUDE) and folder not in ("", ".")
    return not (is_real and resolver.resolve(f"{folder}/").paths)


def _is_relied_on(spot: Spot, found: Found, usage: Usage, resolver: PathResolver) -> bool:
    is_used = usage.form not in _RUNNING_TEXT or spot.is_loaded
    if found.rule == "owner" and found.confidence is Confidence.LIKELY:
        return spot.is_loaded  # Not even its folder is there.
    if usage.form is Form.SHELL and resolver.unit and re.fullmatch(r"\./[^/]+(?<!\.sh|\.py|\.js)", spot.token):
        return False  # A skill's script works on the files of the project that it runs in.
    if found.rule == "repository":
        return usage.form is Form.SHELL  # Only its first folder is there.
    if found.rule == "folder" and spot.token.startswith("./") and not resolver.unit:
        own = resolver.catalog.own.get(spot.source.path)
        if own and own.component.subkind == "workflow" and spot.token.endswith(".md"):
            return True  # It shares its folder with other workflows, and its steps lie there.
        # A prompt that ships to other projects runs their scripts.
        return is_used and not (resolver.is_shipped and usage.form in (*_RUNNING_TEXT, Form.SHELL))
    return is_used or found.confidence is Confidence.EXACT or (spot.is_quoted and resolver.unit is not None)
