import numpy as np
import pandas as pd
import pytest
from helpers import FIGURE_1

import multispike as ms
from multispike.simulation import ensembles

OPTIONS = {"t_end": 4, "tolerance": 1e-4, "noise_tolerance": 1e-3}


def test_the_table_depends_on_neither_chunks_nor_workers(monkeypatch):
    whole = ms.ensemble(FIGURE_1, 12, workers=1, **OPTIONS)
    parts = [ms.ensemble(FIGURE_1, seeds, **OPTIONS) for seeds in (range(5), range(5, 12))]
    pd.testing.assert_frame_equal(pd.concat(parts, ignore_index=True), whole, check_exact=True)
    monkeypatch.setattr(ensembles, "_WORKER_START", 0)
    parallel = ms.ensemble(FIGURE_1, 12, workers=2, **OPTIONS)
    pd.testing.assert_frame_equal(parallel, whole, check_exact=True)


def test_each_row_replays_alone_and_marks_what_was_cut_short():
    table = ms.ensemble(FIGURE_1, [7, 2, 40], **OPTIONS)
    for row in table.to_dict("records"):
        run = ms.simulate(FIGURE_1, seed=row["seed"], **OPTIONS)
        assert row["m_1_2"] == run.correlations[-1, 1, 2]
        assert row["recovered"] == ensembles.pairs_text(run.recovered)
        for j, arrival in enumerate(run.hitting_times.min(axis=0)):
            assert row[f"censored_{j}"] == np.isinf(arrival)
            assert row[f"hitting_time_{j}"] == min(arrival, 4)
    assert 0 < table.filter(like="censored").to_numpy().mean() < 1


def test_a_failure_names_its_seed():
    with pytest.raises(MemoryError, match="seed 9"):
        ms.ensemble(FIGURE_1, [9], memory_limit=1e4)


def test_progress_is_shown_on_request_only(capsys):
    ms.ensemble(FIGURE_1, 2, **OPTIONS)
    assert not capsys.readouterr().err
    ms.ensemble(FIGURE_1, 2, progress=True, **OPTIONS)
    assert "2/2" in capsys.readouterr().err
