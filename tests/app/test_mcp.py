"""The SDK's own client drives the real `excise mcp` process."""

import asyncio
import json
import subprocess

import pytest
from mcp import Client, StdioServerParameters

from support.processes import EXCISE

READING = ["search", "impact", "why", "findings", "plan_removal"]
PILOT = ".claude/agents/pilot.md"
FILES = {
    PILOT: "---\nname: pilot\ndescription: Flies.\n---\nFly the route.\n",
    ".claude/agents/scribe.md": "---\nname: scribe\ndescription: Writes.\n---\nKeep the log.\n",
    ".claude/commands/fly.md": f"Load {PILOT} and follow it.\n",
    "README.md": "# Crew\n\n- [scribe](.claude/agents/scribe.md)\n- Others to come\n",
}


@pytest.fixture
def root(tmp_path):
    for path, text in FILES.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run(["git", *arguments], cwd=tmp_path, check=True)
    return tmp_path


class Agent:
    def __init__(self, client):
        self.client = client

    async def tools(self):
        return [tool.name for tool in (await self.client.list_tools()).tools]

    async def __call__(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        return json.loads(result.content[0].text)

    async def refused(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error, result.content
        return result.content[0].text


def drive(conversation, environment, folder, *arguments):
    server = StdioServerParameters(
        command=EXCISE[0], args=[*EXCISE[1:], "mcp", *arguments], env=environment, cwd=folder
    )

    async def run():
        async with Client(server) as client:
            await conversation(Agent(client))

    asyncio.run(run())


def test_an_agent_reads_what_is_on_disk_now(root, embedded_environment):
    async def conversation(agent):
        assert await agent.tools() == READING
        assert "Unknown tool" in await agent.refused("remove", targets=["scribe"], confirm=["scribe"])
        assert [node["name"] for node in (await agent("search", kind="AGENT"))["nodes"]] == ["pilot", "scribe"]
        assert "Did you mean pilot" in await agent.refused("impact", targets=["pilto"])
        impact = await agent("impact", targets=["pilot"])
        assert (impact["risk"]["level"], impact["counts"]["breaks"]) == ("HIGH", 1)
        assert impact["references"] == [f".claude/commands/fly.md:1 CRITICAL EXACT: Load {PILOT} and follow it."]
        assert "cut" not in impact
        assert "fly.md:1" in (await agent("why", source="fly", target="pilot"))["chain"][0]
        assert await agent("why", source="scribe", target="pilot") == {"reaches": False}

        for number in range(24):
            (root / f".claude/commands/trip{number}.md").write_text(FILES[".claude/commands/fly.md"])
        first, same = await asyncio.gather(*(agent("impact", targets=["pilot"]) for _ in range(2)))
        assert first == same
        assert first["cut"] == ["affected: 20 of 25 shown", "references: 20 of 25 shown"]
        rest = await agent("impact", targets=["pilot"], after=first["next"])
        assert len({row["id"] for row in first["affected"] + rest["affected"]}) == 25
        plan = await agent("plan_removal", targets=["pilot"], mode="HARD", limit=3)
        assert "edits: 3 of 25 shown" in plan["cut"]
        assert plan["diff"].endswith("more characters]")
        assert (root / PILOT).exists()

        (root / PILOT).unlink()
        assert (await agent("findings", rules=["broken-reference"]))["total"] == 25

    drive(conversation, embedded_environment, root)


def test_outside_a_repository_nothing_reads_as_clean(tmp_path, embedded_environment):
    async def conversation(agent):
        assert "There is no repository here" in await agent.refused("findings")

    drive(conversation, embedded_environment, tmp_path)


def test_removal_passes_the_same_rules(root, embedded_environment, embedded_api):
    async def conversation(agent):
        async def request(name):
            plan = await agent("plan_removal", targets=[name], mode="HARD")
            return {"targets": [name], "mode": "HARD", "confirm": [name], "plan_id": plan["plan_id"], "reason": "Idle"}

        assert await agent.tools() == [*READING, "remove", "restore"]
        needed, spare = await request("pilot"), await request("scribe")
        assert "BLOCKED" in await agent.refused("remove", **needed)
        assert "no argument 'force'" in await agent.refused("remove", **needed, force=True)
        assert "no argument 'dry_run'" in await agent.refused("remove", **spare, dry_run=True)
        assert "CONFIRMATION_MISMATCH" in await agent.refused("remove", **spare | {"confirm": ["Scribe"]})
        assert "STALE_PLAN" in await agent.refused("remove", **spare | {"plan_id": needed["plan_id"]})
        assert {path: (root / path).read_text() for path in FILES} == FILES

        removal = await agent("remove", **spare)
        assert removal["status"] == "DONE"
        assert not (root / ".claude/agents/scribe.md").exists()
        assert "scribe" not in (root / "README.md").read_text()
        assert (await agent("restore", removal_id=removal["id"]))["status"] == "RESTORED"
        assert {path: (root / path).read_text() for path in FILES} == FILES

    drive(conversation, embedded_environment, root.parent, str(root), "--allow-removal")
    assert embedded_api("{ removals { nodes { actor } } }")["removals"]["nodes"][0]["actor"].endswith(" (mcp)")
