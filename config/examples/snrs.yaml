# How weak can the second spike be, with and without noise?
sweeps:
  second_spike:
    dimension: 1e4
    order: 3
    snrs: [[2, 2], [2, 1], [2, 0.5], [2, 0.25]]
    samples: 10 N
    noise: [lazy, none]
    t_end: 1000
    seeds: 50
