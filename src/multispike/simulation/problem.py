"""`prepare`: check the input, and assemble the start, the noise and the schedule of one run."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from multispike.kernels.rows import widened
from multispike.model import starts, timescales
from multispike.model.frame import Frame, orthonormalised
from multispike.model.objective import Objective
from multispike.model.spiked import Model
from multispike.model.starts import Stream
from multispike.model.stiefel import unit_rows
from multispike.noise.asymptotic import AsymptoticNoise
from multispike.noise.lazy import LazyNoise
from multispike.noise.protocol import FreshNoise, Noise, NoNoise
from multispike.noise.stored import StoredNoise
from multispike.simulation.choice import settled
from multispike.simulation.options import NOISES, Options
from multispike.support.arrays import Array, finite_array, real_valued
from multispike.support.resources import usable_threads
from multispike.support.validation import one_of, whole_number
from multispike.tensors.device import empty_form
from multispike.tensors.form import Form
from multispike.tensors.symmetric import SymmetricTensor


@dataclass(frozen=True, eq=False)
class Schedule:
    """Run to `end` and sample at `times`, at every step, or else at both ends only.

    An `open_ended` run has a mere horizon, and finishes early if it can.
    """

    end: float
    times: Array | None = None
    every_step: bool = True
    open_ended: bool = False


@dataclass(frozen=True, eq=False)
class Problem:
    """One run, ready for `solve`.

    With `dataclasses.replace` you may change its `objective`. Its start, noise and schedule follow
    from the model, the seed and the options, so to change those, call `prepare` again.
    """

    model: Model
    seed: int
    options: Options
    objective: Objective
    noise: Noise  # it changes as it is used, so a problem serves one solve
    start: Array  # compact
    schedule: Schedule
    frame: Frame | None  # the place of the compact axes in N dimensions, if they have one
    device: str
    made_for: tuple[Model, int, Options]

    def __post_init__(self) -> None:
        model, seed, options = self.made_for
        # Only `solve` reads these two.
        free: dict[str, Any] = {
            "tolerance": self.options.tolerance,
            "threshold": self.options.threshold,
        }
        for name, same in (
            ("model", self.model == model),
            ("seed", self.seed == seed),
            ("options", self.options is options or self.options == replace(options, **free)),
        ):
            if not same:
                raise ValueError(
                    f"a problem's start and noise were drawn for its {name}, so that cannot be "
                    f"replaced: call prepare again with the new {name}"
                )


def prepare(
    model: Model,
    *,
    seed: int = 0,
    times: ArrayLike | None = None,
    noise: str | ArrayLike = Options.noise,
    spikes: ArrayLike | None = None,
    start: ArrayLike | None = None,
    start_correlations: ArrayLike | None = None,
    threads: int | None = None,
    keep_path: bool = True,
    **options: Any,
) -> Problem:
    """Everything that `simulate` does before its first step. It takes the same keywords."""
    kind = one_of("noise", noise, NOISES) if isinstance(noise, str) else "given"
    chosen = settled(model, Options.of(noise=kind, **options))
    seed, threads = whole_number("seed", seed), usable_threads(threads)
    objective = Objective.of(model)
    compact, frame = _starting_point(model, seed, spikes, start, start_correlations)
    schedule = _schedule(model, chosen, objective.correlations(compact), times, keep_path)
    if chosen.stored:
        form, scale, device = _whole_tensor(model, noise, seed, chosen.device, threads)
        frame = frame or starts.start_frame(model, seed, None, None)
        rough = chosen.method.random or chosen.method.counts_iterations
        source: Noise = StoredNoise(form, frame, 0 if rough else chosen.noise_tolerance, scale)
    else:
        source, device = _drawn_noise(model, chosen, seed, compact.shape[1]), "cpu"
        frame = frame if chosen.noise == "none" else None
    made_for = model, seed, chosen
    return Problem(*made_for, objective, source, compact, schedule, frame, device, made_for)


def _starting_point(
    model: Model,
    seed: int,
    spikes: ArrayLike | None,
    start: ArrayLike | None,
    correlations: ArrayLike | None,
) -> tuple[Array, Frame | None]:
    """The compact start, and its frame if the caller's arrays fix one."""
    if start is not None and correlations is not None:
        raise ValueError("start and start_correlations both fix the start: pass only one")
    if spikes is not None:
        spikes = unit_rows("spikes", spikes, model.dimension, model.rank, model.spike_overlaps)
    if start is not None:
        rows = unit_rows("start", start, model.dimension, model.estimators)
        frame = starts.start_frame(model, seed, spikes, rows)
        return orthonormalised(frame.coordinates(widened(rows))[:, : frame.size]), frame
    if correlations is None:
        compact = starts.uniform_start(model, seed)
    else:
        compact = starts.start_with(model, correlations)
    return compact, None if spikes is None else starts.start_frame(model, seed, spikes, None)


def _schedule(
    model: Model, options: Options, correlations: Array, times: ArrayLike | None, keep_path: bool
) -> Schedule:
    method, noise = options.method, options.noise
    if times is None:
        if options.t_end is not None:
            return Schedule(method.end(model, noise, options.t_end), None, keep_path)
        natural = timescales.horizon(model, correlations, noisy=noise != "none")
        return Schedule(method.horizon(model, noise, natural), None, keep_path, method.ends_early)
    if options.t_end is not None:
        raise ValueError("t_end and times both fix the end of the run: pass only one")
    points = finite_array("times", times)
    if points.ndim != 1 or not points.size:
        raise ValueError(f"times must list at least one time, not have shape {points.shape}")
    if points[0] < 0 or (np.diff(points) < 0).any():
        raise ValueError("times must be non-negative and in increasing order: sort them")
    last = float(points[-1])
    if (end := method.end(model, noise, last)) < last * (1 - 1e-12):
        raise ValueError(f"{method.name} ends at t = {end:g}, before the last of times: drop those")
    return Schedule(last, points)


def _drawn_noise(model: Model, options: Options, seed: int, rows: int) -> Noise:
    if options.noise in ("none", "fresh"):
        return (NoNoise if options.noise == "none" else FreshNoise)(model.dimension, rows)
    rng, rough = starts.stream(seed, Stream.NOISE), options.method.random
    settings = rows, rng, options.noise_tolerance, options.memory_limit, rough
    if options.noise == "lazy":
        return LazyNoise(model.dimension, model.order, model.rank, *settings)
    return AsymptoticNoise(model.dimension, model.order, *settings)


def _whole_tensor(
    model: Model, noise: str | ArrayLike, seed: int, device: str, threads: int
) -> tuple[Form, float, str]:
    """The noise as a packed form, the factor that scales it, and the name of its device."""
    if isinstance(noise, str):
        form, place = empty_form(model.dimension, model.order, device, threads, given=False)
        form.draw(starts.noise_key(seed))
        return form, 1.0, place
    dense, shape = real_valued("noise", noise), (model.dimension,) * model.order
    if dense.shape != shape:
        raise ValueError(f"noise must have shape {shape} for this model, not {dense.shape}")
    form, place = empty_form(model.dimension, model.order, device, threads, given=True)
    tensor = SymmetricTensor.mean_of("noise", dense[None])
    form.load(tensor.coefficients)
    return form, tensor.scale, place
