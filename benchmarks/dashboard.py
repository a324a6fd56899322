"""The dashboard in a real browser, on the default sample. Needs Chromium.

python -m benchmarks.dashboard
"""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import shapely

import spatialfair_core as sf
from benchmarks.harness import print_table
from benchmarks.scale import PAPER_SIDE, tiled_scene
from spatialfair_core.partitionings.regions import Regions
from spatialfair_core.workspace.folder import Workspace
from spatialfair_core.workspace.stored_scenes import NewScene
from tests.browser.driver import Server, Visitor, chromium

# Timed inside the page, from the click to the change, so that Playwright's own work is left out.
WATCH = """(text) => { window.answered = new Promise((resolve) => {
  let clicked;
  addEventListener("pointerup", () => { clicked = performance.now(); }, { capture: true });
  const observer = new MutationObserver(() => {
    if (clicked && document.body.textContent.includes(text)) {
      observer.disconnect();
      resolve(performance.now() - clicked);
    }
  });
  observer.observe(document.body, { subtree: true, childList: true, characterData: true });
}); }"""
LIVE_MAP = ".leaflet-partitions-pane path[fill-opacity='1']"
RECORD_UPDATES = """(() => {
  const show = spatialfair.show;
  window.updates = [];
  spatialfair.show = (state) => { updates.push(performance.now()); show(state); };
})()"""


def latency(visitor: Visitor, act: Callable[[], object], answer: str) -> float:
    visitor.page.evaluate(WATCH, answer)
    act()
    return visitor.page.evaluate("() => window.answered")


def training(visitor: Visitor, server: Server) -> list[list[str]]:
    visitor.open("Train")
    visitor.settle()
    time.sleep(2)  # as long as a person takes to read the page
    started = time.perf_counter()
    visitor.press("Start")
    visitor.map(1).locator(LIVE_MAP).first.wait_for()
    first_map = time.perf_counter() - started
    visitor.on_map(1, RECORD_UPDATES)
    visitor.sees("On test pixels, over")
    whole = time.perf_counter() - started
    gaps = np.diff(visitor.on_map(1, "updates")) / 1000
    run = Workspace(server.workspace).newest_run("united-states")
    assert run
    base, model = run.scores.base, run.scores.model
    shortfall, m_fair, overall = np.array(
        [[each.shortfall, each.m_fair, each.overall] for each in (base, model)], float
    ).T

    unwatched = sf.train(sf.load_sample(), server.workspace / "unwatched").record.seconds

    visitor.press("Expert settings")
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
        ["Speed while watched, against unwatched", f"{unwatched / run.record.seconds:.0%}"],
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
        "Every grid": "Merely shifting",
        "Two models": "From “",
        "Hot spots": "whatever the borders",
        "Side by side": "Overall F1 is",
    }
    first, again = rounds(views)
    visitor.open("Gerrymander")
    visitor.press("Search")
    visitor.sees("The same map has")
    more = {"Beat the search": "Draw 8", "What to protect": "Which few", "Search": "The same map"}
    first, again = (old + new for old, new in zip((first, again), rounds(more), strict=True))
    return [
        [
            f"Compare and Gerrymander views, {when}: median, longest",
            f"{statistics.median(each):.0f} ms, {max(each):.0f} ms",
        ]
        for when, each in (("first time", first), ("again", again))
    ]


def page_changes(visitor: Visitor, server: Server, scratch: Path) -> list[list[str]]:
    def tour(case: str, on_train: str = "Final scores, on") -> list[str]:
        def visit(title: str, text: str) -> float:
            link = visitor.page.get_by_test_id("stSidebarNav").get_by_role(
                "link", name=title, exact=True
            )
            milliseconds = latency(visitor, link.click, text)
            visitor.settle()
            time.sleep(1)
            return milliseconds

        visitor.open("Runs")
        visitor.settle()
        pages = {"Data": "Next: choose", "Partitionings": "Next: train", "Train": on_train}
        first, again = ([visit(*page) for page in pages.items()] for _ in range(2))
        return [
            f"Slowest page change, {case}: first time, again",
            f"{max(first):.0f} ms, {max(again):.0f} ms",
        ]

    workspace, rows = Workspace(server.workspace), [tour("on the sample")]
    shelf = workspace.shelf(workspace.scene_key)
    seeds = shapely.multipoints(
        np.random.default_rng(0).random((3000, 2)) * shelf.frame.shape[::-1]
    )
    cells = shapely.get_parts(shapely.voronoi_polygons(seeds, extend_to=shelf.frame.outline))
    shelf.keep(
        "Counties", [Regions.resolve(shelf.frame, "", [*map(str, range(3000))], list(cells))]
    )
    visitor.open("Partitionings")
    visitor.choose("Kept partitionings", "Counties")
    rows.append(tour("with 3,000 counties"))

    visitor.open("Runs")
    image, labels = tiled_scene(scratch, sf.load_sample("raleigh"), PAPER_SIDE)
    workspace.add_scene(NewScene([image], [labels]))
    visitor.page.reload()
    rows.append(tour("at the paper's size", "Current model"))
    started = time.perf_counter()
    visitor.press("Start")
    visitor.map(1).locator(LIVE_MAP).first.wait_for()
    return [
        *rows,
        [
            "Start to the first live map, at the paper's size",
            f"{time.perf_counter() - started:.1f} s",
        ],
    ]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        started = time.perf_counter()
        with Server(Path(scratch, "workspace")) as server:
            visitor = Visitor(browser, server.url)
            visitor.map(1).locator(".leaflet-image-layer").wait_for()
            rows = [["Launch to the first map", f"{time.perf_counter() - started:.1f} s"]]
            print_table(
                ["What", "Measured"],
                rows
                + training(visitor, server)
                + analysis(visitor)
                + page_changes(visitor, server, Path(scratch)),
            )


if __name__ == "__main__":
    main()
