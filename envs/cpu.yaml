channels:
  - conda-forge
dependencies:
  - python >=3.11,<3.14
  - joblib >=1.4
  - lazy-loader >=0.4
  - matplotlib-base >=3.10
  - mpmath >=1.3
  - numba >=0.61.2
  - numpy >=2.2
  - pandas >=2.2.3
  - psutil >=5.9.4
  - scipy >=1.17
  - tabulate >=0.9
  - threadpoolctl >=3.5
  - tqdm >=4.66
  - typst-py >=0.15
