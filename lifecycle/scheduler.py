"""Runs `tick` and the outbox inside the service. It keeps no state: every due date is in the store."""

import logging
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import partial

from apscheduler.schedulers.background import BackgroundScheduler

from ..graph.errors import ExciseError
from ..graph.workspace import Workspace
from .notifications.outbox import deliver
from .options import LifecycleOptions
from .schedule.tick import tick

logger = logging.getLogger("excise")

Workspaces = Callable[[], Iterable[Workspace]]
_OUTBOX_SECONDS = 5


def start_scheduler(workspaces: Workspaces, options: LifecycleOptions) -> Callable[[], None]:
    """Returns the function that stops it, which waits for a removal that is under way."""
    # A run that overlaps the last is skipped on purpose, and APScheduler would warn of each.
    quiet = logging.getLogger("excise.scheduler")
    quiet.setLevel(logging.ERROR)
    scheduler = BackgroundScheduler(timezone=UTC, logger=quiet, job_defaults={"misfire_grace_time": None})
    # Two jobs, so that a slow endpoint delays no removal, and a long removal no message.
    for job, seconds in (
        (partial(tick, send=False), options.tick_seconds),
        (deliver, min(_OUTBOX_SECONDS, options.tick_seconds)),
    ):
        arguments = (job, workspaces, options)
        scheduler.add_job(_in_each, "interval", arguments, seconds=seconds, next_run_time=datetime.now(UTC))
    scheduler.start()
    return scheduler.shutdown


def _in_each(
    job: Callable[[Workspace, LifecycleOptions], object], workspaces: Workspaces, options: LifecycleOptions
) -> None:
    for workspace in workspaces():
        try:
            job(workspace, options)
        except ExciseError as error:
            logger.warning("Scheduled work in %s will be tried again: %s", workspace.name, error)
        except Exception:
            logger.exception("Scheduled work in %s failed", workspace.name)
