rule check:
    """Rebuild from an empty folder, and compare with the committed figures."""
    log:
        "results/logs/check.log",
    conda:
        "../../envs/cpu.yaml"
    threads: MOST_THREADS
    resources:
        gpu=ANY_GPUS,
    params:
        step=step(Step.CHECK),
        settings=lambda wildcards, threads: {
            "snakemake": snakemake_command(threads),
            "committed": OUT,
            "config": config,
            "workflow": str(WORKFLOW),
        },
    script:
        "../scripts/step.py"


rule figure_seeds:
    """Print the seeds that the rule for Figures 1 and 2 picks."""
    log:
        "results/logs/figure_seeds.log",
    conda:
        "../../envs/cpu.yaml"
    threads: 8
    resources:
        gpu=ANY_GPUS,
    params:
        step=step(Step.ILLUSTRATIONS),
        settings=illustration_settings,
    script:
        "../scripts/step.py"
