"""What a correction must leave alone: classes and ground that its labels say too little about."""

import math

import numpy as np
import torch
from scipy.spatial import KDTree

from spatialfair_core.data.observations import Observations
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.metrics.class_scores import PREDICTED
from spatialfair_core.metrics.scores import class_f1
from spatialfair_core.training.correction import FIELD_CELLS

LEAST_CLUMPS = 5  # of a class's labels
REACH_QUANTILE, REACH_FACTOR = 0.95, 1.5

_CLUMP_SIDE = 8


def redundancy(labels: Observations) -> float:
    """How many labels say about as much as one: 1 for scattered points, and 8 for a full raster."""
    return math.sqrt(len(labels) / len(np.unique(_clumps(labels))))


def well_labelled(labels: Observations, classes: int) -> np.ndarray:
    """Which classes have labels in enough separate places."""
    found = np.unique(_clumps(labels) << 8 | labels.actual) & 255
    return np.bincount(found, minlength=classes) >= LEAST_CLUMPS


def vanishing(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """By two maps' totals: which classes lose half of their area, with no gain in their F1."""
    return (2 * after[PREDICTED] < before[PREDICTED]) & (class_f1(after) <= class_f1(before))


def tested_ground(labels: Observations, folds: np.ndarray, frame: Frame) -> torch.Tensor:
    """1 at the field's nodes that are about as near to a label as held-out ones are, or else 0."""
    points = np.column_stack([labels.rows, labels.cols]) + 0.5
    distances = [
        KDTree(points[folds != fold]).query(points[folds == fold])[0] for fold in np.unique(folds)
    ]
    reach = REACH_FACTOR * np.quantile(np.concatenate(distances), REACH_QUANTILE)
    steps, cell = np.linspace(0, max(frame.shape), FIELD_CELLS, retstep=True)
    nodes = np.stack(np.meshgrid(steps, steps, indexing="ij"), axis=-1)
    # All four nodes around a pixel within reach must count.
    return torch.from_numpy(KDTree(points).query(nodes)[0] <= reach + 1.5 * cell).float()[None]


def _clumps(labels: Observations) -> np.ndarray:
    return (labels.rows // _CLUMP_SIDE).astype(np.int64) << 24 | labels.cols // _CLUMP_SIDE
