"""Intervals, verdicts and hot spots, against maps whose truth is known."""

import csv
import io
import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import spatialfair_core as sf
from spatialfair_core.audit.chance import Chance
from spatialfair_core.data.layers import Layer
from spatialfair_core.data.observations import MASKED
from spatialfair_core.data.scored_map import ScoredMap
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.geometry.regions import Regions
from spatialfair_core.metrics.families import Binomial
from spatialfair_core.presentation.figures.map_images import error_picture, highlight_picture
from spatialfair_core.presentation.findings import audit_findings as findings
from spatialfair_core.presentation.reports.exports import encode_audit
from tests.support import oracle
from tests.support.audit_trials import audit_trial, coverage, share
from tests.support.rasters import legend_of, write_raster
from tests.support.simulated_errors import Simulation, clumped_map

SHAPE = (120, 120)
EAST = np.indices(SHAPE)[1] >= 60


def scored_map(truth, predicted, weights=None):
    legend = legend_of(1 + int(max(truth[truth != MASKED].max(), predicted.max())))
    labels = Layer(Frame(*truth.shape), legend, truth.astype("uint8"), weights)
    prediction = replace(labels, values=predicted.astype("uint8"), weights=None)
    return ScoredMap("Made up", labels, prediction, labels, labels)


def with_errors(truth, rate, classes, seed=0):
    rng = np.random.default_rng(seed)
    wrong = (truth + rng.integers(1, classes, truth.shape)) % classes
    return np.where(rng.random(truth.shape) < rate, wrong, truth)


def test_fair_maps_rarely_raise_an_alarm_and_intervals_hold_the_truth():
    kinds = [
        ("f1", {"blur": 1}),
        ("accuracy", {"blur": 2, "sample": "ragged"}),
        ("macro", {"blur": 1, "rare": 0.01}),
        ("class:1", {"blur": 1, "rare": 0.1}),
        ("f1", {"sample": "by region"}),
    ]
    trials = [
        audit_trial(
            Simulation(seed, size=64, patches=1.5, **kinds[seed % 5][1]), kinds[seed % 5][0]
        )
        for seed in range(200)
    ]
    # At a true rate of 5% this fails once in 170 times; at 15% it passes once in 160.
    for figure in ("real_gap", "any_verdict", "picked_gap", "same_classes", "hot_spot"):
        assert np.max(share(trials, figure)) <= 18 / 200, figure
    assert coverage(trials).min() >= 0.92
    assert share(trials, "whole_covered") >= 0.91
    assert not any(each.contradictions for each in trials)


@pytest.mark.parametrize("score", ["f1", "accuracy", "macro", "class:1"])
def test_planted_bias_is_called_real_in_the_right_partition(score):
    audit = sf.Auditor(clumped_map(0, 1.5, planted=0.2), score).audit("2x2")
    assert audit.m_fair.verdict.startswith("Real")
    assert [each.verdict == "worse" for each in audit.partitions("2x2")] == [0, 1, 0, 0]
    assert audit.worst_served().name == "r1c2"


@pytest.mark.parametrize("weighted", [False, True])
def test_noise_floors_and_intervals_are_what_independent_errors_give(weighted):
    truth = np.random.default_rng(1).integers(3, size=SHAPE)
    weights = np.random.default_rng(2).lognormal(0, 1, SHAPE) * (1 + 4 * EAST) if weighted else None
    audits = [
        sf.Auditor(scored_map(truth, with_errors(truth, 0.2, 3, seed), weights), "accuracy").audit(
            "4x4"
        )
        for seed in range(5)
    ]
    zones, w = oracle.grid_zones(SHAPE, 4, 4).ravel(), np.ravel(weights if weighted else truth >= 0)
    spreads = np.sqrt(0.2 * 0.8 * np.bincount(zones, w**2)) / np.bincount(zones, w)
    floors = [each.m_fair.noise_floor for each in audits]
    assert np.mean(floors) == pytest.approx(spreads.mean() * np.sqrt(2 / np.pi * 15 / 16), rel=0.1)
    widths = np.mean([np.diff(each.noise["4x4"].intervals)[:, 0] for each in audits], axis=0)
    assert widths == pytest.approx(2 * 1.96 * spreads, rel=0.2)


def test_the_noise_floor_is_the_usual_gap_of_maps_whose_errors_clump():
    maps = (clumped_map(seed, 2, size=96, patches=0) for seed in range(30))
    chances = [sf.Auditor(each).audit("4x4").m_fair for each in maps]
    usual = np.mean([each.observed for each in chances])
    assert np.mean([each.noise_floor for each in chances]) == pytest.approx(usual, rel=0.15)


def test_the_class_mix_is_shown_apart_from_chance_and_is_no_baseline():
    """The east is all of one class, which lifts its F1 at the same rate of errors."""
    truth = np.where(EAST, 0, np.random.default_rng(1).integers(4, size=SHAPE))
    even = sf.Auditor(scored_map(truth, with_errors(truth, 0.3, 4))).audit("1x2")
    assert even.m_fair.noise_floor < 0.01 < 0.05 < even.class_mix_gap
    assert even.m_fair.verdict == "Could be chance and the class mix"
    assert [(p.verdict, p.same_classes) for p in even.partitions("1x2")] == [
        ("worse", "unclear"),
        ("better", "unclear"),
    ]
    # With more errors there, its F1 falls to the overall one: no better, and worse like for like.
    predicted = with_errors(truth, np.where(EAST, 0.46, 0.3), 4)
    audit = sf.Auditor(scored_map(truth, predicted)).audit("3x2")
    east = audit.partitions("3x2")[1]
    assert east.low < audit.scores.overall + 0.04
    assert east.same_classes == "worse"
    assert "it is worse on the same classes" in findings.partition_finding(audit, "3x2", east)


def test_a_partition_with_a_few_pixels_of_the_class_is_left_out_for_that_reason():
    truth = np.where(EAST, 0, np.random.default_rng(1).integers(2, size=SHAPE))
    truth[0, -2:] = 1
    predicted = np.where(EAST, 0, with_errors(truth, 0.1, 2))
    audit = sf.Auditor(scored_map(truth, predicted), "class:1").audit("2x2")
    few = audit.partitions("2x2")[1]
    assert (few.value, few.verdict) == (None, None)
    assert few.left_out == "a score needs 30 true pixels of Crop 1, and it has 2"
    assert audit.scores.m_fair < 0.02
    assert "with under 30 true pixels of Crop 1: 2 of 4" in findings.audit_headline(audit)


@pytest.mark.parametrize("strays", [1, 3])
def test_no_verdict_on_macro_f1_rests_on_a_handful_of_pixels(strays):
    rng = np.random.default_rng(1)
    truth = rng.integers(4, size=SHAPE)
    predicted = with_errors(truth, 0.05, 4)
    truth[:30, :30] = predicted[:30, :30] = 0
    predicted[0, :strays] = 1 + np.arange(strays)
    audit = sf.Auditor(scored_map(truth, predicted), "macro").audit("4x4")
    cell = audit.partitions("4x4")[0]
    assert cell.value == pytest.approx(1 / (1 + strays), abs=0.01)
    assert cell.verdict == "unclear"
    assert cell.high > audit.scores.overall
    assert not audit.m_fair.is_real
    assert audit.worst_served() is None


def test_a_gap_is_found_among_200_classes():
    audit = sf.Auditor(clumped_map(0, 0, size=360, classes=200, patches=0, planted=0.04))
    assert audit.audit("12x12").m_fair.p_value <= 0.01


def test_no_worst_is_named_from_noise_or_from_a_few_scored_partitions():
    truth = np.random.default_rng(1).integers(2, size=SHAPE)
    even = sf.Auditor(scored_map(truth, with_errors(truth, 0.2, 2))).audit("5x5")
    assert "No single partition is worse" in findings.audit_headline(even)
    assert [row["worst_partition"] for row in findings.ranking(even)] == [None]

    predicted = with_errors(truth, np.where(np.indices(SHAPE)[1] < 24, 0.5, 0.05), 2)
    sparse = np.random.default_rng(2).random(SHAPE) > 0.02
    sparse[:24, :48] = False
    few = sf.Auditor(scored_map(np.where(sparse, MASKED, truth), predicted)).audit("5x5")
    assert few.partitions("5x5")[0].verdict == "worse"
    assert "Too few can be scored to name the worst served." in findings.audit_headline(few)


def test_the_least_fair_of_many_is_judged_as_such():
    rng = np.random.default_rng(0)
    rivals = [Chance(0, rng.normal(size=(2, 399))) for _ in range(24)]
    highest = np.max([each.standardised for each in rivals], axis=0)
    lucky, strong = (replace(rivals[0], observed=gap) for gap in (2.2, 4.5))
    assert lucky.is_real
    expected = 1 - stats.norm.cdf(2.2) ** 24
    assert lucky.among(highest).p_value == pytest.approx(expected, abs=0.1)
    assert lucky.among(highest).verdict == "Could be chance, among so many"
    assert strong.among(highest).is_real

    audit = sf.Auditor(clumped_map(0, 1, size=96)).audit()
    assert "allowing for the 24 partitionings tried" in sf.report_audit(audit).findings[1]
    for grid in audit.to_dict()["partitionings"]:
        assert grid["p_value_among_all"] >= grid["p_value"]


def test_hot_spots_and_their_picture_follow_the_chosen_score():
    """Class 2 is missed in the north-west. In the south-east, the other two are confused."""
    rng, (rows, cols) = np.random.default_rng(1), np.indices(SHAPE)
    truth = rng.choice(3, SHAPE, p=[0.46, 0.46, 0.08])
    predicted = with_errors(truth, 0.02, 3)
    predicted[(truth == 2) & (rows < 40) & (cols < 40) & (rng.random(SHAPE) < 0.7)] = 0
    confused = (truth < 2) & (rows >= 80) & (cols >= 80) & (rng.random(SHAPE) < 0.4)
    predicted[confused] = 1 - truth[confused]
    scored = scored_map(truth, predicted)
    for score, corner in (("class:2", 20), ("accuracy", 100)):
        auditor = sf.Auditor(scored, score)
        assert auditor.hot_spots[0].outline.centroid.coords[0] == pytest.approx(
            (corner,) * 2, abs=12
        )
        spots = auditor.audit(auditor.hot_spot_regions, noise_floor=False).scores
        assert spots.partitionings[0].scores.max() < spots.overall
        assert sum(each.outline.area for each in auditor.hot_spots) < 0.3 * truth.size
    about_it = highlight_picture(scored.ground, (truth == 2) != (predicted == 2))
    assert error_picture(sf.Auditor(scored, "class:2")) == about_it


def test_borders_over_part_of_a_map_are_judged_on_that_part_alone():
    scored = clumped_map(1, 1, planted=0.5)
    south = Regions.resolve(scored.frame, "South", "ab", sf.Grid(scored.frame, 2, 2).shapes()[2:])
    audit = sf.Auditor(scored).audit(south)
    assert audit.m_fair.noise_floor < 0.01
    assert audit.noise["South"].overall[0] > audit.interval[1]
    searched = sf.Auditor(scored).audit(replace(south, searched="these pixels"))
    assert searched.m_fair.p_value is None
    assert [(p.verdict, p.low < p.high) for p in searched.partitions("South")] == [(None, True)] * 2


@pytest.mark.parametrize("wrong", [0, 1])
def test_a_perfect_map_and_a_hopeless_one_have_intervals_and_no_alarms(wrong):
    truth = np.random.default_rng(1).integers(2, size=SHAPE)
    auditor = sf.Auditor(scored_map(truth, truth ^ wrong))
    result = json.loads(json.dumps(auditor.audit("2x2").to_dict(), allow_nan=False))
    for each in (result, *result["partitionings"][0]["partitions"]):
        assert each["value"] == 1 - wrong
        assert 0 < each["high"] - each["low"] < 0.01
    assert (result["verdict"], auditor.hot_spots) == ("No gap", [])


def test_score_files_carry_what_the_json_does():
    audit = sf.Auditor(clumped_map(0, 1, size=96, planted=0.3)).audit("2x2")
    cells = audit.to_dict()["partitionings"][0]["partitions"]
    rows = csv.DictReader(io.StringIO(encode_audit(audit, ".csv").decode("utf-8-sig")))
    features = json.loads(encode_audit(audit, ".geojson"))["features"]
    for cell, row, feature in zip(cells, rows, features, strict=True):
        for key in ("value", "low", "high", "verdict"):
            assert str(cell[key]) == row[key] == str(feature["properties"][key])


def test_the_interval_is_wilsons_and_its_test_agrees_with_it():
    expected = stats.binomtest(30, 100).proportion_ci(method="wilson")
    assert Binomial().interval(np.float64(0.3), 100) == pytest.approx(tuple(expected))
    assert Binomial().p_value(0.3 - expected.high, expected.high, 100) == pytest.approx(0.05)


def test_false_alarms_far_from_a_class_are_a_hot_spot_of_it(tmp_path):
    rng, east = np.random.default_rng(0), np.arange(200) > 140
    truth = np.where(~east & (rng.random((200, 200)) < 0.1), 3, rng.integers(1, 3, (200, 200)))
    mapped = np.where(rng.random(truth.shape) < np.where(east, 0.1, 0.005), 3, truth)
    files = [write_raster(tmp_path / f"{at}.tif", each) for at, each in enumerate((mapped, truth))]
    spots = sf.Auditor(sf.load_map(*files), "class:3").hot_spots
    assert spots[0].outline.centroid.x > 150
    assert spots[0].score < 0.5
