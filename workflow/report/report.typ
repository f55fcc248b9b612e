// The referee's report. paper/steps/report.py hands it the tables as `facts`.
// No measured number and no verdict is typed here: `rows` finds them, and stops the build if it
// cannot. A sentence that draws a conclusion goes inside `given`, with the rows that it rests on.

#let facts = json(bytes(sys.inputs.facts))
#let markup(text) = eval(text, mode: "markup")

// The rows whose statement starts with one of these, in the order of the claims table.
#let rows(..starts, study: "") = {
  let fits(row, start) = row.statement.starts-with(start) and row.study.starts-with(study)
  for start in starts.pos() {
    let problem = "claims.csv has no row that starts with " + repr(start) + " in study " + study + "*"
    assert(facts.claims.any(row => fits(row, start)), message: problem)
  }
  facts.claims.filter(row => starts.pos().any(start => fits(row, start)))
}

// ---------------------------------------------------------------------------------------- Verdicts

#let verdicts = (
  "holds": (colour: rgb("#1a7048"), plural: "hold"),
  "holds as corrected": (colour: rgb("#a35400"), plural: "hold as corrected"),
  "inconclusive": (colour: luma(90), plural: "inconclusive"),
  "fails": (colour: rgb("#b01818"), plural: "fail"),
)
#let verdict(name, words: auto) = text(
  fill: verdicts.at(name).colour,
  weight: "bold",
  hyphenate: false,
  if words == auto { name } else { words },
)
#let tally(found, between: [, ]) = (
  verdicts
    .pairs()
    .map(((name, look)) => (name, look, found.filter(row => row.verdict == name).len()))
    .filter(((_, _, count)) => count > 0)
    .map(((name, look, count)) => verdict(name, words: [#count~#if count > 1 { look.plural } else { name }]))
    .join(between)
)
// An erratum also needs a printed form that fails.
#let given(found, erratum: false, conclusion) = {
  let borne-out = found.all(row => row.verdict.starts-with("holds"))
  if borne-out and (not erratum or found.any(row => row.printed_verdict == "fails")) {
    conclusion
  } else [_This build draws no conclusion here._ Its rows: #tally(found).]
}

// ------------------------------------------------------------------------------------------ Layout

#let title = [Multi-spiked tensor PCA, put to the test]
#set document(title: title, keywords: ("tables " + facts.stamp,), date: none)
#set page(paper: "a4", margin: (x: 20mm, top: 18mm, bottom: 20mm), numbering: "1")
#set text(font: "New Computer Modern", size: 9.6pt, lang: "en", region: "gb")
#set par(justify: true, leading: 0.56em, spacing: 0.9em)
#set heading(numbering: "1.")
#show heading: set block(above: 1.4em, below: 0.8em)
#show heading: set text(size: 12pt)
#show raw: set text(size: 8.2pt)
#show link: set text(fill: rgb("#0b4f8a"))
#show figure.caption: it => align(left, text(8.4pt, par[*#it.supplement #context it.counter.display().* #it.body]))
#set figure(gap: 0.5em)
#set table(inset: (x: 4pt, y: 3pt), stroke: (_, y) => (
  top: if y <= 1 { 0.5pt } else { 0.25pt + luma(205) },
  bottom: 0.5pt,
))
#show table: set text(8.4pt, hyphenate: false)
#show table: set par(justify: false, leading: 0.48em)
#show table.cell.where(y: 0): strong

#let picture(name, width: 100%) = {
  assert(name in facts.captions, message: "workflow/studies has no figure named " + name)
  figure(image(name + ".pdf", width: width), caption: markup(facts.captions.at(name)))
}
#let measured(row) = [#markup(row.estimate) #box(text(luma(80), markup(row.interval)))]
#let cells(row, named) = {
  let name = if named [*#markup(row.label).* ]
  (name + markup(row.quantity), markup(row.prediction), measured(row), verdict(row.verdict))
  if row.printed_form != "" {
    ([_As printed:_ #markup(row.printed_form)], markup(row.printed_prediction))
    (markup(row.printed_estimate), verdict(row.printed_verdict))
  }
}
#let evidence(found, named: false) = table(
  columns: (1fr, 25mm, 32mm, 20mm),
  table.header[What is measured][Predicted][Found][Verdict],
  ..found.map(row => cells(row, named)).flatten(),
)
#let statement(entry, erratum: false) = {
  let found = rows(..entry.rows)
  let side(name, body) = text(8.8pt)[#smallcaps(name) #h(0.4em) #body]
  block(breakable: false, above: 1.3em, {
    [*#markup(entry.where). #markup(entry.title)*]
    block(above: 0.7em, below: 0.6em, grid(
      columns: (5fr, 6fr),
      inset: 5pt,
      fill: (luma(243), none),
      par(justify: false, side[As printed][#markup(entry.printed)]),
      side[We find][#given(found, erratum: erratum, markup(entry.finding))],
    ))
    evidence(if erratum { found.filter(row => row.printed_form != "") } else {
      found.map(row => row + (printed_form: ""))
    })
  })
}

// -------------------------------------------------------------------------------------------- Rows

#let theorems = rows(..facts.theorems.map(entry => entry.rows).flatten())
#let errata = rows(..facts.errata.map(entry => entry.rows).flatten(), "Lemma A.4")
#let critical = rows("Beyond")
#let thresholds = rows("Section 1.4", study: "tensor.thresholds")
#let mixtures = rows(
  "Mixtures: Lemma 5",
  "Mixtures: Theorem 9",
  "Mixtures: Eqs. (42), (43)",
  "Mixtures: contraction, Eq. (84)",
  "Mixtures: epochs, ",
)

// -------------------------------------------------------------------------------------------- Text

#align(center, block(below: 1.8em)[
  #text(18pt, weight: "bold", title)
  #v(-0.2em)
  #text(11pt)[A numerical report on two papers, from the multispike artifact]
])

#if facts.effort != 1 or facts.seed != "0" {
  block(stroke: 0.5pt, inset: 6pt, width: 100%)[
    This build has the master seed #facts.seed and #facts.effort times the planned sample sizes.
    With fewer samples than planned, verdicts become inconclusive.
  ]
}

Ben Arous, Gerbelot and Piccolo [1] prove how many samples let gradient flow find several hidden directions, or
_spikes_, in a noisy tensor of order $p$ and dimension $N$, and in which sequence it finds them. We simulate their model at
$N$ up to $10^12$, and test their statements one by one. We do the same for the proofs of a paper on
over-parameterised Gaussian mixtures [2]. This is numerical evidence, not proof.

#heading(numbering: none)[Findings]

#let finding(found, section, lead, conclusion, erratum: false) = (
  [*#lead* #given(found, erratum: erratum, conclusion)],
  align(right, par(justify: false)[#tally(found, between: linebreak()) \ #text(luma(80), section)]),
)
#grid(
  columns: (1fr, 36mm),
  column-gutter: 4mm,
  row-gutter: 1.2em,
  ..finding(theorems, [@theorems], [Do the main theorems hold?], erratum: true)[
    At even order, yes. At odd order most starts must wait for the noise, far longer than the proofs
    suggest. Theorems 1.2 and 1.4 allow that wait. Theorem 1.6 does not, and needs correcting.
    We test orders 3 and 4.
  ],
  ..finding(errata, [@errata], [What else needs correcting?], erratum: true)[
    The paper treats a uniform start as if all its correlations were positive. The other slips that
    matter either follow from that one, or are gaps in a proof whose conclusion we find to hold.
  ],
  ..finding(critical, [@critical], [How many samples do all the spikes need?])[
    The paper proves that $N^(p-1)$ suffice. In our runs, at orders 3 and 4, recovery sets in at $N^(p-2)$.
    At that scale a limit law with no fitted constant predicts how often each spike is found, by which
    estimator, and when.
  ],
  ..finding(thresholds, [@thresholds], [Are the thresholds quoted for other methods right?])[
    Yes, for all #facts.thresholds.len() methods that we ran, at order 3.
  ],
  ..finding(mixtures, [@mixtures], [Do the results on mixtures hold?])[
    On our instances, yes. The loss is quartic along a ravine, and each epoch of short and long steps
    shrinks the distance to the optimum by a steady factor.
  ],
)

#v(0.4em)
Beside each answer are the verdicts of the checks that it rests on. #markup(facts.headline)

= The model, and how to read a verdict

The _spikes_ $v_1, dots, v_r$ are unknown orthogonal vectors of norm $sqrt(N)$ in $RR^N$, with
signal-to-noise ratios (SNRs) #box($lambda_1 >= dots.c >= lambda_r$). We see $M$ noisy copies of a tensor of order
$p$ that is built from them. The _estimators_ $x_1, dots, x_r$ are also orthogonal and of norm $sqrt(N)$.
They start uniformly at random, and follow the gradient flow of the risk
$
  cal(R)(X) = N^(-(p-1)\/2) / sqrt(M) sum_j lambda_j chevron.l W, x_j^(times.o p) chevron.r
  - N sum_(i,j) lambda_i lambda_j m_(i j)^p, quad quad m_(i j) = (chevron.l v_i, x_j chevron.r) / N,
$
where $W$ has independent standard normal entries. Each _correlation_ $m_(i j)$ starts at the order of
$N^(-1\/2)$, and the pair $(i, j)$ is _recovered_ when it is near 1, or near $-1$ at even $p$. The paper
predicts the pairs by _greedy selection_: take the largest entry of the matrix
$I_0 = (lambda_i lambda_j m_(i j)^(p-2))$ at the start, with negative entries set to zero, strike out its row and
column, and repeat.

No computer can store $W$ at large $N$. _Lazy noise_ draws only the part of it that a path touches,
conditioned on what has been drawn, and so is _exact_: it has the law of the whole tensor, up to a tolerance. _Asymptotic noise_
also drops terms that vanish as $N -> oo$. The noise turns estimator $j$ through a large angle in one unit of its _noise time_
$lambda_j t \/ sqrt(M)$. A run that is still moving when it ends, short of a spike, is _undecided_.

Each check compares one measurement with a prediction that has no fitted constant. A limit is predicted as a
narrow range, since finite sizes only approach it. The check
#verdict("fails") if its confidence interval misses the prediction. It #verdict("holds") if the interval meets
the prediction and is narrow enough to matter, and #verdict("holds as corrected") if that is so for our
reading of a statement while the printed form fails. Otherwise it is #verdict("inconclusive"). The intervals,
in grey brackets, hold for all checks at once with probability #facts.confidence. A value without one has no sampling
error, but for those of printed forms. A _control_ repeats a check with a planted fault, and must then fail.

#page[
  = The paper's two figures, from seeds
  #picture("figure1", width: 76%) <figure1>
  #picture("figure2", width: 76%) <figure2>
]

= The main theorems <theorems>

Most of these checks take $M$ well above $N^(p-1)$, and leave out the starts that have a correlation very close to zero.
`docs/tensor-paper.md` gives the settings.

#for entry in facts.theorems { statement(entry) }

#picture("trapping", width: 80%)

= Errata <errata>

These are the slips that affect a result or leave a gap in a proof, most important first. They concern the
early version of [1], and later ones may differ. `docs/tensor-paper.md` also lists the misprints.

#for entry in facts.errata { statement(entry, erratum: true) }

= Beyond the paper: recovery at the critical scale <critical>

The paper needs $M >> N^(p-1)$ for all the spikes but only $M >> N^(p-2)$ for the first, and attributes the gap to its
proof. Take $M = c N^(p-2)$ and let $N -> oo$. Until it finds a spike, an estimator moves in the pure $p$-spin
landscape, whose correlation $C$ and response $R$ solve the mean-field equations [3, 4]. In its noise time
$tau = lambda_j t \/ sqrt(M)$, each $x = sqrt(N) m_(i j)$ is then an independent copy of one scalar process,
$
  (dif x) / (dif tau) = -z(tau) x + p(p-1) integral_0^tau R(tau, s) C(tau, s)^(p-2) x(s) dif s + eta(tau)
  + p lambda_i sqrt(c) thin x^(p-1).
$
Here $x(0)$ is standard normal, $eta$ is Gaussian with covariance $p C(tau, s)^(p-1)$, and $z$ keeps the estimator on its
sphere. Langevin dynamics adds white noise to $eta$. A pair arrives when its $x$ blows up, and takes its row and column with it. So the recovered pairs are the
greedy selection of the blow-up times, and the paper's rule is the case $c -> oo$. This is a derivation and not a proof.
Its solver shares no code with the simulated noise.

#picture("critical_limit", width: 85%)

#evidence(critical)

= The thresholds of other methods <thresholds>

Section 1.4 of the paper quotes, for one spike, the exponent $alpha$ in $M tilde N^alpha$ at which each method
starts to succeed. We fit it from the $M$ at which half of the runs recover.

#picture("threshold_map", width: 85%)

#table(
  columns: (1fr, auto, auto, auto, auto, auto, 19mm),
  table.header[Method][$N$][Runs][Undecided][Stated $alpha$][Found][Verdict],
  ..facts
    .thresholds
    .map(row => (
      row.method,
      markup(row.dimensions),
      row.runs,
      row.undecided,
      row.stated,
      measured(row),
      verdict(row.verdict),
    ))
    .flatten(),
)

= Over-parameterised Gaussian mixtures <mixtures>

A _student_ mixture of $n$ Gaussians in $RR^d$, with means $mu$ and weights $pi$, is fitted to a _teacher_ of $m <= n$ by
minimising $L = "KL"("teacher" || "student")$. With surplus students, the proofs say that $L$ grows only at fourth order along
a _ravine_, so that gradient descent crawls. Their remedy is an _epoch_: short steps towards the ravine, then one long Polyak
step $-(L \/ norm(g)^2) g$ along the gradient $g$. That contracts within a _tube_ around the ravine. If the weights are frozen
at a mismatch $Delta$ from the teacher's, it does so only until a _core_ around the optimum $mu^*$, where the loss has a floor.

We had the proofs without their statements, so we read each statement from its proof. These rows are computed on single
instances: they can refute a statement, but say nothing of other instances. The Polyak step needs the optimal value of
$L$, which sampled data do not give.

#let fisher = rows("Mixtures: Lemma 5")
One proof has a gap. Lemma 5 takes the Fisher matrix $Gamma$ to be nonsingular because the model is identifiable. But two coincident
components with fixed weights are identifiable too, and their matrix is singular. #given(fisher)[The lemma is true all the same,
since Gaussians with distinct means, each times a linear function, are linearly independent.]

#picture("mixture_convergence", width: 85%)

#evidence(mixtures, named: true)

Here $y$ is the projection of $mu$ on the ravine, and $theta$ the angle between $g$ and $y - mu^*$. The factor in $theta$ is our closed
form for a constant that the proofs leave open.

= Why trust the simulator, and how to repeat this

#let lazy = rows("Lazy noise")
#let asymptotic = rows("Asymptotic noise")
Lazy noise is checked against stored tensors, an independent dense solver and known limits (#tally(lazy)), and asymptotic noise
against lazy noise (#tally(asymptotic)). We also plant faults in the simulator's source, such as a leaning start or a
doubled temperature, and `docs/faults.md` lists the checks that each one overturns. `figures/claims.md` has all #facts.claims.len() checks, with links to their numbers and code.

`./run snakemake --cores all` makes every figure, table and this report from seeds, with no GPU. With the target `check`, it
rebuilds them in an empty folder and names any number that differs.

#v(0.6em)
#set text(8.4pt)
#enum(
  numbering: "[1]",
  [G. Ben Arous, C. Gerbelot and V. Piccolo. _Permutation recovery of spikes in noisy high-dimensional tensor estimation._
    #link("https://arxiv.org/abs/2412.14650")[arXiv:2412.14650], the early version with this title.],
  [J. Wang, V. Charisopoulos and M. Fazel. _Local linear convergence of gradient methods for overparameterized Gaussian mixtures._
    #link("https://arxiv.org/abs/2605.30936")[arXiv:2605.30936]. The proofs that we had match its abstract.],
  [A. Crisanti, H. Horner and H.-J. Sommers. _The spherical p-spin interaction spin-glass model: the dynamics._
    Z. Phys. B 92, 257 (1993).],
  [L. F. Cugliandolo and J. Kurchan. _Analytical solution of the off-equilibrium dynamics of a long-range spin-glass model._
    Phys. Rev. Lett. 71, 173 (1993).],
)
