"""Phasing a node out by feature, and the states of features."""

from typing import Annotated

import strawberry

from ...lifecycle.phase_out import records
from ...lifecycle.phase_out.planning import feature_standing, feature_standings
from ...lifecycle.process import Progress
from ...schema.context import Info
from ...schema.inputs import Reason
from ...schema.lifecycle.phase_out import FeatureStatus, PhaseOut, feature_status_of, phase_out_of
from ...schema.paging import After, Connection, First, page
from ..operations import Operations
from .deprecation import Force, Ref

operations = Operations()

Features = Annotated[list[str] | None, strawberry.argument(description="Only these. By default, all.")]


@operations.query()
def phase_out(info: Info, ref: Ref) -> PhaseOut:
    """One phase-out; of a node, the latest."""
    return phase_out_of(info.context, records.find_phase_out(info.context.workspace, ref))


@operations.query()
def phase_outs(
    info: Info, status: Progress | None = None, first: First = 50, after: After = None
) -> Connection[PhaseOut]:
    """Newest first."""
    rows = [row for row in records.phase_outs(info.context.workspace) if status in (None, row.status)]
    return page(info.context, rows, first, after, lambda row: phase_out_of(info.context, row))


@operations.query()
def phase_out_plan(info: Info, ref: str, features: Features = None) -> PhaseOut:
    """What `startPhaseOut` would begin. Nothing is stored."""
    from ...lifecycle.phase_out import controls

    context = info.context
    return phase_out_of(
        context, controls.plan_phase_out(context.workspace, context.options, ref, features, context.caller)
    )


@operations.query()
def features(info: Info, ref: str, first: First = 50, after: After = None) -> Connection[FeatureStatus]:
    """The state of each of a node's features, by name."""
    rows = sorted(feature_standings(info.context.workspace, ref).values())
    return page(info.context, rows, first, after, feature_status_of)


@operations.query()
def feature(info: Info, ref: str, name: str) -> FeatureStatus:
    """The state of one feature, for a running system to act on."""
    return feature_status_of(feature_standing(info.context.workspace, ref, name))


@operations.mutation(destructive=True)
def start_phase_out(
    info: Info,
    ref: str,
    confirm: Annotated[str, strawberry.argument(description="The node's exact name or id.")],
    features: Features = None,
    reason: Reason = None,
) -> PhaseOut:
    """Starts to retire a node's features, the least important first. The node itself stays."""
    from ...lifecycle.phase_out import controls

    context = info.context
    return phase_out_of(
        context, controls.start(context.workspace, context.options, ref, confirm, features, context.caller, reason)
    )


@operations.mutation()
def pause_phase_out(info: Info, ref: Ref, reason: Reason = None) -> PhaseOut:
    """Stops its clock."""
    from ...lifecycle.phase_out import controls

    return phase_out_of(info.context, controls.pause(info.context.workspace, ref, info.context.caller, reason))


@operations.mutation()
def resume_phase_out(info: Info, ref: Ref, reason: Reason = None) -> PhaseOut:
    """Starts its clock again. A step that failed is then tried again."""
    from ...lifecycle.phase_out import controls

    return phase_out_of(info.context, controls.resume(info.context.workspace, ref, info.context.caller, reason))


@operations.mutation()
def extend_phase_out(info: Info, ref: Ref, days: float, reason: Reason = None) -> PhaseOut:
    """Puts off its next step, and all that follow."""
    from ...lifecycle.phase_out import controls

    context = info.context
    return phase_out_of(context, controls.extend(context.workspace, ref, days, context.caller, reason))


@operations.mutation(destructive=True)
def advance_phase_out(info: Info, ref: Ref, reason: Reason = None, force: Force = False) -> PhaseOut:
    """Takes its next step. Before that is due, it takes an admin."""
    from ...lifecycle.phase_out import controls

    context = info.context
    return phase_out_of(
        context, controls.advance(context.workspace, context.options, ref, context.caller, reason, force)
    )


@operations.mutation(destructive=True)
def cancel_phase_out(info: Info, ref: Ref, reason: Reason = None) -> PhaseOut:
    """Makes its features active again, also after its last step."""
    from ...lifecycle.phase_out import controls

    context = info.context
    return phase_out_of(context, controls.cancel(context.workspace, context.options, ref, context.caller, reason))
