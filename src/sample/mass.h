/* mass.h: the posterior mass of the mode that a chain is in, from a short stretch of its draws.
 *
 * For draws from one mode, log mass = E log p(x, y) + entropy(x). The Gaussian parts are integrated out of p
 * exactly. Each other unknown is given the entropy of a normal with its variance, as in Lewis and Raftery's
 * (1997) Laplace-Metropolis estimate; but no more than that of a normal prior, since an effect that follows
 * its population about has no more entropy for that. Nor may a statement gain by its prior and entropy
 * together, since their sum is minus a Kullback-Leibler divergence. */
#pragma once

#include "plan/plan.h"

/* With the Gaussian parts integrated out. It anchors their caches afresh. */
double mass_log_density(const Plan *plan, Chain *chain);

/* An element that follows from the rest of its node has no entropy. */
bool mass_is_free_element(const Graph *graph, Slot slot);

typedef struct Tally Tally;

typedef struct {
    double log_mass;    /* -inf if the draws have no density, or do not move */
    double divergence;  /* the part of the above that the neglect of correlations puts in doubt */
    double *mean, *sd;  /* of the population's unknowns */
    bool is_outweighed; /* a closer weighing found it negligible */
    bool is_pinned; /* an exact draw never changed: the chain is in a spike that only rounding holds it in */
} Mode;

/* It will observe no sweep before the given one. */
Tally *tally_new(Arena *arena, const Plan *plan, uint64_t first_sweep);
/* Whether it works in the coordinates of a Hamiltonian move of all the unknowns. */
bool tally_follows_path(const Tally *tally);
/* Scoring costs a few sweeps, and observing far less than one. */
void tally_observe(Tally *tally, const Chain *chain);
void tally_score(Tally *tally, Chain *chain);
/* Starts the tally again. */
Mode tally_finish(Tally *tally);

/* Whether it has next to no mass beside the other, allowing for the errors of both. */
bool mode_is_negligible(const Tally *tally, const Mode *mode, const Mode *other);

typedef struct {
    double distance; /* in sums of the two standard deviations */
    Slot slot;
    double place, other_place;
} ModeGap;

/* The population's unknown in which they differ most. */
ModeGap mode_gap(const Tally *tally, const Mode *mode, const Mode *other);
