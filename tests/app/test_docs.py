"""The manual's examples run, and its tables match the product."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from random import Random

import neo4j as driver_package
import pytest
import typer

from excise.app.cli.main import app
from excise.app.cli.session import EXIT_CODES
from excise.app.settings import Settings
from excise.resolvers.root import checked_document
from support.graphs import commit, random_rows
from support.processes import TOKEN, serving

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def text(page):
    return (ROOT / "docs" / page).read_text()


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text(page), re.S | re.M)


def run_script(command, environment, folder):
    environment = environment | {"PATH": f"{Path(sys.executable).parent}:{environment['PATH']}"}
    done = subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_links_lead_somewhere():
    for page in PAGES:
        prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", page.read_text(), flags=re.S | re.M)
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            linked = page.parent / target if target else page
            assert linked.exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M)
                assert anchor in {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}, (page, anchor)


def test_every_graphql_example_is_valid():
    examples = [(page.name, block) for page in PAGES for block in blocks(page, "graphql")]
    assert len(examples) > 2
    assert [(name, errors) for name, block in examples if (errors := checked_document(block)[1])] == []


def test_every_setting_command_and_exit_code_is_listed():
    assert set(re.findall(r"^\| `(\w+)` \|", text("settings.md"), re.M)) == set(Settings.model_fields)
    listed = re.findall(r"`([a-z4-]+)`", "".join(re.findall(r"^\| `[a-z].*?\|", text("cli.md"), re.M)))
    assert set(listed) == set(typer.main.get_command(app).commands)
    codes = dict(re.findall(r"^\| `([A-Z_]+)` \|.*\| (\d) \|$", text("api.md"), re.M))
    assert codes == {code: str(number) for code, number in EXIT_CODES.items()} | {"INTERNAL": "1"}


def test_the_tour(embedded_environment, tmp_path):
    repository = Path(shutil.copytree(ROOT / "examples/agents", tmp_path / "agents"))
    output = run_script(["sh", "-ec", "".join(blocks("tour.md", "sh"))], embedded_environment, repository)
    assert "breaks refund (command)  plugins/helpdesk/commands/refund.md:5" in output
    assert "hard-removal" in output
    assert subprocess.run(["diff", "-r", ROOT / "examples/agents", repository]).returncode == 0


def test_the_api_examples_on_a_copy_of_the_example(embedded_environment, tmp_path):
    example = ROOT / "examples/agents"
    before = {path: path.stat().st_ctime_ns for path in example.rglob("*")}
    with serving(embedded_environment, tmp_path, "--copy", example) as server:
        environment = embedded_environment | {"EXCISE_URL": server.url, "EXCISE_TOKEN": TOKEN}
        assert '"breaks":1' in run_script(["sh", "-ec", *blocks("api.md", "sh")], environment, tmp_path)
        assert "RESTORED" in run_script([sys.executable, "-c", *blocks("api.md", "python")], environment, tmp_path)
        *_, impact = map(server, blocks("api.md", "graphql"))
        assert "billing" in [row["node"]["name"] for row in impact["impact"]["affected"]["nodes"]]
    assert {path: path.stat().st_ctime_ns for path in example.rglob("*")} == before


@pytest.mark.parametrize("settings", ["neo4j"], indirect=True)
def test_cypher_counts_what_the_api_counts(api, neo4j):
    rows = random_rows(Random(2), 60)
    commit(api.workspace, rows)
    breaks, *others = blocks("neo4j.md", "cypher")
    with driver_package.GraphDatabase.driver(neo4j.uri, auth=(neo4j.user, neo4j.password)) as driver:

        def run(cypher, id_):
            return driver.execute_query(cypher, workspace=api.workspace.name, id=id_).records

        query = "query ($id: String!) { impact(targets: [$id]) { counts { breaks } } }"
        expected = [api(query, id=node.id)["impact"]["counts"]["breaks"] for node in rows.nodes]
        assert [run(breaks, node.id)[0]["breaks"] for node in rows.nodes] == expected
        assert max(expected) > 5
        assert [len(run(cypher, rows.nodes[0].id)) for cypher in others] == [10, 0, 1]
