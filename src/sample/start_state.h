/* start_state.h: values for all the live unknowns that give every live node a finite density. */
#pragma once

#include "sample/sampler.h"

enum { START_STRATA = 8 };

/* Over so many candidates, each node takes each stratum of its prior once: a Latin hypercube. */
typedef struct {
    uint32_t candidate;
    uint64_t seed;
} Strata;

typedef struct {
    const Graph *graph;
    const Inits *inits; /* or NULL; what they give is never changed */
    Strata strata;
    bool modest;
    double closing; /* the share of its way to its centre that a coefficient is moved, lest a link saturate */
    Rng *rng;
    double *values, *scratch;
} StartState;

/* Guesses each node, then repairs what has zero density. Returns NODE_NONE, or a node that defied repair. */
uint32_t start_state_find(const StartState *state);

/* Says why that node has no density at the state's values, and which given starts it reads. */
void start_state_report(const StartState *state, uint32_t node, Diags *diags);
