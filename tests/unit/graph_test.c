/* What graph.h promises, and what keeps a large model small. */
#include "tests/support/model.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

static void check_holes(const Graph *graph, uint32_t node, uint32_t *read_counts)
{
    const Shape *shape = node_shape(&graph->table, node);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    uint32_t holes = 0;
    for (const Instr *instr = shape->code; instr < shape->code + shape->length; instr++) {
        if (instr->op != OP_DATA && instr->op != OP_VAR)
            continue;
        Slot slot = node_row(&graph->table, node)[instr->index];
        SlotKind kind = graph->slot_kind[slot];
        bool sound = instr->index == holes++ && g_hash_table_add(seen, GUINT_TO_POINTER(slot));
        if (instr->op == OP_DATA)
            sound &= kind == SLOT_CONSTANT || kind == SLOT_OBSERVED;
        else
            sound &= (kind == SLOT_UNKNOWN || kind == SLOT_STORED) && graph->slot_node[slot] <= node;
        if (sound && instr->op == OP_VAR && graph->live[node])
            sound = graph->live[graph->slot_node[slot]] &&
                    graph->readers[graph->reader_start[slot] + read_counts[slot]++] == node;
        if (!sound)
            cr_assert_fail("hole %u of node %u is unsound", holes - 1, node);
    }
    if (holes != shape->hole_count)
        cr_assert_fail("node %u has %u holes", node, holes);
}

static void check_promises(const Graph *graph)
{
    uint32_t *read_counts = g_new0(uint32_t, graph->slot_count);
    for (uint32_t node = 0; node < graph->table.node_count; node++)
        check_holes(graph, node, read_counts);
    bool counted = true;
    for (Slot slot = 0; slot < graph->slot_count; slot++)
        counted &= graph->reader_start[slot] + read_counts[slot] == graph->reader_start[slot + 1];
    g_free(read_counts);
    cr_assert(counted);
}

static const Graph *sized(const char *model, unsigned n)
{
    g_autofree char *set = g_strdup_printf("n = %u", n);
    const Graph *graph = test_model((TestModel){.model = model, .sets = {set}, .seed = 1})->graph;
    check_promises(graph);
    return graph;
}

static uint32_t unnamed_slots(const Graph *graph)
{
    const Variable *last = &graph->variables[graph->variable_count - 1];
    return graph->slot_count - last->first - last->length;
}

#define DATA "data { for (i in 1:n) { x[i] ~ dpois(1); y[i] ~ dpois(1); g[i] ~ dcat(c(1, 1, 1)) } }\n"

Test(graph, shapes_do_not_grow_with_the_data)
{
    const char *models[] = {
        DATA "model { a ~ dnorm(0, 1); for (i in 1:n) { y[i] ~ dnorm(a * x[i] + i * a + ifelse(x[i] > 0, 1, "
             "2), g[i]) } }",
        DATA "model { a ~ dnorm(0, 1); s[1] <- a; for (i in 2:n) { r[i] <- s[i - 1] * a; s[i] <- r[i] + s[i "
             "- 1] * x[i]\n"
             "  y[i] ~ dnorm(s[i], 1) } }",
        DATA "model { for (i in 1:n) { z[i] ~ dbern(0.5); m[i] ~ dnorm(0, 1) }; for (i in 2:n) { y[i] ~ "
             "dnorm(m[i - z[i]], 1) } }",
    };
    for (size_t k = 0; k < G_N_ELEMENTS(models); k++) {
        uint32_t shapes = sized(models[k], 40)->table.shape_count;
        cr_expect_leq(shapes, 14, "%s", models[k]);
        cr_expect_eq(sized(models[k], 400)->table.shape_count, shapes, "%s", models[k]);
    }
}

Test(graph, what_a_loop_does_not_change_takes_no_more_slots)
{
    const char *model =
        "f <- function(u, v, w) u * (v / 2) + w\n" DATA
        "model { a ~ dnorm(0, 1); v <- c(1, 2); for (i in 1:n) { for (k in 1:2) {\n"
        "  z[i, k] ~ dnorm(f(a, mean(x), x[i]) + a * (v[k] - 1), 1) }\n"
        "  b[i, 1:2] ~ dmnorm(0.5 * v, 0.01 * inverse(v %*% t(v) + unit)); y[i] ~ dnorm(a, 1) }\n"
        "  unit[1, 1:2] <- c(1, 0); unit[2, 1:2] <- c(0, 1) }";
    cr_expect_eq(unnamed_slots(sized(model, 200)), unnamed_slots(sized(model, 20)));
}

Test(graph, a_long_chain_in_any_order_needs_no_deep_stack)
{
    const Graph *graph =
        sized("data { y <- 1 }\n model { y ~ dnorm(s[1], 1); a ~ dnorm(0, 1); s[n] <- a; e[n] ~ dnorm(0, 1)\n"
              "  for (i in 1:(n - 1)) { s[i] <- s[i + 1] + e[i]; e[i] ~ dnorm(e[i + 1], 1) } }",
              200000);
    cr_expect(graph->live[test_node(graph, "a")] && graph->live[test_node(graph, "e[200000]")]);
    cr_expect_leq(graph->table.shape_count, 8);
}

Test(graph, a_long_chain_of_statements_is_stored_in_pieces)
{
    g_autoptr(GString) text = g_string_new("model { y ~ dnorm(a0, 1); a3000 ~ dnorm(0, 1)\n");
    for (int k = 0; k < 3000; k++)
        g_string_append_printf(text, "a%d <- a%d + 1\n", k, k + 1);
    const Model *model = test_model((TestModel){.model = g_string_append(text, "}")->str, .data = "y <- 1"});
    check_promises(model->graph);
    cr_expect_lt(node_shape(&model->graph->table, test_node(model->graph, "y"))->length, 2100);
    cr_expect_eq(test_values(model, "a3000 <- 0.5")[test_slot(model->graph, "a0")], 3000.5);
}

Test(graph, a_wide_regression_stays_inlined)
{
    const Graph *graph =
        sized("data { for (i in 1:n) { y[i] ~ dnorm(0, 1); for (j in 1:200) { X[i, j] ~ dnorm(0, 1) } } }\n"
              "model { mu <- X %*% b; for (i in 1:n) { y[i] ~ dnorm(mu[i] + inprod(X[i, ], b), 1) }\n"
              "  for (j in 1:200) { b[j] ~ dnorm(0, 1) } }",
              30);
    for (uint32_t node = 0; node < graph->table.node_count; node++)
        cr_assert(!graph->live[node] || node_shape(&graph->table, node)->kind == SHAPE_RANDOM);
}

Test(graph, a_named_mean_that_many_share_is_stored)
{
    const Graph *graph = sized(
        DATA
        "model { centre <- mean(b); for (i in 1:n) { b[i] ~ dnorm(0, 1); y[i] ~ dnorm(b[i] - centre, 1) } }",
        50);
    cr_expect_eq(node_shape(&graph->table, test_node(graph, "y[1]"))->hole_count, 3);
}

Test(graph, a_large_table_is_looked_up_and_is_nan_out_of_range)
{
    const Model *model = test_model((TestModel){
        .model = "model { r ~ dpois(3); c ~ dpois(3); a ~ dnorm(0, 1); for (i in 1:10) { for (j in 1:9) {\n"
                 "  fixed[i, j] <- 100 * i + j; free[i, j] <- a * fixed[i, j] } }\n"
                 "  both <- c(fixed[r, c], free[r, c], free[r, c / 2]); y ~ dnorm(both[2], 1) }",
        .data = "y <- 1"});
    check_promises(model->graph);
    Slot both = test_slot(model->graph, "both");
    const double *values = test_values(model, "r <- 10; c <- 4; a <- 2");
    cr_expect(values[both] == 1004 && values[both + 1] == 2008 && values[both + 2] == 2004);
    cr_expect(isnan(test_values(model, "r <- 10; c <- 3; a <- 2")[both + 2]));
    cr_expect(isnan(test_values(model, "r <- 11; c <- 3; a <- 2")[both]));
    cr_expect(isnan(test_values(model, "r <- 2; c <- 0; a <- 2")[both + 1]));
    cr_expect(model->graph->live[test_node(model->graph, "a")]);
}

static void append_expression(GString *text, GRand *rand, int depth, bool may_inline)
{
    static const char *const leaves[] = {"a", "b[g[i]]", "b[h[i]]", "x[i]",    "x[g[i]]", "i",      "0",
                                         "1", "2",       "mean(x)", "w[g[i]]", "m[i]",    "m[g[i]]"};
    static const char *const forms[] = {"(@ + @)",
                                        "(@ - @)",
                                        "(@ * @)",
                                        "(@ * @)",
                                        "(@ / @)",
                                        "min(@, @)",
                                        "exp(@)",
                                        "log(abs(@))",
                                        "(@)^2",
                                        "ifelse(x[i] > 0, @, @)",
                                        "ifelse(@ > 1, @, @)",
                                        "f(@, @)",
                                        "sin(@)",
                                        "sum(@, @, @)"};
    if (depth == 0 || g_rand_int_range(rand, 0, 5) == 0) {
        g_string_append(text,
                        leaves[g_rand_int_range(rand, 0, (int)G_N_ELEMENTS(leaves) - (may_inline ? 0 : 2))]);
        return;
    }
    for (const char *c = forms[g_rand_int_range(rand, 0, G_N_ELEMENTS(forms))]; *c; c++) {
        if (*c == '@')
            append_expression(text, rand, depth - 1, may_inline);
        else
            g_string_append_c(text, *c);
    }
}

static bool same_node(const Graph *a, const Graph *b, uint32_t node)
{
    const Shape *left = node_shape(&a->table, node), *right = node_shape(&b->table, node);
    bool same = left->length == right->length && left->dist == right->dist &&
                a->live[node] == b->live[node] &&
                memcmp(left->code, right->code, left->length * sizeof *left->code) == 0 &&
                memcmp(left->roots, right->roots, left->root_count * sizeof *left->roots) == 0;
    for (uint32_t h = 0; same && h < left->hole_count; h++) {
        Slot one = node_row(&a->table, node)[h], other = node_row(&b->table, node)[h];
        same = graph_slot_variable(a, one)
                   ? one == other
                   : a->values[one] == b->values[other] || (isnan(a->values[one]) && isnan(b->values[other]));
    }
    return same;
}

Test(graph, patterns_give_the_graph_of_the_long_way)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(7);
    unsigned compiled = 0, trials = 300;
    for (unsigned trial = 0; trial < trials; trial++) {
        g_autoptr(GString) source = g_string_new("f <- function(u, v) u * (v + 1) - v\n"
                                                 "data { for (i in 1:24) { x[i] ~ dpois(1); y[i] ~ dpois(3); "
                                                 "g[i] ~ dcat(c(1, 1, 1)); h[i] ~ dcat(c(1, 1, 1)) } }\n"
                                                 "model { a ~ dnorm(0, 1); for (k in 1:3) { b[k] ~ dnorm(0, "
                                                 "1) }; w[1] <- 0; w[2] <- a; w[3] <- log(a)\n"
                                                 "  for (i in 1:24) { m[i] <- ");
        append_expression(source, rand, 3, false);
        append_expression(g_string_append(source, "\n k[i] <- "), rand, 3, true);
        append_expression(g_string_append(source, "\n y[i] ~ dnorm("), rand, 2, true);
        TestModel text = {.model = g_string_append(source, ", 1) } }")->str, .seed = trial};
        const char *quick_messages = NULL, *long_messages = NULL;
        const Model *quick = test_compile(text, &quick_messages);
        text.without_patterns = true;
        const Model *slow = test_compile(text, &long_messages);
        cr_assert_str_eq(quick_messages, long_messages);
        if (!quick)
            continue;
        compiled++;
        check_promises(quick->graph);
        cr_assert_eq(quick->graph->table.node_count, slow->graph->table.node_count, "%s", source->str);
        for (uint32_t node = 0; node < quick->graph->table.node_count; node++)
            if (!same_node(quick->graph, slow->graph, node))
                cr_assert_fail("%s differs in\n%s", graph_node_name(quick->graph, quick->arena, node),
                               source->str);
    }
    cr_expect_gt(compiled, trials / 2);
}
