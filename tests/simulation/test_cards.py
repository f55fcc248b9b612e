"""Methods and ensembles on cards, sound or as clusters have them."""

import numpy as np
import pandas as pd
import pytest

import multispike as ms
from multispike.simulation import workers
from multispike.tensors import cards

MODEL, SEEDS = ms.Model(106, 3, (2, 1), 400), 9  # the least that "auto" puts on a card
OPTIONS = {"noise": "stored", "method": ms.GradientDescent(0.05), "t_end": 0.15}
SOUND, EXCLUSIVE, FULL = {}, {"exclusive": True}, {"gigabytes": 1e-4}


@pytest.fixture(autouse=True)
def start_workers_at_once(monkeypatch):
    monkeypatch.setattr(workers, "_WORKER_START", 0)


def places(**options):
    """Each row's card, or "c" for the CPU, in a table that must match the CPU's."""
    table = ms.ensemble(MODEL, SEEDS, **OPTIONS | options)
    expected = ms.ensemble(MODEL, SEEDS, device="cpu", workers=1, **OPTIONS)
    found = table.pop("device")
    pd.testing.assert_frame_equal(table, expected.drop(columns="device"), atol=1e-5)
    return "".join("c" if each == "cpu" else each[-1] for each in found)


@pytest.fixture
def once_counted(cluster, monkeypatch):
    """Change the cards just after their seats are counted."""
    count = cards.seats

    def change(*described):
        monkeypatch.setattr(cards, "seats", lambda *given: (count(*given), cluster(*described))[0])

    return change


@pytest.mark.parametrize(
    "method",
    [ms.GradientFlow(), ms.GradientDescent(0.05), ms.Langevin(0.01, 0.05), ms.PowerIteration()],
    ids=repr,
)
def test_each_method_takes_the_same_path_on_both_devices(gpu, method):
    model, options = ms.Model(40, 3, (3, 2, 1), 400), {"noise": "stored", "times": range(4)}
    on_cpu, on_gpu = (
        ms.simulate(model, method=method, device=each, **options) for each in ("cpu", "gpu")
    )
    assert on_gpu.device != "cpu"
    assert np.ptp(on_cpu.correlations, axis=0).max() > 0.1
    np.testing.assert_allclose(on_gpu.correlations, on_cpu.correlations, atol=1e-3)


def test_processes_that_share_a_card_give_the_same_table(gpu):
    alone, shared = (ms.ensemble(MODEL, SEEDS, workers=each, **OPTIONS) for each in (1, 2))
    assert "cpu" not in {*alone.pop("device"), *shared.pop("device")}
    pd.testing.assert_frame_equal(shared, alone, check_exact=True)


def test_seats_follow_each_cards_room_and_open_no_exclusive_card(cluster):
    import cupy

    cluster({"gigabytes": 2}, FULL, {"gigabytes": 1}, {"broken": True}, EXCLUSIVE, SOUND)
    assert cards.seats(1000, 2) == [0, 2]
    assert 5 not in cupy.process.opened
    assert cards.seats(1000, 99) == [0, 2, 4, 5, 0, *[5] * 7]
    assert 4 not in cupy.process.opened
    assert cards.current_card() == 0
    cards.keep_to(0, 5)
    assert cards.seats(1000, 99) == [0, 0]


@pytest.mark.parametrize(
    ("described", "expected"),
    [
        ([SOUND, SOUND], "001010101"),
        ([EXCLUSIVE], "000000000"),
        ([EXCLUSIVE, EXCLUSIVE], "001010101"),
        ([{"broken": True}, EXCLUSIVE], "111111111"),
    ],
)
def test_an_ensemble_uses_every_card_that_will_have_it(cluster, described, expected):
    cluster(*described)
    assert places(workers=2) == expected


@pytest.mark.parametrize("device", ["auto", "gpu"])
def test_a_full_first_card_costs_no_row(cluster, device):
    cluster(FULL, SOUND)
    assert places(workers=1, device=device) == "1" * SEEDS


@pytest.mark.parametrize(
    ("second", "said"),
    [({"launches": 0}, "fell off the bus"), ({"kills": True}, "killed"), (FULL, "is free")],
)
def test_a_card_that_lets_its_worker_down_costs_no_row(cluster, once_counted, caplog, second, said):
    cluster(SOUND, SOUND)
    once_counted(SOUND, second)
    assert places(workers=2) == "0" * SEEDS
    (message,) = caplog.messages
    assert message.startswith("A worker left GPU 1")
    assert said in message


def test_the_workers_go_on_if_the_callers_own_card_fills(cluster, once_counted):
    cluster(SOUND, SOUND)
    once_counted(FULL, EXCLUSIVE)
    assert places(workers=2, device="gpu") == "011111111"


def test_if_every_card_fills_auto_goes_on_with_the_cpu(cluster, once_counted):
    cluster(SOUND)
    once_counted(FULL)
    assert places(workers=2) == "0cccccccc"


def test_a_run_starts_again_if_its_card_fails_under_it(cluster):
    cluster({"launches": 13}, {"launches": 13})
    found = places(workers=1)
    assert (set(found), found) == ({*"01c"}, "".join(sorted(found)))


def test_with_device_gpu_the_last_cards_failure_keeps_the_finished_rows(cluster):
    cluster({"launches": 13})
    table = ms.ensemble(MODEL, SEEDS, device="gpu", workers=1, **OPTIONS)
    failed = table.outcome == "failed"
    assert failed.tolist() == sorted(failed)
    assert 0 < failed.sum() < SEEDS
    assert table.reason[failed].str.contains("fell off the bus").all()


def test_with_device_gpu_and_no_card_that_works_nothing_is_run(cluster):
    cluster({"broken": True})
    with pytest.raises(ValueError, match="needs a working GPU"):
        ms.ensemble(MODEL, SEEDS, device="gpu", **OPTIONS)
