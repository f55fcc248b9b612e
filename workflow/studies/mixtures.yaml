mixtures.spectrum:
  figures:
    mixture_spectrum:
      title: Surplus students make the Hessian flat
      question: Do the proofs' steps hold?
      caption: >-
        The Hessian of the mixture loss for (d, m, n) = (2, 3, 9). At the optimum it has rank md = 6,
        and the other 12 directions are flat. Values below 1e-16 are drawn there.
      panels:
        spectrum: {xlabel: index, ylabel: absolute eigenvalue, yscale: log, xticks: [1, 6, 12, 18], legend: lower left}

mixtures.growth:
  figures:
    mixture_growth:
      title: The mixture loss grows at fourth order along the ravine
      question: Do the proofs' steps hold?
      caption: >-
        Along the ravine, the mixture loss, its gradient and the dispersion grow at orders 4, 3 and 2;
        each point is the least of four directions. Across it the loss grows at order 2. Lines have
        the stated slopes, and pass through the first point.
      panels:
        loss: {<<: &growth {xlabel: 'distance $\|\mu - \mu^*\|$', xscale: log, yscale: log, xticks: [0.002, 0.005, 0.01, 0.02], xticklabels: [0.002, 0.005, 0.01, 0.02]}, title: Loss, ylabel: KL loss $L$, ylim: [1.0e-18, 1.0e-4], legend: lower right}
        gradient: {<<: *growth, title: Gradient, ylabel: 'gradient norm $\|g\|$', ylim: [1.0e-14, 1.0e-2], legend: lower right}
        dispersion: {<<: *growth, title: Dispersion, ylabel: dispersion $D$}

mixtures.perturbation:
  figures:
    mixture_perturbation:
      title: What rebalancing a mixture's weights changes
      question: Do the proofs' steps hold?
      caption: >-
        Rebalancing a mixture's weights changes the loss, its gradient and its Hessian by order Δ.
        The line is the proof's bound on the loss, 2Δ over the teacher's smallest weight.
      panels:
        change: {xlabel: mismatch $\Delta$, ylabel: size of the change, xscale: log, yscale: log}

mixtures.floor:
  figures:
    mixture_floor:
      title: Mismatched weights put a floor under the loss
      question: How do over-parameterised mixtures converge?
      caption: >-
        Mismatched weights put a floor under the mixture loss, which weight updates remove (runs stop
        at 1e-20). The best iterate lies well inside the core.
      panels:
        floor: {title: Floor, xlabel: mismatch $\Delta$, ylabel: best loss, xscale: log, yscale: log, legend: upper left}
        core: {title: Core, xlabel: mismatch $\Delta$, ylabel: dispersion $D$, xscale: log, yscale: log}

mixtures.annulus:
  figures:
    mixture_annulus:
      title: Outside the core, mismatched weights barely move a step
      question: Do the proofs' steps hold?
      caption: >-
        What mismatched weights change at the edge of the core: the gradient, over the rebalanced
        gradient, and the Polyak step, over the distance to the optimum. (a) Both fall like
        κ^(-3/2). (b) At κ = 100, neither grows towards the optimum.
      panels:
        kappa: {title: Wider cores, xlabel: core constant $\kappa$, ylabel: relative change, xscale: log, yscale: log}
        radius: {title: Nearer the optimum, xlabel: 'distance $\|y - \mu^*\|$', ylabel: relative change, xscale: log, yscale: log, xticks: [0.001, 0.002, 0.005], xticklabels: [0.001, 0.002, 0.005], ylim: [1.0e-6, 1.0e-3], legend: false}

mixtures.landscape:
  figures:
    mixture_landscape:
      title: Short steps fall into the ravine, and Polyak steps follow it
      question: How do over-parameterised mixtures converge?
      caption: >-
        Two students of weights 0.35 and 0.65 under one teacher at 0. Grey lines are the losses 1e-4,
        1e-3, 0.01 and 0.05. Short steps (dots) fall towards the ravine, and Polyak steps (arrows)
        move along it.
      panels:
        landscape: {xlabel: student mean $\mu_1$, ylabel: student mean $\mu_2$, xlim: [-0.1, 1.2], ylim: [-0.55, 0.1], legend: lower left}

mixtures.epochs:
  figures:
    mixture_epochs:
      title: Each epoch shrinks the distance by a steady factor
      question: Do the proofs' steps hold?
      caption: >-
        The epochs of the mixture proofs, with the true tube and a mismatch of 1e-14, until the core.
        Each shrinks the distance by a steady factor, but they need more and more short steps.
      panels:
        rate: {title: Contraction, xlabel: epoch, ylabel: ratio of distances, ylim: [0.7, 1]}
        steps: {title: Cost, xlabel: epoch, ylabel: short steps}

mixtures.convergence:
  figures:
    mixture_convergence:
      title: Polyak steps converge where gradient descent and EM crawl
      question: How do over-parameterised mixtures converge?
      caption: >-
        The best mixture loss so far for (d, m, n) = (2, 3, 9). Short steps alone crawl, and Polyak
        steps converge. Seconds are calls times each method's mean cost; they depend on the machine
        and are not checked.
      panels:
        calls: {<<: &best {transpose: true, xscale: log, yscale: log}, xlabel: loss-and-gradient calls, ylabel: KL loss, legend: outside}
        seconds: {<<: *best, xlabel: seconds, legend: false}

mixtures.random_starts:
  seconds: 30
  figures:
    mixture_random_starts:
      title: Mixtures converge from random starts if the weights move
      question: How do over-parameterised mixtures converge?
      caption: >-
        Random starts for a mixture with (d, m, n) = (2, 3, 12), with the median and the 10% to 90%
        band. After 200 EM steps, our accelerated variant goes on updating the weights. With frozen
        weights the loss stops at the floor that the proofs allow for.
      panels:
        starts: {xlabel: loss-and-gradient calls, ylabel: '$\log_{10}$ of the best loss', legend: center right}

mixtures.integration:
  figures:
    mixture_integration:
      title: The mixture loss keeps its digits down to 1e-20
      question: Can the simulator be trusted?
      caption: >-
        The error of the mixture loss against 50-digit arithmetic, for two teachers 4 apart on the
        line. The textbook integrand cancels as the loss falls.
      panels:
        error: {xlabel: KL loss, ylabel: relative error, xscale: log, yscale: log, legend: outside}
