"""CODA, GetDist, Cobaya and MultiNest, with burn-in and thinning."""

import numpy as np
import pytest

from bayesaction import InputError
from bayesaction.io import read

COBAYA = "#  weight  minuslogpost  x  minuslogprior  chi2__a\n  3  9  0.5  9  9\n  1  9  1.5  9  9\n  2  9  2.5  9  9\n"


@pytest.fixture
def coda(saved):
    return [
        saved("a 1 2\nb[1,2] 3 4\n", "CODAindex.txt"),
        saved("11  1\n12  2\n11  3\n12  4\n", "CODAchain1.txt"),
        saved("11\t5\n12\t6\n11\t7\n12\t8\n", "CODAchain2.txt"),
    ]


def test_coda_index_is_named_or_found(coda, by_element):
    expected = {"a": [1, 2, 5, 6], "b[1,2]": [3, 4, 7, 8]}
    assert by_element(read(*coda)) == by_element(read(*coda[1:])) == expected


def test_coda_with_an_index_for_each_chain(saved, by_element):
    paths = [
        saved("a\t1\t1\n", "one.ind"),
        saved("1 5\n", "one.out"),
        saved("a\t1\t2\n", "two.ind"),
        saved("1 6\n2 7\n", "two.out"),
    ]
    assert by_element(read(*paths)) == by_element(read(*paths[1::2])) == {"a": [5, 6, 7]}


def test_coda_nodes_are_paired_by_iteration(saved, by_element):
    saved("a 1 3\nb 4 5\n", "run.ind")
    assert by_element(read(saved("1 1\n2 2\n3 3\n2 20\n3 30\n", "run.out"))) == {"a": [2, 3], "b": [20, 30]}


def test_coda_refusals(coda, saved):
    with pytest.raises(InputError, match="only CODA's index"):
        read(coda[0])
    saved("a 1 999999999999\n", "CODAindex.txt")
    with pytest.raises(InputError, match="truncated"):
        read(*coda)


def test_cobaya_weights_are_repeats(saved, by_element):
    samples = read(saved(COBAYA, "run.1.txt"))
    assert by_element(samples) == {"x": [0.5, 1.5, 2.5]}
    assert samples.find("x").counts.tolist() == [[3, 1, 2]]


def test_a_tempered_chain_is_refused(saved):
    saved("sampler:\n  mcmc:\n    temperature: 2\n", "run.updated.yaml")
    with pytest.raises(InputError, match="temperature 2"):
        read(saved(COBAYA, "run.1.txt"))


def test_getdist_names_and_importance_weights(saved, by_element):
    names = saved("x\tx_0\ny*   \\sigma_8\n", "run.paramnames")
    samples = read(names, saved("# restarted\n2.5\t9\t1\t2\n0.7\t9\t3\t4\n", "run_1.txt"))
    assert by_element(samples) == {"x": [1, 3], "y": [2, 4]}
    assert (samples.find("x").weights.tolist(), samples.find("x").independent) == ([[2.5, 0.7]], False)


def test_multinest(saved, by_element):
    p1 = read(saved("  0.15-101  -0.3E+04  0.1E+01\n  0.1E+01  -0.3E+04  -0.2E-01\n", "1-.txt")).find("p1")
    assert (p1.weights.tolist(), p1.independent) == ([[0.15e-101, 1]], True)
    equal = read(saved("1 2 -99\n3 4 -98\n", "1-post_equal_weights.dat"))
    assert by_element(equal) == {"p1": [1, 3], "p2": [2, 4]}


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ("3 9 0.5\n1 9 1.5\n", "run.txt", "may be weights or a variable"),
        ("# restarted\n3 9 0.5\n1 9 1.5\n", "run.txt", "may be weights or a variable"),
        ("3 9 0.5\n1 9 1.5\n", "run_dead-birth.txt", "no posterior weights"),
        (COBAYA[:-1], "run.txt", "truncated"),
        (COBAYA + "1 2\n", "run.txt", "truncated"),
    ],
)
def test_refusals(saved, text, name, message):
    with pytest.raises(InputError, match=message):
        read(saved(text, name))


@pytest.mark.parametrize("thin", [1, 2, 3, 7])
@pytest.mark.parametrize("burn_in", [0, 5, 0.25])
def test_thinning_counts_equals_thinning_the_written_out_chain(saved, burn_in, thin):
    rng = np.random.default_rng(0)
    chains = [np.column_stack([rng.integers(1, 6, rows), rng.normal(size=(rows, 2))]) for rows in (20, 32)]
    saved("x\n", "run.paramnames")
    paths = [saved("", f"run_{number}.txt") for number in (1, 2)]
    expected = []
    for path, chain in zip(paths, chains, strict=True):
        np.savetxt(path, chain)
        kept = chain[int(burn_in * len(chain) if burn_in < 1 else burn_in) :]
        expected += np.repeat(kept[:, 2], kept[:, 0].astype(int))[::thin].tolist()
    x = read(*paths, burn_in=burn_in, thin=thin).find("x")
    assert np.repeat(np.ravel(x.values), x.counts.ravel().astype(int)).tolist() == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"burn_in": 3}, "leaves nothing"),
        ({"burn_in": 1.5}, "number of rows or a fraction"),
        ({"burn_in": -1}, "number of rows or a fraction"),
        ({"thin": 0}, "whole number"),
        ({"sheet": "a"}, "does not apply"),
    ],
)
def test_bad_options(saved, options, message):
    with pytest.raises(InputError, match=message):
        read(saved(COBAYA), **options)


def test_nested_samples_have_no_burn_in(saved):
    with pytest.raises(InputError, match="not a Markov chain"):
        read(saved("0.5 9 1\n0.5 9 2\n"), burn_in=1)


def test_files_must_exist_differ_and_be_of_one_kind(saved):
    path = saved(COBAYA, "run.txt")
    with pytest.raises(InputError, match=r"Did you mean 'run\.txt'"):
        read(path.with_name("rum.txt"))
    with pytest.raises(InputError, match="named twice"):
        read(path, path)
    with pytest.raises(InputError, match=r"is a weighted chain and .* is a table"):
        read(path, saved("x\n1\n"))
