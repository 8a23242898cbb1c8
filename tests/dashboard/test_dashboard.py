import re
from urllib.parse import quote

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from support.api import UPSERT
from support.processes import TOKEN

MARKUP = "<img src=x onerror=alert(1)>"


def sign_in(page, view, token=TOKEN):
    page.goto(f"/#/{view}")
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")


def arrived(page, title):
    expect(page.get_by_role("heading", level=1)).to_have_text(title)
    expect(page.locator("main")).to_have_attribute("aria-busy", "false")
    assert page.locator(".notice[role=alert]").all_inner_texts() == []


def assert_accessible(page):
    options = {"resultTypes": ["violations"], "preload": False}
    violations = Axe().run(page, options=options).response["violations"]
    serious = [v for v in violations if v["impact"] in ("serious", "critical")]
    assert [(v["id"], [(n["html"], n["failureSummary"]) for n in v["nodes"][:2]]) for v in serious] == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def files_in(root):
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_search_impact_remove_and_restore(page, server):
    before = files_in(server.root)
    page.goto(server.link)
    expect(page.get_by_role("heading", name="Map of the capsules")).to_be_visible()
    assert "code=" not in page.url

    page.get_by_role("combobox", name="Search the graph").fill("transl")
    page.get_by_role("listbox").get_by_role("option").first.click()
    arrived(page, "translator")
    follow(page, "What if it goes?")
    arrived(page, "What if translator goes?")
    page.locator("summary", has_text="docs/guide.md:7").last.click()
    expect(page.locator(".line.marked")).to_contain_text("steps in for other languages")
    assert_accessible(page)
    press(page, "Export")
    with page.expect_download() as saved:
        press(page, "Mermaid")
    assert saved.value.path().read_text().startswith("flowchart")
    press(page, "Close")

    follow(page, "Remove…")
    press(page, "For good")
    expect(page.locator(".line.removed", has_text="steps in for other languages")).to_be_visible()
    page.get_by_label("Type translator to confirm").fill("translator")
    page.get_by_label("Action for docs/guide.md:7").select_option("LEAVE")
    expect(page.locator(".line.removed", has_text="steps in for other languages")).to_have_count(0)
    # The name was typed for another plan.
    expect(page.get_by_role("button", name="Remove for good")).to_be_disabled()
    assert_accessible(page)
    page.get_by_label("Type translator to confirm").fill("translator")
    press(page, "Remove for good")
    expect(page.locator(".heading [role=status]")).to_have_text("Done")
    after = files_in(server.root)
    assert before.keys() - after.keys() == {"plugins/helpdesk/agents/translator.md"}
    assert b"translator" not in after["plugins/helpdesk/.claude-plugin/plugin.json"]
    assert after["docs/guide.md"] == before["docs/guide.md"]

    press(page, "Restore")
    page.get_by_role("dialog").get_by_role("button", name="Restore").click()
    expect(page.locator(".heading [role=status]")).to_have_text("Restored")
    assert files_in(server.root) == before


def test_a_checkpoint_undoes_a_soft_removal(page, server):
    sign_in(page, "history")
    press(page, "New checkpoint")
    page.get_by_label("Name", exact=True).fill("start")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Revert")).to_be_visible()
    server('mutation { remove(input: {targets: ["translator"]}, confirm: ["translator"]) { id } }')
    expect(page.get_by_role("link", name="Soft removal of translator")).to_be_visible()
    press(page, "Revert")
    page.get_by_role("dialog").get_by_role("button", name="Revert").click()
    expect(page.get_by_role("dialog")).to_contain_text("Undid 1 event")
    assert server('{ node(ref: "translator") { state } }')["node"]["state"] == "ACTIVE"


def test_a_blocked_removal_says_what_lifts_it_and_cannot_be_confirmed(page):
    sign_in(page, "remove?target=dispatcher&mode=HARD")
    arrived(page, "Remove dispatcher")
    expect(page.locator(".notice", has_text="Blocked").filter(has_text="admin")).to_be_visible()
    expect(page.get_by_label("to confirm")).to_have_count(0)


def test_markup_stays_inert_and_a_commit_shows_live(page, server):
    page.on("dialog", lambda dialog: page.problems.append(dialog.message))
    server(UPSERT, nodes=[{"id": MARKUP, "kind": "AGENT", "owner": MARKUP}])
    sign_in(page, f"what-if?target={quote(MARKUP)}")
    arrived(page, f"What if {MARKUP} goes?")
    expect(page.locator(".risk")).to_contain_text("Low risk")

    server(UPSERT, nodes=[{"id": "<b>x</b>", "kind": "AGENT"}], dependencies=[{"source": "<b>x</b>", "target": MARKUP}])
    expect(page.locator(".risk")).to_contain_text("High risk")
    expect(page.locator(".box.breaks text").first).to_have_text("<b>x</b>")
    for view, title in (("explorer?node", ""), ("report?target", "Impact report: "), ("remove?target", "Remove ")):
        expect(page.locator("main img, main b")).to_have_count(0)
        page.goto(f"/#/{view}={quote(MARKUP)}")
        arrived(page, title + MARKUP)
    expect(page.locator("main img, main b")).to_have_count(0)


def test_the_explorer_works_by_keyboard_and_its_link_can_be_shared(page):
    sign_in(page, "explorer")
    arrived(page, "Explorer")
    page.keyboard.type("/translator\n")
    arrived(page, "translator")
    page.get_by_role("button", name="Save SVG").press("Tab")
    expect(page.locator(".box.focus")).to_be_focused()
    page.keyboard.press("ArrowLeft")
    neighbour = page.locator(".box:focus text").first.text_content()
    page.keyboard.press("Enter")
    expect(page.locator(".inspector h2").first).to_have_text(neighbour)
    drawn = page.locator(".box").count()
    page.keyboard.press("Shift+Enter")
    expect(page.locator(".box").nth(drawn)).to_be_attached()
    expect(page.locator(".box:focus text").first).to_have_text(neighbour)

    scene = page.locator(".canvas > svg > g")
    before = scene.get_attribute("transform")
    page.keyboard.press("+")
    expect(scene).not_to_have_attribute("transform", before)

    expanded = page.locator(".box").count()
    page.get_by_role("button", name="Table").press("Enter")
    page.reload()
    expect(page.locator("tbody tr")).to_have_count(expanded)


def test_a_deprecation_shows_on_a_dark_phone(page, server):
    page.set_viewport_size({"width": 390, "height": 800})
    page.emulate_media(color_scheme="dark")
    server('mutation { recordUsage(events: [{target: "tone-check", count: 4, user: "support"}]) { revision } }')
    sign_in(page, "remove?target=tone-check&mode=DEPRECATE")
    page.get_by_label("to confirm").fill("tone-check")
    press(page, "Start the deprecation")
    arrived(page, "Retirements")
    expect(page.locator(".timeline .current")).to_contain_text("Announcement")
    expect(page.get_by_role("img", name="at most 4")).to_be_visible()
    assert_accessible(page)
    press(page, "Write the notice")
    expect(page.locator(".line.added").first).to_contain_text(re.compile("deprecated", re.IGNORECASE))
    press(page, "Apply")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert "deprecated" in (server.root / "plugins/helpdesk/skills/tone-check/SKILL.md").read_text().lower()
    press(page, "Pause")
    page.get_by_role("dialog").get_by_role("button", name="Pause").click()
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    follow(page, "History")
    arrived(page, "History")
    assert_accessible(page)
    follow(page, "Overview")
    expect(page.locator(".box").first).to_be_visible()
    assert_accessible(page)


def test_a_wrong_token_a_viewer_and_a_wrong_link_are_told_what_to_do(page, server):
    sign_in(page, "what-if?target=translator", "wrong")
    expect(page.get_by_role("alert")).to_have_text("The service does not accept this token.")
    assert "401" in page.problems.pop()

    page.get_by_label("Token").fill(server('mutation { createToken(name: "screen", role: VIEWER) }')["createToken"])
    page.keyboard.press("Enter")
    arrived(page, "What if translator goes?")
    expect(page.get_by_role("link", name="Remove…")).to_have_count(0)
    follow(page, "Impact report")
    arrived(page, "Impact report: translator")
    page.goto("/#/explorer?node=translater")
    expect(page.get_by_role("alert")).to_contain_text("Did you mean translator")
    page.goto("/#/history?workspace=no/such")
    expect(page.get_by_role("alert")).to_contain_text("cannot name a workspace")
    follow(page, "Open the default workspace")
    expect(page.get_by_role("heading", name="Map of the capsules")).to_be_visible()
    page.problems[:] = [problem for problem in page.problems if "status of 400" not in problem]
