"""Arithmetic on stored times, which are ISO 8601 text in UTC."""

from datetime import datetime, timedelta

from ..graph.workspace import Workspace, stamp


def now_of(workspace: Workspace) -> str:
    return stamp(workspace.now())


def days_after(moment: str, days: float) -> str:
    return stamp(datetime.fromisoformat(moment) + timedelta(days=days))


def days_between(start: str, end: str) -> float:
    return (datetime.fromisoformat(end) - datetime.fromisoformat(start)) / timedelta(days=1)


def day_of(moment: str) -> str:
    return moment[:10]
