tensor.thresholds:
  seconds: 30
  figures:
    threshold_map:
      title: Four local methods need M ~ N samples, and unfolding needs √N
      question: How many samples are needed?
      caption: >-
        The share of runs that reach m = 1/2 within a fixed budget, for one spike at p = 3, with 95%
        bands. Grey lines are the runs that were still moving when the budget ended. Runs start with
        m of at least half of N^(-1/2). The flow, Langevin dynamics and SGD get the time N^(1/2).
        Langevin dynamics has T = M^(-1/2), its own steps and asymptotic noise. All N share their seeds,
        which for it give nearly the same run at every N. SGD takes steps of 0.4,
        each on a fresh batch of 0.4·M/N^(1/2) observations. That may be a fraction, since a batch only
        scales the noise. Power iteration gets 50 iterations. Unfolding forms no tensor: it samples an
        exact bidiagonal model of the unfolded matrix. (f) The M at which half of the runs recover.
      panels:
        flow: {<<: &share {xlabel: $M/N$, xscale: log, ylim: [-0.03, 1.03], legend: false}, title: Gradient flow, ylabel: share of runs}
        langevin: {<<: *share, title: Langevin dynamics, ylabel: share of runs}
        sgd: {<<: *share, title: Online SGD, ylabel: share of runs}
        power: {<<: *share, title: Power iteration, ylabel: share of runs, xticks: [0.015, 0.03, 0.06], xticklabels: [0.015, 0.03, 0.06]}
        unfolding: {<<: *share, title: Unfolding, ylabel: share of runs, xlabel: '$M/\sqrt{N}$', xticks: [0.6, 1.2, 2.4], xticklabels: [0.6, 1.2, 2.4]}
        map: {title: Thresholds, xlabel: dimension $N$, ylabel: '$\log_{10} M$', xscale: log, ylim: [0, 22], yticks: [0, 4, 8, 12], legend: upper left}

tensor.threshold_constants:
  seconds: 14
  figures: {}
