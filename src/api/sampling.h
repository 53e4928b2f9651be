/* sampling.h: what `fit` and `resume` share: sampling to the end, saving, and printing the results. */
#pragma once

#include "api/options.h"
#include "store/saver.h"

extern const bcpc_option chain_options[];    /* --chains, --warmup, --thin, --keep */
extern const bcpc_option stopping_options[]; /* --iter, --ess, --max-time, --checkpoint */

#define SAMPLING_NOTHING_SAVED "This fit was not saved"

/* Applies the stopping options to `options`. */
void sampling_options(bcpc_job *job, FitOptions *options);

/* The same for a new fit, with the options of its chains and sampler too. */
void sampling_fresh_options(bcpc_job *job, FitOptions *options);

/* Starts the clock of --max-time. Returns the time, for sampling_seconds_since. */
int64_t sampling_start_clock(bcpc_job *job, const FitOptions *options);
double sampling_seconds_since(int64_t began);

/* A fit that is ready for fit_start with *inits. NULL, with the reason, on a fault. */
Fit *sampling_plan(bcpc_job *job, const Model *model, const FitInputs *inputs, FitOptions options,
                   int64_t began, const Inits **inits);

void sampling_show_progress(bcpc_job *job, const Fit *fit);

/* Call job_set_saving before the folder is first written. Samples to the end and saves; sampling_run then
 * prints the results. */
FitStatus sampling_complete(bcpc_job *job, Fit *fit, Saver *saver, const Directory *folder);
bcpc_status sampling_run(bcpc_job *job, Fit *fit, Saver *saver, const Directory *folder);

bcpc_verdict sampling_verdict(const Fit *fit);
bcpc_status sampling_exit_status(const Fit *fit, FitStatus status);
