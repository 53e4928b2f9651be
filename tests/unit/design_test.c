#include "sample/columns.h"
#include "tests/support/model.h"
#include "tests/support/program.h"

#include <criterion/criterion.h>
#include <math.h>

#define TABLE                                                                                                \
    "id,t,x,sex,site,y\n1,2,1.5,f,a,1\n1,1,1.5,f,a,2\n2,1,2,m,b,3\n2,3,2,m,b,1\n3,1,4,f,c,2\n4,1,3,m,a,5\n"  \
    "5,1,7,f,b,2\n6,1,1,m,c,3\n7,1,9,m,c,4\n8,1,5,f,a,4\n9,1,6,f,b,4\n"

static const char *model_with(const char *data)
{
    return arena_printf(test_arena(),
                        "data { %s }\nmodel { for (r in 1:nrow(X)) { z[r] ~ dnorm(inprod(X[r, ], b), 1) }\n"
                        "  for (m in 1:ncol(X)) { b[m] ~ dnorm(0, 1) } }",
                        data);
}

static const Graph *graph_with(const char *data)
{
    return test_model((TestModel){model_with(data), TABLE, .prior_only = true})->graph;
}

static const char *labels_of(const Graph *graph, const char *name, uint32_t d)
{
    const Variable *variable = graph_variable(graph, name);
    const char *list = "";
    for (uint32_t k = 0; variable->labels[d] && k < variable->dims[d]; k++)
        list = arena_printf(test_arena(), "%s%s%s", list, k ? " " : "", variable->labels[d][k]);
    return list;
}

/* The names and the third row are those of R's model.matrix, less its intercept. */
Test(design, terms_are_coded_as_in_r)
{
    const struct {
        const char *terms, *labels;
        double third[6];
    } cases[] = {
        {"x + sex", "x sexm", {2, 1}},
        {"sex * site", "sexm siteb sitec sexm:siteb sexm:sitec", {1, 1, 0, 1, 0}},
        {"x:site + t", "t x:sitea x:siteb x:sitec", {1, 0, 2, 0}},
        {"x + x:site + x", "x x:siteb x:sitec", {2, 2, 0}},
        {"(x + t) * sex", "x t sexm x:sexm t:sexm", {2, 1, 1, 2, 1}},
        {"factor(t) + I(x^2) + log(x)", "factor(t)2 factor(t)3 I(x^2) log(x)", {0, 0, 4, M_LN2}},
    };
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        const Graph *graph = graph_with(arena_printf(test_arena(), "X <- design(%s)", cases[k].terms));
        const Variable *matrix = graph_variable(graph, "X");
        cr_expect_str_eq(labels_of(graph, "b", 0), cases[k].labels);
        for (uint32_t c = 0; c < matrix->dims[1]; c++)
            cr_expect_float_eq(graph->values[matrix->first + 2 + c * matrix->dims[0]], cases[k].third[c],
                               1e-15, "%s", cases[k].terms);
    }
}

Test(design, coefficients_are_labelled_however_they_meet_the_columns)
{
    const char *const means[] = {"inprod(X[i, ], b[])",
                                 "sum(b * X[i, 1:2])",
                                 "X[i, ] %*% b",
                                 "inprod(X[i, ] - colMeans(X), b)",
                                 "all[i]",
                                 "sum(part[i, ])"};
    for (size_t k = 0; k < G_N_ELEMENTS(means); k++) {
        const char *model =
            arena_printf(test_arena(),
                         "data { X <- per(id, design(x + sex)) }\nmodel { for (i in 1:9) { z[i] ~ dnorm(%s, "
                         "1) }\n for (m in 1:2) { b[m] ~ dnorm(0, 1) }\n%s }",
                         means[k],
                         k == 4   ? "all <- X %*% b"
                         : k == 5 ? "for (i in 1:9) { for (j in 1:2) { part[i, j] <- X[i, j] * b[j] } }"
                                  : "");
        cr_expect_str_eq(labels_of(test_model((TestModel){model, TABLE, .prior_only = true})->graph, "b", 0),
                         "x sexm", "%s", means[k]);
    }
}

Test(design, the_column_functions_give_their_values)
{
    const Graph *graph =
        graph_with("X <- design(first_visit(id, t) + last_visit(id, t)); s <- distinct(y); g <- match(y, s)\n"
                   "m <- colMeans(cbind(x, y)); p <- partial.sd(cbind(x, y))");
    const struct {
        const char *name;
        double value;
    } cells[] = {{"X[1,1]", 0}, {"X[2,1]", 1}, {"X[1,2]", 1}, {"X[3,2]", 0},
                 {"X[5,2]", 1}, {"s[5]", 5},   {"g[6]", 5},   {"m[1]", 42.0 / 11}};
    for (size_t k = 0; k < G_N_ELEMENTS(cells); k++)
        cr_expect_float_eq(graph->values[test_slot(graph, cells[k].name)], cells[k].value, 1e-14, "%s",
                           cells[k].name);
    double xx = 229.5 - 42.0 * 42 / 11, xy = 132.5 - 42.0 * 31 / 11, yy = 105 - 31.0 * 31 / 11;
    cr_expect_float_eq(graph->values[test_slot(graph, "p[1]")], sqrt((xx - xy * xy / yy) / 10), 1e-12);
}

Test(design, a_fault_names_its_column_and_row)
{
    const char *const cases[][4] = {
        {"X <- per(id, design(x + t))", TABLE, "t varies within id 1", "data:3: note: t[2] is 1"},
        {"X <- design(x + site)", TABLE "10,1,3,f,,2\n", "site is missing", "data:13:"},
        {"X <- per(id, design(x))", TABLE "9,2,,f,b,2\n10,1,,f,b,2\n", "x is missing", "data:14:"},
        {"X <- design(x)", TABLE "10,1,high,f,b,2\n", "data:13:", "write factor(x)"},
        {"X <- design(sex)", TABLE "10,1,3,F,b,2\n", "data:13:", "may or may not mean"},
        {"X <- design(x + I(t > 0))", TABLE, "I(t > 0) is the same in every row", ""},
        {"X <- design(x + t + sex + I(2 * x - t))", TABLE, "I(2 * x - t) is collinear with x, t:", ""},
        {"X <- design(x^2)", TABLE, "write I(x^2)", ""},
        {"X <- design(x); ok <- stopifnot(y <= 4)", TABLE, "needs y <= 4", "data:7: note: y[6] is 5"},
    };
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        const char *messages = NULL;
        cr_expect_null(
            test_compile((TestModel){model_with(cases[k][0]), cases[k][1], .prior_only = true}, &messages),
            "%s", cases[k][0]);
        expect_contains(messages, cases[k][2]);
        expect_contains(messages, cases[k][3]);
    }
}

Test(design, new_rows_keep_the_fitted_levels_and_means)
{
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "data.csv", TABLE);
    desk_write(desk, "model.bcp",
               "data { X <- design(x + site); centre <- colMeans(X) }\n"
               "model { for (r in 1:length(y)) { y[r] ~ dnorm(inprod(X[r, ] - centre, b), 1) }\n"
               "  for (m in 1:ncol(X)) { b[m] ~ dnorm(m, sd = 1e-6) } }\n");
    desk_run(desk, 0, DESK_FIT "--out run --prior 'b[\"sitec\"] ~ dnorm(10, sd = 1e-6)'");
    desk_write(desk, "new.csv", "x,site\n100,c\n");
    const char *table = desk_run(desk, 0, "predict run --data new.csv --format csv").out;
    cr_expect_float_eq(csv_number(table, "1", 4), 100 - 42.0 / 11 - 2 * 4.0 / 11 + 10 * 8.0 / 11, 1e-3, "%s",
                       table);
    desk_write(desk, "new.csv", "x,site\n1,d\n");
    expect_contains(desk_run(desk, 1, "predict run --data new.csv").err,
                    "the level 'd', which the fitted data lack");
}
