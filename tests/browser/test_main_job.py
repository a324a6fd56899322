import re

import numpy as np
import shapely
from playwright.sync_api import expect

import spatialfair_core as sf
from spatialfair_core.store.stored_scenes import NewScene
from spatialfair_core.store.workspace import Workspace
from tests.browser.steps import ask_for_a_long_run, give_files, load_scene
from tests.support.rasters import ORIGIN, UTM, feature, read_raster, write_geojson, write_land


def open_tool(visitor, name):
    visitor.open("Partitionings")
    visitor.page.get_by_role("radio", name=name).click()
    visitor.settle()


def has_partitions(visitor, count):
    expect(visitor.page.get_by_test_id("stMetricValue").first).to_have_text(f"{count:,}")


def kept_zones(server, name):
    workspace = Workspace(server.workspace)
    (partitioning,) = workspace.shelf(workspace.scene_key).entries()[name].partitionings
    return partitioning.zones(*np.ogrid[:90, :120])


def test_upload_draw_train_and_watch_the_map_change(visitor, server, land_files):
    page = visitor.page
    visitor.open("Data")
    visitor.sees("“United States” has 182,")
    load_scene(visitor, *land_files)
    visitor.sees("“image” has 10,800 labelled pixels in 3 classes")

    open_tool(visitor, "Draw")
    visitor.map().get_by_title("Draw a rectangle").click()
    visitor.drag((0.75, -0.02), (1.02, 1.02))
    has_partitions(visitor, 2)
    visitor.press("Keep")
    visitor.sees("Export GeoJSON")
    in_shape = kept_zones(server, "My drawing") == 0
    assert in_shape[:, 92:].all()
    assert not in_shape[:, :88].any()

    visitor.open("Train")
    visitor.choose("Protect", "My drawing")
    ask_for_a_long_run(visitor, "20")
    visitor.type("α, in points", "5")
    page.keyboard.press("Escape")
    visitor.press("Start")
    visitor.sees(re.compile("So far: .* rose"))
    assert len(visitor.fills(1)) == 2
    assert visitor.fills(0) != visitor.fills(1) != visitor.fills(2)

    visitor.map(1).get_by_title("Zoom in").click()
    page.wait_for_timeout(700)
    zoom = visitor.on_map(1, "window.marker = map.getZoom()")
    visitor.press("Pause")
    visitor.sees("Paused at")
    page.mouse.move(*visitor.point(0.5, 0.5, 1))
    expect(visitor.map(1).get_by_role("tooltip")).to_contain_text(re.compile(r"elsewhere\s+F1: \d"))
    other = page.context.new_page()
    other.goto(page.url)
    other.get_by_role("button", name="Resume").click()
    other.close()
    visitor.sees("Lifting the poorly served")
    assert visitor.on_map(1, "[window.marker, map.getZoom()]") == [zoom, zoom]
    assert visitor.on_map(0, "map.getZoom()") == zoom

    visitor.open("Data")
    visitor.sees("Running: Train")
    visitor.open("Train")
    page.reload()
    visitor.sees("So far")
    visitor.on_map(1, "window.marker = 'not reloaded'")
    visitor.press("Stop")
    visitor.sees(re.compile("On test pixels.*gained.*lost"))
    visitor.sees("stopped early")
    visitor.settle()
    assert visitor.on_map(1, "window.marker") == "not reloaded"

    final = visitor.fills(1)
    page.get_by_role("slider", name="Replay the run").press("Home")
    visitor.sees("This is checkpoint 1.")
    page.wait_for_timeout(500)
    assert visitor.fills(1) != final

    visitor.press("Back to the result")
    visitor.sees("On test pixels.")
    with page.expect_download() as download:
        visitor.press("Prediction (GeoTIFF)")
    assert np.unique(read_raster(download.value.path())).tolist() == [0, 7, 200]
    visitor.open("Runs")
    visitor.sees("1 saved run")
    assert server.interrupt() == 0


def test_shapes_on_a_pixel_map_are_drawn_edited_and_deleted(visitor, server, tmp_path):
    (tmp_path / "notes.tif").write_text("not a raster")
    image, labels = write_land(tmp_path, crs=None, transform=None)
    give_files(visitor, tmp_path / "notes.tif", labels)
    visitor.sees("notes.tif is not a raster")
    visitor.press("Remove notes.tif")
    visitor.upload(0, image)
    visitor.sees("plain pixel map")
    visitor.press("Keep this scene")
    visitor.sees("Delete this scene")

    open_tool(visitor, "Draw")
    visitor.map().get_by_title("Draw a polygon").click()
    for corner in ((0.1, 0.3), (0.4, 0.3), (0.1, 0.5), (0.1, 0.5)):
        visitor.click_map(*corner)
    has_partitions(visitor, 2)
    visitor.map().get_by_title("Draw a polyline").click()
    for point in ((0.7, 0.3), (0.7, 0.6), (0.7, 0.6)):
        visitor.click_map(*point)
    has_partitions(visitor, 3)

    visitor.page.reload()
    open_tool(visitor, "Draw")
    has_partitions(visitor, 3)
    visitor.map().get_by_title("Edit layers").click()
    visitor.drag((0.1, 0.5), (0.1, 0.9))
    visitor.map().get_by_title("Save changes").click()
    visitor.page.wait_for_timeout(600)
    visitor.map().get_by_title("Delete layers").click()
    visitor.click_map(0.7, 0.45)  # and Save is not pressed
    has_partitions(visitor, 2)
    visitor.press("Keep")
    visitor.sees("Export GeoJSON")
    assert abs((kept_zones(server, "My drawing") == 0).mean() - 0.3 * 0.6 / 2) < 0.01

    original = kept_zones(server, "My drawing")
    visitor.press("Edit")
    visitor.sees("You are editing")
    visitor.page.reload()
    visitor.sees("You are editing a copy of “My drawing”")
    visitor.map().get_by_title("Draw a rectangle").click()
    visitor.drag((0.6, 0.1), (0.9, 0.9))
    has_partitions(visitor, 3)
    visitor.type("Name", "With the east")
    visitor.press("Keep")
    visitor.sees("Export GeoJSON")
    assert (kept_zones(server, "My drawing") == original).all()
    assert kept_zones(server, "With the east").max() == 2


def test_uploaded_names_stay_text_and_a_failure_shows_its_cause(
    visitor, server, land_files, tmp_path
):
    name = "<img src=x onerror=alert(1)> {{7*7}} **b** `c`"
    halves = [shapely.box(*ORIGIN @ (x, 90), *ORIGIN @ (x + 60, 0)) for x in (0, 60)]
    features = [feature(halves[0], name=name), feature(halves[1], name="East")]
    Workspace(server.workspace).add_scene(NewScene(land_files[:1], land_files[1:]))

    open_tool(visitor, "Upload")
    visitor.upload(0, write_geojson(tmp_path / "districts.geojson", features, UTM))
    has_partitions(visitor, 2)
    assert len(visitor.fills()) == 2
    visitor.page.mouse.move(*visitor.point(0.25, 0.7))
    expect(visitor.map().get_by_role("tooltip")).to_contain_text(name)
    visitor.press("Keep")
    with visitor.page.expect_download() as download:
        visitor.press("Export GeoJSON")
    download.value.save_as(tmp_path / "back.geojson")
    frame = sf.load_scene(*land_files).frame
    assert sf.read_borders(tmp_path / "back.geojson", frame).partition_names == (name, "East")

    open_tool(visitor, "New grid")
    visitor.type("Rows", "40")
    visitor.type("Columns", "40")
    has_partitions(visitor, 1600)
    visitor.press("Keep")
    visitor.sees("Export GeoJSON")
    visitor.open("Train")
    visitor.page.get_by_role("combobox", name="Protect").press("Backspace")
    visitor.choose("Protect", "40x40")
    visitor.press("Start")
    visitor.sees("No protected partition has 30 validation pixels")
