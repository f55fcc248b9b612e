tensor.critical_limit:
  seconds: 110
  parts: 3
  figures:
    critical_limit:
      title: The limit law predicts recovery at M = c·N^(p-2)
      question: How many samples are needed?
      caption: >-
        Shares of runs of the flow that recover by t = 6√M, with 95% intervals, for SNRs 2 and 1 and
        uniform starts: at p = 3 on exact noise, and at p = 4 on asymptotic noise. The lines are the
        limit as N → ∞, in which nothing is fitted. A run that is undecided by then counts as not
        recovered. N = 20 has exact noise at both orders, and the rows leave it out. This is numerical evidence, not proof.
      panels:
        all_found_3: {<<: &odd {xlabel: $M/N$, xscale: log, ylim: [-0.03, 1.03], legend: false}, title: "Every spike, $p$ = 3", ylabel: share of runs}
        first_found_3: {<<: *odd, title: "First pair, $p$ = 3"}
        as_predicted_3: {<<: *odd, title: "Greedy selection, $p$ = 3"}
        all_found_4: {<<: &even {<<: *odd, xlabel: $M/N^2$}, title: "Every spike, $p$ = 4", ylabel: share of runs}
        first_found_4: {<<: *even, title: "First pair, $p$ = 4"}
        as_predicted_4: {<<: *even, title: "Greedy selection, $p$ = 4"}
    critical_laws:
      title: The limit law predicts the hitting times and the pairs
      question: Which spikes are found, and when?
      caption: >-
        The runs of the critical limit's figure from N = 1000 on, pooled over their five values of
        M/N^(p-2), with 95% intervals. (a, b) The share in which each estimator has arrived. (c, d) The
        pairs that are recovered by t = 6√M, where 12 means that estimator 2 found spike 1.
      panels:
        times_3: {<<: &times {xlabel: '$t/\sqrt{M}$', xscale: log, ylim: [-0.03, 1.03], legend: false}, title: "Hitting times, $p$ = 3", ylabel: share arrived}
        times_4: {<<: *times, title: "Hitting times, $p$ = 4"}
        pairs_3: {<<: &pairs {xlabel: recovered pairs, xticks: [0, 1, 2, 3, 4, 5, 6], xticklabels: [none, "11", "12", "21", "22", "11, 22", "12, 21"], ylim: [0, 0.3], legend: false}, title: "Permutation, $p$ = 3", ylabel: share of runs}
        pairs_4: {<<: *pairs, title: "Permutation, $p$ = 4"}

tensor.critical_langevin:
  seconds: 95
  parts: 4
  figures:
    critical_langevin:
      title: The limit law predicts Langevin dynamics
      question: Which spikes are found, and when?
      caption: >-
        The share of runs of Langevin dynamics that have found a spike of SNR 1, with 95% intervals, at
        p = 4, N = 10¹⁰, M = 0.1N² and T = 0.6/√M, from uniform starts. Nothing in the limit is fitted.
        Heat helps here: the limit of the flow, at T = 0, lies lower.
      panels:
        times: {xlabel: '$t/\sqrt{M}$', ylabel: share arrived, ylim: [0, 1.03], legend: lower right}

tensor.trapping:
  seconds: 15
  figures:
    trapping:
      title: At odd order, only the noise frees a trapped estimator
      question: Which spikes are found, and when?
      caption: >-
        Theorem 1.2 at p = 3, for SNRs 3, 2, 1 and uniform starts, on asymptotic noise, with 95%
        intervals. (a) The signal alone leaves 0.7 of the runs short of a spike. The noise then frees
        those whose force points the right way, which takes longer with fewer samples. (b) The rest wait
        for that force to change sign, on the time scale of the noise. The lines are the critical limit,
        in which nothing is fitted.
      panels:
        early: {<<: &lost {xlabel: 'noise time $\lambda_r t/\sqrt{M}$', xscale: log, legend: false}, title: The whole wait, ylabel: share still short of a spike, ylim: [-0.03, 1.03]}
        late: {<<: *lost, title: Its tail, yscale: log, ylim: [0.002, 1]}
