tensor.thresholds:
  figures:
    threshold_map:
      caption: >-
        The share of runs that reach m = 1/2 within a fixed budget, for one spike at p = 3, with 95%
        bands. Grey lines are the runs that were still moving when the budget ended. Runs start with
        m of at least half of N^(-1/2). The flow, Langevin dynamics and SGD get the time N^(1/2), the
        last two in steps of 0.4; Langevin has T = M^(-1/2), and power iteration gets 50 iterations.
        (f) The M at which half of the runs recover.
      panels:
        flow: {<<: &share {xlabel: $M/N$, xscale: log, ylim: [0, 1.03], legend: center right}, title: Gradient flow, ylabel: share of runs}
        langevin: {<<: *share, title: Langevin dynamics}
        sgd: {<<: *share, title: Online SGD}
        power: {<<: *share, title: Power iteration, ylabel: share of runs}
        unfolding: {<<: *share, title: Unfolding, xlabel: '$M/\sqrt{N}$', legend: lower right, xticks: [0.6, 1.2, 2.4], xticklabels: [0.6, 1.2, 2.4]}
        map: {title: Thresholds, xlabel: dimension $N$, ylabel: '$\log_{10} M$', xscale: log, ylim: [0, 17], legend: upper left}
