#include "cli/sampling.h"

#include "cli/inputs.h"
#include "cli/interrupt.h"
#include "cli/progress.h"
#include "output/summary.h"

#include <inttypes.h>
#include <math.h>

enum {
    CHECKPOINT_SECONDS = 2,
    QUICK_VALUES = 2 * 1000 * 1000, /* so few draws can be summarised and written even after Ctrl-C */
};

const Option chain_options[] = {
    {"chains", "N", "the number of chains (4)", false},
    {"warmup", "N", "iterations a chain that tune the sampler and are dropped (1000)", false},
    {"thin", "N", "keep every Nth iteration (1)", false},
    {"keep", "N", "store at least N draws a chain of every unknown (1000)", false},
    {0}};
const Option stopping_options[] = {
    {"iter", "N", "iterations a chain, after warm-up (default: until converged)", false},
    {"ess", "N", "the bulk and tail effective sample size that converged means (400)", false},
    {"max-time", "TIME", "when to give up, at any stage, as 90, 30m or 2h (10m; with --iter, never)", false},
    {"checkpoint", "TIME", "the time between checkpoints (2s; longer if they are slow)", false},
    {0}};

SamplingStyle sampling_options(Cli *cli, FitOptions *options)
{
    options->iterations = cli_count(cli, "iter", 1, FIT_MAX_ITERATIONS, options->iterations);
    options->ess = cli_positive(cli, "ess", FIT_MAX_ITERATIONS, options->ess);
    double usual = options->max_seconds > 0 ? options->max_seconds : fit_default_options().max_seconds;
    if (options->iterations > 0)
        usual = cli_has(cli, "iter") ? 0 : options->max_seconds;
    options->max_seconds = cli_seconds(cli, "max-time", usual);
    options->stop = interrupt_flag();
    if (options->iterations > 0 && options->iterations < options->thin)
        cli_misuse(cli, "--iter %" PRIu64 " would keep no draw when thinning by %" PRIu64,
                   options->iterations, options->thin);
    return (SamplingStyle){cli_format(cli), cli_seconds(cli, "checkpoint", CHECKPOINT_SECONDS)};
}

SamplingStyle sampling_fresh_options(Cli *cli, FitOptions *options)
{
    *options = fit_default_options();
    SamplerOptions *sampler = &options->sampler;
    *sampler = inputs_sampler_options(cli);
    sampler->chains = (uint32_t)cli_count(cli, "chains", 1, FIT_MAX_CHAINS, sampler->chains);
    sampler->warmup = cli_count(cli, "warmup", 0, FIT_MAX_ITERATIONS, sampler->warmup);
    options->thin = cli_count(cli, "thin", 1, FIT_MAX_ITERATIONS, options->thin);
    options->kept_draws = cli_count(cli, "keep", 1, FIT_MAX_ITERATIONS, options->kept_draws);
    unsigned inits = g_strv_length((char **)cli_texts(cli, "inits"));
    if (inits > 1 && inits != sampler->chains)
        cli_misuse(cli,
                   "there are %u --inits files for %u chains: give one for all, one a chain, or --chains %u",
                   inits, sampler->chains, inits);
    return sampling_options(cli, options);
}

int64_t sampling_start_clock(const FitOptions *options)
{
    interrupt_end_if_signalled();
    interrupt_set_stage("reading the files and compiling the model", SAMPLING_NOTHING_SAVED);
    interrupt_limit_time(options->max_seconds);
    return g_get_monotonic_time();
}

double sampling_seconds_since(int64_t began)
{
    return (double)(g_get_monotonic_time() - began) / G_USEC_PER_SEC;
}

Fit *sampling_plan(Cli *cli, const Model *model, const FitInputs *inputs, FitOptions options, int64_t began,
                   const Inits **inits)
{
    SlotList monitors;
    bool ok = inputs_monitors(cli, model, &monitors);
    if (!inputs_inits(cli, model, inputs, options.sampler.chains, inits) || !ok)
        return NULL;
    diags_print(cli->diags, stderr);
    interrupt_set_stage("planning the sampler", SAMPLING_NOTHING_SAVED);
    options.seconds_spent = sampling_seconds_since(began);
    Fit *fit = fit_new(model->graph, monitors, &options, cli->diags);
    interrupt_set_stage("finding starting values", SAMPLING_NOTHING_SAVED);
    return fit;
}

static void show_progress(Progress *progress, const Fit *fit)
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
    progress_show(progress, (double)fit->sweeps / (double)fit->goal, text->str);
}

static FitStatus sample(Cli *cli, Fit *fit, Saver *saver, Progress *progress, double checkpoint_seconds)
{
    diags_print(cli->diags, stderr);
    interrupt_set_stage("sampling", "`bcpc resume` continues the run from its last checkpoint");
    FitStatus status = FIT_RUNNING;
    while ((status = fit_step(fit, cli->diags)) == FIT_RUNNING) {
        if (progress_due(progress))
            show_progress(progress, fit);
        if (saver_due(saver, checkpoint_seconds) && !saver_checkpoint(saver, cli->diags))
            return FIT_FAILED;
    }
    interrupt_acknowledge();
    return status != FIT_FAILED && saver_checkpoint(saver, cli->diags) ? status : FIT_FAILED;
}

static FitStatus write_results(Cli *cli, Fit *fit, Saver *saver, const Directory *folder, FitStatus status)
{
    interrupt_set_stage("summarising", "The draws are saved, and `bcpc resume` finishes the run");
    interrupt_acknowledge();
    double began = fit_seconds(fit);
    uint64_t values = draws_rows(fit->monitored) * fit->monitored->chains * (fit->monitors.count + 1);
    StopFlag patience = values <= QUICK_VALUES ? NULL : interrupt_flag();
    status = fit_conclude(fit, status, patience, cli->diags);
    if (fit_has_results(fit) && values > 0 && !summary_write_results(fit, folder, patience, cli->diags))
        status = diags_error_count(cli->diags) > 0 ? FIT_FAILED : FIT_STOPPED;
    if (status == FIT_STOPPED && !interrupt_by_signal())
        status = FIT_OUT_OF_TIME;
    saver_add_time(saver, "summarise", fit_seconds(fit) - began);
    return status != FIT_FAILED && saver_finish(saver, status, cli->diags) ? status : FIT_FAILED;
}

static void print_results(Cli *cli, const Fit *fit, const char *folder, FitStatus status, TableFormat format)
{
    /* A program that reads the table should find nothing else beside it. */
    FILE *prose = format == FORMAT_CSV || format == FORMAT_JSON ? stderr : stdout;
    if (status == FIT_OUT_OF_TIME)
        fprintf(prose, "The time limit of %g s came first.\n", fit->options.max_seconds);
    g_auto(GStrv) lines = g_strsplit(fit->verdict.text, "\n", -1);
    for (char **line = lines; *line && **line; line++)
        fprintf(prose, "%s\n", table_plain_text(cli->arena, *line, prose == stdout ? format : FORMAT_TABLE));
    const char *further = status == FIT_DONE
                              ? "; `bcpc resume` with --ess or a higher --iter can take it further"
                              : "; `bcpc resume` can take it further";
    fprintf(prose, "Saved in %s (seed %" PRIu64 ", %.2f s)%s.\n", folder, fit->options.sampler.seed,
            fit_seconds(fit), fit->verdict.converged || fit->verdict.groundless ? "" : further);
    if (draws_rows(fit->monitored) == 0)
        return;
    if (prose == stdout)
        putchar('\n');
    table_print(summary_table(cli->arena, fit->names, fit->statistics, fit->monitors.count), format, stdout);
}

FitStatus sampling_complete(Cli *cli, Fit *fit, Saver *saver, const Directory *folder, SamplingStyle style)
{
    Progress progress = progress_begin();
    FitStatus status = sample(cli, fit, saver, &progress, style.checkpoint_seconds);
    if (status != FIT_FAILED && progress.shown)
        progress_show(&progress, 1, "summarising");
    if (status != FIT_FAILED)
        status = write_results(cli, fit, saver, folder, status);
    interrupt_allow();
    interrupt_limit_time(0);
    progress_clear(&progress);
    if (status != FIT_FAILED && !directory_is_in_place(folder))
        diag_warning(cli->diags, SPAN_NONE, "%s was moved meanwhile, and this run is saved where it went",
                     folder->path);
    diags_print(cli->diags, stderr);
    if (status == FIT_FAILED)
        fprintf(stderr, "%s is incomplete; `bcpc resume` continues it from its last checkpoint.\n",
                folder->path);
    if (status == FIT_STOPPED)
        fprintf(stderr,
                "Interrupted after %" PRIu64 " iterations. They are in %s; `bcpc resume` continues it.\n",
                fit_iterations(fit), folder->path);
    if (status == FIT_OUT_OF_TIME && !fit_has_results(fit))
        fprintf(stderr,
                "The time limit (--max-time) came while summarising %" PRIu64
                " iterations. They are in %s, for `bcpc summary` or `bcpc resume`.\n",
                fit_iterations(fit), folder->path);
    else if (status == FIT_OUT_OF_TIME && draws_rows(fit->monitored) > 0 &&
             !directory_has(folder, FOLDER_DRAWS))
        fprintf(stderr, "There was no time to write %s/" FOLDER_DRAWS ".\n", folder->path);
    return status;
}

ExitStatus sampling_exit_status(const Fit *fit, FitStatus status)
{
    if (status == FIT_FAILED)
        return EXIT_FAULT;
    bool as_asked = status == FIT_DONE && (fit->options.iterations > 0 || fit->verdict.converged);
    return as_asked ? EXIT_DONE : EXIT_NOT_CONVERGED;
}

ExitStatus sampling_run(Cli *cli, Fit *fit, Saver *saver, const Directory *folder, SamplingStyle style)
{
    FitStatus status = sampling_complete(cli, fit, saver, folder, style);
    if (status != FIT_FAILED && status != FIT_STOPPED && fit_has_results(fit))
        print_results(cli, fit, folder->path, status, style.format);
    return sampling_exit_status(fit, status);
}
