---
version: https://codecheck.org.uk/spec/config/1.0/

# `./run snakemake --cores all` writes these, and `./run snakemake --cores all check` verifies them.
manifest:
  - file: figures/report.pdf
    comment: The findings, with every number read from the tables below
  - file: figures/figure1.pdf
    comment: Figure 1 of the tensor paper
  - file: figures/figure2.pdf
    comment: Figure 2 of the tensor paper
  - file: figures/claims.csv
    comment: One verdict per numerical claim of both papers
  - file: figures/exponents.csv
    comment: The fitted exponents of the sample complexity
  - file: figures/thresholds.csv
    comment: The same exponent for five methods
  - file: figures/README.md
    comment: Every other figure, with its caption

paper:
  title: Permutation recovery of spikes in noisy high-dimensional tensor estimation
  authors:
    - name: Gérard Ben Arous
    - name: Cédric Gerbelot
    - name: Vanessa Piccolo
  reference: https://arxiv.org/abs/2412.14650
