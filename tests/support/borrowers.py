"""A table of loans, whose groups differ."""

import numpy as np
import pandas as pd


def borrowers(rows=20_000, seed=0):
    """Even overall, but among the young the north looks far better than the south."""
    rng = np.random.default_rng(seed)
    north, young = rng.random(rows) < 0.5, rng.random(rows) < 0.2
    wage = rng.normal(size=rows) + np.where(young, 1.2, -0.3) * np.where(north, 1, -1) * 0.6
    savings = rng.normal(size=rows)
    return pd.DataFrame(
        {
            "wage": wage.round(2),
            "savings": np.where(rng.random(rows) < 0.05, np.nan, savings.round(2)),
            "job": rng.choice(["farm", "shop", "none"], rows),
            "district": np.where(north, "North", "South"),
            "age": np.where(young, "young", "old"),
            "repaid": np.where(wage + savings + rng.normal(size=rows) > 0, "yes", "no"),
        }
    )
