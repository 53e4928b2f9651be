#include "api/steps.h"

#include "api/inputs.h"
#include "output/summary.h"

static const bcpc_option own_options[] = {{"inits", "FILE", "", true},     {"chains", "N", "", false},
                                          {"warmup", "N", "", false},      {"ess", "N", "", false},
                                          {"max-time", "TIME", "", false}, {"data-seed", "N", "", false},
                                          {"unobserved", NULL, "", false}, {0}};

const Command steps_command = {
    .help = {.name = "a job in steps", .operands = "MODEL"},
    .options = (const bcpc_option *const[]){model_options, own_options, engine_options, plan_options,
                                            thread_options, NULL},
};

static void free_steps(Steps *steps)
{
    fitting_clear(&steps->fitting);
    arena_free(steps->summary);
    penalty_free(steps->penalty);
}

Arena *steps_new_summary(Steps *steps)
{
    arena_free(steps->summary);
    return steps->summary = arena_new();
}

bool steps_require(bcpc_job *job, bool condition, const char *function, const char *need)
{
    if (!condition && !job->misused)
        diag_error(job->diags, SPAN_NONE, "%s needs %s", function, need);
    return condition && !job->misused;
}

bool steps_are_between(bcpc_job *job, Phase first, Phase last, const char *function)
{
    static const char *const needs[] = {"a job in steps that has not been compiled",
                                        "bcpc_compile to have succeeded", "bcpc_start to have succeeded"};
    Phase phase = job->steps ? job->steps->phase : PHASE_NEW;
    return steps_require(job, phase >= first, function, needs[first]) &&
           steps_require(job, phase <= last && !job->command->run, function,
                         last == PHASE_NEW ? needs[PHASE_NEW] : "chains that have not been started");
}

static bool is_count(bcpc_job *job, uint64_t count, uint64_t least, const char *function)
{
    return steps_require(job, count >= least && count <= FIT_MAX_ITERATIONS, function,
                         least > 0 ? "a count from 1 to 10^12" : "a count of at most 10^12");
}

static bcpc_status advance(bcpc_job *job, bool succeeded, Phase phase)
{
    if (succeeded)
        job->steps->phase = phase;
    return job_return(job, succeeded ? BCPC_OK : BCPC_FAULT);
}

bcpc_status bcpc_compile(bcpc_job *job)
{
    if (!steps_are_between(job, PHASE_NEW, PHASE_NEW, __func__) || !options_close(job))
        return job_return(job, BCPC_MISUSE);
    if (job->steps)
        free_steps(job->steps); /* of an attempt that failed or was stopped */
    Steps *steps = job->steps = ARENA_NEW(job->arena, Steps, 1);
    Fitting *fitting = &steps->fitting;
    sampling_fresh_options(job, &fitting->options);
    fitting->options.kept_draws = FIT_JUDGED_DRAWS;
    bool compiled = inputs_load(
        job, option_count(job, "data-seed", 0, INT64_MAX, fitting->options.sampler.seed), &fitting->inputs);
    fitting->inputs.model.unobserved = option_has(job, "unobserved");
    compiled = compiled && sampling_compile(job, fitting);
    arena_adopt(job->arena, steps, (GDestroyNotify)free_steps); /* last, since it borrows the inputs */
    return advance(job, compiled, PHASE_COMPILED);
}

bcpc_status bcpc_start(bcpc_job *job)
{
    if (!steps_are_between(job, PHASE_COMPILED, PHASE_COMPILED, __func__))
        return job_return(job, BCPC_MISUSE);
    return advance(job, fit_start(job->steps->fitting.fit, job->steps->fitting.inits, job->diags),
                   PHASE_STARTED);
}

/* To the fit's end, or as far as that sweep. */
static bcpc_status sample(bcpc_job *job, uint64_t last_sweep)
{
    Fit *fit = job->steps->fitting.fit;
    FitStatus status = FIT_RUNNING;
    while (fit->sweeps < last_sweep && (status = fit_step(fit, job->diags)) == FIT_RUNNING)
        if (job->listener)
            sampling_show_progress(job, fit);
    if (status == FIT_OUT_OF_TIME)
        status = fit_conclude(fit, status, &job->stop, job->diags);
    return job_return(job, status == FIT_RUNNING ? BCPC_OK : sampling_exit_status(fit, status));
}

bcpc_status bcpc_adapt(bcpc_job *job, uint64_t sweeps)
{
    if (!steps_are_between(job, PHASE_STARTED, PHASE_STARTED, __func__) ||
        !is_count(job, sweeps, 0, __func__) ||
        !steps_require(job, bcpc_recorded(job).iterations == 0, __func__,
                       "chains that have made no iteration"))
        return job_return(job, BCPC_MISUSE);
    Fit *fit = job->steps->fitting.fit;
    fit_set_warmup(fit, fit->sweeps + sweeps);
    fit_set_end(fit, 0, 0);
    return sample(job, fit->sweeps + sweeps);
}

bcpc_status bcpc_monitor(bcpc_job *job, const char *names, uint64_t thin)
{
    if (!steps_are_between(job, PHASE_COMPILED, PHASE_STARTED, __func__) || !is_count(job, thin, 1, __func__))
        return job_return(job, BCPC_MISUSE);
    SlotList monitors = {0};
    bool found = (names && !*names) || inputs_find_monitors(job, job->steps->fitting.model, names, &monitors);
    if (found)
        fit_record(job->steps->fitting.fit, monitors, thin);
    return job_return(job, found ? BCPC_OK : BCPC_FAULT);
}

bcpc_status bcpc_update(bcpc_job *job, uint64_t iterations)
{
    if (!steps_are_between(job, PHASE_STARTED, PHASE_STARTED, __func__) ||
        !is_count(job, iterations, 0, __func__))
        return job_return(job, BCPC_MISUSE);
    Fit *fit = job->steps->fitting.fit;
    Penalty *penalty = job->steps->penalty;
    bcpc_status status = BCPC_OK;
    for (uint64_t end = fit_iterations(fit) + iterations; status == BCPC_OK && fit_iterations(fit) < end;) {
        uint64_t recorded = (fit_iterations(fit) / fit->monitored->stride + 1) * fit->monitored->stride;
        fit_set_end(fit, penalty ? MIN(end, recorded) : end, 0);
        status = sample(job, fit->goal);
        if (penalty && fit_iterations(fit) == recorded)
            penalty_add(penalty, fit->sampler);
    }
    return status;
}

bcpc_status bcpc_converge(bcpc_job *job)
{
    if (!steps_are_between(job, PHASE_STARTED, PHASE_STARTED, __func__) ||
        !steps_require(job, bcpc_recorded(job).columns > 0, __func__, "something to be monitored"))
        return job_return(job, BCPC_MISUSE);
    fit_set_end(job->steps->fitting.fit, 0, job->steps->fitting.options.max_seconds);
    return sample(job, UINT64_MAX);
}

static const Fit *fit_of(const bcpc_job *job)
{
    return job->steps ? job->steps->fitting.fit : job->shown;
}

bcpc_recording bcpc_recorded(const bcpc_job *job)
{
    const Fit *fit = fit_of(job);
    if (!fit)
        return (bcpc_recording){0};
    const Draws *draws = fit->monitored;
    uint64_t iterations = fit->unrecorded + fit_iterations(fit);
    return (bcpc_recording){.warmup = fit->sweeps - iterations,
                            .iterations = iterations,
                            .chains = draws->chains,
                            .rows = draws_rows(draws),
                            .columns = draws->width,
                            .first = fit->unrecorded + draws->stride,
                            .thin = draws->stride,
                            .names = fit->names,
                            .places = fit->monitors.slots};
}

static bcpc_status read_draws(const bcpc_job *job, size_t chain, double *out, Diags *diags)
{
    bcpc_recording recording = bcpc_recorded(job);
    if (chain >= recording.chains)
        return BCPC_MISUSE;
    bool read = recording.rows * recording.columns == 0 ||
                draws_read(fit_of(job)->monitored, (uint32_t)chain, (Indices){0, recording.rows},
                           (Indices){0, recording.columns}, out, diags);
    return read ? BCPC_OK : BCPC_FAULT;
}

bcpc_status bcpc_draws(bcpc_job *job, size_t chain, double *out)
{
    if (job->shown) { /* a listener's failure is not that of the work in hand */
        g_autoptr(Diags) unheard = diags_new();
        return read_draws(job, chain, out, unheard);
    }
    bcpc_status status = read_draws(job, chain, out, job->diags);
    steps_require(job, status != BCPC_MISUSE, __func__, "one of a compiled model's chains, counted from 0");
    return job_return(job, status);
}

bcpc_status bcpc_summarise(bcpc_job *job, const Table **summary, bcpc_verdict *verdict)
{
    if (!steps_require(job, bcpc_recorded(job).rows > 0, __func__, "recorded draws"))
        return job_return(job, BCPC_MISUSE);
    Steps *steps = job->steps;
    Fit *fit = steps->fitting.fit;
    if (fit_conclude(fit, FIT_DONE, &job->stop, job->diags) != FIT_DONE)
        return job_return(job, BCPC_FAULT);
    if (summary)
        *summary = summary_table(steps_new_summary(steps), fit->names, fit->statistics, fit->monitors.count);
    if (verdict)
        *verdict = sampling_verdict(fit);
    job_return(job, BCPC_OK);
    return fit->verdict.converged ? BCPC_OK : BCPC_NOT_CONVERGED;
}
