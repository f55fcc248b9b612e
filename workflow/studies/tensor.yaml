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
        selection is complete and due before 10 N^((p-2)/2). A run that is undecided at the default
        horizon counts as not recovered, and the last panel shows how many are. The curves collapse in M/N^(p-2), for all spikes
        as for the first. That is numerical evidence, not proof.
      panels:
        first_found_3: {<<: &cubic {xlabel: $M/N$, xscale: log, ylim: [0, 1.03], legend: false}, title: "First pair, $p$ = 3", ylabel: share of runs, legend: lower right}
        all_found_3: {<<: *cubic, title: "Every spike, $p$ = 3"}
        as_predicted_3: {<<: *cubic, title: "Greedy selection, $p$ = 3"}
        undecided_3: {<<: *cubic, title: "Undecided, $p$ = 3"}
        first_found_4: {<<: *cubic, xlabel: $M/N^2$, title: "First pair, $p$ = 4", ylabel: share of runs}
        all_found_4: {<<: *cubic, xlabel: $M/N^2$, title: "Every spike, $p$ = 4"}
        as_predicted_4: {<<: *cubic, xlabel: $M/N^2$, title: "Greedy selection, $p$ = 4"}
        undecided_4: {<<: *cubic, xlabel: $M/N^2$, title: "Undecided, $p$ = 4"}
