"""A descent's path, its file and its figure."""

from dataclasses import fields

import numpy as np
import pytest
from matplotlib.figure import Figure

import multispike as ms
from multispike.files import storage
from multispike.mixtures import Mixture, descend
from multispike.mixtures.instances import instance


@pytest.fixture(scope="module", params=[1, 2, 40])
def case(request):
    state = instance(request.param, 2, 5, seed=0)
    state = state.at(0.01 * state.offsets)
    teacher = Mixture(state.teacher.means + 7, state.teacher.weights)
    student = Mixture(state.means + 7, state.weights)
    return student, descend(teacher, student, method="accelerated", update_weights=True)


def test_the_path_runs_from_the_start_to_the_best_student(case):
    start, path = case
    assert path.means.shape == (len(path.losses), *start.means.shape)
    for call, student in ((0, start), (path.losses.argmin(), path.student)):
        np.testing.assert_allclose(path.means[call], student.means, rtol=0, atol=1e-13)
        np.testing.assert_array_equal(path.weights[call], student.weights)
    gaps = np.linalg.norm(path.means[:, :, None] - path.teacher.means, axis=3).min(axis=2)
    np.testing.assert_allclose(path.distances, np.linalg.norm(gaps, axis=1), rtol=1e-6)


def test_the_path_follows_a_student_to_another_teacher():
    """EM moves a lone student to the teacher's mean in one step."""
    path = descend(Mixture([0, 4], [0.25, 0.75]), Mixture([0.5], [1]), method="em", max_calls=2)
    assert path.means.ravel() == pytest.approx([0.5, 3], abs=1e-5)
    assert path.distances == pytest.approx([0.5, 1], abs=1e-5)


def test_a_saved_descent_opens_whole(case, tmp_path):
    _, path = case
    path.save(tmp_path / "descent.npz")
    loaded = ms.load(tmp_path / "descent.npz")
    for name in {each.name for each in fields(path)} - {"best", "provenance"} | {"means"}:
        np.testing.assert_array_equal(getattr(loaded, name), getattr(path, name), strict=True)
    for name in ("teacher", "student"):
        np.testing.assert_equal(vars(getattr(loaded, name)), vars(getattr(path, name)))
    np.testing.assert_array_equal(loaded.best.offsets, path.best.offsets)
    assert loaded.stop is path.stop
    assert loaded.provenance["multispike"] == ms.__version__


def test_half_a_descent_is_refused(tmp_path):
    storage.save(tmp_path / "half.npz", "descent", {"losses": np.ones(3)})
    with pytest.raises(ValueError, match="does not hold a whole"):
        ms.load(tmp_path / "half.npz")


def test_the_figure_shows_the_losses_and_the_means(case):
    start, path = case
    losses, means = path.plot().axes
    np.testing.assert_array_equal(losses.lines[0].get_ydata(), path.losses)
    np.testing.assert_array_equal(losses.lines[1].get_ydata(), path.losses[path.long_steps])
    *trails, _, ends, teachers = (line.get_xydata() for line in means.lines)
    assert np.shape(trails) == (len(start.weights), len(path.losses), 2)
    assert np.linalg.norm(teachers[0] - teachers[1]) == pytest.approx(4)
    np.testing.assert_allclose(ends, teachers[path.best.owner], atol=1e-3)


def test_plots_go_to_the_axes_and_the_file_given(tmp_path):
    teacher = Mixture([[0, 0, 0, 0]], [1])
    path, figure = descend(teacher, teacher), Figure()
    alone, *pair = figure.subplots(1, 3)
    assert path.plot(ax=alone) is figure
    assert [bool(each.lines) for each in figure.axes] == [True, False, False]
    path.plot(tmp_path / "descent.png", ax=pair)
    assert all(each.lines for each in pair)
    assert (tmp_path / "descent.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(TypeError, match="one Matplotlib Axes or a pair"):
        path.plot(ax=figure.axes)
