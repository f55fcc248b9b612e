import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from multispike import mixtures
from multispike.mixtures import Mixture
from multispike.mixtures.instances import instance
from multispike.mixtures.reference import high_precision


def relative_error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize(("teachers", "gap"), [(1, 4), (2, 0.5), (2, 4), (2, 10)])
@pytest.mark.parametrize("scale", [2, 1e-2, 2e-5])
def test_loss_and_gradient_match_mpmath(teachers, gap, scale):
    state = instance(1, teachers, 5, seed=3, gap=gap).centred()
    student = state.at(scale * state.offsets).student
    loss, gradient = result = mixtures.loss_and_gradient(state.teacher, student)
    exact_loss, exact_gradient = high_precision(state.teacher, student, spacing=0.08)
    assert result.rule == "lattice"
    assert max(result.error, result.gradient_error) < 1e-8
    assert loss == pytest.approx(exact_loss, rel=1e-8, abs=0)
    assert relative_error(gradient, exact_gradient) < 1e-8


def test_a_light_distant_student_is_accounted_for():
    teacher, student = Mixture([0], [1]), Mixture([1e-7, 25], [1 - 2.0**-40, 2.0**-40])
    expected = 1e-14 / 2 - np.log1p(-(2.0**-40))
    assert mixtures.loss_and_gradient(teacher, student).loss == pytest.approx(expected, 1e-8, 0)


@pytest.mark.parametrize("dimension", [1, 2, 3, 50])
@pytest.mark.parametrize("distance", [1e-10, 0.5, 3, 1000])
def test_one_gaussian_against_another_has_the_closed_form(rng, dimension, distance):
    direction = rng.standard_normal((1, dimension))
    offset = distance * direction / np.linalg.norm(direction)
    pair = Mixture(0 * offset, [1]), Mixture(offset, [1])
    result = mixtures.loss_and_gradient(*pair)
    assert result.loss == pytest.approx(distance**2 / 2, rel=1e-7, abs=0)
    assert relative_error(result.gradient, offset) < 1e-7
    np.testing.assert_allclose(mixtures.hessian(*pair), np.eye(dimension), atol=1e-7)


@pytest.mark.parametrize(("scale", "rule"), [(1e-4, "chi2+sobol"), (1, "chi2+sobol"), (6, "sobol")])
def test_sampled_rules_say_so_and_know_their_error(rng, scale, rule):
    """A planar problem, turned into nine dimensions, has the same loss."""
    flat = instance(2, 2, 8, seed=1, gap=8)
    flat = flat.at(scale * flat.offsets)
    turn = np.linalg.qr(rng.standard_normal((9, 2))).Q.T
    pair = (Mixture(each.means @ turn, each.weights) for each in (flat.teacher, flat.student))
    exact, result = (
        mixtures.loss_and_gradient(*each) for each in ((flat.teacher, flat.student), pair)
    )
    assert result.rule == rule
    assert abs(result.loss / exact.loss - 1) < 5 * result.error + 1e-9 < 0.3
    assert relative_error(result.gradient, exact.gradient @ turn) < 5 * result.gradient_error + 1e-9


def test_distant_students_do_not_overflow_in_high_dimension():
    state = instance(50, 3, 12, seed=0)
    offsets = state.offsets.copy()
    offsets[3:] *= 1000
    loss, gradient = mixtures.loss_and_gradient(state.teacher, state.at(offsets).student)
    assert 0.5 < loss < 5
    assert np.isfinite(gradient).all()


@pytest.mark.parametrize(("size", "accuracy"), [((2, 2, 4), 1e-6), ((9, 2, 4), 0.03)])
def test_hessian_is_the_derivative_of_the_gradient(rng, size, accuracy):
    state = instance(*size, seed=0)
    move = 1e-5 * rng.standard_normal(state.offsets.shape)
    ahead, behind = (
        mixtures.loss_and_gradient(state.teacher, state.at(state.offsets + each).student).gradient
        for each in (move, -move)
    )
    predicted = mixtures.hessian(state.teacher, state.student).matrix @ move.ravel()
    assert relative_error(predicted, (ahead - behind).ravel() / 2) < accuracy


@pytest.mark.parametrize("size", [(1, 2, 5), (2, 3, 9), (50, 3, 12)])
@pytest.mark.parametrize(("method", "calls"), [("polyak", 3000), ("accelerated", 200)])
def test_polyak_steps_reach_the_target(size, method, calls):
    state = instance(*size, seed=11)
    path = mixtures.descend(state.teacher, state.student, method=method, target=1e-20)
    assert path.stop == "target"
    assert len(path.losses) <= calls
    assert path.rule == ("chi2" if size[0] > 3 else "lattice")
    fresh = mixtures.loss_and_gradient(state.teacher, path.student).loss
    assert fresh == pytest.approx(path.losses[-1], rel=1e-3, abs=0)


@pytest.mark.parametrize("method", ["gd", "em"])
def test_short_steps_alone_descend_but_crawl(method):
    state = instance(1, 2, 5, seed=0)
    path = mixtures.descend(state.teacher, state.student, method=method, max_calls=600)
    assert path.stop == "budget"
    assert (np.diff(path.losses) < 0).all()
    assert path.losses[-1] > 1e-10


def test_mismatched_weights_stall_unless_they_are_updated():
    teacher, student = Mixture([0, 4], [0.5, 0.5]), Mixture([0.2, -0.3, 4.1], [0.3, 0.21, 0.49])
    assert mixtures.descend(teacher, student).stop == "stalled"
    assert (
        mixtures.descend(teacher, student, method="accelerated", update_weights=True).stop
        == "target"
    )


@pytest.mark.parametrize(("dimension", "teachers", "students"), [(2, 3, 12), (50, 2, 7)])
def test_a_random_start_ends_at_the_teacher(dimension, teachers, students):
    teacher = instance(dimension, teachers, students, seed=0).teacher
    path = mixtures.descend_from_random_start(teacher, students, seed=0)
    assert path.stop == "target"
    assert path.losses.min() >= 0
    assert mixtures.loss_and_gradient(teacher, path.student).loss < 1e-19


@given(st.integers(1, 4), st.integers(1, 3), st.integers(0, 5), st.integers(0, 999))
def test_bias_and_dispersion_add_up(dimension, teachers, spare, seed):
    state = instance(dimension, teachers, teachers + spare, seed=seed)
    total = state.weights @ np.square(state.offsets).sum(1)
    assert state.bias + state.dispersion == pytest.approx(total)
    assert state.centred().bias < 1e-30


def test_the_ravine_its_tube_and_its_core():
    state = instance(2, 2, 5, seed=0)
    outside = mixtures.locate(state.teacher, state.student)
    on_it = mixtures.locate(state.teacher, outside.projection.student)
    assert not outside.in_tube
    assert on_it.in_annulus
    assert on_it.distance < 1e-10
    gradient = mixtures.loss_and_gradient(state.teacher, on_it.projection.student).gradient
    assert np.linalg.norm(state.averaging @ gradient) < 1e-6 * np.linalg.norm(gradient)
    tilted = Mixture(state.teacher.means, state.teacher.weights + np.array([0.1, -0.1]))
    assert mixtures.locate(tilted, on_it.projection.student).in_core


PAIR = Mixture([0, 4], [0.5, 0.5])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Mixture([0, 1], [1.5, -0.5]), "positive, but one is -0.5"),
        (lambda: Mixture([0, 1], [0.5, 0.6]), "sum to one, not 1.1"),
        (lambda: Mixture([0, np.nan], [0.5, 0.5]), "NaN"),
        (lambda: Mixture([[0, 1]], [0.5, 0.5]), "shape"),
        (lambda: mixtures.descend(Mixture([1, 1], [0.5, 0.5]), PAIR), "0 and 1 coincide"),
        (lambda: mixtures.locate(PAIR, Mixture([0, 1], [0.5, 0.5])), "teacher 1 has no student"),
        (lambda: mixtures.loss_and_gradient(PAIR, Mixture([[0, 1]], [1])), "dimension 1"),
        (lambda: mixtures.descend(PAIR, PAIR, method="poliak"), "did you mean 'polyak'"),
        (lambda: mixtures.descend_from_random_start(PAIR, 1), "at least 2"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
