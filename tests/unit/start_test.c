#include "tests/support/golden.h"
#include "tests/support/program.h"
#include "tests/support/sampling.h"

#include <criterion/criterion.h>
#include <math.h>

/* The sampler after its start, or NULL. *messages gets what it said. `inits` may be NULL. */
static Sampler *start(const Model *model, const char *inits, uint32_t chains, const char **messages)
{
    Arena *arena = test_arena();
    Diags *diags = arena_adopt(arena, diags_new(), (GDestroyNotify)diags_free);
    SamplerOptions options = {
        .engine = ENGINE_INTERP, .chains = chains, .threads = 1, .seed = 1, .warmup = 200};
    Sampler *sampler =
        arena_adopt(arena, sampler_new(model->graph, &options, diags), (GDestroyNotify)sampler_free);
    double *values = ARENA_NEW(arena, double, model->graph->slot_count);
    cr_assert(sampler &&
              (!inits || model_read_inits(model, source_from_text(arena, "inits", inits), values, diags)));
    Inits *each = ARENA_NEW(arena, Inits, chains);
    for (uint32_t c = 0; c < chains; c++)
        each[c] = (Inits){values, "inits"};
    bool started = sampler_start(sampler, inits ? each : NULL, diags);
    *messages = arena_adopt(arena, diags_take_text(diags), g_free);
    return started ? sampler : NULL;
}

static const Model *model_of(const char *statements, const char *data)
{
    return test_model(
        (TestModel){.model = arena_printf(test_arena(), "model { %s }", statements), .data = data});
}

Test(start, repairs_guesses_that_the_data_rule_out)
{
    static const char *const cases[][2] = {
        {"top ~ dgamma(1, 1); y ~ dunif(0, top)", "y <- 5000"},
        {"n ~ dpois(2); p ~ dbeta(1, 1); y ~ dbin(p, n)", "y <- 300"},
        {"a ~ dpois(1); b ~ dbin(0.5, 4); c ~ dpois(1); y ~ dsum(a, b, c)", "y <- 250"},
        {"t ~ dnorm(0, 1); y ~ dround(t, 2)", "y <- 31.42"},
        {"cut ~ dnorm(9, 1); t ~ dexp(5); y ~ dinterval(t, cut)", "y <- 1"},
        {"a ~ dnorm(-3, 1); y ~ dpois(a)", "y <- 2"},
        {"y[1:3] ~ dmulti(c(1, 1, 50), 40)", "y <- c(30, NA, NA)"},
        {"tau ~ dgamma(1e-6, 1e-6); mu ~ dnorm(0, 1e-12); y ~ dpois(exp(mu + e)); e ~ dnorm(0, tau)",
         "y <- 3"},
        {"z[1] <- 1; for (t in 2:300) { z[t] ~ dbern(0.1 * z[t - 1]) }; y ~ dbern(0.5 * z[300])", "y <- 1"},
        {"for (i in 1:20) { z[i, 1] <- 1; y[i] ~ dbern(0.5 * (z[i, 30] == 2));"
         "for (t in 2:30) { z[i, t] ~ dcat(P[z[i, t - 1], ]) } }",
         "y <- rep(1, 20); P <- structure(c(1, 0, 0, 1, 1, 0, 9, 9, 1), .Dim = c(3, 3))"},
    };
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        const Model *model = model_of(cases[k][0], cases[k][1]);
        const char *messages = NULL;
        Sampler *sampler = start(model, NULL, 3, &messages);
        cr_assert(sampler, "%s", messages);
        for (uint32_t c = 0; c < 3; c++)
            cr_expect(isfinite(test_log_density(model->graph, sampler_values(sampler, c))), "%s",
                      cases[k][0]);
    }
}

Test(start, names_the_given_values_that_cannot_work)
{
    const Model *model =
        model_of("top ~ dgamma(1, 1); u ~ dnorm(0, 1); y ~ dunif(0, top); z ~ dnorm(u, 1)", "y <- 5; z <- 0");
    const char *messages = NULL;
    cr_expect_null(start(model, "top <- 2", 2, &messages));
    expect_contains(messages, "the initial values cannot work: y = 5 is outside the support of dunif");
    expect_contains(messages, "inits starts top at 2");
    cr_expect(start(model, "u <- 2", 2, &messages), "%s", messages);
}

Test(start, says_when_no_values_fit_the_data)
{
    const char *messages = NULL;
    cr_expect_null(start(model_of("top ~ dunif(0, 1); y ~ dunif(0, top)", "y <- 5"), NULL, 2, &messages));
    expect_contains(messages, "no starting values were found that fit the data");
}

Test(start, on_a_bound_is_left_by_every_updater)
{
    static const char *const priors[][2] = {
        {"dunif(0, 5)", "0"}, {"dunif(0, 5)", "5"}, {"dnorm(0, 1) T(0, )", "0"}, {"dnorm(0, 1) T(, 2)", "2"}};
    static const int counts[] = {1, 2, 20}; /* a slice, a block and lanes */
    for (size_t k = 0; k < G_N_ELEMENTS(priors) * G_N_ELEMENTS(counts); k++) {
        const char *const *prior = priors[k / G_N_ELEMENTS(counts)], *messages = NULL, *inits = prior[1];
        int count = counts[k % G_N_ELEMENTS(counts)];
        for (int i = 1; i < count; i++)
            inits = arena_printf(test_arena(), "%s, %s", inits, prior[1]);
        const char *child = count == 2 ? "mean(u)" : "u[i]",
                   *data = arena_printf(test_arena(), "y <- c(%s)", inits);
        const Model *model =
            model_of(arena_printf(test_arena(), "for (i in 1:%d) { u[i] ~ %s; y[i] ~ dt(%s, 1, 4) }", count,
                                  prior[0], child),
                     data);
        Sampler *sampler = start(model, arena_printf(test_arena(), "u <- c(%s)", inits), 1, &messages);
        cr_assert(sampler, "%s", messages);
        for (int sweep = 0; sweep < 200; sweep++)
            sampler_sweep(sampler, 0);
        for (int i = 0; i < count; i++)
            cr_expect_gt(fabs(sampler_values(sampler, 0)[test_slot(model->graph, "u[1]") + i] -
                              g_ascii_strtod(prior[1], NULL)),
                         1e-6, "%d under %s, from %s", count, prior[0], prior[1]);
    }
}

/* As a bit for each. No chain can leave its mode, since a and b must stay equal. */
static unsigned modes_kept(const char *means)
{
    enum { CHAINS = 16 };
    const Model *model =
        model_of("a ~ dcat(c(1, 1, 1)); b ~ dcat(c(1, 1, 1)); same ~ dbern(a == b); y ~ dnorm(m[a], 1)",
                 arena_printf(test_arena(), "same <- 1; y <- 0; m <- c(%s)", means));
    const char *messages = NULL;
    Sampler *sampler = start(model, NULL, CHAINS, &messages);
    cr_assert(sampler, "%s", messages);
    unsigned modes = 0;
    for (uint32_t c = 0; c < CHAINS; c++)
        modes |= 1U << ((int)sampler_values(sampler, c)[test_slot(model->graph, "a")] - 1);
    return modes;
}

Test(start, drops_a_hopeless_mode_and_keeps_the_others)
{
    cr_expect_eq(modes_kept("0, 1, 9"), 3);
    cr_expect_eq(modes_kept("0, 1, 3"), 7);
}

/* With its change points before the first visit, the model fits one line to each subject and stays there. */
Test(start, drops_the_false_mode_of_change_points)
{
    enum { CHAINS = 4 };
    g_autofree char *text = golden_read("models/smooth_polynomial.bcp"),
                    *data = golden_read("models/data/cohort.csv");
    const Model *model = test_model((TestModel){
        .model = text, .data = data, .priors = {"for (k in 1:2) { change[k] ~ dnorm(-5, sd = 20) }"}});
    const char *messages = NULL;
    Slot change = test_slot(model->graph, "change[1]");
    Sampler *trapped = start(model, "change <- c(-15, -15)", 1, &messages),
            *free = start(model, NULL, CHAINS, &messages);
    cr_assert(trapped && free, "%s", messages);
    DroppedStarts dropped = sampler_dropped_starts(trapped);
    cr_expect(dropped.count > 0 && dropped.log_share < -100, "there is no false mode to drop");
    cr_expect_float_eq(sampler_values(trapped, 0)[change], 16.5, 5);
    for (uint32_t c = 0; c < CHAINS; c++)
        cr_expect_float_eq(sampler_values(free, c)[change], 16.5, 5);
}

Test(start, draws_vague_coefficients_in_until_a_link_is_not_saturated)
{
    const char *messages = NULL;
    const Model *model = model_of(
        "for (k in 1:3) { b[k] ~ dnorm(0, 1e-6) }\n"
        "for (i in 1:300) { y[i] <- i > 150; y[i] ~ dbern(ilogit(b[1] + b[2] * 1e5 * sin(i) + b[3] * i^3)) }",
        NULL);
    cr_expect(start(model, NULL, 4, &messages), "%s", messages);
}
