# Snakemake applies this profile unless --workflow-profile names another.
cores: all
resources:
  gpu: 1 # local jobs take turns on the card
rerun-incomplete: true
show-failed-logs: true
scheduler: greedy
