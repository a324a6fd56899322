"""Launching, changing pages and watching a run, in a real browser. See speed.py."""

import statistics
import time
from pathlib import Path

import numpy as np
import shapely

import spatialfair_core as sf
from benchmarks.clicks import latency
from spatialfair_core.geometry.regions import Regions
from spatialfair_core.store.workspace import Workspace
from tests.browser.driver import Server, Visitor, chromium

# Each page, and words that it shows last.
PAGES = {
    "Partitionings": "Next: train",
    "Train": "Final scores, on",
    "Compare": "Overall F1 is",
    "Gerrymander": "Press Search",
    "Runs": "Its files are in",
    "Data": "Next: choose",
}
COUNTIES, ROUNDS = 3000, 5


def page_changes(visitor: Visitor, case: str) -> list[str]:
    def visit(title: str, text: str) -> float:
        links = visitor.page.get_by_test_id("stSidebarNav")
        milliseconds = latency(
            visitor, links.get_by_role("link", name=title, exact=True).click, text
        )
        visitor.settle()
        time.sleep(1)
        return milliseconds

    visitor.open("Data")
    visitor.settle()
    first, again = ({title: visit(title, text) for title, text in PAGES.items()} for _ in range(2))
    slowest = max(first, key=first.__getitem__)
    usual = f"{statistics.median(first.values()):.0f} ms; {first[slowest]:.0f} ms ({slowest})"
    return [f"Page change {case}", "500 ms", f"{usual}; {max(again.values()):.0f} ms"]


def watched_share(visitor: Visitor, workspace: Workspace) -> float:
    """The same run in the same server, by turns with and without a browser on the page."""

    def seconds(watched: bool) -> float:
        before = len(workspace.run_folders())
        visitor.open("Train")
        visitor.settle()
        visitor.press("Start")
        if not watched:
            url = visitor.page.url
            visitor.sees("Pause")
            visitor.page.goto("about:blank")
        while len(folders := workspace.run_folders()) == before:
            time.sleep(0.2)
        if not watched:
            visitor.page.goto(url)
        visitor.sees("Final scores, on")
        time.sleep(1)
        return sf.open_run(folders[0]).record.seconds

    return statistics.median(seconds(watched=False) / seconds(watched=True) for _ in range(ROUNDS))


def add_counties(visitor: Visitor, workspace: Workspace) -> None:
    shelf = workspace.shelf(workspace.scene_key)
    seeds = np.random.default_rng(0).random((COUNTIES, 2)) * shelf.frame.shape[::-1]
    cells = shapely.voronoi_polygons(shapely.multipoints(seeds), extend_to=shelf.frame.outline)
    names = [*map(str, range(COUNTIES))]
    shelf.keep(
        "Counties", [Regions.resolve(shelf.frame, "", names, list(shapely.get_parts(cells)))]
    )
    visitor.page.reload()  # so that Compare chooses its maps again
    visitor.open("Partitionings")
    visitor.choose("Kept partitionings", "Counties")


def load_by_path(visitor: Visitor, image: Path, labels: Path) -> None:
    visitor.page.get_by_text("Load your own data").click()
    visitor.page.get_by_text("Files on this computer").click()
    visitor.type("Image paths, one a line", str(image))
    visitor.type("Labels paths, one a line", str(labels))
    visitor.press("Load")
    visitor.sees(f"“{image.stem}” has")


def measure(scratch: Path, large_files: tuple[Path, Path], large_run: sf.Run) -> list[list[str]]:
    with chromium() as browser:
        started = time.perf_counter()
        with Server(scratch / "workspace") as server:
            visitor, workspace = Visitor(browser, server.url), Workspace(server.workspace)
            visitor.map(1).locator(".leaflet-image-layer").wait_for()
            rows = [["Launch to the first map", "4 s", f"{time.perf_counter() - started:.1f} s"]]
            time.sleep(4)  # as long as a person takes to read the page
            share = watched_share(visitor, workspace)
            rows.append(["Training while a browser watches", "90% of its speed", f"{share:.0%}"])
            rows.append(page_changes(visitor, "on the sample"))
            add_counties(visitor, workspace)
            rows.append(page_changes(visitor, "with 3,000 counties"))
            load_by_path(visitor, *large_files)
            workspace.adopt_run(large_run, workspace.scene_key)
            rows.append(page_changes(visitor, "at the paper's size"))
            visitor.open("Train")
            visitor.settle()
            first_map = latency(visitor, lambda: visitor.press("Start"), "still the base model")
            visitor.press("Stop")
            visitor.press("Cancel")
    return [
        *rows,
        ["The paper's size: Start to the first live map", "5 s", f"{first_map / 1000:.1f} s"],
    ]
