"""No file stops a scan, vanishes silently or gives a secret away."""

import os
import random
import subprocess

import pytest

from excise.scan.disk import reading
from excise.scan.secrets import mask_secrets
from excise.scan.text import decode

TARGET = {"rules/tone-guide.md": ""}
NEEDS_IT = {"rules/tone-guide.md": "CRITICAL"}
TEXT = "# Café\nRead rules/tone-guide.md\n"


def git(root, *arguments):
    subprocess.run(["git", "-C", root, *arguments], check=True, capture_output=True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_every_way_of_saving_gives_the_same(scan, encoding, newline):
    data = f"---\nnext: ../rules/tone-guide.md\n---\n{TEXT}".replace("\n", newline).encode(encoding)
    found = scan(TARGET | {"commands/x.md": data})
    assert [each[2:] for each in found.found("commands/x.md", "line", "column", "form")] == [
        (2, 6, "field"),
        (5, 5, "path"),
    ]
    assert found.gaps == {}
    assert decode(data).encode(decode(data).text) == data


def test_what_cannot_be_read_is_a_gap_and_binary_is_not(scan, monkeypatch):
    monkeypatch.setattr(reading, "MAX_TEXT_BYTES", 1000)
    files = {
        "huge.txt": b"a" * 1001,
        "huge.png": b"\x89PNG\0\0\x01" * 1000,
        "unmarked.md": "Read rules/tone-guide.md".encode("utf-16-le"),
        "cut.md": TEXT.encode("utf-16")[:-1],
    }
    found = scan(files | {os.fsdecode(b"caf\xe9.md"): "x"})
    assert found.gaps.keys() == {"huge.txt", "unmarked.md", "cut.md", "caf\\xe9.md"}
    assert found.nodes.keys() == files.keys()


@pytest.mark.parametrize("name", ["a.yaml", "a.json", "a.toml", "a.csv", "plugin.json", "SKILL.md", "a.py", "a.ts"])
@pytest.mark.parametrize("junk", ['---\n: {["\n\t}', "[" * 5000, "{a:" * 3000, "a/" * 20000, " " * 30000])
def test_a_file_that_does_not_parse_is_searched_as_text(scan, name, junk):
    found = scan(TARGET | {f"x/{name}": f'{junk}\n"../rules/tone-guide.md"'.encode()})
    assert "rules/tone-guide.md" in found.needs(f"x/{name}")


def test_random_text_never_stops_a_scan(scan):
    pieces = [
        *"/.*@{}<>[]()$`\"'|:-#\n\t ,é",
        "pilot",
        "ops:",
        "/ops:",
        ".md",
        "../",
        "agents/",
        "```yaml\n",
        "---\n",
        "agent: ",
    ]
    pieces += ["{root}/", "://", "_bmad/", "~/", "%2", "\r", "subagent_type=", "Nora"]
    rng = random.Random(3)
    names = ["commands/{}.md", "skills/{}/SKILL.md", "{}.yaml", "{}.json", "{}.csv", "{}.toml", "{}.js", "{}.sh"]
    files = {name.format(n): "".join(rng.choices(pieces, k=400)).encode() for name in names for n in range(25)}
    found = scan(files | {"plugin.json": '{"name": "ops"}', "agents/pilot.md": "---\nname: pilot\n---\n"})
    assert found.nodes.keys() >= files.keys()
    assert found.gaps == {}
    assert {d.target for d in found.rows.dependencies} <= {node.id for node in found.rows.nodes}


def test_links_are_listed_and_never_followed(scan, tmp_path):
    (tmp_path / "outside.md").write_text("Read rules/tone-guide.md")
    root = scan(TARGET | {"commands/x.md": "Read ../alias/tone-guide.md"}).root
    for link, target in {
        "alias": "rules",
        "loop": "loop",
        "up": ".",
        "out.md": "../outside.md",
        "a.md": "rules/tone-guide.md",
    }.items():
        (root / link).symlink_to(target)
    os.mkfifo(root / "pipe.md")
    found = scan()
    assert found.nodes.keys() == {*TARGET, "commands/x.md", "alias", "loop", "up", "out.md", "a.md"}
    assert found.needs("a.md") == NEEDS_IT
    assert found.needs("commands/x.md") == NEEDS_IT | {"alias": "CRITICAL"}
    assert found.needs("out.md") == {}
    assert found.broken == [("loop", "loop")]


def test_tracked_files_and_host_folders_are_scanned_though_ignored(scan):
    paths = [".claude/commands/x.md", "local/tracked.md", "local/untracked.md", "node_modules/a/b.md"]
    first = scan(dict.fromkeys(paths, "x") | {".gitignore": ".claude\nlocal/\n"})
    git(first.root, "init")
    git(first.root, "add", "--force", "local/tracked.md")
    assert first.nodes.keys() == {".gitignore", paths[0]}
    assert scan(previous=first.snapshot).nodes.keys() == {".gitignore", *paths[:2]}


def test_a_submodule_that_is_not_checked_out_is_a_gap(scan):
    root = scan({"a.md": ""}).root
    git(root, "init")
    git(root, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor")
    (root / "vendor").mkdir()
    assert list(scan().gaps) == ["vendor"]


def test_a_sparse_checkout_is_a_gap(scan):
    root = scan({"in/a.md": "", "out/deep/b.md": ""}).root
    for command in ("init", "add .", "commit -m all", "sparse-checkout set in"):
        git(root, *command.split())
    assert list(scan().gaps) == ["out"]


@pytest.mark.parametrize(
    "line",
    [
        "API_KEY=hunter2hunter2 run",
        '"password": "hunter2 hunter2"',
        "curl -H 'Authorization: Bearer hunter2hunter2'",
        "postgres://app:hunter2@db/x",
        "--token hunter2",
        "PGPASS=hunter2 psql",
        "https://x.test/a?sig=hunter2&b=1",
        "ghp_hunter2hunter2hunter2",
    ],
)
def test_secrets_are_masked(line):
    assert "hunter2" not in mask_secrets("a.sh", line)


def test_references_give_no_secret_away(scan):
    found = scan(TARGET | {".env": "A=hunter2 rules/tone-guide.md", "go.sh": "TOKEN=hunter2 cat rules/tone-guide.md"})
    assert sorted(r.text for r in found.rows.references) == ["****", "TOKEN=**** cat rules/tone-guide.md"]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_frontmatter_is_read_whatever_ends_its_lines(scan, ending):
    text = ending.join(["---", "name: flight-pilot", "core: true", "---", "Fly."])
    node = scan({"agents/pilot.md": text.encode()}).nodes["agents/pilot.md"]
    assert (node.name, node.core) == ("flight-pilot", True)


@pytest.mark.parametrize(("name", "text"), [("package.json", '{"name": "a",}'), ("pyproject.toml", "[project")])
def test_a_package_manifest_that_does_not_parse_is_a_gap_unless_it_is_a_sample(scan, name, text):
    found = scan({name: text, f"tests/fixtures/{name}": text, f"starter/{name}": text + "{{ name }}"})
    assert list(found.gaps) == [name]
    assert "does not parse" in found.gaps[name]


@pytest.mark.parametrize("written", ["HR", " hr "])
def test_a_capsule_is_needed_whatever_the_case_or_padding_of_its_name(scan, written):
    found = scan({"hr/capsule.yaml": "name: hr", "pay/capsule.json": f'{{"dependencies": ["{written}"]}}'})
    assert found.needs("pay/capsule.json") == {"hr/capsule.yaml": "CRITICAL"}
