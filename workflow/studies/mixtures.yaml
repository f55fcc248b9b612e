mixtures.convergence:
  figures:
    mixture_convergence:
      caption: >-
        Mixtures, Figure 1. The best loss so far for (d, m, n) = (2, 3, 9). Short steps alone crawl,
        and Polyak steps converge. Seconds are calls times each method's mean cost; they depend on the
        machine and are not checked.
      panels:
        calls: {<<: &best {transpose: true, xscale: log, yscale: log}, xlabel: loss-and-gradient calls, ylabel: KL loss, legend: outside}
        seconds: {<<: *best, xlabel: seconds, legend: false}
    mixture_random_starts:
      caption: >-
        Mixtures, Figure 6. Random starts for (d, m, n) = (2, 3, 12), with the median and the 10% to
        90% band. After 200 EM steps, the accelerated variant updates the weights, and the paper's
        method freezes them.
      panels:
        starts: {xlabel: loss-and-gradient calls, ylabel: '$\log_{10}$ of the best loss', legend: lower left}

mixtures.epochs:
  figures:
    mixture_landscape:
      caption: >-
        Mixtures, Figure 2. Two students of weights 0.35 and 0.65 under one teacher at 0. Grey lines
        are the losses 1e-4, 1e-3, 0.01 and 0.05. Short steps fall into the tube, and Polyak steps
        move along it.
      panels:
        landscape: {xlabel: student mean $\mu_1$, ylabel: student mean $\mu_2$, xlim: [-1.25, 1.25], ylim: [-0.8, 0.8], legend: upper right}
    mixture_epochs:
      caption: >-
        Mixtures, Figure 4. Each epoch shrinks the distance by a steady factor, but needs more short
        steps than the last.
      panels:
        rate: {title: Contraction, xlabel: epoch, ylabel: ratio of distances, ylim: [0.65, 1]}
        steps: {title: Cost, xlabel: epoch, ylabel: short steps}

mixtures.identities:
  figures:
    mixture_spectrum:
      caption: >-
        Mixtures, Figure 3a. The Hessian at the optimum has rank md = 6, and the other 12 directions
        are flat. Values below 1e-16 are drawn there.
      panels:
        spectrum: {xlabel: index, ylabel: absolute eigenvalue, yscale: log, xticks: [1, 6, 12, 18], legend: lower left}

mixtures.growth:
  figures:
    mixture_growth:
      caption: >-
        Mixtures, Figure 3b. Along the ravine the loss, its gradient and the dispersion grow at orders
        4, 3 and 2. Across it the loss grows at order 2.
      panels:
        growth: {xlabel: distance from the optimum, ylabel: value, xscale: log, yscale: log, legend: outside, xticks: [0.002, 0.005, 0.01, 0.02], xticklabels: [0.002, 0.005, 0.01, 0.02]}

mixtures.mismatch:
  figures:
    mixture_floor:
      caption: >-
        Mixtures, Figure 5. Mismatched weights put a floor under the loss, which weight updates
        remove (runs stop at 1e-20). The best iterate lies well inside the core.
      panels:
        floor: {title: Floor, xlabel: mismatch $\Delta$, ylabel: best loss, xscale: log, yscale: log, legend: upper left}
        core: {title: Core, xlabel: mismatch $\Delta$, ylabel: dispersion $D$, xscale: log, yscale: log}

mixtures.integration:
  figures:
    mixture_integration:
      caption: >-
        Mixtures, Figure 7. The error of the loss against 50-digit arithmetic, for two teachers 4
        apart on the line. The textbook integrand cancels as the loss falls.
      panels:
        error: {xlabel: KL loss, ylabel: relative error, xscale: log, yscale: log, legend: outside}
