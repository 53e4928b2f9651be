#include "cli/sampling.h"

#include "analysis/summary.h"
#include "cli/inputs.h"
#include "cli/progress.h"

#include <inttypes.h>
#include <math.h>
#include <signal.h>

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
    {"iter", "N", "iterations a chain in all, after warm-up (default: until converged)", false},
    {"ess", "N", "the bulk and tail effective sample size that converged means (400)", false},
    {"max-time", "TIME", "when to give up, as 90, 30m or 2h (10m; with --iter, never)", false},
    {"checkpoint", "TIME", "the time between checkpoints (2s; longer if they are slow)", false},
    {0}};

/* A signal handler can reach nothing but globals. */
static atomic_bool stop;
static atomic_int stop_signal;

static void request_stop(int number)
{
    stop_signal = number;
    stop = true;
}

void sampling_catch_signals(void)
{
    struct sigaction action = {.sa_handler = request_stop, .sa_flags = SA_RESTART}, hangup;
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* not under nohup */
        sigaction(SIGHUP, &action, NULL);
}

SamplingStyle sampling_options(Cli *cli, FitOptions *options)
{
    options->iterations = cli_count(cli, "iter", 1, FIT_MAX_ITERATIONS, options->iterations);
    options->ess = cli_positive(cli, "ess", FIT_MAX_ITERATIONS, options->ess);
    double usual = options->max_seconds > 0 ? options->max_seconds : fit_default_options().max_seconds;
    options->max_seconds = cli_seconds(cli, "max-time", options->iterations > 0 ? 0 : usual);
    options->stop = &stop;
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
    FitStatus status = FIT_RUNNING;
    while ((status = fit_step(fit, cli->diags)) == FIT_RUNNING) {
        if (progress_due(progress))
            show_progress(progress, fit);
        if (saver_due(saver, checkpoint_seconds) && !saver_checkpoint(saver, cli->diags))
            return FIT_FAILED;
    }
    return status != FIT_FAILED && saver_checkpoint(saver, cli->diags) ? status : FIT_FAILED;
}

static FitStatus write_results(Cli *cli, Fit *fit, Saver *saver, const Directory *folder, FitStatus status)
{
    double began = fit_seconds(fit);
    uint64_t values = draws_rows(fit->monitored) * fit->monitored->chains * (fit->monitors.count + 1);
    StopFlag patience = values <= QUICK_VALUES ? NULL : &stop;
    status = fit_conclude(fit, status, patience, cli->diags);
    if (fit->concluded == fit->sweeps && values > 0 &&
        !summary_write_results(fit, folder, patience, cli->diags))
        status = diags_error_count(cli->diags) > 0 ? FIT_FAILED : FIT_STOPPED;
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
    fprintf(prose, "Saved in %s (seed %" PRIu64 ", %.2f s)%s.\n", folder, fit->options.sampler.seed,
            fit_seconds(fit), fit->verdict.converged ? "" : "; `bcpc resume` can take it further");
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
    progress_clear(&progress);
    if (status != FIT_FAILED && !directory_is_in_place(folder))
        diag_warning(cli->diags, SPAN_NONE, "%s was moved meanwhile, and this run is saved where it went",
                     folder->path);
    diags_print(cli->diags, stderr);
    cli->signal = stop_signal;
    if (status == FIT_FAILED)
        fprintf(stderr, "%s is incomplete; `bcpc resume` continues it from its last checkpoint.\n",
                folder->path);
    if (status == FIT_STOPPED)
        fprintf(stderr,
                "Interrupted after %" PRIu64 " iterations. They are in %s; `bcpc resume` continues it.\n",
                fit_iterations(fit), folder->path);
    return status;
}

ExitStatus sampling_run(Cli *cli, Fit *fit, Saver *saver, const Directory *folder, SamplingStyle style)
{
    FitStatus status = sampling_complete(cli, fit, saver, folder, style);
    if (status == FIT_FAILED)
        return EXIT_FAULT;
    if (status != FIT_STOPPED)
        print_results(cli, fit, folder->path, status, style.format);
    return status == FIT_DONE ? EXIT_DONE : EXIT_NOT_CONVERGED;
}
