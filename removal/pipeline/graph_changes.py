"""What each sort of removal writes to the graph."""

from collections.abc import Collection, Sequence

from ...graph.errors import Code, ExciseError
from ...graph.model import Change, Dependency, Images, Json, Node, Record, Rows, State
from ...graph.topology.risk import listed
from ...graph.workspace import Workspace
from ...scan.snapshot import Snapshot
from ...scan.sync import snapshot_change
from ..planning.plan import Plan
from ..records import APPLIED, Removal, SoftRemoval, soft_removals


def joined(*changes: Change) -> Change:
    """Where two put the same key, the later one wins."""
    whole = Change()
    for change in changes:
        whole = Change(whole.put.without(change.put) + change.put, whole.drop.without(change.drop) + change.drop)
    return whole


def states_before_removal(plan: Plan) -> dict[str, State]:
    earlier = {id_: state for soft in plan.subject.soft for id_, state in soft.earlier.items()}
    unmarked = {State.SOFT_REMOVED: State.ACTIVE}
    return {id_: earlier.get(id_) or unmarked.get(node.state, node.state) for id_, node in plan.nodes.items()}


def graph_backup(plan: Plan) -> Images:
    repointed = plan.residue.repointed
    if plan.request.migrate:
        return repointed
    states = states_before_removal(plan)
    nodes = [
        node if node.state is states[id_] else node._replace(state=states[id_]) for id_, node in plan.nodes.items()
    ]
    own = Rows(nodes, plan.subject.dependencies)
    return Images(own + repointed.before.without(own), repointed.after)


def soft_change(plan: Plan, removal: Removal) -> Change:
    assert removal.due is not None
    request = plan.request
    soft = SoftRemoval(
        removal.id,
        list(plan.impact.targets),
        states_before_removal(plan),
        removal.started,
        removal.due,
        request.replacement,
        request.reason,
        removal.backup if plan.changes else None,
        request.disable,
    )
    marked = [node._replace(state=State.SOFT_REMOVED) for node in plan.nodes.values()]
    return Change(put=Rows(marked, records=[soft.record()]))


def applied_record(removal: str, backup: str | None, nodes: Collection[Node], collection: str = APPLIED) -> Record:
    value: Json = {"backup": backup, "nodes": {node.id: [node.name, node.path] for node in nodes}}
    return Record(collection, removal, value)


def hard_change(
    workspace: Workspace, removal: str, nodes: Sequence[Node], repointed: Images, snapshot: Snapshot | None
) -> Change:
    """Drops `nodes`. `snapshot` is a scan of the changed files, if any were changed."""
    ids = {node.id for node in nodes}
    if snapshot is None:
        change = Change(drop=Rows(list(nodes)))
    elif left := [node.id for node in snapshot.rows.nodes if node.id in ids]:
        raise ExciseError(Code.VERIFICATION_FAILED, f"A scan still finds {listed(left)}, so nothing was changed.")
    else:
        change = snapshot_change(workspace, snapshot, removed=ids)
    moved: list[Dependency] = repointed.after.dependencies
    ended = [_without(soft, ids, removal).record() for soft in soft_removals(workspace) if ids & soft.earlier.keys()]
    return joined(change, Change(put=Rows([], moved, [], ended), drop=Rows([], repointed.before.dependencies)))


def _without(soft: SoftRemoval, ids: set[str], removal: str) -> SoftRemoval:
    return soft._replace(
        targets=[id_ for id_ in soft.targets if id_ not in ids],
        earlier={id_: state for id_, state in soft.earlier.items() if id_ not in ids},
        ended_by=(*soft.ended_by, removal),
    )
