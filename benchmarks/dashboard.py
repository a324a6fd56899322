"""The dashboard in a real browser, on the default sample. Needs Chromium.

python -m benchmarks.dashboard
"""

import statistics
import tempfile
import time
from pathlib import Path

import numpy as np

import spatialfair_core as sf
from benchmarks.clicks import latency
from benchmarks.harness import print_table
from spatialfair_core.store.workspace import Workspace
from tests.browser.driver import Server, Visitor, chromium

LIVE_MAP = ".leaflet-partitions-pane path[fill-opacity='1']"
RECORD_UPDATES = """(() => {
  const show = spatialfair.show;
  window.updates = [];
  spatialfair.show = (state) => { updates.push(performance.now()); show(state); };
})()"""


def training(visitor: Visitor, server: Server) -> list[list[str]]:
    visitor.open("Train")
    visitor.settle()
    time.sleep(2)  # as long as a person takes to read the page
    started = time.perf_counter()
    visitor.press("Start")
    visitor.map(1).locator(LIVE_MAP).first.wait_for()
    first_map = time.perf_counter() - started
    visitor.on_map(1, RECORD_UPDATES)
    visitor.sees("On test pixels.")
    whole = time.perf_counter() - started
    gaps = np.diff(visitor.on_map(1, "updates")) / 1000
    run = sf.open_run(Workspace(server.workspace).run_folders()[0])
    base, model = run.scores.base, run.scores.model
    shortfall, m_fair, overall = np.array(
        [[each.shortfall, each.m_fair, each.overall] for each in (base, model)], float
    ).T

    visitor.press("More settings")
    visitor.type("Effort", "20")
    visitor.page.keyboard.press("Escape")
    visitor.press("Start")
    visitor.sees("So far")
    clicks = []
    for _ in range(8):
        clicks.append(latency(visitor, lambda: visitor.press("Pause"), "Paused at"))
        clicks.append(latency(visitor, lambda: visitor.press("Resume"), "Lifting the"))
        time.sleep(0.7)
    visitor.press("Stop")
    visitor.sees("stopped early")
    return [
        ["Start to the first live map", f"{first_map:.1f} s"],
        ["Between map updates: median, longest", f"{np.median(gaps):.1f} s, {gaps.max():.1f} s"],
        [
            "A click during training: median, longest",
            f"{np.median(clicks):.0f} ms, {max(clicks):.0f} ms",
        ],
        ["Start to the saved result", f"{whole:.1f} s"],
        [
            "Shortfall, M_fair",
            f"{shortfall[1] / shortfall[0] - 1:+.1%}, {m_fair[1] / m_fair[0] - 1:+.1%}",
        ],
        ["Overall F1", f"{100 * (overall[1] - overall[0]):+.2f} points"],
    ]


def analysis(visitor: Visitor) -> list[list[str]]:
    def rounds(views: dict[str, str]) -> list[list[float]]:
        def visit(name: str) -> float:
            button = visitor.page.get_by_role("radio", name=name, exact=True)
            milliseconds = latency(visitor, button.click, views[name])
            time.sleep(1)
            return milliseconds

        return [[visit(name) for name in views] for _ in range(2)]

    visitor.open("Compare")
    visitor.sees("Overall F1 is")
    time.sleep(2)
    views = {
        "Every grid": "Merely sliding",
        "Two models": "From “",
        "Hot spots": "found without borders",
        "Side by side": "Really worse",
    }
    first, again = rounds(views)
    visitor.open("Gerrymander")
    visitor.press("Search")
    visitor.sees("With the map unchanged")
    more = {"Beat the search": "Draw 8", "What to protect": "Which few", "Search": "With the map"}
    first, again = (old + new for old, new in zip((first, again), rounds(more), strict=True))
    return [
        [
            f"Compare and Gerrymander views, {when}: median, longest",
            f"{statistics.median(each):.0f} ms, {max(each):.0f} ms",
        ]
        for when, each in (("first time", first), ("again", again))
    ]


def tour(visitor: Visitor) -> list[list[str]]:
    visitor.open("Start here")
    visitor.sees("The very same")
    endings = (
        "One overall",
        "With the map unchanged",
        "the worst before",
        "On the announced",
        "married, women",
    )
    waits = [latency(visitor, lambda: visitor.press("Next →"), text) / 1000 for text in endings]
    return [
        ["The tour's steps 2 to 6, the first time", ", ".join(f"{each:.1f} s" for each in waits)]
    ]


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as scratch,
        chromium() as browser,
        Server(Path(scratch, "workspace")) as server,
    ):
        visitor = Visitor(browser, server.url)
        rows = training(visitor, server) + analysis(visitor) + tour(visitor)
    print_table(["What", "Measured"], rows)


if __name__ == "__main__":
    main()
