#include "tests/support/model.h"

#include <criterion/criterion.h>
#include <math.h>

enum { DRAWS = 20000 };

static double expected_of(const Graph *graph, uint32_t element)
{
    uint32_t node = graph->slot_node[graph_variable(graph, "y")->first];
    g_autofree double *scratch = g_new(double, graph->table.scratch_length);
    return shape_mean(node_shape(&graph->table, node),
                      node_roots(&graph->table, node, graph->values, scratch), element);
}

static const Graph *graph_of(const char *statement)
{
    g_autofree char *text = g_strdup_printf("model { %s }", statement);
    return test_graph(text, NULL);
}

Test(expected, numerical_means_match_closed_forms)
{
    static const struct {
        const char *statement;
        double mean;
    } cases[] = {
        {"y ~ dnorm(0, 1) T(0,)", M_2_SQRTPI * M_SQRT1_2},
        {"y ~ dpois(1) T(1,)", M_E / (M_E - 1)},
        {"y ~ dexp(4)", 0.25},
        {"y ~ dunif(2, 5)", 3.5},
        {"y ~ dinvgamma(5, 8)", 2},
        {"y ~ dpar(1.1, 1)", 11},
    };
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++)
        cr_expect_float_eq(expected_of(graph_of(cases[k].statement), 0), cases[k].mean, 1e-6, "%s",
                           cases[k].statement);
    cr_expect(expected_of(graph_of("y ~ dpar(0.9, 1) T(2,)"), 0) == INFINITY);
}

Test(expected, closed_forms_match_draws)
{
    static const char *const statements[] = {
        "y ~ dt(3, 2, 5)",
        "y ~ dlnorm(1, 2)",
        "y ~ dgamma(3, 2)",
        "y ~ dweib(1.5, 3)",
        "y ~ dbeta(2, 5)",
        "y ~ dbin(0.3, 7)",
        "y ~ dbetabin(2, 5, 9)",
        "y ~ dnegbin(0.3, 2)",
        "y ~ dpick(0.3, 2, 9)",
        "y ~ dcat(c(1, 2, 5))",
        "y ~ dnormmix(c(1, 5), c(2, 3), c(1, 3))",
        "y[1:3] ~ dmulti(c(1, 2, 5), 9)",
        "y[1:3] ~ ddirch(c(1, 2, 5))",
    };
    Rng rng = rng_stream(1, STREAM_FORWARD, 0, 0);
    for (size_t k = 0; k < G_N_ELEMENTS(statements); k++) {
        const Graph *graph = graph_of(statements[k]);
        const Variable *y = graph_variable(graph, "y");
        g_autofree double *values = g_memdup2(graph->values, graph->slot_count * sizeof(double));
        g_autofree double *scratch = g_new(double, graph->table.scratch_length);
        double want = expected_of(graph, y->length - 1), sum = 0, squares = 0;
        for (int draw = 0; draw < DRAWS; draw++) {
            cr_assert(node_draw(&graph->table, graph->slot_node[y->first], &rng, values, scratch));
            double gap = values[y->first + y->length - 1] - want;
            sum += gap;
            squares += gap * gap;
        }
        cr_expect_lt(fabs(sum), 4.5 * sqrt(squares), "%s", statements[k]);
    }
}
