/* fit.h: drives a model's chains until they converge, recording their draws. It prints nothing.
 *
 *     Fit *fit = fit_new(graph, monitors, &options, diags);
 *     if (fit && fit_start(fit, NULL, diags) && fit_run(fit, diags) != FIT_FAILED)
 *         use(fit->statistics, fit->verdict);
 *     fit_free(fit);
 *
 * Chains advance together in rounds of about a tenth of a second. The lengths of the rounds depend
 * on the clock, but no draw does, and convergence is checked at fixed iterations.
 *
 * This folder takes a plan to draws and a verdict. It opens no file. */
#pragma once

#include "sample/agreement.h"
#include "sample/forward.h"
#include "sample/verdict.h"

enum {
    FIT_MAX_CHAINS = 128,
    FIT_KEPT_DRAWS = 1000,                   /* the default of FitOptions.kept_draws */
    FIT_JUDGED_DRAWS = AGREEMENT_LEAST_ROWS, /* keeping more changes no verdict */
};
#define FIT_MAX_ITERATIONS UINT64_C(1000000000000)
#define FIT_KEPT_BYTES UINT64_C(2000000000) /* of the draws of every unknown, over all chains */

typedef struct {
    SamplerOptions sampler;
    uint64_t iterations; /* a chain, after warm-up; 0 to go on until converged */
    uint64_t thin;
    double ess;
    double level;         /* of the summary's intervals */
    double max_seconds;   /* 0 for no limit */
    double seconds_spent; /* of max_seconds, before fit_new */
    uint64_t kept_draws;  /* of every unknown, a chain: from this many to twice as many are kept */
} FitOptions;

/* The defaults of `bcpc fit`, with the seed 0. */
FitOptions fit_default_options(void);

typedef enum { FIT_RUNNING, FIT_DONE, FIT_OUT_OF_TIME, FIT_STOPPED, FIT_FAILED } FitStatus;

/* Read the fields; change them only through the functions. */
typedef struct Fit {
    Arena *arena;
    const Graph *graph;
    FitOptions options;
    Sampler *sampler;

    SlotList monitors, sampled; /* the columns of `monitored` and of `unknowns` */
    const char *const *names;   /* of the monitors */
    const bool *sorted;         /* likewise: see agreement_find_sorted */
    Draws *monitored, *unknowns;
    uint64_t unrecorded; /* the iterations before fit_record, which `options` counts as warm-up */
    uint64_t sweeps;     /* made by each chain, warm-up included */
    uint64_t goal;       /* the sweeps at the next check, or at the end */

    Statistics *statistics; /* of each monitor, once concluded */
    Verdict verdict;        /* likewise */
    size_t laggard;         /* the monitor that failed the last check, or SIZE_MAX */

    Arena *recording; /* holds what depends on the monitors */
    const Forward *forward;
    double **scratch;   /* for each chain */
    uint64_t round;     /* the sweeps in the latest */
    double pace;        /* its seconds a sweep */
    uint64_t expected;  /* the goal that the sampler has been told of */
    uint64_t concluded; /* the sweeps that the statistics and the verdict are of */
    int64_t began;
} Fit;

/* Borrows the graph and the monitors. NULL, with the reason, if the model cannot be sampled. */
Fit *fit_new(const Graph *graph, SlotList monitors, const FitOptions *options, Diags *diags);
void fit_free(Fit *fit);

/* `inits` has one entry a chain, or is NULL. */
bool fit_start(Fit *fit, const Inits *inits, Diags *diags);

typedef struct {
    uint64_t sweeps;
    GBytes *const *chains; /* from sampler_save */
    SlotList sampled;
    Draws *monitored, *unknowns;
} FitState;

/* In place of fit_start; takes the draws if it succeeds. If the chains' states are of another plan, it warns,
 * and each chain starts from its last kept draw. fit_step then warms them up again before it keeps more. */
bool fit_restore(Fit *fit, const FitState *state, Diags *diags);

/* These three may come between steps. */

/* Drops the draws so far, and counts iterations from here, or from the end of warm-up if that is later. */
void fit_record(Fit *fit, SlotList monitors, uint64_t thin);
/* Only before the first iteration, and not to fewer sweeps than have been made. */
void fit_set_warmup(Fit *fit, uint64_t warmup);
/* Replaces those two options. The seconds count from now. */
void fit_set_end(Fit *fit, uint64_t iterations, double max_seconds);

/* Makes one round or one check. Between calls all chains are at the same iteration. */
FitStatus fit_step(Fit *fit, Diags *diags);

/* Fills in the statistics and the verdict from the draws so far. Takes the last step's status, and returns
 * how the fit has ended. */
FitStatus fit_conclude(Fit *fit, FitStatus status, StopFlag stop, Diags *diags);

/* Steps to the end and, unless it fails or is stopped, concludes. */
FitStatus fit_run(Fit *fit, Diags *diags);

/* Whether a fit with these options may end there, other than by the clock or Ctrl-C. */
bool fit_may_end_at(const FitOptions *options, uint64_t iterations);

bool fit_has_results(const Fit *fit);    /* whether the statistics and the verdict are of all its draws */
uint64_t fit_iterations(const Fit *fit); /* made by each chain since warm-up */
double fit_seconds(const Fit *fit);      /* since fit_new */
