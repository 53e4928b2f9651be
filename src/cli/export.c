#include "output/export.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "sample/summarise.h"

static const Option own_options[] = {
    {"coda", "STEM", "write STEMindex.txt, and STEMchain1.txt and so on for each chain", false}, {0}};

static ExitStatus run_export(Cli *cli)
{
    const char *stem = cli_text(cli, "coda");
    uint32_t threads = cli_threads(cli);
    if (!stem)
        cli_misuse(cli, "export needs --coda STEM");
    Run *run = cli->misused ? NULL : inputs_run(cli, cli_operand(cli, 0));
    if (!run)
        return EXIT_FAULT;
    size_t count = run->monitored->width;
    Statistics *statistics = ARENA_NEW(cli->arena, Statistics, count);
    NamedDraws named = {run->monitored, run->names, statistics};
    bool ok = summarise_draws(run->monitored, (Indices){0, count}, threads, NULL, statistics, cli->diags) &&
              export_coda(&named, run->options.sampler.warmup, stem, cli->outputs, cli->diags);
    if (ok)
        printf("Wrote %sindex.txt, and %schainN.txt for N from 1 to %u.\n", stem, stem,
               run->monitored->chains);
    run_free(run);
    return ok ? EXIT_DONE : EXIT_FAULT;
}

const Command export_command = {
    .name = "export",
    .operands = "RUN",
    .least_operands = 1,
    .most_operands = 1,
    .about = "Write the monitored draws for coda and the BUGS tools",
    .example = "bcpc export bs --coda CODA",
    .options = (const Option *const[]){own_options, overwrite_options, thread_options, NULL},
    .run = run_export,
};
