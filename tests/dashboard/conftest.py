import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from support.processes import TOKEN, environment_of, serving, unavailable

EXAMPLE = Path(__file__).parents[2] / "examples" / "agents"
OFFLINE = "gpu quic background-networking component-update sync"
PATIENCE_MS = 60_000


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        unavailable("Chromium is not on PATH.")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{feature}" for feature in OFFLINE.split())]
        browser = playwright.chromium.launch(executable_path=chromium, args=flags)
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    """Serves a copy of the example repository, `.root`. `.link` is the one that it printed."""
    folder = tmp_path_factory.mktemp("dashboard")
    root = Path(shutil.copytree(EXAMPLE, folder / "agents"))
    with serving(environment_of({"home": folder / "home", "token": TOKEN}), folder, root) as server:
        server.root, server.link = root, re.search(r"http\S+#code=\S+", server.log.read_text())[0]
        yield server


@pytest.fixture
def page(browser, server):
    """Fails the test on any console error that it does not take out of `.problems`, and on any outside request."""
    context = browser.new_context(base_url=server.url, viewport={"width": 1280, "height": 800}, reduced_motion="reduce")
    context.set_default_timeout(PATIENCE_MS)
    page = context.new_page()
    page.problems = problems = []
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("request", lambda r: (TOKEN in r.url or server.url not in r.url) and problems.append(r.url))
    yield page
    context.close()
    assert problems == []
