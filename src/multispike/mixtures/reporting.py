"""KL within 3% along a descent, which steers by a cheaper function on frozen nodes."""

import math

import numpy as np

from multispike.mixtures.chi_squared import half_chi_squared
from multispike.mixtures.clusters import Clusters
from multispike.mixtures.divergence import Slope
from multispike.mixtures.landscape import Landscape
from multispike.mixtures.replicates import Mean, on_lattices
from multispike.mixtures.rules import LATTICE_DIMENSIONS
from multispike.mixtures.sampled_loss import sampled_loss

_DOUBT = 0.02
# Well under 3%, because small samples of a skewed integrand understate their error.
_ERROR = 0.01
_DRIFT = 0.01
_LEAST_CORRECTION = 0.03  # a smaller one may be an accident of cancellation


class Reporter:
    """Corrects the loss that steers, if it is in doubt, by its measured ratio to KL.

    Sampling is dear, so a ratio is kept over short steps. The correction moves in proportion to
    the loss and its doubt, and is measured again once that could have moved the ratio by 1%.
    """

    def __init__(self, landscape: Landscape) -> None:
        self._landscape = landscape
        self._ratio, self._rule = 1.0, ""
        self._measured_at: Slope | None = None

    def forget(self) -> None:
        """After a long step, which can land anywhere."""
        self._measured_at = None

    def loss(self, state: Clusters, slope: Slope) -> tuple[float, str]:
        """KL at `state`, and the rule that gave it."""
        trusted = slope.doubt <= _DOUBT * slope.loss
        if trusted and self._landscape.span <= LATTICE_DIMENSIONS:
            return slope.loss, slope.rule
        if self._drift(slope) <= _DRIFT:
            return self._ratio * slope.loss, self._rule
        loss, self._rule = self._measure(state, slope, trusted)
        if self._landscape.sampled and loss > 0 and slope.loss > 0:
            self._ratio, self._measured_at = loss / slope.loss, slope
        return loss, self._rule

    def _drift(self, slope: Slope) -> float:
        before = self._measured_at
        if before is None or before.rule != slope.rule or min(slope.loss, slope.doubt) <= 0:
            return math.inf
        moved = abs(np.log(slope.loss / before.loss))
        if slope.doubt != before.doubt:  # on Sobol nodes both are infinite
            moved += abs(np.log(before.doubt / slope.doubt))
        return float(moved * max(abs(1 / self._ratio - 1), _LEAST_CORRECTION))

    def _measure(self, state: Clusters, slope: Slope, trusted: bool) -> tuple[float, str]:
        if trusted:  # χ²/2 is close to KL, so only its sampling of the teachers' span is in doubt
            others = [half_chi_squared(each, state).loss for each in self._landscape.span_nodes[1:]]
            mean = Mean.of([slope.loss, *others])
            if mean.error <= _ERROR:
                return float(mean.value), slope.rule
        if self._landscape.sampled:
            return sampled_loss(state, self._landscape.span_nodes[0], _ERROR)
        rule, loss, _ = on_lattices(state, self._landscape.digits, 1)
        return float(loss.value), rule
