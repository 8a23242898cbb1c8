"""Each finished phase of a deprecation is a checkpoint."""

from ...graph.model import Record
from ...graph.workspace import Workspace
from ...removal.undo.checkpoints import Checkpoint, delete_checkpoint, list_checkpoints
from ..options import LifecycleOptions
from ..times import days_between, now_of
from .records import PHASES, Deprecation, deprecations


def end_of_phase(workspace: Workspace, deprecation: Deprecation, actor: str) -> Record:
    """For the commit that leaves the current phase. It marks the revision before, so a revert undoes that commit."""
    return Checkpoint(deprecation.checkpoint(deprecation.phase), workspace.revision(), actor, workspace.now()).record()


def expire_checkpoints(workspace: Workspace, options: LifecycleOptions, actor: str) -> None:
    """A checkpoint keeps every later backup from expiring, so these go when their deprecation's own backup is due."""
    now = now_of(workspace)
    over = [d for d in deprecations(workspace) if not d.is_open and days_between(d.due, now) > options.backup_days]
    names = {deprecation.checkpoint(phase) for deprecation in over for phase in PHASES}
    for checkpoint in list_checkpoints(workspace) if names else ():
        if checkpoint.name in names:
            delete_checkpoint(workspace, checkpoint.name, actor)
