# The artifact. README.md in this folder explains every key.
claims: true
seed: 0

# `snakemake figure_seeds` finds these seeds. The tolerances are tight because a late transition
# magnifies errors, and every device must draw the same figure.
runs:
  figure1:
    dimension: 1000
    order: 3
    snrs: [3, 2, 1]
    samples: 1000
    noise: stored
    t_end: 100
    seed: 5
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
    order: 3
    snrs: [3, 2, 1]
    samples: [0.03 N, 0.3 N, 3 N, 30 N, 300 N]
    starts: complete
    seeds: 1000
    block: 1000
    tolerance: 1e-4
    noise_tolerance: 1e-3
  stored_against_lazy:
    dimension: 200
    order: 3
    snrs: [3, 2, 1]
    samples: N
    noise: stored
    t_end: 15
    seeds: 300
    block: 150
