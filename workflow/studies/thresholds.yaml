tensor.thresholds:
  seconds: 165
  parts: 6
  figures:
    threshold_map:
      caption: >-
        The share of runs that reach m = 1/2 within a fixed budget, for one spike at p = 3, with 95%
        bands. Grey lines are the runs that were still moving when the budget ended. Runs start with
        m of at least half of N^(-1/2). The flow, Langevin dynamics and SGD get the time N^(1/2), the
        last two in steps of 0.4; Langevin has T = M^(-1/2), and power iteration gets 50 iterations.
        (f) The M at which half of the runs recover.
      panels:
        flow: {<<: &share {xlabel: $M/N$, xscale: log, ylim: [0, 1.7], yticks: [0, 0.5, 1], legend: upper left}, title: Gradient flow, ylabel: share of runs}
        langevin: {<<: *share, title: Langevin dynamics}
        sgd: {<<: *share, title: Online SGD}
        power: {<<: *share, title: Power iteration, ylabel: share of runs, xticks: [0.015, 0.03, 0.06], xticklabels: [0.015, 0.03, 0.06]}
        unfolding: {<<: *share, title: Unfolding, xlabel: '$M/\sqrt{N}$', xticks: [0.6, 1.2, 2.4], xticklabels: [0.6, 1.2, 2.4]}
        map: {title: Thresholds, xlabel: dimension $N$, ylabel: '$\log_{10} M$', xscale: log, ylim: [0, 19], legend: upper left}
