"""The Data page asks only what it must, and its answers belong to the files that it asked about."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from spatialfair_core.store.workspace import Workspace
from tests.browser.steps import give_files, in_popover
from tests.support.rasters import ORIGIN, lopsided_land, write_raster

TRUTH = lopsided_land()[1]
RECODED = np.searchsorted([0, 7, 200], TRUTH).astype("uint8") + 1


def test_answers_follow_the_files_and_a_moved_scene_is_mended(
    visitor, server, land_files, tmp_path
):
    page, workspace = visitor.page, Workspace(server.workspace)

    def counts_as(side, value):
        return page.get_by_role("combobox", name=f"In the {side}, Class {value} ")

    give_files(visitor, write_raster(tmp_path / "map.tif", RECODED), land_files[1], "Load a map")
    visitor.sees("seem to use different values")
    counts_as("labels", 200).click()
    page.get_by_role("option", name="(not scored)").click()
    visitor.settle()
    counts_as("map", 3).fill("forest")
    counts_as("map", 3).press("Enter")
    visitor.settle()
    page.reload()
    expect(counts_as("map", 3)).to_have_value("forest")
    expect(counts_as("labels", 200)).to_have_value("(not scored)")
    visitor.sees(f"has {np.count_nonzero(TRUTH != 200):,} labelled pixels")
    assert len(workspace.scene_titles()) == 3

    visitor.upload(0, write_raster(tmp_path / "map.tif", TRUTH))
    visitor.sees("has 10,800 labelled pixels in 3 classes")
    expect(page.get_by_text("seem to use different values")).to_have_count(0)
    (tmp_path / "legend.csv").write_text("value,name\n0,Water\n7,Wood\n200,Town\n")
    visitor.upload(2, tmp_path / "legend.csv")
    visitor.sees("Wood")
    visitor.press("Keep this scene")
    visitor.sees("Delete this scene")
    assert list(server.workspace.glob("uploads/*")) == []

    rows, cols = np.random.default_rng(0).integers((90, 120), size=(200, 2)).T
    x, y = ORIGIN @ (cols + 0.5, rows + 0.5)
    (folder := tmp_path / "survey").mkdir()
    points = pd.DataFrame({"x": x, "y": y, "plot": rows, "seen": TRUTH[rows, cols]})
    points.to_csv(folder / "plots.csv", index=False)
    visitor.view("Load a map")
    page.get_by_text("Files on this computer").click()
    visitor.type("Map paths, one a line", f'"{tmp_path / "map.tif"}"\n')
    visitor.type("Labels paths, one a line", str(folder / "plots.csv"))
    visitor.sees("only you can answer")
    visitor.choose("Class column", "seen")
    visitor.sees("has 200 labelled points in 3 classes; the commonest is Class")
    visitor.press("Keep this scene")
    in_popover(
        visitor,
        "Rename",
        lambda: (visitor.type("New name", "Survey"), visitor.press("Save the name")),
    )
    visitor.sees("“Survey” has")

    moved = folder.rename(tmp_path / "moved")
    visitor.open("Compare")
    page.get_by_text("Mend it on the Data page").click()
    visitor.type("New path of plots.csv", str(moved / "plots.csv"))
    visitor.press("Use these paths")
    visitor.sees("“Survey” has 200 labelled points")
    visitor.press("Delete this scene")
    visitor.press("Yes, delete it")
    visitor.sees("“United States” has")
    assert (moved / "plots.csv").exists()
