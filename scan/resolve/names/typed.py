"""Looks up a name whose place says what kind of thing it names."""

from ....graph.model import Confidence, FileRole, Outcome
from ...facts import Link, Mention, SourceFile
from ...forms import Form
from ..catalog import Catalog
from ..spot import Spot
from .index import NameIndex, links_to, of_sorts, rule_for


def mention_links(source: SourceFile, mention: Mention, names: NameIndex, catalog: Catalog) -> list[Link]:
    name, path = mention.key or mention.token, source.path
    entries = of_sorts(names.named(name), mention.subkinds)
    if not entries and mention.form is not Form.DATA_FLOW:
        entries = of_sorts(names.named(name.lower().replace("_", "-").replace(" ", "-")), mention.subkinds)
    entries = names.choose(entries, catalog, path)
    is_foreign = bool(entries) and ":" not in name and all(rule_for(e, catalog, path) == "other-scope" for e in entries)
    if is_foreign and source.is_prose and Spot(source, mention.start, mention.token).is_in_example:
        return links_to(entries, Confidence.POSSIBLE, catalog, path)
    if entries:
        return links_to(entries, Confidence.LIKELY if is_foreign else Confidence.EXACT, catalog, path)
    if not mention.required:
        return []
    spot = Spot(source, mention.start, mention.token)
    is_ours = ":" not in name or name.partition(":")[0] in names.prefixes
    is_meant = catalog.roles[path] is FileRole.LIVE and not spot.is_comment and not spot.is_in_example
    return [Link(None, "repository", Outcome.BROKEN if is_ours and is_meant else Outcome.EXTERNAL)]
