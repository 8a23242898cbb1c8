"""Usage and retirement."""

import typer

from . import deprecation, phase_out, report, schedule, usage

app = typer.Typer()
app.add_typer(report.app)
app.add_typer(deprecation.top)
app.add_typer(schedule.top)
app.add_typer(deprecation.app, name="deprecation")
app.add_typer(phase_out.app, name="phase-out")
app.add_typer(usage.app, name="usage")
app.add_typer(schedule.outbox, name="outbox")
