import numpy as np
import pytest
import shapely
from rasterio.crs import CRS

import spatialfair_core as sf
from spatialfair_core.data.samples import SAMPLES
from spatialfair_core.geometry.atoms import overlay
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.geometry.grids import Grid
from spatialfair_core.geometry.regions import Regions
from spatialfair_core.io.border_files import read_borders, to_geojson
from spatialfair_core.io.border_specs import from_record, resolve_specs
from tests.support import oracle
from tests.support.rasters import BOARD, ORIGIN, UTM, drawn, feature, write_geojson, write_raster

PLACED = Frame(90, 120, ORIGIN, CRS.from_string(UTM))


def raster(partitioning):
    return partitioning.zones(*np.ogrid[: partitioning.frame.height, : partitioning.frame.width])


def sketch(partitioning):
    return " ".join("".join(".abcdefghi"[zone + 1] for zone in row) for row in raster(partitioning))


@pytest.mark.parametrize("seed", range(20))
def test_grid_cells_follow_the_formula_and_their_outlines(seed):
    height, width, m, n = (
        np.random.default_rng(seed).integers([7, 7, 1, 2], [70, 70, 8, 8]).tolist()
    )
    grid = Grid(Frame(height, width), m, n)
    outlined = Regions(grid.frame, "", grid.partition_names, tuple(grid.shapes()))
    assert (raster(grid) == oracle.grid_zones((height, width), m, n)).all()
    assert (raster(outlined) == raster(grid)).all()
    assert grid.partition_names[n - 1] == f"r1c{n}"


def test_an_offset_moves_the_borders_and_adds_a_strip():
    (grid,) = resolve_specs("1x2+0.25", BOARD)
    assert (grid.name, sketch(grid)) == ("1x2+0.25", " ".join(["abbbbccc"] * 4))


def test_a_family_has_every_grid_once():
    names = [each.name for each in resolve_specs(["upto:5x5", "4X4", " 2 x 3"], PLACED)]
    assert (len(names), names[0], names[-1]) == (24, "1x2", "5x5")


@pytest.mark.parametrize(
    "spec", ["1x1", "0x3", "4x400", "upto:1x1", "upto:50x50", "4x4+1.5", "four"]
)
def test_specs_that_make_no_partitioning_are_refused(spec):
    with pytest.raises(sf.InputError):
        resolve_specs(spec, PLACED)


def test_the_smaller_shape_keeps_an_overlap_and_the_rest_is_elsewhere():
    regions = drawn(shapely.box(2, 1, 5, 3), shapely.box(-9, -9, 3, 9))
    assert sketch(regions) == "bbbccccc bbaaaccc bbaaaccc bbbccccc"
    assert regions.partition_names == ("Shape 1", "Shape 2", "elsewhere")


def test_a_line_runs_on_to_the_next_border_or_the_edge():
    regions = drawn(shapely.LineString([(4, 1), (4, 3)]), shapely.LineString([(5, 2), (7, 2)]))
    assert sketch(regions) == "aaaabbbb aaaabbbb aaaacccc aaaacccc"


def test_a_line_that_just_overshoots_a_border_ends_there():
    regions = drawn(shapely.LineString([(4, -1), (4, 5)]), shapely.LineString([(3.9, 2), (9, 2)]))
    assert len(regions.partition_names) == 3


def test_elsewhere_stays_one_partition_when_a_shape_divides_it():
    assert sketch(drawn(shapely.box(3, -1, 5, 5))) == " ".join(["bbbaabbb"] * 4)


@pytest.mark.parametrize("frame", [Frame(90, 120), PLACED], ids=["pixel map", "UTM"])
@pytest.mark.parametrize("seed", range(15))
def test_any_scribble_resolves_to_a_true_partitioning(seed, frame):
    rng = np.random.default_rng(seed)
    kinds = rng.choice([shapely.Polygon, shapely.LineString], 5)
    regions = drawn(
        *(kind(rng.uniform(-30, 150, (rng.integers(3, 6), 2))) for kind in kinds), frame=frame
    )

    assert (raster(regions) >= 0).all()
    assert shapely.area(regions.shapes()).sum() == pytest.approx(90 * 120, rel=1e-4)
    assert len(set(regions.partition_names)) == len(regions.polygons)


@pytest.mark.parametrize("frame", [Frame(90, 120), PLACED], ids=["pixel map", "UTM"])
def test_exported_and_stored_partitionings_come_back_the_same(frame, tmp_path):
    drawing = drawn(
        shapely.Point(50, 40).buffer(25), shapely.LineString([(3, 9), (99, 71)]), frame=frame
    )
    for original in (drawing, Grid(frame, 3, 7, (0.5, 0.2))):
        (tmp_path / "out.geojson").write_text(to_geojson(original))
        for copy in (
            read_borders(tmp_path / "out.geojson", frame),
            from_record(original.record(), frame),
        ):
            assert copy.partition_names == original.partition_names
            assert (raster(copy) == raster(original)).all()


def test_uploaded_borders_are_placed_by_their_crs_and_cover_only_their_own_ground(tmp_path):
    def strip(first, last):
        return shapely.box(*ORIGIN @ (first, 200), *ORIGIN @ (last, -5))

    features = [feature(strip(0, 30), id=1, NAME="Île"), feature(strip(30, 50), id=2, NAME="Île")]
    regions = read_borders(write_geojson(tmp_path / "a.geojson", features, UTM), PLACED)
    assert regions.partition_names == ("Île", "Île (2)")
    assert raster(regions)[45].tolist() == [0] * 30 + [1] * 20 + [-1] * 70


def test_a_zone_raster_is_a_partitioning(tmp_path):
    zones = np.random.default_rng(0).integers(0, 4, (9, 12), "uint8").repeat(10, 0).repeat(10, 1)
    (regions,) = resolve_specs(write_raster(tmp_path / "zones.tif", zones, nodata=0), PLACED)
    assert (raster(regions) + 1 == zones).all()


def test_the_samples_states_lie_where_they_should():
    frame = sf.load_sample().frame
    states = read_borders(SAMPLES["united-states"].borders["States"], frame)
    cols, rows = frame.from_world(np.array([[-104.99, 39.74], [-84.39, 33.75]])).astype(int).T
    assert [states.partition_names[z] for z in states.zones(rows, cols)] == ["Colorado", "Georgia"]
    assert len(states.partition_names) == 49


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ([feature(shapely.box(0, 0, 1, 1))], "no area that overlaps"),
        ([feature(shapely.Point(15, 46))], "no polygons"),
        ([], "no polygons"),
        ([feature(shapely.box(10, 40, 20, 50))], "only one area"),
        ([{"geometry": {"type": "Polygon", "coordinates": 3}}], "can be read"),
    ],
)
def test_bad_borders_name_the_file_and_the_cause(tmp_path, features, message):
    with pytest.raises(sf.InputError, match=rf"bad\.geojson.*{message}"):
        read_borders(write_geojson(tmp_path / "bad.geojson", features), PLACED)


def test_every_partition_is_a_sum_of_atoms():
    rng = np.random.default_rng(0)
    shapes = [drawn(shapely.Point(x, 40).buffer(30), frame=PLACED) for x in (40, 70)]
    partitionings = [*resolve_specs(["upto:3x3", "2x2+0.3"], PLACED), *shapes]
    rows, cols = rng.integers(90, size=3000), rng.integers(120, size=3000)

    atoms = overlay(partitionings, rows, cols)

    sizes = [
        np.bincount(p.zones(rows, cols), minlength=len(p.partition_names)) for p in partitionings
    ]
    summed = atoms.to_partitions(np.bincount(atoms.of_pixel, minlength=len(atoms)))
    assert summed.tolist() == [*np.concatenate(sizes), 3000]
