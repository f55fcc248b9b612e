# What do the shares become as N grows, at M = c N? The limit law says so in seconds, for the flow
# and for Langevin dynamics. The sweep simulates the flow at the same points, to compare.
limits:
  predicted:
    <<: &model
      dimension: 1e6
      order: 3
      snrs: [3, 2]
      samples: [0.003 N, 0.01 N, 0.03 N, 0.1 N, 0.3 N, N]
      t_end: 3 M^(1/2)
    temperature: [0, M^(-1/2)]
    draws: 4000
sweeps:
  simulated:
    <<: *model
    seeds: 100
