"""A new image or map, checked against what a run learnt from. Each comes with warnings."""

from spatialfair_core.data.probabilities import (
    Probabilities,
    has_a_band_for_each_class,
    is_one_probability,
    map_frame,
)
from spatialfair_core.errors import InputError
from spatialfair_core.io.files import RASTERS, Files, data_files, one_data_file
from spatialfair_core.io.imagery import Imagery
from spatialfair_core.names import listed
from spatialfair_core.store.run import SceneRecord
from spatialfair_core.training.networks import Scaling
from spatialfair_core.training.units import UnitCheck, check_units


class OtherUnitsError(InputError):
    """An image seems not to be in the model's units. Only the user can say that it is."""


def open_image(
    scene: SceneRecord, image: Files, scaling: Scaling, *, same_units: bool
) -> tuple[Imagery, list[str]]:
    """Files with the names that they had in training are stacked as they were then."""
    paths, names, trained_on = data_files(image), scene.images, scene.bands
    same_names = sorted(each.name for each in paths) == sorted({*names})
    if same_names:
        paths.sort(key=lambda each: names.index(each.name))
    imagery = Imagery.open_for_model(paths, len(trained_on))
    files = listed(each.name for each in imagery.paths)
    if len(imagery.band_names) != len(trained_on):
        raise InputError(
            f"The model needs {len(trained_on)} bands, and found {len(imagery.band_names)} in "
            f"{files}. Give these, in this order: {', '.join(trained_on)}."
        )
    if imagery.band_names != trained_on and sorted(imagery.band_names) == sorted(trained_on):
        raise InputError(
            f"{imagery.paths[0].name} has its bands in another order than the model's: "
            f"{', '.join(trained_on)}. Reorder them."
        )
    units, notes = check_units(scaling, imagery), []
    if units.in_other_units and not same_units:
        raise OtherUnitsError(_describe_units(units, trained_on, imagery))
    if unusual := [trained_on[band] for band in units.unfamiliar]:
        notes.append(
            f"The values of {', '.join(unusual)} lie far from those that the model was trained on, "
            "so the map may be wrong. Check it against ground that you know."
        )
    if len(paths) > 1 and not same_names:
        notes.append(
            f"Bands were stacked in this order: {files}. In training it was: {listed(names)}."
        )
    return imagery, notes


def open_map(scene: SceneRecord, files: Files) -> tuple[Imagery, list[str]]:
    """A map of the kind that the run repaired, on its own grid."""
    assert scene.repaired
    path, positions = one_data_file(files, RASTERS), dict(scene.repaired.positions)
    values, bands = scene.repaired.band_values, len(Imagery.open(path).band_names)
    if values:
        as_one = (bands, len(values)) == (1, 2) and is_one_probability(path)
        if not (as_one or (bands == len(values) and has_a_band_for_each_class(path))):
            raise InputError(
                f"This run repairs probabilities like those in {scene.images[0]}, of {len(values)} "
                f"classes, and {path.name} holds something else."
            )
    frame = map_frame(path, by_band=bool(values))
    notes = [] if values else [f"Any value but {listed(positions, 255)} is left blank."]
    return Probabilities.of(path, frame, scene.legend, positions, values), notes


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
