"""What a run found and did: stored, and as a Markdown summary."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...graph import markdown
from ...graph.model import Json
from ...graph.topology.risk import listed
from ...graph.workspace import Workspace
from ..disk.changes import read_entry, shown
from ..edits.actions import CleanupAction
from ..manual import ManualItem, open_items, reference_item, text_of
from ..records import RESULTS, Kind, Removal, Status, result_of
from ..request import Mode

if TYPE_CHECKING:
    from ..planning.plan import Plan
    from .review import Finding
    from .run import Run

_MOST_SHOWN = 100


def save_result(run: "Run", plan: "Plan", findings: Sequence["Finding"], warnings: Sequence[str] = ()) -> None:
    files = [change for change in (*plan.changes, *plan.files.quarantined) if not change.is_folder]
    left = [c.reference for c in plan.cleanups if c.action is CleanupAction.LEAVE]
    result = {
        "plan": plan.id,
        "risk": plan.risk._asdict(),
        "residual_risk": plan.residual_risk._asdict(),
        "node_count": len(plan.nodes) if not plan.request.migrate else 0,
        "files": [[c.repository, shown(c.path), c.after is None] for c in files],
        "kept": [*plan.files.kept, *(f"{r.path}:{r.line}: left as it is" for r in left)],
        "actions": Counter(str(cleanup.action) for cleanup in plan.cleanups),
        "manual": [list(item) for item in (*plan.manual, *_items_of(plan, findings))],
        "findings": [[f.category, f.severity, f.message, f.repository, f.path] for f in findings],
        "overruled": [blocker.cause for blocker in plan.overruled],
        "warnings": [*plan.warnings, *warnings],
        "consequences": plan.consequences,
    }
    run.workspace.store.put_value(run.workspace.name, RESULTS, run.removal.id, result)


def _items_of(plan: "Plan", findings: Sequence["Finding"]) -> list[ManualItem]:
    """Broken references that only the review found."""
    after = {change.key: change.after for change in plan.changes}
    items = []
    for r in (finding.broken for finding in findings if finding.broken):
        key = (r.repository, r.path)
        text = text_of(after[key] if key in after else read_entry(plan.view.repositories[r.repository].root, r.path))
        items.append(reference_item(r, "It no longer leads anywhere.", text, text))
    return items


def add_manual_item(workspace: Workspace, removal: str, item: ManualItem) -> None:
    result = result_of(workspace, removal)
    manual = [*result.get("manual", ()), list(item)]
    workspace.store.put_value(workspace.name, RESULTS, removal, {**result, "manual": manual})


def restore_command(removal: Removal) -> str | None:
    return f"excise restore {removal.id}" if removal.is_committed and removal.status is not Status.RESTORED else None


def people_of(consequences: Json) -> dict[str, list[str]]:
    lists = {"owners": consequences.get("owners", ()), "users": consequences.get("recent_users", ())}
    return {key: [person["name"] for person in people] for key, people in lists.items()}


def whom_to_tell(result: Json) -> list[str]:
    return list(dict.fromkeys(name for names in people_of(result.get("consequences", {})).values() for name in names))


def title_of(removal: Removal) -> str:
    nouns = {Kind.MIGRATION: "Migration from", Kind.EDIT: "Edit for"}
    return f"{nouns.get(removal.kind, f'{removal.mode.capitalize()} removal of')} {listed(removal.names)}"


def summary_of(workspace: Workspace, removal: Removal) -> str:
    result = result_of(workspace, removal.id)
    files = result.get("files", ()) if removal.is_committed else ()
    is_soft = removal.mode is Mode.SOFT
    facts = {
        "Status": removal.status.lower(),
        "Error": removal.error and removal.error["message"],
        "By": f"{removal.actor}, {removal.started:%Y-%m-%d %H:%M} UTC",
        "Reason": removal.reason,
        "Risk": result.get("risk") and f"{result['risk']['level']}, {result['residual_risk']['level']} after redirects",
        "Replacement": removal.replacement,
        "Branch": removal.branch,
        "References": ", ".join(f"{n:,} {a.lower().replace('_', ' ')}" for a, n in result.get("actions", {}).items()),
        "Falls due": removal.due and f"{removal.due:%Y-%m-%d %H:%M} UTC",
        "Backup": removal.backup,
        "Backup expires": removal.backup_expires and f"{removal.backup_expires:%Y-%m-%d}",
        "To restore": restore_command(removal),
    }
    sections = {
        "Forced past": result.get("overruled", ()),
        "Findings": [f"{f[1]} {f[0].lower()}: {f[2]}" for f in result.get("findings", ())],
        "Quarantined" if is_soft else "Deleted": [path for _, path, is_deleted in files if is_deleted],
        "Edited": [path for _, path, is_deleted in files if not is_deleted],
        "Kept": result.get("kept", ()),
        "Left for a person": [f"{o.item.place}: {o.item.message}" for o in open_items(workspace, removal.id)],
        "Warnings": [*result.get("warnings", ()), *removal.notes],
        "Whom to tell": whom_to_tell(result),
    }
    stages = [
        (stage.name, stage.status, "" if stage.seconds is None else stage.seconds, " ".join(stage.evidence[:5]))
        for stage in removal.stages
    ]
    blocks = [
        markdown.heading(1, title_of(removal)),
        markdown.bullets(f"{label}: {value}" for label, value in facts.items() if value),
        markdown.table(("Stage", "Status", "Seconds", "Evidence"), stages),
    ]
    for heading, items in sections.items():
        more = [f"and {len(items) - _MOST_SHOWN:,} more"] if items[_MOST_SHOWN:] else []
        blocks += [markdown.heading(2, heading), markdown.bullets([*items[:_MOST_SHOWN], *more])] if items else []
    return "\n\n".join(blocks) + "\n"
