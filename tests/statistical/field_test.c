/* Gaussian fields. tests/support/balance.h describes the test of invariance. */
#include "tests/support/balance.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

#define SCALES "s ~ dgamma(8, 16); v ~ dgamma(8, 2); r ~ dbeta(6, 3)\n"
#define TIMES(text) "for (t in 2:18) { " text " }\n"
#define NORMAL_DATA TIMES("y[t] ~ dnorm(x[t], v * @^2)")
#define COUNTS TIMES("y[t] ~ dpois(@ * 6 * exp(x[t]))")
#define FIELD "*: joint move of a Gaussian field"
/* A ring of 17 areas, and one with no neighbour. */
#define RING                                                                                                 \
    "for (i in 1:17) { adj[2 * i - 1] <- ifelse(i == 1, 17, i - 1); adj[2 * i] <- ifelse(i == 17, 1, i + "   \
    "1); num[i] <- 2 }; num[18] <- 0\n"

static const Controlled fields[] = {
    {.model = SCALES "x[1] ~ dnorm(0, 1); for (t in 2:40) { x[t] ~ dnorm(r * x[t - 1], sd = s) }\n"
                     "for (t in 1:40) { y[t] ~ dnorm(x[t], v * t * @^2 / 20) }"},
    {.model = SCALES "x[1] ~ dnorm(0, 4)\n" TIMES("x[t] ~ dnorm(r * x[t - 1], sd = s)") COUNTS},
    {.model = SCALES "x[1] ~ dnorm(0, 4)\n" TIMES(
         "x[t] ~ dnorm(r * x[t - 1], sd = s); y[t] ~ dt(v * x[t] / 4, 9 * @^2 * exp(x[t - 1]), 5)")},
    {.model = SCALES
     "x[1] ~ dnorm(0, 4)\n" TIMES("z[t] ~ dnorm(0, 1); x[t] <- r * x[t - 1] + s * z[t] + t / 9") NORMAL_DATA},
    {.model = SCALES "x[1] <- 0; w[1] ~ dnorm(0, 99)\n" TIMES(
         "z[t] ~ dnorm(0, 1); w[t] <- r * w[t - 1] + s * z[t] / 4; x[t] <- x[t - 1] + w[t] / 2") COUNTS},
    {.model = SCALES "m ~ dnorm(1, 1); for (j in 1:34) { u[j] ~ dnorm(0, sd = s); y[j] ~ dnorm(m + u[j] - 3 "
                     "* mean(u), v * @^2) }"},
    {.model = SCALES "x[1] ~ dnorm(0, 4)\n" TIMES("x[t] ~ dnorm(x[t - 1] + r * (1 - exp(x[t - 1])), sd = s)")
         NORMAL_DATA},
    {.model = SCALES "x[1] ~ dlogis(0, 4)\n" TIMES("x[t] ~ dt(r * x[t - 1], sd = s / 2, 6)") COUNTS},
    {.model = SCALES "for (k in 1:34) { b[k] ~ dnorm(0, sd = s) }; for (i in 1:12) { y[i] ~ dnorm(inprod(b, "
                     "sin(i * (1:34))), 1 / @^3) }"},
    {.model = SCALES RING "x[1:18] ~ car.normal(adj, rep(1, 34), num, sd = s)\n" COUNTS},
    {.model = SCALES RING
     "x[1:18] ~ car.proper(rep(0.3, 18), rep(0.5, 34), adj, num, rep(0.5, 18), v, r)\n" COUNTS},
    {.model = SCALES "for (i in 1:18) { for (j in 1:18) { K[i, j] <- exp(-abs(i - j) * r) * s^2 } }\n"
                     "x[1:18] ~ dmnorm(rep(0, 18), cov = K)\n" COUNTS},
};

static void check_fields(size_t first)
{
    for (size_t k = first; k < G_N_ELEMENTS(fields); k += 2) {
        expect_invariant((Invariance){.problem = controlled_problem(fields[k], "1", 2 * k + 1), {FIELD}});
        expect_control_fails(fields[k]);
    }
}

Test(field, leaves_half_the_kinds_invariant)
{
    check_fields(0);
}

Test(field, leaves_the_other_half_invariant)
{
    check_fields(1);
}

/* Ties and stand-ins are only worth having if draws are then nearly independent. */
Test(field, mixes_in_any_units)
{
    static const char *const units[] = {"1", "1e-6", "1e7"};
    for (size_t k = 0; k < G_N_ELEMENTS(units); k++) {
        Controlled model = {.model = "s ~ dgamma(8, 16 / @); x[1] ~ dnorm(100 * @, sd = @)\n"
                                     "for (t in 2:200) { z[t] ~ dnorm(0, 1); x[t] <- x[t - 1] + s * z[t]; "
                                     "y[t] ~ dnorm(x[t] - mean(z[2:200]) * @, sd = @) }"};
        const Graph *graph = problem_graph(controlled_problem(model, units[k], 1));
        Sampler *sampler = test_sampler(graph, (SamplerOptions){.seed = 1, .warmup = 600});
        const double *values = sampler_values(sampler, 0);
        int moved = 0;
        for (int sweep = 0; sweep < 200; sweep++) {
            double before = values[test_slot(graph, "s")];
            sampler_sweep(sampler, 0);
            moved += fabs(values[test_slot(graph, "s")] / before - 1) > 0.05;
        }
        cr_expect_gt(moved, 100, "in units of %s", units[k]);
        sampler_free(sampler);
    }
}

Test(field, is_not_made_of_what_a_formula_bends)
{
    Problem problem = {.model = "x[1] <- 0\n" TIMES(
                           "z[t] ~ dnorm(0, 1); x[t] <- sin(x[t - 1]) + z[t]; y[t] ~ dnorm(x[t], 1)"),
                       NULL,
                       "y"};
    cr_expect_null(strstr(test_plan_text(test_plan(problem_graph(problem), 0)), "Gaussian field"));
}
