"""Points and polygons as labels: every point counts, and a field is held out whole."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from affine import Affine
from scipy import stats
from sklearn import metrics

import spatialfair_core as sf
from spatialfair_core.data.split import TEST, TRAINING, VALIDATION, split_scene
from spatialfair_core.geometry import frame as frame_module
from spatialfair_core.geometry.regions import Regions
from spatialfair_core.training.searched_borders import NAMED_SPLIT
from tests.support import oracle
from tests.support.rasters import (
    ORIGIN,
    UTM,
    bands_of,
    feature,
    lopsided_land,
    read_raster,
    write_geojson,
    write_raster,
)

IMAGE, TRUTH = lopsided_land()
BASE_ONLY = sf.Settings(goal="none")


def write_points(path, count=6000, seed=0):
    """They crowd in the north-west, and a fifth disagree with their pixel's class."""
    rng = np.random.default_rng(seed)
    rows, cols = (rng.random((2, count)) ** 3 * np.array([[60], [120]])).astype(int)
    classes = np.where(rng.random(count) < 0.2, rng.choice([0, 7, 200], count), TRUTH[rows, cols])
    x, y = ORIGIN @ (cols + rng.random(count), rows + rng.random(count))
    points = pd.DataFrame({"x": x, "y": y, "class": classes, "weight": rng.uniform(1, 9, count)})
    points.to_csv(path, index=False)
    return points.assign(row=rows, col=cols)


def square(row, col, side):
    return shapely.box(*ORIGIN @ (col, row + side), *ORIGIN @ (col + side, row))


def write_fields(folder, corners, classes, side=5):
    fields = [
        feature(square(r, c, side), crop=k) for (r, c), k in zip(corners, classes, strict=True)
    ]
    return write_geojson(folder / "fields.geojson", fields, UTM)


CORNERS = [(row, col) for row in range(1, 84, 6) for col in range(1, 114, 6)]
CROPS = np.random.default_rng(0).integers(1, 4, len(CORNERS)).tolist()


@pytest.fixture(scope="module")
def field_scene(tmp_path_factory):
    """Each field has a look of its own that says nothing about its crop."""
    folder = tmp_path_factory.mktemp("fields")
    looks = np.random.default_rng(1).normal(size=(8, 15, 20)).repeat(6, 1).repeat(6, 2)
    image = write_raster(folder / "image.tif", np.roll(looks, 1, (1, 2)).astype("float32"))
    return sf.load_scene(image, write_fields(folder, CORNERS, CROPS))


@pytest.mark.parametrize("options", [{}, {"weight_column": "weight"}, {"ignore": [7]}])
def test_every_point_counts_once(tmp_path, monkeypatch, options):
    monkeypatch.setattr(frame_module, "STRIP_VALUES", 10_000)  # the last strips have no point
    points = write_points(tmp_path / "points.csv")
    scored = sf.load_map(
        write_raster(tmp_path / "map.tif", TRUTH), tmp_path / "points.csv", **options
    )
    audit = sf.Auditor(scored).audit("1x2")

    assert "6,000 points lie in" in " ".join(audit.notes)
    points = points[~points["class"].isin(options.get("ignore", []))]
    assert (audit.scores.pixels, audit.noun) == (len(points), "points")
    for half, own in zip(audit.partitions("1x2"), points.groupby(points.col >= 60), strict=True):
        own = own[1]
        expected = metrics.f1_score(
            own["class"],
            TRUTH[own.row, own.col],
            average="weighted",
            sample_weight=own.weight if "weight_column" in options else None,
            zero_division=0,
        )
        assert (half.pixels, half.value) == (len(own), pytest.approx(expected))


def test_areas_from_points_are_scaled_to_the_map(tmp_path):
    write_points(tmp_path / "points.csv", 400)
    prediction = write_raster(tmp_path / "map.tif", TRUTH)
    scored = sf.load_map(prediction, tmp_path / "points.csv", weight_column="weight")
    detail = sf.partition_detail(scored, sf.Auditor(scored).score, sf.Grid(scored.frame, 1, 2), 0)
    assert detail.areas.sum() == pytest.approx(90 * 60 * 0.09, rel=0.002)


def test_a_run_keeps_every_point_and_splits_them_by_pixel(tmp_path):
    points = write_points(tmp_path / "points.csv")
    scene = sf.load_scene(write_raster(tmp_path / "image.tif", IMAGE), tmp_path / "points.csv")
    sf.train(scene, tmp_path / "run", BASE_ONLY, protect="1x2")
    run = sf.open_run(tmp_path / "run")

    roles, mapped = (read_raster(run.folder / name) for name in ("split.tif", "prediction.tif"))
    test = points[roles[points.row, points.col] == TEST]
    expected = oracle.score(test["class"], mapped[test.row, test.col].data)
    for scores in (run.scores.model, run.assess("1x2").model):
        assert (scores.pixels, scores.overall) == (len(test), pytest.approx(expected))
    assert len(run.replay.labels) == (roles[points.row, points.col] == VALIDATION).sum()
    pixels = len(test.drop_duplicates(["row", "col"]))
    assert sf.certify_map(run, "1x2", epsilon=0.5).units.startswith(f"{pixels:,} ")


@pytest.mark.parametrize("kind", ["auto", "blocks", "random"])
def test_a_field_lies_in_one_part_of_the_split(field_scene, kind):
    roles = split_scene(field_scene, kind, np.random.default_rng(0)).roles
    by_field = [np.unique(roles[row : row + 5, col : col + 5]) for row, col in CORNERS]
    assert all(len(each) == 1 for each in by_field) == (kind != "random")
    assert np.bincount(roles[roles > 0])[1:] / (roles > 0).sum() == pytest.approx(
        [0.2, 0.2, 0.6], abs=0.05
    )


def test_by_default_a_model_gets_no_credit_for_remembering_fields(field_scene, tmp_path):
    held_out, leaky = (
        sf.train(field_scene, tmp_path / name, settings, protect="2x2")
        for name, settings in (("a", BASE_ONLY), ("b", sf.Settings(goal="none", split="random")))
    )
    assert held_out.scores.model.overall < 0.45 < 0.8 < leaky.scores.model.overall
    assert "The split was by fields" in sf.caveats(held_out)[-1]

    run = sf.open_run(held_out.folder)
    tested = sum(read_raster(run.folder / "split.tif")[row, col] == TEST for row, col in CORNERS)
    value, (low, high) = run.audit.scores.overall, run.audit.interval
    assert high - low == pytest.approx(2 * 1.96 * np.sqrt(value * (1 - value) / tested), rel=0.3)
    certificate = sf.certify_map(run, "1x2", epsilon=0.5)
    assert certificate.units.startswith(f"{tested} ")
    assert "fields" in certificate.units


def test_a_few_fields_give_every_class_one_to_learn_from(tmp_path):
    image = write_raster(tmp_path / "image.tif", IMAGE)

    def roles_by_crop(crops, seed=0):
        scene = sf.load_scene(image, write_fields(tmp_path, CORNERS[: len(crops)], crops))
        roles = split_scene(scene, "auto", np.random.default_rng(seed)).roles
        return [{*roles[scene.labels.values == k].tolist()} for k in range(len(scene.legend))]

    for seed in range(5):
        assert roles_by_crop([1, 1, 1, 2, 2, 3, 4], seed) == [
            {TRAINING, VALIDATION, TEST},
            {TRAINING, TEST},
            {TRAINING},
            {TRAINING},
        ]
    with pytest.raises(sf.InputError, match="under 3 fields of every class"):
        roles_by_crop([1, 1, 2, 2, 3, 3, 4])


def test_dissolved_classes_have_a_field_for_each_part_and_points_may_lie_among_them(tmp_path):
    parts = [shapely.union_all([square(r, c, 5) for r, c in CORNERS[k:20:2]]) for k in (0, 1)]
    spots = [shapely.Point(ORIGIN @ place) for place in ((2.5, 2.5), (50.5, 80.5), (50.6, 80.6))]
    features = [feature(shape, crop=k % 2) for k, shape in enumerate(parts + spots)]
    labels = write_geojson(tmp_path / "mixed.geojson", features, UTM)
    scene = sf.load_scene(write_raster(tmp_path / "image.tif", IMAGE), labels)
    assert scene.labels.class_counts().tolist() == [251, 251]
    units = split_scene(scene, "auto", np.random.default_rng(0)).units
    points = scene.labels.read()
    assert len(np.unique(units.at(points.rows, points.cols))) == 21


def test_a_class_that_no_training_pixel_holds_is_named(tmp_path):
    image = write_raster(tmp_path / "image.tif", IMAGE)
    roles = split_scene(
        sf.load_scene(image, write_raster(tmp_path / "truth.tif", TRUTH)),
        "auto",
        np.random.default_rng(0).spawn(1)[0],
    ).roles
    labels = TRUTH.copy()
    labels.flat[np.flatnonzero(roles == TEST)[:40]] = 9
    scene = sf.load_scene(image, write_raster(tmp_path / "rare.tif", labels))
    run = sf.train(scene, tmp_path / "run", BASE_ONLY, protect="1x2")
    assert any(note.startswith("No training pixel is Class 9") for note in sf.caveats(run))


def test_searched_borders_are_refused_wherever_the_test_pixels_differ(
    land_files, fair_run, tmp_path
):
    halves = sf.Grid(fair_run.frame, 1, 2).shapes()
    found = Regions(
        fair_run.frame, "Plan", ("a", "b"), (*halves,), fair_run.scored_map.search_origin
    )
    stored = Regions(
        found.frame, "Old", ("a", "b"), (*halves,), f"{NAMED_SPLIT}random split with seed 0"
    )
    for plan in (found, stored):
        for options, settings in (
            ({"ignore": [7]}, {}),
            ({}, {"seed": 1}),
            ({}, {"block_size": 16}),
            ({}, {"split": "random" if plan is found else "blocks"}),
        ):
            scene = sf.load_scene(*land_files, **options)
            with pytest.raises(sf.InputError, match="may have seen this run's test pixels"):
                sf.train(scene, tmp_path / "no", sf.Settings(**settings), protect=plan)
    for plan, method, block_size in ((found, "regional", 8), (stored, "steer", 1)):
        scene, out = sf.load_scene(*land_files), tmp_path / plan.name
        run = sf.train(scene, out, sf.Settings(effort=0.02), protect=plan)
        assert (run.record.settings.method, run.record.block_size) == (method, block_size)
    assert any("found by release 0.1.0" in note for note in sf.caveats(run))


@pytest.mark.parametrize("transform", [Affine.scale(1 / 3), Affine(0.3, 0.05, 0.1, 0, 0.4, 0.2)])
def test_labels_in_one_pixel_of_a_coarser_image_lie_in_one_part(tmp_path, transform):
    numbers = np.arange(90 * 120, dtype="float32").reshape(1, 90, 120)
    labels = write_raster(tmp_path / "fine.tif", TRUTH, transform=ORIGIN @ transform)
    scene = sf.load_scene(write_raster(tmp_path / "image.tif", numbers), labels)
    for kind in ("auto", "blocks"):
        split = split_scene(scene, kind, np.random.default_rng(0))
        roles = pd.Series(split.roles.ravel()).groupby(bands_of(scene).ravel())
        assert (roles.nunique().max(), roles.size().mean() > 5) == (1, True)
    assert split.units.title.endswith("whole image pixels")


def test_a_field_that_was_drawn_twice_is_one_field(tmp_path):
    corners = [(row, col) for row in range(1, 80, 8) for col in range(1, 110, 8)]
    twice = corners + [(row + 1, col + 1) for row, col in corners]
    fields = write_fields(tmp_path, twice, CROPS[: len(corners)] * 2)
    scene = sf.load_scene(write_raster(tmp_path / "image.tif", IMAGE), fields)
    roles = split_scene(scene, "auto", np.random.default_rng(0)).roles
    assert all(roles[row, col] == roles[row + 5, col + 5] > 0 for row, col in corners)


def test_nine_fields_that_are_all_right_prove_little(tmp_path):
    fields = write_fields(tmp_path, CORNERS[::30], [1, 2, 3] * 3)
    mapped = np.ones(TRUTH.shape, "uint8")
    for at, (row, col) in enumerate(CORNERS[::30]):
        mapped[row : row + 5, col : col + 5] = 1 + at % 3
    scored = sf.load_map(write_raster(tmp_path / "map.tif", mapped), fields)
    wilson = stats.binomtest(9, 9).proportion_ci(method="wilson")
    assert sf.Auditor(scored).audit("2x1").interval == pytest.approx(wilson, abs=0.01)


def test_a_fill_among_points_is_no_class_and_a_stray_word_is_named(tmp_path):
    points, mapped = write_points(path := tmp_path / "points.csv"), TRUTH.clip(0, 2) + (TRUTH > 7)
    classes = points["class"].map({0: 0, 7: 2, 200: 3}).astype(object)
    prediction = write_raster(tmp_path / "map.tif", mapped.astype("uint8"))
    points.assign(**{"class": classes.mask(points.index % 5 == 0, 255)}).to_csv(path)
    assert sf.load_map(prediction, path).pixels == 4800
    points.assign(**{"class": classes.mask(points.index == 5, "3?")}).to_csv(path)
    with pytest.raises(sf.InputError, match=r"holds numbers, but also 3\?"):
        sf.load_map(prediction, path)


def test_points_on_a_map_too_large_to_hold_cost_little_memory(tmp_path):
    side, rng = 24_000, np.random.default_rng(0)
    patch = rng.integers(1, 4, (256, 256), "uint8")
    corners = [(0, 0), (12_032, 512), (23_552, 23_552)]
    profile = {"tiled": True, "sparse_ok": True, "nodata": 0}
    with rasterio.open(
        tmp_path / "map.tif", "w", "GTiff", side, side, 1, UTM, ORIGIN, "uint8", **profile
    ) as out:
        for row, col in corners:
            out.write(patch, 1, window=((row, row + 256), (col, col + 256)))
    within = rng.integers(256, size=(3000, 2))
    rows, cols = (within + np.resize(corners, within.shape)).T
    x, y = ORIGIN @ (cols + 0.5, rows + 0.5)
    mapped, weights = patch[*within.T], rng.uniform(1, 900, len(x))
    classes = np.where(rng.random(len(x)) < 0.3, 1, mapped)
    pd.DataFrame({"x": x, "y": y, "class": classes, "w": weights}).to_csv(tmp_path / "p.csv")
    halves = [feature(square(0, 0, 20_000)), feature(square(20_000, 20_000, 4000))]
    borders = write_geojson(tmp_path / "two.geojson", halves, UTM)

    tracemalloc.start()
    files = tmp_path / "map.tif", tmp_path / "p.csv"
    scored = sf.load_map(*files, weight_column="w")
    audit = sf.Auditor(scored, "accuracy").audit(borders)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert peak < side**2 / 3
    assert np.sort(scored.labels.weights) == pytest.approx(np.sort(weights))
    far = rows > 20_000
    expected = [np.average((classes == mapped)[own], weights=weights[own]) for own in (~far, far)]
    assert audit.scores["two"].scores == pytest.approx(expected)


def test_districts_are_balanced_and_files_scored_by_weight(tmp_path):
    points = write_points(tmp_path / "points.csv")
    points["weight"] = np.where(points.col < 15, 1, 5)
    points.to_csv(tmp_path / "points.csv")
    files = write_raster(tmp_path / "map.tif", TRUTH), tmp_path / "points.csv"
    scored = sf.load_map(*files, weight_column="weight")
    search = sf.Gerrymander(scored, sf.Rules(parts=2, balance=0.05))
    *_, found = search.search("unfairest", effort=0.02)
    zones = found.regions.zones(points.row.to_numpy(), points.col.to_numpy())
    assert points.groupby(zones).weight.sum().to_numpy() == pytest.approx(
        points.weight.sum() / 2, rel=0.05
    )
    assert not sf.place(search, found.regions).objections
    streamed = sf.score_files(*files, "1x2", score="accuracy", weight_column="weight")
    right = points["class"] == TRUTH[points.row, points.col]
    assert streamed.scores.overall == pytest.approx(np.average(right, weights=points.weight))
