/* The linear parts, and the moves that integrate them out. tests/support/balance.h describes the test. */
#include "tests/support/balance.h"

#include <criterion/criterion.h>

/* Subjects 1 to 10, of whom the seventh has no rows. */
#define DATA                                                                                                 \
    "g <- c(1, 1, 1, 1, 2, 2, 3, 4, 4, 4, 5, 6, 6, 8, 8, 9, 9, 9, 10)\n"                                     \
    "t <- c(-1, 0, 1, 2, 0, 1.5, 1, -2, 0.5, 1, 0, -1, 1, 0.3, 2, -1, 0, 1, -0.5)\n"                         \
    "m <- c(0.5, -1, 0); R <- structure(c(2, 0.7, 0.5, 0.7, 1, -0.3, 0.5, -0.3, 1), .Dim = c(3, 3))\n"

#define SUBJECTS(text) "for (i in 1:10) { " text " }\n"
#define ROWS(text) "for (r in 1:19) { " text " }\n"
#define INTERCEPTS "mu ~ dnorm(0, 1)\n" SUBJECTS("a[i] ~ dnorm(mu, 1.5)")

#define DRAW ": joint normal draw"
#define LOCAL ": Metropolis*belongs to one group"
#define GIVEN_BLOCK ": adaptive Metropolis on the marginal likelihood (1) Given the groups"
#define WHOLE ": adaptive Metropolis on the marginal likelihood (1) The linear unknowns"

Test(linear, a_block_alone)
{
    EXPECT_INVARIANT({.model = "a ~ dflat(); b[1:2] ~ dmnorm(m[1:2], R[1:2, 1:2])\n" ROWS(
                          "y[r] ~ dlnorm(a + b[1] * t[r] + b[2] * g[r], 0.3)"),
                      DATA,
                      "y"},
                     {"a, b[1:2]" DRAW});
}

Test(linear, groups_alone)
{
    EXPECT_INVARIANT({.model = SUBJECTS("b[i, 1:3] ~ dmnorm(m, R)")
                          ROWS("y[r] ~ dnorm(b[g[r], 1] + b[g[r], 2] * t[r] + b[g[r], 3] * t[r]^2, 1)"),
                      DATA,
                      "y"},
                     {"*b*" DRAW " (9)*independent groups"});
}

Test(linear, covariates_weights_and_missing_rows)
{
    EXPECT_INVARIANT(
        {.model = "mu ~ dnorm(0, 1); beta ~ dnorm(mu, 1); gamma ~ dnorm(0, 1); tau ~ dgamma(3, 3)\n" SUBJECTS(
             "a[i] ~ dnorm(mu + gamma * i / 5, 2); b[i] ~ dnorm(a[i] / 2, 3)")
             ROWS("y[r] ~ dnorm(a[g[r]] + b[g[r]] * t[r] + beta * t[r]^2, tau * r / 9)"),
         DATA,
         "y",
         0.2},
        {"*" DRAW "*The block mu, beta, gamma*", "tau: gamma draw"});
}

Test(linear, precisions_whose_two_factors_are_negative)
{
    EXPECT_INVARIANT(
        {.model = INTERCEPTS "k ~ dunif(-2, -0.5)\n" ROWS("y[r] ~ dnorm(a[g[r]], k * (t[r] - 3))"),
         DATA,
         "y"},
        {"*" DRAW});
    EXPECT_INVARIANT({.model = INTERCEPTS
                      "k ~ dunif(-2, -0.5)\n" ROWS("w[r] ~ dunif(-2, -1); y[r] ~ dnorm(a[g[r]], w[r] / k)"),
                      DATA,
                      "y"},
                     {"*" DRAW});
}

Test(linear, wide_groups_and_partly_observed_vectors)
{
    EXPECT_INVARIANT({.model = "mu ~ dnorm(0, 1); for (i in 1:5) { a[i] ~ dnorm(mu, 1); for (j in 1:5) { "
                               "b[i, j] ~ dnorm(a[i], 2); y[i, j] ~ dnorm(b[i, j], 1) } }"
                               "s ~ dunif(0.5, 2); for (i in 1:5) { z[i] ~ dnorm(a[i], sd = s) }",
                      NULL,
                      "y z"},
                     {"*" DRAW " (5)", "s" GIVEN_BLOCK});
    EXPECT_INVARIANT({.model = "mu[1:3] ~ dmnorm(m, R); W[1:3, 1:3] ~ dwish(R, 8); for (i in 1:12) { y[i, "
                               "1:3] ~ dmnorm(mu, W) }",
                      DATA,
                      "y",
                      0.35},
                     {"*y*" DRAW});
}

Test(linear, an_offset_that_would_cancel)
{
    EXPECT_INVARIANT({.model = "mu ~ dnorm(1e8, 1); s ~ dunif(0.5, 2)\n" SUBJECTS("a[i] ~ dnorm(mu, 1)")
                          ROWS("y[r] ~ dnorm(a[g[r]], sd = s)"),
                      DATA,
                      "y"},
                     {"s" GIVEN_BLOCK});
}

Test(collapsed, variances_given_the_block)
{
    EXPECT_INVARIANT(
        {.model = "mu ~ dnorm(0, 1); s ~ dunif(0.1, 2); e ~ dlnorm(0, 4); power ~ dnorm(0, 9)\n" SUBJECTS(
             "a[i] ~ dnorm(mu, sd = s)") ROWS("y[r] ~ dnorm(a[g[r]], sd = e * exp(power * t[r]))"),
         DATA,
         "y"},
        {"s, e, power" GIVEN_BLOCK});
    EXPECT_INVARIANT(
        {.model = "mu[1:2] ~ dmnorm(m[1:2], R[1:2, 1:2]); W[1:2, 1:2] ~ dwish(R[1:2, 1:2], 5)\n" SUBJECTS(
             "b[i, 1:2] ~ dmnorm(mu, W)") ROWS("y[r] ~ dnorm(b[g[r], 1] + b[g[r], 2] * t[r], 0.5)"),
         DATA,
         "y"},
        {"W[1:2,1:2]" GIVEN_BLOCK, "W[1:2,1:2]: Wishart draw"});
}

Test(collapsed, a_nonlinear_parameter_with_the_whole_part)
{
    EXPECT_INVARIANT({.model = INTERCEPTS "b ~ dnorm(1, 1); at ~ dunif(-1, 1.5); s ~ dunif(0.5, 2)\n" ROWS(
                          "y[r] ~ dnorm(a[g[r]] + b * max(t[r] - at, 0), sd = s)"),
                      DATA,
                      "y"},
                     {"at" WHOLE, "s" GIVEN_BLOCK});
    EXPECT_INVARIANT({.model = "b ~ dnorm(1, 1); mu ~ dnorm(0, 1); k ~ dnorm(mu, 4)\n" ROWS(
                          "y[r] ~ dnorm(b * exp(k * t[r] / 2), 0.3)"),
                      DATA,
                      "y"},
                     {"k" WHOLE});
}

/* A long step in k makes the fit at the stale b so bad that rounding alone could seem a gain. */
Test(collapsed, proposals_that_scale_a_column_hugely)
{
    EXPECT_INVARIANT({.model = "b ~ dnorm(1, 1); mu ~ dnorm(0, 1); k ~ dnorm(mu, 4); for (r in 1:5) { y[r] ~ "
                               "dnorm(b * exp(k * t[r] / 2), 0.3) }",
                      "t <- c(-1, 0, 1, 2, 1.5); y <- c(1, 2, 0, 3, 1)"},
                     {"k" WHOLE});
    EXPECT_INVARIANT(
        {.model = INTERCEPTS "k ~ dnorm(0, 1)\n" ROWS("y[r] ~ dnorm(a[g[r]] * exp(k * (t[r] + 3)), 0.01)"),
         DATA,
         "y"},
        {"k" WHOLE});
    EXPECT_INVARIANT({.model = INTERCEPTS SUBJECTS("k[i] ~ dt(0, 4, 2)")
                          ROWS("y[r] ~ dnorm(a[g[r]] * exp(4 * k[g[r]] * (t[r] + 3)), 1)"),
                      DATA "y <- c(1, 0, 2, 1, -1, 0, 1, 2, 1, 0, 1, 0, -1, 1, 2, 0, 1, 1, 0)"},
                     {"*k*" LOCAL});
}

Test(collapsed, a_block_that_is_singular_to_rounding)
{
    EXPECT_INVARIANT({.model =
                          "a ~ dnorm(0, 1e-16); for (j in 1:2) { b[j] ~ dnorm(0, 1e-16) }; c ~ dnorm(0, 1); "
                          "k ~ dunif(1, 9)\n"
                          "for (r in 1:10) { y[r] ~ dnorm(a + b[1 + step(r - 5.5)] + c * max(r - k, 0), 4) }",
                      "y <- c(0, 0, 0, 0.5, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5)",
                      .seed = 1},
                     {"k" WHOLE});
}

Test(collapsed, one_parameter_of_two_parts)
{
    EXPECT_INVARIANT(
        {.model = INTERCEPTS
         "nu ~ dnorm(0, 1); k ~ dunif(0, 1); l ~ dunif(0, 1)\n" SUBJECTS("b[i] ~ dnorm(nu, 1)")
             ROWS("y[r] ~ dnorm(a[g[r]] * exp(k * t[r]), 1); z[r] ~ dnorm(b[g[r]] + k * l * t[r] + l, 1)"),
         DATA,
         "y z"},
        {"k" WHOLE, "l" WHOLE});
}

Test(collapsed, caches_that_other_steps_spoil)
{
    EXPECT_INVARIANT({.model = INTERCEPTS "b ~ dnorm(0, 1)\n" ROWS(
                          "z[r] ~ dbern(0.4); w[r] ~ dgamma(3, 3); y[r] ~ dnorm(a[g[r]] + b * z[r], w[r])"),
                      DATA,
                      "y"},
                     {"*" DRAW, "*z*: enumeration"});
    EXPECT_INVARIANT({.model = INTERCEPTS "for (k in 1:2) { u[k] ~ dnorm(0, 1) }; s <- sort(u)\n" ROWS(
                          "y[r] ~ dnorm(a[g[r]] + s[1] * t[r] + s[2] * t[r]^2, 0.3)"),
                      DATA,
                      "y"},
                     {"u[1:2]" WHOLE});
    EXPECT_INVARIANT({.model = INTERCEPTS
                      "nu ~ dnorm(0, 1); for (j in 1:4) { u[j] ~ dt(nu, 2, 5) }\n"
                      "for (r in 1:19) { y[r] ~ dnorm(a[g[r]] + mean(u) * t[r] + u[1 + trunc(r / 5)], 0.5) }",
                      DATA,
                      "y"},
                     {"nu: non-centred", "*" DRAW});
}

Test(local, each_kind_of_range)
{
    static const char *const priors[] = {"dnorm(0.3, 2)", "dlogis(0.5, 3)", "dgamma(1.5, 3)",
                                         "dnorm(0, 1) T(, 0.5)", "dunif(-1, 1 + i / 9)"};
    for (size_t k = 0; k < G_N_ELEMENTS(priors); k++) {
        g_autofree char *model =
            g_strdup_printf(INTERCEPTS SUBJECTS("b[i] ~ dnorm(1, 1); at[i] ~ %s")
                                ROWS("y[r] ~ dnorm(a[g[r]] + b[g[r]] * abs(t[r] - at[g[r]]), 2)"),
                            priors[k]);
        EXPECT_INVARIANT(
            {.model = model, DATA, "y", .seed = k},
            {k ? "*at*: Metropolis, by a tuned*one group" : "*at*: Metropolis, from the prior*one group"});
    }
}

Test(local, an_element_of_a_split_vector)
{
    EXPECT_INVARIANT(
        {.model = "mu[1:3] ~ dmnorm(m, R); W[1:3, 1:3] ~ dwish(R, 9)\n" SUBJECTS("b[i, 1:3] ~ dmnorm(mu, W)")
             ROWS("y[r] ~ dnorm(b[g[r], 1] + b[g[r], 2] * max(t[r] - b[g[r], 3], 0), 2)"),
         DATA,
         "y"},
        {"*b[1:10,3]" LOCAL, "*" DRAW});
}

Test(local, shared_by_joined_groups)
{
    EXPECT_INVARIANT({.model = INTERCEPTS SUBJECTS("b[i] ~ dnorm(1, 1); at[i] ~ dnorm(0, 2)")
                          ROWS("y[r] ~ dnorm(a[g[r]] * tanh(t[r] - at[g[r]]), 2); z[r] ~ dnorm(b[g[r]] * "
                               "abs(t[r] - at[g[r]]), 2)"),
                      DATA,
                      "y z"},
                     {"*at*" LOCAL, "*" DRAW " (9)"});
}

Test(local, lanes_with_none_and_kinds_with_one_lane)
{
    EXPECT_INVARIANT(
        {.model = INTERCEPTS SUBJECTS("at[i] ~ dnorm(0, 2); b[i] ~ dnorm(1, 1); e[i] ~ dgamma(4, 4)")
             ROWS("y[r] ~ dnorm(a[g[r]] * tanh(t[r] - at[g[r]]), e[g[r]]); z[r] ~ dnorm(b[g[r]] * abs(t[r] - "
                  "at[g[r]]), 2)") "extra ~ dnorm(a[4], 1); w ~ dnorm(extra, 1); v ~ dpois(exp(at[2]))",
         DATA,
         "y z w v",
         0.3,
         3},
        {"*at*" LOCAL, "*e*" LOCAL});
}

Test(local, censored_rows)
{
    EXPECT_INVARIANT({.model = "mu ~ dnorm(0, 1); for (i in 1:5) { a[i] ~ dnorm(mu, 1); for (j in 1:2) { "
                               "y[i, j] ~ dnorm(a[i], 2) C(0.5, ) } }",
                      "y <- structure(c(NA, NA, NA, 0.7, NA, 1, NA, 2, 0.6, 0.9), .Dim = c(5, 2))"},
                     {"*y*" LOCAL});
}
