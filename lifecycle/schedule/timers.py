"""Which soft removals are counting down, which need their final warning, and which are due."""

from collections.abc import Iterator

from ...graph.access import Caller
from ...graph.workspace import Workspace
from ...removal.records import SoftRemoval, soft_removals
from ..deprecation.records import deprecations
from ..notifications.final_warning import earliest_removals, warn
from ..options import LifecycleOptions
from ..process import Progress
from ..times import now_of


def running_timers(workspace: Workspace) -> list[SoftRemoval]:
    """Without those that wait on a branch, or whose deprecation is paused."""
    removals = [soft for soft in soft_removals(workspace) if not soft.branch_pending]
    paused = {d.removal for d in deprecations(workspace) if d.status is Progress.PAUSED} if removals else set()
    return [soft for soft in removals if soft.id not in paused]


def send_final_warnings(workspace: Workspace, options: LifecycleOptions, caller: Caller) -> Iterator[str]:
    removals = running_timers(workspace)
    earliest = earliest_removals(workspace, options, removals)
    for soft in removals:
        if earliest[soft.id] is None and (title := warn(workspace, options, soft, caller.name)):
            yield f"{title}."


def due_removals(workspace: Workspace, options: LifecycleOptions) -> list[SoftRemoval]:
    removals, now = running_timers(workspace), now_of(workspace)
    earliest = earliest_removals(workspace, options, removals)
    return [soft for soft in removals if (moment := earliest[soft.id]) and moment <= now]
