"""The report on examples/payroll, through the real command line."""

import json
import shlex
import shutil
from pathlib import Path

from support.processes import run_excise

EXAMPLE = Path(__file__).parents[2] / "examples/payroll"


def test_the_payroll_example(embedded_environment, tmp_path):
    root = shutil.copytree(EXAMPLE, tmp_path / "payroll")

    def excise(*arguments, **options):
        done = run_excise(embedded_environment, *arguments, cwd=root, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    figures = json.loads(excise("report", "tax", "--replacement", "tax-next", "--json"))
    assert figures["recommendation"]["advice"] == "DEPRECATE"
    assert figures["business"]["revenueStopped"] == 120_000 + 480_000 + 950_000
    assert figures["data"]["foreignKeys"] == ["payroll/schema.sql:4"]
    assert [(row["name"], row["uncovered"]) for row in figures["alternatives"]] == [("tax-next", ["paper-forms"])]
    paths = [(path["dependent"], path["owners"], path["hours"]) for path in figures["mitigation"]["paths"]]
    assert paths[0] == ("payroll", ["@example/pay"], 24)

    excise(*shlex.split(figures["recommendation"]["command"])[1:], input="tax\n")
    document = excise("report", "tax")
    assert "- It is already being retired.\n" in document
    assert "| Monthly pay run | critical process | payroll breaks |\n" in document
    assert "| Affected users | unknown |\n" in document
