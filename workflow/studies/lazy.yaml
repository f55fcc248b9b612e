lazy.completion:
  seconds: 10
  figures:
    lazy_completion:
      title: A lazy path against its completed tensor
      question: Can the simulator be trusted?
      caption: >-
        A lazy path against a tight solve on its completed tensor, at N = M = 60, p = 3 and r = 3.
        The largest error in the correlations falls with the noise tolerance (95% intervals). The
        planted fault makes the lazy gradients 5% too large.
      panels:
        error: {xlabel: 'noise tolerance $\epsilon$', ylabel: 'mean of $\log_{10}$ error', xscale: log, legend: center left}

lazy.law:
  seconds: 28
  figures:
    lazy_law:
      title: Lazy noise against an independent dense solver
      question: Can the simulator be trusted?
      caption: >-
        The law of the risk at t = 1 under lazy noise, against an independent dense solver. At
        N = 5 the explored subspace fills the whole space.
      panels:
        p3_n5: {<<: &risk {xlabel: risk $R/N$, ylim: [0, 1], legend: false}, title: "$p$ = 3, $N$ = 5", ylabel: distribution function, legend: outside}
        p2_n60: {<<: *risk, title: "$p$ = 2, $N$ = 60"}
        p3_n30: {<<: *risk, title: "$p$ = 3, $N$ = 30", ylabel: distribution function}
        p4_n12: {<<: *risk, title: "$p$ = 4, $N$ = 12"}

lazy.limits:
  figures:
    lazy_limits:
      title: Lazy noise meets known limits
      question: Can the simulator be trusted?
      caption: >-
        Single lazy paths at N = 1e12 reproduce known limits. (a) The noise-only flow at p = 3 ages
        towards the threshold energy. (b) The overlap of Baik, Ben Arous and Péché at p = 2.
      panels:
        energy: {title: Threshold energy, xlabel: time $t$, ylabel: $H_0/N$, xscale: log}
        overlap: {title: Spectral transition, xlabel: $M\lambda^2$, ylabel: $m^2$, xscale: log, xticks: [0.25, 0.5, 1, 2, 4, 8], xticklabels: [0.25, 0.5, 1, 2, 4, 8]}

lazy.stored_against_lazy:
  seconds: 12
  sweep: stored_against_lazy
  figures:
    stored_against_lazy:
      title: Ensembles on stored and on lazy noise
      question: Can the simulator be trusted?
      caption: >-
        The number of spikes recovered at M = N, for p = 3 and SNRs 3, 2, 1: on stored tensors, on
        lazy noise from the same starts, and at the loose tolerances that the large ensembles use.
        The second panel counts the pairs that are recovered but not predicted, or the reverse.
      panels:
        count: {xlabel: spikes recovered, ylabel: share of runs, xticks: [0, 1, 2, 3, 4], xticklabels: [0, 1, 2, 3, undecided], ylim: [0, 1], legend: false}
        departures: {xlabel: pairs that depart from the greedy selection, ylabel: distribution function, ylim: [0, 1], legend: lower right}
