#include "cli/commands.h"
#include "cli/generating.h"
#include "store/output.h"
#include "tools/study/simulated.h"

#include <inttypes.h>

enum { AS_CSV, AS_JSON };

static const Option own_options[] = {
    {"replication", "N", "give the data set of a study's Nth replication, under its seed (1)", false},
    {"out", "FILE", "the file to write (default: standard output)", false},
    {"format", "csv|json", "json holds arrays of any shape (default: csv, or json for a FILE.json)", false},
    {0}};

static bool write_data(Cli *cli, const Simulation *simulation, unsigned format, FILE *out)
{
    Simulated data = simulated_data(cli->arena, simulation);
    if (format == AS_CSV)
        return simulated_write_csv(&data, out, cli->diags);
    simulated_add_constants(cli->arena, &data, simulation, simulation->model->tree);
    simulated_write_json(&data, out);
    return true;
}

static bool deliver(Cli *cli, const Simulation *simulation, unsigned format)
{
    const char *path = cli_text(cli, "out");
    if (!path)
        return write_data(cli, simulation, format, stdout);
    Output output;
    return output_create(&output, cli->outputs, path, cli->diags) &&
           output_close(&output, write_data(cli, simulation, format, output.stream), cli->diags);
}

static ExitStatus run_simulate(Cli *cli)
{
    const char *path = cli_text(cli, "out");
    unsigned format = cli_choice(cli, "format", (const char *const[]){"csv", "json", NULL},
                                 path && g_str_has_suffix(path, ".json") ? AS_JSON : AS_CSV);
    uint64_t seed = inputs_sampler_options(cli).seed;
    uint64_t replication = cli_count(cli, "replication", 1, GENERATOR_MAX_REPLICATIONS, 1);
    GeneratorInputs inputs;
    if (!generating_inputs(cli, generator_seed(seed, replication, 0), &inputs))
        return EXIT_FAULT;
    const Generator *generator =
        arena_adopt(cli->arena, generator_new(&inputs, cli->diags), (GDestroyNotify)generator_free);
    const Simulation *simulation =
        generator ? generator_draw(generator, cli->arena, generator_seed(seed, replication, 0), cli->diags)
                  : NULL;
    if (!simulation || !deliver(cli, simulation, format))
        return EXIT_FAULT;
    if (!cli_has(cli, "seed"))
        fprintf(stderr, "Drawn with --seed %" PRIu64 ".\n", seed);
    return EXIT_DONE;
}

const Command simulate_command = {
    .name = "simulate",
    .operands = "MODEL|RUN",
    .least_operands = 1,
    .most_operands = 1,
    .about = "Draw a data set from a model, or from a fitted run",
    .example = "bcpc simulate cohort --set scenario=2 --observe id,t,y1,y2 --out visits.csv",
    .options = (const Option *const[]){generator_options, own_options, overwrite_options, NULL},
    .run = run_simulate,
};
