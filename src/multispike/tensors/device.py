"""Choose where a stored tensor lives, and check that it fits before allocating it."""

import functools

from multispike.kernels.monomials import monomial_count
from multispike.support.resources import gigabytes, require_memory
from multispike.tensors import cards, form, gpu
from multispike.tensors.cards import CardFaultError, CardFullError, say_once
from multispike.tensors.form import CpuForm, Form, packed_size

_BEYOND_ANY_MACHINE = 10**14  # bytes; above this, padding is not worth counting
_WORTH_INSTALLING = 2**26  # bytes; below this, installing CuPy would save little


@functools.lru_cache(maxsize=4096)
def wants_gpu(dimension: int, order: int, device: str) -> bool:
    """Whether such a tensor goes to a GPU, if one serves. "auto" asks for a quicker pass there."""
    if device != "auto":
        return device == "gpu"
    if 4 * monomial_count(dimension, order) > _BEYOND_ANY_MACHINE:
        return False
    return gpu.pass_cost(dimension, order) < form.pass_cost(dimension, order)


def require_gpu() -> None:
    """Refuse device="gpu" if no card works."""
    if problem := gpu.gpu_problem():
        raise _refusal(problem)


def _refusal(problem: object) -> CardFaultError:
    return CardFaultError(f'device="gpu" needs a working GPU, but {problem}: use device="cpu"')


def empty_form(
    dimension: int, order: int, device: str, threads: int, *, given: bool
) -> tuple[Form, str]:
    """A form to draw, or to load if `given`, and the name of the device that holds it."""
    what = f"a stored tensor of dimension {dimension} and order {order}"
    remedy = "lower the dimension" + ("" if given else ' or use noise="lazy"')
    bare = 4 * monomial_count(dimension, order)
    if bare > _BEYOND_ANY_MACHINE:
        require_memory(what, bare, remedy)
    if wants_gpu(dimension, order, device):
        needed = gpu.tile_bytes(dimension, order) + given * bare
        try:
            on_card = gpu.form_on_a_card(order, dimension, needed, insist=device == "gpu")
        except CardFullError as error:
            lack = f"{what} on the GPU needs {gigabytes(needed)}"
            if device == "gpu":
                raise CardFullError(f"{lack}, but {error}: {remedy}") from error
            say_once(f"Using the CPU: {lack}, which no card has free.")
        except CardFaultError as error:
            if device == "gpu":
                raise _refusal(error) from error
            if str(error) != cards.NOT_INSTALLED or bare >= _WORTH_INSTALLING:
                say_once(f"Using the CPU: {error}.")
        else:
            for card, fault in cards.faults.items():
                say_once(f"Not using GPU {card}: {fault}.")
            return on_card, gpu.gpu_name()
    scratch = 16 * threads * monomial_count(dimension, order - 1)
    require_memory(what, 4 * packed_size(dimension, order) + scratch, remedy)
    return CpuForm(order, dimension, threads), "cpu"
