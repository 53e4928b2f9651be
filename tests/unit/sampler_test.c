#include "explain/explain.h"
/* The draws depend on nothing but the model and the seed. */
#include "kernel/engine.h"
#include "tests/support/golden.h"
#include "tests/support/random_model.h"

#include <criterion/criterion.h>
#include <stdlib.h>

enum { SWEEPS = 30, RANDOM_MODELS = 8 };

/* Every unknown in each of the next sweeps. */
static GBytes *next_draws(const Graph *graph, Sampler *sampler, uint32_t chain)
{
    Slots unknowns = test_unknowns(graph);
    GByteArray *bytes = g_byte_array_new();
    for (size_t sweep = 0; sweep < SWEEPS; sweep++) {
        sampler_sweep(sampler, chain);
        for (uint32_t k = 0; k < unknowns.count; k++)
            g_byte_array_append(bytes, (guint8 *)&sampler_values(sampler, chain)[unknowns.slots[k]],
                                sizeof(double));
    }
    return arena_adopt(test_arena(), g_byte_array_free_to_bytes(bytes), (GDestroyNotify)g_bytes_unref);
}

static GBytes *draws_with(const Graph *graph, SamplerOptions options)
{
    options.warmup = SWEEPS;
    Sampler *sampler = test_sampler(graph, options);
    cr_assert_eq(sampler_uses_jit(sampler), options.engine == ENGINE_JIT);
    GBytes *draws = next_draws(graph, sampler, 0);
    sampler_free(sampler);
    return draws;
}

/* The last holds what the others lack: a table under an unknown subscript, and calls of C functions. */
static const Graph *varied_graph(uint64_t k)
{
    if (k < RANDOM_MODELS)
        return problem_graph(random_model(k));
    return problem_graph(
        (Problem){.model = "s ~ dunif(0.5, 2); for (k in 1:70) { u[k] ~ dnorm(k / 20, 1); w[k] <- k }\n"
                           "for (i in 1:11) { z[i] ~ dcat(w); y[i] ~ dcauchy(sin(u[z[i]]), s^1.5) T(-2, ) }",
                  .simulated = "y"});
}

Test(engines, every_width_gives_the_same_draws)
{
    for (uint64_t k = 0; k <= RANDOM_MODELS; k++) {
        const Graph *graph = varied_graph(k);
        GBytes *narrow = draws_with(graph, (SamplerOptions){.width = 2});
        cr_expect_not(g_bytes_equal(narrow, draws_with(graph, (SamplerOptions){.seed = 1})));
        for (unsigned width = 4; width <= runner_native_width(); width *= 2)
            cr_expect(g_bytes_equal(narrow, draws_with(graph, (SamplerOptions){.width = width})),
                      "model %d, width %u", (int)k, width);
    }
}

static void require_jit(void)
{
    if (!engine_is_installed())
        cr_skip_test("this build has no JIT");
}

/* LLVM splits vectors that are wider than the processor's, so every width runs anywhere. */
Test(engines, the_jit_gives_the_same_draws_at_every_width)
{
    require_jit();
    for (unsigned width = 2; width <= LANES; width *= 2) {
        Engine *engine = engine_new(width);
        for (uint64_t k = 0; k <= RANDOM_MODELS; k++) {
            if (k < RANDOM_MODELS && 2U << k % 3 != width)
                continue;
            const Graph *graph = varied_graph(k);
            cr_expect(g_bytes_equal(
                          draws_with(graph, (SamplerOptions){0}),
                          draws_with(graph, (SamplerOptions){.engine = ENGINE_JIT, .shared_engine = engine})),
                      "model %d, width %u", (int)k, width);
        }
        engine_free(engine);
    }
}

static const Graph *large_graph(void)
{
    const Graph *graph =
        problem_graph((Problem){.model = "mu ~ dnorm(0, 1); tau ~ dgamma(3, 3)\n"
                                         "for (i in 1:6500) { a[i] ~ dnorm(mu, tau); at[i] ~ dnorm(1, 4)\n"
                                         "  for (j in 1:2) { y[i, j] ~ dnorm(a[i] * abs(j - at[i]), 1) } }",
                                .simulated = "y"});
    cr_assert_geq(test_plan(graph, 0)->kernels->needs.chunks, LEAST_SHARED_CHUNKS, "too small to be split");
    return graph;
}

Test(engines, threads_give_the_same_draws)
{
    const Graph *graph = large_graph();
    GBytes *alone = draws_with(graph, (SamplerOptions){.threads = 1});
    cr_expect(g_bytes_equal(alone, draws_with(graph, (SamplerOptions){.threads = 3})));
    if (engine_is_installed())
        cr_expect(
            g_bytes_equal(alone, draws_with(graph, (SamplerOptions){.threads = 3, .engine = ENGINE_JIT})));
}

static Sampler *unstarted(const Graph *graph, unsigned without)
{
    Diags *diags = arena_adopt(test_arena(), diags_new(), (GDestroyNotify)diags_free);
    SamplerOptions options = {.without = without,
                              .engine = ENGINE_INTERP,
                              .chains = 2,
                              .threads = 1,
                              .seed = 99,
                              .warmup = 3 * SWEEPS / 2};
    return arena_adopt(test_arena(), sampler_new(graph, &options, diags), (GDestroyNotify)sampler_free);
}

Test(saved_chain, goes_on_as_it_would_have_during_tuning_and_after)
{
    for (uint64_t k = 0; k <= RANDOM_MODELS; k++) {
        const Graph *graph = varied_graph(k);
        Sampler *first = unstarted(graph, 0);
        Diags *diags = diags_new();
        cr_assert(sampler_start(first, NULL, diags));
        diags_free(diags);
        for (int round = 0; round < 3; round++) {
            g_autoptr(GBytes) state = sampler_save(first, 0);
            Sampler *second = unstarted(graph, 0);
            cr_assert(sampler_restore(second, 1, state));
            cr_expect(g_bytes_equal(next_draws(graph, first, 0), next_draws(graph, second, 1)),
                      "model %d, round %d", (int)k, round);
        }
    }
}

Test(saved_chain, is_refused_by_another_plan_or_if_cut_short)
{
    const Graph *graph =
        problem_graph((Problem){.model = "u ~ dgamma(2, 1); y ~ dpois(u)", .data = "y <- 1"});
    Sampler *sampler = test_sampler(graph, (SamplerOptions){0});
    g_autoptr(GBytes) state = sampler_save(sampler, 0);
    g_autoptr(GBytes) part = g_bytes_new_from_bytes(state, 0, g_bytes_get_size(state) - 1);
    cr_expect(sampler_restore(unstarted(graph, 0), 0, state));
    cr_expect_not(sampler_restore(unstarted(graph, WITHOUT_CONJUGACY), 0, state));
    cr_expect_not(sampler_restore(sampler, 0, part));
    sampler_free(sampler);
}

Test(golden, plans)
{
    static const char *const models[] = {
        "mu ~ dnorm(0, 1); tau ~ dgamma(2, 2)\nfor (i in 1:5) { y[i] ~ dnorm(mu, tau) }",
        "mu ~ dnorm(0, 1); centre ~ dnorm(2, 1); s ~ dunif(0, 2); tau ~ dgamma(2, 2)\n"
        "for (i in 1:9) {\n  a[i] ~ dnorm(mu, sd = s); b[i] ~ dnorm(0, 1); at[i] ~ dnorm(centre, 1)\n"
        "  for (j in 1:4) { y[i, j] ~ dnorm(a[i] + b[i] * max(j - at[i], 0), tau) }\n}",
        "for (k in 1:2) { b[k] ~ dnorm(0, 1) }; tau ~ dgamma(2, 2)\n"
        "for (i in 1:20) { e[i] ~ dnorm(0, tau); y[i] ~ dbin(ilogit(b[1] + b[2] * i / 9 + e[i]), 5) }",
        "p[1:2] ~ ddirch(c(1, 1)); for (k in 1:2) { rate[k] ~ dgamma(k, 1) }\n"
        "for (i in 1:8) { z[i] ~ dcat(p); y[i] ~ dpois(rate[z[i]]) }",
        "a ~ dpois(3); b ~ dpois(2); y ~ dsum(a, b)",
    };
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    fputs("Plans, as `explain --show plan` prints them, with y observed. The models are in "
          "tests/unit/sampler_test.c.\n",
          out);
    for (size_t k = 0; k < G_N_ELEMENTS(models); k++) {
        fprintf(out, "\n===\n%s\n--- gives\n", models[k]);
        Problem problem = {.model = models[k], .data = strstr(models[k], "dsum") ? "y <- 4" : NULL};
        problem.simulated = problem.data ? NULL : "y";
        explain_list(test_plan(problem_graph(problem), 0)->list, out);
    }
    fclose(out);
    golden_check("tests/golden/plans.txt", text);
    free(text);
}

Test(plan, refuses_what_no_updater_can_move)
{
    static const char *const cases[][2] = {
        {"a ~ dnorm(0, 1); s ~ dpick(0.5, a, 0); y ~ dnorm(s, 1)",
         "s cannot be sampled: the two values of dpick must be known"},
        {"a ~ dpick(0.5, 1, 0); b ~ dnorm(0, 1); y ~ dsum(a, b)",
         "dpick cannot give a term of an observed sum"},
        {"a ~ dpois(1); b ~ dnorm(0, 1); y ~ dsum(a, b)", "must be all counts or all continuous"},
        {"a ~ dpois(1); b ~ dpois(1); y ~ dsum(2 * a, b)", "must be a random node or a constant"},
        {"n ~ dpois(3); k[1:2] ~ dmulti(c(1, 1), n); y ~ dpois(k[1])",
         "its counts and their total are both unknown"},
    };
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        Diags *diags = diags_new();
        cr_expect_null(plan_build(
            test_arena(), problem_graph((Problem){.model = cases[k][0], .data = "y <- 1"}), 0, diags));
        g_autofree char *text = diags_take_text(diags);
        cr_expect(strstr(text, cases[k][1]), "%s", text);
        diags_free(diags);
    }
}

/* The two models have the same updaters and sizes, and differ in a number that a kernel reads from memory. */
Test(saved_chain, of_other_kernels_is_refused)
{
    const Graph *old =
        problem_graph((Problem){.model = "u ~ dnorm(0, 1); y ~ dt(7 * u, 1, 5)", .data = "y <- 3"});
    const Graph *new =
        problem_graph((Problem){.model = "u ~ dnorm(0, 1); y ~ dt(-7 * u, 1, 5)", .data = "y <- 3"});
    Sampler *first = test_sampler(old, (SamplerOptions){.warmup = 200}), *second = unstarted(new, 0);
    g_autoptr(GBytes) state = sampler_save(first, 0);
    sampler_free(first);
    cr_expect_not(sampler_restore(second, 0, state));
}
