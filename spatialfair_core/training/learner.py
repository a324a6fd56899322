"""A network in training: its optimiser, a running average of its weights, and its batches."""

from collections.abc import Callable
from typing import Generic

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from spatialfair_core.training.correction import Correction
from spatialfair_core.training.devices import CPU, GraphedStep, Module, copy_to, device_of
from spatialfair_core.training.networks import is_built_in, relative_cost

BATCH = 512

Rate = float | Tensor


class Learner(Generic[Module]):
    """AdamW with the rate given at each step.

    `average` trails the weights over about `memory` steps, and so is steadier than they are.
    `weight_decay` draws the weights towards zero, and `pull` towards where they started.
    """

    def __init__(
        self, start: Module, *, memory: float = 1, weight_decay: float = 0, pull: float = 0
    ) -> None:
        self._device = device_of(start)
        self.network = copy_to(start, self._device).train()
        self._average = copy_to(start, self._device).eval()
        self._memory, self._weight_decay = memory, weight_decay
        pairs = zip(self.network.parameters(), self._average.parameters(), strict=True)
        trained = [(weights, mean.detach()) for weights, mean in pairs if weights.requires_grad]
        self._weights: list[Tensor] = [weights for weights, _ in trained]
        self._means = [mean for _, mean in trained]
        self._pull, self._anchors = pull, [mean.clone() for mean in self._means]
        self._steps_taken = 0
        self.reset_optimiser()

    def reset_optimiser(self) -> None:
        self._momenta = [torch.zeros_like(weights) for weights in self._weights]
        self._variances = [torch.zeros_like(weights) for weights in self._weights]
        self._ages = [torch.zeros((), device=self._device) for _ in self._weights]

    def step(self, loss: Tensor, rate: float) -> None:
        self._update(loss, *self._next_rates(rate))

    def stepper(self, loss_of: Callable[[Tensor], Tensor]) -> Callable[[Tensor, float], None]:
        """`step` for batches of one size, which a GPU replays as a graph.

        A user's module may do what cannot be replayed, so it is always called.
        """
        if self._device == CPU or not (
            is_built_in(self.network) or isinstance(self.network, Correction)
        ):
            return lambda batch, rate: self.step(loss_of(batch), rate)
        rates = [torch.zeros((), device=self._device) for _ in range(3)]
        replay = GraphedStep(lambda batch: self._update(loss_of(batch), *rates))

        def step(batch: Tensor, rate: float) -> None:
            for held, value in zip(rates, self._next_rates(rate), strict=True):
                held.fill_(value)
            replay(batch)

        return step

    def _next_rates(self, rate: float) -> tuple[float, float, float]:
        """Of learning, of the pull, and of the average."""
        self._steps_taken += 1
        return rate, rate * self._pull, 1 / min(self._memory, 1 + self._steps_taken / 4)

    def _update(self, loss: Tensor, rate: Rate, pull: Rate, averaging: Rate) -> None:
        gradients = torch.autograd.grad(loss, self._weights, materialize_grads=True)
        with torch.no_grad():
            # The functional form: torch.optim's classes take most of a second to import a compiler.
            adamw(
                self._weights,
                [gradient.contiguous() for gradient in gradients],
                self._momenta,
                self._variances,
                [],
                self._ages,
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.99,
                lr=rate,
                weight_decay=self._weight_decay,
                eps=1e-8,
                maximize=False,
            )
            for weights, anchor, mean in zip(
                self._weights, self._anchors, self._means, strict=True
            ):
                if self._pull:
                    weights.lerp_(anchor, pull)
                mean.lerp_(weights, averaging)

    @property
    def average(self) -> Module:
        for averaged, live in zip(self._average.buffers(), self.network.buffers(), strict=True):
            averaged.copy_(live)
        return self._average


def log_probabilities(logits: Tensor) -> Tensor:
    """(pixels, classes) to (classes, pixels): softmax is many times faster along this axis."""
    return logits.T.contiguous().log_softmax(0)


def cross_entropy(log_p: Tensor, classes: Tensor) -> Tensor:
    return -log_p.gather(0, classes[None]).mean()


def batch_size(network: nn.Module) -> int:
    return max(128, round(BATCH / relative_cost(network)))


def one_cycle(progress: float) -> float:
    """The share of the peak rate: a short warm-up, a plateau, and a long fall to zero."""
    return min(0.01 + progress / 0.05, 1.0, (1 - progress) / 0.7)
