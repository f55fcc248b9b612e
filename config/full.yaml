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
    dimension: [1e4, 1e6, 1e8, 1e10]
    order: 4
    snrs: [3, 2, 1]
    samples: [1e-5 N^2, 3e-4 N^2, 0.003 N^2, 0.01 N^2, 0.05 N^2, 0.5 N^2, 50 N^2]
    noise: asymptotic
    seeds: 700
    block: 350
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
