"""Times each view of a running dashboard in Chromium, from the change of address until all of it has arrived.

EXCISE_TOKEN=... python benchmarks/dashboard.py http://127.0.0.1:8000 WORKSPACE NODE SERVER_PID
"""

import argparse
import os
import shutil
import statistics
import time
from urllib.parse import urlencode

import psutil
from playwright.sync_api import sync_playwright

OFFLINE = [f"--disable-{name}" for name in ("gpu", "quic", "background-networking", "component-update", "sync")]
VISIT = """(hash) => new Promise((resolve) => {
  const main = document.querySelector("main");
  new MutationObserver(() => main.ariaBusy === "false" && resolve()).observe(main, { attributes: true });
  location.hash = hash;
})"""


def views_of(node):
    return {
        "overview": {},
        "findings": {},
        "explorer": {"node": node},
        "what-if": {"target": node},
        "report": {"target": node},
        "remove": {"target": node, "mode": "HARD"},
        "retirements": {},
        "history": {},
    }


def measure(page, server, address):
    wall, cpu = time.perf_counter(), sum(server.cpu_times()[:2])
    page.evaluate(VISIT, address)
    seconds = time.perf_counter() - wall, sum(server.cpu_times()[:2]) - cpu
    if failures := page.locator(".notice[role=alert]").all_inner_texts():
        raise SystemExit(f"{address}: {failures[0]}")
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("url", "workspace", "node", "pid"):
        parser.add_argument(name)
    parser.add_argument("--rounds", type=int, default=3, help="Visits after the first; their median is printed.")
    given = parser.parse_args()
    server, views = psutil.Process(int(given.pid)), views_of(given.node)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE).new_page()
        page.goto(f"{given.url}/#/history?workspace={given.workspace}&actor=nobody")
        page.get_by_label("Token").fill(os.environ["EXCISE_TOKEN"])
        page.keyboard.press("Enter")
        page.wait_for_selector("main[aria-busy=false] .columns")
        addresses = [f"/{view}?{urlencode({'workspace': given.workspace} | values)}" for view, values in views.items()]
        rounds = [[measure(page, server, address) for address in addresses] for _ in range(given.rounds + 1)]
    print(f"{'seconds':12} {'first':>7} {'its CPU':>8} {'later':>7} {'its CPU':>8}")
    for view, (first, *later) in zip(views, zip(*rounds, strict=True), strict=True):
        wall, cpu = map(statistics.median, zip(*later, strict=True))
        print(f"{view:12} {first[0]:7.2f} {first[1]:8.2f} {wall:7.2f} {cpu:8.2f}")


if __name__ == "__main__":
    main()
