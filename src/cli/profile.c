#include "tools/profile/profile.h"
#include "cli/commands.h"
#include "cli/figures.h"
#include "cli/inputs.h"
#include "report/page/analysis_plots.h"

#include <math.h>

static const Option own_options[] = {
    {"over", "NAME", "the parameter to profile, as tau or change[1]", false},
    {"from", "A", "its first value", false},
    {"to", "B", "its last value", false},
    {"step", "H", "the distance between its values", false},
    {"level", "P", "the level of the interval (default: 0.95)", false},
    {"random", "NAMES", "the random effects, as a,b (default: told from the model's form)", true},
    {0}};

static double read_number(Cli *cli, const char *name)
{
    const char *text = cli_text(cli, name);
    char *end = NULL;
    double number = g_ascii_strtod(text, &end);
    if (*end || !isfinite(number))
        cli_misuse(cli, "--%s takes a number, not '%s'", name, text);
    return number;
}

static ProfileOptions read_options(Cli *cli)
{
    SamplerOptions sampler = inputs_sampler_options(cli);
    ProfileOptions options = {.over = cli_text(cli, "over"),
                              .random = cli_joined(cli, "random"),
                              .level = cli_positive(cli, "level", 0.999999, 0.95),
                              .seed = sampler.seed,
                              .threads = sampler.threads};
    if (!options.over || !cli_has(cli, "from") || !cli_has(cli, "to") || !cli_has(cli, "step")) {
        cli_misuse(cli, "profile needs --over NAME --from A --to B --step H");
        return options;
    }
    options.from = read_number(cli, "from");
    options.to = read_number(cli, "to");
    options.step = read_number(cli, "step");
    if (cli->misused)
        return options;
    if (!(options.from <= options.to && options.step > 0))
        cli_misuse(cli, "--from must not be above --to, and --step must be above 0");
    else if ((options.to - options.from) / options.step >= PROFILE_MAX_POINTS)
        cli_misuse(cli, "the grid may have at most %d values; take a larger --step", PROFILE_MAX_POINTS);
    else if (cli_has(cli, "prior-only"))
        cli_misuse(cli, "a profile is of the likelihood alone, so it cannot be --prior-only");
    return options;
}

static void print_profile(Cli *cli, const Profile *profile, TableFormat format)
{
    table_print(profile_table(cli->arena, profile), format, stdout);
    fflush(stdout);
    bool for_people = format == FORMAT_TABLE || format == FORMAT_MARKDOWN;
    g_auto(GStrv) lines = g_strsplit(profile_conclusion(cli->arena, profile), "\n", -1);
    for (char **line = lines; *line; line++)
        fprintf(for_people ? stdout : stderr, "%s%s\n",
                format == FORMAT_MARKDOWN || (for_people && line == lines) ? "\n" : "",
                table_plain_text(cli->arena, *line, for_people ? format : FORMAT_TABLE));
}

static ExitStatus run_profile(Cli *cli)
{
    TableFormat format = cli_format(cli);
    figures_require_ending(cli, "figure", ".svg");
    ProfileOptions options = read_options(cli);
    FitInputs inputs;
    Model *model = inputs_load(cli, options.seed, &inputs) ? model_compile(&inputs.model, cli->diags) : NULL;
    if (!model)
        return EXIT_FAULT;
    diags_print(cli->diags, stderr);
    const Profile *profile = profile_compute(cli->arena, model, &options, cli->diags);
    if (profile)
        print_profile(cli, profile, format);
    bool ok = profile && figures_save(cli, analysis_plots_profile(cli->arena, profile));
    model_free(model);
    return ok ? EXIT_DONE : EXIT_FAULT;
}

const Command profile_command = {
    .name = "profile",
    .operands = "MODEL",
    .least_operands = 1,
    .most_operands = 1,
    .about = "Profile the likelihood of one parameter, with its maximum and interval",
    .example = "bcpc profile common.bcp --data visits.csv --over change --from -15 --to 5 --step 0.25",
    .options = (const Option *const[]){own_options, model_options, thread_options, format_options,
                                       figure_options, overwrite_options, NULL},
    .run = run_profile,
};
