"""A teacher, a policy analyst and a researcher, each from arriving to what they leave with."""

import json
import re
import zipfile

import numpy as np
import pytest
import shapely
from playwright.sync_api import expect

from spatialfair_core.store.stored_scenes import NewScene
from spatialfair_core.store.workspace import Workspace
from tests.browser.steps import check_first_screen, give_files
from tests.support.rasters import (
    ORIGIN,
    UTM,
    feature,
    lopsided_land,
    read_raster,
    write_geojson,
    write_raster,
)


@pytest.mark.parametrize("screen", [(1366, 768, "light")])
@pytest.mark.slow
def test_a_teacher_takes_the_tour_on_a_projector(visitor, server):
    page = visitor.page

    def concludes(pattern):
        visitor.sees(re.compile(pattern))
        check_first_screen(visitor)
        expect(page.get_by_role("button", name="Open this in")).to_be_in_viewport(ratio=1)
        return visitor.finding()

    def leads_to(title, text):
        step = page.url
        visitor.press(f"Open this in {title}")
        expect(page.get_by_role("heading", name=title, level=1)).to_be_visible()
        visitor.sees(text)
        check_first_screen(visitor)
        page.go_back()
        expect(page).to_have_url(step)
        visitor.sees("Try it")

    concludes("look unfair on the left .* gaps of 50.0 and 0.0")
    assert len(visitor.fills()) == 16
    visitor.click_map(0.1, 0.1)
    visitor.sees("A 75% · B 0% · C 0% · D 100%")
    visitor.view("Moves it to the next district")
    visitor.click_map(0.1, 0.4, 1)
    visitor.sees("A 0% · B 60%")
    leads_to("Compare", "Right borders: average gap")

    visitor.press("Next →")
    concludes("One overall score of .* hides that")
    visitor.click_map(0.44, 0.72)
    visitor.sees("and Texas gets")
    visitor.press("Open this in Compare")
    visitor.press("Look closer")
    visitor.sees("Texas in “States”")
    page.keyboard.press("Escape")
    visitor.open("Start here")
    visitor.sees("and Texas gets")

    visitor.press("Next →")
    finding = concludes("With the map unchanged")
    assert len(visitor.fills(1)) == 8
    for _ in range(2):
        leads_to("Gerrymander", finding)
    assert len(list(server.workspace.glob("scenes/*/searches/*"))) == 1

    visitor.press("Next →")
    concludes(r"Texas .* \d+ gained a point or more and [1-9]\d* lost")
    blind = visitor.fills(1)
    page.get_by_text("Let the model know the place").click()
    visitor.sees("Knowing the place")
    finding = concludes(r"Texas rose .* [34]\d gained")
    assert visitor.fills(0) != visitor.fills(1) != blind
    visitor.press("Replay")
    visitor.sees("Replaying a finished run")
    visitor.sees(finding)
    leads_to("Train", finding)

    visitor.press("Next →")
    concludes("passes this audit")
    visitor.press("4x4")
    concludes("but on 4x4 it rose")
    leads_to("Compare", re.compile("From “The base model”.* rose"))

    visitor.press("Next →")
    concludes("within the 5 allowed")
    page.get_by_role("slider", name="Share of people who are married").press("End")
    gap = re.search(r"([\d.]+) points", concludes("the guarantee has expired"))[1]
    for _ in range(2):
        leads_to("Guarantee", f"but not at 100% Married-civ-spouse: there the gap would be {gap}")
    assert len(list(server.workspace.glob("guarantees/tables/*"))) == 1

    made = {path: path.stat().st_mtime_ns for path in server.workspace.glob("replays/*/run.json")}
    visitor.view("4. Repair")
    page.reload()
    concludes("gained a point or more")
    assert [path.stat().st_mtime_ns for path in made] == list(made.values())
    visitor.open("Runs")
    visitor.sees(f"{len(made) - 1} saved runs")


@pytest.mark.slow
@pytest.mark.parametrize("screen", [(1920, 1080, "dark")])
def test_an_analyst_audits_a_map_and_forwards_a_report(visitor, land_files, tmp_path):
    recoded = np.digitize(lopsided_land()[0][0], [1100, 1300]).astype("uint8") + 1
    give_files(visitor, write_raster(tmp_path / "map.tif", recoded), land_files[1], "Load a map")
    visitor.sees("seem to use different values")
    visitor.press("Keep this scene")
    visitor.sees("“map” has 10,800 labelled pixels in 3 classes")

    visitor.page.get_by_text("Next: choose the borders").click()
    visitor.view("Upload")
    boxes = {"West": (0, 90), "East": (90, 120)}
    wards = [
        feature(shapely.box(*ORIGIN @ (a, 90), *ORIGIN @ (b, 0)), name=n)
        for n, (a, b) in boxes.items()
    ]
    visitor.upload(0, write_geojson(tmp_path / "wards.geojson", wards, UTM))
    visitor.press("Keep")
    visitor.page.get_by_text("Next: see who is served badly").click()
    visitor.sees(re.compile("East is served badly.* The average gap is real"))
    assert [len(visitor.fills(index)) for index in range(3)] == [2, 4, 16]
    assert visitor.clipped() == []

    report = visitor.page.context.new_page()
    requests = []
    report.on("request", lambda request: requests.append(request.url[:4]))
    report.goto(visitor.download("Download the report", tmp_path).as_uri())
    expect(
        report.get_by_text(re.compile("Across wards.*Worse than overall .*: East"))
    ).to_be_visible()
    assert report.get_by_role("img", name="wards").last.bounding_box()["height"] > 300
    assert set(requests) <= {"file", "data"}
    assert 2 <= len(re.findall(rb"/Type /Page\b", report.pdf())) <= 7
    report.set_viewport_size({"width": 390, "height": 800})
    assert report.evaluate("document.documentElement.scrollWidth") <= 390
    report.close()
    visitor.press("More files")
    assert visitor.download("Scores (GeoPackage)", tmp_path).read_bytes().startswith(b"SQLite")
    visitor.page.keyboard.press("Escape")

    visitor.click_map(0.25, 0.25, 1)
    visitor.sees("The north-west (r1c1 of 2x2)")
    visitor.sees(re.compile(r"95% interval .* it is better on the same classes"))
    expect(visitor.page.get_by_role("dialog").locator("iframe")).to_have_count(3)
    assert "nan" not in visitor.download("Table (CSV)", tmp_path).read_text("utf-8-sig")
    visitor.press("Close")
    visitor.view("Every grid")
    visitor.sees("Merely sliding 4x4")
    visitor.view("Hot spots")
    visitor.sees("a lower F1 than chance can explain")
    assert visitor.fills()
    spot = json.loads(visitor.download("Export GeoJSON", tmp_path).read_bytes())["features"][0]
    assert spot["properties"]["p_value"] <= 0.05 < spot["properties"]["score"]

    visitor.open("Gerrymander")
    visitor.type("Districts", "2")
    visitor.press("Search")
    visitor.sees("With the map unchanged")
    visitor.sees("1x2: these borders look less fair than")
    assert len(visitor.fills(1)) == 2
    visitor.press("Keep the unfairest plan")
    visitor.sees("Kept as “Unfairest 2 districts”")

    visitor.view("Beat the search")
    visitor.sees("Draw 2 districts")
    visitor.map().get_by_title("Draw a rectangle").click()
    visitor.drag((1.02, 1.02), (0.5, -0.02))
    visitor.sees("Your borders: these borders look less fair than")
    visitor.press("Keep")
    visitor.sees("Kept as “My drawing”")
    visitor.open("Train")
    visitor.sees("Press Start to repair “map”")
    visitor.press("Start")
    visitor.sees(re.compile("On cross-validated labels.* overall F1 rose"))
    visitor.sees("Better everywhere")
    assert visitor.fills(0) != visitor.fills(1)
    assert read_raster(visitor.download("Repaired map (GeoTIFF)", tmp_path)).shape == (90, 120)


@pytest.mark.slow
def test_a_researcher_hides_an_attack_applies_the_model_and_compares_methods(
    visitor, server, land_files, tmp_path
):
    Workspace(server.workspace).add_scene(NewScene(land_files[:1], land_files[1:]))
    page = visitor.page
    visitor.open("Train")
    visitor.choose("Goal", "Hide bias (demonstration)")
    assert len(visitor.fills(3)) == 16
    visitor.click_map(0.9, 0.4, 3)
    expect(page.get_by_role("combobox", name="Partition to serve badly")).to_have_value("r2c4")
    visitor.choose("There, map this class", "Class 7")
    visitor.choose("as this one", "Class 200")
    visitor.press("Start")
    visitor.sees("made unfair on purpose")
    visitor.sees("of the true Class 7 is mapped as Class 200")
    for text in (
        "What the audit sees",
        "F1 in the east (r2c4)",
        "Changed, in orange: Class 7 to Class 200",
    ):
        visitor.sees(text)
    assert visitor.clipped() == []
    report = visitor.download("Download the report", tmp_path)
    assert report.name == "demonstration-image-report.html"
    assert "--relabel 7=200" in report.read_text("utf-8")
    assert visitor.download("Replay (GIF)", tmp_path).read_bytes().startswith(b"GIF89a")
    with zipfile.ZipFile(visitor.download("Prediction for QGIS (zip)", tmp_path)) as packed:
        raster, names = (packed.extract(name, tmp_path) for name in packed.namelist())
    assert names == f"{raster}.aux.xml"
    page.get_by_text("Apply this model to a new image").click()
    visitor.upload(0, land_files[0])
    visitor.press("Map it")
    assert (
        read_raster(visitor.download("Its map (GeoTIFF)", tmp_path)) == read_raster(raster)
    ).all()

    visitor.press("Remove image.tif")
    expect(page.get_by_role("button", name="Its map (GeoTIFF)")).to_have_count(0)

    visitor.open("Compare methods")
    visitor.type("Seeds", "2")
    visitor.press("More settings")
    visitor.type("Effort", "0.1")
    page.keyboard.press("Escape")
    visitor.press("Start")
    visitor.sees("12 of 12 runs")
    visitor.sees(re.compile("Shortfall on test pixels.*with Steering"))
    expect(page.locator(".js-plotly-plot .errorbar").first).to_be_attached()
    assert "spatialfair compare" in visitor.download("Download the report", tmp_path).read_text(
        "utf-8"
    )
    visitor.open("Compare")
    visitor.view("Two models")
    visitor.sees("made unfair on purpose")  # the attack, and not one of the compared runs
    visitor.sees("From “The base model”")
    assert visitor.fills(0) != visitor.fills(1)
