"""What a fit returns."""

import textwrap
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from multispike.files import storage
from multispike.support.arrays import Array
from multispike.support.resources import require_memory

_FAR_FROM_SYMMETRIC = 0.1
_VERDICTS = {"significant": "above the noise", "noise": "within the noise", "unknown": "not judged"}
_SOURCES = {
    "residual": "from the residual",
    "noise": "from the noise given",
    "stack": "from the scatter of the observations",
    "held out": "from held-out observations, or more along louder spikes",
    "null": "from the null tensors",
    "assumed": "for Gaussian noise, which was assumed and not checked",
}
# Format version 1 fitted orthogonal spikes, and checked neither the noise nor the symmetry.
_VERSION_1: dict[str, Any] = {
    "orthogonal": True,
    "floor_source": "assumed",
    "noise": None,
    "asymmetry": None,
    "omitted": 0,
    "doubt": "",
}


@dataclass(frozen=True, eq=False)
class Fit:
    """What `fit` found: T ≈ Σⱼ weights[j]·spikes[:, j]^⊗p, with the largest weight first.

    `summary()` puts it in words, and `ms.load` opens what `save(path)` writes.

    Attributes
    ----------
    spikes, weights, rank
        Unit columns of shape (N, r), their r weights, and r. At odd order weights are positive.
    standard_errors
        Of the weights, from a stack of ten or more observations; otherwise None. Infinite for a
        weight that the fit does not determine.
    significant, verdicts
        For each spike, whether it is stronger than noise could make it; and as a word:
        "significant", "noise", or "unknown" where there is a doubt.
    doubt
        What is not known, and the remedy; or "". With a doubt the tensor may hold more spikes than
        are significant, even at rank 0.
    noise_floor
        The weight that a spike must exceed. Where each has its own floor, the lowest of them.
    floor_source
        "residual", "noise" or "null" for a single tensor or those arguments. For a stack, "stack"
        if its noise is even, and otherwise "held out". "assumed" in a file of format version 1.
    noise
        The residual's standard deviation, in the units of `noise=`. None if nothing is left of it.
    omitted
        How many further significant spikes were found, beyond the rank given.
    residual
        The share of the symmetric part's Frobenius norm that the returned spikes leave.
    asymmetry
        The share of the tensor's norm outside its symmetric part.
    converged, iterations
        Of the final polish.
    order, orthogonal, seed, device
        How the fit was made.
    provenance
        The versions that made a loaded fit.
    """

    spikes: Array
    weights: Array
    noise_floor: float
    residual: float
    converged: bool
    iterations: int
    order: int
    seed: int
    device: str
    orthogonal: bool
    floor_source: str
    noise: float | None
    asymmetry: float | None
    omitted: int
    doubt: str
    significant: Array
    standard_errors: Array | None = None
    provenance: dict[str, Any] = field(default_factory=dict)

    @property
    def rank(self) -> int:
        return len(self.weights)

    @property
    def verdicts(self) -> Array:
        """For each spike, "significant", "noise" or "unknown"."""
        return np.where(self.significant, "significant", "unknown" if self.doubt else "noise")

    def reconstruct(self) -> Array:
        """The dense tensor Σⱼ weights[j]·spikes[:, j]^⊗p, over all the spikes."""
        size, terms = len(self.spikes), self.weights[None]
        needed = 8 * (size + 2 * self.rank) * size ** (self.order - 1)
        require_memory("rebuilding the tensor", needed, "work with spikes and weights instead")
        for _ in range(self.order - 1):
            terms = terms[..., None, :] * self.spikes
        return terms[0] @ self.spikes.T

    def summary(self) -> str:
        """The weights against the noise floor, and whether to trust them, as a few lines."""
        ending = "converged after" if self.converged else "NOT converged within"
        lines = [
            f"order {self.order}, dimension {len(self.spikes)}: {ending} "
            f"{self.iterations} iterations on {self.device}",
            "spike        weight" + ("" if self.standard_errors is None else "  standard error"),
        ]
        for spike, (weight, verdict) in enumerate(zip(self.weights, self.verdicts, strict=True)):
            error = "" if self.standard_errors is None else f"{self.standard_errors[spike]:16.3g}"
            lines.append(f"{spike:5}  {weight:12.6g}{error}  {_VERDICTS[verdict]}")
        if not self.rank:
            found = "whether it has spikes is not known" if self.doubt else "no spike was found"
            lines = [f"order {self.order}, dimension {len(self.spikes)}: {found}"]
        lines.append(
            f"noise floor {self.noise_floor:.4g} {_SOURCES[self.floor_source]}, "
            f"relative residual {self.residual:.4g}"
        )
        return "\n".join(lines + [textwrap.fill(note, 100) for note in self._notes()])

    def _notes(self) -> list[str]:
        unknown = "There may be more" if self.significant.any() else "Significance is not known"
        notes = [f"{unknown}, because {self.doubt}."] if self.doubt else []
        if self.omitted:
            notes.append(
                f"The rank is too small: at least {self.rank + self.omitted} spikes are "
                "significant. Raise the rank, or omit it."
            )
        if (self.asymmetry or 0) > _FAR_FROM_SYMMETRIC:
            stack = f" If it is a stack, give order={self.order - 1}." if self.order > 3 else ""
            notes.append(
                f"The tensor is far from symmetric: {self.asymmetry:.0%} of its norm lies outside "
                f"its symmetric part, and only that part was fitted.{stack}"
            )
        return notes

    def save(self, path: storage.Location) -> None:
        """Write an .npz file, whose `spikes` and `weights` `numpy.load` can read too."""
        storage.save(path, "fit", asdict(self))

    @classmethod
    def restore(cls, fields: dict[str, Any]) -> "Fit":
        fields = fields if _VERSION_1.keys() & fields.keys() else fields | _VERSION_1
        # A file without `significant` has one floor for all its spikes, and a doubt voids them all.
        above = (np.abs(fields["weights"]) > fields["noise_floor"]) & (not fields["doubt"])
        return cls(**{"significant": above} | fields)
