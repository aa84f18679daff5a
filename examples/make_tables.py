"""Simulate the small tables that the manual's commands read. None holds real data.

python examples/make_tables.py
"""

from pathlib import Path

import numpy as np
import polars as pl

DRAWS = 1000


def treatment(rng):
    """Joint draws of a new treatment's inputs, and of the costs, effects and net benefits that follow."""
    inputs = {"effect": rng.normal(0.3, 0.5, DRAWS), "uptake": rng.beta(6, 4, DRAWS), "price": rng.gamma(25, 4, DRAWS)}
    c_old, e_old = rng.gamma(100, 2, DRAWS), rng.normal(1, 0.1, DRAWS)
    c_new, e_new = c_old + inputs["price"], e_old + inputs["effect"] * inputs["uptake"]
    return {
        "inputs": inputs,
        "trial": {"c_old": c_old, "c_new": c_new, "e_old": e_old, "e_new": e_new},
        "benefits": {"old": 1000 * e_old - c_old, "new": 1000 * e_new - c_new},
    }


def weather(rng):
    """An ensemble of 400 forecasts of the temperature, and what was observed."""
    rows = {"date": ["2026-01-10", "2026-01-10", "2026-01-11", "2026-01-11"], "station": ["coast", "hill"] * 2}
    observed, *members = rng.normal([4, -1, 3, -3], 2, (401, 4)).round(1)
    return rows | {"T2.obs": observed} | {f"T2.{number}": each for number, each in enumerate(members, 1)}


def customers(rng):
    """Predictive draws of whether each of three loans turns out good or bad."""
    defaults = {"loan_1": 0.05, "loan_2": 0.3, "loan_3": 0.6}
    return {name: np.where(rng.random(DRAWS) < chance, "bad", "good") for name, chance in defaults.items()}


def main():
    rng = np.random.default_rng(1)
    costs = {"truth": ["good", "bad"], "accept": [0, 5], "refuse": [1, 0]}
    tables = treatment(rng) | {"weather": weather(rng), "customers": customers(rng), "costs": costs}
    for name, columns in tables.items():
        rounded = pl.DataFrame(columns).with_columns(pl.col(pl.Float64).round_sig_figs(4))
        rounded.write_csv(Path(__file__).with_name(f"{name}.csv"))


if __name__ == "__main__":
    main()
