/* With --prior-only, no outcome's value reaches a node but through a summary that the output names. */
#include "tests/support/model.h"
#include "tests/support/program.h"

#include <criterion/criterion.h>
#include <string.h>

static TestModel prior_of(const char *data_block, const char *statements, const char *data)
{
    return (TestModel){.model = arena_printf(test_arena(), "data { %s }\nmodel { m ~ dnorm(0, 1); %s }",
                                             data_block, statements),
                       .data = data,
                       .prior_only = true};
}

Test(forget, what_follows_from_an_outcome_follows_its_draws)
{
    static const struct {
        const char *data_block, *statements, *inits;
        double due;
    } cases[] = {
        {"", "for (t in 2:3) { y[t] ~ dnorm(y[t - 1], 1) }; r <- y[1] + y[2]", "y <- c(NA, 50, 0)", 51},
        {"lag[1] <- 0; for (t in 2:3) { lag[t] <- y[t - 1] }",
         "for (t in 1:3) { y[t] ~ dnorm(lag[t], 1) }; r <- lag[3]", "y <- c(0, 50, 0)", 50},
        {"for (t in 2:3) { up[t] <- y[t - 1] > mean(y) }",
         "for (t in 1:3) { y[t] ~ dnorm(m, 1) }; r <- up[2]", "y <- c(50, 0, 0)", 1},
        {"ly <- log(y)", "for (t in 1:3) { ly[t] ~ dnorm(m, 1) }; r <- y[2]", "ly <- c(5, 0, 5)", 1},
        {"z <- (y - mean(y)) / sd(y); w <- 2 * z", "for (t in 1:3) { w[t] ~ dnorm(m, 1) }; r <- y[1]",
         "w <- c(6, 0, 0)", 5},
        {"", "for (t in 1:3) { z[t] <- sqrt(y[t]); z[t] ~ dnorm(m, 1) }; r <- y[3]", "z <- c(0, 0, 7)", 49},
        {"", "for (t in 1:3) { y[t] ~ dnorm(m, 1) }; r <- sum(pow(y - m, 2))", "m <- 1; y <- c(1, 1, 4)", 9},
        {"", "for (t in 1:3) { y[t] ~ dnorm(m, 1); running[t] <- mean(y[1:t]) }; r <- running[2]",
         "y <- c(10, 20, 0)", 15},
        {"n <- y + x", "for (t in 1:3) { y[t] ~ dbin(0.5, n[t]) }; r <- n[3] + y[3]", "y <- c(0, 0, 1)", 10},
        {"gain <- y - x", "for (t in 1:3) { gain[t] ~ dnorm(m * x[t], 1) }; r <- y[1]", "gain <- c(10, 0, 0)",
         14},
    };
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        const Model *model =
            test_model(prior_of(cases[k].data_block, cases[k].statements, "y,x\n1,4\n2,5\n3,6\n"));
        cr_expect_float_eq(test_values(model, cases[k].inits)[test_slot(model->graph, "r")], cases[k].due,
                           1e-12, "%s", cases[k].statements);
    }
}

Test(forget, the_summaries_and_totals_that_stay_are_named)
{
    const char *messages = NULL;
    const Model *model = test_compile(
        prior_of("spread <- 3 * sd(y); idle <- max(y); n <- y + x",
                 "b ~ dnorm(mean(y), sd = spread); for (t in 1:length(y)) { y[t] ~ dbin(ilogit(b), n[t]) }",
                 "y,x\n1,4\n2,5\n3,6\n"),
        &messages);
    cr_assert_not_null(model, "%s", messages);
    expect_contains(messages, "only through sd(y); y + x; mean(y)\n");
}

Test(forget, what_the_draws_cannot_give_is_refused)
{
    const char *messages = NULL;
    cr_expect_null(test_compile(
        prior_of("high <- y > 1", "for (t in 2:3) { high[t] ~ dbern(ilogit(m * y[t - 1])) }", "y\n1\n2\n3\n"),
        &messages));
    expect_contains(messages, "y holds the real outcomes");
}

Test(forget, censoring_is_an_observation_too)
{
    static const char *const designs[] = {"limit,y\n1,NA\n1,0\n", "limit\n1\n1\n"};
    for (size_t k = 0; k < G_N_ELEMENTS(designs); k++) {
        const Graph *graph =
            test_model(prior_of("", "for (t in 1:2) { y[t] ~ dnorm(m, 1) C(limit[t], ) }", designs[k]))
                ->graph;
        cr_expect_eq(node_shape(&graph->table, test_node(graph, "y[1]"))->bounds, BOUNDS_NONE);
        cr_expect_not(graph->live[test_node(graph, "m")]);
    }
}
