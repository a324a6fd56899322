"""Download buttons. Each file is made only when it is asked for."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import streamlit as st

from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.io.border_files import to_geojson
from spatialfair_core.io.csv_files import Row, to_csv
from spatialfair_core.presentation.reports.document import Report
from spatialfair_core.presentation.reports.exports import pack_map
from spatialfair_core.presentation.reports.partition_files import FORMATS
from spatialfair_core.store.run import Run
from spatialfair_core.ui import session

_PARTITION_HELP = {
    ".csv": "One row for each partition, for a spreadsheet. Scores run from 0 to 1.",
    ".geojson": "Each partition's outline with its scores, for web maps.",
    ".gpkg": "The same for QGIS or ArcGIS, with a layer for each partitioning.",
}


def button(
    label: str, make: Callable[[], bytes | str], name: str, explanation: str, **options: Any
) -> None:
    key = f"get-{label}-{name}"
    st.download_button(label, make, name, key=key, help=explanation, on_click="ignore", **options)


def report_button(make: Callable[[], Report], stem: str) -> None:
    about = "One web page with the findings, maps and limits. It opens offline, and prints to PDF."
    label, name = "Download the report", f"{stem}-report.html"
    button(label, lambda: make().html(), name, about, mime="text/html", type="primary")


def partition_buttons(encode: Callable[[str], bytes], stem: str) -> None:
    for suffix, title in FORMATS.items():
        make = partial(encode, suffix)
        button(f"Scores ({title})", make, f"{stem}-scores{suffix}", _PARTITION_HELP[suffix])


def table_button(rows: list[Row], stem: str) -> None:
    button("Table (CSV)", partial(to_csv, rows), f"{stem}.csv", "The table, for a spreadsheet.")


def map_buttons(run: Run, stem: str, read: Callable[[], bytes], label: str) -> None:
    button(f"{label} (GeoTIFF)", read, f"{stem}.tif", "The predicted classes, with their colours.")
    button(
        f"{label} for QGIS (zip)",
        lambda: pack_map(run, f"{stem}.tif", read()),
        f"{stem}.zip",
        "The same, with a second file that holds the class names. Unzip both into one folder.",
    )


def borders_button(partitioning: Partitioning, rows: Sequence[Row] = ()) -> None:
    """`rows` are the partitions' properties, if they have more than a name."""
    name, make = (
        session.file_name(partitioning.name, ".geojson"),
        partial(to_geojson, partitioning, rows),
    )
    button("Export GeoJSON", make, name, "These borders, for a GIS.")
