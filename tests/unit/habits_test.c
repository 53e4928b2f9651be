/* What old JAGS and BUGS files rely on. Where JAGS 4.3 runs a case, the expected value is what it gives. */
#include "tests/support/sampling.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

static TestModel text_of(const char *statements, const char *data)
{
    return (TestModel){.model = arena_printf(test_arena(),
                                             "model { %s\n seen ~ dnorm(extra, 1); extra ~ dnorm(0, 1) }",
                                             statements),
                       .data = arena_printf(test_arena(), "seen <- 0\n%s", data),
                       .dialect = DIALECT_JAGS};
}

static double value_of(const char *name, const char *statements, const char *data, const char *inits)
{
    const Model *model = test_model(text_of(statements, data));
    return test_values(model, inits)[test_slot(model->graph, name)];
}

static void expect_refused(const char *statements, const char *data, const char *words)
{
    const char *messages = NULL;
    cr_expect_null(test_compile(text_of(statements, data), &messages), "%s", statements);
    cr_expect(strstr(messages, words), "%s gives %s", statements, messages);
}

Test(habits, only_equals_overlooks_rounding)
{
    static const struct {
        const char *test, *a;
        double due;
    } cases[] = {{"equals(a, 0.3)", "0.30000000000000004", 1},
                 {"a == 0.3", "0.30000000000000004", 0},
                 {"a != 0.3", "0.30000000000000004", 1},
                 {"step(0.3 - a)", "0.30000000000000004", 0},
                 {"equals(a, 0)", "3.5e-15", 1},
                 {"equals(a, 0)", "3.6e-15", 0},
                 {"equals(a, 9007199254740990)", "9007199254740991", 0},
                 {"equals(a, 19000.5)", "19000.500000000004", 0},
                 {"trunc(a)", "2.9999999999999996", 2}};
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        const char *formula = arena_printf(test_arena(), "r <- %s", cases[k].test);
        const char *a = arena_printf(test_arena(), "a <- %s", cases[k].a);
        const char *unknown = arena_printf(test_arena(), "%s; a ~ dnorm(0, 1)", formula);
        cr_expect_eq(value_of("r", formula, a, NULL), cases[k].due, "%s, %s", formula, a);
        cr_expect_eq(value_of("r", unknown, "", a), cases[k].due, "%s, unknown %s", formula, a);
    }
}

Test(habits, a_count_may_be_a_rounding_error_from_whole)
{
    cr_expect_eq(value_of("y", "y ~ dpois(m); m ~ dexp(1)", "y <- 2.99999999", NULL), 3);
    cr_expect_eq(value_of("y[2]", "y ~ dmulti(c(1, 1), 4)", "y <- c(1, 3.0000000000000004)", NULL), 3);
    cr_expect_eq(value_of("n", "n ~ dpois(2)", "", "n <- 3.0000000000000004"), 3);
    cr_expect_float_eq(value_of("r", "r <- ppois(a, 2)", "a <- 2.9999999999999996", NULL), 19 / (3 * exp(2)),
                       1e-14);
    expect_refused("y ~ dpois(m); m ~ dexp(1)", "y <- 3.00001", "whole number");
}

static double posterior_mean(const char *name, const char *statements, const char *data)
{
    enum { SWEEPS = 40000 };
    const Graph *graph = test_model(text_of(statements, data))->graph;
    Sampler *sampler = test_sampler(graph, (SamplerOptions){.warmup = 1000});
    Slot slot = test_slot(graph, name);
    double sum = 0;
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        sampler_sweep(sampler, 0);
        sum += sampler_values(sampler, 0)[slot];
    }
    sampler_free(sampler);
    return sum / SWEEPS;
}

/* The means are by quadrature, and their Monte Carlo errors are under 0.02. */
Test(habits, a_share_is_zero_where_its_parameter_always_is)
{
    const char *prior = "share ~ ddirch(size * possible); size ~ dgamma(2, 1)";
    const char *latent = arena_printf(test_arena(), "%s; y ~ dnorm(share[1], 100)", prior);
    cr_expect_float_eq(posterior_mean("size", prior, "possible <- c(1, 1, 0); share <- c(0.4, 0.6, 0)"),
                       2.470, 0.08);
    cr_expect_float_eq(posterior_mean("size", latent, "possible <- c(1, 1, 0); y <- 0.3"), 2.195, 0.08);
    test_model(text_of("centre ~ ddirch(c(1, 1, 0)); share ~ ddirch(9 * centre)", "share <- c(0.4, 0.6, 0)"));
    expect_refused(prior, "possible <- c(1, 1, 1); share <- c(0.4, 0.6, 0)", "unless their alpha is 0");
    expect_refused(prior, "possible <- c(1, 1, 0); share <- c(0.4, 0.5, 0.1)", "unless their alpha is 0");
}

Test(habits, rounded_shares_are_rescaled)
{
    const char *model = "share ~ ddirch(c(1, 2, 3))", *rounded = "share <- c(0.33, 0.33, 0.33)",
               *messages = NULL;
    cr_expect_float_eq(value_of("share[1]", model, rounded, NULL), 1.0 / 3, 1e-15);
    cr_expect_float_eq(value_of("share[1]", model, "", rounded), 1.0 / 3, 1e-15);
    test_compile(text_of(model, rounded), &messages);
    cr_expect(strstr(messages, "add up to 0.99"), "%s", messages);
    expect_refused(model, "share <- c(0.3, 0.3, 0.3)", "add up to 1");
}

Test(habits, truncation_to_a_point_fixes_a_node)
{
    cr_expect_eq(value_of("r", "x ~ dnorm(extra, 1) T(1, 1); r <- 2 * x", "", NULL), 2);
    expect_refused("x ~ dgamma(1, 1) T(-1, -1)", "", "no value");
    expect_refused("x ~ dnorm(extra, 1) C(1, 1)", "", "no value");
}

Test(habits, a_start_may_come_under_another_name)
{
    const char *model = "for (k in 1:2) { level[k] <- alias }; alias <- shared; shared ~ dnorm(0, 1)";
    cr_expect_eq(value_of("shared", model, "", "level <- c(NA, 4)"), 4);
    cr_expect_eq(value_of("shared", model, "", "shared <- 2; alias <- 4"), 2);
    cr_expect_eq(value_of("shared", model, "", "alias <- 4; shared <- 2"), 2);
}

Test(habits, a_stray_start_is_refused_only_if_it_looks_like_a_slip)
{
    static const struct {
        const char *inits;
        bool accepted;
    } cases[] = {{"slpoe <- 1", false},    {"Level <- c(1, 2)", false},       {"`level[1]` <- 1", false},
                 {"twice <- 2", false},    {"slope2 <- 1; slope <- 1", true}, {"level0 <- 1", true},
                 {"unrelated <- 1", true}, {"`.RNG.seed` <- 1", true}};
    const Model *model = test_model(
        text_of("slope ~ dnorm(0, 1); twice <- 2 * slope; for (k in 1:2) { level[k] ~ dnorm(0, 1) }", ""));
    double *values = ARENA_NEW(test_arena(), double, model->graph->slot_count);
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        Diags *diags = diags_new();
        cr_expect_eq(
            model_read_inits(model, source_from_text(test_arena(), "inits", cases[k].inits), values, diags),
            cases[k].accepted, "%s", cases[k].inits);
        diags_free(diags);
    }
}

Test(habits, what_is_not_supported_is_refused_by_name)
{
    expect_refused("D(C[1], t) <- -extra * C[1]", "", "differential equations are not supported");
    expect_refused("x ~ dlog.weib(1, 1)", "", "dlog.weib cannot be used");
    expect_refused("x <- Hgpz(1, 1, 1)", "", "Hgpz cannot be used");
    expect_refused("x <- pdf.norm(1, 1, 1)", "", "pdf.norm cannot be used");
    expect_refused("x ~ dscaled.gamma(1, 1)", "", "dscaled.gamma cannot be used");
}

/* Of 2 drawn from 2 + 3, both are among the 2 with probability 1 / 10. */
Test(habits, the_hypergeometric_functions_follow_the_dialect)
{
    TestModel text = text_of("r <- phyper(1, 2, 2, 5, 1)", "");
    text.dialect = DIALECT_BUGS;
    const Graph *graph = test_model(text)->graph;
    cr_expect_float_eq(graph->values[test_slot(graph, "r")], 0.9, 1e-14);
    cr_expect_float_eq(value_of("r", "r <- phyper(1, 2, 3, 2, 1)", "", NULL), 0.9, 1e-14);
}
