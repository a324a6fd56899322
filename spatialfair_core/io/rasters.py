"""Opening rasters safely, and creating them."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import rasterio
from rasterio.crs import CRS
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.io import DatasetReader, MemoryFile

from spatialfair_core.errors import InputError
from spatialfair_core.geometry.frame import TILE_SIZE, Frame

# GDAL goes by content, not by name, and formats such as VRT can read other files and URLs.
DRIVERS = ["GTiff", "PNG", "JPEG", "JP2OpenJPEG", "netCDF", "ENVI"]
MAX_SIDE = 500_000


# A raster with no CRS is ordinary input here. catch_warnings would not be thread-safe.
warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)


@contextmanager
def open_raster(
    path: Path, variable: str | None = None, threads: str = "1"
) -> Iterator[DatasetReader]:
    """Open a local raster. Failures, also while it is read, become an `InputError`."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file. Check the path.")
    try:
        with rasterio.Env(GDAL_NETCDF_ASSUME_LONGLAT="YES", GDAL_NUM_THREADS=threads):
            name = f'NETCDF:"{path.absolute()}":{variable}' if variable else str(path.absolute())
            dataset = DatasetReader(name, driver=DRIVERS)
    except RasterioError as error:
        raise InputError(
            f"{path.name} is not a raster that can be read. Save it as a GeoTIFF (.tif) or, if it "
            "is ENVI, add its .hdr file."
        ) from error
    try:
        _refuse_pointers(dataset, path)
        if max(dataset.shape) > MAX_SIDE:
            raise InputError(
                f"{path.name} is over the limit of {MAX_SIDE:,} pixels a side. Clip it."
            )
        yield dataset
    except RasterioError as error:
        raise InputError(
            f"{path.name} cannot be read to the end: it is damaged or was cut short. "
            "Copy or export it again."
        ) from error
    finally:
        dataset.close()


def variables(path: Path) -> list[str | None]:
    """Of a netCDF file with several, those on its largest grid. For other files, only None."""
    with open_raster(path) as dataset:
        if dataset.count:
            return [None]
        names = [each.rpartition(":")[2] for each in dataset.subdatasets]
    sizes = {}
    for name in names:
        with open_raster(path, name) as dataset:
            sizes[name] = dataset.height * dataset.width
    if not sizes:
        raise InputError(f"{path.name} holds no raster. Save its variable as a GeoTIFF.")
    return [name for name, size in sizes.items() if size == max(sizes.values())]


def frame_of(dataset: DatasetReader, path: Path) -> Frame:
    """A .prj file beside a raster gives the CRS that the raster itself lacks."""
    crs, projection = dataset.crs or None, path.with_suffix(".prj")
    if dataset.transform.is_identity and (dataset.gcps[0] or dataset.rpcs):
        raise InputError(
            f"{path.name} is placed only by control points, and has no regular grid. Warp it "
            "first, with gdalwarp or with Warp in QGIS."
        )
    if crs is None and projection.is_file():
        try:
            crs = CRS.from_wkt(projection.read_text("utf-8-sig"))
        except ValueError as error:
            raise InputError(
                f"{projection.name} holds no CRS that can be read. Export it again."
            ) from error
    return Frame(dataset.height, dataset.width, dataset.transform, crs)


@contextmanager
def create_geotiff(path: Path, frame: Frame, **profile: Any) -> Iterator[Any]:
    """A tiled, compressed GeoTIFF on `frame`, open for writing.

    It is built in memory: GDAL only logs a full disk when it closes a file, while Python raises.
    """
    with MemoryFile() as memory:
        with memory.open(
            driver="GTiff",
            height=frame.height,
            width=frame.width,
            transform=frame.transform,
            crs=frame.crs,
            tiled=True,
            blockxsize=TILE_SIZE,
            blockysize=TILE_SIZE,
            compress="deflate",
            zlevel=1,
            bigtiff="IF_SAFER",  # by default, a compressed file fails at 4 GB
            **{"count": 1, **profile},
        ) as dataset:
            yield dataset
        path.write_bytes(memory.getbuffer())


def _refuse_pointers(dataset: DatasetReader, path: Path) -> None:
    """GDAL opens a raster's masks and overviews with any driver, wherever they are said to be."""
    if "OVERVIEW_FILE" in map(str.upper, dataset.tags(ns="OVERVIEWS")):
        raise InputError(f"{path.name} points to another file for its overviews. Export it again.")
    for sidecar in path.parent.glob("*.[mMoO][sSvV][kKrR]"):
        if sidecar.stem.casefold() == path.name.casefold():
            with open_raster(sidecar):
                pass  # it passes the same checks, or raises
