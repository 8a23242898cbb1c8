"""One file's nodes, references and dependencies."""

from collections.abc import Iterator

from ...graph.model import (
    DEFAULT_WEIGHT,
    STRENGTH_RANK,
    Confidence,
    Dependency,
    DependencyType,
    FileRole,
    Node,
    NodeKind,
    Reference,
    Rows,
    Strength,
)
from ..config import CONFIG_FILE, path_matcher
from ..disk.reading import ReadFile
from ..forms import Form
from ..secrets import is_secret_file, mask_secrets
from .catalog import Catalog, Entry
from .hits import Hit
from .names.index import aliases_of
from .spot import Spot

_SHOWN = 200  # Characters of a line.
_INERT_ROLES = (FileRole.HISTORY, FileRole.TOMBSTONE)


def origin_of(repository: str) -> str:
    return f"repository:{repository}"


def file_rows(catalog: Catalog, file: ReadFile, role: FileRole, hits: list[Hit]) -> Rows:
    found = list(_references(catalog, file, role, hits)) if hits else []
    return Rows(list(_nodes(catalog, file, role)), _dependencies(found), [reference for reference, _ in found])


def _nodes(catalog: Catalog, file: ReadFile, role: FileRole) -> Iterator[Node]:
    source = file.source
    owners = catalog.owners_of(source.folder)
    node = Node(
        catalog.tree.id(source.path),
        NodeKind.FILE,
        source.name,
        origin_of(catalog.name),
        parent=next((owner.id for owner in owners if owner.path != source.path), None),
        repository=catalog.name,
        path=source.path,
        role=role,
        digest=file.digest,
    )
    own = catalog.own.get(source.path)
    yield _declared(catalog, _as_component(node, own) if own else node, source.path)
    for entry in catalog.fragments.get(source.path, ()):
        yield _declared(catalog, _as_component(node._replace(parent=node.id), entry), source.path)


def _as_component(node: Node, entry: Entry) -> Node:
    component = entry.component
    if entry.folder is not None and not component.fragment:
        node = node._replace(parent=entry.owners[0].id if entry.owners else None)
    elif entry.folder is not None:
        node = node._replace(parent=None)  # Its folder may hold the file that lists it.
    return node._replace(
        id=entry.id,
        kind=component.kind,
        name=component.name,
        subkind=component.subkind,
        aliases=aliases_of(entry),
        folder=entry.folder,
        lines=component.lines,
        entry_point=component.entry_point,
        facts=component.facts,
        owner=component.owner,
        stage=component.stage,
        core=component.core,
    )


def _declared(catalog: Catalog, node: Node, path: str) -> Node:
    entry_points = catalog.config.entry_points
    if path == CONFIG_FILE or (entry_points and (path_matcher(entry_points).match(path) or node.name in entry_points)):
        node = node._replace(entry_point=True)
    for declaration in catalog.declared_for(path):
        node = node._replace(**declaration.model_dump(include={"stage", "core", "owner"}, exclude_none=True))
    return node


def _references(catalog: Catalog, file: ReadFile, role: FileRole, hits: list[Hit]) -> Iterator[tuple[Reference, Hit]]:
    path = file.source.path
    file_id, origin, fragments = catalog.tree.id(path), origin_of(catalog.name), catalog.fragments.get(path, ())
    containers = {file_id, *(owner.id for owner in catalog.owners_of(file.source.folder))}
    sure = {(hit.spot.line, hit.link.target) for hit in hits if hit.link.confidence is not Confidence.POSSIBLE}
    by_fragment = {entry.component.fragment: entry.id for entry in fragments}
    spans = [(entry.id, entry.component.lines) for entry in reversed(fragments) if entry.component.lines]
    by_line = {line: id_ for id_, lines in spans for line in range(lines[0], lines[-1] + 1)}
    seen = set()
    for hit in sorted(hits, key=lambda hit: hit.spot.start):
        spot, link = hit.spot, hit.link
        source = (hit.mention and by_fragment.get(hit.mention.fragment)) or by_line.get(spot.line, file_id)
        column = spot.start - spot.line_start
        identity = f"{file_id}:{spot.line}:{column}>{link.target or ''}"
        # A part that names its own whole is no dependent of it, and a guess adds nothing to a certainty on its line.
        is_own = link.target == source or link.target in containers
        is_spare = link.confidence is Confidence.POSSIBLE and (spot.line, link.target) in sure
        if is_own or is_spare or identity in seen:
            continue
        seen.add(identity)
        severity, type_, hit_role = _weighed(hit, role)
        reference = Reference(
            identity, origin, source, link.target, catalog.name, path, spot.line, column, spot.token, _shown(spot),
            severity, link.confidence, type_, hit_role, str(hit.usage.form), link.rule, link.outcome,
        )  # fmt: skip
        if link.target or not is_secret_file(path):
            yield _overridden(reference, catalog) if catalog.config.severity else reference, hit


def _weighed(hit: Hit, role: FileRole) -> tuple[Strength, DependencyType, FileRole]:
    severity, type_ = hit.usage.severity, hit.usage.type
    if role is FileRole.TOMBSTONE and (hit.is_linked or hit.usage.form is Form.SHELL):
        role = FileRole.LIVE  # A module called "legacy" still needs what it imports and runs.
    if role is FileRole.TEST:
        return Strength.DEVELOPMENTAL, type_, role
    if role is FileRole.DOCS and hit.usage.form is Form.INCLUDE and hit.spot.source.suffix == ".html":
        role = FileRole.LIVE  # A page of a site runs the scripts that it names.
    if role is FileRole.LIVE or (role is FileRole.GENERATED and hit.is_linked):
        return severity, type_, role
    weaker = max(severity, Strength.OPTIONAL, key=STRENGTH_RANK.__getitem__)
    return weaker, type_ if hit.is_linked or role is FileRole.GENERATED else DependencyType.KNOWLEDGE, role


def _overridden(reference: Reference, catalog: Catalog) -> Reference:
    target = (reference.target or "").partition(":")[2].partition("#")[0]
    for rule in reversed(catalog.config.severity):
        is_between = path_matcher([rule.source]).match(reference.path) and path_matcher([rule.target]).match(target)
        if is_between and rule.form in (None, reference.form):
            return reference._replace(severity=rule.severity)
    return reference


def _shown(spot: Spot) -> str:
    """Masked before it is cut, so that a cut never parts a secret from the key that gives it away."""
    start = max(spot.line_start, spot.start - 5 * _SHOWN)
    line = mask_secrets(spot.source.path, spot.source.text[start : min(spot.line_end, spot.end + _SHOWN)].strip())
    if len(line) <= _SHOWN:
        return line
    start = max(0, line.rfind(spot.token, 0, spot.end - start) - _SHOWN // 3)
    return f"{'…' * (start > 0)}{line[start : start + _SHOWN]}{'…' * (start + _SHOWN < len(line))}"


def _dependencies(found: list[tuple[Reference, Hit]]) -> list[Dependency]:
    """One for each source, target and type, as strong as its strongest reference."""
    dependencies: dict[tuple[str, str, DependencyType], Dependency] = {}
    for reference, hit in sorted(found, key=lambda pair: STRENGTH_RANK[pair[0].severity]):
        if reference.target and reference.confidence is not Confidence.POSSIBLE and reference.role not in _INERT_ROLES:
            key, severity = (reference.source, reference.target, reference.type), reference.severity
            if key not in dependencies:
                dependencies[key] = Dependency(*key, reference.origin, severity, DEFAULT_WEIGHT[severity])
            if hit.mention and hit.mention.dependency:
                dependencies[key] = dependencies[key]._replace(**hit.mention.dependency)
    return list(dependencies.values())
