"""Interrupts an operation at each of its steps, and checks that the next start finds it wholly before or after."""

import itertools
from collections import Counter

from excise.removal.records import list_removals
from excise.removal.undo.recovery import recover
from support.crashes import Child
from support.removals import graph, tree


def restarted(project):
    """The state after what every start does."""
    notes = recover(project.workspace, project.options)
    project.scan()
    home = project.options.home
    assert [
        path
        for name in ("journals", "running", "copies")
        for path in home.glob(f"{name}/*/*")
        if path.suffix != ".partial"
    ] == [], notes
    assert "RUNNING" not in {removal.status for removal in list_removals(project.workspace)}
    return tree(project.root, times=False), graph(project.workspace)


def sweep(project, settings, operation, argument, fault, forward, back, steps=None):
    """`forward` and `back` lead from the state before to the state after, and back. Counts where the steps end."""
    before = restarted(project)
    forward()
    after = restarted(project)
    back()
    assert restarted(project) == before != after
    ends, quiet = Counter(), 0
    for step in itertools.count() if steps is None else steps:
        outcome = Child(settings, operation, argument(), fault, step).outcome()
        state = restarted(project)
        assert outcome != "CRASHED", step
        assert state in (before, after), step
        assert outcome != "DONE" or state == after, step
        ends["after" if state == after else "before"] += 1
        if state == after:
            back()
        # A fault that is survived gives DONE too, so only a run of them shows that the steps have run out.
        quiet = quiet + 1 if outcome == "DONE" else 0
        if steps is None and quiet > (0 if fault.__name__ == "killed" else 8):
            break
    return ends


def newest(project):
    """The removal that stands."""
    return next(removal.id for removal in list_removals(project.workspace) if removal.status == "DONE")
