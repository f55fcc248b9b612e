asymptotic.limits:
  figures:
    asymptotic_limits:
      title: Asymptotic noise against exact noise and theory, at large N
      question: Can the simulator be trusted?
      caption: >-
        Asymptotic noise at N = 1e12. (a) The largest difference in m from lazy noise, over three
        macroscopic paths. (b) The energy to which the noise-only flow ages, extrapolated from t = 36.
      panels:
        path: {title: Against lazy noise, xlabel: time $t$, ylabel: largest difference, yscale: log, legend: center right}
        energy: {title: Threshold energy, xlabel: order $p$, ylabel: $H_0/N$}

asymptotic.ensembles:
  seconds: 25
  figures:
    asymptotic_against_lazy:
      title: Asymptotic noise against exact noise, at small N
      question: Can the simulator be trusted?
      caption: >-
        The share of runs that have recovered both spikes by each time, for SNRs 2, 1 at N = 207, the
        smallest at which asymptotic noise is the default at order 4. M is 0.5 N at p = 3 and 0.05 N^2
        at p = 4. Both noises get the same starts. The other runs are undecided at that time.
      panels:
        last: {xlabel: 'noise time $t/\sqrt{M}$', ylabel: share of runs, legend: outside}
