"""The model that a run starts from: a built-in network, or the user's own."""

import numpy as np
import torch
from torch import nn

from spatialfair_core.data.legend import Legend
from spatialfair_core.data.scene import Scene
from spatialfair_core.data.split import Pixels
from spatialfair_core.errors import InputError
from spatialfair_core.io.imagery import Imagery
from spatialfair_core.training.devices import CPU, copy_to
from spatialfair_core.training.fixed_bases import Estimator, EstimatorNetwork, GivenProbabilities
from spatialfair_core.training.networks import Dnn, Lstm, Model, Scaling
from spatialfair_core.training.settings import Settings


def starting_model(
    scene: Scene,
    settings: Settings,
    training: Pixels,
    rng: np.random.Generator,
    network: nn.Module | None,
    base: nn.Module | Estimator | None,
) -> Model:
    """An untrained `network` gets standardised bands; a trained `base` gets them as they are."""
    bands, classes = training.features.shape[1], len(scene.legend)
    scaling = Scaling(bands)
    generator = torch.Generator().manual_seed(int(rng.integers(2**63)))
    if network is not None and base is not None:
        raise InputError("Pass an untrained network or a trained base, not both.")
    if scene.is_finished_map:
        model = Model(scaling, GivenProbabilities())
    elif isinstance(base, Model):
        model = copy_to(base, CPU)
    elif base is not None:
        model = Model(scaling.fill_from(training.features), as_network(base, scene.legend))
    elif network is not None:
        model = Model(scaling.standardise(training.features), copy_to(network, CPU))
    elif settings.model == "lstm":
        lstm = Lstm(bands, classes, generator, count_dates(scene.imagery, settings.dates))
        model = Model(scaling.standardise(training.features), lstm)
    else:
        model = Model(scaling.whiten(training.features), Dnn(bands, classes, generator))
    _check_shapes(model, torch.from_numpy(training.features[:2]), classes)
    trains_it = base is None or (settings.goal != "none" and settings.method != "regional")
    trainable = any(weights.requires_grad for weights in model.parameters())
    if trains_it and not trainable and not scene.is_finished_map:
        raise InputError(
            "The network has no weights that can be trained. Unfreeze a layer, or give it as "
            "`base` with the method regional."
        )
    return model


def as_network(model: nn.Module | Estimator, legend: Legend) -> nn.Module:
    if isinstance(model, nn.Module):
        return copy_to(model, CPU)
    if not hasattr(model, "predict_proba"):
        raise InputError("Your own model must be a torch module, or have `predict_proba`.")
    return EstimatorNetwork(model, legend)


def count_dates(imagery: Imagery, dates: int | None) -> int:
    """`dates` if given; else each file is a date or, in a single file, each band."""
    bands, sizes = len(imagery.band_names), imagery.bands_per_file
    if dates is None and len(set(sizes)) > 1:
        raise InputError(
            f"The LSTM reads each image file as one date, but they have {min(sizes)} to "
            f"{max(sizes)} bands. Give every date the same bands, or state the number of dates."
        )
    if dates is None:
        dates = len(sizes) if len(sizes) > 1 else bands
    if dates < 2 or bands % dates:
        raise InputError(
            f"The LSTM needs two or more dates with the same bands, and {bands} bands do not "
            f"divide into {dates} such dates. State the number of dates, or use the DNN."
        )
    return dates


def _check_shapes(model: Model, values: torch.Tensor, classes: int) -> None:
    expected = f"float32 (pixels, {values.shape[1]}) band values to (pixels, {classes}) logits"
    try:
        with torch.no_grad():
            logits = model.eval()(values)
    except (RuntimeError, ValueError) as error:
        raise InputError(f"The network must map {expected}, but it failed: {error}") from error
    if (found := getattr(logits, "shape", None)) != (len(values), classes):
        raise InputError(f"The network must map {expected}, but two pixels gave {found}.")
