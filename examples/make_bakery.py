"""Fit the bakery's demand with NumPyro's NUTS, and write the draws to bakery.csv.

The sales are simulated: eight weeks of five products, busier at weekends. The draws hold each product's
mean Saturday demand, `rate`, and the posterior predictive `demand` for next Saturday.

    pip install numpyro && python examples/make_bakery.py
"""

from pathlib import Path

import jax
import numpy as np
import numpyro
import polars as pl
from numpyro import distributions
from numpyro.infer import MCMC, NUTS

WEEKDAY_SALES = {"baguette": 120, "croissant": 85, "sourdough": 40, "bagel": 25, "cake": 6}
CHAINS, DRAWS = 4, 1000


def model(weekend, sales):
    with numpyro.plate("product", len(WEEKDAY_SALES)):
        level = numpyro.sample("level", distributions.Normal(3.5, 1.5))
        uplift = numpyro.sample("uplift", distributions.Normal(0, 0.5))
        shape = numpyro.sample("shape", distributions.LogNormal(2.5, 1))
        numpyro.deterministic("rate", jax.numpy.exp(level + uplift))
        with numpyro.plate("day", len(weekend)):
            mean = jax.numpy.exp(level + uplift * weekend[:, None])
            numpyro.sample("sales", distributions.NegativeBinomial2(mean, shape), obs=sales)


def negative_binomial(rng, mean, shape):
    return rng.negative_binomial(shape, shape / (shape + mean))


def main():
    rng = np.random.default_rng(1)
    weekend = (np.arange(56) % 7 >= 5).astype(float)
    sales = negative_binomial(rng, np.outer(1 + 0.4 * weekend, list(WEEKDAY_SALES.values())), 15)

    mcmc = MCMC(
        NUTS(model),
        num_warmup=500,
        num_samples=DRAWS,
        num_chains=CHAINS,
        chain_method="vectorized",
        progress_bar=False,
    )
    mcmc.run(jax.random.key(1), weekend, sales)
    mcmc.print_summary()
    draws = {name: np.asarray(values, float) for name, values in mcmc.get_samples().items()}

    chain, draw = np.indices((CHAINS, DRAWS)).reshape(2, -1) + 1
    columns = {"chain": chain, "draw": draw}
    demand = negative_binomial(rng, draws["rate"], draws["shape"])
    for name, values in {"rate": draws["rate"], "demand": demand}.items():
        columns |= {f"{name}[{item}]": column for item, column in zip(WEEKDAY_SALES, values.T, strict=True)}
    pl.DataFrame(columns).write_csv(Path(__file__).with_name("bakery.csv"), float_precision=3)


if __name__ == "__main__":
    main()
