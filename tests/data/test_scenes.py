import io

import numpy as np
import pyproj
import pytest
import rasterio
from affine import Affine
from PIL import Image
from rasterio.transform import from_origin

import spatialfair_core as sf
from spatialfair_core.data.class_rasters import read_class_map
from spatialfair_core.data.class_writer import write_classes
from spatialfair_core.data.observations import MASKED
from spatialfair_core.data.split import TEST, TRAINING, UNUSED, VALIDATION, gather, split_scene
from spatialfair_core.geometry import frame as frame_module
from spatialfair_core.geometry.canvas import Canvas
from spatialfair_core.presentation.figures.map_images import layer_picture
from tests.support.rasters import ORIGIN, UTM, bands_of, lopsided_land, read_raster, write_raster

IMAGE, LABELS = lopsided_land()


def load(folder, image=IMAGE, labels=LABELS, image_options=None, label_options=None, **options):
    return sf.load_scene(
        write_raster(folder / "image.tif", image, **image_options or {}),
        write_raster(folder / "truth.tif", labels, **label_options or {}),
        **options,
    )


def test_samples_have_their_published_sizes_and_names():
    states, raleigh = sf.load_sample(), sf.load_sample("raleigh")
    assert (round(states.pixels, -3), len(states.legend)) == (182_000, 15)
    assert (raleigh.pixels, raleigh.legend[4].name) == (183_417, "Forest")


def test_zero_is_a_class_unless_it_is_declared_or_ignored(tmp_path):
    zeros = int((LABELS == 0).sum())
    assert [each.value for each in load(tmp_path).legend.classes] == [0, 7, 200]
    assert load(tmp_path, label_options={"nodata": 0}).masked == {"No label": zeros}
    assert load(tmp_path, ignore=[0]).masked == {"Ignored label": zeros}


def test_nodata_nan_and_infinity_are_masked_but_a_gap_in_one_band_is_not(tmp_path):
    image = IMAGE.copy()
    image[:, 0], image[:, 1], image[:, 2], image[0, 3] = -5, np.nan, np.inf, np.nan
    scene = load(tmp_path, image, image_options={"nodata": -5})
    assert scene.masked == {"No image data": 3 * 120}
    assert "120 pixels lack some bands" in scene.notes[0]


def test_an_image_in_another_crs_is_sampled_at_the_labels_pixel_centres(tmp_path, monkeypatch):
    monkeypatch.setattr(frame_module, "STRIP_VALUES", 20_000)
    geographic = from_origin(14.99, 46.06, 0.0004, 0.0004)
    rows, cols = np.indices((120, 170), "float32")
    scene = load(
        tmp_path, [rows, cols], image_options={"crs": "EPSG:4326", "transform": geographic}
    )

    x, y = ORIGIN @ tuple(np.indices(LABELS.shape)[::-1] + 0.5)
    lonlat = pyproj.Transformer.from_crs(UTM, "EPSG:4326", always_xy=True).transform(x, y)
    expected = np.floor((~geographic @ lonlat)[::-1])
    assert np.mean(bands_of(scene) == expected) > 0.995
    assert "resampled" in " ".join(scene.notes)


@pytest.mark.parametrize("crs", [UTM, None])
def test_a_finer_image_is_averaged_and_ground_beyond_it_is_masked(tmp_path, crs):
    fine = np.random.default_rng(0).random((1, 180, 200), "float32")
    grid = {"crs": crs, "transform": ORIGIN @ Affine.scale(0.5)}
    scene = load(tmp_path, fine, image_options=grid, label_options={"crs": crs})
    assert bands_of(scene)[0, :, :100] == pytest.approx(
        fine.reshape(90, 2, 100, 2).mean((1, 3)), abs=1e-5
    )
    assert scene.masked == {"No image data": 90 * 20}


@pytest.mark.parametrize("shift", [0, 3])
@pytest.mark.parametrize("kind", ["alpha", "mask"])
def test_alpha_bands_and_masks_hide_pixels_and_are_not_features(tmp_path, kind, shift):
    rgba = np.full((4, 90, 120), 255, "uint8")
    rgba[3, :10] = 0
    moved = {"transform": ORIGIN @ Affine.translation(shift, 0)}
    if kind == "alpha":
        image = write_raster(tmp_path / "image.tif", rgba, photometric="RGB", alpha="YES", **moved)
    else:
        image = write_raster(tmp_path / "image.tif", rgba[:3], **moved)
        with rasterio.open(image, "r+") as dataset:
            dataset.write_mask(rgba[3])
    scene = sf.load_scene(image, write_raster(tmp_path / "truth.tif", LABELS))
    assert (scene.pixels, len(scene.imagery.band_names)) == (80 * (120 - shift), 3)


@pytest.mark.parametrize("values", [(0, 1), (3, 255), (7, 2100), (-3, 70_000), (1, 2**31 + 1)])
def test_class_values_survive_a_round_trip(tmp_path, values):
    labels = np.array([[*values, np.nan]])
    write_classes(tmp_path / "out.tif", read_class_map(write_raster(tmp_path / "in.tif", labels)))
    assert read_raster(tmp_path / "out.tif").tolist() == [[*values, None]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"labels": LABELS * 0 + 4}, r"truth\.tif has only one class \(4\).*two or more"),
        ({"labels": LABELS * 0, "label_options": {"nodata": 0}}, r"truth\.tif has no valid pixels"),
        ({"image": IMAGE * np.nan}, r"image\.tif has no valid pixels.*Check"),
        ({"labels": IMAGE[0]}, r"truth\.tif holds .*measurement"),
        ({"labels": IMAGE[0].astype("int16")}, "over 255 different values"),
        ({"labels": IMAGE}, r"truth\.tif has 3 bands.*swapped"),
        ({"image_options": {"crs": "EPSG:32610"}}, r"image\.tif and truth\.tif do not overlap.*°W"),
        (
            {"image": IMAGE[:, :50], "image_options": {"crs": None, "transform": None}},
            r"image\.tif .* no CRS",
        ),
    ],
)
def test_bad_input_names_the_file_and_the_cause(tmp_path, change, message):
    with pytest.raises(sf.InputError, match=message):
        load(tmp_path, **change)


def test_files_that_are_not_whole_rasters_are_refused(tmp_path, land_files):
    image, labels = land_files
    (tmp_path / "notes.tif").write_text("not a raster")
    (tmp_path / "cut.tif").write_bytes(image.read_bytes()[:20_000])
    (tmp_path / "pointer.tif").write_text(
        '<VRTDataset rasterXSize="120" rasterYSize="90"><VRTRasterBand dataType="Byte" band="1">'
        f"<SimpleSource><SourceFilename>{labels}</SourceFilename></SimpleSource>"
        "</VRTRasterBand></VRTDataset>"
    )
    causes = {
        "notes": "not a raster",
        "cut": "cut short",
        "pointer": "not a raster",
        "gone": "no such",
    }
    for name, cause in causes.items():
        with pytest.raises(sf.InputError, match=rf"{name}\.tif.*{cause}"):
            sf.load_scene(tmp_path / f"{name}.tif", labels)


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        (UTM, from_origin(150_000, 7_000_000, 3000, 3000)),
        (UTM, ORIGIN @ Affine.rotation(30)),
        ("EPSG:4326", Affine(0.2, 0, 10, 0, 0.5, 20)),
        ("EPSG:32601", from_origin(200_000, 6_000_000, 3000, 3000)),
    ],
    ids=["far from its meridian", "rotated", "south up", "across the antimeridian"],
)
def test_the_picture_of_a_raster_lies_in_the_right_place(tmp_path, crs, transform):
    labels = read_class_map(write_raster(tmp_path / "a.tif", LABELS, crs=crs, transform=transform))
    picture = np.asarray(Image.open(io.BytesIO(layer_picture(labels))).convert("RGBA"))
    (west, south), (east, north) = Canvas(labels.frame).bounds

    to_web = pyproj.Transformer.from_crs("EPSG:4326", "EPSG:3857", always_xy=True).transform
    rows, cols = np.indices(LABELS.shape)[:, 1::3, 1::3]
    to_lonlat = pyproj.Transformer.from_crs(crs, "EPSG:4326", always_xy=True).transform
    lon, lat = to_lonlat(*transform @ (cols + 0.5, rows + 0.5))
    top, bottom = to_web(0, north)[1], to_web(0, south)[1]
    down, across = (top - to_web(lon, lat)[1]) / (top - bottom), (lon - west) % 360 / (east - west)
    shown = picture[(down * picture.shape[0]).astype(int), (across * picture.shape[1]).astype(int)]

    palette = np.array([each.rgb for each in labels.legend.classes])
    assert east - west < 30
    assert (shown[..., :3] == palette[labels.values[rows, cols]]).all()


@pytest.mark.parametrize("kind", ["random", "blocks"])
def test_the_split_is_20_20_60_of_valid_pixels_and_repeats(tmp_path, kind):
    scene = load(tmp_path, ignore=[7])
    split, again, other = (split_scene(scene, kind, np.random.default_rng(s)) for s in (1, 1, 2))
    shares = [np.sum(split.roles == role) / scene.pixels for role in (TRAINING, VALIDATION, TEST)]

    assert shares == pytest.approx([0.2, 0.2, 0.6], abs=0.001 if kind == "random" else 0.03)
    assert ((split.roles == UNUSED) == (scene.labels.values == MASKED)).all()
    assert (split.roles == again.roles).all()
    assert (split.roles != other.roles).any()
    if kind == "blocks":
        blocks = split.roles[:88].reshape(11, 8, 15, 8).swapaxes(1, 2).reshape(-1, 64)
        assert split.units.block_size == 8
        assert all(len(set(block) - {UNUSED}) <= 1 for block in blocks)


def test_gathered_pixels_carry_their_own_bands_and_labels(land, monkeypatch):
    monkeypatch.setattr(frame_module, "STRIP_VALUES", 20_000)
    rng = np.random.default_rng(0)
    split = split_scene(land, "random", rng)
    found = gather(land, split, {TRAINING: 10**6, VALIDATION: 500}, rng)

    assert (len(found[TRAINING]), len(found[VALIDATION])) == (2160, pytest.approx(500, abs=70))
    for role, pixels in found.items():
        assert (split.roles[pixels.labels.rows, pixels.labels.cols] == role).all()
        assert (pixels.features == IMAGE[:, pixels.labels.rows, pixels.labels.cols].T).all()
        assert (np.array([0, 7, 200])[pixels.labels.actual] == pixels.labels.pick(LABELS)).all()
