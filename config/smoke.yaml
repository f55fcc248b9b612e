# Every rule of the workflow in about a minute. With so few samples, most verdicts are inconclusive.
claims: true
effort: 0.01

runs:
  figure1: {dimension: 60, order: 3, snrs: [3, 2, 1], samples: 60, noise: stored, t_end: 20}
  figure2: {dimension: 60, order: 3, snrs: [2, 1, 0.1], samples: 60, noise: stored, t_end: 100}

sweeps:
  stored_against_lazy:
    {dimension: 40, order: 3, snrs: [3, 2, 1], samples: N, noise: stored, t_end: 5, seeds: 10}
