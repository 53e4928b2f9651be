/* verdict.h: whether a fit has converged; what it found; and if it has not, what is stuck and what to try. */
#pragma once

#include "sample/sampler.h"
#include "stats/diagnostics.h"

#define VERDICT_RHAT 1.01
#define VERDICT_RHAT_APART 1.1 /* above this, chains sit in different places rather than just mix slowly */

enum { NAMES_SHOWN = 5 };

/* For a phrase such as "a, b, c and 7 more". */
typedef struct {
    const char *shown[NAMES_SHOWN];
    size_t count;
} NameList;

void name_list_add(NameList *list, const char *name);

typedef struct {
    const char *const *names;
    const Statistics *statistics;
    const bool *sorted; /* by monitor, or NULL: see agreement_find_sorted. These are judged as unknowns */
    size_t count;
    double ess;        /* wanted: see verdict_wanted_ess */
    double divergence; /* see sampler_divergence */
    uint32_t chains;
    uint64_t iterations, draws; /* a chain, after warm-up */

    bool independent;       /* no chain has anything to sample, so the draws are exact */
    bool exhaustive;        /* see sampler_weighs_every_value */
    size_t unknowns_judged; /* those that vary */
    NameList unwatched;     /* unknowns that are not monitored, and on which the chains disagree */
    double unwatched_rhat;  /* the worst one's */
    NameList unmoved;       /* continuous nodes that have one value in all of some chain's draws */
    bool irreconcilable;    /* the groups have each mixed for long, and have never met */
    const InvalidProposals *invalid;
    size_t invalid_count;
    /* Whole lines, or NULL. */
    const char *degeneracy, *groups, *labels, *dropped;
} ConvergenceEvidence;

typedef struct {
    bool converged;
    bool final;                   /* if it has not, a longer run is unlikely to help */
    double worst_rhat, least_ess; /* of the monitors; NaN if none has one */
    const char *text;             /* whole lines, for people */
} Verdict;

/* A path that diverges is refused, which is exact, but it marks a region that chains enter seldom and leave
 * slowly. So the more of them, the more draws are asked for. */
double verdict_wanted_ess(double asked, double divergence);

/* An undefined diagnostic blocks nothing, though neither is it evidence. */
bool verdict_accepts(const Statistics *statistics, double ess);

Verdict verdict_reach(Arena *arena, const ConvergenceEvidence *evidence);
