# Faults in the simulator that the claims table must notice. Each replaces the text `old`, which
# occurs once in `file` under src/multispike, in a temporary copy. `studies` are then run whole,
# so name cheap ones. A fault in kernels/ costs a compilation. docs/claims.md has the command.

- name: start-leans
  what: A start leans towards every spike by a quarter of a deviation.
  file: model/starts.py
  old: "    return orthonormalised(gaussian)"
  new: "    gaussian[:, :rank] += 0.25\n    return orthonormalised(gaussian)"
  studies: [tensor.concentration]

- name: start-too-wide
  what: A start's part off the spikes has half its degrees of freedom, so its correlations are too large.
  file: model/starts.py
  old: rng.chisquare(model.dimension - rank - extra)
  new: rng.chisquare((model.dimension - rank - extra) / 2)
  studies: [tensor.concentration]

- name: start-shares-a-draw
  what: The correlations of a start share one draw, though each alone is still normal.
  file: model/starts.py
  old: "    return orthonormalised(gaussian)"
  new: "    gaussian[:, :rank] = 0.6 * gaussian[:, :rank] + 0.8 * rng.standard_normal()\n    return orthonormalised(gaussian)"
  studies: [tensor.concentration]

- name: start-of-another-seed
  what: A run starts elsewhere than the start that its seed is said to have.
  file: simulation/problem.py
  old: starts.uniform_start(model, seed)
  new: starts.uniform_start(model, seed + 1)
  studies: [tensor.equations]

- name: constraint-off
  what: The flow's constraint term is 10% too small.
  file: kernels/flow.py
  old: fill_symmetric(mixing, columns, force, -1.0)
  new: fill_symmetric(mixing, columns, force, -0.9)
  studies: [tensor.equations]

- name: drift-too-weak
  what: The signal's drift has the factor p − 1 for p.
  file: model/spiked.py
  old: self.order * np.outer(self.snrs, self.weights)
  new: (self.order - 1) * np.outer(self.snrs, self.weights)
  studies: [tensor.equations, tensor.matrix_case, tensor.hitting_times]

- name: noise-too-strong
  what: Every kind of noise is 10% too strong.
  file: model/objective.py
  old: np.array(model.weights) / scale
  new: 1.1 * np.array(model.weights) / scale
  studies: [tensor.equations, tensor.matrix_case, tensor.noise_generator, lazy.limits]

- name: lazy-gradients-too-long
  what: The part of a lazy gradient that opens a new axis is 2% too long.
  file: noise/protocol.py
  old: math.sqrt(rng.chisquare(self.dimension - rows))
  new: 1.02 * math.sqrt(rng.chisquare(self.dimension - rows))
  studies: [lazy.limits, tensor.matrix_case]

- name: temperature-doubled
  what: Langevin dynamics runs at twice its temperature.
  file: methods/langevin.py
  old: temperature=float(temperature),
  new: temperature=2.0 * temperature,
  studies: [tensor.matrix_case, tensor.threshold_constants]

- name: temperature-zero
  what: Langevin dynamics runs without its Brownian motion.
  file: methods/langevin.py
  old: temperature=float(temperature),
  new: temperature=0.0,
  studies: [tensor.matrix_case, tensor.threshold_constants]

- name: euler-temperature-doubled
  what: The Euler steps of Langevin dynamics have twice the temperature.
  file: methods/descents.py
  old: math.sqrt(2 * self._temperature
  new: math.sqrt(4 * self._temperature
  studies: [tensor.matrix_case]

- name: sgd-variance-doubled
  what: The noise of online SGD has twice its variance.
  file: methods/catalogue.py
  old: math.sqrt(course.model.samples) / math.sqrt(self.batch)
  new: math.sqrt(2 * course.model.samples) / math.sqrt(self.batch)
  studies: [tensor.threshold_constants]

- name: asymptotic-memory-halved
  what: The memory term of asymptotic noise is halved.
  file: noise/asymptotic.py
  old: length, 1.0 * order * dimension)
  new: length, 0.5 * order * dimension)
  studies: [asymptotic.limits]

- name: asymptotic-draws-removed
  what: Asymptotic noise has no random part along the spikes.
  file: noise/asymptotic.py
  old: = math.sqrt(self.order) * normals
  new: = 0 * normals
  studies: [asymptotic.limits]

- name: polyak-halved
  what: The mixtures' Polyak step is halved.
  file: mixtures/descent.py
  old: min(method.polyak_factor * polyak, cap)
  new: min(method.polyak_factor * polyak / 2, cap)
  studies: [mixtures.landscape, mixtures.epochs]

- name: mixture-gradient-off
  what: One term of the mixture loss's gradient is 1% too small.
  file: mixtures/divergence.py
  old: moment - pull[:, None] * state.means
  new: moment - 0.99 * pull[:, None] * state.means
  studies: [mixtures.spectrum]
