#include "output/export.h"
#include "api/commands/commands.h"
#include "api/wanted.h"
#include "output/rds.h"
#include "store/derived.h"

static const bcpc_option own_options[] = {
    {"format", "csv", "a row a draw, as R's posterior package reads them (the default)", false},
    {"out", "FILE", "where to write that (default: standard output)", false},
    {"rds", "FILE", "instead write an array for R's readRDS, with no rounding", false},
    {"coda", "STEM", "instead write STEMindex.txt, and STEMchain1.txt and so on for each chain", false},
    {0}};

static bool write_draws(bcpc_job *job, const Run *run, const NamedDraws *named)
{
    const char *stem = option_text(job, "coda"), *out = option_text(job, "out");
    if (out)
        return export_csv_file(named, out, job->outputs, job->diags);
    if (!stem)
        return export_csv(named, job->out, NULL, job->diags);
    if (!export_coda(named, run->options.sampler.warmup, stem, job->outputs, job->diags))
        return false;
    fprintf(job->out, "Wrote %sindex.txt, and %schainN.txt for N from 1 to %u.\n", stem, stem,
            run->monitored->chains);
    return true;
}

static bool export_draws(bcpc_job *job, const Run *run, const Draws *draws, const char *const *names,
                         Summarising how)
{
    Output rds;
    if (option_has(job, "rds"))
        return output_create(&rds, job->outputs, option_text(job, "rds"), job->diags) &&
               output_close(&rds,
                            rds_write_draws(&(NamedDraws){draws, .names = names}, run->options.sampler.warmup,
                                            rds.stream, job->diags),
                            job->diags);
    Statistics *statistics = ARENA_NEW(job->arena, Statistics, draws->width);
    return summarise_draws(draws, (Indices){0, draws->width}, how, statistics, job->diags) &&
           write_draws(job, run, &(NamedDraws){draws, names, statistics});
}

static bcpc_status run_export(bcpc_job *job)
{
    Summarising how = inputs_summarising(job);
    option_choice(job, "format", (const char *const[]){"csv", NULL}, 0);
    if (option_has(job, "coda") + option_has(job, "rds") +
            (option_has(job, "format") || option_has(job, "out")) >
        1)
        job_misuse(job, "--%s writes files of its own, so no other form can go with it",
                   option_has(job, "coda") ? "coda" : "rds");
    const Run *run = inputs_run(job, job->operands[0]);
    if (!run || !wanted_is_given(job))
        return run && export_draws(job, run, run->monitored, run->names, how) ? BCPC_OK : BCPC_FAULT;
    Wanted wanted;
    Draws *draws = wanted_find(job, run, &wanted)
                       ? derived_draws(run, wanted.model, wanted.slots, wanted.needs_stored, job->diags)
                       : NULL;
    bool ok = draws && export_draws(job, run, draws, wanted.names, how);
    draws_free(draws);
    return ok ? BCPC_OK : BCPC_FAULT;
}

const Command export_command = {
    .help.name = "export",
    .help.operands = "RUN",
    .help.about = "Write the draws of any node, as CSV or for coda and the BUGS tools",
    .help.example = "bcpc export bs --monitor own.change --format csv > changes.csv",
    .options =
        (const bcpc_option *const[]){wanted_options, own_options, overwrite_options, thread_options, NULL},
    .run = run_export,
};
