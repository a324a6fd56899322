"""An image in other units is stopped, and one of other ground or another season is mapped."""

import numpy as np
import pytest
import torch

import spatialfair_core as sf
from spatialfair_core.io.imagery import Imagery
from spatialfair_core.training.networks import Scaling
from spatialfair_core.training.units import check_units
from tests.support.processes import command
from tests.support.rasters import lopsided_land, read_raster, write_raster

# Reflectance times 10,000 in blue, red, near infrared and short-wave infrared.
COVERS = {
    "forest": (300, 300, 3200, 1400),
    "crops": (500, 700, 3000, 2200),
    "soil": (1100, 1900, 2600, 3300),
    "water": (350, 200, 90, 30),
    "snow": (8500, 8300, 7000, 700),
}


def ground(*covers, seed=1):
    rng = np.random.default_rng(seed)
    means = np.array([COVERS[each] for each in covers])[rng.integers(len(covers), size=(30, 40))]
    return (means * rng.lognormal(0, 0.15, means.shape)).transpose(2, 0, 1).astype("float32")


OWN, OTHER = ground("forest", "crops", "soil", seed=0), ground("crops", "soil")


def in_other_units(image, folder, scaling=None):
    scaling = scaling or Scaling(4).standardise(OWN.reshape(4, -1).T.copy())
    path = write_raster(folder / "new.tif", np.float32(image))
    return check_units(scaling, Imagery.open(path)).in_other_units


@pytest.mark.parametrize(
    ("image", "bands"),
    [
        (OWN / 255, [0, 1, 2, 3]),
        (OTHER / 10_000, [0, 1, 2, 3]),
        (OTHER * 100, [0, 1, 2, 3]),
        (OWN / 4, [0, 1, 2, 3]),
        (3.636 * OWN + 7273, [0, 1, 2, 3]),
        (10 * np.log10(OTHER / 10_000), [0, 1, 2, 3]),
        (OWN * np.array([1, 1, 10, 1])[:, None, None], [2]),
        (OTHER / np.array([1, 1, 1, 10_000])[:, None, None], [3]),
    ],
)
def test_other_units_are_told_with_their_bands(tmp_path, image, bands):
    assert in_other_units(image, tmp_path) == bands


@pytest.mark.parametrize(
    "image",
    [
        *(ground(cover) for cover in COVERS),
        ground("snow", "forest"),
        0.6 * OWN,
        1.4 * OWN + 200,
        np.where(np.arange(40) < 38, 0, OTHER),
        np.where(np.arange(40) < 8, 65535, OTHER),
        np.where(np.arange(4)[:, None, None] == 1, np.nan, OTHER),
    ],
)
def test_other_ground_and_other_seasons_pass(tmp_path, image):
    assert in_other_units(image, tmp_path) == []


def test_a_users_trained_module_is_checked_by_its_means(tmp_path):
    scaling = Scaling(4).fill_from(OWN.reshape(4, -1).T.copy())
    assert in_other_units(OTHER, tmp_path, scaling) == []
    assert in_other_units(OTHER / 255, tmp_path, scaling) == [0, 1, 2, 3]
    scaling.mean = torch.full((4,), 1e-4)  # of centred bands, which says nothing of their size
    assert in_other_units(OWN - OWN.mean(axis=(1, 2), keepdims=True), tmp_path, scaling) == []


def test_predict_stops_before_it_writes_unless_the_units_are_vouched_for(fair_run, tmp_path):
    image, labels = lopsided_land(30, 48, seed=9)
    new, out = write_raster(tmp_path / "new.tif", image / 255), tmp_path / "maps/map.tif"
    predict = "predict", "--run", fair_run.folder, "--image", new, "--out", out
    done = command(*predict)
    assert (done.returncode, "other units" in done.stderr) == (2, True)
    assert not out.parent.exists()
    assert "may be wrong" in command(*predict, "--same-units").stdout

    (note,) = sf.predict(fair_run, write_raster(new, image), out, overwrite=True)
    assert note.startswith("This image lies on the ground")
    assert np.mean(read_raster(out) == labels) > 0.65
    with pytest.raises(sf.InputError, match="needs 3 bands, and found 2"):
        sf.predict(fair_run, write_raster(new, image[:2]), tmp_path / "other.tif")
