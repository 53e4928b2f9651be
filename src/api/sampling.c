#include "api/sampling.h"

#include "api/findings.h"
#include "output/summary.h"

#include <inttypes.h>
#include <math.h>

enum {
    CHECKPOINT_SECONDS = 2,
    QUICK_VALUES = 2 * 1000 * 1000, /* so few draws can be summarised and written even after Ctrl-C */
};

const bcpc_option chain_options[] = {
    {"chains", "N", "the number of chains (4)", false},
    {"warmup", "N", "iterations a chain that tune the sampler and are dropped (1000)", false},
    {"thin", "N", "keep every Nth iteration (1)", false},
    {"keep", "N", "store at least N draws a chain of every unknown (1000)", false},
    {0}};
const bcpc_option stopping_options[] = {
    {"iter", "N", "iterations a chain, after warm-up (default: until converged)", false},
    {"ess", "N", "the bulk and tail effective sample size that converged means (400)", false},
    {"max-time", "TIME", "when to give up, at any stage, as 90, 30m or 2h (10m; with --iter, never)", false},
    {"checkpoint", "TIME", "the time between checkpoints (2s; longer if they are slow)", false},
    {0}};

void sampling_options(bcpc_job *job, FitOptions *options)
{
    options->iterations = option_count(job, "iter", 1, FIT_MAX_ITERATIONS, options->iterations);
    options->ess = option_positive(job, "ess", FIT_MAX_ITERATIONS, options->ess);
    double usual = options->max_seconds > 0 ? options->max_seconds : fit_default_options().max_seconds;
    if (options->iterations > 0)
        usual = option_has(job, "iter") ? 0 : options->max_seconds;
    options->max_seconds = option_seconds(job, "max-time", usual);
    options->level = option_level(job);
    options->sampler.stop = &job->stop;
    if (options->iterations > 0 && options->iterations < options->thin)
        job_misuse(job, "--iter %" PRIu64 " would keep no draw when thinning by %" PRIu64,
                   options->iterations, options->thin);
    option_seconds(job, "checkpoint", CHECKPOINT_SECONDS); /* so that a slip is known at once */
}

void sampling_fresh_options(bcpc_job *job, FitOptions *options)
{
    *options = fit_default_options();
    SamplerOptions *sampler = &options->sampler;
    *sampler = inputs_sampler_options(job);
    sampler->chains = (uint32_t)option_count(job, "chains", 1, FIT_MAX_CHAINS, sampler->chains);
    sampler->warmup = option_count(job, "warmup", 0, FIT_MAX_ITERATIONS, sampler->warmup);
    options->thin = option_count(job, "thin", 1, FIT_MAX_ITERATIONS, options->thin);
    options->kept_draws = option_count(job, "keep", 1, FIT_MAX_ITERATIONS, options->kept_draws);
    unsigned inits = g_strv_length((char **)option_texts(job, "inits"));
    if (inits > 1 && inits != sampler->chains)
        job_misuse(job,
                   "there are %u --inits files for %u chains: give one for all, one a chain, or --chains %u",
                   inits, sampler->chains, inits);
    sampling_options(job, options);
}

void fitting_clear(Fitting *fitting)
{
    g_clear_pointer(&fitting->fit, fit_free);
    g_clear_pointer(&fitting->model, model_free);
}

void sampling_start_clock(bcpc_job *job, Fitting *fitting)
{
    job_set_stage(job, "reading the files and compiling the model", SAMPLING_NOTHING_SAVED);
    job_limit_time(job, fitting->options.max_seconds);
    fitting->began = g_get_monotonic_time();
}

double sampling_seconds_since(int64_t began)
{
    return (double)(g_get_monotonic_time() - began) / G_USEC_PER_SEC;
}

bool sampling_compile(bcpc_job *job, Fitting *fitting)
{
    const Model *model = fitting->model = model_compile(&fitting->inputs.model, job->diags);
    if (!model)
        return false;
    SlotList monitors;
    bool ok = inputs_monitors(job, model, &monitors);
    if (!inputs_inits(job, model, &fitting->inputs, fitting->options.sampler.chains, &fitting->inits) || !ok)
        return false;
    job_flush(job);
    job_set_stage(job, "planning the sampler", SAMPLING_NOTHING_SAVED);
    fitting->options.seconds_spent = sampling_seconds_since(fitting->began);
    fitting->fit = fit_new(model->graph, monitors, &fitting->options, job->diags);
    fitting->planned = fitting->fit ? fit_seconds(fitting->fit) : 0;
    job_set_stage(job, "finding starting values", SAMPLING_NOTHING_SAVED);
    return fitting->fit != NULL;
}

void sampling_show_progress(bcpc_job *job, const Fit *fit)
{
    uint64_t warmup = fit->options.sampler.warmup;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%.0f s, ", fit_seconds(fit));
    if (fit->sweeps < warmup)
        g_string_append_printf(text, "warm-up %" PRIu64 "/%" PRIu64, fit->sweeps, warmup);
    else
        g_string_append_printf(text, "iteration %" PRIu64 "/%" PRIu64, fit_iterations(fit),
                               fit->goal - warmup);
    if (fit->laggard != SIZE_MAX) {
        const Statistics *slow = &fit->statistics[fit->laggard];
        g_autofree char *name = g_strescape(fit->names[fit->laggard], NULL);
        g_string_append_printf(text, ", ESS %.0f, R-hat %.3f (%s)", fmin(slow->ess_bulk, slow->ess_tail),
                               slow->rhat, name);
    }
    job->shown = fit;
    job_tell(job, (bcpc_event){BCPC_PROGRESS, .text = text->str,
                               .share = (double)fit->sweeps / (double)fit->goal});
    job->shown = NULL;
}

static FitStatus sample(bcpc_job *job, Fit *fit, Saver *saver)
{
    double checkpoint_seconds = option_seconds(job, "checkpoint", CHECKPOINT_SECONDS);
    job_flush(job);
    job_set_stage(job, "sampling", "`bcpc resume` continues the run from its last checkpoint");
    FitStatus status = FIT_RUNNING;
    while ((status = fit_step(fit, job->diags)) == FIT_RUNNING) {
        sampling_show_progress(job, fit);
        if (saver_due(saver, checkpoint_seconds) && !saver_checkpoint(saver, job->diags))
            return FIT_FAILED;
    }
    job_set_saving(job, true);
    return status != FIT_FAILED && saver_checkpoint(saver, job->diags) ? status : FIT_FAILED;
}

static FitStatus write_results(bcpc_job *job, Fit *fit, Saver *saver, const Directory *folder,
                               FitStatus status)
{
    job_set_stage(job, "summarising", "The draws are saved, and `bcpc resume` finishes the run");
    job_tell(job, (bcpc_event){BCPC_PROGRESS, .text = "summarising", .share = 1});
    double began = fit_seconds(fit);
    uint64_t values = draws_rows(fit->monitored) * fit->monitored->chains * (fit->monitors.count + 1);
    StopFlag patience = values <= QUICK_VALUES ? NULL : &job->stop;
    status = fit_conclude(fit, status, patience, job->diags);
    if (fit_has_results(fit) && values > 0 && !summary_write_results(fit, folder, patience, job->diags))
        status = diags_error_count(job->diags) > 0 ? FIT_FAILED : FIT_STOPPED;
    if (status == FIT_STOPPED && !job->interrupted)
        status = FIT_OUT_OF_TIME;
    saver_add_time(saver, "summarise", fit_seconds(fit) - began);
    return status != FIT_FAILED && saver_finish(saver, status, job->diags) ? status : FIT_FAILED;
}

static bool has_findings(const bcpc_job *job, const Fitting *fitting)
{
    if (!fitting->fit->verdict.converged || job_is_for_programs(job))
        return false;
    Arena *arena = arena_new();
    bool found = cohort_has_changes(cohort_find(arena, fitting->model, &(CohortOptions){0}, job->diags));
    arena_free(arena);
    return found;
}

/* It clears the fitting, whose memory the findings may need. */
static void print_results(bcpc_job *job, Fitting *fitting, const char *folder, FitStatus status)
{
    const Fit *fit = fitting->fit;
    FILE *prose = job_prose(job);
    if (status == FIT_OUT_OF_TIME)
        fprintf(prose, "The time limit of %g s came first.\n", fit->options.max_seconds);
    job_say(job, "", fit->verdict.text);
    const char *further = status == FIT_DONE
                              ? "; `bcpc resume` with --ess or a higher --iter can take it further"
                              : "; `bcpc resume` can take it further";
    fprintf(prose, "Saved in %s (seed %" PRIu64 ", %.2f s)%s.\n", folder, fit->options.sampler.seed,
            fit_seconds(fit), fit->verdict.converged || fit->verdict.final ? "" : further);
    if (draws_rows(fit->monitored) == 0)
        return;
    const bool *copies = job_is_for_programs(job)
                             ? NULL
                             : summary_find_copies(job->arena, fit->graph, fit->monitors, fit->statistics);
    const Table *table =
        summary_table_without(job->arena, fit->names, fit->statistics, fit->monitors.count, copies);
    if (has_findings(job, fitting)) {
        fitting_clear(fitting);
        findings_print_saved(job, folder);
    }
    job_skip_line(job);
    job_table(job, table);
}

bcpc_verdict sampling_verdict(const Fit *fit)
{
    return (bcpc_verdict){fit->verdict.converged, fit->verdict.worst_rhat, fit->verdict.least_ess,
                          fit->verdict.text};
}

static Saver *begin_saving(bcpc_job *job, const Fitting *fitting, Folder *folder)
{
    double started = fit_seconds(fitting->fit);
    Saver *saver =
        saver_begin(folder, fitting->fit, &fitting->inputs, fitting->model, job_words(job), job->diags);
    if (saver) {
        saver_add_time(saver, "compile", fitting->options.seconds_spent + fitting->planned);
        saver_add_time(saver, "start", started - fitting->planned);
    }
    return saver;
}

FitStatus sampling_complete(bcpc_job *job, const Fitting *fitting, Folder *folder, json_t *manifest)
{
    Fit *fit = fitting->fit;
    const Directory *place = folder_directory(folder);
    Saver *saver =
        manifest ? saver_continue(folder, fit, manifest, job_words(job)) : begin_saving(job, fitting, folder);
    if (!saver)
        return FIT_FAILED;
    FitStatus status = sample(job, fit, saver);
    if (status != FIT_FAILED)
        status = write_results(job, fit, saver, place, status);
    saver_free(saver);
    job_set_saving(job, false);
    job_limit_time(job, 0);
    bcpc_verdict verdict = sampling_verdict(fit);
    if (status != FIT_FAILED && fit_has_results(fit))
        job_tell(job, (bcpc_event){BCPC_VERDICT, .verdict = &verdict});
    if (status != FIT_FAILED && !directory_is_in_place(place))
        diag_warning(job->diags, SPAN_NONE, "%s was moved meanwhile, and this run is saved where it went",
                     place->path);
    job_flush(job);
    if (status == FIT_FAILED)
        fprintf(job->notes, "%s is incomplete; `bcpc resume` continues it from its last checkpoint.\n",
                place->path);
    if (status == FIT_STOPPED)
        fprintf(job->notes,
                "Interrupted after %" PRIu64 " iterations. They are in %s; `bcpc resume` continues it.\n",
                fit_iterations(fit), place->path);
    if (status == FIT_OUT_OF_TIME && !fit_has_results(fit))
        fprintf(job->notes,
                "The time limit (--max-time) came while summarising %" PRIu64
                " iterations. They are in %s, for `bcpc summary` or `bcpc resume`.\n",
                fit_iterations(fit), place->path);
    else if (status == FIT_OUT_OF_TIME && draws_rows(fit->monitored) > 0 &&
             !os_status(place->handle, FOLDER_DRAWS, 0).exists)
        fprintf(job->notes, "There was no time to write %s/" FOLDER_DRAWS ".\n", place->path);
    return status;
}

bcpc_status sampling_exit_status(const Fit *fit, FitStatus status)
{
    if (status == FIT_FAILED)
        return BCPC_FAULT;
    bool as_asked = status == FIT_DONE && (fit->options.iterations > 0 || fit->verdict.converged);
    return as_asked ? BCPC_OK : BCPC_NOT_CONVERGED;
}

bcpc_status sampling_run(bcpc_job *job, Fitting *fitting, Folder *folder, json_t *manifest)
{
    const Fit *fit = fitting->fit;
    FitStatus status = sampling_complete(job, fitting, folder, manifest);
    bcpc_status outcome = sampling_exit_status(fit, status);
    if (status != FIT_FAILED && status != FIT_STOPPED && fit_has_results(fit))
        print_results(job, fitting, folder_directory(folder)->path, status);
    return outcome;
}
