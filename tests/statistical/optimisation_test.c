/* Random models have the same posterior with each optimisation switched off.
 * RANDOM_MODELS=FIRST,COUNT in the environment tries others than the usual few. */
#include "tests/support/balance.h"
#include "tests/support/random_model.h"

#include <criterion/criterion.h>
#include <math.h>

enum { MODELS = 12, WARMUP = 300, PILOT_DRAWS = 200, BATCH_LENGTH = 40, SECOND_RUN_TIMES = 10, MOMENTS = 2 };

/* As in the test of balance, a suspect difference must show again in a longer run. */
static const double SUSPECT = 3.5, GUILTY = 4.5;

typedef struct {
    const Graph *graph;
    Slots unknowns;
    Scale *scales;
} Yardstick;

static Yardstick yardstick_new(const Graph *graph, Sampler *sampler)
{
    Yardstick stick = {.graph = graph, .unknowns = test_unknowns(graph)};
    size_t count = stick.unknowns.count;
    g_autofree double *draws = g_new(double, count *PILOT_DRAWS);
    for (size_t d = 0; d < PILOT_DRAWS; d++) {
        sampler_sweep(sampler, 0);
        for (size_t k = 0; k < count; k++)
            draws[k * PILOT_DRAWS + d] = sampler_values(sampler, 0)[stick.unknowns.slots[k]];
    }
    stick.scales = ARENA_NEW(test_arena(), Scale, count);
    for (size_t k = 0; k < count; k++)
        stick.scales[k] = scale_of(draws + k * PILOT_DRAWS, PILOT_DRAWS);
    return stick;
}

/* MOMENTS for each unknown: its location and its spread. */
static Estimate *estimate_moments(const Yardstick *stick, Sampler *sampler, size_t batch_length)
{
    size_t count = stick->unknowns.count;
    g_autofree Batches *batches = g_new0(Batches, MOMENTS * count);
    for (size_t d = 0; d < BATCHES * batch_length; d++) {
        sampler_sweep(sampler, 0);
        for (size_t k = 0; k < count; k++) {
            Scale scale = stick->scales[k];
            double x = sampler_values(sampler, 0)[stick->unknowns.slots[k]];
            double standard = squash((x - scale.centre) / (scale.spread > 0 ? scale.spread : 1));
            batches[MOMENTS * k].sums[d / batch_length] += standard;
            batches[MOMENTS * k + 1].sums[d / batch_length] += standard * standard;
        }
    }
    Estimate *estimates = ARENA_NEW(test_arena(), Estimate, MOMENTS * count);
    for (size_t k = 0; k < MOMENTS * count; k++)
        estimates[k] = batches_estimate(&batches[k], batch_length);
    return estimates;
}

static double errors_apart(Estimate a, Estimate b)
{
    return a.mean == b.mean ? 0 : fabs(a.mean - b.mean) / hypot(a.error, b.error);
}

/* NULL if the two samplers agree. `first` are the moments of `usual`. */
static const char *difference(const Yardstick *stick, Sampler *usual, const Estimate *first, Sampler *other)
{
    const Estimate *second = estimate_moments(stick, other, BATCH_LENGTH), *again[2] = {NULL, NULL};
    for (size_t k = 0; k < MOMENTS * stick->unknowns.count; k++) {
        if (errors_apart(first[k], second[k]) < SUSPECT)
            continue;
        for (size_t side = 0; side < 2 && !again[side]; side++)
            again[side] = estimate_moments(stick, side ? other : usual, SECOND_RUN_TIMES * BATCH_LENGTH);
        if (!(errors_apart(again[0][k], again[1][k]) < GUILTY))
            return arena_printf(
                test_arena(), "the %s of %s differs by %.1f standard errors",
                k % MOMENTS ? "spread" : "location",
                graph_slot_name(stick->graph, test_arena(), stick->unknowns.slots[k / MOMENTS]),
                errors_apart(again[0][k], again[1][k]));
    }
    return NULL;
}

/* Returns the optimisations that changed the plan. */
static unsigned expect_agreement(Problem problem)
{
    const Graph *graph = problem_graph(problem);
    const char *plan = test_plan_text(test_plan(graph, 0));
    SamplerOptions options = {.seed = problem.seed, .warmup = WARMUP};
    const char *fault = balance_fault(graph, graph, options);
    cr_expect(!fault, "model %d: %s, under:%sof:\n%s", (int)problem.seed, fault, plan, problem.model);
    Sampler *usual = test_sampler(graph, options);
    Yardstick stick = yardstick_new(graph, usual);
    const Estimate *moments = estimate_moments(&stick, usual, BATCH_LENGTH);
    unsigned mattered = 0;
    for (options.without = WITHOUT_COLLAPSE; options.without <= WITHOUT_GRADIENTS; options.without *= 2) {
        if (strcmp(plan, test_plan_text(test_plan(graph, options.without))) == 0)
            continue;
        mattered |= options.without;
        Sampler *plainer = test_sampler(graph, options);
        fault = difference(&stick, usual, moments, plainer);
        cr_expect(!fault, "model %d, without %u: %s, in:\n%s", (int)problem.seed, options.without, fault,
                  problem.model);
        sampler_free(plainer);
    }
    sampler_free(usual);
    return mattered;
}

Test(optimisation, changes_no_posterior)
{
    char *wanted = (char *)g_getenv("RANDOM_MODELS");
    uint64_t first = wanted ? g_ascii_strtoull(wanted, &wanted, 10) : 0;
    uint64_t count = wanted && *wanted ? g_ascii_strtoull(wanted + 1, NULL, 10) : MODELS;
    unsigned mattered = 0;
    for (uint64_t seed = first; seed < first + count; seed++)
        mattered |= expect_agreement(random_model(seed));
    cr_expect(wanted || mattered == 2 * WITHOUT_GRADIENTS - 1, "some optimisation applied to no model");
}

Test(optimisation, the_comparison_finds_a_wrong_constant)
{
    const Graph *right =
        problem_graph((Problem){.model = "u ~ dnorm(0, 1); y ~ dnorm(u, 1)", .data = "y <- 1"});
    const Graph *wrong =
        problem_graph((Problem){.model = "u ~ dnorm(0, 1); y ~ dnorm(u, 1.7)", .data = "y <- 1"});
    Sampler *usual = test_sampler(right, (SamplerOptions){.seed = 1}),
            *other = test_sampler(wrong, (SamplerOptions){.seed = 2});
    Yardstick stick = yardstick_new(right, usual);
    cr_expect(difference(&stick, usual, estimate_moments(&stick, usual, BATCH_LENGTH), other));
    sampler_free(usual);
    sampler_free(other);
}
