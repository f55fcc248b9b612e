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
  stored_against_lazy:
    dimension: [1000, 2000, 4000]
    order: 3
    snrs: [3, 2, 1]
    samples: N
    noise: stored
    t_end: 30
    seeds: 130
    block: 130
