/* The language, and the options that change a model. */
#include "graph/derive.h"
#include "tests/support/model.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

static const char *const VISITS = "id,sex,age,score,site\n"
                                  "p10,F,70,28,1\n"
                                  "p10,F,72,NA,NA\n"
                                  "p02,M,75,27,2\n"
                                  "p02,M,79,24,2\n"
                                  "p02,M,81,20,2\n"
                                  "p07,NA,68,30,1\n";

static void expect_values(const Graph *graph, const char *name, const double *expected, uint32_t count)
{
    const Variable *variable = graph_variable(graph, name);
    cr_assert_not_null(variable, "there is no %s", name);
    cr_assert_eq(variable->length, count, "%s has %u elements", name, variable->length);
    for (uint32_t k = 0; k < count; k++) {
        double value = graph->values[variable->first + k];
        cr_expect(isnan(expected[k]) ? isnan(value) : fabs(value - expected[k]) < 1e-12, "%s[%u] is %g", name,
                  k + 1, value);
    }
}

#define EXPECT_VALUES(graph, name, ...)                                                                      \
    expect_values(graph, name, (double[]){__VA_ARGS__}, G_N_ELEMENTS(((double[]){__VA_ARGS__})))

static const Shape *shape_of(const Graph *graph, const char *name)
{
    return node_shape(&graph->table, test_node(graph, name));
}

static SlotKind kind_of(const Graph *graph, const char *name)
{
    return graph->slot_kind[test_slot(graph, name)];
}

/* Root r of a node, at the given unknowns. */
static double root_of(const Model *model, const char *name, uint32_t r, const char *inits)
{
    const Graph *graph = model->graph;
    double *scratch = ARENA_NEW(model->arena, double, graph->table.scratch_length);
    return node_roots(&graph->table, test_node(graph, name), test_values(model, inits), scratch)[r];
}

static const char *names_of(const Model *model, SlotList slots)
{
    const char *text = "";
    for (size_t k = 0; k < slots.count; k++)
        text = arena_printf(model->arena, "%s%s%s", text, k ? " " : "",
                            graph_slot_name(model->graph, model->arena, slots.slots[k]));
    return text;
}

Test(model, column_functions)
{
    const Graph *graph =
        test_model((TestModel){.model =
                                   "data { subject <- factor(id); visits <- count(id); place <- per(id, "
                                   "site); male <- sex == 'M'\n"
                                   "  absent <- is.na(score) + 2 * is.na(sex); best <- max(score, na.rm = "
                                   "TRUE); all <- mean(score)\n"
                                   "  old <- ifelse(score > 25, age, 0); either <- score > 25 || age > 71; "
                                   "first <- subject != 'p02'\n"
                                   "  for (r in 1:length(id)) { female[r] <- sex[r] == 'F' } }\n model { }",
                               .data = VISITS,
                               .prior_only = true})
            ->graph;
    EXPECT_VALUES(graph, "subject", 3, 3, 1, 1, 1, 2);
    EXPECT_VALUES(graph, "visits", 2, 2, 3, 3, 3, 1);
    EXPECT_VALUES(graph, "place", 2, 1, 1);
    EXPECT_VALUES(graph, "male", 0, 0, 1, 1, 1, NAN);
    EXPECT_VALUES(graph, "female", 1, 1, 0, 0, 0, NAN);
    EXPECT_VALUES(graph, "absent", 0, 1, 0, 0, 0, 2);
    EXPECT_VALUES(graph, "best", 30);
    EXPECT_VALUES(graph, "all", NAN);
    EXPECT_VALUES(graph, "old", 70, NAN, 75, 0, 0, 68);
    EXPECT_VALUES(graph, "either", 1, 1, 1, 1, 1, 1);
    EXPECT_VALUES(graph, "first", 1, 1, 0, 0, 0, 1);
}

Test(model, numeric_ids_sort_as_numbers)
{
    const Graph *graph = test_model((TestModel){.model = "data { g <- factor(id) }\n model { }",
                                                .data = "id <- c(100, 9, 20, 9)",
                                                .prior_only = true})
                             ->graph;
    EXPECT_VALUES(graph, "g", 3, 1, 2, 1);
}

#define BY_SUBJECT                                                                                           \
    "data { subject <- factor(who) }\n model {\n"                                                            \
    "  for (r in 1:length(score)) { fit[r] <- own[subject[r]] + slope[1] * t[r]; score[r] ~ dnorm(fit[r], "  \
    "1) }\n"                                                                                                 \
    "  for (i in 1:max(subject)) { own[i] ~ dnorm(level, 1); gap[i] <- own[i] - level }\n"                   \
    "  for (k in 1:2) { slope[k] ~ dnorm(0, 1) }\n level ~ dnorm(mean(score, na.rm = TRUE), 1); half <- "    \
    "level / 2 }"

static Model *by_subject(void)
{
    return test_model((TestModel){.model = BY_SUBJECT,
                                  .data = VISITS,
                                  .where = "count(id) > 1 && age != 79",
                                  .sets = {"who = id", "age = age - 60", "t = age / 2"},
                                  .expressions = {"half + own[2]", "half"}});
}

Test(model, where_and_set_keep_track_of_rows_and_ids)
{
    const Model *model = by_subject();
    const Graph *graph = model->graph;
    EXPECT_VALUES(graph, "t", 5, 6, 7.5, 10.5);
    cr_expect_eq(model->table->row_count, 4);
    cr_expect_eq(model->kept_rows[3], 4);
    cr_expect_eq(model_node_row(model, test_node(graph, "score[4]")), 3);
    cr_expect_eq(model_node_row(model, test_node(graph, "score[2]")), 1);
    cr_expect_eq(model_node_row(model, test_node(graph, "own[2]")), ROW_NONE);
    cr_expect_str_eq(graph_variable(graph, "own")->labels[0][1], "p10");
    cr_expect_str_eq(graph_variable(graph, "gap")->labels[0][0], "p02");
    cr_expect_null(graph_variable(graph, "slope")->labels[0]);
    cr_expect_float_eq(root_of(model, "level", 1, NULL), 25, 1e-12);
}

Test(model, monitors)
{
    const Model *model = by_subject();
    cr_expect_str_eq(names_of(model, model_default_monitors(model)), "slope[1] slope[2] level half");
    Diags *diags = diags_new();
    SlotList slots;
    const Source *text =
        source_from_text(model->arena, "--monitor", "fit[2:3], own['p10'], own, level[1], deviance");
    cr_assert(model_find_monitors(model, text, &slots, diags));
    cr_expect_str_eq(names_of(model, slots), "fit[2] fit[3] own[2] own[1] level deviance");
    diags_free(diags);
}

Test(model, expressions_are_variables)
{
    const Model *model = by_subject();
    const double *values = test_values(model, "level <- 3; own <- c(10, 20)");
    cr_expect_str_eq(model->expressions[0]->name, "half + own[p10]");
    cr_expect_eq(values[model->expressions[0]->first], 21.5);
    cr_expect_eq(values[model->expressions[1]->first], 1.5);
}

Test(model, a_word_in_a_dropped_row_is_no_fault)
{
    const Graph *graph =
        test_model((TestModel){.model = "model { for (r in 1:length(y)) { y[r] ~ dnorm(0, 1) } }",
                               .data = "id,y\n1,2.5\n2,refused\n3,4\n",
                               .where = "y != 'refused'"})
            ->graph;
    EXPECT_VALUES(graph, "y", 2.5, 4);
}

Test(model, a_column_is_hidden_by_the_data_block_but_seen_by_set)
{
    const Graph *graph =
        test_model((TestModel){.model = "data { subject <- factor(id); t <- t - 1 }\n model { x <- subject }",
                               .data = "subject,t\nb,1\na,2\n",
                               .sets = {"id = subject"},
                               .prior_only = true})
            ->graph;
    EXPECT_VALUES(graph, "subject", 2, 1);
    EXPECT_VALUES(graph, "t", 0, 1);
}

static Model *with_priors(const char *first, const char *second)
{
    return test_model((TestModel){
        .model = "data { width <- 3; half <- width / 2; guess <- c(1, 2) }\n model {\n"
                 "  for (k in 1:2) { m[k] ~ dnorm(guess[k], 1); y[k] ~ dnorm(m[k] + half, tau) }\n"
                 "  tau ~ dgamma(1, 1); v <- 2 * m }",
        .data = "y <- c(1, 2)",
        .priors = {first, second}});
}

Test(model, a_prior_replaces_elements_and_the_later_wins)
{
    const Model *model = with_priors("for (k in 1:2) { m[k] ~ dexp(1) }; v[2] <- 7", "m[2] ~ dunif(0, 1)");
    cr_expect_eq(shape_of(model->graph, "m[1]")->dist->id, DIST_EXP);
    cr_expect_eq(shape_of(model->graph, "m[2]")->dist->id, DIST_UNIF);
    cr_expect_eq(kind_of(model->graph, "v[1]"), SLOT_INLINED);
    cr_expect_eq(model->graph->values[test_slot(model->graph, "v[2]")], 7);
}

Test(model, a_prior_can_add_helpers_and_fix_a_node)
{
    const Model *model = with_priors("tau <- 1 / s^2; s ~ dunif(0, top); top <- 2 * width", "m[1] <- 0");
    cr_expect_eq(root_of(model, "y[1]", 2, "s <- 2"), 0.25);
    cr_expect_eq(root_of(model, "s", 2, NULL), 6);
    cr_expect_eq(kind_of(model->graph, "m[1]"), SLOT_CONSTANT);
}

Test(model, a_prior_replaces_constants_and_what_follows_from_them)
{
    const Graph *graph = with_priors("unit <- 5; width <- 2 * unit", "guess[2] <- 9")->graph;
    EXPECT_VALUES(graph, "half", 5);
    EXPECT_VALUES(graph, "guess", 1, 9);
    const Model *model = with_priors("width ~ dunif(1, 6)", NULL);
    cr_expect_eq(kind_of(model->graph, "width"), SLOT_UNKNOWN);
    cr_expect_eq(root_of(model, "y[1]", 1, "width <- 4; m <- c(1, 1)"), 3);
}

Test(model, a_prior_can_give_a_covariate_a_distribution)
{
    const Graph *graph =
        test_model((TestModel){.model = "model { for (r in 1:6) { age[r] ~ dnorm(x[r], 1) } }",
                               .data = VISITS,
                               .sets = {"x = score"},
                               .priors = {"for (r in 1:6) { x[r] ~ dnorm(25, 1) }"}})
            ->graph;
    cr_expect_eq(kind_of(graph, "x[1]"), SLOT_OBSERVED);
    cr_expect(graph->live[test_node(graph, "x[2]")]);
}

Test(model, the_data_block_draws_from_the_seed)
{
    TestModel text = {
        .model = "data { for (i in 1:400) { x[i] ~ dnorm(0, 1) T(0, ) }; m <- mean(x); low <- min(x)\n"
                 " p ~ ddirch(c(1, 2)); total <- sum(p); n ~ dpois(50); for (i in 1:n) { z[i] <- i } }\n "
                 "model { }",
        .seed = 1,
        .prior_only = true};
    const Graph *graph = test_model(text)->graph, *again = test_model(text)->graph;
    text.seed = 2;
    const Graph *other = test_model(text)->graph;
    double mean = graph->values[test_slot(graph, "m")];
    cr_expect_float_eq(mean, sqrt(2 / M_PI), 5 * 0.6 / 20);
    cr_expect_gt(graph->values[test_slot(graph, "low")], 0);
    EXPECT_VALUES(graph, "total", 1);
    cr_expect_eq(graph_variable(graph, "z")->length, graph->values[test_slot(graph, "n")]);
    cr_expect_eq(again->values[test_slot(again, "m")], mean);
    cr_expect_neq(other->values[test_slot(other, "m")], mean);
}

Test(model, loops_and_sizes_may_use_constants_of_the_model)
{
    const Graph *graph = test_graph(
        "var r[n, 2];\n model { for (i in c(3, 1)) { x[i] <- i }; for (i in 1:n) { r[i, ] <- c(i, -i) }\n"
        "  n <- length(x) - 1; t <- c(5, 7); for (t in 1:n) { u[t] <- ifelse(t > 1, u[t - 1], 0) + t[t] } }",
        NULL);
    EXPECT_VALUES(graph, "x", 1, NAN, 3);
    EXPECT_VALUES(graph, "r", 1, 2, -1, -2);
    EXPECT_VALUES(graph, "u", 5, 12);
}

Test(model, links)
{
    const Graph *graph = test_graph(
        "model { log(a) <- 1; logit(b) <- 0; probit(c) <- 0; cloglog(d) <- 0; v <- c(a, b, c, d) }", NULL);
    EXPECT_VALUES(graph, "v", M_E, 0.5, 0.5, 1 - 1 / M_E);
}

Test(model, transformed_data_are_observed)
{
    const Graph *graph =
        test_graph("model { for (i in 1:3) { z[i] ~ dnorm(m, 1) }; z[1:3] <- sqrt(y); m ~ dnorm(0, 1) }",
                   "list(y = c(4, NA, 9))");
    EXPECT_VALUES(graph, "z", 2, NAN, 3);
    cr_expect_eq(kind_of(graph, "z[1]"), SLOT_OBSERVED);
    cr_expect_not(graph->live[test_node(graph, "z[2]")]);
}

Test(model, an_outcome_may_depend_on_a_constant_that_it_gives)
{
    const Graph *graph = test_graph(
        "model { p ~ ddirch(c(1, 1)); for (i in 1:2) { n[i] <- a[i] + b[i]; a[i] ~ dbin(p[1], n[i])\n"
        "  b[i] ~ dpois(1); k[i, 1:2] ~ dmulti(p, sum(k[i, ])); gap[i] <- b[i] - 1 } }",
        "list(a = c(1, 2), b = c(3, 5), k = structure(.Data = c(1, 2, 3, 4), .Dim = c(2, 2)))");
    EXPECT_VALUES(graph, "n", 4, 7);
    EXPECT_VALUES(graph, "gap", 2, 4);
}

Test(model, dialects)
{
    TestModel text = {
        .model = "model { for (i in 2:n - 1) { x[i] <- i }; k ~ dhyper(5, 6, 10, 1); c <- trunc(-1.5)\n"
                 "  a ~ dnorm(0, 1); b ~ dnorm(0, 1) I(a, ); f ~ df(3, 4, 0, 1) }",
        .data = "n <- 4; k <- 4"};
    const Model *jags = test_model(text);
    text.data = "list(n = 4, k = 4)";
    const Model *bugs = test_model(text);
    EXPECT_VALUES(jags->graph, "x", 1, 2, 3);
    EXPECT_VALUES(bugs->graph, "x", NAN, 2, 3);
    EXPECT_VALUES(jags->graph, "c", -1);
    EXPECT_VALUES(bugs->graph, "c", -2);
    cr_expect(root_of(jags, "k", 2, NULL) == 6 && root_of(jags, "k", 3, NULL) == 10);
    cr_expect(root_of(bugs, "k", 2, NULL) == 5 && root_of(bugs, "k", 3, NULL) == 6);
    cr_expect_eq(shape_of(jags->graph, "b")->bounds, BOUNDS_TRUNCATED);
    cr_expect_eq(shape_of(bugs->graph, "b")->bounds, BOUNDS_CENSORED);
}

Test(model, named_parameters)
{
    const Model *model = test_model((TestModel){
        .model = "model { s ~ dnorm(0, 1); a ~ dt(df = 4, sd = s, 1); b ~ dlnorm(var = s, mean = 3)\n"
                 "  k ~ dbin(n = 5, p = 0.2) }",
        .prior_only = true});
    cr_expect(root_of(model, "a", 1, "s <- 2") == 1 && root_of(model, "a", 2, "s <- 2") == 0.25);
    cr_expect(isnan(root_of(model, "a", 2, "s <- -2")));
    cr_expect(root_of(model, "b", 1, "s <- 2") == 3 && root_of(model, "b", 2, "s <- 2") == 0.5);
    cr_expect_eq(root_of(model, "k", 2, NULL), 5);
}

Test(model, observable_functions_constrain_only_with_data)
{
    const Model *model = test_model((TestModel){
        .model =
            "model { for (i in 1:2) { a[i] ~ dpois(1); b[i] ~ dpois(1) }; t ~ dnorm(0, 1); u ~ dnorm(0, 1)\n"
            "  s[1:2] ~ dsum(a, b); all ~ sum(a[]); r ~ dround(t, 1); free ~ dround(t, 0)\n"
            "  band ~ dinterval(u, c(0, 1, 2)); moving ~ dinterval(t, u); unseen ~ dinterval(t, 0) }",
        .data = "s <- c(3, NA); all <- 2; r <- 1.6; band <- 2; moving <- 1"});
    const Graph *graph = model->graph;
    const char *start = "a <- c(1, 1); b <- c(2, 5); t <- 1.62; u <- 1.5";
    const double *values = test_values(model, start);
    cr_expect(isfinite(test_log_density(graph, values)));
    cr_expect(values[test_slot(graph, "s[2]")] == 6 && values[test_slot(graph, "free")] == 2);
    cr_expect_eq(values[test_slot(graph, "unseen")], 1);
    cr_expect(root_of(model, "u", 3, start) == 1 && root_of(model, "u", 4, start) == 2);
    cr_expect(!graph->live[test_node(graph, "band")] && graph->live[test_node(graph, "moving")]);
    cr_expect_eq(
        test_log_density(graph, test_values(model, "a <- c(1, 1); b <- c(3, 5); t <- 1.62; u <- 1.5")),
        -INFINITY);
}

Test(model, prior_only_frees_the_outcomes_but_keeps_their_summaries)
{
    const Model *model = test_model(
        (TestModel){.model = "model { m ~ dnorm(mean(y[1:2]), 1); gap <- y[1] - m\n"
                             "  for (i in 1:3) { y[i] ~ dnorm(m, 1) C(0, ) }; zero ~ dloglik(-m^2) }",
                    .data = "y <- c(1, 5, NA); zero <- 0",
                    .prior_only = true});
    const Graph *graph = model->graph;
    for (uint32_t node = 0; node < graph->table.node_count; node++)
        cr_expect_not(graph->live[node]);
    cr_expect_eq(kind_of(graph, "y[1]"), SLOT_UNKNOWN);
    cr_expect_eq(root_of(model, "m", 1, NULL), 3);
    cr_expect_eq(test_values(model, "m <- 4; y <- c(10, 0, 0)")[test_slot(graph, "gap")], 6);
}

Test(model, without_data_it_lists_the_names_that_need_them)
{
    const Model *model = test_model((TestModel){.model = BY_SUBJECT, .data_optional = true});
    g_autofree char *names = g_strjoinv(" ", (char **)model->absent_names);
    cr_expect_null(model->graph);
    cr_expect_str_eq(names, "who t");
}

Test(derive, computes_only_what_is_wanted_and_draws_forward)
{
    const Model *model =
        test_model((TestModel){.model = "model { m ~ dnorm(0, 1); y ~ dnorm(m, 1); new ~ dunif(m, m + 1); "
                                        "twice <- 2 * new; other <- exp(m); bad ~ dexp(m) }",
                               .data = "y <- 1"});
    const Graph *graph = model->graph;
    Slot wanted[] = {test_slot(graph, "twice"), test_slot(graph, "m"), test_slot(graph, "bad")};
    double *values = test_values(model, "m <- -5"),
           *scratch = ARENA_NEW(model->arena, double, graph->table.scratch_length);
    Rng rng = rng_stream(1, STREAM_FORWARD, 0, 0);
    const Derivation *derivation = derive_plan(model->arena, graph, wanted, 2);
    cr_expect(derivation->node_count == 2 && derivation->draws);
    cr_expect_eq(derive_run(derivation, &rng, values, scratch), NODE_NONE);
    cr_expect(values[wanted[0]] > -10 && values[wanted[0]] < -8);
    cr_expect_eq(derive_run(derive_plan(model->arena, graph, wanted, 3), &rng, values, scratch),
                 test_node(graph, "bad"));
}

Test(derive, deviance_counts_intervals_and_the_observed_part_of_a_vector)
{
    const Model *model =
        test_model((TestModel){.model = "model { r ~ dexp(1); for (i in 1:3) { t[i] ~ dexp(r) C(limit[i], ) "
                                        "}; v ~ dmnorm(c(r, r), cov = S); new ~ dexp(r) }",
                               .data = "list(t = c(1, NA, 2), limit = c(0, 3, 0), v = c(NA, 4), S = "
                                       "structure(.Data = c(2, 1, 1, 4), .Dim = c(2, 2)))",
                               .expressions = {"deviance / 2"}});
    const Graph *graph = model->graph;
    double *values = test_values(model, "r <- 2; t <- c(NA, 9, NA); v <- c(-7, NA)");
    Slot half = model->expressions[0]->first;
    derive_run(derive_plan(model->arena, graph, &half, 1), NULL, values,
               ARENA_NEW(model->arena, double, graph->table.scratch_length));
    double expected = (2 * M_LN2 - 2 * 3) - 2 * 3 + (-0.5 * log(2 * M_PI * 4) - 0.5);
    cr_expect_float_eq(values[half], -expected, 1e-12);
}
