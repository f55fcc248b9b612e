# Over-parameterisation. At odd order an estimator that starts on the wrong side of every free spike
# waits for the noise to free it, long after t_end. Spare estimators make that rare.
sweeps:
  spare_estimators:
    dimension: 1e6
    order: 3
    snrs: [3, 2]
    weights: [[1, 1], [1, 1, 1], [1, 1, 1, 1], [1, 1, 1, 1, 1, 1]]
    samples: N^2
    t_end: 1e4
    seeds: 100
    tolerance: 1e-4
    noise_tolerance: 1e-3
