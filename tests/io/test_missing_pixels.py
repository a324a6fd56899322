"""However a file marks what is missing, it reads the same on any grid."""

import numpy as np
import pytest
import rasterio
from affine import Affine
from rasterio.enums import ColorInterp

import spatialfair_core as sf
from spatialfair_core.data.class_rasters import read_class_map
from spatialfair_core.data.observations import MASKED
from spatialfair_core.geometry import frame as frame_module
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.io.alignment import read_strips
from spatialfair_core.io.imagery import Imagery
from spatialfair_core.io.rasters import create_geotiff
from tests.support.rasters import ORIGIN, UTM, bands_of, lopsided_land, write_raster

HEIGHT, WIDTH = 24, 36
TYPES = ("uint8", "int8", "uint16", "int16", "int32", "uint32", "float32", "float64")
LABELS = lopsided_land()[1]
RGB_NIR = np.random.default_rng(0).integers(0, 256, (4, *LABELS.shape), "uint8")


def write_marked(path, rng, count):
    """A raster with a random mix of marks. Returns what it holds, with NaN for what is missing."""
    dtype = np.dtype(rng.choice(TYPES))
    floats = dtype.kind == "f"
    stored = rng.integers(1, 100, (count, HEIGHT, WIDTH)).astype(dtype)
    expected = stored.astype(float)

    def holes(layers):
        scattered = rng.random((layers, HEIGHT, WIDTH)) < 0.1
        patches = rng.random((layers, HEIGHT // 6, WIDTH // 6)) < 0.1
        return scattered | patches.repeat(6, 1).repeat(6, 2)

    def mark(value):
        where = holes(count) | holes(1)
        stored[where], expected[where] = value, np.nan

    limits = np.finfo(dtype) if floats else np.iinfo(dtype)
    fills = [-9999] if np.can_cast("int16", dtype) else []
    choices = [0, limits.min, limits.max, *fills, *([np.nan, -0.1] if floats else [])]
    nodata = float(rng.choice(choices)) if rng.random() < 0.6 else None
    if nodata is not None:
        mark(nodata)
    elif fills and count > 1 and rng.random() < 0.5:
        mark(-9999)
    if floats and rng.random() < 0.7:
        mark(rng.choice([np.nan, np.nan, np.inf, -3e38]))
    kinds = [ColorInterp.gray] + [ColorInterp.undefined] * (count - 1)
    if rng.random() < 0.4:
        opaque = rng.choice([top for top in (1, 100, 255, 65535) if top <= limits.max])
        alpha = np.where(holes(1), np.ceil(opaque / 2), opaque) * ~holes(1)
        expected[:, alpha[0] == 0] = np.nan
        stored, kinds = np.concatenate([stored, alpha.astype(dtype)]), [*kinds, ColorInterp.alpha]
    profile = (WIDTH, HEIGHT, len(stored), UTM, ORIGIN, dtype, nodata)
    # Four bands of bytes keep the tags that GDAL gives them by itself.
    with rasterio.open(path, "w", "GTiff", *profile) as out:
        if ColorInterp.alpha in kinds:
            out.colorinterp = kinds
        out.write(stored)
        if rng.random() < 0.4:
            hidden = holes(1)[0]
            out.write_mask(~hidden)
            expected[:, hidden] = np.nan
    return expected


def shifted(values):
    """On a grid that starts 2 rows up and 3 columns in."""
    padded = np.pad(values, [(0, 0), (2, 0), (0, 3)], constant_values=np.nan)
    return padded[:, :-2, 3:]


def averaged(values, by):
    blocks = values.reshape(len(values), HEIGHT // by, by, WIDTH // by, by)
    return np.ma.masked_invalid(blocks).mean(axis=(2, 4)).filled(np.nan)


@pytest.mark.parametrize("seed", range(12))
def test_any_mix_of_marks_reads_the_same_on_any_grid(tmp_path, monkeypatch, seed):
    rng = np.random.default_rng(seed)
    if seed % 6 == 0:
        monkeypatch.setattr(frame_module, "STRIP_VALUES", 1500)  # in strips, and those in pieces
    for case in range(8):
        path, count = tmp_path / f"{case}.tif", rng.choice([1, 1, 2, 3, 3, 4, 4, 5, 7])
        expected, by = write_marked(path, rng, count), rng.choice([2, 3])
        image = Imagery.open(path)
        for transform, wanted in (
            (ORIGIN, expected),
            (ORIGIN @ Affine.translation(3.2, -2.2), shifted(expected)),
            (ORIGIN @ Affine.scale(by), averaged(expected, by)),
            (
                ORIGIN @ Affine.scale(by) @ Affine.translation(3, -2),
                shifted(averaged(expected, by)),
            ),
        ):
            frame = Frame(*wanted.shape[1:], transform, image.frame.crs)
            moved = Imagery(image.parts, frame, image.band_names, image.bands_per_file)
            found = np.concatenate([values for _, values in moved.strips()], axis=1)
            np.testing.assert_allclose(found, wanted, rtol=1e-5, err_msg=f"case {case}")


@pytest.mark.parametrize("seed", range(4))
def test_classes_are_missing_in_the_same_places_on_another_grid(tmp_path, monkeypatch, seed):
    monkeypatch.setattr("spatialfair_core.data.class_rasters.MANY_CLASSES", 100)
    rng = np.random.default_rng(seed)
    for case in range(10):
        expected = write_marked(path := tmp_path / f"{case}.tif", rng, 1)
        own = read_class_map(path).frame
        moved = Frame(HEIGHT, WIDTH, ORIGIN @ Affine.translation(3, -2), own.crs)
        for frame, wanted in ((own, expected), (moved, shifted(expected))):
            found = read_class_map(path, frame)
            values = np.full(MASKED + 1, np.nan)
            values[: len(found.legend)] = [entry.value for entry in found.legend.classes]
            np.testing.assert_array_equal(values[found.values], wanted[0], f"case {case}")


@pytest.mark.parametrize(
    ("source", "crs", "transform"),
    [
        (Affine(0.5, 0, -180, 0, -0.5, 90), 32660, Affine(1e5, 0, 0, 0, -1e5, 6e6)),
        (Affine(0.5, 0, 0, 0, -0.5, 90), 32631, Affine(1e5, 0, -5e5, 0, -1e5, 6e6)),
        (Affine(0.5, 0, -180, 0, -0.5, 90), 3031, Affine(2e5, 0, -1.23e6, 0, -2e5, 1.11e6)),
    ],
    ids=["the antimeridian", "0 to 360", "the pole"],
)
def test_floats_are_averaged_in_pieces_as_integers_are_whole(
    tmp_path, monkeypatch, source, crs, transform
):
    rows, cols = np.indices((360, 720))
    values = (1000 + rows + 100 * np.sin(cols * np.pi / 360)).round()
    monkeypatch.setattr(frame_module, "STRIP_VALUES", 20_000)
    frame, found = Frame(12, 12, transform, rasterio.CRS.from_epsg(crs)), []
    for dtype in ("int16", "float32"):
        path = write_raster(tmp_path / "a.tif", values.astype(dtype), crs=4326, transform=source)
        found.append(next(read_strips(path, frame, [slice(0, 12)])))
    assert np.isfinite(found).all()
    assert np.isclose(*found, rtol=1e-3).mean() > 0.95  # cells astride the seam are ill-defined


def load(folder, image, **profile):
    return sf.load_scene(
        write_raster(folder / "image.tif", image, **profile),
        write_raster(folder / "truth.tif", LABELS),
    )


def test_near_infrared_that_is_tagged_as_alpha_is_a_band_even_under_cloud(tmp_path):
    image = RGB_NIR.copy()
    image[:, :60] = 255
    scene = load(tmp_path, image)
    assert np.array_equal(bands_of(scene), image)
    assert "Band 4 of image.tif is tagged as alpha, but holds measurements" in scene.notes[0]


def test_near_infrared_saved_on_its_own_is_a_band_though_it_kept_the_tag(tmp_path):
    with rasterio.open(path := write_raster(tmp_path / "a.tif", RGB_NIR[3]), "r+") as dataset:
        dataset.colorinterp = [ColorInterp.alpha]
    scene = sf.load_scene(path, write_raster(tmp_path / "truth.tif", LABELS))
    assert np.array_equal(bands_of(scene), RGB_NIR[3:])


def test_a_feathered_alpha_band_masks_only_where_it_is_clear(tmp_path):
    image = RGB_NIR.copy()
    image[3] = (np.arange(120) * 12 - 48).clip(0, 255)
    scene = load(tmp_path, image)
    assert (len(scene.imagery.band_names), scene.masked) == (3, {"No image data": 5 * 90})


def test_a_fourth_band_that_could_be_either_is_asked_about(tmp_path):
    image = RGB_NIR.copy()
    image[3, :40] = 255
    with pytest.raises(sf.InputError, match=r"Is band 4 of image\.tif transparency"):
        load(tmp_path, image)
    for description, bands in (("NIR", 4), ("alpha", 3)):
        with rasterio.open(tmp_path / "image.tif", "r+") as dataset:
            dataset.set_band_description(4, description)
        assert len(Imagery.open(tmp_path / "image.tif").band_names) == bands


def test_a_model_of_three_bands_still_reads_the_file_that_it_was_trained_on(tmp_path):
    path = write_raster(tmp_path / "a.tif", RGB_NIR.clip(1))
    ((_, values),) = Imagery.open_for_model(path, 3).strips()
    assert np.array_equal(values, RGB_NIR[:3].clip(1))
    assert [len(Imagery.open_for_model(path, n).band_names) for n in (4, 5)] == [4, 4]


@pytest.mark.parametrize("zoom", [1, 2])
def test_a_paletted_image_is_read_as_its_colours(tmp_path, zoom):
    colours = np.array([[0, 0, 0], [200, 10, 30], [20, 180, 60], [10, 40, 250]])
    indices = np.random.default_rng(0).integers(4, size=(90 * zoom, 120 * zoom), dtype="uint8")
    path = write_raster(
        tmp_path / "a.tif", indices, nodata=0, transform=ORIGIN @ Affine.scale(1 / zoom)
    )
    with rasterio.open(path, "r+") as dataset:
        dataset.write_colormap(1, dict(enumerate(map(tuple, colours))))
    scene = sf.load_scene(path, write_raster(tmp_path / "truth.tif", LABELS))
    seen = np.ma.array(colours[indices].transpose(2, 0, 1), mask=[indices == 0] * 3)
    expected = seen.reshape(3, 90, zoom, 120, zoom).mean(axis=(2, 4)).filled(np.nan)
    np.testing.assert_allclose(bands_of(scene), expected, rtol=1e-5)


def test_bands_that_never_vary_on_labelled_ground_are_named(tmp_path, monkeypatch):
    monkeypatch.setattr(frame_module, "STRIP_VALUES", 20_000)
    image = RGB_NIR.astype("float32")
    image[0], image[1], image[2] = 5, np.nan, np.arange(90)[:, None] > 80
    assert "of no use to a model: band 1, band 2." in " ".join(load(tmp_path, image).notes)


@pytest.mark.parametrize(("side", "version"), [(100, 42), (50_000, 43)])
def test_a_map_that_could_pass_4_gb_is_a_bigtiff(tmp_path, side, version):
    with create_geotiff(tmp_path / "a.tif", Frame(side, side), dtype="uint8", sparse_ok=True):
        pass
    assert (tmp_path / "a.tif").read_bytes()[2] == version


@pytest.mark.parametrize("zoom", [1, 0.5, 3])
@pytest.mark.parametrize(("dtype", "fill"), [("uint16", 65535), ("int16", -32768), ("f4", -999)])
def test_an_undeclared_fill_in_every_band_reads_as_a_declared_one(tmp_path, dtype, fill, zoom):
    image = np.random.default_rng(0).integers(1, 999, (3, int(90 * zoom), int(120 * zoom)))
    image[:, 10:20, 11:31] = fill
    labels = write_raster(tmp_path / "truth.tif", LABELS)
    transform, read = ORIGIN @ Affine.scale(1 / zoom), []
    for nodata in (fill, None, 0):
        path = tmp_path / f"{nodata}.tif"
        write_raster(path, image.astype(dtype), nodata=nodata, transform=transform)
        read.append(bands_of(sf.load_scene(path, labels)))
    assert np.isnan(read[0]).any()
    np.testing.assert_allclose(read[1:], [read[0]] * 2, rtol=1e-5)
