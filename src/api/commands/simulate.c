#include "api/commands/commands.h"
#include "api/commands/generating.h"
#include "store/output.h"
#include "tools/study/simulated.h"

#include <inttypes.h>

enum { AS_CSV, AS_JSON };

static const bcpc_option own_options[] = {
    {"replication", "N", "give the data set of a study's Nth replication, under its seed (1)", false},
    {"out", "FILE", "the file to write (default: standard output)", false},
    {"format", "csv|json", "json holds arrays of any shape (default: csv, or json for a FILE.json)", false},
    {0}};

static bool write_data(bcpc_job *job, const Simulation *simulation, unsigned format, FILE *out)
{
    Simulated data = simulated_data(job->arena, simulation);
    if (format == AS_CSV)
        return simulated_write_csv(&data, out, job->diags);
    simulated_add_constants(job->arena, &data, simulation, simulation->model->tree);
    simulated_write_json(&data, out);
    return true;
}

static bool deliver(bcpc_job *job, const Simulation *simulation, unsigned format)
{
    const char *path = option_text(job, "out");
    if (!path)
        return write_data(job, simulation, format, job->out);
    Output output;
    return output_create(&output, job->outputs, path, job->diags) &&
           output_close(&output, write_data(job, simulation, format, output.stream), job->diags);
}

static bcpc_status run_simulate(bcpc_job *job)
{
    const char *path = option_text(job, "out");
    unsigned format = option_choice(job, "format", (const char *const[]){"csv", "json", NULL},
                                    path && g_str_has_suffix(path, ".json") ? AS_JSON : AS_CSV);
    uint64_t seed = inputs_sampler_options(job).seed;
    uint64_t replication = option_count(job, "replication", 1, GENERATOR_MAX_REPLICATIONS, 1);
    GeneratorInputs inputs;
    if (!generating_inputs(job, generator_seed(seed, replication, 0), &inputs))
        return BCPC_FAULT;
    const Generator *generator =
        arena_adopt(job->arena, generator_new(&inputs, job->diags), (GDestroyNotify)generator_free);
    const Simulation *simulation =
        generator ? generator_draw(generator, job->arena, generator_seed(seed, replication, 0), job->diags)
                  : NULL;
    if (!simulation || !deliver(job, simulation, format))
        return BCPC_FAULT;
    if (!option_has(job, "seed"))
        fprintf(job->notes, "Drawn with --seed %" PRIu64 ".\n", seed);
    return BCPC_OK;
}

const Command simulate_command = {
    .help.name = "simulate",
    .help.operands = "MODEL|RUN",
    .help.about = "Draw a data set from a model, or from a fitted run",
    .help.example = "bcpc simulate cohort --set scenario=2 --observe id,t,y1,y2 --out visits.csv",
    .options = (const bcpc_option *const[]){generator_options, own_options, overwrite_options, NULL},
    .run = run_simulate,
};
