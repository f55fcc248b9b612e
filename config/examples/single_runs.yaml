# One seed, so one start, under three kinds of noise; and a run far beyond any stored tensor.
runs:
  lazy: {dimension: 300, order: 3, snrs: [3, 2, 1], samples: 10 N, t_end: 40}
  stored: {dimension: 300, order: 3, snrs: [3, 2, 1], samples: 10 N, t_end: 40, noise: stored}
  noiseless: {dimension: 300, order: 3, snrs: [3, 2, 1], samples: 10 N, t_end: 40, noise: none}
  huge: {dimension: 1e12, order: 3, snrs: [3, 2, 1], samples: N^1.5}
