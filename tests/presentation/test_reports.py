"""Reports say what the scores say, hold no user's markup or folder, and can be reproduced."""

import base64
import csv
import html
import io
import json
import re
import shlex
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pyogrio
import pytest
import rasterio.shutil
import shapely
from PIL import Image
from sklearn.metrics import f1_score
from typer.testing import CliRunner

import spatialfair_core as sf
from spatialfair_core.cli import app
from spatialfair_core.data.class_rasters import read_class_map
from spatialfair_core.data.class_writer import write_classes
from spatialfair_core.geometry.regions import Regions
from spatialfair_core.presentation.figures.scales import Scale
from spatialfair_core.presentation.reports.animation import animate_run
from tests.support.finished_maps import write_points
from tests.support.rasters import (
    ORIGIN,
    UTM,
    feature,
    lopsided_land,
    write_geojson,
    write_land,
    write_raster,
)

IMAGE, TRUTH = lopsided_land()
GUESS = np.array([0, 7, 200], "uint8")[np.digitize(IMAGE[0], [1100, 1300])]
HOSTILE = "=1+1 </text><script>alert(1)</script> {{7*7}}"
HEADINGS = [
    "Findings in full",
    "Maps",
    "The partitions with the lowest scores",
    "Noise floors: is the gap real?",
]
HEADINGS += ["Sensitivity to borders", "Limits", "How to reproduce it", "Terms"]


@pytest.fixture
def districts(tmp_path):
    west, east = (shapely.box(*ORIGIN @ (a, 90), *ORIGIN @ (b, 0)) for a, b in ((0, 90), (90, 120)))
    features = [feature(west, name="West"), feature(east, name=HOSTILE)]
    return write_geojson(tmp_path / "my wards.geojson", features, UTM)


@pytest.fixture
def map_files(tmp_path):
    return write_raster(tmp_path / "map.tif", GUESS), write_raster(tmp_path / "truth.tif", TRUTH)


@pytest.fixture(scope="module")
def plain_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    scene = sf.load_scene(*write_land(folder, crs=None, transform=None))
    return sf.train(scene, folder / "run", sf.Settings(goal="none"), protect="2x2")


def text_of(page):
    return " ".join(
        html.unescape(re.sub("<style.*?</style>|<[^>]*>", " ", page, flags=re.S)).split()
    )


def command(*words):
    done = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == 0, done.output


def reproduce(page, folder, data, monkeypatch):
    """Follow a report's instructions in a new folder."""
    folder.mkdir()
    for path in data:
        shutil.copy(path, folder)
    for name, content in re.findall(r'download="(.*?)" href="data:.*?base64,(.*?)"', page):
        (folder / name).write_bytes(base64.b64decode(content))
    monkeypatch.chdir(folder)
    for line in re.findall("<pre>(.*?)</pre>", page, re.S):
        command(*shlex.split(html.unescape(line).replace("\\\n", ""))[1:])


def east_f1():
    return f1_score(TRUTH[:, 90:].ravel(), GUESS[:, 90:].ravel(), average="weighted")


def test_an_audits_report_is_right_safe_and_reproduces(tmp_path, map_files, districts, monkeypatch):
    command(
        *("audit", "--prediction", map_files[0], "--labels", map_files[1], "--seed", 3),
        *(
            "--partitioning",
            districts,
            "--partitioning",
            "upto:2x2",
            "--report",
            tmp_path / "r.html",
        ),
    )
    page = (tmp_path / "r.html").read_text("utf-8")
    assert re.findall("<h2>(.*?)</h2>", page) == HEADINGS
    assert f"by more than chance: {HOSTILE} ({100 * east_f1():.1f})" in text_of(page)
    assert "<script" not in page
    assert str(tmp_path) not in page
    assert set(re.findall(r'(?:href|src)="(#|\w+:)', page)) == {"data:", "#"}

    reproduce(page, tmp_path / "again", map_files, monkeypatch)
    again = (tmp_path / "again/report.html").read_text("utf-8")
    assert text_of(again) == text_of(page).replace("my wards", "my-wards")


def test_a_runs_report_gives_the_command_that_trains_it(
    tmp_path, land_files, districts, monkeypatch
):
    scene = sf.load_scene(*land_files, ignore=[0])
    settings = sf.Settings(goal="hide", partition="r1c4", alpha=0.05, effort=0.1, seed=4)
    run = sf.train(scene, tmp_path / "run", settings, protect=["upto:2x2", districts], target="1x4")
    page = sf.report_run(run).html()
    assert sf.headline(run) in text_of(page)
    assert "made unfair on purpose" in page

    reproduce(page, tmp_path / "again", land_files, monkeypatch)
    again = sf.open_run(tmp_path / "again/run")
    assert again.record.settings == run.record.settings == replace(settings, method="steer")
    assert (again.prediction.values == run.prediction.values).all()
    assert sf.headline(again) in text_of((tmp_path / "again/report.html").read_text("utf-8"))


def test_the_warning_follows_a_demonstrations_map_but_not_its_base_model(tmp_path, land, fair_run):
    settings, base = (
        sf.Settings(goal="bias", alpha=0.2, effort=0.1),
        sf.load_model(fair_run, base=True),
    )
    run = sf.train(land, tmp_path, settings, protect="2x1", target="1x4", base=base)
    finished = sf.load_map(tmp_path / "prediction.tif", tmp_path / "labels.tif")
    maps = run.scored_map, finished, run.scored_map.swapped()
    pages = [sf.report_audit(sf.Auditor(each).audit("2x2")).html() for each in maps]
    assert ["made unfair on purpose" in page for page in pages] == [True, True, False]
    assert "the base model scores" in pages[2]
    assert "--base" in pages[2]


def test_a_report_says_when_borders_cover_part_of_the_map_or_cannot_be_scored(tmp_path, map_files):
    halves = [feature(shapely.box(*ORIGIN @ (x, 90), *ORIGIN @ (x + 20, 0))) for x in (70, 90)]
    borders = write_geojson(tmp_path / "part.geojson", halves, UTM)
    page = sf.report_audit(sf.Auditor(sf.load_map(*map_files)).audit([borders, "40x40"])).html()
    assert "cover only 33% of the scored pixels" in page
    assert "In 40x40, no partition has the 30 pixels" in page


def test_two_results_cannot_share_a_file(tmp_path, fair_run):
    same = tmp_path / "a.geojson"
    with pytest.raises(sf.InputError, match="same file"):
        command("audit", "--run", fair_run.folder, "--hot-spots", same, "--out", same)


def test_a_runs_report_shows_both_models_on_any_borders(fair_run, districts):
    page, scores = sf.report_run(fair_run, districts).html(), fair_run.assess(districts)
    assert re.findall("<h2>(.*?)</h2>", page) == HEADINGS
    for model, own in (("Base", scores.base), ("Trained", scores.model)):
        assert f"{model} model, on my wards Average gap {100 * own.m_fair:.1f}" in text_of(page)
    assert "<script" not in page


def test_a_comparisons_report_reproduces_its_table(tmp_path, land_files, monkeypatch):
    command(
        *("compare", "--image", land_files[0], "--labels", land_files[1], "--protect", "1x4"),
        *("--method", "steer", "--method", "uniform", "--seeds", 1, "--seed", 2, "--effort", 0.05),
        *("--out", tmp_path / "first", "--report", tmp_path / "r.html"),
    )
    page, first = (tmp_path / "r.html").read_text("utf-8"), sf.open_comparison(tmp_path / "first")
    assert first.headline(0.01) in text_of(page)
    assert text_of(page).count(", on 1x4 Average gap") == 3
    reproduce(page, tmp_path / "again", land_files, monkeypatch)
    assert sf.open_comparison(tmp_path / "again/methods-2").trials == first.trials


def test_a_report_on_field_points_does_not_show_where_they_are(tmp_path, map_files):
    def pictures(seed):
        points = write_points(tmp_path / f"plots-{seed}.geojson", TRUTH, 300, seed)
        page = sf.report_audit(sf.Auditor(sf.load_map(map_files[0], points)).audit("2x2")).html()
        return re.findall(r'data:image/png;base64,([^"]*)', page)

    (ground,) = pictures(0)
    assert pictures(1) == [ground]
    assert len(Image.open(io.BytesIO(base64.b64decode(ground))).convert("RGB").getcolors()) >= 3


def test_a_report_opens_with_a_summary_maps_every_partitioning_and_stays_small(map_files):
    scored, rng = sf.load_map(*map_files), np.random.default_rng(0)

    def wiggly(name, count):
        seeds = shapely.multipoints(rng.random((count, 2)) * (120, 90))
        cells = shapely.get_parts(shapely.voronoi_polygons(seeds, extend_to=scored.frame.outline))
        dense = shapely.segmentize(shapely.intersection(cells, scored.frame.outline), 0.03)
        bent = shapely.transform(dense, lambda xy: xy + 0.3 * np.sin(9 * xy[:, ::-1]))
        return Regions(scored.frame, name, tuple(map(str, range(count))), tuple(bent))

    borders = [wiggly("Wards", 150), wiggly("Parishes", 30), "upto:12x12"]
    audit = sf.Auditor(scored).audit(borders, noise_floor=False)
    page = sf.report_audit(audit).html()
    assert len(page.encode()) < 5_000_000
    mapped = set(re.findall(r'role="img" aria-label="(.*?)"', page))
    assert mapped == {each.name for each in audit.partitionings}
    assert "wards.geojson are too detailed" in page
    summary = text_of(page.partition("</section>")[0].partition("<h1>")[2])
    assert "The ground" in summary
    assert "were not tested against chance" in summary
    assert not re.search("noise floor|partitioning|M_fair|p-value", summary)


def test_a_named_grid_keeps_its_name_and_is_reproduced_by_its_size(tmp_path, land, fair_run):
    grid, base = sf.Grid(land.frame, 1, 4).named("Strips"), sf.load_model(fair_run, base=True)
    sf.train(land, tmp_path, sf.Settings(goal="none"), protect=grid, base=base)
    run = sf.open_run(tmp_path)
    assert run.config.protected == (grid,)
    page = text_of(sf.report_run(run).html())
    assert "Across Strips" in page
    assert "--protect 1x4" in page


def test_the_animation_writes_names_that_are_not_ascii(fair_run):
    def heading(name):
        scene = replace(fair_run.record.scene, name=name)
        gif = animate_run(replace(fair_run, record=replace(fair_run.record, scene=scene)), "2x2")
        return Image.open(io.BytesIO(gif)).crop((0, 0, 1280, 70)).tobytes()

    names = ("Rondônia", "Rondonia", "Αττική", "東京", "北京")
    *writable, first, second = map(heading, names)
    assert len({*writable, first}) == 4
    assert first == second  # a general title, and no empty boxes


@pytest.mark.parametrize(
    ("rows", "mapped", "spec", "expected"),
    [
        (3, GUESS, "1x30", "no partition has the 30 pixels"),
        (90, TRUTH, "2x2", "has the same score"),
        (1, GUESS, "1x2", "Across 1x2"),
    ],
)
def test_awkward_maps_still_get_a_report(tmp_path, rows, mapped, spec, expected):
    files = [write_raster(tmp_path / f"{n}.tif", v[:rows]) for n, v in enumerate((mapped, TRUTH))]
    for audit in (sf.Auditor(sf.load_map(*files)).audit(spec), sf.score_files(*files, spec)):
        assert expected in sf.report_audit(audit).html()


def test_scored_partitions_open_in_a_spreadsheet_and_a_gis(tmp_path, map_files, districts):
    audit = sf.Auditor(sf.load_map(*map_files)).audit([districts, "40x40"])
    for suffix in ("csv", "geojson", "gpkg"):
        sf.export_audit(audit, tmp_path / f"scores.{suffix}")
    with (tmp_path / "scores.csv").open(encoding="utf-8-sig") as file:
        _, east, tiny, *_ = csv.DictReader(file)
    assert (east["partition"], east["verdict"], tiny["score"]) == (
        f"'{HOSTILE}",
        "worse",
        "",
    )
    assert float(east["score"]) == pytest.approx(east_f1())

    _, east, tiny, *_ = json.loads((tmp_path / "scores.geojson").read_bytes())["features"]
    assert (east["properties"]["name"], tiny["properties"]["score"]) == (HOSTILE, None)
    assert 15 < shapely.geometry.shape(east["geometry"]).centroid.x < 15.1

    meta, _, shapes, fields = pyogrio.raw.read(tmp_path / "scores.gpkg", layer="scores-my-wards")
    assert meta["crs"] == UTM
    assert shapely.from_wkb(shapes[1]).area == pytest.approx(30 * 90 * 30**2)
    assert fields[list(meta["fields"]).index("score")][1] == pytest.approx(east_f1())
    with closing(sqlite3.connect(tmp_path / "scores.gpkg")) as database:
        assert database.execute('select count(*), count(score) from "scores-40x40"').fetchone() == (
            1600,
            0,
        )


@pytest.mark.parametrize("suffix", ["html", "gif", "gpkg", "geojson", "csv", "zip"])
def test_a_base_model_on_a_pixel_map_exports_as_everything(tmp_path, plain_run, suffix):
    sf.export_run(plain_run, tmp_path / f"run.{suffix}")
    signatures = {"html": b"<!doctype", "gif": b"GIF89a", "gpkg": b"SQLite", "zip": b"PK"}
    assert signatures.get(suffix, b"r2c2") in (tmp_path / f"run.{suffix}").read_bytes()


def test_gdal_finds_a_predictions_class_names_in_its_sidecar(tmp_path, land_files):
    (tmp_path / "legend.csv").write_text("value,name\n0,Water\n7,Forêt <&>\n200,Town\n", "utf-8")
    scene = sf.load_scene(*land_files, legend=tmp_path / "legend.csv")
    write_classes(tmp_path / "named.tif", scene.labels)
    write_raster(tmp_path / "plain.tif", TRUTH)
    (tmp_path / "named.tif.aux.xml").rename(tmp_path / "plain.tif.aux.xml")
    rasterio.shutil.copy(tmp_path / "plain.tif", tmp_path / "copied.png", driver="PNG")  # by GDAL
    names = [each.name for each in read_class_map(tmp_path / "copied.png").legend.classes]
    assert names == ["Water", "Forêt <&>", "Town"]


def test_the_animation_ends_on_the_model_that_was_kept(tmp_path, fair_run):
    sf.export_run(fair_run, tmp_path / "replay.gif", "1x4")
    replay = fair_run.replay
    pair = [each["1x4"] for each in replay.compare(replay.config.protected[0], replay.kept)]
    scores = [each.scores for each in pair]
    scale = Scale.around(pair[0].overall, np.r_[*scores])
    with Image.open(io.BytesIO((tmp_path / "replay.gif").read_bytes())) as gif:
        assert gif.n_frames == replay.kept - replay.base + 1
        gif.seek(gif.n_frames - 1)
        last = gif.convert("RGB")
    for left, own in zip((35, 655), scores, strict=True):
        shown = [last.getpixel((left + 74 + 147 * column, 250)) for column in range(4)]
        wanted = [list(bytes.fromhex(c[1:])) for c in scale.colours(own)]
        assert np.abs(np.subtract(shown, wanted)).max() <= 3


@pytest.mark.parametrize(
    ("name", "message"), [("a.pdf", "cannot be exported"), ("run.json", "replace its own input")]
)
def test_exports_are_refused_with_their_cause(fair_run, name, message):
    with pytest.raises(sf.InputError, match=message):
        sf.export_run(fair_run, fair_run.folder / name, overwrite=True)
