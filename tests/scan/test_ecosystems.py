"""Each family of components, in a miniature repository."""


def agent(name, body="", more=""):
    return f"---\nname: {name}\ndescription: Does: its job\n{more}---\n{body}\n"


def test_claude_plugin(scan):
    hooks = '{"hooks": {"Stop": [{"hooks": [\n{"command": "sh \\"${CLAUDE_PLUGIN_ROOT}/bin/tidy.sh\\""}\n]}]}}'
    found = scan(
        {
            ".claude-plugin/marketplace.json": """
                {"plugins": [
                  {"name": "ops", "source": "./plugins/ops"},
                  {"name": "bare", "source": "./plugins/bare"},
                  {"name": "far", "source": {"source": "github", "repo": "a/b", "path": "plugins/far"}}
                ]}""",
            ".claude/settings.json": '{"enabledPlugins": {"ops@market": true}}',
            "plugins/bare/commands/go.md": "Go.",
            "plugins/ops/.claude-plugin/plugin.json": '{"name": "ops", "agents": ["./agents/pilot.md"]}',
            "plugins/ops/.cursor-plugin/plugin.json": '{"name": "ops"}',
            "plugins/ops/.mcp.json": '{"mcpServers": {\n"maps": {"command": "npx"}\n}}',
            "plugins/ops/hooks/hooks.json": hooks,
            "plugins/ops/bin/tidy.sh": "",
            "plugins/ops/agents/pilot.md": agent("pilot", more="skills: audit\ntools: mcp__maps__find\n"),
            "plugins/ops/skills/audit/SKILL.md": agent("Stock Audit", "Run ${CLAUDE_SKILL_DIR}/count.py"),
            "plugins/ops/skills/audit/count.py": "",
            "plugins/ops/commands/fleet/ship.md": 'Task(subagent_type="ops:pilot")\nSkill(skill="audit")\n/bare:go',
        }
    )
    ops = "plugins/ops/"
    assert found.components == {
        ".claude-plugin/marketplace.json#bare": ("CAPSULE", "plugin", "bare"),
        "plugins/bare/commands/go.md": ("WORKFLOW", "command", "go"),
        ops + ".claude-plugin/plugin.json": ("CAPSULE", "plugin", "ops"),
        ops + ".mcp.json#maps": ("CAPSULE", "mcp-server", "maps"),
        ops + "hooks/hooks.json#Stop:tidy": ("WORKFLOW", "hook", "Stop:tidy"),
        ops + "agents/pilot.md": ("AGENT", "agent", "pilot"),
        ops + "skills/audit/SKILL.md": ("CAPSULE", "skill", "audit"),
        ops + "commands/fleet/ship.md": ("WORKFLOW", "command", "ship"),
    }
    assert found.nodes[ops + "skills/audit/count.py"].parent == f"r:{ops}skills/audit/SKILL.md"
    assert found.nodes[ops + "skills/audit/SKILL.md"].parent == f"r:{ops}.claude-plugin/plugin.json"
    assert {"fleet:ship", "ops:fleet:ship", "fleet-ship"} <= set(found.nodes[ops + "commands/fleet/ship.md"].aliases)
    assert found.needs(ops + "commands/fleet/ship.md") == {
        ops + "agents/pilot.md": "CRITICAL",
        ops + "skills/audit/SKILL.md": "CRITICAL",
        "plugins/bare/commands/go.md": "IMPORTANT",
    }
    assert found.needs(ops + "agents/pilot.md") == {
        ops + "skills/audit/SKILL.md": "IMPORTANT",
        ops + ".mcp.json#maps": "IMPORTANT",
    }
    assert found.needs(ops + "hooks/hooks.json#Stop:tidy") == {ops + "bin/tidy.sh": "CRITICAL"}
    assert found.needs(ops + "skills/audit/SKILL.md") == {ops + "skills/audit/count.py": "CRITICAL"}
    for registry in (".claude/settings.json", ".claude-plugin/marketplace.json"):
        assert found.needs(registry) == {ops + ".claude-plugin/plugin.json": "OPTIONAL"}
    assert found.broken == []


def test_copilot(scan):
    found = scan(
        {
            ".github/agents/pilot.agent.md": agent("Flight Planner"),
            ".github/agents/clerk.md": agent(
                "clerk", more="handoffs:\n  - {label: a, agent: Flight Planner}\n  - {label: b, agent: agent}\n"
            ),
            ".github/prompts/plan.prompt.md": "---\nagent: pilot\n---\n#file:../agents/clerk.md",
            ".github/instructions/python.instructions.md": "Use `python`.",
        }
    )
    assert found.found(".github/agents/clerk.md", "form", "severity") == [
        ("Flight Planner", ".github/agents/pilot.agent.md", "entry", "IMPORTANT")
    ]
    assert found.found(".github/prompts/plan.prompt.md", "form", "severity") == [
        ("pilot", ".github/agents/pilot.agent.md", "field", "CRITICAL"),
        ("../agents/clerk.md", ".github/agents/clerk.md", "include", "CRITICAL"),
    ]
    assert found.nodes[".github/instructions/python.instructions.md"].entry_point


def test_bmad4_packs_shadow_the_core_and_fall_back_on_it(scan):
    pilot = """
        ```yaml
        agent: {id: pilot, name: Nora}
        commands:
          - check: run task audit-stock.md
        dependencies:
          tasks:
            - audit-stock.md
            - make-doc
            - gone.md
        ```"""
    own, bare = "expansion-packs/own/", "expansion-packs/bare/"
    found = scan(
        {
            "bmad-core/core-config.yaml": "a: b",
            "bmad-core/tasks/audit-stock.md": "Execute {root}/tasks/make-doc",
            "common/tasks/make-doc.md": "",
            own + "config.yaml": "name: own",
            own + "tasks/audit-stock.md": "",
            own + "agents/pilot.md": pilot,
            own + "agent-teams/all.yaml": "agents: [pilot, '*']",
            own + "workflows/fly.yaml": "workflow:\n  sequence:\n    - agent: pilot/various\n",
            bare + "config.yaml": "name: bare",
            bare + "agents/pilot.md": pilot,
        }
    )
    shared = {"common/tasks/make-doc.md": "IMPORTANT"}
    assert found.needs(own + "agents/pilot.md") == {own + "tasks/audit-stock.md": "IMPORTANT"} | shared
    assert found.needs(bare + "agents/pilot.md") == {"bmad-core/tasks/audit-stock.md": "IMPORTANT"} | shared
    assert found.needs("bmad-core/tasks/audit-stock.md") == {"common/tasks/make-doc.md": "CRITICAL"}
    assert found.needs(own + "agent-teams/all.yaml") == {own + "agents/pilot.md": "OPTIONAL"}
    assert found.needs(own + "workflows/fly.yaml") == {own + "agents/pilot.md": "CRITICAL"}
    assert found.broken == [(bare + "agents/pilot.md", "gone.md"), (own + "agents/pilot.md", "gone.md")]


def test_bmad6_source_layout_answers_to_installed_paths(scan):
    flow, pilot = "src/ops/workflows/stock-status/workflow.yaml", "src/ops/agents/pilot.agent.yaml"
    found = scan(
        {
            "src/ops/module.yaml": "code: ops",
            pilot: """
                agent:
                  metadata: {name: Nora, title: Flight Planner}
                  menu:
                    - trigger: AU
                      workflow: "{project-root}/_bmad/ops/workflows/stock-status/workflow.yaml"
                    - trigger: GO
                      exec: "{project-root}/_bmad/ops/workflows/gone/workflow.md"
                    - trigger: XT
                      exec: "{project-root}/_bmad/unshipped/workflows/a/workflow.md"
                """,
            flow: """
                name: stock-status
                config_source: "{project-root}/_bmad/ops/config.yaml"
                installed_path: "{project-root}/_bmad/ops/workflows/stock-status"
                rules: "{installed_path}/rules.md"
                report: "{output_folder}/stock-status.yaml"
                """,
            "src/ops/workflows/stock-status/rules.md": "",
            "src/ops/help.csv": 'name;file;agent\r\n"Stock\r\nStatus";'
            "_bmad/ops/workflows/stock-status/workflow.yaml;pilot\r\n",
            ".claude/commands/bmad-agent-ops-pilot.md": "Load {project-root}/_bmad/ops/agents/pilot.md",
            "docs/use.md": "Type /bmad-ops-stock-status or ask Nora.\nIt writes `stock-status.yaml`.",
        }
    )
    assert found.needs(pilot) == {flow: "IMPORTANT"}
    assert found.found(flow, "outcome") == [
        ("{project-root}/_bmad/ops/config.yaml", None, "INSTALL_TIME"),
        ("{installed_path}/rules.md", "src/ops/workflows/stock-status/rules.md", "RESOLVED"),
    ]
    assert [each[1:] for each in found.found("src/ops/help.csv", "form", "line")] == [
        (flow, "row", 3),
        (pilot, "cell", 3),
    ]
    assert found.nodes[".claude/commands/bmad-agent-ops-pilot.md"].subkind == "launcher"
    assert found.needs(".claude/commands/bmad-agent-ops-pilot.md") == {pilot: "CRITICAL"}
    assert found.found("docs/use.md", "confidence") == [
        ("bmad-ops-stock-status", flow, "LIKELY"),
        ("Nora", pilot, "POSSIBLE"),
    ]
    assert found.broken == [(pilot, "{project-root}/_bmad/ops/workflows/gone/workflow.md")]


def test_agent_packaged_as_a_skill(scan):
    found = scan(
        {
            "skills/kit-agent-pilot/SKILL.md": "",
            "skills/kit-agent-pilot/customize.toml": '[agent]\nname = "Né"\n'
            '[[agent.menu]]\ncode = "AU"\nskill = "audit"\n',
            "skills/audit/SKILL.md": "",
            "README.md": "Ask Né, or type `AU`.",
        }
    )
    assert found.found("skills/kit-agent-pilot/customize.toml", "form") == [("audit", "skills/audit/SKILL.md", "entry")]
    assert found.found("README.md") == [("Né", "skills/kit-agent-pilot/SKILL.md"), ("AU", "skills/audit/SKILL.md")]


def test_crewai_names_hold_within_one_crew(scan):
    crew = {
        "config/agents.yaml": "pilot:\n  role: Flies\n\n# The clerk.\nclerk:\n  role: Files\n",
        "config/tasks.yaml": "audit:\n  expected_output: x\n  agent: pilot\n",
        "crew.py": "import crewai\nclass C:\n    @agent\n"
        "    def clerk(self):\n        return self.agents_config['clerk']\n",
    }
    found = scan({f"{name}/{path}": text for name in "ab" for path, text in crew.items()})
    assert found.nodes["a/config/agents.yaml#pilot"].lines == (1, 2)
    assert found.nodes["a/config/agents.yaml#clerk"].lines == (5, 6)
    assert found.needs("b/config/tasks.yaml#audit") == {"b/config/agents.yaml#pilot": "CRITICAL"}
    assert found.needs("a/crew.py") == {"a/config/agents.yaml#clerk": "CRITICAL"}


def test_github_actions(scan):
    found = scan(
        {
            ".github/actions/setup/action.yml": "name: Setup",
            ".github/workflows/build.yml": "name: Build it",
            ".github/workflows/ship.yml": """
                on:
                  workflow_run: {workflows: [Build it]}
                  push: {paths: [bin/notes.txt]}
                jobs:
                  go:
                    steps:
                      - uses: ./.github/actions/setup
                      - uses: ./.github/actions/gone
                      - uses: actions/checkout@v4
                      - run: bin/release --now
                """,
            "bin/release": "#!/bin/sh",
            "bin/notes.txt": "",
        }
    )
    assert found.needs(".github/workflows/ship.yml") == {
        ".github/workflows/build.yml": "CRITICAL",
        ".github/actions/setup/action.yml": "CRITICAL",
        "bin/release": "CRITICAL",
        "bin/notes.txt": "OPTIONAL",
    }
    assert found.broken == [(".github/workflows/ship.yml", "./.github/actions/gone")]
