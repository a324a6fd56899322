"""Borders and legends are read as a GIS shows them, and other files are not taken for them."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import unicodedata
from contextlib import closing
from pathlib import Path

import numpy as np
import pyogrio
import pyproj
import pytest
import shapely
from affine import Affine
from rasterio.crs import CRS
from scipy import ndimage

import spatialfair_core as sf
from spatialfair_core.geometry.frame import Frame
from tests.support.rasters import ORIGIN, UTM, feature, lopsided_land, write_geojson, write_raster

IMAGE, LABELS = lopsided_land()
ROWS, COLS = np.indices(LABELS.shape)
HALVES = [shapely.box(*ORIGIN @ (x, 0), *ORIGIN @ (x + 60, 90)) for x in (0, 60)]
NAMES = ("São João", "Região Leste")


def decomposed(text):
    return unicodedata.normalize("NFD", text)


def write_halves(path, column="name", **options):
    pyogrio.raw.write(
        path,
        shapely.to_wkb(HALVES),
        [np.array(NAMES, object)],
        [column],
        geometry_type="Polygon",
        crs=UTM,
        **options,
    )
    return path


def test_a_shapefile_is_utf_8_unless_it_states_another_encoding(tmp_path, land):
    for encoding in ("UTF-8", "cp1252"):
        path = write_halves(tmp_path / f"{encoding}.shp", "região", encoding=encoding)
        assert sf.read_borders(path, land.frame).partition_names == NAMES
        path.with_suffix(".cpg").unlink()
    found = sf.read_borders(tmp_path / "UTF-8.shp", land.frame, column="região")
    assert found.partition_names == NAMES[::-1]
    with pytest.raises(sf.InputError, match=r"not UTF-8.*\.cpg"):
        sf.read_borders(path, land.frame)
    table = bytearray(path.with_suffix(".dbf").read_bytes())
    table[29] = 87  # the header's own word for Western European text
    path.with_suffix(".dbf").write_bytes(table)
    assert sf.read_borders(path, land.frame).partition_names == NAMES


@pytest.mark.parametrize("suffix", [".shp", ".gpkg", ".kml"])
def test_punctuation_in_a_path_is_only_punctuation(tmp_path, land, suffix):
    (plain := tmp_path / "plain").mkdir()
    write_halves(plain / f"a{suffix}", "Name", driver={".kml": "KML"}.get(suffix))
    folder = plain.rename(tmp_path / "final! #2, 50%")
    for file in list(folder.iterdir()):
        file.rename(folder / f"yes!;no{file.suffix}")
    found = sf.read_borders(folder / f"yes!;no{suffix}", land.frame)
    assert found.partition_names == NAMES
    assert np.array_equal(found.zones(ROWS, COLS), COLS // 60)
    assert (
        sf.load_scene(
            write_raster(plain.parent / "i.tif", IMAGE).rename(folder / "i!;.tif"), land.labels_path
        ).pixels
        == LABELS.size
    )


def test_accents_are_the_same_however_they_are_stored(tmp_path, land, land_files):
    quarters = [shapely.box(*ORIGIN @ (x, 0), *ORIGIN @ (x + 30, 90)) for x in range(0, 120, 30)]
    names = [NAMES[0], decomposed(NAMES[0]), decomposed(NAMES[1]), NAMES[1]]
    features = [
        feature(q, **{decomposed("região"): n}) for q, n in zip(quarters, names, strict=True)
    ]
    path = write_geojson(tmp_path / "a.geojson", features, UTM)
    for column in ("Região", decomposed("região")):
        assert sf.read_borders(path, land.frame, column=column).partition_names == NAMES[::-1]
    assert len(sf.load_scene(land_files[0], path, class_column="região").legend) == 2
    (tmp_path / "a.csv").write_text(decomposed("value,name\n0,Sol\n7,Forêt\n"), "utf-8")
    legend = sf.load_scene(*land_files, legend=tmp_path / "a.csv").legend
    assert (legend[1].name, legend.find("forêt"), legend.find(decomposed("Forêt"))) == (
        "Forêt",
        1,
        1,
    )


@pytest.mark.parametrize(
    ("attributes", "fields", "rows"),
    [
        ("", ["id 0 5", "cover 2 2"], ["7 Forest", "0 Bare"]),
        ("", ["value 0 1", "note 2 0", "id 1 5", "cover 2 2"], ["0 x 7.0 Forest", "7 y 0.0 Bare"]),
        ("", ["from 0 3", "to 0 4", "cover 2 2"], ["0 4 Bare", "5 9 Forest"]),
        ('Row0Min="-7" BinSize="7"', ["cover 2 2"], ["None", "Bare", "Forest"]),
    ],
)
def test_an_attribute_tables_columns_are_known_by_their_usage(
    tmp_path, land_files, attributes, fields, rows
):
    field = "<FieldDefn><Name>{}</Name><Type>{}</Type><Usage>{}</Usage></FieldDefn>"
    table = "".join(field.format(*f.split()) for f in [*fields, "r 0 6", "g 0 7", "b 0 8"])
    table += "".join(f"<Row><F>{r} 1 2 3</F></Row>".replace(" ", "</F><F>") for r in rows)
    (tmp_path / "a.tif.aux.xml").write_text(
        f'<PAMDataset><PAMRasterBand band="1"><GDALRasterAttributeTable {attributes}>{table}'
        "</GDALRasterAttributeTable></PAMRasterBand></PAMDataset>"
    )
    legend = sf.load_scene(land_files[0], write_raster(tmp_path / "a.tif", LABELS)).legend
    assert [each.name for each in legend.classes] == ["Bare", "Forest", "Class 200"]
    assert legend[1].colour == "#010203"


def test_a_table_of_records_is_no_legend(tmp_path, land_files):
    races, path = ["White", "Black", "Asian"], tmp_path / "a.csv"
    for header, rows in (
        ("gender,race", [f"{n % 2},{races[n % 3]}" for n in range(20)]),
        ("id,race", [f"{n},{races[n % 3]}" for n in range(300)]),
        ("class,lon,lat,site", [f"{n},15.1,46.{n},Site {n}" for n in range(9)]),
    ):
        path.write_text("\n".join([header, *rows]))
        with pytest.raises(sf.InputError, match=r"a\.csv is no legend"):
            sf.load_scene(*land_files, legend=path)
    names = {0: "Bare", 7: "Forest", 8: "Forest", 200: "Water"}
    for unused in ("", "Reserved"):
        rows = [f"{value},{names.get(value, unused)}" for value in (7, *range(256))]
        path.write_text("\n".join(["value,name", *rows]))
        legend = sf.load_scene(*land_files, legend=path).legend
        assert [each.name for each in legend.classes] == ["Bare", "Forest", "Water"]


HILLS = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=LABELS.shape), 3)
SCATTERED = np.random.default_rng(0).integers(1, 100, (30, 40)).repeat(3, 0).repeat(3, 1)


@pytest.mark.parametrize(
    "values",
    [IMAGE, IMAGE[0], IMAGE[0] / 20, 500 + 100 * HILLS],
    ids=["bands", "one", "dim", "smooth"],
)
def test_an_image_is_not_borders(tmp_path, land, values):
    with pytest.raises(sf.InputError, match="looks like an image"):
        sf.read_borders(write_raster(tmp_path / "a.tif", values.astype("int16")), land.frame)


@pytest.mark.parametrize(
    "zones",
    [ROWS // 2 * 60 + COLS // 2, COLS, SCATTERED, ROWS // 9 % 5 * 6 + COLS // 10 % 6],
    ids=["tiny", "strips in order", "in many parts", "in order and in parts"],
)
def test_real_zones_are_not_taken_for_an_image(tmp_path, land, zones):
    found = sf.read_borders(write_raster(tmp_path / "a.tif", zones.astype("int16")), land.frame)
    assert np.array_equal(np.array(found.partition_names, int)[found.zones(ROWS, COLS)], zones)


def test_255_around_the_zones_is_no_zone(tmp_path, land):
    zones = (1 + COLS // 40).astype("uint8")
    for where, names in ((np.s_[:9], "123"), (np.s_[9:20, 9:20], [*"123", "255"])):
        marked = zones.copy()
        marked[where] = 255
        found = sf.read_borders(write_raster(tmp_path / "a.tif", marked), land.frame)
        assert found.partition_names == tuple(names)


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        (32760, Affine(2000, 0, 700_000, 0, -2000, 8_200_000)),
        (32701, Affine(2000, 0, 130_000, 0, -2000, 8_200_000)),
        (4326, Affine(0.1, 0, 175, 0, -0.1, -10)),
        (4326, Affine(0.1, 0, 255, 0, -0.1, 45)),
        (4326, Affine(3, 0, 0, 0, -2, 90)),
        (4326, Affine(3, 0, -181.5, 0, -2, 90)),
        (3031, Affine(30_000, 0, -1_800_000, 0, -30_000, 1_350_000)),
    ],
    ids=["Fiji", "Tonga", "past 180", "at 260", "0 to 360", "half a pixel over", "the pole"],
)
def test_exported_borders_are_cut_at_the_antimeridian_and_read_back(tmp_path, crs, transform):
    frame, path = Frame(*LABELS.shape, transform, CRS.from_epsg(crs)), tmp_path / "a.geojson"
    sf.write_borders(path, grid := sf.Grid(frame, 3, 3))
    shapes = [
        shapely.geometry.shape(f["geometry"]) for f in json.loads(path.read_text())["features"]
    ]
    to_lonlat = pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform
    lon, lat = to_lonlat(*transform @ (COLS + 0.5, ROWS + 0.5))
    zones = np.broadcast_to(grid.zones(ROWS, COLS), LABELS.shape)
    for zone, shape in enumerate(shapes):
        assert shape.is_valid
        assert shapely.box(-180, -90, 180, 90).covers(shape)
        assert all(part.exterior.is_ccw for part in shapely.get_parts(shape))
        assert np.array_equal(
            shapely.intersects_xy(shape, (lon + 180) % 360 - 180, lat), zones == zone
        )
    found = sf.read_borders(path, frame)
    assert found.partition_names == grid.partition_names
    assert np.array_equal(found.zones(ROWS, COLS), zones)


@pytest.mark.parametrize(("variable", "first"), [("PROJ_LIB", "os"), ("PROJ_DATA", "rasterio")])
def test_another_programs_older_proj_database_is_ignored(tmp_path, land_files, variable, first):
    shutil.copy(Path(pyproj.datadir.get_data_dir(), "proj.db"), tmp_path)
    with closing(sqlite3.connect(tmp_path / "proj.db")) as database, database:
        database.execute("UPDATE metadata SET value = '0' WHERE key LIKE '%LAYOUT.VERSION.MINOR'")
    script = (
        f"import {first}, sys, spatialfair_core as sf; scene = sf.load_scene(*sys.argv[1:]);"
        "print(scene.pixels, scene.frame.crs.to_epsg())"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, land_files[0], write_halves(tmp_path / "a.gpkg")],
        env=os.environ | {variable: str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert (done.stdout.split(), done.stderr) == ([str(LABELS.size), "32633"], "")
