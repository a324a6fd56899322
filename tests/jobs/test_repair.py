"""Repairing a finished map from a raster of labels, or from a few hundred points."""

import re
import shlex

import numpy as np
import pytest
import rasterio
import shapely
from typer.testing import CliRunner

import spatialfair_core as sf
from spatialfair_core.cli import app
from spatialfair_core.data import previews
from spatialfair_core.presentation.reports.recipes import run_recipe
from tests.support import oracle
from tests.support.finished_maps import VALUES, noisy_map, unimprovable_map, write_points
from tests.support.rasters import (
    ORIGIN,
    UTM,
    feature,
    rasters_of,
    read_raster,
    write_geojson,
    write_raster,
)

PROBABILITIES, TRUTH = noisy_map(0)
CLASSES = VALUES[PROBABILITIES.argmax(0)]


def repair(folder, mapped, truth, points=None, **settings):
    labels = (
        write_points(folder / "points.geojson", truth, points)
        if points
        else write_raster(folder / "truth.tif", truth)
    )
    scored = sf.load_map(write_raster(folder / "map.tif", mapped), labels)
    return sf.repair(scored, folder / "run", sf.Settings(**settings), protect="1x3", overwrite=True)


def true_score(run, truth, name="prediction.tif"):
    return oracle.score(truth.ravel(), read_raster(run.folder / name).data.ravel())


@pytest.fixture(scope="module")
def from_points(tmp_path_factory):
    return repair(tmp_path_factory.mktemp("points"), PROBABILITIES, TRUTH, points=400)


@pytest.mark.parametrize("mapped", [PROBABILITIES, CLASSES], ids=["probabilities", "classes"])
def test_a_raster_of_labels_repairs_a_map_and_scores_it_on_unseen_blocks(tmp_path, mapped):
    run = repair(tmp_path, mapped, TRUTH, effort=0.3)
    assert (read_raster(run.folder / "base.tif") == CLASSES).all()
    _, truth, _, predicted = rasters_of(run, 3)
    assert run.scores.model.overall == pytest.approx(oracle.score(truth, predicted))
    assert run.scores.model.overall > run.scores.base.overall + 0.15
    assert run.scores.model.m_fair < run.scores.base.m_fair / 2
    assert run.record.block_size >= 8
    assert sf.certify_map(run, "1x3", epsilon=0.5).upper_bound < 0.5


def test_points_repair_the_whole_map_and_their_score_is_close_to_the_truth(from_points):
    run = sf.open_run(from_points.folder)
    with rasterio.open(run.folder / "prediction.tif") as dataset:
        assert (dataset.transform, dataset.shape) == (ORIGIN, TRUTH.shape)
    assert true_score(run, TRUTH) > true_score(run, TRUTH, "base.tif") + 0.15
    assert run.scores.model.overall == pytest.approx(true_score(run, TRUTH), abs=0.04)
    assert run.scores.model.pixels == 400
    assert run.assess("1x3") == run.scores
    assert run.audit.scores.overall == run.scores.model.overall
    assert sf.headline(run).startswith("On cross-validated labels")


def test_cross_validation_does_not_reward_labels_that_are_learnt_by_heart(tmp_path):
    """The labels are patches that the map knows nothing of, and that no block shares."""
    rng = np.random.default_rng(0)
    truth = VALUES[rng.integers(3, size=(15, 15)).repeat(8, 0).repeat(8, 1)]
    run = repair(tmp_path, unimprovable_map(0, 120)[0], truth, effort=0.1)
    assert run.record.cross_validated
    assert max(moment.figures.overall for moment in run.record.history) < 0.42


@pytest.mark.parametrize("points", [300, None])
def test_a_map_that_cannot_be_improved_comes_back_unchanged(tmp_path, points):
    probabilities, truth = unimprovable_map(1)
    run = repair(tmp_path, probabilities, truth, points, effort=0.2)
    assert (read_raster(run.folder / "prediction.tif") == VALUES[probabilities.argmax(0)]).all()
    assert "So the map is unchanged." in sf.caveats(run)[0]


def test_a_class_that_no_point_falls_on_is_not_smoothed_away(tmp_path):
    mapped = CLASSES.copy()
    mapped[:, 77] = 40
    run = repair(tmp_path, mapped, TRUTH, points=300)
    repaired = read_raster(run.folder / "prediction.tif")
    assert (repaired != mapped).mean() > 0.1
    assert (repaired[:, 77] == 40).all()


def test_a_class_too_rare_to_show_in_a_preview_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(previews, "PREVIEW_SIZE", 50)
    mapped = CLASSES.copy()
    mapped[33, 77] = 40
    repaired = read_raster(repair(tmp_path, mapped, TRUTH, points=300).folder / "prediction.tif")
    assert repaired.filled()[33, 77] == 40


@pytest.mark.parametrize("mapped", [PROBABILITIES, CLASSES], ids=["probabilities", "classes"])
def test_a_repair_from_labels_of_one_part_is_applied_to_the_whole_map(tmp_path, mapped):
    run = repair(tmp_path, mapped, TRUTH[:80], effort=0.2)
    assert any("apply this run to it" in note for note in sf.caveats(run))
    notes = sf.predict(run, tmp_path / "map.tif", tmp_path / "whole.tif")
    whole = read_raster(tmp_path / "whole.tif")
    assert (whole[:65] == read_raster(run.folder / "prediction.tif")[:65]).mean() > 0.999
    assert (whole[80:] == TRUTH[80:]).mean() > (CLASSES[80:] == TRUTH[80:]).mean() + 0.1
    assert notes[-1].startswith("40% of this image")


def test_ground_far_from_the_labels_is_left_alone(tmp_path):
    """In the labelled corner the map's first class is mostly wrong, and elsewhere it is not."""
    corner = np.full_like(TRUTH, 255)
    corner[:60, 140:] = TRUTH[:60, 140:]
    labels = write_raster(tmp_path / "corner.tif", corner, nodata=255)
    scored = sf.load_map(write_raster(tmp_path / "map.tif", PROBABILITIES), labels)
    run = sf.repair(scored, tmp_path / "run", protect="1x6")
    repaired = read_raster(run.folder / "prediction.tif")
    assert (repaired != CLASSES)[:60, 140:].mean() > 0.2
    assert (repaired == CLASSES)[:, :110].all()
    (share,) = re.findall(r"(\d+)% of the map lies far", " ".join(sf.caveats(run)))
    assert 80 <= int(share) < 91


def test_a_class_is_not_given_up_for_the_sake_of_the_overall_score(tmp_path):
    """A rare class that the map finds, among many false alarms that no neighbour can tell."""
    rng, truth, mapped = np.random.default_rng(0), TRUTH.copy(), CLASSES.copy()
    mapped[rng.random(TRUTH.shape) < 0.04] = 40
    truth[(mapped == 40) & (rng.random(TRUTH.shape) < 0.1)] = 40
    repaired = read_raster(repair(tmp_path, mapped, truth, effort=0.3).folder / "prediction.tif")
    assert (repaired != mapped).mean() > 0.1
    assert (repaired[mapped == 40] == 40).all()


def test_holes_in_the_map_stay_holes(tmp_path):
    holed = PROBABILITIES.copy()
    holed[:, 50:90, 20:60] = np.nan
    repaired = read_raster(repair(tmp_path, holed, TRUTH, points=300).folder / "prediction.tif")
    assert (repaired.mask == np.isnan(holed[0])).all()


def named(path, bands, names):
    write_raster(path, bands)
    with rasterio.open(path, "r+") as dataset:
        dataset.descriptions = names
    return path


@pytest.mark.parametrize(
    "write",
    [
        lambda path: write_raster(path, (100 * PROBABILITIES).round().astype("uint8"), nodata=255),
        lambda path: write_raster(path, (255 * PROBABILITIES).round().astype("uint8"), nodata=0),
        lambda path: write_raster(path, (1e4 * PROBABILITIES).astype("int16"), nodata=-9999),
        lambda path: named(path, PROBABILITIES[::-1], ("prob_30", "prob_20", "prob_10")),
        lambda path: named(path, PROBABILITIES[[1, 2, 0]], ("class 20", "CLASS 30", "Class 10")),
        lambda path: named(path, PROBABILITIES, ("b1", "b2", "b3")),
    ],
)
def test_probabilities_are_read_however_they_were_saved(tmp_path, write):
    scored = sf.load_map(write(tmp_path / "p.tif"), write_raster(tmp_path / "t.tif", TRUTH))
    assert (VALUES[scored.prediction.values] == CLASSES).mean() > 0.99


def test_one_band_is_the_probability_of_the_second_of_two_classes(tmp_path):
    flooded = write_raster(tmp_path / "t.tif", (TRUTH == 10).astype("uint8"))
    scored = sf.load_map(write_raster(tmp_path / "p.tif", PROBABILITIES[0]), flooded)
    assert (scored.prediction.values == (PROBABILITIES[0] > 0.5)).all()
    assert "the probability of Class 1" in scored.notes[0]


def test_bands_that_cannot_be_told_are_asked_about_and_matched_by_number(tmp_path):
    four = write_raster(tmp_path / "p.tif", np.concatenate([PROBABILITIES, 0 * PROBABILITIES[:1]]))
    labels = write_raster(tmp_path / "t.tif", TRUTH)
    for match in ([], ["same"]):
        with pytest.raises(sf.InputError, match="cannot be paired with the classes"):
            sf.load_map(four, labels, match=match)
    scored = sf.load_map(four, labels, match=["a=1:10", "b=2:20", "c=3,4:30"])
    assert (VALUES[scored.prediction.values] == CLASSES).all()


def test_bands_in_another_order_than_named_classes_are_asked_about(tmp_path):
    """Only two small classes are swapped, so most labels still agree."""
    bands = np.concatenate([PROBABILITIES, 0 * PROBABILITIES[:2]])
    truth = TRUTH.copy()
    for band, value, rows in ((3, 40, np.s_[:10]), (4, 50, np.s_[-10:])):
        bands[:, rows], truth[rows] = np.eye(5, dtype="float32")[band, :, None, None], value
    names = {10: "a", 20: "b", 30: "c", 40: "water", 50: "snow"}
    points = write_points(tmp_path / "points.geojson", truth, 400, names=names)
    probabilities = write_raster(tmp_path / "p.tif", bands)
    with pytest.raises(sf.InputError, match="in another order"):
        sf.load_map(probabilities, points)

    legend = tmp_path / "legend.csv"
    legend.write_text("value,name\n" + "".join(f"{v},{name}\n" for v, name in names.items()))
    scored = sf.load_map(probabilities, points, legend=legend)
    assert {each.value: each.name for each in scored.legend.classes} == names
    assert (np.array([*names])[scored.labels.values] == truth[scored.labels.points]).all()


def test_colours_are_not_taken_for_probabilities(tmp_path):
    labels, mapped = write_raster(tmp_path / "t.tif", TRUTH), tmp_path / "m.tif"
    with rasterio.open(write_raster(mapped, CLASSES), "r+") as dataset:
        dataset.write_colormap(1, {10: (0, 0, 255), 20: (0, 255, 0), 30: (255, 0, 0)})
    assert (VALUES[sf.load_map(mapped, labels).prediction.values] == CLASSES).all()

    mostly_green = np.tile(np.array([0, 90, 0], "uint8")[:, None, None], (1, *TRUTH.shape))
    mostly_green[:, :4] = 200
    with pytest.raises(sf.InputError, match="a map of classes has one"):
        sf.load_map(write_raster(mapped, mostly_green), labels)


def test_a_few_large_polygons_are_enough_to_repair_from(tmp_path):
    squares = [(x, y) for x in range(0, 200, 50) for y in range(0, 200, 66)]
    features = [
        feature(shapely.box(*ORIGIN @ (x, y + 60), *ORIGIN @ (x + 45, y)), label=10 + at % 3 * 10)
        for at, (x, y) in enumerate(squares)
    ]
    labels = write_geojson(tmp_path / "fields.geojson", features, UTM)
    scored = sf.load_map(write_raster(tmp_path / "map.tif", CLASSES), labels, match=["same"])
    run = sf.repair(scored, tmp_path / "run", sf.Settings(effort=0.05), protect="1x2")
    assert (run.record.cross_validated, run.record.whole_fields) == (False, "fields")


def test_an_image_is_not_taken_for_probabilities(tmp_path):
    image = np.random.default_rng(0).random((3, *TRUTH.shape), "float32")
    with pytest.raises(sf.InputError, match="adding up to the same"):
        sf.load_map(
            write_raster(tmp_path / "i.tif", image), write_raster(tmp_path / "t.tif", TRUTH)
        )


def test_a_repair_has_no_model_to_apply_and_no_test_pixels_to_certify(from_points, tmp_path):
    with pytest.raises(sf.InputError, match="holds something else"):
        sf.predict(from_points, from_points.folder / "base.tif", tmp_path / "map.tif")
    with pytest.raises(sf.InputError, match="no model of an image"):
        sf.load_model(from_points)
    with pytest.raises(sf.InputError, match="has not learnt from"):
        sf.certify_map(from_points, "1x3")
    sf.export_run(from_points, tmp_path / "run.zip")
    assert sf.open_run(tmp_path / "run.zip").assess("1x3") == from_points.scores


def test_the_reports_command_makes_the_same_repair(tmp_path, monkeypatch):
    run = repair(tmp_path, CLASSES, TRUTH, points=300, place=False, seed=3)
    assert "What repair changed" in sf.report_run(run).html()
    command = run_recipe(run, run.audit, of_run=True).commands[0]
    monkeypatch.chdir(tmp_path)
    words = shlex.split(re.sub(r"--out run|\\\n", "", command))[1:]
    done = CliRunner().invoke(app, [*words, "--out", "again"], catch_exceptions=False)
    assert (done.exit_code, "--no-place" in words) == (0, True)
    assert (sf.open_run("again").prediction.values == run.prediction.values).all()


def test_a_runs_map_is_repaired_only_from_the_labels_that_its_model_never_saw(land, tmp_path):
    first = sf.train(land, tmp_path / "first", sf.Settings(goal="none"), protect="1x4")
    run = sf.repair(first.scored_map, tmp_path / "second", protect="1x4")
    assert (run.labels.values == first.test_labels.values).all()
    assert run.scores.model.overall > run.scores.base.overall + 0.05
    with pytest.raises(sf.InputError, match="input"):
        sf.repair(first.scored_map, first.folder, overwrite=True)
