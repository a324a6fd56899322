"""A saved result as one file, of the kind that the file's name asks for."""

import io
import zipfile
from collections.abc import Iterable
from pathlib import Path

from spatialfair_core.audit.results import Audit
from spatialfair_core.data.class_names import encode_class_names, sidecar
from spatialfair_core.errors import InputError
from spatialfair_core.io.border_specs import Spec, resolve_specs
from spatialfair_core.io.csv_files import with_notice
from spatialfair_core.io.output_files import check_free, write_bytes
from spatialfair_core.names import StrPath
from spatialfair_core.presentation.findings.score_tables import audit_rows, run_rows
from spatialfair_core.presentation.reports.animation import animate_run
from spatialfair_core.presentation.reports.builder import report_run
from spatialfair_core.presentation.reports.partition_files import (
    FORMATS,
    check_format,
    encode_partitions,
)
from spatialfair_core.store.run import Run
from spatialfair_core.store.run_copies import files_of, pack_run


def export_run(
    run: Run, out: StrPath, partitionings: Spec | Iterable[Spec] = (), *, overwrite: bool = False
) -> None:
    """By the ending of `out`: .zip is the whole run, .html its report, .gif its replay, and .csv,
    .geojson or .gpkg its partitions with their scores. `partitionings` are by default the run's.
    """
    check_free([path := Path(out).expanduser()], files_of(run), overwrite)
    write_bytes(path, encode_run(run, path.suffix.lower(), partitionings))


def encode_run(run: Run, suffix: str, partitionings: Spec | Iterable[Spec] = ()) -> bytes:
    given = resolve_specs(partitionings, run.frame)
    if suffix == ".zip":
        return pack_run(run)
    if suffix == ".html":
        return report_run(run, given).html().encode()
    if suffix == ".gif":
        if len(given) > 1:
            raise InputError("An animation shows one partitioning. Name only one, such as 4x4.")
        return animate_run(run, *given)
    if suffix not in FORMATS:
        endings = ", ".join([".zip", ".html", ".gif", *FORMATS])
        raise InputError(f"A run cannot be exported as '{suffix}'. End the name in {endings}.")
    shown = given or run.config.partitionings
    rows = with_notice(run_rows(run, shown), run.record.notice)
    return encode_partitions(suffix, shown, rows)


def export_audit(audit: Audit, out: StrPath, *, overwrite: bool = False) -> None:
    """Each partition with its score and verdict, as .csv, .geojson or .gpkg."""
    check_format(path := Path(out).expanduser())
    check_free([path], [], overwrite)
    write_bytes(path, encode_audit(audit, path.suffix))


def encode_audit(audit: Audit, suffix: str) -> bytes:
    rows = with_notice(audit_rows(audit), audit.origin.notice)
    return encode_partitions(suffix, audit.partitionings, rows)


def pack_map(run: Run, name: str, content: bytes) -> bytes:
    """A zip of a map by the run's model, with the sidecar from which QGIS takes class names."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(name, content)
        archive.writestr(sidecar(Path(name)).name, encode_class_names(run.record.scene.legend))
    return buffer.getvalue()
