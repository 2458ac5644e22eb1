"""Remake the simulated data sets from their seeds: `python datasets/simulate.py [FOLDER]`."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import bnlearn_lite as bn

HERE = Path(__file__).parent
# Data set: the bundled network that it is drawn from, the rows and the seed.
SIMULATED = {
    "asia": ("asia", 5000, 1),
    "sleep-30": ("linked", 30, 1),
    "sleep-1000": ("linked", 1000, 1),
    "plants": ("plants", 200, 1),
}


def subscriptions(rows: int, seed: int) -> pd.DataFrame:
    """The customers of an imaginary service, as a billing system might export them, and whether each cancelled.

    The region has no effect on anything. Cells go blank regardless of any value.
    """
    rng = np.random.default_rng(seed)
    region = rng.choice(["North", "South", "East", "West"], rows)
    monthly = rng.random(rows) < 0.6
    invoiced = rng.random(rows) < np.where(monthly, 0.45, 0.25)
    months = np.ceil(rng.gamma(1.6, np.where(monthly, 11, 17))).astype(int)
    hours = rng.gamma(2.2, 6, rows).round(1)
    calls = np.minimum(rng.poisson(1.0, rows), 4)
    log_odds = -3.6 + 2.2 * monthly + 0.8 * invoiced + 0.8 * calls + 1.9 * (months < 12) - 2.6 * np.log(hours / 8 + 0.3)
    cancelled = rng.random(rows) < 1 / (1 + np.exp(-log_odds))
    table = pd.DataFrame(
        {
            "Customer ID": [f"C-{number}" for number in 10_000 + np.cumsum(rng.integers(1, 40, rows))],
            "Region": region,
            "Contract": np.where(monthly, "monthly", "yearly"),
            "Paid By": np.where(invoiced, "invoice", rng.choice(["card", "direct debit"], rows)),
            "Months Active": months,
            "Hours Used": hours,
            "Support Calls": calls,
            "Cancelled": np.where(cancelled, "yes", "no"),
        }
    )
    for column, share in {"Paid By": 0.03, "Hours Used": 0.06}.items():
        table[column] = table[column].mask(rng.random(rows) < share)
    return table


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else HERE
    for name, (network, rows, seed) in SIMULATED.items():
        bn.sample(HERE.parent / "networks" / f"{network}.json", rows, seed, output=folder / f"{name}.csv")
    subscriptions(1000, seed=1).to_csv(folder / "subscriptions.csv", index=False, lineterminator="\n")
