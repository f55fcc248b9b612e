"""Writing to a name does what the user set that name up for, or fails before the work."""

import errno
import os
import tempfile
from pathlib import Path

import click
import numpy as np
import pytest

from multispike.cli.outputs import FILE, check_format, check_outputs
from multispike.files import storage


@pytest.fixture
def unprivileged():
    """A folder of an ordinary user, since permissions do not bind root."""
    user = os.geteuid()
    os.seteuid(user or 65534)
    try:
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder)
    finally:
        os.seteuid(user)


def test_a_link_is_followed_and_permissions_are_kept(tmp_path):
    real, link = tmp_path / "real.csv", tmp_path / "link.csv"
    link.symlink_to(real)
    storage.write_text(link, "old")
    real.chmod(0o600)
    storage.write_text(link, "new")
    assert (link.is_symlink(), real.read_text()) == (True, "new")
    assert real.stat().st_mode & 0o777 == 0o600


def test_a_pipe_is_fed(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    storage.save(pipe, "start", {"x": np.arange(3)})
    with os.fdopen(reader, "rb") as stream:
        (tmp_path / "copy").write_bytes(stream.read())
    assert pipe.is_fifo()
    assert storage.read(tmp_path / "copy")[1]["x"].tolist() == [0, 1, 2]


def test_a_redirected_output_keeps_what_came_before(tmp_path):
    (log := tmp_path / "log").write_text("old ")
    with log.open("a") as stream:
        storage.write_text(f"/dev/fd/{stream.fileno()}", "new")
    assert log.read_text() == "old new"


@pytest.mark.parametrize("locked", [".", "old.csv"])
def test_a_file_that_cannot_be_replaced_is_refused_before_the_work(unprivileged, locked):
    (path := unprivileged / "old.csv").write_text("mine")
    assert FILE.convert(path, None, None) == path
    (unprivileged / locked).chmod(0o500)
    with pytest.raises(click.ClickException, match=r"old\.csv"):
        FILE.convert(path, None, None)
    with pytest.raises(PermissionError):
        storage.write_text(path, "new")
    check_outputs(path, unprivileged / "new.csv")  # it may still be an input
    assert path.read_text() == "mine"


def test_two_names_of_one_file_are_refused(tmp_path):
    (tmp_path / "one").touch()
    (tmp_path / "other").hardlink_to(tmp_path / "one")
    with pytest.raises(ValueError, match="named twice"):
        check_outputs(tmp_path / "one", None, tmp_path / "other")


def test_a_name_may_not_promise_another_format(tmp_path):
    for name in ("run.NPZ", "run", "run_0.5", "/dev/stdout"):
        check_format(Path(name), ".npz")
    with pytest.raises(ValueError, match=r"name it runs\.csv"):
        check_format(Path("runs.npz"), ".csv", ".txt")
    with pytest.raises(ValueError, match=r"run\.npz"):
        storage.save(tmp_path / "run.csv", "start", {})


def test_a_damaged_shape_does_not_shorten_a_result(tmp_path):
    storage.save(path := tmp_path / "result.npz", "start", {"x": np.ones(9000)})
    path.write_bytes(path.read_bytes().replace(b"(9000,)", b"(1000,)"))
    with pytest.raises(ValueError, match="damaged"):
        storage.read(path)


def test_a_failed_write_names_its_file(tmp_path):
    def fill_the_disk():
        with storage.replacing(tmp_path / "run.npz"):
            raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(OSError, match=r"cannot write .*run\.npz: No space left"):
        fill_the_disk()
    assert not list(tmp_path.iterdir())
