"""Candidate selection: shift-weighted error plus λ·max(0, g), on the candidate's rows alone.

g is the bound that the safety test is expected to give, with a margin, less ε.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import log_ndtr
from torch import Tensor, nn

from spatialfair_core.arrays import Array
from spatialfair_core.errors import InputError
from spatialfair_core.guarantees.bounds import Limits
from spatialfair_core.guarantees.classifier import Classifier, Input, Layer, encode
from spatialfair_core.guarantees.problem import (
    CANDIDATE_SHARE,
    Problem,
    constant_accuracy,
    shifted_accuracy,
)
from spatialfair_core.training.learner import Learner, one_cycle
from spatialfair_core.training.networks import initialise

STEPS = 300
WARM_UP = 60
PENALTY_GRID = (0.1, 0.3, 1.0, 3.0)
HIDDEN = 32
RATE = {"linear": 0.1, "mlp": 0.01}
# In standard deviations of the test's surprise: the room that the penalty leaves, and how much a
# model's gap is understated on the rows that it was trained on.
MARGIN, OPTIMISM = 2.0, 0.4

_FIRST_PENALTY, _PENALTY_GROWTH, _PENALTY_RANGE = 0.3, 0.05, (0.01, 30)
_FINAL_SHARPNESS = 3.0
_LOGISTIC_SHARE = 0.1
_TEST_ROWS = (1 - CANDIDATE_SHARE) / CANDIDATE_SHARE  # for each candidate row
# The test's estimate differs from ours by both samples' noise: this many of its standard errors.
_SURPRISE = (1 + _TEST_ROWS) ** 0.5
_MIX_REFRESH = 50
_JUDGE_EVERY = 4


@dataclass(frozen=True)
class Step:
    """A checkpoint's figures.

    On the candidate's rows, after the shift. `best` is the candidate so far.
    """

    progress: float
    accuracy: float
    gap: float
    best: Classifier


def select_candidate(
    problem: Problem, penalty: float | str, risk: float, *, against_the_bound: bool = True
) -> Iterator[Step]:
    """The candidate is the checkpoint with the most accuracy to gain, times its chance to pass.

    `risk` is the δ at which it will be tested. Not `against_the_bound`, g is the point estimate
    less ε, as in the paper.
    """
    selection = _Selection(problem, risk, against_the_bound)
    penalties = PENALTY_GRID if penalty == "grid" else [penalty]
    best, highest = None, -np.inf
    for number, each in enumerate(penalties):
        for step, network, tally in selection.descend(each):
            accuracy, gap, worth = selection.judge(tally)
            worth = worth if each else accuracy  # with no penalty, fairness plays no part
            if best is None or worth > highest:
                best, highest = selection.export(network), worth
            yield Step((number + step / STEPS) / len(penalties), accuracy, gap, best)


class _Selection:
    def __init__(self, problem: Problem, risk: float, against_the_bound: bool) -> None:
        self._problem, rows = problem, problem.parts[0]
        self._against_the_bound = against_the_bound
        self._inputs = tuple(filter(None, (Input.fit(column, rows) for column in problem.features)))
        if not self._inputs:
            raise InputError("No column is left to predict from. Drop fewer, or add features.")
        # Rows that are alike in everything are handled once, which for categories is most of them.
        keys = np.column_stack(
            [problem.cells[rows], *(problem.table[i.column].codes[rows] for i in self._inputs)]
        )
        keys = np.ascontiguousarray(keys, np.int32).view(f"V{4 * keys.shape[1]}").ravel()
        _, firsts, copies = np.unique(keys, return_index=True, return_counts=True)
        firsts, copies = np.sort(firsts), copies[np.argsort(firsts)]
        self._features = torch.from_numpy(encode(self._inputs, problem.table, rows[firsts]))
        cells = problem.cells[rows[firsts]]
        self._cells, self._copies = torch.from_numpy(cells), torch.from_numpy(copies).double()

        all_no = problem.tally(rows, np.zeros(len(rows), int))
        self._sizes, self._centre = all_no.sum(axis=(0, 2, 3)), problem.box.centre
        self._totals = torch.from_numpy(all_no[..., 0].ravel())
        self._constant = constant_accuracy(all_no, self._centre)
        weights = copies * (self._centre / self._sizes.clip(min=1))[cells // 2 % len(self._sizes)]
        self._weights, self._signs = (
            torch.from_numpy(weights).float(),
            torch.from_numpy(2 * (cells % 2) - 1).float(),
        )
        self._z, self._mixes = problem.gap.quantile(risk), self._centre[None]

    def descend(self, penalty: float | str) -> Iterator[tuple[int, nn.Module, np.ndarray]]:
        question = self._problem.question
        learner = Learner(self._new_network())
        strength = _FIRST_PENALTY if isinstance(penalty, str) else penalty
        for step in range(1, STEPS + 1):
            logits = learner.network(self._features)[:, 0]
            # The logistic loss finds its way first, and then a smooth count of errors takes over.
            sharpness = 1 + (_FINAL_SHARPNESS - 1) * step / STEPS
            margins = self._signs * logits
            loss = self._weights @ nn.functional.softplus(-margins)
            tally = self._tally(logits, sharpness)
            if step % _MIX_REFRESH == 1:
                self._refresh_mixes(tally.detach().numpy())
            if step > WARM_UP:
                loss = _LOGISTIC_SHARE * loss + self._weights @ (-sharpness * margins).sigmoid()
            if step > WARM_UP and strength:
                # max(0, g) has no gradient below 0, and arrays find that out faster than tensors.
                excess = self._expected_bound(tally.detach().numpy()) - question.tolerance
                if excess > 0:
                    loss = loss + strength * self._expected_bound(tally)
                if penalty == "adapt":
                    growth = np.exp(_PENALTY_GROWTH if excess > 0 else -_PENALTY_GROWTH)
                    strength = float(np.clip(strength * growth, *_PENALTY_RANGE))
            if step % _JUDGE_EVERY == 0:
                yield step, learner.network, tally.detach().numpy()
            learner.step(loss, RATE[question.model] * one_cycle(step / (STEPS + 1)))

    def judge(self, tally: np.ndarray) -> tuple[float, float, float]:
        """Accuracy, the gap, and the log of the accuracy gained times the chance of passing."""
        problem = self._problem
        limits = self._expected_limits(tally, self._mixes)
        gaps, bounds = problem.gap.estimate(limits), problem.gap.upper_bound(limits)
        surprise = _SURPRISE * (bounds - gaps).clip(min=1e-9) / self._z
        room = (problem.question.tolerance - bounds) / surprise
        if not self._against_the_bound:
            room = np.where(gaps <= problem.question.tolerance, np.inf, -1e3 * gaps)
        accuracy = float(shifted_accuracy(tally, self._centre))
        worth = (
            np.log(max(accuracy - self._constant, 1e-3))
            + log_ndtr(room.min(axis=0) - OPTIMISM).sum()
        )
        return accuracy, float(gaps.max()), float(worth)

    def export(self, network: nn.Module) -> Classifier:
        linears = (each for each in network.modules() if isinstance(each, nn.Linear))
        layers = tuple(Layer(each.weight.tolist(), each.bias.tolist()) for each in linears)
        return Classifier(self._problem.target.text, self._inputs, layers)

    def _new_network(self) -> nn.Module:
        question, inputs = self._problem.question, self._features.shape[1]
        widths = [inputs, HIDDEN, 1] if question.model == "mlp" else [inputs, 1]
        layers = [
            each for pair in itertools.pairwise(widths) for each in (nn.Linear(*pair), nn.ReLU())
        ]
        network = nn.Sequential(*layers[:-1])
        initialise(network, max(inputs, HIDDEN), torch.Generator().manual_seed(question.seed))
        return network

    def _tally(self, logits: Tensor, sharpness: float) -> Tensor:
        """The hard predictions' tally, with the gradient of the soft ones'."""
        soft = (sharpness * logits).sigmoid()
        said_yes = (soft - soft.detach() + (logits > 0)) * self._copies
        yes = torch.zeros_like(self._totals).index_add(0, self._cells, said_yes)
        return torch.stack([self._totals - yes, yes], 1).reshape(self._problem.shape)

    def _expected_limits(self, tally: Array, mixes: np.ndarray) -> Limits:
        return self._problem.evidence(tally, self._sizes).scaled(_TEST_ROWS).limits(mixes, self._z)

    def _expected_bound(self, tally: Array) -> Array:
        gap, limits = self._problem.gap, self._expected_limits(tally, self._mixes)
        gaps = gap.estimate(limits)
        if not self._against_the_bound:
            return gaps.max()
        width = gap.upper_bound(limits) - gaps
        return (gaps + width * (1 + MARGIN * _SURPRISE / self._z)).max()

    def _refresh_mixes(self, tally: np.ndarray) -> None:
        gap, box = self._problem.gap, self._problem.box
        found = box.promising(lambda mixes: gap.upper_bound(self._expected_limits(tally, mixes)))
        self._mixes = np.unique(np.vstack([self._mixes[-50:], found]), axis=0)
