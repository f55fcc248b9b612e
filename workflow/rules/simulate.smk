wildcard_constraints:
    key="[0-9a-f]{16}",


rule sample_start:
    output:
        output="results/starts/{key}.npz",
    log:
        "results/logs/starts/{key}.log",
    priority: FIRST
    conda:
        "../../envs/cpu.yaml"
    params:
        step=step(Step.START),
        settings=settings_of,
    script:
        "../scripts/step.py"


rule flow:
    input:
        start=inputs_of,
    output:
        run="results/runs/{key}/run.npz",
        noiseless="results/runs/{key}/noiseless.npz",
    log:
        "results/logs/runs/{key}.log",
    priority: FIRST
    conda:
        environment_of
    threads: flow_threads
    resources:
        gpu=gpus_of,
    params:
        step=step(Step.SINGLE_RUN),
        settings=settings_of,
    script:
        "../scripts/step.py"


rule ensemble_block:
    output:
        output="results/ensembles/{key}/{first,[0-9]+}-{end,[0-9]+}.npz",
    log:
        "results/logs/ensembles/{key}/{first}-{end}.log",
    priority: FIRST
    conda:
        environment_of
    threads: block_threads
    resources:
        gpu=gpus_of,
    params:
        step=step(Step.BLOCK),
        settings=block_settings,
    script:
        "../scripts/step.py"


rule study_part:
    input:
        unpack(inputs_of),
    output:
        output="results/parts/{study}/{key}.npz",
    log:
        "results/logs/parts/{study}/{key}.log",
    priority: seconds_of
    conda:
        "../../envs/cpu.yaml"
    params:
        step=step(Step.STUDY_PART),
        settings=settings_of,
    script:
        "../scripts/step.py"


rule study:
    input:
        unpack(inputs_of),
    output:
        output="results/studies/{study}/{key}.npz",
    log:
        "results/logs/studies/{study}/{key}.log",
    priority: seconds_of
    conda:
        "../../envs/cpu.yaml"
    params:
        step=step(Step.STUDY),
        settings=settings_of,
    script:
        "../scripts/step.py"
