import json
import sys
from subprocess import check_output

import numpy as np
import pyproj
import pytest
import shapely
from affine import Affine
from rasterio.crs import CRS
from rasterio.transform import from_origin

import spatialfair_core as sf
from spatialfair_core.geometry.frame import Frame
from tests.support import oracle
from tests.support.processes import spatialfair
from tests.support.rasters import ORIGIN, lopsided_land, read_raster, write_raster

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
    assert result["value"] == result["f1"]
    assert result["low"] < result["value"] < result["high"] < result["low"] + 0.03
    assert grid["verdict"] == "Could be chance"
    assert [p["verdict"] for p in grid["partitions"]] == ["unclear"] * 6


def test_an_audit_of_rasters_imports_nothing_slow_that_it_does_not_use(tmp_path):
    load(tmp_path, spoiled(TRUTH, 7))
    unused = {"pandas", "torch", "spatialfair_core.districts", "spatialfair_core.jobs"}
    script = "import sys, spatialfair_core.cli as c; c.app(standalone_mode=False); "
    script += f"print({unused} & {{*sys.modules}})"
    arguments = ["audit", "--prediction", tmp_path / "map.tif", "--labels", tmp_path / "truth.tif"]
    printed = check_output([sys.executable, "-c", script, *arguments], text=True)
    assert printed.splitlines()[-1] == "set()"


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
        return sf.partition_detail(
            scored, sf.Auditor(scored, "accuracy").score, sf.Grid(scored.frame, 1, 2), 1
        )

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
