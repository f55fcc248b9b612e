import re

import pytest
from matplotlib.figure import Figure

from multispike.plots.saving import save_figure


@pytest.mark.parametrize("suffix", ["pdf", "ps", "eps"])
def test_vector_figures_embed_no_type_3_fonts(tmp_path, suffix):
    figure = Figure()
    figure.suptitle(r"time $\lambda$")
    save_figure(figure, tmp_path / f"figure.{suffix}")
    kinds = re.findall(rb"/(?:FontType |Subtype /Type)(\d+)", next(tmp_path.iterdir()).read_bytes())
    assert kinds
    assert b"3" not in kinds
