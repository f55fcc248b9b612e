include: "workflow/rules/internals.smk"
include: "workflow/rules/common.smk"


report: "workflow/report/overview.rst"


localrules:
    all,
    paper_figures,


onstart:
    guard_outputs()


rule all:
    input:
        everything(),


rule paper_figures:
    input:
        paper_figure_files,


include: "workflow/rules/simulate.smk"
include: "workflow/rules/publish.smk"
include: "workflow/rules/verify.smk"
