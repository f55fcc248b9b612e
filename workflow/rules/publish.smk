rule run_figure:
    input:
        unpack(run_files),
    output:
        figure_outputs("Runs"),
        csv=numbers_output("Runs"),
        copies=[] if SETTINGS.claims else [published("{name}.npz")],
    log:
        logged("{name}.log"),
    wildcard_constraints:
        name=one_of(PLAN.runs),
    conda:
        "../../envs/cpu.yaml"
    params:
        step=step(Step.RUN_FIGURE),
        guarded=GUARDED,
        caption=run_caption,
    script:
        "../scripts/step.py"


rule caption:
    input:
        unpack(run_files),
        blocks=lambda wildcards: PLAN.shares[wildcards.name].inputs,
    output:
        output=published("{name}.txt"),
    log:
        logged("{name}.caption.log"),
    wildcard_constraints:
        name=one_of(PLAN.shares),
    conda:
        "../../envs/cpu.yaml"
    params:
        step=step(Step.CAPTION),
        guarded=GUARDED,
        settings=lambda wildcards: {
            "name": wildcards.name,
            "sweep": PLAN.shares[wildcards.name].settings,
        },
    script:
        "../scripts/step.py"


rule sweep_figure:
    input:
        blocks=lambda wildcards: OWN_SWEEPS[wildcards.name].inputs,
    output:
        figure_outputs("Sweeps"),
        csv=numbers_output("Sweeps"),
        runs_csv=published("{name}.runs.csv"),
    log:
        logged("{name}.log"),
    wildcard_constraints:
        name=one_of(OWN_SWEEPS),
    conda:
        "../../envs/cpu.yaml"
    params:
        step=step(Step.SWEEP_FIGURE),
        guarded=GUARDED,
        settings=lambda wildcards: {"sweep": OWN_SWEEPS[wildcards.name].settings},
        caption="Shares of runs that recover, with 95% Clopper-Pearson bands.",
    script:
        "../scripts/step.py"


rule limit_figure:
    output:
        figure_outputs("Limits"),
        csv=numbers_output("Limits"),
        runs_csv=published("{name}.runs.csv"),
    log:
        logged("{name}.log"),
    wildcard_constraints:
        name=one_of(SETTINGS.limits),
    conda:
        "../../envs/cpu.yaml"
    params:
        step=step(Step.LIMIT_FIGURE),
        guarded=GUARDED,
        settings=lambda wildcards: vars(SETTINGS.limits[wildcards.name]),
        caption="Shares of draws that recover as N grows without bound, with 95% intervals.",
    script:
        "../scripts/step.py"


rule study_figure:
    input:
        study=lambda wildcards: PLAN.studies[FIGURES[wildcards.name]["study"]],
    output:
        figure_outputs("Studies"),
        csv=numbers_output("Studies"),
    log:
        logged("{name}.log"),
    wildcard_constraints:
        name=one_of(FIGURES),
    conda:
        "../../envs/cpu.yaml"
    params:
        step=step(Step.STUDY_FIGURE),
        guarded=GUARDED,
        settings=lambda wildcards: {
            "name": wildcards.name,
            "panels": FIGURES[wildcards.name]["panels"],
        },
        caption=lambda wildcards: FIGURES[wildcards.name]["caption"].replace("|", r"\|"),
    script:
        "../scripts/step.py"


rule table:
    input:
        studies=lambda wildcards: [PLAN.studies[study] for study in TABLES[wildcards.name]],
    output:
        report(published("{name}.md"), **report_entry("Claims", "Markdown")),
        published("{name}.tex"),
        csv=numbers_output("Claims"),
    log:
        logged("{name}.log"),
    wildcard_constraints:
        name=one_of(TABLES),
    conda:
        "../../envs/cpu.yaml"
    params:
        step=step(Step.TABLE),
        guarded=GUARDED,
        settings=lambda wildcards: {
            "name": wildcards.name,
            "figures": {study: list(CATALOGUE[study]["figures"]) for study in PLAN.studies},
        },
        caption="Intervals hold for the whole claims table at once, with probability 99%.",
    script:
        "../scripts/step.py"


rule gallery:
    input:
        written=caption_files(),
        raw=raw_files(),
    output:
        page=published("README.md"),
        record=published("provenance.json"),
    log:
        logged("README.log"),
    conda:
        "../../envs/cpu.yaml"
    params:
        step=step(Step.GALLERY),
        guarded=GUARDED,
        settings={
            "figures": FIGURES,
            "config": config,
        },
    script:
        "../scripts/step.py"


rule typeset_report:
    input:
        report_sources(),
        published=report_inputs(),
    output:
        output=report(
            published("report.pdf"),
            caption=CAPTION_FILE,
            category="Claims",
            labels={"name": "report", "file": "PDF"},
        ),
    log:
        logged("report.log"),
    conda:
        "../../envs/cpu.yaml"
    params:
        step=step(Step.REPORT),
        guarded=GUARDED,
        settings={"workflow": str(WORKFLOW)},
        caption="The findings, for a referee.",
    script:
        "../scripts/step.py"
