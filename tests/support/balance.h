/* balance.h: whether a chain's draws follow the posterior, judged by node_log_density alone.
 *
 * If x is a posterior draw, so is the result x' of an exact Metropolis step from it, and the two are
 * exchangeable. So any f(x, x') = -f(x', x) has mean 0. The test takes such steps, by the plain path,
 * along each unknown and along all at once, with f's that see an error of location, of spread and of
 * density. It needs no reference posterior, so it suits any model. */
#pragma once

#include "tests/support/sampling.h"

/* NULL if the draws of `sampled` fit the posterior of `judged`, else what is wrong. The two graphs are
 * the same, but for a control, where a constant differs. A node that never moves and a stored node that
 * is out of date are faults too. With an odd seed, the moves that a Hamiltonian move relieves are left out.
 */
const char *balance_fault(const Graph *sampled, const Graph *judged, SamplerOptions options);

typedef struct {
    Problem problem;
    const char *steps[4]; /* each must be in test_plan_text; * stands for anything within a line */
    unsigned without;
} Invariance;

/* Returns the plan that it tested. */
const Plan *expect_invariant(Invariance test);

#define EXPECT_INVARIANT(...) expect_invariant((Invariance){.problem = __VA_ARGS__})

/* A model with a constant, written @, that is 1 unless it is a control. */
typedef struct {
    const char *model;
    const char *simulated; /* NULL for "y"; "" for none */
    const char *data;
} Controlled;

Problem controlled_problem(Controlled model, const char *constant, uint64_t seed);

/* The test of balance must see that draws under another constant are wrong. */
void expect_control_fails(Controlled model);
