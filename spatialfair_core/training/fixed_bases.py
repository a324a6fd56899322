"""Base models that are not networks. They cannot be trained, and so can only be corrected."""

from typing import Any, Protocol, Self

import numpy as np
import torch
from torch import Tensor, nn

from spatialfair_core.data.legend import Legend
from spatialfair_core.errors import InputError
from spatialfair_core.names import listed

_LEAST_PROBABILITY = 1e-12


class Estimator(Protocol):
    """A fitted classifier in scikit-learn's manner, from (pixels, bands) to probabilities."""

    def predict_proba(self, values: Any, /) -> Any: ...


class GivenProbabilities(nn.Module):
    """The model behind a finished map, whose "bands" are its probabilities."""

    def forward(self, probabilities: Tensor) -> Tensor:
        return probabilities.clamp(min=_LEAST_PROBABILITY).log()


class EstimatorNetwork(GivenProbabilities):
    """An estimator as a module, with its columns put in the legend's order."""

    def __init__(self, estimator: Estimator, legend: Legend) -> None:
        super().__init__()
        self._estimator, self._classes = estimator, len(legend)
        self._positions = _positions(getattr(estimator, "classes_", range(len(legend))), legend)

    def __deepcopy__(self, memo: object) -> Self:
        """A forest can be large, and is never changed."""
        return self

    def forward(self, values: Tensor) -> Tensor:
        probabilities = np.zeros((len(values), self._classes), np.float32)
        probabilities[:, self._positions] = self._estimator.predict_proba(values.cpu().numpy())
        return super().forward(torch.from_numpy(probabilities).to(values.device))


def _positions(classes: Any, legend: Legend) -> list[int]:
    """Classes are the labels' values or names or, failing that, are numbered from 0 in order."""
    try:
        return [legend.find(str(each).removesuffix(".0")) for each in classes]
    except InputError as error:
        if list(classes) == list(range(len(legend))):
            return list(classes)
        raise InputError(f"The base model's classes are {listed(classes)}. {error}") from error
