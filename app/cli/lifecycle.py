"""Usage and retirement."""

import typer

from . import lifecycle_deprecation, lifecycle_phase_out, lifecycle_schedule, lifecycle_usage

app = typer.Typer()
app.add_typer(lifecycle_deprecation.top)
app.add_typer(lifecycle_schedule.top)
app.add_typer(lifecycle_deprecation.app, name="deprecation")
app.add_typer(lifecycle_phase_out.app, name="phase-out")
app.add_typer(lifecycle_usage.app, name="usage")
app.add_typer(lifecycle_schedule.outbox, name="outbox")
