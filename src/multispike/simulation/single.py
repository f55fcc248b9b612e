"""`simulate`: check the options, assemble start and noise, and follow the flow."""

import numpy as np
from numpy.typing import ArrayLike

from multispike.kernels.rows import widened
from multispike.model import starts, theory
from multispike.model.frame import Frame, orthonormalised
from multispike.model.objective import Dynamics
from multispike.model.spiked import Model
from multispike.model.starts import Stream
from multispike.model.stiefel import unit_rows
from multispike.noise.lazy import LazyNoise
from multispike.noise.protocol import Noise, NoNoise
from multispike.noise.stored import StoredNoise
from multispike.simulation.driver import Schedule, follow
from multispike.simulation.options import NOISES, Options
from multispike.simulation.run import Run
from multispike.support.arrays import Array, finite_array, real_valued
from multispike.support.resources import usable_threads
from multispike.support.validation import Progress, one_of, whole_number
from multispike.tensors.device import empty_form
from multispike.tensors.form import Form
from multispike.tensors.symmetric import SymmetricTensor


def simulate(
    model: Model,
    *,
    seed: int = 0,
    t_end: float | None = None,
    times: ArrayLike | None = None,
    noise: str | ArrayLike = "lazy",
    device: str = "auto",
    spikes: ArrayLike | None = None,
    start: ArrayLike | None = None,
    start_correlations: ArrayLike | None = None,
    threshold: float = Options.threshold,
    tolerance: float = Options.tolerance,
    noise_tolerance: float = Options.noise_tolerance,
    memory_limit: float = Options.memory_limit,
    threads: int | None = None,
    keep_path: bool = True,
    progress: Progress | None = None,
) -> Run:
    """Run the gradient flow (1.5) from a seed, or from your own arrays.

    Args:
        seed: Fixes whichever of the start, the spikes and the noise are not given.
        t_end: Run to this time and sample every solver step.
        times: Sample at these times instead. With neither, run to a horizon from the theory.
        noise: "lazy", "stored", "none", or the tensor W of (1.3), of shape (N,) * p.
        device: Where a stored or given tensor lives: "auto", "cpu" or "gpu".
        spikes, start: V and X₀, of shape (N, r) with orthogonal columns of norm √N.
        start_correlations: An (r, r) matrix m₀ to start from, instead of `start`.
        threshold: The size of correlation that counts as recovery.
        tolerance: The solver's relative error per step.
        noise_tolerance: The relative error ε allowed in the noise's gradient. With a stored or
            given tensor, 0 reads the tensor for every gradient.
        memory_limit: The bytes that lazy noise may grow to.
        threads: CPU threads for a stored or given tensor. The result does not depend on them.
        keep_path: If false, sample only the first and last time.
        progress: Called after each step with the time reached and the time to reach.

    Raises:
        ValueError, TypeError: On bad input, before any work.
        MemoryError: If the noise cannot fit.
        SolverError: If the solver cannot continue at this accuracy.
    """
    if not isinstance(model, Model):
        raise TypeError(f"model must be a multispike.Model, not {type(model).__name__}")
    kind = one_of("noise", noise, NOISES) if isinstance(noise, str) else "given"
    options = Options(kind, device, t_end, threshold, tolerance, noise_tolerance, memory_limit)
    seed, threads = whole_number("seed", seed), usable_threads(threads)

    compact, frame = _starting_point(model, seed, spikes, start, start_correlations)
    correlations = np.ascontiguousarray(compact[:, : model.rank].T)
    horizon = theory.horizon(model, correlations, noisy=kind != "none")
    schedule = _schedule(options.t_end, times, horizon, keep_path)

    rows, place = compact.shape[1], "cpu"
    source: Noise = NoNoise(rows)
    if options.stored:
        form, scale, place = _whole_tensor(model, noise, seed, device, threads)
        frame = frame or starts.start_frame(model, seed, None, None)
        source = StoredNoise(form, frame, options.noise_tolerance, scale)
    elif kind == "lazy":
        sizes = (model.dimension, model.order, model.rank, rows)
        rng = starts.stream(seed, Stream.NOISE)
        source, frame = LazyNoise(*sizes, rng, options.noise_tolerance, options.memory_limit), None

    dynamics = Dynamics.of(model)
    path = follow(
        dynamics,
        source,
        compact,
        schedule,
        tolerance=options.tolerance,
        threshold=options.threshold,
        progress=progress,
    )
    estimate = None
    if frame:
        lift = source.lift if isinstance(source, StoredNoise) else frame.combine
        columns = orthonormalised(lift(path.final_columns)[:, : model.dimension])
        estimate = np.sqrt(model.dimension) * columns.T
    return Run(
        model=model,
        seed=seed,
        noise=kind,
        device=place,
        threshold=options.threshold,
        tolerance=options.tolerance,
        noise_tolerance=options.noise_tolerance,
        start_correlations=correlations,
        times=path.times,
        correlations=path.correlations,
        risk=path.risk,
        hitting_times=path.hitting_times,
        estimate=estimate,
        stop=path.stop,
        constraint_error=path.constraint_error,
        evaluations=path.evaluations,
        passes=source.passes,
        rows=source.rows,
    )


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
    spike_rows, start_rows = (
        None if point is None else unit_rows(name, point, model.dimension, model.rank)
        for name, point in (("spikes", spikes), ("start", start))
    )
    if start_rows is not None:
        frame = starts.start_frame(model, seed, spike_rows, start_rows)
        return orthonormalised(frame.coordinates(widened(start_rows))[:, : frame.size]), frame
    if correlations is None:
        compact = starts.uniform_start(model, seed)
    else:
        compact = starts.start_with(model, correlations)
    return compact, None if spikes is None else starts.start_frame(model, seed, spike_rows, None)


def _schedule(
    t_end: float | None, times: ArrayLike | None, horizon: float, keep_path: bool
) -> Schedule:
    if times is None:
        end = horizon if t_end is None else t_end
        return Schedule(end, every_step=keep_path, open_ended=t_end is None)
    if t_end is not None:
        raise ValueError("t_end and times both fix the end of the run: pass only one")
    points = finite_array("times", times)
    if points.ndim != 1 or not points.size:
        raise ValueError(f"times must list at least one time, not have shape {points.shape}")
    if points[0] < 0 or (np.diff(points) < 0).any():
        raise ValueError("times must be non-negative and in increasing order: sort them")
    return Schedule(float(points[-1]), points)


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
