rule check:
    """Rebuild from an empty folder, and compare with the committed figures."""
    log:
        "results/logs/check.log",
    conda:
        "../../envs/cpu.yaml"
    threads: workflow.cores or 1
    params:
        step=step("check"),
        settings=lambda wildcards, threads: {
            "snakefile": workflow.main_snakefile,
            "committed": OUT,
            "config": config,
            "cores": threads,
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
        gpu=max(each.gpus for each in PLAN.jobs.values()),
    params:
        step=step("illustrations"),
        settings=illustration_settings,
    script:
        "../scripts/step.py"
