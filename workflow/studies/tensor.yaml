tensor.equations:
  figures:
    equations:
      title: The solver's drift, and a comparison inequality
      question: Do the proofs' steps hold?
      caption: >-
        Lemmas 3.5 and 3.6. (a) The lemma's drift of the correlations against the solver's, at five
        random points for each p from 2 to 5. (b) Forced solutions stay on their side of the bound.
      panels:
        drift: {title: Lemma 3.5, xlabel: case, ylabel: largest difference, yscale: log, legend: center right, xticks: [1, 5, 10, 15, 20]}
        comparison: {title: Lemma 3.6, xlabel: time $t$, ylabel: $f(t)$}

tensor.concentration:
  seconds: 10
  figures:
    concentration:
      title: The correlations of a uniform start
      question: Where does a run start?
      caption: >-
        The correlations from which runs start, for N = 400, p = 3 and SNRs 3, 2, 1,
        against their exact laws and the paper's bounds. Condition 1 is shown with upper limit 4.
      panels:
        tail: {title: Lemma A.1, xlabel: $t$, ylabel: '$P(\sqrt{N}\,|m| > t)$', yscale: log}
        ball: {title: Lemma A.2, xlabel: $t$, ylabel: '$P(\sqrt{N}\,|m| < t)$', xscale: log, yscale: log}
        one: {title: Condition 1, xlabel: 'lower limit $\gamma_2$', ylabel: probability, xscale: log, ylim: [0, 1], legend: center left}
        two: {title: "Lemma A.3, Condition 2", xlabel: relative width $t$, ylabel: probability of a near-tie, xscale: log, yscale: log}

tensor.gaussian_matrices:
  figures:
    gaussian_matrices:
      title: Three norms of a tall Gaussian matrix
      question: Where does a run start?
      caption: >-
        The three norms that (A.1) to (A.3) bound fall like N^(-1/2), for Gaussian matrices with
        three columns.
      panels:
        norm: {xlabel: dimension $N$, ylabel: 'mean of $\log_{10}$ norm', xscale: log}

tensor.noise_generator:
  seconds: 8
  figures:
    noise_generator:
      title: The noise's push does not grow with the dimension
      question: Where does a run start?
      caption: >-
        The noise does not grow with N, at p = 3. (a) Time derivatives of the correlations along
        the noise-only flow. (b) The largest energy and gradient met on a path, which bound the
        suprema of Lemma 3.2 from below only.
      panels:
        variance: {title: Condition 0, xlabel: dimension $N$, ylabel: 'variance of $\sqrt{N}\,L_0^k m_{ij}/\lambda_j^k$', xscale: log, yscale: log, legend: outside}
        size: {title: Lemma 3.2 along paths, xlabel: dimension $N$, ylabel: 'largest value over $\sum\lambda_i$', xscale: log, ylim: [0, 2], legend: lower center}

tensor.noise_flow:
  seconds: 10
  figures:
    noise_flow:
      title: How fast the noise alone moves a correlation
      question: Do the proofs' steps hold?
      caption: >-
        Lemma A.4: the largest speed of a correlation up to time T on the noise-only flow, for one
        estimator at p = 3 and N = 1e6, in units of its initial deviation. (a) Its tail stays under
        a Gaussian bound. (b) It grows slowly with T, and does not vanish as T does.
      panels:
        tail: {title: Tail, xlabel: $\gamma$, ylabel: '$P(\sup_{t \leq T} \sqrt{N/p}\,|L_0 m| > \gamma)$', yscale: log, legend: lower left}
        growth: {title: Growth, xlabel: time $T$, ylabel: the same probability, xscale: log, yscale: log, legend: center}

tensor.invariance:
  seconds: 12
  figures:
    invariance:
      title: The noise alone keeps a start uniform
      question: Do the proofs' steps hold?
      caption: >-
        The noise-only flow to t = 3 at p = 3. (a) With fixed spikes and a whole tensor for each
        sample, the end point at N = 12 is still uniform. The planted fault adds -5 to one entry.
        (b) The gradient's norm rises on some paths, but on fewer as N grows (95% intervals).
      panels:
        law: {title: Lemma A.5, xlabel: $x$, ylabel: '$P(\sqrt{N}\,m_{11} \leq x)$', ylim: [0, 1]}
        gradient: {title: Proof of Lemma A.4, xlabel: dimension $N$, ylabel: 'share where $\|\nabla H_0\|$ never rises', xscale: log, legend: lower right, ylim: [0, 1]}

tensor.retraction:
  figures:
    retraction:
      title: A retraction that leaves the manifold
      question: Do the proofs' steps hold?
      caption: >-
        The proof of Lemma A.4 retracts the gradient at time t from the start, where it is not
        tangent. The first column of the result should have the squared norm N, and does not.
      panels:
        norm: {xlabel: time $t$, ylabel: squared norm over $N$, legend: lower right}

tensor.hitting_times:
  seconds: 7
  figures:
    hitting_times:
      title: When the first spike arrives
      question: Which spikes are found, and when?
      caption: >-
        Early growth, for SNRs 3, 2, 1 and M = 100 N^(p-1). (a) The winner of one run at p = 3 and
        N = 1e8, between the envelopes of (4.3). (b) The first hitting time grows like N^((p-2)/2).
      panels:
        envelope: {title: Envelopes, xlabel: time over the predicted hitting time, ylabel: '$\sqrt{N}\,m$', yscale: log}
        time: {title: Hitting times, xlabel: dimension $N$, ylabel: 'mean of $\log_{10} T$', xscale: log}

tensor.elimination:
  seconds: 14
  figures:
    elimination:
      title: How a winner eliminates its rivals
      question: Which spikes are found, and when?
      caption: >-
        Sequential elimination on the noiseless flow (Section 1.5). The winner's size when (a) the
        first entry of its row or column and (b) the first of the other entries turns down.
        (c) How far those other entries fall back.
      panels:
        turn: {<<: &size {xlabel: dimension $N$, ylabel: 'mean of $\log_{10} m$', xscale: log, legend: lower left}, title: First threshold, ylim: [-4.8, -0.8]}
        second: {<<: *size, title: Second threshold, ylim: [-4.8, -0.8]}
        dip: {<<: *size, title: Dip of the rest, ylabel: 'mean of $\log_{10}$ dip'}

tensor.recovery:
  seconds: 22
  figures:
    recovery:
      title: The start predicts the pairs and their order
      question: Which spikes are found, and when?
      caption: >-
        Recovery at M = 100 N^(p-1), for SNRs 3, 2, 1. (a) The pairs and their order approach the
        greedy selection as N grows. (b) At p = 3 most runs are still short of a spike at twice the
        last predicted time, (c) because the selection often has fewer than three pairs.
      panels:
        agreement: {<<: &share {xlabel: dimension $N$, xscale: log, ylim: [0, 1]}, title: Theorem 1.6, ylabel: share in the greedy order, legend: lower right}
        undecided: {<<: *share, title: Undecided, ylabel: share of runs, legend: false}
        pairs: {title: Odd order, xlabel: number of pairs, ylabel: share of starts, xticks: [1, 2, 3], ylim: [0, 1], legend: upper left}

tensor.propositions:
  seconds: 14
  figures:
    propositions:
      title: The times of weak and of strong recovery
      question: Do the proofs' steps hold?
      caption: >-
        The times of Lemmas 4.1 and 4.2, from positive starts at p = 3: to weak recovery at
        M = N^1.5, and to the set E1 at M = 100 N^2.
      panels:
        time: {xlabel: dimension $N$, ylabel: 'mean of $\log_{10} (t/\sqrt{M})$', xscale: log, ylim: [-10, -2], legend: lower left}

tensor.separation:
  seconds: 12
  figures:
    separation:
      title: When each estimator finds its own spike
      question: Which spikes are found, and when?
      caption: >-
        (a) Separated SNRs give the identity permutation, but at odd p only from a positive diagonal.
        (b) The runs that are short of a spike at twice the last predicted time. Intervals are 95%.
      panels:
        identity: {<<: &ratio {xlabel: '$\lambda_i/\lambda_{i+1}$', xscale: log, ylim: [0, 1]}, title: Remark 2.8, ylabel: share of identity permutations, legend: outside}
        undecided: {<<: *ratio, title: Undecided, ylabel: share of runs, legend: false}

tensor.matrix_case:
  figures:
    matrix_case:
      title: How near the estimators settle at order 2
      question: Which spikes are found, and when?
      caption: >-
        Remark 1.8 at p = 2, N = 1e8 and M = 100. Each estimator settles on its own spike, at the
        distance that the noise and the temperature T = 0.02 set in the limit of large N.
      panels:
        gap: {xlabel: 'SNR $\lambda_j$', ylabel: '$1 - m_{jj}^2$', yscale: log, legend: outside}
