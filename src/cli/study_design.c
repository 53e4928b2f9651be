#include "cli/study_design.h"

#include "cli/generating.h"

#include <string.h>

enum { MAX_ITERATIONS = 50 * 1000, FEWEST_MAX_ITERATIONS = 1000 };

const Option design_options[] = {
    {"fit", "MODEL", "a model to fit; the --set, --prior, --monitor and --label after it are its own", true},
    {"label", "NAME", "what the table calls that model (default: its file's name)", true},
    {"monitor", "NAMES", "what to estimate; before any --fit, for all (default: as in fit)", true},
    {"chains", "N", "the number of chains of each fit (4)", false},
    {"warmup", "N", "iterations a chain that tune the sampler and are dropped (1000)", false},
    {"iter", "N", "iterations a chain, after warm-up (default: until converged)", false},
    {"ess", "N", "the bulk and tail effective sample size that converged means (400)", false},
    {"max-iter", "N", "iterations a chain at which a fit gives up, and counts as not converged (50000)",
     false},
    {0}};

const char *study_design_stem(Arena *arena, const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    const char *dot = strrchr(name + 1, '.');
    return arena_printf(arena, "%.*s", (int)(dot ? (size_t)(dot - name) : strlen(name)), name);
}

/* The command line as model `index`, from 1, sees it; the generator, 0, has all that is no model's own. */
static Cli own_words(const Cli *cli, size_t index)
{
    static const char *const owned[] = {"fit", "set", "prior", "monitor", "label", NULL};
    Cli own = *cli;
    own.given = arena_list(cli->arena, sizeof(Given));
    for (size_t k = 0, fits = 0; k < cli->given->len; k++) {
        const Given *given = &g_array_index(cli->given, Given, k);
        fits += strcmp(given->option->name, "fit") == 0;
        if ((g_strv_contains(owned, given->option->name) ? fits : 0) == index)
            g_array_append_vals(own.given, given, 1);
    }
    return own;
}

static bool has_label(const StudyModel *models, size_t count, const char *label)
{
    for (size_t m = 0; m < count; m++)
        if (strcmp(models[m].label, label) == 0)
            return true;
    return false;
}

static const char *choose_label(Cli *cli, const Cli *own, const StudyModel *earlier, size_t count)
{
    const char *const *labels = cli_texts(own, "label");
    if (labels[0] && (labels[1] || has_label(earlier, count, labels[0])))
        cli_misuse(cli, "--label %s: each --fit takes one label, unlike the others", labels[0]);
    const char *stem = labels[0] ? labels[0] : study_design_stem(cli->arena, cli_text(own, "fit")),
               *label = stem;
    for (unsigned copy = 2; has_label(earlier, count, label); copy++)
        label = arena_printf(cli->arena, "%s-%u", stem, copy);
    return label;
}

static bool read_models(Cli *cli, const Cli *common, StudyDesign *design)
{
    StudyModel *models = ARENA_NEW(cli->arena, StudyModel, design->model_count);
    design->models = models;
    for (size_t m = 0; m < design->model_count; m++) {
        Cli own = own_words(cli, m + 1);
        FitInputs loaded;
        if (!inputs_load_options(&own, 0, &loaded) ||
            !(loaded.model.model = inputs_model(&own, cli_text(&own, "fit"))))
            return false;
        loaded.model.dialect = design->generator.model.dialect;
        const char *names = cli_joined(cli_has(&own, "monitor") ? &own : common, "monitor");
        models[m] = (StudyModel){.label = choose_label(cli, &own, models, m),
                                 .inputs = loaded.model,
                                 .monitor = names ? source_from_text(cli->arena, "--monitor", names) : NULL};
    }
    return !cli->misused;
}

static void read_settings(Cli *cli, StudyDesign *design)
{
    FitOptions *options = &design->fit;
    *options = fit_default_options();
    SamplerOptions *sampler = &options->sampler;
    *sampler = inputs_sampler_options(cli);
    sampler->chains = (uint32_t)cli_count(cli, "chains", 1, FIT_MAX_CHAINS, sampler->chains);
    sampler->warmup = cli_count(cli, "warmup", 0, FIT_MAX_ITERATIONS, sampler->warmup);
    options->iterations = cli_count(cli, "iter", 1, FIT_MAX_ITERATIONS, 0);
    options->ess = cli_positive(cli, "ess", FIT_MAX_ITERATIONS, options->ess);
    design->max_iterations =
        cli_count(cli, "max-iter", FEWEST_MAX_ITERATIONS, FIT_MAX_ITERATIONS, MAX_ITERATIONS);
    if (cli_has(cli, "iter") && cli_has(cli, "max-iter"))
        cli_misuse(cli, "--iter fixes the length of every fit, so --max-iter cannot go with it");
}

bool study_design_read(Cli *cli, const uint64_t *seed, StudyDesign *design)
{
    *design = (StudyDesign){.model_count = g_strv_length((char **)cli_texts(cli, "fit"))};
    read_settings(cli, design);
    if (seed && !cli_has(cli, "seed"))
        design->fit.sampler.seed = *seed;
    if (design->model_count == 0)
        cli_misuse(cli, "study needs --fit MODEL, once for each model to fit");
    Cli common = own_words(cli, 0);
    if (cli_has(&common, "label"))
        cli_misuse(&common, "--label goes after the --fit that it names");
    bool loaded =
        generating_inputs(&common, generator_seed(design->fit.sampler.seed, 1, 0), &design->generator);
    cli->misused = common.misused;
    return loaded && read_models(cli, &common, design);
}
