"""The database of coordinate systems that rasterio uses."""

import os

_VARIABLES = ("PROJ_DATA", "PROJ_LIB")


def ignore_unusable_proj_data() -> None:
    """PostGIS and others point these variables at a proj.db of their own, often an older one.

    rasterio obeys them, and then knows no CRS. It looks again whenever it opens a file, so they
    are unset for this process.
    """
    if not any(name in os.environ for name in _VARIABLES):
        return
    import rasterio
    from rasterio.env import PROJDataFinder, set_proj_data_search_path

    try:
        with rasterio.Env():  # which logs GDAL's complaint, in place of printing it
            rasterio.CRS.from_epsg(4326)
    except rasterio.errors.CRSError:
        for name in _VARIABLES:
            os.environ.pop(name, None)
        if own := PROJDataFinder().search():
            set_proj_data_search_path(own)
