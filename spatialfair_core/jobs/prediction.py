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
from spatialfair_core.io.files import Files, as_paths, data_files
from spatialfair_core.io.imagery import Imagery
from spatialfair_core.io.input_files import InputFiles
from spatialfair_core.io.output_files import check_free, staged
from spatialfair_core.jobs.ground import Ground
from spatialfair_core.jobs.progress import OnProgress, Progress, ignore_progress
from spatialfair_core.names import StrPath, listed
from spatialfair_core.store.run import BASE_WEIGHTS, CORRECTION, RUN_FILES, WEIGHTS, Run
from spatialfair_core.training import prediction, weights
from spatialfair_core.training.devices import choose_device
from spatialfair_core.training.fixed_bases import Estimator
from spatialfair_core.training.networks import Model, Network
from spatialfair_core.training.starts import as_network
from spatialfair_core.training.units import UnitCheck, check_units

_LEFT_OUT = (
    "This run has a regional part, which only `predict` applies. The module is its base model, and "
    "does not give the run's prediction.tif. Train with method='steer' for a fairer module."
)


class OtherUnitsError(InputError):
    """An image seems not to be in the model's units. Only the user can say that it is."""


def load_model(
    run: Run, *, base: bool = False, network: Network | Estimator | None = None
) -> Model:
    """The run's model, or its base model, as a torch module from raw band values to logits.

    A run that used your own network needs a `network` of the same architecture. A regional part
    needs a pixel's neighbours, so it is left out, with a warning: `predict` applies it.
    """
    if run.record.is_corrected and not base and not run.record.scene.repaired:
        warnings.warn(_LEFT_OUT, stacklevel=2)
    return _pixel_model(run, BASE_WEIGHTS if base else WEIGHTS, network)


def _pixel_model(run: Run, name: str, network: Network | Estimator | None) -> Model:
    _check_has_model(run)
    own = None if network is None else as_network(network, run.record.scene.legend)
    return weights.load_model(run.folder / name, own)


def _check_has_model(run: Run) -> None:
    if run.record.scene.repaired:
        raise InputError(
            "This run repaired a finished map, and has no model of an image. Its result is "
            f"{PREDICTION}, in its folder."
        )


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
    how much of the image that is.
    """
    _check_has_model(run)
    inputs = InputFiles.of(as_paths(image))
    path, trained_on = Path(out).expanduser(), run.record.scene.bands
    paths, names = data_files(image), run.record.scene.images
    same_names = sorted(each.name for each in paths) == sorted({*names})
    if same_names:
        paths.sort(key=lambda each: names.index(each.name))
    imagery = Imagery.open_for_model(paths, len(trained_on))
    if path.suffix.lower() not in (".tif", ".tiff"):
        raise InputError(
            f"The map is a GeoTIFF, and {path.name} is not named like one. End it in .tif."
        )
    if len(imagery.band_names) != len(trained_on):
        raise InputError(
            f"The model needs {len(trained_on)} bands, and found {len(imagery.band_names)} in "
            f"{listed(each.name for each in imagery.paths)}. Give these, in this order: "
            f"{', '.join(trained_on)}."
        )
    if imagery.band_names != trained_on and sorted(imagery.band_names) == sorted(trained_on):
        raise InputError(
            f"{imagery.paths[0].name} has its bands in another order than the model's: "
            f"{', '.join(trained_on)}. Reorder them."
        )
    check_free(
        [path, sidecar(path)],
        [*inputs.paths, *(run.folder / name for name in RUN_FILES)],
        overwrite,
    )
    model, where = _pixel_model(run, WEIGHTS, network), choose_device(device)
    with inputs.unchanged():
        units = check_units(model.scaling, imagery)
    if units.in_other_units and not same_units:
        raise OtherUnitsError(_describe_units(units, trained_on, imagery))

    notice, mapped, regional_notes = run.record.notice, False, []
    if run.record.is_corrected:
        correction = weights.load_correction(run.folder / CORRECTION)
        ground = Ground.of(run, imagery)
        regional_notes = ground.notes(correction)
        surroundings = prediction.surroundings_of(
            model, correction, imagery, ground.fitted_on, where
        )
        strips = prediction.correct_strips(surroundings, executor)
    else:
        strips = prediction.predict_strips([model], imagery, where, executor)
    with (
        staged(path.parent) as stage,
        inputs.unchanged(),
        class_writer(stage / path.name, imagery.frame, run.record.scene.legend, notice) as write,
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
    unusual = [trained_on[band] for band in units.unfamiliar]
    doubt = (
        f"The values of {', '.join(unusual)} lie far from those that the model was trained on, so "
        "the map may be wrong. Check it against ground that you know."
    )
    order = (
        f"Bands were stacked in this order: {listed(each.name for each in imagery.paths)}. In "
        f"training it was: {listed(names)}."
    )
    unsure_of_order = len(paths) > 1 and not same_names
    notes = (notice, doubt if unusual else None, order if unsure_of_order else None)
    return [*filter(None, notes), *regional_notes]


def _describe_units(units: UnitCheck, bands: tuple[str, ...], imagery: Imagery) -> str:
    first = units.in_other_units[0]
    found, trained = units.found.mean[first], units.trained.mean[first]
    which = (
        "every band"
        if len(units.in_other_units) == len(bands)
        else listed(bands[band] for band in units.in_other_units)
    )
    return (
        f"{listed(path.name for path in imagery.paths)} seems to be in other units than the "
        f"model's, in {which}: {bands[first]} averages {found:.5g}, against {trained:.5g} in "
        "training. Rescale it to the units of the image that the model was trained on."
    )
