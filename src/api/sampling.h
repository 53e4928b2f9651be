/* sampling.h: what all that fit a model share: compiling, sampling to the end, saving, and the results. */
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

/* One fit, from its inputs on. Zero is the start. */
typedef struct {
    FitInputs inputs;
    FitOptions options;
    int64_t began;
    double planned; /* fit_seconds, before the start */
    Model *model;
    Fit *fit;
    const Inits *inits;
} Fitting;

void fitting_clear(Fitting *fitting);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fitting, fitting_clear)

/* Starts the clock of --max-time. */
void sampling_start_clock(bcpc_job *job, Fitting *fitting);
double sampling_seconds_since(int64_t began);

/* From the inputs to a fit that is ready for fit_start with the inits. */
bool sampling_compile(bcpc_job *job, Fitting *fitting);

void sampling_show_progress(bcpc_job *job, const Fit *fit);

/* Samples to the end, and saves: in a new folder, or in that of the run whose manifest is given. Call
 * job_set_saving before the folder is first written. */
FitStatus sampling_complete(bcpc_job *job, const Fitting *fitting, Folder *folder, json_t *manifest);
/* The same, and then gives the results. */
bcpc_status sampling_run(bcpc_job *job, Fitting *fitting, Folder *folder, json_t *manifest);

bcpc_verdict sampling_verdict(const Fit *fit);
bcpc_status sampling_exit_status(const Fit *fit, FitStatus status);
