"""Ensembles on several cards. Without a GPU, the cards are stand-ins that compute on the CPU."""

import io

import pandas as pd
from helpers import run_python

import multispike as ms
from multispike.simulation import workers

STAND_IN = """
import os, types
from multispike.kernels.rows import widened
from multispike.tensors import form, gpu

FREE, current = [2e9, 1e5, 1e9], 0

class Device:
    def __init__(self, number=None):
        self.id = current if number is None else number
        self.mem_info = [FREE[self.id]]
    def use(self):
        global current
        self.before, current = current, self.id
    __enter__ = use
    def __exit__(self, *_):
        Device(self.before).use()

class Form(form.CpuForm):
    def gradient(self, points):  # as wide as whole tiles
        return widened(super().gradient(points), 48)

cuda = types.SimpleNamespace(Device=Device, runtime=types.SimpleNamespace(getDeviceCount=lambda: 3))
get_default_memory_pool = lambda: types.SimpleNamespace(free_all_blocks=int, free_bytes=int)
gpu.GpuForm, gpu.gpu_name = Form, lambda: f"{current} {os.getpid()}"
"""
ENSEMBLE = """
import cupy, multispike as ms
from multispike.simulation import workers
from multispike.tensors import cards

assert cards.seats(1000) == [0, 2, 0]
workers._WORKER_START = 0
print(ms.ensemble(ms.Model(40, 3, (2, 1), 400), 8, noise="stored", t_end=5, workers=2).to_json())
cards.keep_to(2)
assert cards.seats(1000) == [2]
"""


def test_an_ensemble_uses_every_card_with_room_and_gives_the_same_rows(tmp_path):
    (tmp_path / "cupy.py").write_text(STAND_IN)
    printed = run_python(f"import sys; sys.path.insert(0, {str(tmp_path)!r})\n{ENSEMBLE}").stdout
    table = pd.read_json(io.StringIO(printed))
    places = table.pop("device").str.split(expand=True).drop_duplicates()
    assert places[0].tolist() == ["0", "0", "2"]  # this process, and a worker on each card
    assert places[1].is_unique
    alone = ms.ensemble(ms.Model(40, 3, (2, 1), 400), 8, noise="stored", t_end=5, device="cpu")
    pd.testing.assert_frame_equal(table.filter(regex="^m_"), alone.filter(regex="^m_"))


def test_processes_that_share_a_real_card_give_the_same_table(gpu, monkeypatch):
    model, options = ms.Model(200, 3, (3, 2, 1), 200), {"noise": "stored", "t_end": 10}
    alone = ms.ensemble(model, 12, workers=1, **options)
    monkeypatch.setattr(workers, "_WORKER_START", 0)
    shared = ms.ensemble(model, 12, workers=4, **options)
    assert "cpu" not in set(shared.pop("device"))
    pd.testing.assert_frame_equal(shared, alone.drop(columns="device"), check_exact=True)
