#include "explain/explain.h"
#include "plan/choose/choose.h"
#include "tests/support/model.h"
#include "tests/support/program.h"

#include <criterion/criterion.h>
#include <string.h>

enum { PLAIN = WITHOUT_COLLAPSE | WITHOUT_BLOCKS };

static const char *const DATA = "list(y = c(1, 0, 3, 2), x = c(1, 2, 4, 7), g = c(1, 1, 2, 2))";

static const char *explained(const char *text, unsigned without)
{
    Model *model = test_model((TestModel){.model = text, .data = DATA});
    Diags *diags = arena_adopt(model->arena, diags_new(), (GDestroyNotify)diags_free);
    const MoveList *plan = plan_choose(model->arena, model->graph, without, diags);
    cr_assert_not_null(plan);
    return explain_plan(model->arena, plan, model);
}

Test(explain, a_regression_has_the_textbook_conditionals)
{
    const char *text =
        explained("model { for (i in 1:4) { y[i] ~ dnorm(mu[i], tau); mu[i] <- a + b * x[i] }\n"
                  "a ~ dnorm(5, sd = 10); b ~ dnorm(0, 0.01); tau ~ dgamma(2, 3) }",
                  PLAIN);
    expect_contains(text, "precision = 1 / 10^2 + count(y[i]) * tau\n");
    expect_contains(text, "weighted = 5 / 10^2 + sum(tau * (y[i] - b * x[i]))\n");
    expect_contains(text, "precision = 0.01 + sum(tau * x[i]^2)\n");
    expect_contains(text, "weighted = sum(tau * x[i] * (y[i] - a))\n");
    expect_contains(text, "tau | rest ~ dgamma(shape, rate)");
    expect_contains(text, "shape = 2 + count(y[i]) / 2\n");
    expect_contains(text, "rate = 3 + sum((mu[i] - y[i])^2 / 2)\n");
}

Test(explain, a_node_with_one_child_has_no_sum)
{
    const char *text =
        explained("model { for (i in 1:4) { y[i] ~ dpois(risk[i] * x[i]); risk[i] ~ dgamma(2, 3) } }", PLAIN);
    expect_contains(text, "shape = 2 + y[i]\n");
    expect_contains(text, "rate = 3 + x[i]\n");
}

Test(explain, a_choice_becomes_a_condition)
{
    const char *text = explained("model { for (i in 1:4) { y[i] ~ dpois(ifelse(x[i] < at, early, late)) }\n"
                                 "early ~ dexp(1); late ~ dexp(1); at ~ dunif(0, 8) }",
                                 PLAIN);
    expect_contains(text, "shape = 1 + sum(y[i])\n");
    expect_contains(text, "rate = 1 + count(y[i])\n");
    expect_contains(text, "where x[i] < at.");
    expect_contains(text, "where !(x[i] < at).");
}

Test(explain, a_complement_swaps_successes_and_failures)
{
    const char *text =
        explained("model { for (i in 1:4) { y[i] ~ dbin(1 - p, x[i]) }; p ~ dbeta(2, 3) }", PLAIN);
    expect_contains(text, "successes = 2 + sum(x[i] - y[i])\n");
    expect_contains(text, "failures = 3 + sum(y[i])\n");
}

Test(explain, a_link_that_the_text_hides_is_only_named)
{
    const char *text = explained("model { for (i in 1:4) { y[i] ~ dnorm(m[g[i]], 1) }\n"
                                 "m[1] ~ dnorm(0, 1); m[2] <- m[1] + 2 }",
                                 PLAIN);
    expect_contains(text, "weighted = sum(b1[i] * (y[i] - a1[i]))\n");
    expect_contains(text, "m[g[i]] is written as a1[i] + b1[i] * m[1].");
}

Test(explain, the_obstacle_and_what_is_integrated_out_are_named)
{
    const char *model =
        "bend <- function(d) max(d, 0)\n"
        "model { for (i in 1:4) { y[i] ~ dnorm(mu[i], 1); mu[i] <- a + b * bend(x[i] - at) }\n"
        "a ~ dnorm(0, 1); b ~ dnorm(0, 1); at ~ dnorm(3, 1) }";
    expect_contains(explained(model, 0), "max(x[i] - at, 0)\n        in y[i] ~ dnorm(mu[i], 1)\n");
    expect_contains(explained(model, 0), "until their own draw:\n    a, b\n");
    cr_assert_null(strstr(explained(model, PLAIN), "integrated"));
}

Test(explain, vectors_and_matrices_have_their_formulas_too)
{
    const char *text = explained(
        "model { for (i in 1:4) { b[i, 1:2] ~ dmnorm(m[], P[, ]); y[i] ~ dpois(exp(b[i, 1] + b[i, 2])) }\n"
        "m[1:2] ~ dmnorm(x[1:2], R[, ]); P[1:2, 1:2] ~ dwish(R[, ], 3)\n"
        "R[1, 1] <- 1; R[2, 2] <- 1; R[1, 2] <- 0; R[2, 1] <- 0\n"
        "v[1:2] ~ dmnorm(x[3:4], s * R[, ]); s ~ dgamma(2, 3); x[1] ~ dpois(exp(v[1] + v[2]))\n"
        "p[1:2] ~ ddirch(x[1:2]); for (i in 1:4) { g[i] ~ dcat(p[]) } }",
        PLAIN);
    expect_contains(text, "precision = R[, ] + count(b[i, 1:2]) * P[, ]\n");
    expect_contains(text, "weighted = R[, ] %*% x[1:2] + sum(P[, ] %*% b[i, 1:2])\n");
    expect_contains(text, "df = 3 + count(b[i, 1:2])\n");
    expect_contains(text, "scatter = R[, ] + sum((b[i, 1:2] - m[]) %*% t(b[i, 1:2] - m[]))\n");
    expect_contains(text, "shape = 2 + length(v[1:2]) / 2\n");
    expect_contains(text, "rate = 3 + t(v[1:2] - x[3:4]) %*% R[, ] %*% (v[1:2] - x[3:4]) / 2\n");
    expect_contains(text, "weights = x[1:2] + sum(g[i] == 1:length(weights))\n");
}
