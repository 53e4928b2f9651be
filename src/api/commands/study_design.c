#include "api/commands/study_design.h"

#include "api/commands/generating.h"
#include "api/sampling.h"

#include <string.h>

enum { MAX_ITERATIONS = 50 * 1000, FEWEST_MAX_ITERATIONS = 1000 };

const bcpc_option design_options[] = {
    {"fit", "MODEL",
     "a model to fit (default: a RUN's); the --set, --prior, --monitor and --label after it are its own",
     true},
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
static bcpc_job own_words(const bcpc_job *job, size_t index)
{
    static const char *const owned[] = {"fit", "set", "prior", "monitor", "label", NULL};
    bcpc_job own = *job;
    own.arguments = arena_list(job->arena, sizeof(Argument));
    for (size_t k = 0, fits = 0; k < job->arguments->len; k++) {
        const Argument *given = &g_array_index(job->arguments, Argument, k);
        fits += strcmp(given->option->name, "fit") == 0;
        if ((g_strv_contains(owned, given->option->name) ? fits : 0) == index)
            g_array_append_vals(own.arguments, given, 1);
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

static const char *choose_label(bcpc_job *job, const bcpc_job *own, const StudyModel *earlier, size_t count)
{
    const char *const *labels = option_texts(own, "label");
    if (labels[0] && (labels[1] || has_label(earlier, count, labels[0])))
        job_misuse(job, "--label %s: each --fit takes one label, unlike the others", labels[0]);
    const char *stem = labels[0] ? labels[0] : study_design_stem(job->arena, option_text(own, "fit")),
               *label = stem;
    for (unsigned copy = 2; has_label(earlier, count, label); copy++)
        label = arena_printf(job->arena, "%s-%u", stem, copy);
    return label;
}

static bool read_models(bcpc_job *job, const bcpc_job *common, StudyDesign *design)
{
    StudyModel *models = ARENA_NEW(job->arena, StudyModel, design->model_count);
    design->models = models;
    for (size_t m = 0; m < design->model_count; m++) {
        bcpc_job own = own_words(job, m + 1);
        FitInputs loaded;
        if (!inputs_load_options(&own, 0, &loaded) ||
            !(loaded.model.model = inputs_model(&own, option_text(&own, "fit"))))
            return false;
        loaded.model.dialect = design->generator.model.dialect;
        const char *names = option_joined(option_has(&own, "monitor") ? &own : common, "monitor");
        models[m] = (StudyModel){.label = choose_label(job, &own, models, m),
                                 .inputs = loaded.model,
                                 .monitor = names ? source_from_text(job->arena, "--monitor", names) : NULL};
    }
    return !job->misused;
}

static void take_own_model(bcpc_job *job, StudyDesign *design)
{
    const ModelInputs *fitted = &design->generator.run->inputs.model;
    const char *names = option_joined(job, "monitor");
    StudyModel own = {study_design_stem(job->arena, fitted->model->name),
                      {fitted->model, .sets = fitted->sets, .set_count = fitted->set_count,
                       .priors = fitted->priors, .prior_count = fitted->prior_count,
                       .dialect = fitted->dialect},
                      names ? source_from_text(job->arena, "--monitor", names) : NULL};
    design->models = arena_copy(job->arena, &own, 1, sizeof own);
    design->model_count = 1;
}

static void read_settings(bcpc_job *job, StudyDesign *design)
{
    sampling_fresh_options(job, &design->fit);
    design->max_iterations =
        option_count(job, "max-iter", FEWEST_MAX_ITERATIONS, FIT_MAX_ITERATIONS, MAX_ITERATIONS);
    if (option_has(job, "iter") && option_has(job, "max-iter"))
        job_misuse(job, "--iter fixes the length of every fit, so --max-iter cannot go with it");
}

bool study_design_read(bcpc_job *job, const uint64_t *seed, StudyDesign *design)
{
    *design = (StudyDesign){.model_count = g_strv_length((char **)option_texts(job, "fit"))};
    read_settings(job, design);
    if (seed && !option_has(job, "seed"))
        design->fit.sampler.seed = *seed;
    if (design->model_count == 0 && !generating_is_run(job))
        job_misuse(job, "study needs --fit MODEL, once for each model to fit");
    bcpc_job common = own_words(job, 0);
    if (option_has(&common, "label"))
        job_misuse(&common, "--label goes after the --fit that it names");
    bool loaded =
        generating_inputs(&common, generator_seed(design->fit.sampler.seed, 1, 0), &design->generator);
    job->misused = common.misused;
    if (loaded && design->model_count == 0)
        take_own_model(&common, design);
    return loaded && (design->models || read_models(job, &common, design));
}
