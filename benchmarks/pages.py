"""Launching, and watching a run, in a real browser. See speed.py."""

import statistics
import time
from pathlib import Path

import spatialfair_core as sf
from benchmarks.clicks import latency
from spatialfair_core.store.workspace import Workspace
from tests.browser.driver import Server, Visitor, chromium

ROUNDS = 5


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
        visitor.sees("On test pixels.")
        time.sleep(1)
        return sf.open_run(folders[0]).record.seconds

    return statistics.median(seconds(watched=False) / seconds(watched=True) for _ in range(ROUNDS))


def load_by_path(visitor: Visitor, image: Path, labels: Path) -> None:
    visitor.open("Data")
    visitor.view("Load an image")
    visitor.page.get_by_text("Files on this computer").click()
    visitor.type("Image paths, one a line", str(image))
    visitor.type("Labels paths, one a line", str(labels))
    visitor.press("Keep this scene")
    visitor.sees("Delete this scene")


def measure(scratch: Path, large_files: tuple[Path, Path]) -> list[list[str]]:
    with chromium() as browser:
        started = time.perf_counter()
        with Server(scratch / "workspace") as server:
            visitor, workspace = Visitor(browser, server.url), Workspace(server.workspace)
            visitor.map(1).locator(".leaflet-image-layer").wait_for()
            rows = [["Launch to the first map", "4 s", f"{time.perf_counter() - started:.1f} s"]]
            time.sleep(4)  # as long as a person takes to read the page
            share = watched_share(visitor, workspace)
            rows.append(["Training while a browser watches", "90% of its speed", f"{share:.0%}"])
            load_by_path(visitor, *large_files)
            visitor.open("Train")
            visitor.settle()
            first_map = latency(visitor, lambda: visitor.press("Start"), "Still learning")
            visitor.press("Stop")
            visitor.press("Cancel")
    return [
        *rows,
        ["The paper's size: Start to the first live map", "5 s", f"{first_map / 1000:.1f} s"],
    ]
