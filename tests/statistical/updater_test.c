/* The updaters that need no conjugacy. tests/support/balance.h describes the test. */
#include "runtime/update/enumerate.h"
#include "tests/support/balance.h"

#include <criterion/criterion.h>

#define DATA "m <- c(0.5, -1); w <- c(1.5, 0.8, 3); Q <- structure(c(2, 0.7, 0.7, 1), .Dim = c(2, 2))\n"

static const char *const ranges[] = {"dlogis(0.5, 2)", "dgamma(1.5, 2)", "dnorm(0, 1) T(, 0.5)",
                                     "dunif(-1, 2)"};

static void expect_each_range(unsigned count, const char *step)
{
    for (size_t k = 0; k < G_N_ELEMENTS(ranges); k++) {
        g_autofree char *model = g_strdup_printf(
            "for (i in 1:%u) { u[i] ~ %s; for (j in 1:(1 + equals(i, 2))) { y[i, j] ~ dpois(1 + u[i]^2) } }",
            count, ranges[k]);
        EXPECT_INVARIANT({.model = model, NULL, "y", .seed = k}, {step});
    }
}

Test(slice, each_kind_of_range)
{
    expect_each_range(1, "u[1]: slice (1)");
}

Test(slice, each_kind_of_range_side_by_side)
{
    expect_each_range(9, "u[1:9]: slice (9)");
}

/* Every row with t > 0 has only successes, so a huge rate costs only its prior. */
Test(slice, a_logit_that_can_be_huge)
{
    EXPECT_INVARIANT({.model = "c ~ dnorm(0.5, 4); rate ~ dnorm(0, 4); for (i in 1:4) { y[i] ~ dbin(ilogit(c "
                               "* exp(10 * rate * t[i])), 3) }",
                      "t <- c(0.6, 1.3, 0.9, -1); y <- c(3, 3, 3, 2)"},
                     {"rate: slice"}, WITHOUT_BLOCKS);
}

Test(slice, counts)
{
    EXPECT_INVARIANT({.model = "n ~ dpois(12); y ~ dbin(0.4, n)", "y <- 7"}, {"n: discrete slice (1)"});
    EXPECT_INVARIANT({.model = "for (i in 1:6) { n[i] ~ dnegbin(0.3, 2) T(1, 40); k[i] ~ dbin(0.6, n[i]); "
                               "y[i] ~ dnorm(k[i], 0.3) }",
                      NULL,
                      "y"},
                     {"n[1:6]: discrete slice (6)", "k[1:6]: discrete slice (6)"});
}

Test(slice, supports_that_move)
{
    EXPECT_INVARIANT({.model = "a ~ dgamma(3, 2); b ~ dpar(3, a); y ~ dunif(0, b)", "y <- 1.4"},
                     {"a: slice", "b: slice"}, WITHOUT_BLOCKS);
    EXPECT_INVARIANT({.model = "mu ~ dnorm(0, 1); for (i in 1:5) { t[i] ~ dnorm(mu, 1); k[i] ~ "
                               "dinterval(t[i], cuts) }; s ~ dnorm(mu, 1); r ~ dround(s, 0)",
                      "k <- c(0, 1, 2, 1, 2); cuts <- c(-0.5, 0.7); r <- 1"},
                     {"t[1:5]: *(5)", "s: slice"}, WITHOUT_BLOCKS | WITHOUT_COLLAPSE);
}

Test(slice, factors_with_no_kernel_and_stored_nodes)
{
    EXPECT_INVARIANT(
        {.model = "for (i in 1:5) { u[i] ~ dgamma(3, 2); y[i] ~ dnormmix(m * u[i], w[1:2], w[2:3]) }",
         DATA,
         "y"},
        {"u[1:5]: slice (5)"});
    EXPECT_INVARIANT(
        {.model =
             "for (k in 1:3) { u[k] ~ dnorm(0, 1) }; s <- sort(u); for (k in 1:3) { y[k] ~ dnorm(s[k], k) }",
         NULL,
         "y"},
        {"u[2]: slice"}, WITHOUT_BLOCKS);
}

Test(exchange, observed_sums)
{
    EXPECT_INVARIANT(
        {.model = "a ~ dpois(3); b ~ dbin(0.4, 6); c ~ dnegbin(0.5, 2); s ~ dsum(a, b, c)", "s <- 9"},
        {"a, b, c: slice moves in pairs"});
    EXPECT_INVARIANT(
        {.model = "r ~ dgamma(2, 2); a ~ dgamma(2, r); b ~ dnorm(0, 1); s ~ dsum(a, b)", "s <- 1.5"},
        {"a, b: slice moves in pairs"});
}

Test(exchange, vectors_with_a_fixed_total)
{
    EXPECT_INVARIANT({.model = "p[1:3] ~ ddirch(w); k[1:3] ~ dmulti(p, 8); y ~ dpois(1 + k[1])", DATA, "y"},
                     {"k[1:3]: slice moves in pairs"});
    EXPECT_INVARIANT({.model = "k[1:3] ~ dmulti(w, 8)", DATA "k <- c(NA, 2, NA)"},
                     {"*k*: slice moves in pairs"});
    EXPECT_INVARIANT({.model = "p[1:3] ~ ddirch(w)", DATA "p <- c(NA, 0.3, NA)"},
                     {"*p*: slice moves in pairs"});
    EXPECT_INVARIANT({.model = "k[1:3] ~ dsample(w, 2); y ~ dnorm(k[1], 1)", DATA, "y"},
                     {"k[1:3]: slice moves in pairs"});
    EXPECT_INVARIANT(
        {.model = "tau ~ dgamma(3, 2); x[1:4] ~ drw1(tau, 1:4); for (i in 1:4) { y[i] ~ dnorm(x[i], 1) }",
         NULL,
         "y"},
        {"x[1:4]: slice moves in pairs"});
}

static bool scores_all_choices_at_once(const Plan *plan)
{
    const Step *step = plan->steps;
    while (step->update != enumerate_update)
        cr_assert(++step < plan->steps + plan->step_count);
    const Enumeration *spec = step->spec;
    return spec->sums.count == spec->choices;
}

Test(enumeration, all_choices_in_one_kernel)
{
    cr_expect(scores_all_choices_at_once(
        EXPECT_INVARIANT({.model = "z ~ dcat(w); y ~ dnorm(w[z], z)", DATA, "y"}, {"z: enumeration (1)"})));
    cr_expect(scores_all_choices_at_once(EXPECT_INVARIANT(
        {.model = "for (i in 1:9) { k[i] ~ dbin(0.4, i); y[i] ~ dpois(0.5 + k[i]) }", NULL, "y"},
        {"k[1:9]: enumeration (9)"})));
}

Test(enumeration, one_choice_after_another)
{
    cr_expect(!scores_all_choices_at_once(EXPECT_INVARIANT(
        {.model = "for (i in 1:5) { z[i] ~ dcat(w); y[i, 1:2] ~ dmt(m * z[i], Q, 5) }", DATA, "y"},
        {"z[1:5]: enumeration (5)"})));
    cr_expect(!scores_all_choices_at_once(EXPECT_INVARIANT(
        {.model = "z ~ dbern(0.4); s <- sort(c(z, 0.5, 0.2)); y ~ dnorm(s[2], 9)", NULL, "y"},
        {"z: enumeration (1)"})));
}

Test(enumeration, the_two_values_of_dpick)
{
    EXPECT_INVARIANT({.model = "p ~ dbeta(2, 2); a ~ dnorm(0, 1); for (i in 1:5) { s[i] ~ dpick(p, i / 4, "
                               "-1.5); y[i] ~ dnorm(a + s[i], 0.2) }",
                      NULL,
                      "y"},
                     {"s[1]: enumeration", "s[5]: enumeration"});
}

Test(lanes, each_kind_of_range)
{
    expect_each_range(19, "u[1:19]: Metropolis, by a tuned random walk (19)");
}

#define FROM_PRIOR "Metropolis, from the prior and by a tuned random walk"

Test(lanes, normal_priors)
{
    EXPECT_INVARIANT(
        {.model = "for (i in 1:19) { u[i] ~ dnorm(i / 10, 0.8); y[i] ~ dbin(ilogit(u[i]), 6) }", NULL, "y"},
        {"u[1:19]: " FROM_PRIOR});
    EXPECT_INVARIANT(
        {.model = "for (i in 1:17) { u[i, 1:2] ~ dmnorm(m, Q); y[i] ~ dpois(exp(u[i, 1] + u[i, 2])) }",
         DATA,
         "y"},
        {"u[1:17,1]: " FROM_PRIOR, "u[1:17,2]: " FROM_PRIOR}, WITHOUT_BLOCKS);
}

Test(lanes, a_chain_in_two_colours)
{
    EXPECT_INVARIANT({.model = "h[1] ~ dnorm(0, 1); for (t in 2:40) { h[t] ~ dnorm(0.6 * h[t - 1], 2); y[t] "
                               "~ dnorm(0, exp(h[t])) }",
                      NULL,
                      "y"},
                     {"*h*: " FROM_PRIOR});
}

#define NEWTON "Metropolis with Newton proposals"

Test(block, ranges_with_a_gradient)
{
    EXPECT_INVARIANT(
        {.model = "a ~ dlogis(0.5, 2); b ~ dgamma(1.5, 2); c ~ dnorm(0, 1) T(, 0.5); d ~ dunif(-1, 2)\n"
                  "for (i in 1:4) { y[i] ~ dbin(ilogit(a + b * i / 4 + c * d), 3) }",
         NULL,
         "y"},
        {"a, b, c, d: " NEWTON});
}

Test(block, ranges_with_no_gradient)
{
    EXPECT_INVARIANT(
        {.model = "a ~ dlogis(0.5, 2); b ~ dgamma(1.5, 2); c ~ dnorm(0, 1) T(, 0.5); d ~ dunif(-1, 2)\n"
                  "for (i in 1:4) { y[i] ~ dbin(ilogit(a + b * i / 4 + c * step(d)), 3) }",
         NULL,
         "y"},
        {"a, b, c, d: adaptive Metropolis (1)"});
}

Test(block, sets_apart_what_feeds_a_factorisation)
{
    EXPECT_INVARIANT({.model = "s ~ dunif(1, 2); r ~ dunif(0, 0.5); w[1:12] ~ dmnorm.vcov(m, S)\n"
                               "for (i in 1:12) { m[i] <- 0; y[i] ~ dbern(ilogit(w[i]))\n"
                               "for (j in 1:12) { S[i, j] <- s * r^abs(i - j) } }",
                      NULL,
                      "y"},
                     {"s, r: adaptive Metropolis", "w[1:12]: "});
}

Test(block, leaves_out_local_scales)
{
    EXPECT_INVARIANT(
        {.model = "g ~ dunif(1, 2); for (i in 1:9) { l[i] ~ dexp(1); u[i] ~ dnorm(0, 1 / (g + l[i]))\n"
                  "y[i] ~ dbern(ilogit(u[i])) }",
         NULL,
         "y"},
        {"l[1:9]: slice"});
}

Test(block, simplex)
{
    EXPECT_INVARIANT({.model = "p[1:3] ~ ddirch(w); y ~ dbin(p[1] + p[2] / 2, 5)", DATA, "y"},
                     {"p[1:3]: adaptive Metropolis (1)"});
    EXPECT_INVARIANT({.model = "p[1:4] ~ ddirch(c(2, 0, 1, 1.5)); y ~ dbin(p[1] + p[3], 5)", NULL, "y"},
                     {"p[1:4]: adaptive Metropolis (1)"});
}

#define THREE "R <- structure(c(2, 0.7, 0, 0.7, 1, -0.3, 0, -0.3, 1), .Dim = c(3, 3)); m <- c(0, 1, 2)"

Test(block, covariance)
{
    EXPECT_INVARIANT(
        {.model = "W[1:3, 1:3] ~ dwish(R, 3.5); for (i in 1:1) { y[i, 1:3] ~ dmt(m, W, 5) }", THREE, "y"},
        {"W[1:3,1:3]: adaptive Metropolis (1)"});
}

Test(block, correlation)
{
    EXPECT_INVARIANT(
        {.model = "C[1:3, 1:3] ~ dlkj(2); for (i in 1:2) { y[i, 1:3] ~ dmnorm.vcov(m, C) }", THREE, "y"},
        {"C[1:3,1:3]: adaptive Metropolis (1)"});
}

#define EFFECTS(priors, predictor)                                                                           \
    "tau ~ dgamma(4, 2); " priors "; for (i in 1:4) { u[i] ~ dnorm(i / 9, tau * i)\n"                        \
    "for (j in 1:2) { y[i, j] ~ dbin(ilogit(" predictor "), 3) } }"

Test(centred, coefficients_under_any_prior)
{
    EXPECT_INVARIANT(
        {.model = EFFECTS("a ~ dnorm(1, 2); b ~ dnorm(0, 1)", "a - b * i / 3 + 2 * u[i]"), NULL, "y"},
        {"a, b: centred draw"});
    EXPECT_INVARIANT(
        {.model = EFFECTS("a ~ dunif(-1, 2); b ~ dnorm(0, 1) T(0, )", "(a + b * i - u[i]) * j"), NULL, "y"},
        {"a, b: centred draw"});
}

Test(centred, leaves_out_what_the_effects_cannot_offset)
{
    EXPECT_INVARIANT(
        {.model =
             EFFECTS("a ~ dnorm(0, 1); b ~ dnorm(0, 1); c ~ dnorm(0, 1); d ~ dnorm(0, 1); z ~ dt(d, 1, 3)",
                     "a + b * j + c + c^2 / 2 + d + u[i]"),
         NULL,
         "y z"},
        {"a: centred draw"});
}

Test(noncentred, scalar_effects)
{
    static const char *const effects[] = {"dnorm(mu + i / 9, tau)", "dlogis(mu, tau)", "ddexp(mu, tau)",
                                          "dt(mu, tau, 4)"};
    for (size_t k = 0; k < G_N_ELEMENTS(effects); k++) {
        g_autofree char *model = g_strdup_printf("mu ~ dnorm(0, 1); tau ~ dgamma(4, 2); for (i in 1:5) { "
                                                 "u[i] ~ %s; y[i] ~ dbin(ilogit(u[i]), 3) }",
                                                 effects[k]);
        EXPECT_INVARIANT({.model = model, NULL, "y", .seed = k}, {"mu, tau: non-centred"});
    }
}

Test(noncentred, leaves_the_degrees_of_freedom_alone)
{
    EXPECT_INVARIANT({.model = "df ~ dunif(2, 9); s ~ dunif(0.2, 2); for (i in 1:5) { u[i] ~ dt(0, 1 / s^2, "
                               "df); y[i] ~ dbern(phi(u[i])) }",
                      NULL,
                      "y"},
                     {"s: non-centred"});
}

Test(noncentred, vector_effects)
{
    static const char *const priors[] = {"dwish", "dinvwish"}, *const effects[] = {"dmnorm", "dmnorm.vcov"};
    for (size_t k = 0; k < G_N_ELEMENTS(priors); k++) {
        g_autofree char *model = g_strdup_printf(
            "mu[1:2] ~ dmnorm(m, Q); W[1:2, 1:2] ~ %s(Q, 6)\n"
            "for (i in 1:4) { u[i, 1:2] ~ %s(mu, W); for (j in 1:2) { y[i, j] ~ dbin(ilogit(u[i, j]), 2) } }",
            priors[k], effects[k]);
        EXPECT_INVARIANT({.model = model, DATA, "y", .seed = k}, {"*W[1:2,1:2]*: non-centred"});
    }
}

/* Each model is sampled with @ as the first number, and judged with it as the second. */
Test(balance, finds_a_constant_that_is_a_little_wrong)
{
    static const char *const controls[][3] = {
        {"u ~ dgamma(@, 1); y ~ dpois(u)", "2", "2.25"},
        {"u ~ dnorm(0, 1); y ~ dnorm(u, @)", "1", "1.15"},
        {"u ~ dcat(c(1, @, 2)); y ~ dpois(u)", "1", "1.2"},
        {"for (i in 1:20) { u[i] ~ dnorm(0, @); z[i] <- exp(u[i]) }; y ~ dpois(mean(z))", "1", "1.05"},
        {"u[1:3] ~ ddirch(c(@, 2, 2)); y ~ dbin(u[1] + u[2], 3)", "2", "2.3"},
    };
    for (size_t k = 0; k < G_N_ELEMENTS(controls); k++) {
        const Graph *graphs[2];
        for (size_t side = 0; side < 2; side++) {
            g_autoptr(GString) model = g_string_new(controls[k][0]);
            g_string_replace(model, "@", controls[k][1 + side], 1);
            graphs[side] = problem_graph((Problem){.model = model->str, .data = "y <- 1"});
        }
        const char *fault = balance_fault(graphs[0], graphs[1], (SamplerOptions){.seed = k});
        cr_expect(fault && strstr(fault, "standard errors"), "%s: %s", controls[k][0],
                  fault ? fault : "not found");
    }
}
