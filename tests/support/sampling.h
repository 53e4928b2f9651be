/* sampling.h: plans, chains and simulated data for tests of the samplers. */
#pragma once

#include "plan/plan.h"
#include "sample/sampler.h"
#include "tests/support/model.h"

/* A model, whose statements need no `model { }` round them, and where its data come from. */
typedef struct {
    const char *model;
    const char *data;      /* as in an R dump */
    const char *simulated; /* names, with spaces between, that are drawn from the model and then observed */
    double missing;        /* the share of those values that are left out */
    uint64_t seed;
} Problem;

typedef struct {
    const char *data;     /* the problem's, and the simulated ones */
    const Graph *graph;   /* in which nothing is observed */
    const double *values; /* that made the data, by that graph's slots */
} Simulated;

Simulated problem_simulate(Problem problem);
const Graph *problem_graph(Problem problem);

const Plan *test_plan(const Graph *graph, unsigned without);
/* A line a step: "what: updater (owners) why". */
const char *test_plan_text(const Plan *plan);

/* Started, and warmed up. Zeros in the options mean one chain, one thread and the interpreter. */
Sampler *test_sampler(const Graph *graph, SamplerOptions options);

/* The live unknown slots. */
Slots test_unknowns(const Graph *graph);

/* A mean over a chain, with its error from the means of equal batches. */
enum { BATCHES = 50 };
typedef struct {
    double sums[BATCHES];
} Batches;

typedef struct {
    double mean, error;
} Estimate;

Estimate batches_estimate(const Batches *batches, size_t batch_length);

/* The middle of some numbers, and their mean distance from it. Sorts them. */
typedef struct {
    double centre, spread;
} Scale;

Scale scale_of(double *numbers, size_t count);

/* Odd and bounded, so that heavy tails do not spoil a mean's error. */
static inline double squash(double x)
{
    return x / (1 + __builtin_fabs(x));
}
