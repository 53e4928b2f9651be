/* penalty.h: each outcome's mean deviance and its penalties, from chains that run side by side.
 *
 * With I(a, b) the Kullback-Leibler divergence between an outcome's distributions in two chains, p_d is the
 * mean of I (Plummer 2002, JRSS B 64:620). p_opt is twice that mean, with each chain weighed by the inverse
 * of the outcome's likelihood (Plummer 2008, Biostatistics 9:523). Each I is estimated from one replicate. */
#pragma once

#include "sample/sampler.h"

typedef struct {
    const Graph *graph;
    uint32_t chains;
    Rng rng;
    GArray *outcomes;
    GArray *totals; /* of double: p_d over all outcomes, at each call of penalty_add */
    double *scratch;
} Penalty;

Penalty *penalty_new(const Graph *graph, uint32_t chains, Rng rng);
void penalty_free(Penalty *penalty);

/* Scores the chains where they now are, and leaves them there. */
void penalty_add(Penalty *penalty, Sampler *sampler);

typedef struct {
    uint32_t node;
    double deviance, p_d, p_opt;
    double p_waic; /* the variance of the log likelihood */
} OutcomeScore;

OutcomeScore penalty_score(const Penalty *penalty, guint outcome);
