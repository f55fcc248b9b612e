"""Packed forms on both devices, against dense float64 products."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats

from multispike.kernels import packed
from multispike.kernels.monomials import first_index, monomial_count
from multispike.kernels.rows import widened
from multispike.model import reference
from multispike.tensors import gpu as gpu_forms
from multispike.tensors.device import empty_form
from multispike.tensors.form import CpuForm, gaussian_coefficients
from multispike.tensors.symmetric import SymmetricTensor, Unfolding

SIZES = [
    (1, 2),
    (9, 2),
    (531, 2),
    (1, 3),
    (17, 3),
    (53, 3),
    (5, 4),
    (19, 4),
    (3, 5),
    (11, 5),
    (5, 6),
]


def unit_rows(rng, count, dimension):
    rows = rng.standard_normal((count, dimension))
    return widened(rows / np.linalg.norm(rows, axis=1, keepdims=True))


def relative_error(found, expected):
    return np.linalg.norm(found[:, : expected.shape[1]] - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize(("dimension", "order"), SIZES)
def test_gradient_matches_the_unsymmetrised_tensor(rng, device, dimension, order):
    dense = 1e30 * rng.standard_normal((dimension,) * order)
    tensor = SymmetricTensor.mean_of("W", dense[None])
    form, _ = empty_form(dimension, order, device, 1, given=True)
    form.load(tensor.coefficients)
    for count in (1, 2, 3, 4, 5):
        points = unit_rows(rng, count, dimension)
        expected = reference.noise_gradient(dense, points[:, :dimension].T).T
        assert relative_error(tensor.scale * form.gradient(points), expected) < 1e-6


@pytest.mark.parametrize(("dimension", "order"), [(3001, 2), (301, 3), (83, 4)])
def test_bits_do_not_depend_on_the_thread_count(rng, dimension, order):
    points, gradients = unit_rows(rng, 3, dimension), []
    for threads in (1, 2, 5):
        form = CpuForm(order, dimension, threads)
        form.draw(7)
        gradients.append(form.gradient(points))
    np.testing.assert_array_equal(gradients[0], gradients[1])
    np.testing.assert_array_equal(gradients[0], gradients[2])


@pytest.mark.parametrize(("dimension", "order"), [(2101, 2), (251, 3)])
def test_a_form_drawn_in_pieces_equals_one_grown_slab_by_slab(rng, dimension, order):
    drawn, grown = CpuForm(order, dimension, 2), CpuForm(order)
    drawn.draw(7)
    coefficients = gaussian_coefficients(7, order, 0, dimension)
    for k in range(dimension):
        slab = coefficients[monomial_count(k, order) : monomial_count(k + 1, order)]
        at = grown.add_variable()
        packed.place(grown.entries, at, first_index(order - 1, k), slab)
    np.testing.assert_array_equal(grown.entries[: len(drawn.entries)], drawn.entries)
    point = unit_rows(rng, 1, dimension)
    step = 0.01 * unit_rows(rng, 1, dimension)
    ends = np.vstack([point + step, point - step])
    values = (ends * drawn.gradient(ends)).sum(1) / order
    assert values[0] - values[1] == pytest.approx(
        2 * (drawn.gradient(point) * step).sum(), abs=1e-5
    )


@pytest.mark.parametrize(("dimension", "order"), [(200, 2), (50, 3), (12, 5)])
def test_coefficients_are_normal_with_multinomial_variance(dimension, order):
    monomials = sorted(
        index[::-1] for index in itertools.combinations_with_replacement(range(dimension), order)
    )
    orderings = [len(set(itertools.permutations(index))) for index in monomials]
    standard = gaussian_coefficients(3, order, 0, dimension) / np.sqrt(orderings)
    assert stats.kstest(standard, "norm").pvalue > 1e-4


def test_unfolding_and_distance_match_the_dense_symmetric_part(rng):
    dense = rng.standard_normal((6,) * 4)
    symmetric = sum(map(dense.transpose, itertools.permutations(range(4)))) / math.factorial(4)
    tensor = SymmetricTensor.mean_of("T", dense[None])
    unfolding = symmetric.reshape(6, -1) / tensor.scale
    np.testing.assert_allclose(
        Unfolding(tensor).gram(np.zeros(0), np.zeros((0, 6))),
        unfolding @ unfolding.T,
        rtol=1e-4,
        atol=1e-5,
    )
    weights, vectors = rng.standard_normal(2), rng.standard_normal((2, 6))
    model = np.einsum("r,ri,rj,rk,rl->ijkl", weights, *[vectors] * 4).reshape(6, -1)
    expected = np.linalg.norm(unfolding - model), np.linalg.norm(unfolding)
    np.testing.assert_allclose(
        (tensor.powers(weights, vectors)[0], tensor.square), np.square(expected)
    )


@pytest.mark.parametrize(("dimension", "order"), [*SIZES, (300, 3), (37, 5)])
def test_the_gpu_plan_covers_each_tile_once(dimension, order):
    runs = gpu_forms.plan_runs(dimension, order)
    runs = runs[runs[:, 0].argsort()]
    ends = runs[:, 0] + runs[:, 4] - runs[:, 3]
    np.testing.assert_array_equal(runs[1:, 0], ends[:-1])
    assert ends[-1] * 4 * 16 ** min(order, 3) == gpu_forms.tile_bytes(dimension, order)
    assert len(np.unique(runs[:, 1:], axis=0)) == len(runs)


@pytest.mark.parametrize(("dimension", "order"), [*SIZES, (1201, 2), (301, 3), (70, 4), (21, 5)])
def test_a_key_means_one_tensor_on_both_devices(rng, gpu, dimension, order):
    on_cpu, on_gpu = CpuForm(order, dimension), gpu_forms.GpuForm(order, dimension)
    on_cpu.draw(2**64 - 5)
    on_gpu.draw(2**64 - 5)
    points = unit_rows(rng, 9, dimension)
    gradient = on_gpu.gradient(points)
    assert relative_error(gradient, on_cpu.gradient(points)) < 1e-6
    np.testing.assert_array_equal(on_gpu.gradient(points), gradient)


@pytest.mark.parametrize("order", [2, 3, 4, 5])
@pytest.mark.parametrize("points", [1, gpu_forms.MOST_POINTS])
def test_gpu_kernels_compile(order, points):
    nvrtc = pytest.importorskip("cuda.bindings.nvrtc", reason="NVRTC comes with the extra `ci`")
    options = [each.encode() for each in (*gpu_forms.compile_options(order, points), "-arch=sm_90")]
    _, program = nvrtc.nvrtcCreateProgram(gpu_forms.SOURCE.encode(), b"gpu.cu", 0, [], [])
    (status,) = nvrtc.nvrtcCompileProgram(program, len(options), options)
    log = b" " * nvrtc.nvrtcGetProgramLogSize(program)[1]
    nvrtc.nvrtcGetProgramLog(program, log)
    assert status == nvrtc.nvrtcResult.NVRTC_SUCCESS, log.decode()
