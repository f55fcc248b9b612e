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
  seconds: 10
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

tensor.gaussian_matrices:
  figures:
    gaussian_matrices:
      caption: >-
        The three norms that (A.1) to (A.3) bound fall like N^(-1/2), for Gaussian matrices with
        three columns.
      panels:
        norm: {xlabel: dimension $N$, ylabel: 'mean of $\log_{10}$ norm', xscale: log}

tensor.noise_generator:
  seconds: 20
  figures:
    noise_generator:
      caption: >-
        The noise does not grow with N, at p = 3. (a) Time derivatives of the correlations along
        the noise-only flow. (b) The largest energy and gradient met on a path, which bound the
        suprema of Lemma 3.2 from below only.
      panels:
        variance: {title: Condition 0, xlabel: dimension $N$, ylabel: 'variance of $\sqrt{N}\,L_0^k m_{ij}/\lambda_j^k$', xscale: log, yscale: log, legend: outside}
        size: {title: Lemma 3.2 along paths, xlabel: dimension $N$, ylabel: 'largest value over $\sum\lambda_i$', xscale: log, ylim: [0, 2], legend: lower center}

tensor.noise_flow:
  seconds: 20
  figures:
    noise_flow:
      caption: >-
        Lemma A.4: the largest speed of a correlation up to time T on the noise-only flow, for one
        estimator at p = 3 and N = 1e6, in units of its initial deviation. (a) Its tail stays under
        a Gaussian bound. (b) It grows slowly with T, and does not vanish as T does.
      panels:
        tail: {title: Tail, xlabel: $\gamma$, ylabel: '$P(\sup_{t \leq T} \sqrt{N/p}\,|L_0 m| > \gamma)$', yscale: log, legend: lower left}
        growth: {title: Growth, xlabel: time $T$, ylabel: the same probability, xscale: log, yscale: log, legend: center}

tensor.invariance:
  seconds: 25
  figures:
    invariance:
      caption: >-
        The noise-only flow to t = 3 at p = 3. (a) With fixed spikes and a whole tensor for each
        sample, the end point at N = 12 is still uniform. The planted fault adds -5 to one entry.
        (b) The gradient's norm rises on some paths, but on fewer as N grows (95% intervals).
      panels:
        law: {title: Lemma A.5, xlabel: $x$, ylabel: '$P(\sqrt{N}\,m_{11} \leq x)$'}
        gradient: {title: Proof of Lemma A.4, xlabel: dimension $N$, ylabel: 'share where $\|\nabla H_0\|$ never rises', xscale: log, ylim: [0, 1.03]}

tensor.retraction:
  figures:
    retraction:
      caption: >-
        The proof of Lemma A.4 retracts the gradient at time t from the start, where it is not
        tangent. The first column of the result should have the squared norm N, and does not.
      panels:
        norm: {xlabel: time $t$, ylabel: squared norm over $N$, legend: lower right}

tensor.hitting_times:
  seconds: 15
  figures:
    hitting_times:
      caption: >-
        Early growth, for SNRs 3, 2, 1 and M = 100 N^(p-1). (a) The winner of one run at p = 3 and
        N = 1e8, between the envelopes of (4.3). (b) The first hitting time grows like N^((p-2)/2).
      panels:
        envelope: {title: Envelopes, xlabel: time over the predicted hitting time, ylabel: '$\sqrt{N}\,m$', yscale: log}
        time: {title: Hitting times, xlabel: dimension $N$, ylabel: 'mean of $\log_{10} T$', xscale: log}

tensor.elimination:
  seconds: 40
  parts: 2
  figures:
    elimination:
      caption: >-
        Sequential elimination on the noiseless flow (Section 1.5). The winner's size when (a) the
        first entry of its row or column and (b) the first of the other entries turns down.
        (c) How far those other entries fall back.
      panels:
        turn: {<<: &size {xlabel: dimension $N$, ylabel: 'mean of $\log_{10} m$', xscale: log, legend: lower left}, title: First threshold, ylim: [-4.8, -0.8]}
        second: {<<: *size, title: Second threshold, ylim: [-4.8, -0.8]}
        dip: {<<: *size, title: Dip of the rest, ylabel: 'mean of $\log_{10}$ dip'}

tensor.recovery:
  seconds: 40
  figures:
    recovery:
      caption: >-
        Recovery at M = 100 N^(p-1), for SNRs 3, 2, 1. (a) The pairs and their order approach the
        greedy selection as N grows. (b) At p = 3 most runs are still short of a spike at twice the
        last predicted time, (c) because the selection often has fewer than three pairs.
      panels:
        agreement: {<<: &share {xlabel: dimension $N$, xscale: log, ylim: [-0.03, 1.03]}, title: Theorem 1.6, ylabel: share in the greedy order, legend: lower right}
        undecided: {<<: *share, title: Undecided, ylabel: share of runs, legend: false}
        pairs: {title: Odd order, xlabel: number of pairs, ylabel: share of starts, xticks: [1, 2, 3], ylim: [0, 1], legend: upper left}

tensor.propositions:
  seconds: 20
  figures:
    propositions:
      caption: >-
        The times of Lemmas 4.1 and 4.2, from positive starts at p = 3: to weak recovery at
        M = N^1.5, and to the set E1 at M = 100 N^2.
      panels:
        time: {xlabel: dimension $N$, ylabel: 'mean of $\log_{10} (t/\sqrt{M})$', xscale: log, ylim: [-10, -2], legend: lower left}

tensor.separation:
  seconds: 40
  parts: 2
  figures:
    separation:
      caption: >-
        (a) Separated SNRs give the identity permutation, but at odd p only from a positive diagonal.
        (b) The runs that are short of a spike at twice the last predicted time. (c) At p = 2, equal
        SNRs recover the span of the spikes once M passes the spectral threshold.
      panels:
        identity: {<<: &ratio {xlabel: '$\lambda_i/\lambda_{i+1}$', xscale: log, ylim: [-0.03, 1.03]}, title: Remark 2.8, ylabel: share of identity permutations, legend: outside}
        undecided: {<<: *ratio, title: Undecided, ylabel: share of runs, legend: false}
        subspace: {title: Remark 1.8, xlabel: samples $M$, ylabel: smallest singular value of $m$, xscale: log}
