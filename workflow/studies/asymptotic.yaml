asymptotic.limits:
  figures:
    asymptotic_limits:
      caption: >-
        Asymptotic noise at N = 1e12. (a) The largest difference in m from lazy noise, over three
        macroscopic paths. (b) The energy to which the noise-only flow ages, extrapolated from t = 36.
      panels:
        path: {title: Against lazy noise, xlabel: time $t$, ylabel: largest difference, yscale: log, legend: center right}
        energy: {title: Threshold energy, xlabel: order $p$, ylabel: $H_0/N$}

asymptotic.ensembles:
  seconds: 25
  parts: 2
  figures:
    asymptotic_against_lazy:
      caption: >-
        The share of runs that have recovered both spikes by each time, at N = 1000, the smallest
        that asymptotic noise serves, for SNRs 2, 1 and M = N^(p-2). Both noises get the same starts.
        The other runs are undecided at that time.
      panels:
        last: {xlabel: 'noise time $t/\sqrt{M}$', ylabel: share of runs, xscale: log, ylim: [0, 1], legend: upper left}
