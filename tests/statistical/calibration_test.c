/* Simulation-based calibration (Talts and others 2018), from the start to the draws: if the data come
 * from the model, the value that made them has a uniform rank among the posterior's draws. */
#include "tests/support/sampling.h"

#include <criterion/criterion.h>
#include <math.h>

enum { REPLICATIONS = 200, WARMUP = 60, DRAWS = 15, THINNING = 4, MOST_NAMES = 4 };

static const double LIMIT = 4.2;

/* The largest distance, in standard errors, of any name's mean rank or mean squared rank from its due. */
static double miscalibration(Problem truth, const char *fitted, const char *const names[MOST_NAMES])
{
    double sums[MOST_NAMES][2] = {{0}};
    for (truth.seed = 0; truth.seed < REPLICATIONS; truth.seed++) {
        Simulated simulated = problem_simulate(truth);
        const Graph *graph = problem_graph((Problem){.model = fitted, .data = simulated.data});
        Sampler *sampler = test_sampler(graph, (SamplerOptions){.seed = truth.seed, .warmup = WARMUP});
        Rng rng = rng_stream(truth.seed, STREAM_STUDY, 0, 0);
        double below[MOST_NAMES] = {0};
        for (size_t sweep = 1; sweep <= DRAWS * THINNING; sweep++) {
            sampler_sweep(sampler, 0);
            for (size_t k = 0; sweep % THINNING == 0 && k < MOST_NAMES; k++)
                below[k] += sampler_values(sampler, 0)[test_slot(graph, names[k])] <
                            simulated.values[test_slot(simulated.graph, names[k])];
        }
        for (size_t k = 0; k < MOST_NAMES; k++) {
            double rank = (below[k] + rng_uniform(&rng)) / (DRAWS + 1) - 0.5;
            sums[k][0] += rank * sqrt(12);
            sums[k][1] += (rank * rank - 1.0 / 12) * sqrt(180);
        }
        sampler_free(sampler);
    }
    double most = 0;
    for (size_t k = 0; k < MOST_NAMES; k++)
        most = fmax(most, fmax(fabs(sums[k][0]), fabs(sums[k][1])) / sqrt(REPLICATIONS));
    return most;
}

Test(calibration, random_change_points)
{
    const char *model =
        "mu ~ dnorm(0, 1); centre ~ dnorm(2.5, 4); s ~ dunif(0.3, 1.5); tau ~ dgamma(4, 2)\n"
        "for (i in 1:6) { a[i] ~ dnorm(mu, sd = s); b[i] ~ dnorm(1, 2); at[i] ~ dnorm(centre, 2)\n"
        "  for (j in 1:4) { y[i, j] ~ dnorm(a[i] + b[i] * max(j - at[i], 0), tau) } }";
    cr_expect_lt(miscalibration((Problem){.model = model, .simulated = "y"}, model,
                                (const char *[]){"mu", "s", "tau", "at[1]"}),
                 LIMIT);
}

#define COUNTS(precision)                                                                                    \
    "mu ~ dnorm(0, " precision "); b ~ dnorm(0, 4); tau ~ dgamma(4, 2)\n"                                    \
    "for (i in 1:5) { a[i] ~ dnorm(mu, tau); y[i] ~ dpois(exp(a[i] + b * (i - 3) / 2)) }"

static const char *const count_names[] = {"mu", "b", "tau", "a[1]"};

Test(calibration, a_hierarchy_of_counts)
{
    cr_expect_lt(miscalibration((Problem){.model = COUNTS("1"), .simulated = "y"}, COUNTS("1"), count_names),
                 LIMIT);
}

Test(calibration, fails_under_a_wrong_prior)
{
    cr_expect_gt(miscalibration((Problem){.model = COUNTS("1"), .simulated = "y"}, COUNTS("5"), count_names),
                 LIMIT);
}
