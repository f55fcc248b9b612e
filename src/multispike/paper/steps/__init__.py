"""What the Snakemake rules call. Each step is a module whose `main` takes paths and settings."""
