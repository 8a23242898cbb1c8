"""A dated plan for retiring it, and the phases that decide its last day."""

import math
from datetime import date, timedelta
from typing import NamedTuple

from ...graph.topology.risk import counted
from ..options import MAX_DAYS, LifecycleOptions
from .records import RemovalTimeline, TimelinePhase

PLANNING_DAYS, PREPARATION_DAYS, HARD_REMOVAL_DAYS = 14, 30, 7
SHORTEST_MIGRATION, LONGEST_MIGRATION = 14, 180
_HOURS_A_WEEK = 40


class _Task(NamedTuple):
    name: str
    days: int
    after: list[str]
    basis: str
    activities: list[str]


def plan_timeline(
    today: date, users: int | None, busiest_hours: tuple[float, float], options: LifecycleOptions
) -> RemovalTimeline:
    """`busiest_hours` is the least and the most migration work of the busiest owner. The dates assume the least."""
    tasks = _tasks(users, *busiest_hours, options)
    starts: dict[str, int] = {}
    ends: dict[str, int] = {}
    for task in tasks:
        starts[task.name] = max((ends[name] for name in task.after), default=0)
        ends[task.name] = starts[task.name] + task.days
    total = ends[tasks[-1].name]
    latest_ends = dict.fromkeys(ends, total)
    for task in reversed(tasks):
        for name in task.after:
            latest_ends[name] = min(latest_ends[name], latest_ends[task.name] - task.days)
    phases = [
        TimelinePhase(
            **task._asdict(),
            start=today + timedelta(days=starts[task.name]),
            end=today + timedelta(days=ends[task.name]),
            slack_days=latest_ends[task.name] - ends[task.name],
        )
        for task in tasks
    ]
    return RemovalTimeline(
        phases=phases,
        total_days=total,
        critical_path=[phase.name for phase in phases if not phase.slack_days],
        deprecation_days=options.announcement_days + options.warning_days + options.migration_days + options.grace_days,
    )


def _tasks(users: int | None, hours: float, most_hours: float, options: LifecycleOptions) -> list[_Task]:
    """Each follows those that it waits for."""
    planning = _Task("Planning", PLANNING_DAYS, [], "fixed", ["agree on the alternative", "tell owners and users"])
    preparation = _Task(
        "Preparation", PREPARATION_DAYS, [planning.name], "fixed", ["set up the alternative", "rehearse a migration"]
    )
    days, basis = _migration_days(users, options)
    migrations = [_Task("User migration", days, [preparation.name], basis, ["move the users", "watch usage fall"])]
    if hours:
        days = min(MAX_DAYS, math.ceil(7 * hours / _HOURS_A_WEEK))
        basis = f"the busiest owner's {hours:,g} h, at {_HOURS_A_WEEK} h a week"
        basis += f"; up to {most_hours:,.0f} h, as owners are unknown" if most_hours > hours else ""
        migrations.append(_Task("Dependent migration", days, [preparation.name], basis, ["follow the migration paths"]))
    soft = _Task(
        "Soft removal",
        math.ceil(options.grace_days),
        [task.name for task in migrations],
        "the grace period",
        ["refuse new dependents", "send the final warning"],
    )
    hard = _Task("Hard removal", HARD_REMOVAL_DAYS, [soft.name], "fixed", ["back up", "delete", "clean up references"])
    return [planning, preparation, *migrations, soft, hard]


def _migration_days(users: int | None, options: LifecycleOptions) -> tuple[int, str]:
    if users is None:
        return math.ceil(options.migration_days), "users unknown, so a deprecation's migration phase"
    days = min(LONGEST_MIGRATION, SHORTEST_MIGRATION + math.ceil(users / options.users_per_day))
    scaled = f"{SHORTEST_MIGRATION} days + {counted(users, 'user')} at {options.users_per_day} a day"
    return days, scaled + (f", at most {LONGEST_MIGRATION}" if days == LONGEST_MIGRATION else "")
