import json
import sys
from dataclasses import replace
from subprocess import check_output

import numpy as np
import pyproj
import pytest
import shapely
from affine import Affine
from rasterio.crs import CRS
from rasterio.transform import from_origin

import spatialfair_core as sf
from spatialfair_core.audit.partition_detail import interval
from spatialfair_core.audit.scores import Score
from spatialfair_core.partitionings.regions import Regions
from spatialfair_core.scenes.frame import Frame
from tests import oracle
from tests.rasters import ORIGIN, lopsided_land, read_raster, write_raster
from tests.simulated_errors import clumped_map
from tests.test_cli import spatialfair

TRUTH = lopsided_land()[1]


def load(folder, predicted, truth=TRUTH, grid=None, **options):
    prediction = write_raster(folder / "map.tif", predicted, **grid or {})
    return sf.load_map(prediction, write_raster(folder / "truth.tif", truth), **options)


def spoiled(truth, value, share=0.2):
    return np.where(np.random.default_rng(0).random(truth.shape) < share, value, truth).astype(
        "uint8"
    )


def test_the_json_of_a_finished_map_matches_scikit_learn(tmp_path):
    predicted = spoiled(spoiled(TRUTH, 7), 99, 0.05)  # 99 is no true class, and so always wrong
    load(tmp_path, predicted)
    files = ("--prediction", tmp_path / "map.tif", "--labels", tmp_path / "truth.tif")
    result = json.loads(
        spatialfair("audit", *files, "--partitioning", "2x3", "--ignore", 0, "--json").stdout
    )

    kept = TRUTH != 0
    scored = TRUTH[kept], predicted[kept], oracle.grid_zones(TRUTH.shape, 2, 3)[kept]
    (grid,) = result["partitionings"]
    assert (result["pixels"], result["f1"]) == (
        kept.sum(),
        pytest.approx(oracle.score(*scored[:2])),
    )
    assert result["m_fair"] == grid["m_fair"] == pytest.approx(oracle.m_fair(*scored))
    assert [p["f1"] for p in grid["partitions"]] == pytest.approx(
        [*oracle.partition_scores(*scored).values()]
    )
    assert grid["noise_floor"] > 0
    assert 0 < grid["p_value"] <= 1


def test_a_run_is_audited_on_its_test_pixels_without_torch(fair_run):
    script = "import sys, spatialfair_core.cli as c; c.app(standalone_mode=False); "
    script += "assert 'torch' not in sys.modules"
    arguments = ["audit", "--run", fair_run.folder, "--partitioning", "1x4", "--json"]
    result = json.loads(check_output([sys.executable, "-c", script, *arguments]))
    assert result["pixels"] == (read_raster(fair_run.folder / "split.tif") == 3).sum()
    assert result["m_fair"] == pytest.approx(fair_run.scores.model["1x4"].m_fair)


def test_different_legends_are_noticed_and_matched_across_grids(tmp_path):
    recoded = np.select([TRUTH == 0, TRUTH == 7], [1, 2], 3).astype("uint8")
    finer, grid = recoded.repeat(2, 0).repeat(2, 1), {"transform": ORIGIN @ Affine.scale(0.5)}
    with pytest.raises(sf.InputError, match=r"map\.tif .* truth\.tif .* different legends"):
        load(tmp_path, finer, grid=grid)

    scored = load(tmp_path, finer, grid=grid, match=["bare=1:0", "green=2,3:*"])
    assert [each.name for each in scored.legend.classes] == ["bare", "green"]
    assert sf.Auditor(scored).audit("2x2").scores.overall == 1
    assert load(tmp_path, recoded, match=["a=1:0", "b=2:7"]).pixels == (TRUTH != 200).sum()
    with pytest.raises(sf.InputError, match="The order is NAME=MAP:REFERENCE"):
        load(tmp_path, recoded, match=["a=0:1", "b=*:*"])
    with pytest.raises(sf.InputError, match="matched twice"):
        load(tmp_path, recoded, match=["a=1:0", "b=1:7"])


def test_swapped_values_are_noticed_but_a_merely_bad_map_is_not(tmp_path):
    swapped = np.select([TRUTH == 0, TRUTH == 7], [7, 200], 0).astype("uint8")
    with pytest.raises(sf.InputError, match="different legends"):
        load(tmp_path, swapped)
    assert sf.Auditor(load(tmp_path, swapped, match=["same"])).audit("2x2").scores.overall == 0
    assert load(tmp_path, TRUTH[::-1]).pixels == TRUTH.size


@pytest.mark.parametrize(("blur", "ragged"), [(0, False), (2, True), (5, False)])
def test_clumped_but_even_errors_rarely_raise_an_alarm(blur, ragged):
    auditors = [sf.Auditor(clumped_map(seed, blur, size=128, ragged=ragged)) for seed in range(25)]
    chances = [each.audit("4x4").m_fair for each in auditors]
    assert sum(each.p_value <= 0.05 for each in chances) <= 4
    assert sum(bool(each.hot_spots) for each in auditors) <= 4
    # The noise floor claims to be the usual gap of such maps, and here that can be checked.
    usual = np.mean([each.observed for each in chances])
    assert np.mean([each.noise_floor for each in chances]) == pytest.approx(usual, rel=0.2)


@pytest.mark.parametrize("score", ["f1", "accuracy", "macro", "class:1"])
def test_planted_bias_is_called_real_in_the_right_partition(score):
    noise = sf.Auditor(clumped_map(0, 1.5, planted=0.2), score).audit("2x2").noise["2x2"]
    assert noise.m_fair.verdict.startswith("Real")
    assert noise.p_values[1] == noise.p_values.min() <= 0.01


def test_borders_over_part_of_a_map_are_judged_on_that_part_alone():
    scored = clumped_map(1, 1, planted=0.5)
    south = Regions.resolve(scored.frame, "South", "ab", sf.Grid(scored.frame, 2, 2).shapes()[2:])
    chance = sf.Auditor(scored).audit(south).m_fair
    assert chance.noise_floor < 0.01
    assert sf.Auditor(scored).audit(replace(south, searched="these pixels")).m_fair.p_value is None


def test_the_scan_finds_the_planted_region_in_the_farmland_and_nothing_without_it(tmp_path):
    def spots(farmland, folder):
        run = sf.train(
            sf.load_scene(*farmland.write(folder / "in")), folder, sf.Settings(goal="none")
        )
        return sf.Auditor(run.scored_map).hot_spots

    planted = sf.Farmland().planted_region
    found = spots(sf.Farmland(), tmp_path / "shifted")[0].outline
    assert found.intersection(planted).area / found.union(planted).area > 0.5
    assert spots(sf.Farmland(strength=0), tmp_path / "even") == []


def test_a_gap_is_split_between_harder_classes_and_worse_work(tmp_path):
    # In the west, class 1 is found 9 times in 10, and class 2 half the time.
    def detail(east_truth, east_predicted):
        truth = np.array([[1] * 10 + [2] * 10 + east_truth] * 4, "uint8")
        predicted = np.array([[1] * 9 + [2] + [1, 2] * 5 + east_predicted] * 4, "uint8")
        scored = load(tmp_path, predicted, truth, match=["same"])
        return sf.partition_detail(scored, Score("accuracy"), sf.Grid(scored.frame, 1, 2), 1)

    harder = detail([2] * 20, [1, 2] * 10)
    assert (harder.from_class_mix, harder.from_same_classes) == pytest.approx((-0.1, 0))
    assert harder.confusion.tolist() == [[0, 0], [40, 40]]
    assert harder.area_errors == pytest.approx([40 * 0.09, -40 * 0.09], rel=0.002)
    worse = detail([1] * 10 + [2] * 10, [1, 2] * 5 + [1] * 9 + [2])
    assert (worse.from_class_mix, worse.from_same_classes) == pytest.approx((0, -0.2))


@pytest.mark.parametrize(
    ("crs", "transform"),
    [(4326, from_origin(5, 70, 0.1, 0.1)), (3857, from_origin(0, 9e6, 5e3, 5e3))],
)
def test_hectares_are_true_areas_whatever_the_projection(crs, transform):
    frame = Frame(300, 200, transform, CRS.from_epsg(crs))
    outline = shapely.transform(frame.outline.segmentize(1), frame.to_world)
    expected = abs(pyproj.Geod(ellps="WGS84").geometry_area_perimeter(outline)[0]) / 1e4
    assert frame.hectares(*np.indices(frame.shape)).sum() == pytest.approx(expected, rel=0.005)


def test_the_interval_is_wilsons():
    from scipy.stats import binomtest

    expected = binomtest(30, 100).proportion_ci(method="wilson")
    assert interval(0.3, 0.8, np.sqrt(0.8 * 0.2 / 100)) == pytest.approx(tuple(expected), abs=1e-4)
