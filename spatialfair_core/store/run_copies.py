"""Runs that travel: as one file, and between the visitors of one server."""

import io
import shutil
import zipfile
from importlib.metadata import version
from pathlib import Path

from spatialfair_core.errors import InputError
from spatialfair_core.io.output_files import staged
from spatialfair_core.store.keys import fingerprint
from spatialfair_core.store.run import RECORD, RUN_FILES, Run, StoredPartitionings, open_run
from spatialfair_core.training.config import RunConfig


def pack_run(run: Run) -> bytes:
    run.check()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in files_of(run):
            archive.write(path, path.name)
    return buffer.getvalue()


def copy_run(run: Run, folder: Path) -> Run:
    with staged(folder, last=RECORD) as stage:
        for path in files_of(run):
            shutil.copyfile(path, stage / path.name)
    return open_run(folder)


def run_key(sample: str, config: RunConfig) -> str:
    """Equal for runs that must give the same result."""
    return fingerprint(
        version("spatialfair"), sample, config.settings, StoredPartitionings.of(config)
    )


def whole_run_in(folder: Path) -> Run | None:
    try:
        (run := open_run(folder)).check()
    except InputError:
        return None
    return run


def files_of(run: Run) -> list[Path]:
    return [run.folder / name for name in RUN_FILES if (run.folder / name).exists()]
