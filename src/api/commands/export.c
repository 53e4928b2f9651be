#include "output/export.h"
#include "api/commands/commands.h"
#include "api/inputs.h"

static const bcpc_option own_options[] = {
    {"coda", "STEM", "write STEMindex.txt, and STEMchain1.txt and so on for each chain", false}, {0}};

static bcpc_status run_export(bcpc_job *job)
{
    const char *stem = option_text(job, "coda");
    uint32_t threads = option_threads(job);
    if (!stem)
        job_misuse(job, "export needs --coda STEM");
    const Run *run = inputs_run(job, job->operands[0]);
    if (!run)
        return BCPC_FAULT;
    NamedDraws named = {run->monitored, run->names, run_summarise(job->arena, run, threads, job->diags)};
    bool ok =
        named.statistics && export_coda(&named, run->options.sampler.warmup, stem, job->outputs, job->diags);
    if (ok)
        fprintf(job->out, "Wrote %sindex.txt, and %schainN.txt for N from 1 to %u.\n", stem, stem,
                run->monitored->chains);
    return ok ? BCPC_OK : BCPC_FAULT;
}

const Command export_command = {
    .help.name = "export",
    .help.operands = "RUN",
    .help.about = "Write the monitored draws for coda and the BUGS tools",
    .help.example = "bcpc export bs --coda CODA",
    .options = (const bcpc_option *const[]){own_options, overwrite_options, thread_options, NULL},
    .run = run_export,
};
