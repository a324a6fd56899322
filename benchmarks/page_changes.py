"""How long each page takes to open, on three scenes. Needs Chromium.

python -m benchmarks.page_changes --data FOLDER
"""

import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import shapely

import spatialfair_core as sf
from benchmarks.clicks import page_change
from benchmarks.harness import data_folder, load, print_table
from benchmarks.large_inputs import PAPER_SIDE, tiled_scene
from spatialfair_core.data.samples import DEFAULT_SAMPLE
from spatialfair_core.geometry.regions import Regions
from spatialfair_core.store.stored_scenes import NewScene
from spatialfair_core.store.workspace import Workspace
from tests.browser.driver import Server, Visitor, chromium

PAGES = (
    *("Compare", "Data", "Partitionings", "Train", "Gerrymander"),
    *("Compare methods", "Guarantee", "Runs", "Start here"),
)
COUNTIES, READING_SECONDS = 3000, 10


def measure(visitor: Visitor) -> list[str]:
    def visit(title: str) -> tuple[float, float]:
        milliseconds = page_change(visitor, title)
        visitor.settle()
        time.sleep(1)
        return milliseconds

    time.sleep(READING_SECONDS)
    first, again = ({title: visit(title) for title in PAGES} for _ in range(2))
    cells = [f"{first['Compare'][0]:.0f}"]
    for times, part in ((first, 0), (again, 0), (again, 1)):
        own = {title: each[part] for title, each in times.items()}
        slowest = max(own, key=own.__getitem__)
        cells.append(f"{statistics.median(own.values()):.0f}; {own[slowest]:.0f} ({slowest})")
    return cells


def add_counties(workspace: Workspace) -> None:
    shelf = workspace.shelf(DEFAULT_SAMPLE)
    seeds = np.random.default_rng(0).random((COUNTIES, 2)) * shelf.frame.shape[::-1]
    cells = shapely.voronoi_polygons(shapely.multipoints(seeds), extend_to=shelf.frame.outline)
    names, shapes = [*map(str, range(COUNTIES))], list(shapely.get_parts(cells))
    shelf.keep("Counties", [Regions.resolve(shelf.frame, "", names, shapes)])


def add_large_scene(workspace: Workspace, data: Path | None) -> None:
    image, labels = tiled_scene(
        workspace.root, load("crops" if data else "raleigh", data), PAPER_SIDE
    )
    key = workspace.add_scene(NewScene([image], [labels]))
    sf.train(sf.load_scene(image, labels), workspace.new_run_folder(key), sf.Settings(goal="none"))


def main() -> None:
    data, rows = data_folder(__doc__), []
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        workspace = Workspace(Path(scratch, "workspace"))
        cases = {
            "The sample": lambda: sf.train(
                sf.load_sample(), workspace.new_run_folder(DEFAULT_SAMPLE)
            ),
            "With 3,000 counties": lambda: add_counties(workspace),
            "The paper's size": lambda: add_large_scene(workspace, data),
        }
        for case, prepare in cases.items():
            prepare()
            with Server(workspace.root) as server:
                visitor = Visitor(browser, server.url, viewport={"width": 1366, "height": 768})
                rows.append([case, *measure(visitor)])
                visitor.page.context.close()
            print(rows[-1], flush=True)
    print_table(["Scene", "Compare, first", "All, first", "All, again", "Their maps, again"], rows)


if __name__ == "__main__":
    main()
