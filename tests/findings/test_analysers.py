import shutil
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parent / "fixtures"
ESLINT = [
    ("eslint/no-unused-vars", "HIGH", "DEAD_CODE", "src/index.js", 3),
    ("eslint/no-var", "MEDIUM", "LEGACY", "src/index.js", 3),
]
EXPECTED = {
    "eslint.json": ESLINT,
    "eslint.sarif": ESLINT,
    "ruff.json": [
        ("ruff/F401", "MEDIUM", "DEAD_CODE", "report.py", 1),
        ("ruff/UP006", "MEDIUM", "LEGACY", "report.py", 4),
    ],
    "ruff.sarif": [
        ("ruff/F401", "HIGH", "DEAD_CODE", "report.py", 1),
        ("ruff/UP006", "HIGH", "LEGACY", "report.py", 4),
    ],
    "knip.json": [
        ("knip/files", "HIGH", "DEAD_CODE", "src/banner.js", None),
        ("knip/dependencies", "HIGH", "DEAD_CODE", "package.json", 1),
        ("knip/exports", "HIGH", "DEAD_CODE", "src/cart.js", 5),
    ],
    "dependency-cruiser.json": [
        ("dependency-cruiser/no-circular", "CRITICAL", "ARCHITECTURE", "src/cart.js", None),
        ("dependency-cruiser/no-orphans", "HIGH", "ARCHITECTURE", "src/banner.js", None),
    ],
}


@pytest.fixture(autouse=True)
def shop(root):
    shutil.copytree(FIXTURES / "shop", root, dirs_exist_ok=True)


def listed(excise, rule):
    rows = excise(f"findings --rule {rule} --json")["nodes"]
    return [(f["rule"], f["severity"], f["category"], f["location"]["path"], f["location"]["line"]) for f in rows]


@pytest.mark.parametrize("name", EXPECTED)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_real_report_lands_on_the_files_and_replaces_the_last(excise, root, name, encoding):
    (root.parent / name).write_text((FIXTURES / "reports" / name).read_text("utf-8"), encoding)
    excise(f"import-findings ../{name}")
    done = excise(f"import-findings ../{name} --json")
    assert done["unknownPaths"] == []
    assert listed(excise, done["tools"][0]) == EXPECTED[name]


def test_excises_own_rules_agree_with_the_tools(excise):
    assert [row[3] for row in listed(excise, "dead")] == ["src/banner.js"]
    assert [row[3] for row in listed(excise, "unused-package")] == ["package.json"]
    assert "src/cart.js, src/price.js" in excise("findings src --rule cycle")
    assert "crew:src/price.js" in excise("hotspots")
    assert "in all" in excise("findings --count --severity high")


@pytest.mark.parametrize(
    "text",
    ["", "{", "{}", "3", "[1]", "[]", '{"runs": [{}]}', '{"issues": [{"file": "no.js", "types": [{"name": "T"}]}]}'],
)
def test_anything_else_is_refused(excise, root, text):
    (root.parent / "report.json").write_text(text)
    assert "error: " in excise("import-findings ../report.json", 2)


def test_a_clean_run_clears_the_tools_findings(excise, root):
    shutil.copy(FIXTURES / "reports/ruff.json", root.parent)
    excise("import-findings ../ruff.json")
    (root.parent / "ruff.json").write_text("[]")
    excise("import-findings ../ruff.json --tool ruff")
    assert listed(excise, "ruff") == []
