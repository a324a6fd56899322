"""The regional method: its features, its split, and where its field of place applies."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from affine import Affine
from rasterio.warp import Resampling, calculate_default_transform, reproject
from scipy import ndimage
from sklearn.linear_model import LogisticRegression

import spatialfair_core as sf
from spatialfair_core.data.block_sizes import scorable_block_size
from spatialfair_core.data.layers import Layer
from spatialfair_core.data.observations import Observations
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.io.imagery import Imagery
from spatialfair_core.metrics.assessment import Assessment, PartitioningScores, PartitionScore
from spatialfair_core.metrics.changes import BeforeAfter
from spatialfair_core.presentation.findings.repair_findings import sources_of_gain
from spatialfair_core.training import regional, surroundings
from spatialfair_core.training.correction import Correction, Layout
from spatialfair_core.training.devices import CPU
from spatialfair_core.training.networks import Model, Scaling
from spatialfair_core.training.prediction import surroundings_of
from tests.support import oracle
from tests.support.rasters import (
    ORIGIN,
    UTM,
    legend_of,
    lopsided_land,
    rasters_of,
    read_raster,
    write_raster,
)

SIDE = 160
EAST = np.s_[:, 3 * SIDE // 4 + 8 :]
QUICK = sf.Settings(effort=0.3)


def two_forests(seed=0):
    """Classes 2 and 3 look exactly alike. The east has only 3, and the rest only 2."""
    rng = np.random.default_rng(seed)
    wooded = rng.integers(2, size=(SIDE // 4, SIDE // 4)).repeat(4, 0).repeat(4, 1)
    labels = 1 + wooded + (wooded * (np.arange(SIDE) >= 3 * SIDE // 4))
    image = wooded + rng.normal(0, 0.3, (2, SIDE, SIDE))
    return image.astype("float32"), labels.astype("uint8")


def scene_in(folder, **grid):
    image, labels = two_forests()
    return sf.load_scene(
        write_raster(folder / "image.tif", image, **grid),
        write_raster(folder / "labels.tif", labels, **grid),
    )


@pytest.fixture(scope="module")
def forests(tmp_path_factory):
    """A run that knows place and one that does not, both with the larger, steered correction."""
    folder = tmp_path_factory.mktemp("forests")
    scene = scene_in(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(regional, "MANY_LABELS", 0)
        return {
            place: sf.train(scene, folder / str(place), replace(QUICK, place=place), protect="1x4")
            for place in (True, False)
        }


def mapped(run, folder, image, **grid):
    out = folder / "map.tif"
    notes = sf.predict(run, write_raster(folder / "new.tif", image, **grid), out, overwrite=True)
    return read_raster(out), " ".join(notes)


def test_features_are_means_over_the_pixels_with_data_however_the_image_is_cut(
    tmp_path, monkeypatch
):
    rng = np.random.default_rng(0)
    image = rng.normal(size=(3, 100, 150)).astype("float32")
    image[:, 20:45, 50:70] = image[:, rng.random((100, 150)) < 0.05] = np.nan
    imagery, present = Imagery.open(write_raster(tmp_path / "a.tif", image)), ~np.isnan(image[0])
    monkeypatch.setattr(surroundings, "TILE_SIZE", 32)
    monkeypatch.setitem(surroundings._TILE_VALUES, True, 1)
    correction = Correction(Layout(3, (0, 2), 8, True), torch.Generator())
    model = Model(Scaling(3), torch.nn.Identity())
    rows, cols = rng.permutation(np.argwhere(present)).T
    around = surroundings_of(model, correction, imagery, imagery.frame, CPU)
    assert len(around.row_ranges()) == 4
    found = around.features_at(Observations(rows, cols, rows, rows)).numpy()

    layers = np.concatenate([np.exp(image) / np.exp(image).sum(0), image[[0, 2]], [present]])
    sums = [np.nan_to_num(layers).astype(float)]
    for step in (1, 2, 4, 8):
        kernel = np.zeros((1, 2 * step + 1, 2 * step + 1))
        kernel[:, ::step, ::step] = 1
        sums.append(ndimage.convolve(sums[-1], kernel, mode="constant"))
    means = np.array([each[:-1, rows, cols] / each[-1, rows, cols] for each in sums])
    logs = np.log(means[:, :3] + 0.001) / 3 + 1
    places = 2 * (np.array([cols, rows]) + 0.5) / 150 - 1
    expected = np.vstack([*logs, *means[:, 3:], places]).T
    assert np.abs(found - expected).max() < 1e-4


def test_place_tells_apart_what_no_neighbourhood_can(forests):
    east = {place: run.scores.model["1x4"].scores[3] for place, run in forests.items()}
    assert east[True] > 0.9 > 0.65 > east[False]
    changes = [row["change"] for row in forests[True].scores.rows()]
    assert min(changes) > 0
    _, truth, _, predicted = rasters_of(forests[True], 3)
    assert forests[True].scores.model.overall == pytest.approx(oracle.score(truth, predicted))


def test_it_is_judged_on_whole_blocks(forests):
    run = forests[True]
    blocks = read_raster(run.folder / "split.tif").data.reshape(SIDE // 8, 8, SIDE // 8, 8)
    assert run.record.block_size in (8, 16)
    assert (blocks == blocks[:, :1, :, :1]).all()
    assert "ground the model never saw" in sf.caveats(run)[-1]


def test_the_field_applies_only_on_the_ground_where_it_was_fitted(forests, tmp_path):
    run, (image, _) = forests[True], two_forests()
    own = read_raster(run.folder / "prediction.tif")
    whole, note = mapped(run, tmp_path, image)
    assert (whole == own).all()
    assert "lies on the ground" in note

    clip, _ = mapped(
        run, tmp_path, image[:, 40:, 100:], transform=ORIGIN @ Affine.translation(100, 40)
    )
    assert (clip[15:, 15:] == own[55:, 115:]).mean() > 0.999

    away, note = mapped(run, tmp_path, image, transform=ORIGIN @ Affine.translation(0, 5000))
    assert (away[EAST] == 3).mean() < 0.1 < 0.4 < (own[EAST] == 3).mean()
    assert "lies off the ground" in note

    half, note = mapped(run, tmp_path, image, transform=ORIGIN @ Affine.translation(0, SIDE // 2))
    assert (half[SIDE // 2 :] == away[SIDE // 2 :]).all()
    assert (half[: SIDE // 2][EAST] == 3).mean() > 0.4
    assert "50% of this image" in note


def test_the_field_is_found_again_in_another_crs(forests, tmp_path):
    image, _ = two_forests()
    bounds = (*ORIGIN @ (0, SIDE), *ORIGIN @ (SIDE, 0))
    transform, width, height = calculate_default_transform(UTM, "EPSG:3857", SIDE, SIDE, *bounds)
    warped = np.full((2, height, width), np.nan, "float32")
    grids = {"src_transform": ORIGIN, "src_crs": UTM, "dst_transform": transform}
    reproject(image, warped, dst_crs="EPSG:3857", resampling=Resampling.nearest, **grids)
    classes, _ = mapped(forests[True], tmp_path, warped, crs="EPSG:3857", transform=transform)
    assert (classes[EAST] == 3).mean() > 0.4 > 0.01 > (classes[:, : SIDE // 2] == 3).mean()


def test_without_place_an_image_is_mapped_alike_anywhere(forests, tmp_path):
    run, (image, _) = forests[False], two_forests()
    away, note = mapped(run, tmp_path, image, transform=ORIGIN @ Affine.translation(900, 5000))
    assert (away == read_raster(run.folder / "prediction.tif")).all()
    assert not note
    assert "2 times as wide" in mapped(run, tmp_path, image, transform=ORIGIN @ Affine.scale(2))[1]


def test_with_no_crs_only_the_same_file_is_the_same_ground(tmp_path):
    nowhere = {"crs": None, "transform": None}
    run = sf.train(scene_in(tmp_path, **nowhere), tmp_path / "run", QUICK, protect="1x4")
    same, _ = mapped(run, tmp_path, two_forests()[0], **nowhere)
    assert (same == read_raster(run.folder / "prediction.tif")).all()
    other, note = mapped(run, tmp_path, two_forests(seed=1)[0], **nowhere)
    assert (other[EAST] == 3).mean() < 0.5 * (same[EAST] == 3).mean()
    assert "cannot be placed" in note


def test_the_module_is_the_base_model_and_says_so(forests):
    run, (image, _) = forests[True], two_forests()
    with pytest.warns(UserWarning, match="only `predict` applies"):
        module = sf.load_model(run)
    classes = module(torch.from_numpy(image.reshape(2, -1).T)).argmax(1).numpy() + 1
    assert (classes == read_raster(run.folder / "base.tif").ravel()).mean() > 0.999


def test_a_damaged_correction_is_bad_input(forests, tmp_path):
    sf.export_run(forests[True], tmp_path / "run.zip")
    run = sf.open_run(tmp_path / "run.zip")
    (run.folder / "regional.safetensors").write_bytes(b"cut short")
    with pytest.raises(sf.InputError, match=r"regional\.safetensors is missing or damaged"):
        mapped(run, tmp_path, two_forests()[0])


def test_what_is_still_poorly_served_is_named_with_its_mistake(forests):
    notes = " ".join(sf.caveats(forests[False]))
    assert "Still poorly served: the east (r1c4) scores" in notes
    assert "Class 3 is mapped as Class 2, although it has" in notes


def test_a_lack_of_labels_is_named(tmp_path):
    _, labels = two_forests()
    scene = scene_in(tmp_path)
    roles = sf.train(scene, tmp_path / "a", QUICK, protect="1x4").folder / "split.tif"
    labels[(labels == 3) & (read_raster(roles).data != 3)] = 1
    scene = sf.load_scene(tmp_path / "image.tif", write_raster(tmp_path / "b.tif", labels))
    notes = " ".join(sf.caveats(sf.train(scene, tmp_path / "b", QUICK, protect="1x4")))
    assert "it lacks labels of Class 3 (none to learn from)" in notes


@pytest.mark.parametrize(
    ("after", "left", "verdict"),
    [
        ((0.6, 1.0), "5.0", "Not more even"),
        ((0.9, 1.0), "0.0", "More even too"),
        ((0.8, 0.8), "5.0", "More even"),
        ((0.5, 1), "7.5", "Not"),
    ],
)
def test_better_everywhere_is_told_from_more_even(after, left, verdict):
    def assessed(scores):
        partitions = tuple(PartitionScore(str(each), 100, each) for each in scores)
        shortfall = np.mean([max(0, 0.7 - each) for each in scores])
        own = PartitioningScores("1x2", np.mean(scores), np.ptp(scores) / 2, shortfall, partitions)
        return Assessment(200, own.overall, own.m_fair, shortfall, None, (own,))

    sentence = sources_of_gain(BeforeAfter(assessed((0.5, 0.9)), assessed(after)))
    assert f"would have left {left}." in sentence
    assert verdict in sentence


@pytest.mark.parametrize(
    ("side", "grid", "size"),
    [(1024, 2, 64), (1024, 5, 32), (1024, 16, 16), (1024, 64, 8), (60, 2, 8)],
)
def test_blocks_are_as_large_as_leaves_the_partitions_scorable(side, grid, size):
    frame = Frame(side, side)
    labels = Layer(frame, legend_of(2), np.zeros(frame.shape, np.uint8))
    assert scorable_block_size(labels, [sf.Grid(frame, grid, grid)]) == size


def test_an_estimator_is_a_base_model_as_it_is(land, tmp_path):
    image, labels = lopsided_land(seed=5)
    pixels = lopsided_land()[0].reshape(3, -1).T
    names = np.array([f"Class {each}" for each in labels.ravel()])  # these sort as 0, 200, 7
    estimator = LogisticRegression(max_iter=1000).fit(image.reshape(3, -1).T, names)
    run = sf.train(land, tmp_path / "run", QUICK, base=estimator, protect="1x4")

    base = [f"Class {each}" for each in read_raster(run.folder / "base.tif").ravel()]
    assert (estimator.predict(pixels) == base).mean() > 0.999
    assert run.scores.model.overall > run.scores.base.overall + 0.05
    sf.predict(run, land.imagery.paths, tmp_path / "map.tif", network=estimator)
    assert (read_raster(tmp_path / "map.tif") == read_raster(run.folder / "prediction.tif")).all()
    with pytest.raises(sf.InputError, match="method regional"):
        sf.train(land, tmp_path / "no", sf.Settings(method="steer"), base=estimator)
    estimator.classes_ = np.array([1, 2, 3])
    with pytest.raises(sf.InputError, match="classes are 1, 2, 3"):
        sf.train(land, tmp_path / "no", base=estimator)


def test_a_comparison_judges_every_method_on_the_regional_blocks(land, tmp_path):
    settings = sf.Settings(effort=0.05)
    sf.compare(land, tmp_path, settings, methods=["steer", "regional"], seeds=[0], protect="1x4")
    runs = [sf.open_run(each.parent) for each in tmp_path.glob("*/run.json")]
    assert [run.record.block_size for run in runs] == [8, 8]
    assert runs[0].scores.base == runs[1].scores.base
    assert "--block-size 8" in sf.report_comparison(tmp_path).html()
