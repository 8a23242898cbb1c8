"""The values of `Reference.form`. A reference's token spans only the written path or name, never quotes or brackets."""

from enum import StrEnum


class Form(StrEnum):
    # In running text, a script or a comment. The token is a path, with its placeholder but without any "#anchor".
    PATH = "path"  # Load {project-root}/agents/pilot.md
    INCLUDE = "include"  # @./rules/tone.md, #file:a.md, {{#runtime-import a.md}}; the token leaves out "@" or "#file:"
    LINK = "link"  # [pilot](../pilot.md), href="…", a URL into the same repository (the token is its path part)
    SHELL = "shell"  # python3 scripts/go.py, in a script, a fence or a `run:` step
    LISTING = "listing"  # A line of a tree listing, of CODEOWNERS or of an ignore file: the line goes whole.
    SYMLINK = "symlink"  # The file is a link. Line 1, column 0, and the token is where it points.
    GLOB = "glob"  # A pattern or folder that takes in the target among others. Never edited.
    COMPUTED = "computed"  # agents/{role}.md, stored once for each candidate. Never edited.
    VARIABLE = "variable"  # A later use, {auditTask}, of a key whose value is the path. Listed for a person.

    # In YAML, JSON, TOML, XML, CSV or frontmatter, also inside a fence. The token is a path or a name.
    FIELD = "field"  # The value of a key or attribute, or a part of that value.
    ITEM = "item"  # A whole scalar item of a list: a manifest list, a typed dependency list, a team, a tool list.
    ENTRY = "entry"  # In an object, table or element that goes whole: menu item, handoff, command, marketplace entry.
    HOOK = "hook"  # The command of a hook or an MCP server: the entry goes, and any group that it leaves empty.
    STEP = "step"  # The agent, action or task of a workflow step. Dropping the step starves later ones.
    KEY = "key"  # The key of a mapping: `pilot: {model: small}`, `enabledPlugins`.
    ROW = "row"  # In a CSV record that is about the target: the record goes.
    CELL = "cell"  # In a CSV record that is about something else: only the cell changes.

    # By name. The token holds any "plugin:" or installed prefix, but no leading "/", "@" or "*".
    DISPATCH = "dispatch"  # subagent_type: "pilot", Task ops:pilot(brief), Skill(skill="audit")
    SLASH_COMMAND = "slash-command"  # /ops:audit
    MENTION = "mention"  # @pilot, *audit
    NAME = "name"  # In a sentence, a Markdown table, a bullet, an enumeration, a diagram or a comment.
    PERSONA = "persona"  # A persona, title or menu code. Only ever listed for a person.
    INSTALL = "install"  # /plugin install ops@market, --agent pilot
    MCP_TOOL = "mcp-tool"  # mcp__maps__search; the token is the server's key
    TRIGGER = "trigger"  # `workflow_run` naming another CI workflow
    DATA_FLOW = "data-flow"  # One step needs the file that another creates. Never edited.

    # In source code.
    IMPORT = "import"  # The token is the module specifier, or the imported name where that is itself a module.
    CODE_PATH = "code-path"  # A path in a string, or the last part of one that is built: join(base, "pilot.md")
    CODE_NAME = "code-name"  # A name in a string or as an identifier: modelFor("pilot"), self.pilot()
    LOOKUP = "lookup"  # getCapsule("payroll"), and the patterns that excise.toml adds
    PACKAGE = "package"  # A dependency in pyproject.toml or package.json

    # Data and APIs.
    FOREIGN_KEY = "foreign-key"
    TABLE = "table"  # A table named in a query.
    ENDPOINT = "endpoint"  # A call to an OpenAPI endpoint.
