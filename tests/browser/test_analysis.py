import re

import numpy as np
from playwright.sync_api import expect

from spatialfair_core.workspace.folder import Workspace
from spatialfair_core.workspace.stored_scenes import NewScene
from tests.rasters import lopsided_land, write_raster


def test_an_analyst_matches_legends_audits_and_gerrymanders(visitor, land_files, tmp_path):
    recoded = np.digitize(lopsided_land()[0][0], [1100, 1300]).astype("uint8") + 1
    visitor.page.get_by_text("Load your own data").click()
    visitor.view("A finished map to audit")
    visitor.upload(0, write_raster(tmp_path / "map.tif", recoded))
    visitor.upload(1, land_files[1])
    visitor.press("Load")
    visitor.sees("seem to use different values")
    visitor.settle()
    visitor.press("Load")
    visitor.sees("“map” has 10,800 labelled pixels in 3 classes")

    visitor.open("Compare")
    visitor.sees("so the gap is real")
    assert [len(visitor.fills(index)) for index in range(3)] == [4, 16, 5]
    visitor.click_map(0.25, 0.25)
    visitor.sees("r1c1 of 2x2")
    visitor.sees(re.compile(r"95% interval .* doing better on the same classes"))
    visitor.view("Every grid")
    visitor.sees("Merely shifting 4x4")
    visitor.view("Hot spots")
    visitor.sees("more errors than chance can explain")
    assert visitor.fills()

    visitor.open("Gerrymander")
    visitor.type("Districts", "2")
    visitor.press("Search")
    visitor.sees(re.compile("The same map has .* unfairest .* fairest"))
    visitor.sees("1x2: these borders look less fair than")
    assert len(visitor.fills(1)) == 2
    visitor.page.get_by_role("button", name="Keep as a partitioning").first.click()
    visitor.sees("Kept as “Unfairest 2 districts”")

    visitor.view("Beat the search")
    visitor.sees("Draw 2 districts")
    visitor.map().get_by_title("Draw a rectangle").click()
    visitor.drag((1.02, 1.02), (0.5, -0.02))
    visitor.sees("Your borders: these borders look less fair than")
    visitor.open("Train")
    visitor.sees("A finished map has no image to train on")


def test_a_researcher_clicks_a_target_hides_an_attack_and_compares_methods(
    visitor, server, land_files
):
    Workspace(server.workspace).add_scene(NewScene(land_files[:1], land_files[1:]))
    page = visitor.page
    visitor.open("Train")
    visitor.choose("Goal", "Hide bias (demonstration)")
    assert len(visitor.fills()) == 16
    visitor.click_map(0.9, 0.4)
    expect(page.get_by_role("combobox", name="Partition to serve badly")).to_have_value("r2c4")
    visitor.choose("There, map this class", "Class 7")
    visitor.choose("as this one", "Class 200")
    visitor.press("Start")
    visitor.sees("made unfair on purpose")
    visitor.sees("of the true Class 7 is mapped as Class 200")
    for text in ("on protected", "on target 4x4", "Changed, in orange: Class 7 to Class 200"):
        visitor.sees(text)

    visitor.open("Compare methods")
    visitor.choose("Goal", "Lift the worst served")
    visitor.type("Seeds", "2")
    visitor.press("Expert settings")
    visitor.type("Effort", "0.1")
    page.keyboard.press("Escape")
    visitor.press("Start")
    visitor.sees("10 of 10 runs")
    visitor.sees(re.compile("Shortfall on test pixels.*with Steering"))
    expect(page.locator(".js-plotly-plot .errorbar").first).to_be_attached()
    visitor.open("Compare")
    visitor.view("Two models")
    visitor.sees(re.compile("From “The base model”|only one model"))
