"""The samplers' own objects. Each test runs the real sampler, and skips where that is absent."""

import numpy as np
import pytest

import bayesaction as ba

MEAN = np.array([3.0, -1.0])


def log_density(theta):
    return -0.5 * np.sum((theta - MEAN) ** 2)


@pytest.mark.filterwarnings("ignore::bayesaction.ReliabilityWarning")
def test_emcee_and_its_file(tmp_path):
    emcee = pytest.importorskip("emcee")
    backend = emcee.backends.HDFBackend(tmp_path / "run.h5")
    sampler = emcee.EnsembleSampler(8, 2, log_density, backend=backend)
    with pytest.raises(ba.InputError, match="no draws"):
        ba.decide(sampler, "squared")
    start = MEAN + np.random.default_rng(0).normal(size=(8, 2))
    for _ in sampler.sample(start, iterations=100):
        if sampler.iteration == 30:  # Leaves 70 allocated steps unused.
            break
    for source in (sampler, backend, ba.read(tmp_path / "run.h5")):
        assert ba.decide(source, "squared", var="theta").action == pytest.approx(sampler.get_chain().mean((0, 1)))


def test_emcee_with_named_parameters():
    emcee = pytest.importorskip("emcee")
    sampler = emcee.EnsembleSampler(8, 3, lambda named: 0.0, parameter_names={"a": 2, "b": [0, 1]})
    sampler.run_mcmc(np.random.default_rng(0).normal(size=(8, 3)), 5)
    action, means = ba.decide(sampler, "squared").action, sampler.get_chain().mean((0, 1))
    assert [*action["b"], action["a"]] == pytest.approx(means)


@pytest.mark.parametrize("kind", ["NestedSampler", "DynamicNestedSampler"])
def test_dynesty_weights(kind):
    dynesty = pytest.importorskip("dynesty")
    sampler = getattr(dynesty, kind)(log_density, lambda u: 40 * u - 20, 2, nlive=100, rstate=np.random.default_rng(0))
    sampler.run_nested(print_progress=False, **({"maxbatch": 1} if "Dynamic" in kind else {}))
    mean, covariance = dynesty.utils.mean_and_cov(sampler.results.samples, sampler.results.importance_weights())
    for source in (sampler, sampler.results):
        decision = ba.decide(source, "squared", var="theta")
        assert decision.action == pytest.approx(mean)
        assert decision.risk == pytest.approx(np.diag(covariance), rel=0.02)
    assert mean == pytest.approx(MEAN, abs=0.25)


def test_numpyro_chains_are_kept_apart():
    numpyro, jax = pytest.importorskip("numpyro"), pytest.importorskip("jax")
    kernel = numpyro.infer.NUTS(lambda: numpyro.sample("mu", numpyro.distributions.Normal(MEAN, 1)))
    mcmc = numpyro.infer.MCMC(
        kernel, num_warmup=100, num_samples=400, num_chains=2, chain_method="vectorized", progress_bar=False
    )
    with pytest.raises(ba.InputError, match="no draws"):
        ba.decide(mcmc, "squared")
    mcmc.run(jax.random.key(0))
    draws = np.asarray(mcmc.get_samples(group_by_chain=True)["mu"], float)
    decision = ba.decide(mcmc, "squared", var="mu")
    assert decision.action == pytest.approx(draws.mean((0, 1)))
    assert decision.action_mcse == pytest.approx(ba.decide(ba.Draws(draws, chain_axis=0), "squared").action_mcse)


STAN_PROGRAM = """
parameters { real mu; vector[2] b; }
model { mu ~ normal(3, 1); b ~ normal([10, 20], 1); }
generated quantities {
  matrix[2, 3] Z = [[11, 12, 13], [21, 22, 23]] + rep_matrix(mu, 2, 3);
  complex z = to_complex(mu, -mu);
  tuple(real, vector[2]) pair = (mu, b);
}
"""


@pytest.fixture(scope="module")
def stan_model(tmp_path_factory):
    cmdstanpy = pytest.importorskip("cmdstanpy")
    try:
        cmdstanpy.cmdstan_path()
    except ValueError:
        pytest.skip("CmdStan is not installed")
    program = tmp_path_factory.mktemp("stan") / "model.stan"
    program.write_text(STAN_PROGRAM)
    return cmdstanpy.CmdStanModel(stan_file=program, cpp_options={"O": 0})


STAN_METHODS = {
    "sample": lambda model: model.sample(chains=2, seed=1, save_warmup=True, thin=3, show_progress=False),
    "variational": lambda model: model.variational(seed=1, require_converged=False),
    "laplace": lambda model: model.laplace_sample(seed=1),
    "pathfinder": lambda model: model.pathfinder(seed=1),
    "generate_quantities": lambda model: model.generate_quantities(previous_fit=STAN_METHODS["sample"](model)),
}


@pytest.mark.parametrize("method", STAN_METHODS)
def test_cmdstanpy_and_its_files(stan_model, tmp_path, method):
    fit = STAN_METHODS[method](stan_model)
    own = fit.stan_variables(**({"mean": False} if method == "variational" else {}))
    (getattr(type(fit), "save_output_files", None) or type(fit).save_csvfiles)(fit, str(tmp_path))
    for source in (fit, ba.read(*(path for path in tmp_path.glob("*.csv") if "-opt-" not in path.name))):
        action = ba.decide(source, "squared", var=["Z", "z.imag", "pair:1"]).action
        assert action["Z"] == pytest.approx(own["Z"].mean(axis=0))
        assert action["z.imag"] == pytest.approx(own["z"].imag.mean())
        assert action["pair:1"] == pytest.approx(own["z"].real.mean())


def test_cmdstanpy_optimum_is_refused(stan_model):
    with pytest.raises(ba.InputError, match="point estimate"):
        ba.decide(stan_model.optimize(seed=1), "squared")
