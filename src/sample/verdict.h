/* verdict.h: whether a fit has converged, and if not, what is stuck and what to try. */
#pragma once

#include "sample/draws.h"
#include "sample/sampler.h"
#include "stats/diagnostics.h"

#include "front/model/model.h"

#define VERDICT_RHAT 1.01

typedef struct {
    const char *const *names;
    const Statistics *statistics;
    size_t count;
    double ess; /* wanted */
    uint32_t chains;
    uint64_t iterations, draws; /* a chain, after warm-up */
    bool independent;           /* no chain has anything to sample, so the draws are exact */
    const char *unmoved;        /* see verdict_find_unmoved */
    const InvalidProposals *invalid;
    size_t invalid_count;
} Evidence;

typedef struct {
    bool converged;
    bool groundless;              /* no monitor has a diagnostic, so a longer run is unlikely to help */
    double worst_rhat, least_ess; /* NaN if no scalar has one */
    const char *text;             /* whole lines, for people */
} Verdict;

/* An undefined diagnostic blocks nothing, though neither is it evidence. */
bool verdict_accepts(const Statistics *statistics, double ess);

/* Sets *names to the sampled continuous nodes that have one value in all of some chain's draws, as
 * a phrase, or to NULL. The columns of `draws` are the slots `sampled`. */
bool verdict_find_unmoved(Arena *arena, const Graph *graph, SlotList sampled, const Draws *draws,
                          const char **names, Diags *diags);

Verdict verdict_reach(Arena *arena, const Evidence *evidence);
