tensor.trapping:
  seconds: 30
  parts: 3
  figures:
    trapping:
      caption: >-
        Theorem 1.2 at p = 3, for SNRs 3, 2, 1 and unconditioned starts, on asymptotic noise, with
        95% intervals. The share of runs that are still short of a spike, and so undecided, falls on
        the time scale of the noise, whatever N and M.
      panels:
        lost: {xlabel: 'noise time $\lambda_r t/\sqrt{M}$', ylabel: share still short of a spike, xscale: log, yscale: log, ylim: [0.002, 1], legend: lower left}

tensor.sample_complexity:
  seconds: 10
  sweep: sample_complexity
  figures:
    sample_complexity:
      caption: >-
        Recovery against M, with 95% intervals, for SNRs 3, 2, 1 and unconditioned starts. The shares
        collapse in M/N^(p-2), for all spikes as for the first, and not in M/N^(p-1). A run that is
        undecided at the default horizon counts as not recovered, and the last panel shows how many
        are. This is numerical evidence, not proof.
      panels:
        all_found_4: {<<: &even {xlabel: $M/N^2$, xscale: log, ylim: [-0.03, 1.03], legend: false}, title: "Every spike, $p$ = 4", ylabel: share of runs, legend: lower right}
        proven_4: {<<: *even, title: "The same against $M/N^{p-1}$", xlabel: $M/N^3$}
        first_found_4: {<<: *even, title: "First pair"}
        as_predicted_4: {<<: *even, title: "Greedy selection", ylabel: share of runs}
        undecided_4: {<<: *even, title: "Undecided"}
        all_found_3: {<<: &odd {<<: *even, xlabel: $M/N$}, title: "Every spike, $p$ = 3"}
        proven_3: {<<: *even, title: "The same against $M/N^{p-1}$"}
        first_found_3: {<<: *odd, title: "First pair, $p$ = 3"}
        as_predicted_3: {<<: *odd, title: "Greedy selection, $p$ = 3"}
        undecided_3: {<<: *odd, title: "Undecided, $p$ = 3"}

tensor.exponent_robustness:
  seconds: 40
  parts: 3
  figures:
    exponent_robustness:
      caption: >-
        (a) At p = 4, for SNRs 1, 2/3, 1/3, a quarter of a power of N on either side of N^(p-2) sends
        the share of runs that recover every spike to 1 or to 0 (95% intervals). (b) The others are
        undecided at the default horizon. (c) The exponent for every spike, with one thing changed.
      panels:
        all_found: {<<: &share {xlabel: dimension $N$, xscale: log, ylim: [-0.03, 1.03]}, title: Every spike, ylabel: share of runs, legend: center right}
        undecided: {<<: *share, title: Undecided, legend: false}
        variants: {title: Other settings, ylabel: '$\alpha - (p - 2)$', xticks: [0, 1, 2, 3], xticklabels: [rank 2, "equal\nSNRs", "short\nruns", $p$ = 3], legend: center}
