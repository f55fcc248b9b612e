"""Fitting n Gaussians to a known mixture of m ≤ n, all with identity covariance.

docs/mixtures.md says which definitions are inferred from the paper's proofs and which are ours.
"""

from multispike.mixtures.clusters import Clusters, clusters
from multispike.mixtures.descent import descend, descend_from_random_start
from multispike.mixtures.evaluation import Evaluation, Hessian, hessian, loss_and_gradient
from multispike.mixtures.mixture import Mixture
from multispike.mixtures.ravine import Location, locate
from multispike.mixtures.record import Descent, Ending

__all__ = [
    "Clusters",
    "Descent",
    "Ending",
    "Evaluation",
    "Hessian",
    "Location",
    "Mixture",
    "clusters",
    "descend",
    "descend_from_random_start",
    "hessian",
    "locate",
    "loss_and_gradient",
]
