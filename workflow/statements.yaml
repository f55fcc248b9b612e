# The tensor paper's main theorems, and the errata that matter, most important first. The report
# prints them, and a test holds docs/tensor-paper.md to them. All text is plain.
#
#   printed  the paper's words, with its formulas in Unicode and … for what is left out
#   finding  what we find, or the correction. It has no measured number: those are in the rows
#   rows     the rows of the claims table whose `statement` starts with one of these

theorems:
  - where: Theorem 1.2
    title: Every spike is found
    printed: >-
      If M ≫ N^(p−1), then there exists a permutation σ* ∈ Sᵣ and T ≫ N^((p−2)/2) such that for
      every ε > 0, lim P(|m_(σ*(i)i)(X_T)| ≥ 1 − ε) = 1.
    finding: >-
      It holds. At odd p it needs T ≫ √M, because only the noise can carry a negative
      correlation across zero. The theorem allows that, but its proof does not cover it.
    rows: [Theorem 1.2]
  - where: Theorem 1.4(a)
    title: The first pair needs only N^(p−2) samples
    printed: >-
      If M = N^α for α > p − 2, there exists T₁ ≫ N^((p−2)/2) such that for every ε > 0,
      lim P(|m_(i₁*j₁*)(X_T₁)| ≥ 1 − ε) = 1.
    finding: >-
      It holds wherever the first pair is defined. At odd p that leaves out the share 2^(−r²) of
      starts that have no positive correlation.
    rows: [Theorem 1.4(a)]
  - where: Theorem 1.4(b)
    title: The start decides which estimator finds which spike
    printed: >-
      If M ≫ N^(p−1), for every k ∈ [r] there exists Tₖ > Tₖ₋₁ ≫ N^((p−2)/2) such that for every
      ε > 0, lim P(|m_(iₖ*jₖ*)(X_Tₖ)| ≥ 1 − ε) = 1.
    finding: >-
      It holds wherever the greedy selection is defined, since it only asks that some times exist.
      At odd p the last pair may need Tᵣ ≫ √M.
    rows: [Theorem 1.4(b)]
  - where: Theorem 1.6
    title: The spikes are found one at a time
    printed: >-
      If M ≫ N^(p−1), then the correlations … follow a sequential elimination with ordering
      (iₖ*, jₖ*) and stopping times of order N^((p−2)/2), with P-probability 1 in the large-N limit.
    finding: >-
      It holds at even p. At odd p it holds for the pairs that start positive, and fails as printed.
    rows: [Theorem 1.6]

errata:
  - where: Lemma 2.5
    title: A uniform start has negative correlations
    printed: >-
      The uniform measure … satisfies Condition 1 [that γ₂/√N ≤ mᵢⱼ < γ₁/√N for every i and j, but
      for a probability that vanishes as γ₂ → 0 and γ₁ → ∞].
    finding: >-
      All r² correlations are positive with probability about 2^(−r²). Lemmas A.1 and A.2 prove the
      condition for |mᵢⱼ|, and that is what holds. Propositions 2.6 and 2.7 assume the signed
      condition and are not affected, but the step from them to uniform starts is.
    rows: [Condition 1]
  - where: Theorem 1.6
    title: At odd order, most starts miss the time scale
    printed: >-
      … a sequential elimination with ordering (iₖ*, jₖ*) [for k = 1 to r] and stopping times of
      order N^((p−2)/2), with P-probability 1 in the large-N limit.
    finding: >-
      At odd p the signal takes a negative correlation to zero and no further, as Remark 1.7 notes.
      If the selection has fewer than r positive entries, the remaining spikes wait for the noise.
      That takes far longer, and for some starts a time of order √M ≫ N^((p−1)/2). The theorem holds
      for the pairs that start positive.
    rows: ["Theorem 1.6, at odd order"]
  - where: After (1.9)
    title: Tied zeros can leave the greedy selection undefined
    printed: >-
      Lemma A.3 ensures that they [the entries of I₀] are distinct with probability 1 − o(1). We can
      therefore define the greedy maximum selection of I₀.
    finding: >-
      At odd p, (1.9) sets every negative entry to zero, and those zeros tie. If two or more rows
      are left with nothing but zeros, Definition 1.3 names no next pair, and Theorems 1.4 and 1.6
      have no meaning for that start. A single last pair is forced, and does no harm.
    rows: [Definition 1.3]
  - where: Section 1.3
    title: Separated SNRs do not give the identity from every sign pattern
    printed: >-
      … achieves exact permutation recovery (i.e., the identity permutation), provided the SNRs are
      separated by large constants independent of N.
    finding: >-
      The section says that this carries over to its gradient flow, whose start is uniform. At odd p
      a negative mᵢᵢ lets a rival take spike i or estimator i, however far apart the SNRs are. It
      holds at even p, and from a positive diagonal. Section 1.5 assumes positive correlations and
      is right. We have not examined the companion paper that is cited for it.
    rows: [Section 1.3]
  - where: Lemma A.5
    title: A retraction leaves the manifold
    printed: >-
      … X̂ₜ and R_X(∇H₀(X̂ₜ)) are elements of M_(N,r) that are invariant under left rotations.
    finding: >-
      The proof of Lemma A.4 takes X = X̂₀, but ∇H₀(X̂ₜ) is tangent at X̂ₜ, so the result is off the
      manifold and cannot be uniform on it. That proof has a gap. The part about X̂ₜ holds, and so
      does the conclusion of Lemma A.4 in our rows.
    rows: ["Lemma A.5, its retraction"]
  - where: Proof of Lemma A.4
    title: A Cauchy–Schwarz step needs every column
    printed: >-
      By the Cauchy-Schwarz inequality and orthonormality of H we have that
      |⟨R(∇H₀(X̂ₜ)), [vᵢ]ⱼ⟩|/N ≤ r·|⟨Zₜ, [vᵢ]ⱼ⟩|/N.
    finding: >-
      The left side mixes all r columns of Zₜ, so column j alone cannot bound it once r ≥ 2. The
      inequality gives √r times the largest of the r columns' terms, and a union bound over them
      repairs the step.
    rows: ["Proof of Lemma A.4, its Cauchy–Schwarz step"]
