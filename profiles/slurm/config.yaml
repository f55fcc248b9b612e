# snakemake --workflow-profile profiles/slurm
executor: slurm
jobs: 100
cores: 1000
rerun-incomplete: true
show-failed-logs: true
scheduler: greedy
latency-wait: 60
# Add slurm_account and slurm_partition here if your cluster has no defaults.
default-resources:
  mem_mb: 2000 + 500 * threads
  runtime: 120
