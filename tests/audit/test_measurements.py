"""Two rasters of a measurement get all that a map of classes gets, with lower as better."""

import json
import re

import numpy as np
import pytest
from typer.testing import CliRunner

import spatialfair_core as sf
from spatialfair_core.cli import app
from spatialfair_core.geometry import frame as frame_module
from tests.support import oracle
from tests.support.audit_trials import audit_trial, coverage, share
from tests.support.rasters import write_raster
from tests.support.simulated_errors import MeasuredSimulation

SIMULATED = MeasuredSimulation(0, blur=1, size=120, planted=1).scored
HEIGHTS, MAPPED = SIMULATED.labels.values.copy(), SIMULATED.prediction.values.copy()
HEIGHTS[:9], MAPPED[:, :7] = np.nan, np.nan
KNOWN = ~np.isnan(HEIGHTS + MAPPED)


@pytest.fixture
def files(tmp_path):
    truth = write_raster(tmp_path / "truth.tif", np.nan_to_num(HEIGHTS, nan=-1), nodata=-1)
    return write_raster(tmp_path / "map.tif", MAPPED), truth


def test_the_error_is_scikit_learns_held_or_streamed(files, monkeypatch):
    monkeypatch.setattr(frame_module, "STRIP_VALUES", 20_000)
    pixels = HEIGHTS[KNOWN], MAPPED[KNOWN], oracle.grid_zones(KNOWN.shape, 3, 2)[KNOWN]
    for audit in (
        sf.Auditor(sf.load_map(*files)).audit("3x2"),
        sf.score_files(*files, "3x2", score="mae"),
    ):
        expected = oracle.partition_scores(*pixels, "mae")
        assert audit.scores["3x2"].scores == pytest.approx([*expected.values()], rel=1e-5)
        assert audit.scores.m_fair == pytest.approx(oracle.m_fair(*pixels, "mae"), rel=1e-5)
        assert (audit.scores.pixels, audit.scores.worst.name) == (KNOWN.sum(), "r1c2")


def test_whole_numbers_are_a_measurement_where_the_score_says_so(tmp_path):
    truth, mapped = (np.nan_to_num(each / 20).clip(0).astype("uint8") for each in (HEIGHTS, MAPPED))
    files = write_raster(tmp_path / "a.tif", mapped), write_raster(tmp_path / "b.tif", truth)
    audit = sf.Auditor(sf.load_measurements(*files, ignore=[0])).audit("1x2")
    assert audit.scores.overall == pytest.approx(abs(truth - mapped.astype(int))[truth > 0].mean())


def test_larger_errors_are_worse_in_every_result(files, tmp_path):
    words = ["--prediction", str(files[0]), "--labels", str(files[1])]
    report, spots = tmp_path / "r.html", tmp_path / "spots.geojson"
    chosen = ["--score", "mae", "--partitioning", "2x2", "--json"]
    outputs = ["--report", str(report), "--hot-spots", str(spots)]
    result = json.loads(CliRunner().invoke(app, ["audit", *words, *chosen, *outputs]).stdout)
    cells = result["partitionings"][0]["partitions"]
    assert [each["verdict"] == "worse" for each in cells] == [False, True, False, False]
    assert result["high"] < cells[1]["low"] < cells[1]["value"] < cells[1]["high"]
    (spot,) = json.loads(spots.read_text())["features"]
    assert spot["properties"]["value"] > result["high"]
    page = re.sub("<[^>]*>", " ", report.read_text("utf-8").partition("</style>")[2])
    assert f"more than chance: r1c2 ({cells[1]['value']:.2f})" in page
    assert not re.search(r"\d points|lowest|F1|Class mix", page)

    refused = CliRunner().invoke(app, ["audit", *words])
    assert "look like measurements" in str(refused.exception)
    search = sf.Gerrymander(sf.load_map(*files), sf.Rules(parts=4))
    *_, found = search.search("unfairest", effort=0.05)
    assert found.m_fair > np.median(search.neutral.m_fair)


def test_fair_measurements_rarely_raise_an_alarm():
    simulations = (MeasuredSimulation(n, 1, 64, freedom=(3, 30)[n % 2]) for n in range(60))
    trials = [audit_trial(each, "mae") for each in simulations]
    for figure in ("real_gap", "any_verdict", "picked_gap", "hot_spot"):
        assert np.max(share(trials, figure)) <= 8 / 60, figure
    assert coverage(trials).min() >= 0.92
    assert not any(each.contradictions for each in trials)
