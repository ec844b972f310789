"""The float model and its derivatives, against exact evaluation and finite differences."""

import itertools
import random
from fractions import Fraction

import numpy as np
import pytest

import perceptron_spec as ps
from perceptron_spec.training.backprop import loss_gradient
from perceptron_spec.training.dataset import Dataset
from perceptron_spec.training.learned_entries import LearnedEntries
from perceptron_spec.training.max_margin import least_norm
from perceptron_spec.training.rounding import LearnedUnit
from tests.networks import DOMAINS, outputs_of, random_spec, with_table

SEEDS = range(25)


def forgetful(seed):
    """A random network with its table, the dataset for learning three of its units again, and random parameters."""
    original, chance = with_table(random_spec(seed, domains=DOMAINS, inputs=3, fan_in=4)), random.Random(seed)
    units = dict(original["units"])
    for name in ["u5", *chance.sample(["u0", "u1", "u2", "u3", "u4"], 2)]:
        bias = chance.choice([{}, {"bias": units[name]["bias"]}])
        units[name] = {"from": list(units[name]["weights"]), "weights": "learn", **bias}
        units[name]["activation"] = original["units"][name]["activation"]
    definition, generator = ps.from_dict(original | {"units": units}).definition, np.random.default_rng(seed)
    dataset = Dataset(definition, LearnedEntries(definition).learns_bias, generator)
    return original, dataset, dataset.surrogate.random_parameters(generator, 1)[0]


def assert_is_derivative(derivative, function, parameters):
    """A fixed ReLU can sit on its kink, where the derivative on either side will do."""
    steps = 1e-7 * np.eye(len(parameters))
    sides = [
        np.array([(function(parameters + s * step) - function(parameters)) / (s * 1e-7) for step in steps])
        for s in (1, -1)
    ]
    assert np.logical_or(*(np.isclose(derivative, side.T, rtol=1e-3, atol=1e-3) for side in sides)).all()


@pytest.mark.parametrize("seed", SEEDS)
def test_the_surrogate_gets_the_same_rows_right_as_its_real_weights(seed):
    original, dataset, parameters = forgetful(seed)
    network, batch, units = dataset.goal.network, dataset.batch, dict(original["units"])
    for learner in LearnedUnit.every(network, batch):
        weights, bias = learner.real(parameters)
        assert np.allclose(learner.standard(weights, bias), parameters[learner.indices])
        named = dict(zip(map(network.name, learner.stand_in.sources), map(Fraction, weights), strict=True))
        name, bias = network.name(learner.signal), Fraction(bias) if learner.learns_bias else learner.stand_in.bias
        units[name] = units[name] | {"weights": named, "bias": bias}
    rows = [dataset.examples.inputs.row(row) for row in range(batch.row_count)]
    is_right = [outputs_of(original | {"units": units}, row) == outputs_of(original, row) for row in rows]
    assert (batch.margins(batch.sums(parameters[None]))[0] >= 0).tolist() == is_right


@pytest.mark.parametrize("seed", SEEDS)
def test_the_gradient_is_that_of_the_loss(seed):
    _, dataset, parameters = forgetful(seed)
    batch = dataset.batch
    emphasis = np.random.default_rng(seed).uniform(1, 2, (1, 1, batch.row_count))

    def loss(parameters):
        sums = batch.surrogate.forward(parameters[None], batch.known, softness=1).sums[:, batch.slots]
        signs, misses = batch.signs(sums), abs(batch.misses(sums))
        logistic = abs(signs) * np.logaddexp(0, -2 * signs * sums)
        huber = np.where(misses < 1, misses**2 / 2, misses - 0.5)
        return (emphasis * np.where(batch.is_threshold, logistic, huber)).sum()

    assert_is_derivative(loss_gradient(batch, parameters[None], 1, emphasis)[0], loss, parameters)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_jacobian_is_that_of_the_sums(seed):
    _, dataset, parameters = forgetful(seed)
    batch = dataset.batch
    jacobian = batch.jacobian(parameters, *np.nonzero(np.ones(batch.low.shape)))
    assert_is_derivative(jacobian, lambda parameters: batch.sums(parameters[None]).ravel(), parameters)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_widest_margin_is_that_of_the_best_support_vectors(seed):
    generator = np.random.default_rng(seed)
    rows = generator.normal(size=(9, 3))
    rows *= np.sign(rows @ generator.normal(size=3))[:, None]
    supports = (list(each) for size in (1, 2, 3) for each in itertools.combinations(range(9), size))
    solutions = (np.linalg.pinv(rows[support]).sum(axis=1) for support in supports)
    least = min(np.linalg.norm(weights) for weights in solutions if (rows @ weights).min() > 1 - 1e-9)
    found = least_norm(rows, 0.1)
    assert (rows @ found).min() > 0.99
    assert np.linalg.norm(found) == pytest.approx(least, rel=0.011)
