/* sampling.h: what `fit` and `resume` share: sampling to the end, saving, and printing the results. */
#pragma once

#include "cli/cli.h"
#include "run/saver.h"

extern const Option chain_options[];    /* --chains, --warmup, --thin, --keep */
extern const Option stopping_options[]; /* --iter, --ess, --max-time, --checkpoint */

typedef struct {
    TableFormat format;
    double checkpoint_seconds;
} SamplingStyle;

/* Applies the stopping options to `options`, and returns the rest. */
SamplingStyle sampling_options(Cli *cli, FitOptions *options);

/* The same for a new fit, with the options of its chains and sampler too. */
SamplingStyle sampling_fresh_options(Cli *cli, FitOptions *options);

/* From now on Ctrl-C sets FitOptions.stop rather than ending the program. */
void sampling_catch_signals(void);

/* Samples to the end and saves; sampling_run then prints the results. */
FitStatus sampling_complete(Cli *cli, Fit *fit, Saver *saver, const Directory *folder, SamplingStyle style);
ExitStatus sampling_run(Cli *cli, Fit *fit, Saver *saver, const Directory *folder, SamplingStyle style);
