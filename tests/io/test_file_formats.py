"""Files as people really have them give the same scene as a clean pair."""

import zipfile

import numpy as np
import pyogrio
import pyproj
import pytest
import rasterio
import rasterio.shutil
import shapely
from affine import Affine
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS

import spatialfair_core as sf
from spatialfair_core.data.observations import MASKED
from spatialfair_core.io import archives
from tests.support import oracle
from tests.support.processes import spatialfair
from tests.support.rasters import (
    ORIGIN,
    UTM,
    bands_of,
    feature,
    lopsided_land,
    rasters_of,
    read_raster,
    write_geojson,
    write_raster,
)

LABELS = lopsided_land()[1]
IMAGE = (lopsided_land()[0] / 8).clip(1, 255).astype("uint8")
WORLD_FILE = "30\n0\n0\n-30\n500015\n5099985\n"


@pytest.fixture
def truth(tmp_path):
    return write_raster(tmp_path / "truth.tif", LABELS)


def converted(folder, name, driver, **options):
    rasterio.shutil.copy(
        write_raster(folder / "source.tif", IMAGE), folder / name, driver, **options
    )
    return folder / name


def zipped(path, *files, prefix=""):
    with zipfile.ZipFile(path, "w") as archive:
        for file in files:
            archive.writestr(prefix + file.name, file.read_bytes())
        archive.writestr("__MACOSX/._" + files[0].name, b"junk")
    return path


def with_world_file(folder):
    image = write_raster(folder / "a.png", IMAGE, crs=None, transform=None, driver="PNG")
    (folder / "a.pgw").write_text(WORLD_FILE)
    (folder / "a.prj").write_text(CRS.from_string(UTM).to_wkt(version="WKT1_ESRI"))
    return [folder / "a.pgw", image, folder / "a.prj"]


def band_files(folder):
    (folder / "bands").mkdir()
    return sorted(
        write_raster(folder / f"bands/b{n}.tif", IMAGE[at]) for at, n in enumerate((2, 9, 10))
    )


def scaled(folder):
    path = write_raster(folder / "a.tif", IMAGE.astype("int16") * 4 - 100)
    with rasterio.open(path, "r+") as dataset:
        dataset.scales, dataset.offsets = [0.25] * 3, [25] * 3
    return path


def mixed_resolutions(folder):
    fine = write_raster(
        folder / "fine.tif",
        IMAGE[0].repeat(2, 0).repeat(2, 1),
        transform=ORIGIN @ Affine.scale(0.5),
    )
    return [fine, write_raster(folder / "coarse.tif", IMAGE[1:])]


IMAGES = {
    "COG": lambda f: converted(f, "a.tif", "COG"),
    "JPEG 2000": lambda f: converted(f, "a.jp2", "JP2OpenJPEG", QUALITY=100, REVERSIBLE="YES"),
    "netCDF": lambda f: converted(f, "a.nc", "netCDF"),
    "ENVI": lambda f: converted(f, "a.dat", "ENVI"),
    "zipped ENVI": lambda f: zipped(f / "a.zip", converted(f, "a.dat", "ENVI"), f / "a.hdr"),
    "PNG with sidecars": with_world_file,
    "zipped PNG": lambda f: zipped(f / "a.zip", *with_world_file(f), prefix="../../x/"),
    "bands as a shell lists them": band_files,
    "a folder of bands": lambda f: band_files(f)[0].parent,
    "a zip of bands": lambda f: zipped(f / "a.zip", *band_files(f)),
    "scale and offset": scaled,
    "mixed resolutions": mixed_resolutions,
    "south up": lambda f: write_raster(
        f / "a.tif", IMAGE[:, ::-1], transform=ORIGIN @ Affine(1, 0, 0, 0, -1, 90)
    ),
    "rotated": lambda f: write_raster(
        f / "a.tif", np.rot90(IMAGE, axes=(1, 2)), transform=ORIGIN @ Affine(0, -1, 120, 1, 0, 0)
    ),
}


@pytest.mark.parametrize("kind", IMAGES)
def test_imagery_gives_the_same_bands(tmp_path, truth, kind):
    scene = sf.load_scene(IMAGES[kind](tmp_path), truth)
    assert scene.pixels == LABELS.size
    assert np.array_equal(bands_of(scene), IMAGE)


def test_a_jpeg_with_only_a_world_file_takes_the_labels_crs(tmp_path, truth):
    image = write_raster(
        tmp_path / "a.jpg", IMAGE[:, :60], crs=None, transform=None, driver="JPEG", QUALITY=100
    )
    (tmp_path / "a.jgw").write_text(WORLD_FILE)
    scene = sf.load_scene(image, truth)
    assert scene.masked == {"No image data": 30 * 120}
    assert np.abs(bands_of(scene)[:, :60].mean(axis=0) - IMAGE[:, :60].mean(axis=0)).mean() < 3


def test_a_world_file_with_a_long_ending_is_no_image(tmp_path, truth):
    image = write_raster(tmp_path / "a.tiff", IMAGE[:, :60], crs=None, transform=None)
    (world := tmp_path / "a.tiffw").write_text(WORLD_FILE)
    assert sf.load_scene([image, world], truth).masked == {"No image data": 30 * 120}


def test_200_bands_with_constant_ones_and_a_cloudy_date_still_train(tmp_path, truth):
    bands = np.tile(IMAGE, (67, 1, 1))[:200].astype("float32")
    bands[5], bands[6], bands[7, :40] = 9, np.nan, np.nan
    run = sf.train(
        sf.load_scene(write_raster(tmp_path / "a.tif", bands), truth),
        tmp_path / "run",
        sf.Settings(goal="none"),
    )
    assert run.scores.base.pixels == 0.6 * LABELS.size
    assert run.scores.base.overall > 0.7


def test_undeclared_nodata_is_masked_and_said(tmp_path, land_files):
    labels = LABELS.astype("float32")
    labels[0], labels[1] = -1, -9999
    scene = sf.load_scene(land_files[0], write_raster(tmp_path / "a.tif", labels))
    assert (scene.masked, len(scene.legend)) == ({"No label": 240}, 3)
    assert "-9999 was taken to mean no data" in " ".join(scene.notes)


def test_a_frame_of_zeros_is_asked_about(tmp_path, land_files):
    framed = write_raster(tmp_path / "a.tif", np.pad(LABELS[5:-5, 5:-5] + 1, 5))
    with pytest.raises(sf.InputError, match=r"0 fills the frame.*--ignore 0.*--zero-is-class"):
        sf.load_scene(land_files[0], framed)
    assert len(sf.load_scene(land_files[0], framed, ignore=[0]).legend) == 3
    assert len(sf.load_scene(land_files[0], framed, zero_is_class=True).legend) == 4
    also_inside = write_raster(tmp_path / "b.tif", np.pad(LABELS[5:-5, 5:-5], 5))
    assert sf.load_scene(land_files[0], also_inside).pixels == LABELS.size


@pytest.mark.parametrize(
    "values", [IMAGE[0], np.add.outer(np.arange(90), np.arange(120)).astype("uint8") // 3]
)
def test_a_measurement_stored_as_bytes_is_refused(tmp_path, land_files, values):
    with pytest.raises(sf.InputError, match="looks like a measurement"):
        sf.load_scene(land_files[0], write_raster(tmp_path / "a.tif", values))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("legend.csv", "value,name,colour\n0,Bare,#102030\n7,Forêt,#405060\n9,Other,#000000\n"),
        (
            "legend.csv",
            "\ufeffLand cover\r\n\r\nRed;Green;Blue; Class Name "
            ";Code\r\n16;32;48;Bare;0\r\n64;80;96; Forêt;7\r\n",
        ),
        ("legend.csv", "FID,gridcode,Level1,Level3\n7,0,Land,Bare\n0,7,Land,Forêt\n"),
        ("legend.csv", "0,Bare\n7,Forêt\n"),
        (
            "truth.tif.aux.xml",
            "<CategoryNames><Category>Bare</Category>"
            + "<Category/>" * 6
            + "<Category>Forêt</Category></CategoryNames>",
        ),
        (
            "truth.tif.aux.xml",
            "<GDALRasterAttributeTable><FieldDefn><Name>Value</Name><Type>0</Type></FieldDefn><FieldDefn><Name>Kind</Name><Type>2</Type></FieldDefn>"
            "<Row><F>7</F><F>Forêt</F></Row><Row><F>0</F><F>Bare</F></Row></GDALRasterAttributeTable>",
        ),
    ],
)
def test_class_names_come_from_a_legend_or_a_sidecar(tmp_path, land_files, truth, name, content):
    is_table = name.endswith(".csv")
    wrapped = f'<PAMDataset><PAMRasterBand band="1">{content}</PAMRasterBand></PAMDataset>'
    (tmp_path / name).write_bytes((content if is_table else wrapped).encode())
    legend = sf.load_scene(
        land_files[0], truth, legend=tmp_path / name if is_table else None
    ).legend
    assert [each.name for each in legend.classes] == ["Bare", "Forêt", "Class 200"]
    assert (legend[1].colour == "#405060") == ("64;" in content or "#" in content)


def field_points(folder, suffix):
    """Every pixel of class 7, and a quarter of the others, weighted to stand for them all."""
    rows, cols = np.nonzero((LABELS == 7) | (np.random.default_rng(0).random(LABELS.shape) < 0.25))
    lon, lat = pyproj.Transformer.from_crs(UTM, 4326, always_xy=True).transform(
        *ORIGIN @ (cols + 0.5, rows + 0.5)
    )
    classes, weights, path = (
        LABELS[rows, cols],
        np.where(LABELS[rows, cols] == 7, 1.0, 4.0),
        folder / f"points{suffix}",
    )
    if suffix == ".csv":
        lines = [
            f"{x};{y};{c};{w}".replace(".", ",")
            for x, y, c, w in zip(lon, lat, classes, weights, strict=True)
        ]
        path.write_text("\n".join(["Lon;Lat;Cover;Weight", *lines]))
    else:
        geometries = shapely.to_wkb(shapely.points(lon, lat))
        pyogrio.raw.write(
            path,
            geometries,
            [classes.astype(int), weights],
            ["cover", "weight"],
            geometry_type="Point",
            crs="EPSG:4326",
        )
    return path, (rows, cols)


@pytest.mark.parametrize("suffix", [".geojson", ".gpkg", ".shp", ".csv"])
def test_field_points_label_their_pixels(tmp_path, land_files, suffix):
    path, at = field_points(tmp_path, suffix)
    with pytest.raises(sf.InputError, match="Say which one holds the class"):
        sf.load_scene(land_files[0], path)
    scene = sf.load_scene(land_files[0], path, class_column="cover")
    assert scene.pixels == len(at[0])
    assert (np.array([0, 7, 200])[scene.labels.raster()[at]] == LABELS[at]).all()


def test_a_stratified_samples_weights_enter_every_score(tmp_path, land_files):
    from sklearn.metrics import f1_score

    done = spatialfair(
        *(
            "train",
            "--image",
            land_files[0],
            "--labels",
            field_points(tmp_path, ".geojson")[0],
            "--out",
            tmp_path / "run",
        ),
        *(
            "--class-column",
            "cover",
            "--weight-column",
            "weight",
            "--protect",
            "1x4",
            "--effort",
            0.2,
        ),
    )
    assert done.returncode == 0, done.stderr
    run = sf.open_run(tmp_path / "run")
    for role, found in (
        (3, run.scores.model),
        (3, sf.Auditor(run.scored_map).audit("1x4").scores),
        (2, run.replay.compare(run.config.protected[0], run.record.kept)[1]),
    ):
        chosen, truth, _, predicted = rasters_of(run, role)
        east = oracle.grid_zones(chosen.shape, 1, 4)[chosen] == 3
        expected = f1_score(
            truth[east],
            predicted[east],
            average="weighted",
            sample_weight=np.where(truth[east] == 7, 1, 4),
        )
        partition = found["1x4"].partitions[3]
        assert (partition.score, partition.pixels) == (pytest.approx(expected), east.sum())
    assert (
        np.mean(read_raster(run.folder / "base.tif") == 7) < 0.45
    )  # it learnt the land, not the sample


def test_field_polygons_with_named_classes(tmp_path, land_files):
    def box(*corners):
        return shapely.box(*ORIGIN @ corners[:2], *ORIGIN @ corners[2:])

    fields = [
        feature(box(2, 2, 4, 4), crop="maize "),
        feature(box(0, 0, 10, 10), crop="Wheat"),
        feature(box(20, 0, 22, 1), crop="Maize"),
    ]
    scene = sf.load_scene(land_files[0], write_geojson(tmp_path / "a.geojson", fields, UTM))
    assert [each.name for each in scene.legend.classes] == ["maize", "Wheat"]
    assert (scene.labels.class_counts().tolist(), scene.labels.values[50, 50]) == ([6, 96], MASKED)


@pytest.mark.parametrize(
    ("suffix", "crs"),
    [(".geojson", 4326), (".gpkg", 3857), (".shp", 3035), (".kml", 4326), (".zip", 32634)],
)
def test_borders_give_the_same_zones_in_any_format_and_crs(tmp_path, land, suffix, crs):
    ring = shapely.box(10, 10, 50, 50).difference(shapely.box(20, 20, 30, 30))
    islands = shapely.multipolygons([shapely.box(60, 0, 70, 10), shapely.box(100, 80, 120, 90)])
    bow_tie = shapely.Polygon([(60, 20), (100, 61), (100, 20), (60, 61)])
    shapes, names = np.array([ring, islands, bow_tie]), np.array(["Zürich", "Île", "Łódź"], object)
    to_file = pyproj.Transformer.from_crs(UTM, crs, always_xy=True).transform
    placed = shapely.transform(shapes, lambda xy: np.column_stack(to_file(*ORIGIN @ tuple(xy.T))))
    (tmp_path / "in").mkdir()
    path = tmp_path / f"in/a{suffix.replace('.zip', '.shp')}"
    pyogrio.raw.write(
        path,
        shapely.to_wkb(placed),
        [names],
        ["Name"],
        geometry_type="MultiPolygon",
        promote_to_multi=True,
        crs=f"EPSG:{crs}",
        encoding="UTF-8",
        driver="KML" if suffix == ".kml" else None,
    )
    if suffix == ".zip":
        path = zipped(tmp_path / "a.zip", *path.parent.iterdir())

    regions = sf.read_borders(path, land.frame)

    rows, cols = np.indices(LABELS.shape)
    expected = np.select(
        [shapely.contains_xy(shapely.make_valid(s), cols + 0.5, rows + 0.5) for s in shapes],
        [0, 1, 2],
        -1,
    )
    assert regions.partition_names == tuple(names)
    assert np.count_nonzero(regions.zones(rows, cols) != expected) <= 2


def test_3000_counties_are_scored(tmp_path, fair_run):
    sf.write_borders(tmp_path / "a.geojson", sf.Grid(fair_run.frame, 50, 60))
    partitions = fair_run.assess(tmp_path / "a.geojson").model.partitionings[0].partitions
    assert (len(partitions), sum(each.pixels for each in partitions)) == (
        3000,
        fair_run.scores.model.pixels,
    )


def test_zone_0_is_a_zone_unless_it_only_frames_the_others(tmp_path, land):
    halves = oracle.grid_zones(LABELS.shape, 1, 2).astype("uint8")
    for zones, names in ((halves, ("0", "1")), (np.pad(halves[3:-3, 3:-3] + 1, 3), ("1", "2"))):
        assert (
            sf.read_borders(write_raster(tmp_path / "a.tif", zones), land.frame).partition_names
            == names
        )


def test_rasters_that_cannot_be_placed_say_how_to_fix_them(tmp_path, truth):
    points = [GroundControlPoint(r, c, *ORIGIN @ (c, r)) for r, c in ((0, 0), (0, 120), (90, 0))]
    with pytest.raises(sf.InputError, match=r"control points.*Warp"):
        sf.load_scene(write_raster(tmp_path / "a.tif", IMAGE, transform=None, gcps=points), truth)
    disc = {"crs": "+proj=geos +h=35786023", "transform": Affine(1e5, 0, -6e6, 0, -1.2e5, 5.4e6)}
    with pytest.raises(sf.InputError, match="edge of the Earth"):
        sf.load_scene(
            write_raster(tmp_path / "a.tif", IMAGE, **disc),
            write_raster(tmp_path / "b.tif", LABELS, **disc),
        )


def test_a_raster_cannot_point_at_other_files(tmp_path, truth):
    image = write_raster(tmp_path / "a.tif", IMAGE)
    (tmp_path / "a.tif.msk").write_text(
        '<VRTDataset rasterXSize="120" rasterYSize="90"><VRTRasterBand dataType="Byte" band="1">'
        f"<SimpleSource><SourceFilename>{truth}</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>"
    )
    with pytest.raises(sf.InputError, match=r"a\.tif\.msk is not a raster"):
        sf.load_scene(image, truth)
    with rasterio.open(other := write_raster(tmp_path / "b.tif", IMAGE), "r+") as dataset:
        dataset.update_tags(ns="OVERVIEWS", OVERVIEW_FILE=str(truth))
    with pytest.raises(sf.InputError, match="points to another file"):
        sf.load_scene(other, truth)


@pytest.mark.parametrize("name", ["a.kml", "a.gpkg", "a.geojson"])
def test_borders_cannot_point_at_other_files(tmp_path, land, name):
    sf.write_borders(tmp_path / "secret.geojson", sf.Grid(land.frame, 2, 2))
    source = f"<SrcDataSource>{tmp_path}/secret.geojson</SrcDataSource>"
    (tmp_path / name).write_text(
        f'<OGRVRTDataSource><OGRVRTLayer name="secret">{source}</OGRVRTLayer></OGRVRTDataSource>'
    )
    with pytest.raises(sf.InputError, match="not a file of shapes"):
        sf.read_borders(tmp_path / name, land.frame)


def test_an_archive_cannot_write_outside_its_folder_or_unpack_without_end(
    tmp_path, truth, monkeypatch
):
    folder = archives.unpacked(
        zipped(tmp_path / "a.zip", truth, prefix=f"../..{tmp_path}/escaped/")
    )
    assert len(list(folder.rglob("truth.tif"))) == 1
    assert not (tmp_path / "escaped").exists()
    monkeypatch.setattr(archives, "MAX_MEMBERS", 1)
    with pytest.raises(sf.InputError, match="more than the limit"):
        archives.unpacked(zipped(tmp_path / "b.zip", truth))


@pytest.mark.parametrize(
    ("size", "message"),
    [((40_000, 40_000, 1), "limit is 500,000,000"), ((8, 8, 1200), "limit is 1,000")],
)
def test_limits_are_checked_from_the_header(tmp_path, truth, size, message):
    with rasterio.open(
        tmp_path / "a.tif", "w", "GTiff", *size, dtype="uint8", tiled=True, sparse_ok=True
    ):
        pass
    with pytest.raises(sf.InputError, match=message):
        sf.load_scene(tmp_path / "a.tif", truth if size[2] > 1 else tmp_path / "a.tif")


def test_labels_among_the_image_files_never_become_a_band(tmp_path, truth):
    for number, band in enumerate(IMAGE):
        write_raster(tmp_path / f"b{number}.tif", band)
    assert np.array_equal(bands_of(sf.load_scene(tmp_path, truth)), IMAGE)
    with pytest.raises(sf.InputError, match="both image and labels"):
        sf.load_scene(truth, truth)


def test_tiles_are_not_mistaken_for_bands(tmp_path, truth):
    tiles = [
        write_raster(
            tmp_path / f"t{x}.tif",
            IMAGE[:, :, x : x + 60],
            transform=ORIGIN @ Affine.translation(x, 0),
        )
        for x in (0, 60)
    ]
    with pytest.raises(sf.InputError, match="Mosaic them first"):
        sf.load_scene(tiles, truth)


@pytest.mark.parametrize("zoom", [1, 2])
def test_an_undeclared_fill_in_the_image_is_masked_and_said(tmp_path, truth, zoom):
    image = IMAGE.astype("int16")
    image[:, :10] = -9999
    path = write_raster(
        tmp_path / "a.tif",
        image.repeat(zoom, 1).repeat(zoom, 2),
        transform=ORIGIN @ Affine.scale(1 / zoom),
    )
    scene = sf.load_scene(path, truth)
    assert scene.masked == {"No image data": 1200}
    assert "-9999 count as that" in scene.notes[-1]


@pytest.mark.parametrize(
    ("west", "crs", "corner"), [(179.7, 32660, 722_000), (259.7, 32614, 413_000)]
)
def test_longitudes_beyond_180_meet_labels_on_another_grid(tmp_path, west, crs, corner):
    image = write_raster(
        tmp_path / "a.tif",
        IMAGE,
        crs="EPSG:4326",
        transform=Affine(0.005, 0, west, 0, -0.005, 46.2),
    )
    labels = write_raster(
        tmp_path / "b.tif",
        LABELS,
        crs=f"EPSG:{crs}",
        transform=Affine(150, 0, corner, 0, -150, 5_100_000),
    )
    assert sf.load_scene(image, labels).masked == {}
