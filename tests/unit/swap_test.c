/* What --prior and --set do beyond their words, and when they are refused. */
#include "tests/support/model.h"
#include "tests/support/program.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

static TestModel swapped(const char *statements, const char *first, const char *second)
{
    return (TestModel){
        .model = arena_printf(test_arena(),
                              "data { wide <- 10; spare <- 1 }\nmodel { mu ~ dnorm(0, sd = wide)\n%s }",
                              statements),
        .data = "y <- c(1, 2)",
        .priors = {first, second}};
}

#define BY_TAU "for (k in 1:2) { y[k] ~ dnorm(mu, tau) }; "
#define BY_TAUS "for (k in 1:2) { y[k] ~ dnorm(mu, tau[k]) }; "
#define BY_MATRIX "y[1:2] ~ dmnorm(c(mu, mu), P[, ]); I <- cbind(c(1, 0), c(0, 1)); "

static bool reports(const Model *model, const char *name)
{
    SlotList monitors = model_default_monitors(model);
    for (size_t k = 0; k < monitors.count; k++)
        if (monitors.slots[k] == test_slot(model->graph, name))
            return true;
    return false;
}

Test(swap, a_prior_on_a_derived_node_takes_the_place_of_the_one_behind_it)
{
    static const struct {
        const char *statements, *prior, *inits, *behind;
        double due;
    } cases[] = {
        {BY_TAU "tau ~ dgamma(1, 1); sigma <- 1 / sqrt(tau)", "sigma ~ dunif(0, 9)", "sigma <- 2", "tau",
         0.25},
        {BY_TAU "tau ~ dgamma(1, 1); sigma <- sqrt(1 / tau)", "sigma <- 4", "", "tau", 0.0625},
        {BY_TAU "tau ~ dgamma(1, 1); v <- 1 / tau; sigma <- pow(v, 0.5)", "sigma ~ dnorm(0, 1) T(0, )",
         "sigma <- 2", "tau", 0.25},
        {BY_TAU "tau <- 1 / (s * s); s ~ dunif(0, 9)", "tau ~ dgamma(1, 1)", "tau <- 4", "s", 0.5},
        {BY_TAU "tau <- 1 / s / s; s ~ dunif(0, 9)", "tau <- 1 / v; v ~ dexp(1)", "v <- 9", "s", 3},
        {BY_TAU "tau <- pow(s, -2); s ~ dunif(0, 9); v <- s^2", "v ~ dinvgamma(1, 1)", "v <- 16", "tau",
         0.0625},
        {BY_TAU "log(tau) <- 2 - lt; lt ~ dnorm(0, 1)", "tau ~ dgamma(1, 1)", "tau <- 1", "lt", 2},
        {BY_TAU "tau <- 1; odds <- exp(mu / wide)", "odds ~ dlnorm(0, 1)", "odds <- 2", "mu", 10 * M_LN2},
        {BY_TAUS "for (k in 1:2) { tau[k] ~ dgamma(1, 1); s[k] <- tau[k]^-0.5 }", "s[2] ~ dexp(1)",
         "s <- c(NA, 2); tau <- c(7, NA)", "tau[2]", 0.25},
        {BY_TAUS "for (k in 1:2) { tau[k] ~ dgamma(1, 1) }; s <- 1 / sqrt(tau)", "s <- c(1, 2)", "", "tau[2]",
         0.25},
        {"for (k in 1:2) { y[k] ~ dnorm(b, tau) }; tau ~ dgamma(1, 1); sigma <- 1 / sqrt(tau); b ~ dnorm(mu, "
         "sd = sigma)",
         "sigma <- 2", "", "tau", 0.25},
        {BY_TAU "tau <- 1; p <- exp(mu) / (1 + exp(mu))", "p ~ dbeta(1, 1)", "p <- 0.8", "mu", 2 * M_LN2},
        {BY_MATRIX "P[1:2, 1:2] ~ dwish(I, 3); S[1:2, 1:2] <- inverse(P[, ])", "S[1:2, 1:2] ~ dinvwish(I, 4)",
         "S <- structure(c(4, 0, 0, 2), .Dim = c(2, 2))", "P[2,2]", 0.5},
    };
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        const Model *model = test_model(swapped(cases[k].statements, cases[k].prior, NULL));
        Slot slot = test_slot(model->graph, cases[k].behind);
        cr_expect_neq(model->graph->slot_kind[slot], SLOT_UNKNOWN, "%s", cases[k].prior);
        cr_expect_float_eq(test_values(model, *cases[k].inits ? cases[k].inits : "mu <- 0")[slot],
                           cases[k].due, 1e-12, "%s", cases[k].prior);
    }
}

Test(swap, other_elements_keep_their_priors)
{
    const Graph *graph =
        test_model(swapped(BY_TAUS "for (k in 1:2) { tau[k] ~ dgamma(1, 1); s[k] <- 1 / sqrt(tau[k]) }",
                           "s[2] ~ dexp(1)", NULL))
            ->graph;
    cr_expect(graph->live[test_node(graph, "tau[1]")] && graph->live[test_node(graph, "s[2]")]);
}

Test(swap, a_prior_can_free_one_node_from_another)
{
    static const char *const cases[][3] = {
        {"for (k in 1:2) { y[k] ~ dnorm(own[k], 1); own[k] <- mu }",
         "for (k in 1:2) { own[k] ~ dnorm(mu, 1) }", "own[1]"},
        {"y[1] ~ dnorm(mu, 1); y[2] ~ dnorm(other, 1); other <- mu", "other ~ dnorm(0, 1)", "other"}};
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        const Graph *graph = test_model(swapped(cases[k][0], cases[k][1], NULL))->graph;
        cr_expect_eq(graph->slot_kind[test_slot(graph, "mu")], SLOT_UNKNOWN);
        cr_expect(graph->live[test_node(graph, "mu")] && graph->live[test_node(graph, cases[k][2])]);
    }
}

Test(swap, what_cannot_be_turned_round_or_changes_nothing_is_refused)
{
    static const char *const cases[][4] = {
        {BY_TAU "tau ~ dgamma(1, 1); z <- mu * tau", "z ~ dnorm(0, 1)", NULL, "cut it loose"},
        {BY_TAU "tau ~ dgamma(1, 1); z <- mu * tau", "z ~ dnorm(0, 1); wide <- 3", NULL, "cut it loose"},
        {BY_TAU "tau <- 1 / (a + b); a ~ dexp(1); b ~ dexp(1)", "tau ~ dexp(1)", NULL, "cut a loose"},
        {BY_TAU "tau ~ dgamma(1, 1); sigma <- 1 / sqrt(tau)", "sigma ~ dnorm(0, 1)", NULL, "T(0, )"},
        {BY_TAU "tau <- 1; square <- mu^2", "square ~ dexp(1)", NULL, "cut it loose"},
        {BY_TAU "tau <- 1; works <- mu > 0", "works ~ dbern(0.9)", NULL, "cut it loose"},
        {BY_TAU "tau ~ dexp(1); z <- mu * tau; sign <- z > 0", "z <- 0", NULL, "cannot change the posterior"},
        {BY_TAU "tau ~ dexp(1)", "spare <- 2", NULL, "changes nothing"},
        {"for (k in 1:2) { z[k] ~ dnorm(mu, 1) }; one ~ dloglik(-y[1] * mu^2)",
         "for (k in 1:2) { y[k] ~ dexp(1) }", NULL, "the data fix y"},
        {BY_TAUS "for (k in 1:2) { tau[k] ~ dexp(1); s[k] <- 1 / tau[k] }", "s[3] ~ dexp(1)", NULL,
         "no s[3] to replace"},
        {BY_TAU "tau ~ dexp(1)", "tua <- 1 / s^2; s ~ dunif(0, 9)", NULL, "did you mean tau?"},
        {BY_TAU "tau ~ dexp(1)", "tau ~ dexp(2); wied <- 3", NULL, "did you mean wide?"},
        {BY_TAU "tau ~ dexp(1)", "mu ~ dnorm(0, 1)", "wide <- 3", "changes nothing"},
        {BY_TAUS "for (k in 1:2) { tau[k] ~ dexp(spare) }", "tau[1] ~ dexp(2); tau[2] ~ dexp(2)",
         "spare <- 3", "changes nothing"},
    };
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        const char *messages = NULL;
        cr_expect_null(test_compile(swapped(cases[k][0], cases[k][1], cases[k][2]), &messages), "%s",
                       cases[k][1]);
        expect_contains(messages, cases[k][3]);
    }
}

Test(swap, a_prior_is_judged_whole_and_as_it_stood)
{
    static const char *const cases[][3] = {
        {"", "wide <- 3; onset.guess <- 4", NULL},
        {"", "wide <- 3", "mu ~ dnorm(0, 1)"},
        {"", "mu ~ dnorm(0, 2)", "mu ~ dnorm(0, 1)"},
        {"", "s ~ dunif(0, 9)", "tau <- 1 / s^2"},
        {"ahead <- mu + spare", "spare <- 5", NULL},
        {"x ~ dnorm(0, 1); fresh ~ dnorm(mu + x, tau)", "x <- 5", NULL},
        {"fresh <- mu", "fresh ~ dnorm(mu, tau)", NULL},
    };
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        const char *messages = NULL,
                   *statements = arena_printf(test_arena(), BY_TAU "tau ~ dexp(1); %s", cases[k][0]);
        cr_expect_not_null(test_compile(swapped(statements, cases[k][1], cases[k][2]), &messages), "%s",
                           messages);
    }
}

Test(swap, each_prior_keeps_its_helper_unless_a_later_one_only_replaces_it)
{
    const char *const statements = "y[1] ~ dnorm(mu, a); y[2] ~ dnorm(mu, b); a ~ dexp(1); b ~ dexp(1)";
    const Model *model =
        test_model(swapped(statements, "a <- 1 / s; s ~ dexp(1)", "b <- 1 / s; s ~ dexp(1)"));
    const double *values = test_values(model, "s <- 2; s.2 <- 4");
    cr_expect(values[test_slot(model->graph, "a")] == 0.5 && values[test_slot(model->graph, "b")] == 0.25);
    model = test_model(swapped(statements, "a <- 1 / s; s ~ dexp(1)", "s <- 8"));
    cr_expect_eq(model->graph->values[test_slot(model->graph, "a")], 0.125);
}

Test(swap, a_later_prior_turns_a_formula_back)
{
    const Model *model = test_model(swapped(BY_TAU "tau ~ dgamma(1, 1); sigma <- 1 / sqrt(tau)",
                                            "sigma ~ dunif(0, 9)", "tau ~ dgamma(2, 2)"));
    cr_expect_eq(test_values(model, "tau <- 4")[test_slot(model->graph, "sigma")], 0.5);
}

Test(swap, each_prior_keeps_its_functions)
{
    const Model *model =
        test_model(swapped("y[1] ~ dnorm(mu, a); y[2] ~ dnorm(mu, b); a ~ dexp(1); b ~ dexp(1)",
                           "f <- function(v) 2 * v\na <- f(1)", "f <- function(v) 3 * v\nb <- f(1)"));
    cr_expect(model->graph->values[test_slot(model->graph, "a")] == 2 &&
              model->graph->values[test_slot(model->graph, "b")] == 3);
}

Test(swap, a_node_that_a_prior_leaves_behind_is_not_reported)
{
    const Model *model =
        test_model(swapped("for (k in 1:2) { y[k] ~ dnorm(own[k], 1); own[k] ~ dnorm(mu, tau) }\n"
                           "tau ~ dexp(1); sigma <- 1 / sqrt(tau); fresh ~ dnorm(mu, 1)",
                           "for (k in 1:2) { own[k] <- mu }", NULL));
    cr_expect(reports(model, "mu") && reports(model, "fresh"));
    cr_expect(!reports(model, "tau") && !reports(model, "sigma"));
    Diags *diags = arena_adopt(test_arena(), diags_new(), (GDestroyNotify)diags_free);
    SlotList monitors;
    cr_expect_not(
        model_find_monitors(model, source_from_text(test_arena(), "--monitor", "sigma"), &monitors, diags));
}
