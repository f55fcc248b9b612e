"""Losses, gradients and their stated errors, against independent integrals."""

import tracemalloc

import numpy as np
import pytest
from mixtures.monte_carlo import KINDS, monte_carlo, random_pair
from scipy.stats import entropy

from multispike import mixtures
from multispike.mixtures import Mixture, rules
from multispike.mixtures.instances import instance
from multispike.mixtures.landscape import Landscape
from multispike.mixtures.reference import high_precision
from multispike.mixtures.reporting import Reporter
from multispike.mixtures.sampled_loss import sampled_loss

norm = np.linalg.norm


def assert_true(teacher, student):
    truth, result = (
        monte_carlo(teacher, student, 60_000),
        mixtures.loss_and_gradient(teacher, student),
    )
    assert result.loss > 0
    assert result.error < 0.01
    assert abs(result.loss - truth.loss) < result.error * result.loss + 4 * truth.loss_error
    assert result.gradient_error < 0.05
    allowed = result.gradient_error * norm(result.gradient) + 4 * truth.gradient_error
    assert norm(result.gradient - truth.gradient) < allowed
    reported = mixtures.descend(teacher, student, max_calls=1).losses[0]
    assert reported == pytest.approx(result.loss, rel=0.03, abs=0)
    return result


@pytest.mark.parametrize("dimension", [1, 2, 5, 50])
@pytest.mark.parametrize("kind", KINDS)
def test_random_pairs_match_monte_carlo(kind, dimension):
    assert_true(*random_pair(0, kind, dimension))


def test_a_stray_in_three_dimensions_matches_monte_carlo():
    teacher = Mixture([[0, 0, 0], [1, 1, 1]], [0.3, 0.7])
    assert_true(teacher, Mixture([[0, 0, 0.2], [1, 1, 1], [-4, 3, 2]], [0.3, 0.69, 0.01]))


def test_heavy_tails_do_not_make_the_loss_negative():
    teacher = Mixture(4 * np.eye(2, 5), [0.5, 0.5])
    offsets = 0.5 * np.random.default_rng(34).normal(size=(6, 5))
    student = Mixture(teacher.means[np.arange(6) % 2] + offsets, np.full(6, 1 / 6))
    assert assert_true(teacher, student).loss == pytest.approx(0.110, rel=0.02)


def turned(mixture, dimension):
    """The same problem in more dimensions, where it is sampled."""
    return Mixture(mixture.means @ np.eye(mixture.dimension, dimension), mixture.weights)


@pytest.mark.parametrize("weight", [2.0**-4, 2.0**-34, 2.0**-50])
@pytest.mark.parametrize("distance", [3, 6, 9, 25])
def test_a_stray_of_any_weight_matches_mpmath(weight, distance):
    teacher = Mixture([0, -3], [0.5, 0.5])
    student = Mixture([0, -3, distance], [0.5 - weight, 0.5, weight])
    loss, gradient = high_precision(teacher, student, spacing=0.08)
    result = mixtures.loss_and_gradient(teacher, student)
    assert result.loss == pytest.approx(loss, rel=1e-8, abs=0)
    assert norm(result.gradient - gradient) < 1e-8 * norm(gradient)
    reported = mixtures.descend(teacher, student, max_calls=1).losses[0]
    assert reported == pytest.approx(loss, rel=0.03, abs=0)
    sampled = mixtures.loss_and_gradient(turned(teacher, 9), turned(student, 9))
    assert abs(sampled.loss / loss - 1) < sampled.error + 1e-8 < 0.01


def test_sampled_errors_bound_the_true_ones_without_being_idle():
    ratios = []
    for seed in range(3):
        for kind in KINDS[1:]:
            pair = random_pair(seed, kind, 2)
            exact = mixtures.loss_and_gradient(*pair)
            found = mixtures.loss_and_gradient(*(turned(each, 8) for each in pair))
            if found.rule != "lattice":
                ratios.append(abs(found.loss / exact.loss - 1) / found.error)
    assert len(ratios) > 10
    assert 0.1 < max(ratios) < 1


@pytest.mark.parametrize("kind", KINDS)
def test_the_loss_that_descents_sample_is_within_its_stated_error(kind):
    """A planar pair has an exact lattice. In eight dimensions it is sampled like any other."""
    for seed in range(3):
        pair = random_pair(seed, kind, 2)
        landscape = Landscape(mixtures.clusters(*(turned(each, 8) for each in pair)), 6)
        found, _ = sampled_loss(landscape.start, landscape.span_nodes[0], 0.01)
        assert found == pytest.approx(mixtures.loss_and_gradient(*pair).loss, rel=0.01, abs=0)


def test_the_gradient_on_the_ravine_is_not_drowned_by_sampling():
    """There it is of third order in the offsets, and the integrand of second."""
    state = instance(2, 2, 8, seed=0)
    close = state.at(1e-4 * state.offsets).student
    pair = state.teacher, mixtures.locate(state.teacher, close).projection.student
    exact = mixtures.loss_and_gradient(*pair).gradient
    found = mixtures.loss_and_gradient(*(turned(each, 8) for each in pair)).gradient
    assert norm(found[:, :2] - exact) < 0.03 * norm(exact)


def test_a_crease_along_a_diagonal_shows_in_the_error():
    teacher, halves = Mixture([[0, 0]], [1]), [0.5, 0.5]
    line = Mixture([0], [1]), Mixture([-12 * 2**0.5, 12 * 2**0.5], halves)
    exact, _ = high_precision(*line, spacing=0.03)
    result = mixtures.loss_and_gradient(teacher, Mixture([[-12, -12], [12, 12]], halves))
    assert abs(result.loss / exact - 1) < result.error < 0.01


@pytest.mark.parametrize(
    ("kind", "dimension"), [("stray", 2), ("middling", 30), ("light stray", 30), ("near", 30)]
)
def test_descents_report_kl_all_the_way(kind, dimension):
    state, rng = instance(dimension, 2, 6, seed=0), np.random.default_rng(0)
    lengths = {"near": 0.5, "middling": 1.2}.get(kind, np.repeat([0.1, 3], [2, 4])[:, None])
    weights = state.weights * np.repeat([1, 1e-5 if kind == "light stray" else 1], [2, 4])
    teacher = Mixture(state.teacher.means, state.membership @ weights / weights.sum())
    offsets = lengths * rng.standard_normal(state.offsets.shape) / dimension**0.5
    student = Mixture(state.at(offsets).means, weights / weights.sum())
    path = mixtures.descend(teacher, student, method="accelerated", max_calls=13)
    for call in range(0, 13, 3):
        truth = mixtures.loss_and_gradient(teacher, Mixture(path.means[call], path.weights[call]))
        assert path.losses[call] == pytest.approx(truth.loss, rel=0.03, abs=0)


def test_descents_report_kl_when_only_the_weights_are_wrong():
    """The teachers do not overlap, so it is the divergence of the weights. χ²/2 is 15% more."""
    teacher = Mixture(20 * np.eye(2, 9), [0.9, 0.1])
    student = Mixture(teacher.means[[0, 1, 1]], [0.85, 0.1, 0.05])
    reported = mixtures.descend(teacher, student, max_calls=1).losses[0]
    assert reported == pytest.approx(entropy([0.9, 0.1], [0.85, 0.15]), rel=0.03)


def test_descents_report_kl_when_the_teachers_span_is_sampled_badly(monkeypatch):
    """Two students at ±u about a lone teacher of weight π cost π‖u‖⁴/4."""
    monkeypatch.setattr(rules, "SOBOL_BITS", 3)
    teacher, offset = Mixture(20 * np.eye(5), np.full(5, 0.2)), 1e-3 * np.array([1, -1, 0, 0, 0])
    means = np.vstack([teacher.means[0] + [offset, -offset], teacher.means[1:]])
    student = Mixture(means, [0.1, 0.1, 0.2, 0.2, 0.2, 0.2])
    reported = mixtures.descend(teacher, student, max_calls=1).losses[0]
    assert reported == pytest.approx(norm(offset) ** 4 / 20, rel=0.03, abs=0)


def test_a_measured_loss_is_reused_until_a_long_step():
    landscape = Landscape(instance(9, 2, 4, seed=0), 6)
    here, there = landscape.start, landscape.start.at(landscape.start.offsets / 2)
    reporter, slope = Reporter(landscape), landscape.slope(here)
    first, _ = reporter.loss(here, slope)
    assert reporter.loss(there, slope)[0] == pytest.approx(first)
    reporter.forget()
    assert reporter.loss(there, slope)[0] < first / 3


def test_a_teacher_without_a_student_has_a_loss_a_hessian_and_a_descent():
    teacher, student = Mixture([0, 30], [0.25, 0.75]), Mixture([1], [1])
    # The teachers do not overlap, so this is a weighted sum of two Gaussians' divergences.
    expected = teacher.weights @ (np.log(teacher.weights) + np.array([1, 29]) ** 2 / 2)
    loss, gradient = mixtures.loss_and_gradient(teacher, student)
    assert (loss, gradient.item()) == pytest.approx((expected, 1 - 22.5))
    assert mixtures.hessian(teacher, student).matrix.item() == pytest.approx(1)
    assert mixtures.descend(teacher, student, max_calls=5).student.means.item() == pytest.approx(
        22.5
    )
    grouped = mixtures.clusters(teacher, student)
    assert (grouped.mismatch, grouped.bias, grouped.dispersion) == pytest.approx((3, 1, 0))
    with pytest.raises(ValueError, match="teacher 1 has no student"):
        grouped.rebalanced()


def test_fifteen_teachers_in_three_dimensions_take_little_memory(rng, monkeypatch):
    """They are far apart, so the loss is the weighted sum of ‖u‖²/2."""
    teacher = Mixture(np.outer(range(15), [8, 8, 4]), rng.dirichlet(np.ones(15)))
    offsets = 0.2 * rng.standard_normal((15, 3))
    student = Mixture(teacher.means + offsets, teacher.weights)
    monkeypatch.setattr(rules, "_KEPT_BYTES", 10**6)  # as if the lattice were far larger
    tracemalloc.start()
    try:
        loss, gradient = mixtures.loss_and_gradient(teacher, student)
        losses = mixtures.descend(teacher, student, max_calls=1).losses
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert [loss, *losses] == pytest.approx([teacher.weights @ np.square(offsets).sum(1) / 2] * 2)
    np.testing.assert_allclose(gradient, teacher.weights[:, None] * offsets, atol=1e-6)
    assert peak < 40e6


@pytest.mark.parametrize("dimension", [2, 9])
def test_results_do_not_depend_on_the_pieces(monkeypatch, dimension):
    state = instance(dimension, 3, 6, seed=0)
    pair = state.teacher, state.at(4 * state.offsets).student

    def results():
        path = mixtures.descend(*pair, max_calls=2)
        return np.r_[path.losses, path.means.ravel(), mixtures.hessian(*pair).matrix.ravel()]

    whole = results()
    monkeypatch.setattr(rules, "PIECE", 700)
    monkeypatch.setattr(rules, "_KEPT_BYTES", 10**5)
    np.testing.assert_allclose(results(), whole, rtol=1e-8, atol=1e-12)
