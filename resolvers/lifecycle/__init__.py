"""Usage, deprecation, phase-out, notifications and the impact report."""

from ..operations import Operations
from . import deprecation, outbox, phase_out, report, schedule, usage

operations = Operations()
for part in (usage, deprecation, phase_out, schedule, outbox, report):
    operations.queries += part.operations.queries
    operations.mutations += part.operations.mutations
    operations.subscriptions += part.operations.subscriptions
