"""How the tests on one set of data share the risk of a false certificate.

The first is run at four fifths of its δ, and the k-th at 1 / (5k(k − 1)) of it. These shares add up
to 1. So, however many tests are made, the chance that any certificate which states a confidence of
1 − δ or more is false stays within δ.
"""

from dataclasses import dataclass

from spatialfair_core.guarantees.bounds import normal_quantile

FIRST_SHARE = 0.8
SAMPLE_RULE = "On a sample, the count of tests starts afresh each day."


@dataclass(frozen=True)
class Cost:
    """What test `number` on some data spends of `delta`. A `repeat` has been paid for already."""

    number: int
    delta: float
    repeat: bool = False
    on_sample: bool = False

    @property
    def risk(self) -> float:
        """The δ at which this test is run."""
        if self.number == 1:
            return self.delta * FIRST_SHARE
        return self.delta * (1 - FIRST_SHARE) / (self.number * (self.number - 1))

    @property
    def text(self) -> str:
        following = Cost(self.number + 1, self.delta)
        if self.repeat:
            text = f"This repeats test {self.number} on this data, and costs nothing."
        elif self.number == 1:
            text = (
                f"This will be the first test on this data. It runs at a risk of "
                f"{in_percent(self.risk)}, and leaves the rest of your {in_percent(self.delta)} "
                f"for retries. A second will have a margin about {following._widening:.0%} wider."
            )
        else:
            text = (
                f"This will be test {self.number} on this data. To keep the risk of them all "
                f"within {in_percent(self.delta)}, it runs at {in_percent(self.risk)}, with a "
                f"margin about {self._widening:.0%} wider than the first."
            )
        return f"{text} {SAMPLE_RULE}" if self.on_sample else text

    @property
    def _widening(self) -> float:
        return normal_quantile(self.risk) / normal_quantile(self.delta * FIRST_SHARE) - 1


def in_percent(risk: float) -> str:
    return f"{100 * risk:.3g}%"
