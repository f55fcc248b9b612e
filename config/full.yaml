# The artifact with large ensembles, for a GPU and many cores. It writes to output/full/.
claims: true
seed: 0

runs:
  figure1:
    dimension: 1000
    order: 3
    snrs: [3, 2, 1]
    samples: 1000
    noise: stored
    t_end: 100
    seed: 7
    tolerance: 1e-8
    noise_tolerance: 1e-6
  figure2:
    dimension: 1000
    order: 3
    snrs: [2, 1, 0.1]
    samples: 1000
    noise: stored
    t_end: 5000
    seed: 7
    tolerance: 1e-8
    noise_tolerance: 1e-6

sweeps:
  sample_complexity:
    dimension: [1e3, 1e5, 1e7, 1e9]
    order: [3, 4]
    snrs: [3, 2, 1]
    samples: [0.3 N^(p-2), 3 N^(p-2), 30 N^(p-2), 300 N^(p-2)]
    starts: complete
    seeds: 14400
    block: 900
    tolerance: 1e-4
    noise_tolerance: 1e-3
  stored_against_lazy:
    dimension: [1000, 2000, 4000]
    order: 3
    snrs: [3, 2, 1]
    samples: N
    noise: stored
    t_end: 30
    seeds: 130
    block: 130
