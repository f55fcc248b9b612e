"""Choose where a stored tensor lives, and check that it fits before allocating it."""

import functools
import logging

from multispike.kernels.monomials import monomial_count
from multispike.support.resources import gigabytes, require_memory
from multispike.tensors import gpu
from multispike.tensors.form import CpuForm, Form, packed_size

_BEYOND_ANY_MACHINE = 10**14  # bytes; above this, padding is not worth counting
_WORTH_A_GPU = 2**26  # bytes; below this, installing CuPy would save little


@functools.cache
def _say_once(reason: str) -> None:
    logging.getLogger("multispike").warning("Using the CPU: %s.", reason)


def _has_gpu(device: str, size: int) -> bool:
    """Whether a GPU is wanted and works, for a tensor of `size` bytes."""
    if device == "cpu":
        return False
    problem = gpu.gpu_problem()
    if problem and device == "gpu":
        raise ValueError(f'device="gpu" needs a working GPU, but {problem}: use device="cpu"')
    if problem and (problem != gpu.NOT_INSTALLED or size >= _WORTH_A_GPU):
        _say_once(problem)
    return not problem


def empty_form(
    dimension: int, order: int, device: str, threads: int, *, given: bool
) -> tuple[Form, str]:
    """A form to draw, or to load if `given`, and the name of the device that holds it."""
    what = f"a stored tensor of dimension {dimension} and order {order}"
    remedy = "lower the dimension" + ("" if given else ' or use noise="lazy"')
    bare = 4 * monomial_count(dimension, order)
    if bare > _BEYOND_ANY_MACHINE:
        require_memory(what, bare, remedy)
    if _has_gpu(device, bare):
        needed, free = gpu.tile_bytes(dimension, order) + given * bare, gpu.free_bytes()
        if needed <= free or device == "gpu":
            require_memory(f"{what} on the GPU", needed, remedy, free)
            return gpu.GpuForm(order, dimension), gpu.gpu_name()
        _say_once(f"{what} needs {gigabytes(needed)} and the GPU has {gigabytes(free)} free")
    scratch = 16 * threads * monomial_count(dimension, order - 1)
    require_memory(what, 4 * packed_size(dimension, order) + scratch, remedy)
    return CpuForm(order, dimension, threads), "cpu"
