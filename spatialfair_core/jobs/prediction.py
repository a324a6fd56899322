"""A saved model, applied to a new image."""

import warnings
from concurrent.futures import Executor
from contextlib import closing
from pathlib import Path

from spatialfair_core.choices import DeviceName
from spatialfair_core.data.class_names import sidecar
from spatialfair_core.data.class_writer import class_writer
from spatialfair_core.data.observations import MASKED
from spatialfair_core.data.origin import PREDICTION
from spatialfair_core.errors import InputError
from spatialfair_core.io.files import Files, as_paths
from spatialfair_core.io.input_files import InputFiles
from spatialfair_core.io.output_files import check_free, staged
from spatialfair_core.jobs.ground import Ground
from spatialfair_core.jobs.model_inputs import open_image, open_map
from spatialfair_core.jobs.progress import OnProgress, Progress, ignore_progress
from spatialfair_core.names import StrPath
from spatialfair_core.store.run import BASE_WEIGHTS, CORRECTION, RUN_FILES, WEIGHTS, Run
from spatialfair_core.training import prediction, weights
from spatialfair_core.training.devices import choose_device
from spatialfair_core.training.fixed_bases import Estimator, GivenProbabilities
from spatialfair_core.training.networks import Model, Network, Scaling
from spatialfair_core.training.starts import as_network

_LEFT_OUT = (
    "This run has a regional part, which only `predict` applies. The module is its base model, and "
    "does not give the run's prediction.tif. Train with method='steer' for a fairer module."
)


def load_model(
    run: Run, *, base: bool = False, network: Network | Estimator | None = None
) -> Model:
    """The run's model, or its base model, as a torch module from raw band values to logits.

    A run that used your own network needs a `network` of the same architecture. A regional part
    needs a pixel's neighbours, so it is left out, with a warning: `predict` applies it.
    """
    if run.record.scene.repaired:
        raise InputError(
            "This run repaired a finished map, and has no model of an image. Its result is "
            f"{PREDICTION}, in its folder."
        )
    if run.record.is_corrected and not base:
        warnings.warn(_LEFT_OUT, stacklevel=2)
    return _pixel_model(run, BASE_WEIGHTS if base else WEIGHTS, network)


def _pixel_model(run: Run, name: str, network: Network | Estimator | None) -> Model:
    legend = run.record.scene.legend
    if run.record.scene.repaired:
        return Model(Scaling(len(legend)), GivenProbabilities())
    own = None if network is None else as_network(network, legend)
    return weights.load_model(run.folder / name, own)


def predict(
    run: Run,
    image: Files,
    out: StrPath,
    *,
    network: Network | Estimator | None = None,
    device: DeviceName = "auto",
    same_units: bool = False,
    overwrite: bool = False,
    executor: Executor | None = None,
    on_progress: OnProgress = ignore_progress,
) -> list[str]:
    """Map an image with the run's model, into a GeoTIFF on the image's grid.

    The image needs the bands that the model was trained on, in the same order and units. One
    that seems to be in other units is refused, unless `same_units` vouches for it. Returns
    warnings, for values that lie far from those in training, and for files whose order only you
    can check. Files with the names that they had in training are stacked as they were then.

    A regional run's field of place applies only on the ground where it was fitted, and a note says
    how much of the image that is. For a repair, the `image` is a map like the one that it repaired.
    """
    inputs, path, scene = InputFiles.of(as_paths(image)), Path(out).expanduser(), run.record.scene
    if path.suffix.lower() not in (".tif", ".tiff"):
        raise InputError(
            f"The map is a GeoTIFF, and {path.name} is not named like one. End it in .tif."
        )
    check_free(
        [path, sidecar(path)],
        [*inputs.paths, *(run.folder / name for name in RUN_FILES)],
        overwrite,
    )
    model, where = _pixel_model(run, WEIGHTS, network), choose_device(device)
    with inputs.unchanged():
        if scene.repaired:
            imagery, notes = open_map(scene, image)
        else:
            imagery, notes = open_image(scene, image, model.scaling, same_units=same_units)

    notice, mapped = run.record.notice, False
    if run.record.is_corrected:
        correction = weights.load_correction(run.folder / CORRECTION)
        ground = Ground.of(run, imagery)
        notes += ground.notes(correction)
        surroundings = prediction.surroundings_of(
            model, correction, imagery, ground.fitted_on, where
        )
        strips = prediction.correct_strips(surroundings, executor)
    else:
        strips = prediction.predict_strips([model], imagery, where, executor)
    with (
        staged(path.parent) as stage,
        inputs.unchanged(),
        class_writer(stage / path.name, imagery.frame, scene.legend, notice) as write,
        closing(strips),
    ):
        for rows, (*_, classes) in strips:
            mapped = mapped or classes.min() != MASKED
            write(rows, classes)
            on_progress(Progress(rows.stop / imagery.frame.height, "Mapping the image"))
            inputs.check()
        if not mapped:
            raise InputError(
                f"{imagery.paths[0].name} has no valid pixels. Check its nodata value."
            )
    return [notice, *notes] if notice else notes
