from snakemake.utils import min_version

min_version("9.27")


# A file given with --configfile stands alone, instead of being merged into the paper's.
if not workflow.overwrite_configfiles:

    configfile: f"{workflow.basedir}/config/paper.yaml"


report: "workflow/report/overview.rst"


include: "workflow/rules/common.smk"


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
