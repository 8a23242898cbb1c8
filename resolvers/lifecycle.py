"""Usage, deprecation, phase-out and notifications."""

from . import lifecycle_deprecation, lifecycle_outbox, lifecycle_phase_out, lifecycle_schedule, lifecycle_usage
from .operations import Operations

operations = Operations()
for part in (lifecycle_usage, lifecycle_deprecation, lifecycle_phase_out, lifecycle_schedule, lifecycle_outbox):
    operations.queries += part.operations.queries
    operations.mutations += part.operations.mutations
    operations.subscriptions += part.operations.subscriptions
