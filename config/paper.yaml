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
    dimension: 100
    order: 3
    snrs: [3, 2, 1]
    samples: N
    noise: stored
    t_end: 8
    seeds: 900
    block: 450
