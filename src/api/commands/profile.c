#include "tools/profile/profile.h"
#include "api/commands/commands.h"
#include "api/figures.h"
#include "api/inputs.h"
#include "report/page/analysis_plots.h"

#include <math.h>

static const bcpc_option own_options[] = {
    {"over", "NAME", "the parameter to profile, as tau or change[1]", false},
    {"from", "A", "its first value", false},
    {"to", "B", "its last value", false},
    {"step", "H", "the distance between its values", false},
    {"random", "NAMES", "the random effects, as a,b (default: told from the model's form)", true},
    {0}};

static double read_number(bcpc_job *job, const char *name)
{
    const char *text = option_text(job, name);
    char *end = NULL;
    double number = g_ascii_strtod(text, &end);
    if (*end || !isfinite(number))
        job_misuse(job, "--%s takes a number, not '%s'", name, text);
    return number;
}

static ProfileOptions read_options(bcpc_job *job)
{
    SamplerOptions sampler = inputs_sampler_options(job);
    ProfileOptions options = {.over = option_text(job, "over"),
                              .random = option_joined(job, "random"),
                              .level = option_level(job),
                              .seed = sampler.seed,
                              .threads = sampler.threads};
    if (!options.over || !option_has(job, "from") || !option_has(job, "to") || !option_has(job, "step")) {
        job_misuse(job, "profile needs --over NAME --from A --to B --step H");
        return options;
    }
    options.from = read_number(job, "from");
    options.to = read_number(job, "to");
    options.step = read_number(job, "step");
    if (job->misused)
        return options;
    if (!(options.from <= options.to && options.step > 0))
        job_misuse(job, "--from must not be above --to, and --step must be above 0");
    else if ((options.to - options.from) / options.step >= PROFILE_MAX_POINTS)
        job_misuse(job, "the grid may have at most %d values; take a larger --step", PROFILE_MAX_POINTS);
    else if (option_has(job, "prior-only"))
        job_misuse(job, "a profile is of the likelihood alone, so it cannot be --prior-only");
    return options;
}

static void print_profile(bcpc_job *job, const Profile *profile)
{
    job_table(job, profile_table(job->arena, profile));
    g_auto(GStrv) lines = g_strsplit(profile_conclusion(job->arena, profile), "\n", -1);
    for (char **line = lines; *line; line++) {
        if (line == lines || job->format == FORMAT_MARKDOWN)
            job_skip_line(job);
        job_say(job, "", *line);
    }
}

static bcpc_status run_profile(bcpc_job *job)
{
    figures_require_ending(job, "figure", ".svg");
    ProfileOptions options = read_options(job);
    const Model *model = inputs_compile(job, options.seed, false, NULL);
    if (!model)
        return BCPC_FAULT;
    job_flush(job);
    const Profile *profile = profile_compute(job->arena, model, &options, job->diags);
    if (profile)
        print_profile(job, profile);
    bool ok = profile && figures_save(job, analysis_plots_profile(job->arena, profile));
    return ok ? BCPC_OK : BCPC_FAULT;
}

const Command profile_command = {
    .help.name = "profile",
    .help.operands = "MODEL",
    .help.about = "Profile the likelihood of one parameter, with its maximum and interval",
    .help.example = "bcpc profile common.bcp --data visits.csv --over change --from -15 --to 5 --step 0.25",
    .options = (const bcpc_option *const[]){own_options, model_options, thread_options, level_options,
                                            format_options, figure_options, overwrite_options, NULL},
    .run = run_profile,
};
