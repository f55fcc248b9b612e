# Each study under multispike.paper.claims, in the order of the claims table, with its figures.
# Panels take Matplotlib's axis settings; see multispike.plots.sheets.

tensor.equations:
  figures:
    equations:
      caption: >-
        Lemmas 3.5 and 3.6. (a) The drift of the correlations against the full gradient, at five
        random points for each p from 2 to 5. (b) Forced solutions stay on their side of the bound.
      panels:
        drift: {title: Lemma 3.5, xlabel: case, ylabel: largest difference, yscale: log, legend: center right, xticks: [1, 5, 10, 15, 20]}
        comparison: {title: Lemma 3.6, xlabel: time $t$, ylabel: $f(t)$}

tensor.concentration:
  figures:
    concentration:
      caption: >-
        Correlations of uniform starts from the full sampler, for N = 400, p = 3 and SNRs 3, 2, 1,
        against their exact laws and the paper's bounds. Condition 1 is shown with upper limit 4.
      panels:
        tail: {title: Lemma A.1, xlabel: $t$, ylabel: '$P(\sqrt{N}\,|m| > t)$', yscale: log}
        ball: {title: Lemma A.2, xlabel: $t$, ylabel: '$P(\sqrt{N}\,|m| < t)$', xscale: log, yscale: log}
        one: {title: Condition 1, xlabel: 'lower limit $\gamma_2$', ylabel: probability, xscale: log, legend: center left}
        two: {title: "Lemma A.3, Condition 2", xlabel: relative width $t$, ylabel: probability of a near-tie, xscale: log, yscale: log}

tensor.generator:
  figures:
    noise_generator:
      caption: >-
        The noise does not grow with N, at p = 3. (a) Time derivatives of the correlations along
        the noise-only flow. (b) The largest energy and gradient met on a path.
      panels:
        variance: {title: Condition 0, xlabel: dimension $N$, ylabel: 'variance of $\sqrt{N}\,L_0^k m_{ij}/\lambda_j^k$', xscale: log, yscale: log, legend: outside}
        size: {title: Lemma 3.2, xlabel: dimension $N$, ylabel: 'largest value over $\sum\lambda_i$', xscale: log, ylim: [0, 2], legend: lower center}

tensor.noise_flow:
  figures:
    noise_flow:
      caption: >-
        The noise-only flow to t = 3, with one stored tensor per sample. (a) The tail of the largest
        speed of a correlation is free of N. (b) At N = 40 the end point is still uniform.
      panels:
        peak: {title: Lemma A.4, xlabel: $\gamma$, ylabel: '$P(\sup_t \sqrt{N}\,|L_0 m_{11}| > \gamma)$'}
        law: {title: Lemma A.5, xlabel: $x$, ylabel: '$P(\sqrt{N}\,m_{11} \leq x)$'}

tensor.hitting:
  figures:
    hitting_times:
      caption: >-
        Early growth, for SNRs 3, 2, 1 and M = 100 N^(p-1). (a) The winner of one run at p = 3 and
        N = 1e8, between the envelopes of (4.3). (b) The first hitting time grows like N^((p-2)/2).
      panels:
        envelope: {title: Envelopes, xlabel: time over the predicted hitting time, ylabel: '$\sqrt{N}\,m$', yscale: log}
        time: {title: Hitting times, xlabel: dimension $N$, ylabel: 'mean of $\log_{10} T$', xscale: log}

tensor.elimination:
  figures:
    elimination:
      caption: >-
        Sequential elimination on the noiseless flow (Section 1.5). (a) The winner's size when the
        first entry of its row or column turns down. (b) How far the other entries fall back.
      panels:
        turn: {title: Elimination threshold, xlabel: dimension $N$, ylabel: 'mean of $\log_{10} m$', xscale: log}
        dip: {title: Dip of the rest, xlabel: dimension $N$, ylabel: 'mean of $\log_{10}$ dip', xscale: log}

tensor.recovery:
  figures:
    recovery:
      caption: >-
        Recovery at M = 100 N^(p-1), for SNRs 3, 2, 1. (a) The pairs and their order approach the
        greedy selection as N grows. (b) At p = 3 the selection often has fewer than three pairs.
      panels:
        agreement: {title: Theorem 1.6, xlabel: dimension $N$, ylabel: share in the greedy order, xscale: log, legend: lower right}
        pairs: {title: Odd order, xlabel: number of pairs, ylabel: share of starts, xticks: [1, 2, 3], ylim: [0, 1], legend: upper left}

tensor.separation:
  figures:
    separation:
      caption: >-
        (a) Separated SNRs give the identity permutation, but at odd p only from a positive diagonal.
        (b) At p = 2, equal SNRs recover the span of the spikes once M passes the spectral threshold.
      panels:
        identity: {title: Remark 2.8, xlabel: '$\lambda_i/\lambda_{i+1}$', ylabel: share of identity permutations, xscale: log, legend: outside}
        subspace: {title: Remark 1.8, xlabel: samples $M$, ylabel: smallest singular value of $m$, xscale: log}

tensor.sample_complexity:
  sweep: sample_complexity
  figures:
    sample_complexity:
      caption: >-
        Recovery probability against M, with 95% bands, for SNRs 3, 2, 1 and starts whose greedy
        selection is complete and due before 10 N^((p-2)/2). Runs end at the default horizon, and one
        that it cuts short counts as not recovered. The curves collapse in M/N^(p-2), for all spikes
        as for the first. That is numerical evidence, not proof.
      panels:
        first_found_3: {<<: &cubic {xlabel: $M/N$, xscale: log, ylim: [0, 1.03], legend: false}, title: "First pair, $p$ = 3", ylabel: share of runs, legend: lower right}
        all_found_3: {<<: *cubic, title: "Every spike, $p$ = 3"}
        as_predicted_3: {<<: *cubic, title: "Greedy selection, $p$ = 3"}
        first_found_4: {<<: *cubic, xlabel: $M/N^2$, title: "First pair, $p$ = 4", ylabel: share of runs}
        all_found_4: {<<: *cubic, xlabel: $M/N^2$, title: "Every spike, $p$ = 4"}
        as_predicted_4: {<<: *cubic, xlabel: $M/N^2$, title: "Greedy selection, $p$ = 4"}

lazy.completion:
  figures:
    lazy_completion:
      caption: >-
        A lazy path against a tight solve on its completed tensor, at N = M = 100, p = 3 and r = 3.
        The largest error in the correlations falls with the noise tolerance.
      panels:
        error: {xlabel: 'noise tolerance $\epsilon$', ylabel: 'mean of $\log_{10}$ error', xscale: log, legend: lower right}

lazy.law:
  figures:
    lazy_law:
      caption: >-
        The law of the risk at t = 1 under lazy noise, against an independent dense solver. In the
        top row the explored subspace fills the whole space.
      panels:
        p2_n5: {<<: &risk {xlabel: risk $R/N$, legend: false}, title: "$p$ = 2, $N$ = 5", ylabel: distribution function, legend: outside}
        p3_n5: {<<: *risk, title: "$p$ = 3, $N$ = 5"}
        p4_n4: {<<: *risk, title: "$p$ = 4, $N$ = 4"}
        p2_n60: {<<: *risk, title: "$p$ = 2, $N$ = 60", ylabel: distribution function}
        p3_n30: {<<: *risk, title: "$p$ = 3, $N$ = 30"}
        p4_n12: {<<: *risk, title: "$p$ = 4, $N$ = 12"}

lazy.limits:
  figures:
    lazy_limits:
      caption: >-
        Single lazy paths at N = 1e12 reproduce known limits. (a) The noise-only flow at p = 3 ages
        towards the threshold energy. (b) The overlap of Baik, Ben Arous and Péché at p = 2.
      panels:
        energy: {title: Threshold energy, xlabel: time $t$, ylabel: $H_0/N$, xscale: log}
        overlap: {title: Spectral transition, xlabel: $M\lambda^2$, ylabel: $m^2$, xscale: log, xticks: [0.25, 0.5, 1, 2, 4, 8], xticklabels: [0.25, 0.5, 1, 2, 4, 8]}

lazy.ensembles:
  sweep: stored_against_lazy
  figures:
    stored_against_lazy:
      caption: >-
        The number of spikes recovered at M = N, for p = 3 and SNRs 3, 2, 1: on stored tensors, on
        lazy noise from the same starts, and at the loose tolerances that the large ensembles use.
        Dividing M by 100 is the planted fault.
      panels:
        count: {xlabel: spikes recovered, ylabel: share of runs, xticks: [0, 1, 2, 3], ylim: [-0.02, 1], legend: upper left}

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
