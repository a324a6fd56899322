"""A job of many runs in one folder, which goes on from those that have finished."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from spatialfair_core.data.scene import Scene
from spatialfair_core.errors import InputError
from spatialfair_core.io.border_specs import Spec
from spatialfair_core.io.input_files import ChangedInputError, InputFiles
from spatialfair_core.io.output_files import StorageError, check_free
from spatialfair_core.jobs.progress import OnProgress, Progress, ignore_progress
from spatialfair_core.jobs.training import train
from spatialfair_core.store.pending import PENDING_JSON, Pending, abandon, claimed, to_resume
from spatialfair_core.store.run import (
    PARTITIONINGS,
    PARTITIONINGS_JSON,
    PENDING,
    RECORD,
    Run,
    StoredPartitionings,
)
from spatialfair_core.store.run_copies import whole_run_in
from spatialfair_core.training.config import RunConfig
from spatialfair_core.training.networks import Model
from spatialfair_core.training.settings import Settings


@dataclass(frozen=True, eq=False)
class Study:
    """A job of many runs in one folder.

    Runs made before `started` belong to an earlier study in the same folder.
    """

    scene: Scene
    inputs: InputFiles
    folder: Path
    started: datetime

    def run(
        self,
        name: str,
        settings: Settings,
        protect: Spec | Iterable[Spec] | None,
        target: Spec | None,
        base: Model | None = None,
        on_progress: OnProgress = ignore_progress,
    ) -> Run:
        """The run in the subfolder `name`, which is trained unless it has finished already."""
        scene, out = self.scene, self.folder / name
        config = RunConfig.resolve(scene.frame, scene.legend, settings, protect, target)

        def report(progress: Progress) -> None:
            self.inputs.check()
            on_progress(progress)

        return self._finished(out, config) or train(
            scene,
            out,
            settings,
            protect=config.protected,
            target=config.target,
            base=base,
            overwrite=True,
            on_progress=report,
        )

    def end(self) -> None:
        """Nothing is left to resume."""
        abandon(self.folder)

    def _finished(self, out: Path, config: RunConfig) -> Run | None:
        run = whole_run_in(out)
        if not run or run.record.stopped or run.record.created < self.started:
            return None
        borders = PARTITIONINGS_JSON.encode(StoredPartitionings.of(config))
        same = run.record.settings == config.settings
        return run if same and (out / PARTITIONINGS).read_bytes() == borders else None


@contextmanager
def studying(
    scene: Scene,
    inputs: InputFiles,
    folder: Path,
    pending: Pending,
    outputs: Sequence[str],
    overwrite: bool,
) -> Iterator[Study]:
    """Begin the study, or go on with it. It can be resumed until the block calls `end`."""
    earlier = to_resume(folder, pending, overwrite)
    check_free([folder / name for name in outputs], inputs.paths, overwrite or bool(earlier))
    study = Study(scene, inputs, folder.absolute(), (earlier or pending).started)
    try:
        with claimed(folder):
            if not earlier:
                PENDING_JSON.write(folder / PENDING, pending)
            try:
                with inputs.unchanged():
                    yield study
            except InputError as error:
                # A request that cannot be met must not stand in the way of the corrected one.
                passing = isinstance(error, ChangedInputError | StorageError)
                if not (earlier or passing or any(folder.glob(f"*/{RECORD}"))):
                    study.end()
                raise
    finally:
        with suppress(OSError):
            folder.rmdir()  # if it is empty
