# How many samples do two spikes need at order 4?
sweeps:
  quartic:
    dimension: [1e3, 1e6]
    order: 4
    snrs: [2, 1]
    samples: [N^2, 10 N^2, 100 N^2, 1000 N^2]
    seeds: 50
    tolerance: 1e-4
    noise_tolerance: 1e-3
