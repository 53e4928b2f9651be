/* sampling.h: what `fit` and `resume` share: sampling to the end, saving, and printing the results. */
#pragma once

#include "cli/cli.h"
#include "store/saver.h"

extern const Option chain_options[];    /* --chains, --warmup, --thin, --keep */
extern const Option stopping_options[]; /* --iter, --ess, --max-time, --checkpoint */

#define SAMPLING_NOTHING_SAVED "This fit was not saved"

typedef struct {
    TableFormat format;
    double checkpoint_seconds;
} SamplingStyle;

/* Applies the stopping options to `options`, and returns the rest. */
SamplingStyle sampling_options(Cli *cli, FitOptions *options);

/* The same for a new fit, with the options of its chains and sampler too. */
SamplingStyle sampling_fresh_options(Cli *cli, FitOptions *options);

/* Starts the clock of --max-time. Returns the time, for sampling_seconds_since. */
int64_t sampling_start_clock(const FitOptions *options);
double sampling_seconds_since(int64_t began);

/* A fit that is ready for fit_start with *inits. NULL, with the reason, on a fault. */
Fit *sampling_plan(Cli *cli, const Model *model, const FitInputs *inputs, FitOptions options, int64_t began,
                   const Inits **inits);

/* Call interrupt_defer before the folder is first written. Samples to the end and saves; sampling_run then
 * prints the results. */
FitStatus sampling_complete(Cli *cli, Fit *fit, Saver *saver, const Directory *folder, SamplingStyle style);
ExitStatus sampling_run(Cli *cli, Fit *fit, Saver *saver, const Directory *folder, SamplingStyle style);

ExitStatus sampling_exit_status(const Fit *fit, FitStatus status);
