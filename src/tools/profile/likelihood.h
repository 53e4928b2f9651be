/* likelihood.h: a model's likelihood as a function of its population parameters alone. */
#pragma once

#include "front/model/model.h"
#include "integrate/integrand.h"

typedef struct {
    GArray *effects;    /* of Slot, sorted: random effects and missing values */
    GArray *parameters; /* likewise: the other unknowns that the likelihood depends on */
    GArray *pieces;     /* of Piece */
} MixedModel;

/* `random` names the random effects, or is NULL. False, with the reason, if the names will not do. */
bool likelihood_find_effects(Arena *arena, const Model *model, const char *random, MixedModel *mixed,
                             Diags *diags);

typedef struct Likelihood Likelihood;

/* `anchors` holds a plausible value of each unknown, by slot. NULL, with the reason, unless every effect
 * integrates out exactly. */
Likelihood *likelihood_new(Arena *arena, const Graph *graph, const MixedModel *mixed, const double *anchors,
                           uint32_t threads, Diags *diags);

/* Sets one of INTEGRAND_LANES states from the parameters in `values`, whose stored nodes it updates. */
void likelihood_set(Likelihood *likelihood, size_t lane, double *values);
/* The log likelihood in each of the first states. */
void likelihood_evaluate(Likelihood *likelihood, size_t count, double *log_likelihoods);
