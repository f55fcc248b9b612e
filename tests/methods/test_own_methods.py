"""A researcher's own method gets true results, or a refusal."""

import pickle
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import pytest
from helpers import own_arrays
from scipy import stats

import multispike as ms
from multispike.methods import isotropy
from multispike.model import reference

GENERAL = ms.Model(11, 3, (1.5, 1), 5, (1.2, 0.7, 0.4), [[1, 0.3], [0.3, 1]])
HUGE = ms.Model(1e12, 3, (1,), 100)


@dataclass(frozen=True)
class HeavyBall(ms.DiscreteMethod):
    step: float
    momentum: float

    def update(self, state):
        glide = self.momentum * (state.columns - state.previous)
        return state.retract(state.columns + glide + self.step * state.project(state.force))


@dataclass(frozen=True)
class Adam(ms.DiscreteMethod):
    step: float

    def update(self, state):
        memory, force, count = state.memory, state.project(state.force), state.count + 1
        memory["mean"] += 0.1 * (force - memory["mean"])
        memory["square"] += 0.01 * (force**2 - memory["square"])
        scale = np.sqrt(memory["square"] / (1 - 0.99**count)) + 1e-8
        return state.retract(state.columns + self.step * memory["mean"] / (1 - 0.9**count) / scale)


@dataclass(frozen=True)
class MessagePassing(ms.DiscreteMethod):
    onsager: float = 1.0

    def update(self, state):
        p, samples, (weight,) = state.model.order, state.model.samples, state.model.weights
        cosine = np.sum(state.columns * state.previous)
        echo = weight**2 * p * (p - 1) / samples * cosine ** (p - 2) * state.memory["last"]
        field = state.force - self.onsager * echo
        state.memory["last"] = state.columns / np.linalg.norm(field)
        return state.retract(field)


@dataclass(frozen=True)
class Shaped(ms.DiscreteMethod):
    step: float
    shape: Any

    def update(self, state):
        return state.retract(state.columns + self.step * self.shape(state.project(state.force)))


@dataclass(frozen=True)
class Signs(ms.Method):
    """With a stepper of its own."""

    name = "signs"

    def begin(self, course):
        return SignStepper(course)


class SignStepper(ms.Stepper):
    def __init__(self, course):
        self.course, self.columns = course, course.fitted(course.start)
        self.time, self.length, self.evaluations = 0.0, 1.0, 0

    def step(self, until):
        move = 0.01 * np.sign(self.course.force(self.columns))
        left, _, right = np.linalg.svd(self.course.fitted(self.columns) + move, full_matrices=False)
        self.columns = self.course.fitted((left @ right)[:, : self.course.noise.rows])
        self.time += 1

    def noise_gradient(self, columns):
        return self.course.noise.observe(columns)


@dataclass(frozen=True)
class Hurried(ms.Method):
    name: ClassVar[str] = "hurried"
    haste: float

    def begin(self, course):
        faster = course.objective.scaled(signal=self.haste, noise=self.haste)
        return ms.GradientFlow().begin(replace(course, objective=faster))


def in_python(method):
    """The same update, without the compiled loops."""

    def update(self, state):
        return type(method).update(self, state)

    return type("InPython", (type(method),), {"update": update})(**vars(method))


def dense_path(method, model, steps):
    tensor, spikes, point = own_arrays(model).values()
    root, before, mean, square = model.dimension**0.5, point, 0, 0
    for count in range(1, steps + 1):
        force = reference.velocity(model, tensor, spikes, point) / root
        mean, square = 0.9 * mean + 0.1 * force, 0.99 * square + 0.01 * force**2
        move = {
            Adam: 0.02 * mean / (1 - 0.9**count) / (np.sqrt(square / (1 - 0.99**count)) + 1e-8),
            HeavyBall: 0.02 * force + 0.7 * (point - before) / root,
            Signs: 0.01 * np.sign(force),
        }[type(method)]
        before, point = point, reference.nearest_point(point + root * move)
    return point, spikes.T @ point / model.dimension, reference.risk(model, tensor, spikes, point)


@pytest.mark.parametrize(
    ("method", "end"), [(Adam(0.02), 0.4), (HeavyBall(0.02, 0.7), 0.4), (Signs(), 20)], ids=repr
)
def test_own_methods_follow_plain_numpy_on_a_given_tensor(device, method, end):
    run = ms.simulate(GENERAL, method=method, t_end=end, device=device, **own_arrays(GENERAL))
    point, correlations, risk = dense_path(method, GENERAL, 20)
    np.testing.assert_allclose(run.estimate, point, atol=1e-4)
    np.testing.assert_allclose(run.correlations[-1], correlations, atol=1e-5)
    assert run.risk[-1] == pytest.approx(risk / GENERAL.dimension, abs=1e-5)


@pytest.mark.parametrize("noise", ["auto", "lazy", "asymptotic", "none"])
@pytest.mark.parametrize(
    "method",
    [
        Adam(0.01),
        Signs(),
        Shaped(0.01, lambda force: np.clip(force, -10, 10)),
        Shaped(0.01, lambda force: force * (np.abs(force) > 1e-4)),
    ],
    ids=["Adam", "signs", "clipping", "threshold"],
)
def test_a_rule_that_sees_the_axes_is_refused_where_they_are_not_true(method, noise):
    with pytest.raises(ValueError, match=r'coordinate by coordinate.*noise="stored"'):
        ms.simulate(HUGE, method=method, noise=noise, t_end=1)


def test_such_a_rule_gets_a_stored_tensor_by_default_with_the_start_of_its_seed():
    run, (_, start) = (
        ms.simulate(GENERAL, method=Adam(0.01), t_end=0),
        ms.sample_start(GENERAL, seed=0),
    )
    assert run.noise == "stored"
    np.testing.assert_allclose(run.estimate, start, atol=1e-12)


@pytest.mark.parametrize(
    "method",
    [
        HeavyBall(0.3, 0.99),  # which is chaotic
        Hurried(2),
        Shaped(0.1, lambda force: force / np.linalg.norm(force)),
        in_python(ms.Langevin(0.3, 0.01)),
        in_python(ms.PowerIteration()),
    ],
    ids=["heavy ball", "flow", "normalised", "random", "power"],
)
@pytest.mark.parametrize(
    "model", [GENERAL, ms.Model(1e9, 7, (3, 1), 0.01), HUGE], ids=["a", "b", "c"]
)
def test_a_rule_that_treats_directions_alike_is_accepted(method, model):
    assert isotropy.is_isotropic(method, model)


def test_the_rotation_is_tried_once(monkeypatch):
    ms.simulate(HUGE, method=HeavyBall(0.05, 0.123), t_end=0.1)
    monkeypatch.delattr(isotropy, "_follows_a_rotation")
    ms.ensemble(HUGE, 2, method=HeavyBall(0.05, 0.123), t_end=0.1, workers=1)


def test_sampling_does_not_change_the_clock():
    options = {"method": HeavyBall(0.05, 0.7), "start_correlations": [[0.05]]}
    plain = ms.simulate(HUGE, t_end=6, **options)
    often = ms.simulate(HUGE, times=np.linspace(0, 6, 1201), **options)
    assert often.hitting_times == plain.hitting_times < 6
    np.testing.assert_array_equal(often.correlations[::10], plain.correlations)


@pytest.mark.parametrize("order", [2, 3, 4])
def test_message_passing_follows_its_state_evolution(order):
    model, expected = ms.Model(1e12, order, (1,), 4, weights=(0.7,)), [0.55]
    for _ in range(7):
        signal = (order * model.samples) ** 0.5 * expected[-1] ** (order - 1)
        expected.append(signal / np.hypot(1, signal))
    for onsager, follows in ((1, True), (0.5, False)):
        options = {"method": MessagePassing(onsager), "start_correlations": [[0.55]]}
        run = ms.simulate(model, times=range(8), noise="lazy", **options)
        assert (np.abs(run.correlations[:, 0, 0] - expected).max() < 1e-4) == follows


@pytest.mark.parametrize(
    ("method", "noise"),
    [
        (ms.GradientDescent(0.05), "none"),
        (ms.GradientDescent(0.05), "lazy"),
        (ms.GradientDescent(0.05), "stored"),
        (ms.Langevin(0.3, 0.05), "stored"),
    ],
    ids=repr,
)
def test_the_compiled_loops_take_the_steps_of_the_update_rule(method, noise):
    options = {"noise": noise, "device": "cpu"}
    options |= {"times": [0.5, 2.02]} if noise == "none" else {"t_end": 2.02}
    fast, plain = (
        ms.simulate(GENERAL, method=each, **options) for each in (method, in_python(method))
    )
    np.testing.assert_array_equal(fast.times, plain.times)
    np.testing.assert_allclose(fast.correlations, plain.correlations, atol=1e-5)
    np.testing.assert_allclose(fast.risk, plain.risk, atol=1e-5)


@pytest.mark.parametrize(
    ("method", "order", "noise"),
    [
        (ms.OnlineSGD(0.1, 0.03), 2, "auto"),
        (ms.OnlineSGD(0.1, 0.03), 3, "auto"),
        (ms.Langevin(0.5, 0.1), 3, "none"),
    ],
    ids=repr,
)
def test_the_compiled_chains_have_the_law_of_the_update_rule(method, order, noise):
    model, start = ms.Model(300, order, (1, 1), 1.2), [[0.7, 0.1], [0, 0.8]]
    options = {"noise": noise, "start_correlations": start, "t_end": 4, "workers": 1}
    fast, plain = (
        ms.ensemble(model, 60, method=each, **options).filter(regex="^m_")
        for each in (method, in_python(method))
    )
    assert stats.ks_2samp(fast, plain).pvalue.min() > 1e-3


def test_own_fields_tell_the_points_of_a_sweep_apart(tmp_path):
    methods = [HeavyBall(0.05, 0), HeavyBall(0.05, np.float32(0.5))]
    table = ms.sweep(dimension=9, order=3, snrs=[2], samples=9, method=methods, seeds=3, t_end=1)
    table.to_csv(tmp_path / "runs.csv")
    shares = ms.shares(pd.read_csv(tmp_path / "runs.csv"))
    assert (set(shares.runs), set(shares.momentum)) == ({3}, {0, 0.5})
    twins = [Shaped(0.1, lambda force, by=by: by * force) for by in (1, 2)]
    with pytest.raises(ValueError, match="could not tell"):
        ms.sweep(dimension=9, order=3, snrs=[2], samples=9, method=twins)


def test_a_field_never_replaces_a_column_or_an_option(tmp_path):
    @dataclass(frozen=True)
    class Clashing(HeavyBall):
        threshold: float = 0.1
        seed: int = 7

    method = Clashing(0.05, 0)
    (row,) = ms.ensemble(GENERAL, 1, method=method, t_end=0.1).itertuples()
    assert (row.seed, row.method_seed, row.threshold, row.method_threshold) == (0, 7, 0.9, 0.1)
    ms.simulate(GENERAL, method=method, t_end=0.1).save(tmp_path / "run.npz")
    loaded = ms.load(tmp_path / "run.npz")
    assert (loaded.threshold, loaded.method.threshold) == (0.9, 0.1)


@pytest.mark.parametrize(
    "method",
    [
        ms.Langevin(0.2, 0.01),
        ms.OnlineSGD(0.1, 0.5),
        Hurried(2),
        HeavyBall(np.float32(0.125), np.int64(0)),
        in_python(ms.PowerIteration()),
    ],
    ids=repr,
)
def test_every_method_has_the_same_files_tables_and_plots(method, tmp_path):
    run = ms.simulate(GENERAL, method=method, t_end=0.5)
    run.save(tmp_path / "run.npz")
    loaded = pickle.loads(pickle.dumps(ms.load(tmp_path / "run.npz")))
    assert (loaded.model, loaded.summary()) == (run.model, run.summary())
    assert vars(loaded.method) == vars(run.method)
    assert method.name.replace("_", " ") in loaded.plot().axes[0].get_title("left").lower()
    (row,) = ms.ensemble(run.model, 1, method=method, t_end=0.5).itertuples()
    assert (row.method, row.m_1_2) == (method.name, run.correlations[-1, 1, 2])


@pytest.mark.parametrize(
    ("update", "message"),
    [
        (lambda _, state: state.columns + state.force, "end it with state.retract"),
        (lambda _, state: state.columns.T, "keep to the shape"),
        (lambda _, state: state.retract(state.normal), "set random = True"),
    ],
)
def test_a_faulty_update_is_named(update, message):
    with pytest.raises(ValueError, match=message):
        ms.simulate(GENERAL, method=type("Faulty", (ms.DiscreteMethod,), {"update": update})())
