#include "runtime/math/func/function.h"
#include "tests/support/kernels.h"
#include "tests/support/model.h"

#include <criterion/criterion.h>
#include <float.h>
#include <math.h>
#include <string.h>

typedef struct {
    const char *expression;
    double expected[9];
    uint32_t length;
} Example;

#define INPUTS                                                                                               \
    "a <- 0.3; b <- 2; k <- 2; v <- c(3, 1, 2, 1); w <- c(1, -1)\n"                                          \
    "S <- structure(c(2, 1, 1, 3), .Dim = c(2, 2)); M <- structure(1:6, .Dim = c(2, 3))\n"

#define PRIORS                                                                                               \
    "a ~ dnorm(0, 1); b ~ dnorm(0, 1); k ~ dpois(1); S[1:2, 1:2] ~ dinvwish(unit, 3)\n"                      \
    "for (i in 1:4) { v[i] ~ dnorm(0, 1) }\n"                                                                \
    "for (i in 1:2) { w[i] ~ dnorm(0, 1); for (j in 1:3) { M[i, j] ~ dnorm(0, 1) } }\n"                      \
    "unit[1, 1:2] <- c(1, 0); unit[2, 1:2] <- c(0, 1)\n"

/* The values that are not plain to see are R's. */
static const Example examples[] = {
    {"c(a || 0, 0 || 0 * a, a && b, a && 0, !a, !(a - a))", {1, 0, 1, 0, 0, 1}, 6},
    {"c(a < b, b <= 2, a > b, b >= 2, a == b, a != b)", {1, 1, 0, 1, 0, 1}, 6},
    {"c(a + b, a - b, a * b, a / b, -a^2, b^-1, b ** 3, b^a)",
     {2.3, -1.7, 0.6, 0.15, -0.09, 0.5, 8, 1.23114441334492},
     8},
    {"c(pow(b, -2), pow(b, 0.5), pow(b, -0.5), pow(b, 1), pow(-b, -3))",
     {0.25, M_SQRT2, M_SQRT1_2, 2, -0.125},
     5},
    {"c((b - 2) * log(b - 2), (b - 2) * (1 / (b - 2)), prod(b - 2, log(-a)))", {0, 0, 0}, 3},
    {"c(abs(-a), sqrt(b), exp(a), log(b), expm1(a), log1p(a))",
     {0.3, M_SQRT2, 1.349858807576, M_LN2, 0.349858807576003, 0.262364264467491},
     6},
    {"c(logit(a), ilogit(a), probit(a), phi(a), cloglog(a), icloglog(a))",
     {-0.847297860387204, 0.574442516811659, -0.524400512708041, 0.617911422188953, -1.03093043315872,
      0.740723134009172},
     6},
    {"c(loggam(a), logfact(b + 2), gammap(b, a))",
     {1.09579799481808, 3.17805383034795, 0.0369363131137668},
     3},
    {"c(sin(a), cos(a), tan(a), sinh(a), cosh(a), tanh(a))",
     {0.29552020666134, 0.955336489125606, 0.309336249609623, 0.304520293447143, 1.04533851412886,
      0.291312612451591},
     6},
    {"c(arcsin(sin(a)), arccos(cos(a)), arctan(tan(a)), arcsinh(sinh(a)), arccosh(cosh(a)), "
     "arctanh(tanh(a)), asin(sin(a)))",
     {0.3, 0.3, 0.3, 0.3, 0.3, 0.3, 0.3},
     7},
    {"c(step(b - 2), step(-a), equals(b, 2), ifelse(a > 1, log(-a), b))", {1, 0, 1, 2}, 4},
    {"c(round(b + 0.5), round(-b - 0.5), trunc(-b - a), trunc(b + a), floor(-a), ceiling(a))",
     {3, -2, -2, 2, -1, 1},
     6},
    {"c(dround(a / 7, 3), dsum(a, b, 1), dinterval(b, c(1, 2, 3)))", {0.043, 3.3, 1}, 3},
    {"c(pmin(v, b), pmax(v, b))", {2, 1, 2, 1, 3, 2, 2, 2}, 8},
    {"ifelse(v > 1, v, -b)", {3, -2, 2, -2}, 4},
    {"c(sum(v, b), prod(v), min(v, b), max(v), mean(v), sd(v), median(v), median(v[1:3]), min(a, b))",
     {9, 6, 1, 3, 1.75, 0.957427107756338, 1.5, 2, 0.3},
     9},
    {"c(sum(v[3:2]), prod(v[3:2]), inprod(v, v), inprod(S, S))", {0, 1, 15, 15}, 4},
    {"c(ranked(v, 3), ranked(v, k), rank(v, 2), rank(v, k + 1))", {2, 1, 2, 3}, 4},
    {"c(sort(v), order(v))", {1, 1, 2, 3, 2, 4, 3, 1}, 8},
    {"rank(v)", {4, 1, 3, 2}, 4},
    {"a * c(min.bound(c(1, 4), c(2, 1), c(1, 1), c(1, 4)), max.bound(c(1, 4), c(2, 1), c(1, 1), c(1, 4)))",
     {-0.15, 0.15},
     2},
    {"c(interp.lin(a, c(0, 1), w), interp.lin(b, c(0, 1), w), interp.lin(-a, c(0, 1), w))", {0.4, -1, 1}, 3},
    {"c(length(v), length(M[1, ]), length(c(v, b)), dim(M), dim(t(M)), dim(b))", {4, 3, 5, 2, 3, 3, 2, 1}, 8},
    {"c(nrow(M), ncol(M))", {2, 3}, 2},
    {"c(rep(w, 2), rep(w, c(1, 3)))", {1, -1, 1, -1, 1, -1, -1, -1}, 8},
    {"cbind(w, S)", {1, -1, 2, 1, 1, 3}, 6},
    {"t(M)", {1, 3, 5, 2, 4, 6}, 6},
    {"S %*% M", {4, 7, 10, 15, 16, 23}, 6},
    {"c(w %*% M, S %*% w, w %*% w, w %*% S %*% w, t(w) %*% w)", {-1, -1, -1, 1, -2, 2, 3, 2}, 8},
    {"w %*% t(v[1:3])", {3, -3, 1, -1, 2, -2}, 6},
    {"c(inverse(S), logdet(S), eigen.vals(S), inverse(b))",
     {0.6, -0.2, -0.2, 0.4, 1.6094379124341, 1.38196601125011, 3.61803398874989, 0.5},
     8},
    {"c(v[c(3, 1)], M[2, 2:3], M[, 3], v[k], M[k, k + 1])", {2, 3, 4, 6, 5, 6, 1, 6}, 8},
    {"c(M[k, ], v[c(k + 1, k - 1)], -1:1)", {2, 4, 6, 2, 3, -1, 0, 1}, 8},
    {"c(dnorm(a, 0, sd = b), pnorm(a, 0, 4), qnorm(a, mean = 1, var = 4), logdensity.gamma(a, b, 1), "
     "ppois(k, b), qbin(a, 0.5, 10))",
     {0.197239665453944, 0.725746882249927, -0.0488010254160816, -1.50397280432594, 0.676676416183063, 4},
     6},
    {"c(logdensity.cat(k, v), logdensity.mnorm(w, c(0, 0), S), dmnorm(w, w, cov = S))",
     {-1.94591014905531, -2.5331581101923, 0.0711762543417177},
     3},
    {"c(logdensity.mnorm(w, c(0, 0), var = S), logdensity.mt(w, c(0, 0), var = S, df = 3))",
     {-3.3425960226264, -3.60007665326666},
     2},
    {"c(twice(a), second(v), twice(w), shifted(by = 1, w))", {0.6, 1, 2, -2, 2.3, 0.3}, 6},
};

static void check_example(const Example *example, const char *setting, const char *data, const char *inits)
{
    g_autofree char *text = g_strdup_printf("twice <- function(x) 2 * x\n second <- function(x) x[2]\n"
                                            "shifted <- function(x, by) x + twice(by) / 2 + a\n%s",
                                            setting);
    g_auto(GStrv) halves = g_strsplit(text, "RESULT", 2);
    g_autofree char *source = g_strconcat(halves[0], "result <- ", example->expression, halves[1], NULL);
    const Model *model =
        test_model((TestModel){.model = source, .data = data, .dialect = DIALECT_JAGS, .prior_only = true});
    const Variable *result = graph_variable(model->graph, "result");
    const double *values = test_values(model, inits) + result->first;
    cr_assert_eq(result->length, example->length, "%s has %u elements", example->expression, result->length);
    for (uint32_t k = 0; k < result->length; k++)
        cr_expect_float_eq(values[k], example->expected[k], 1e-12, "element %u of %s is %.15g in\n%s", k + 1,
                           example->expression, values[k], setting);
}

Test(function, of_constants)
{
    for (size_t k = 0; k < G_N_ELEMENTS(examples); k++) {
        check_example(&examples[k], "model { RESULT }", INPUTS, NULL);
        check_example(&examples[k], "data { RESULT }\n model { }", INPUTS, NULL);
    }
}

Test(function, of_unknowns)
{
    for (size_t k = 0; k < G_N_ELEMENTS(examples); k++)
        check_example(&examples[k], "model {" PRIORS "RESULT }", NULL, INPUTS);
}

Test(function, every_one_has_an_example)
{
    for (FunctionId id = 0; id < FUNCTION_COUNT; id++) {
        const Function *function = function_get(id);
        if (!function->arguments || function->form == FORM_COLUMN)
            continue;
        g_autofree char *call = g_strdup_printf("\\b\\Q%s(\\E", function->name);
        bool found = false;
        for (size_t k = 0; k < G_N_ELEMENTS(examples); k++)
            found |= g_regex_match_simple(call, examples[k].expression, 0, 0);
        cr_expect(found, "no example calls %s", function->name);
        cr_expect_eq(function_find(function->name), id);
    }
}

Test(function, long_reductions_agree_with_their_folded_values)
{
    const char *results =
        "r <- c(sum(x), prod(x), min(x), max(x), mean(x), sd(x), median(x), inprod(x, x), sum(y))\n"
        "for (i in 1:400) { y[i] <- exp(x[i]) / (1 + x[i]^2) }";
    g_autoptr(GString) numbers = g_string_new("x <- c(1");
    for (int k = 1; k < 400; k++)
        g_string_append_printf(numbers, ", %.6f", 1 + sin(k) / 10);
    g_string_append(numbers, ")");
    g_autofree char *fixed = g_strdup_printf("model { %s }", results);
    g_autofree char *free = g_strdup_printf("model { %s; for (i in 1:400) { x[i] ~ dnorm(0, 1) } }", results);
    const Graph *folded =
        test_model((TestModel){.model = fixed, .data = numbers->str, .prior_only = true})->graph;
    const Model *model = test_model((TestModel){.model = free, .prior_only = true});
    const double *values = test_values(model, numbers->str) + test_slot(model->graph, "r");
    for (uint32_t k = 0; k < 9; k++)
        cr_expect_float_eq(values[k], folded->values[test_slot(folded, "r") + k], 1e-10, "result %u", k + 1);
    cr_expect_eq(model->graph->slot_kind[test_slot(model->graph, "y[7]")], SLOT_STORED);
}

/* Each also comes with a minus sign. They lie about the ends of the range of doubles, and of exp's. */
static const double extremes[] = {
    0,  3e-320, DBL_MIN, 1e-200, 1e-17, 3e-15, 4e-15, 1e-9, 0.5, 1 - 0x1p-53, 1,     1 + 0x1p-52, 2,
    19, 38.2,   41,      400,    708.5, 709.7, 709.9, 730,  746, 1e17,        1e200, DBL_MAX,     INFINITY};
enum { EXTREMES = 2 * G_N_ELEMENTS(extremes) + 1 };

static double extreme(size_t k)
{
    return k == EXTREMES - 1 ? NAN : k % 2 ? -extremes[k / 2] : extremes[k / 2];
}

/* A call of the function, with the two unknowns a and b for its first arguments. */
static const char *call_on_unknowns(FunctionId id)
{
    const Function *function = function_get(id);
    static const char *const arguments[] = {"a", "a, b", "a, b, 2"};
    if (function->arguments)
        return arena_printf(test_arena(), "%s(%s)", function->name, arguments[function->least - 1]);
    if (g_ascii_isalpha(*function->name))
        return arena_printf(test_arena(), "dnorm(1, 0, %s = a)", function->name);
    return arena_printf(test_arena(), function->least == 1 ? "%sa" : "a %s b", function->name);
}

/* Below the normal numbers only an absolute error means anything. */
static bool agrees(double found, double due)
{
    return isnan(due) ? isnan(found)
                      : found == due || (isfinite(due) && fabs(found - due) <= 1e-13 * fabs(due) + 1e-322);
}

static void expect_plain_values(const char *call, Engine *engine)
{
    const char *text =
        arena_printf(test_arena(), "model { a ~ dnorm(0, 1); b ~ dnorm(0, 1); r <- %s }", call);
    const Graph *graph =
        test_model((TestModel){.model = text, .dialect = DIALECT_JAGS, .prior_only = true})->graph;
    uint32_t node = test_node(graph, "r");
    const Shape *shape = node_shape(&graph->table, node);
    Slot a = test_slot(graph, "a"), b = test_slot(graph, "b");
    enum { LENGTH = EXTREMES * EXTREMES };
    double as[LENGTH], bs[LENGTH];
    for (size_t l = 0; l < LENGTH; l++) {
        as[l] = extreme(l / EXTREMES);
        bs[l] = extreme(l % EXTREMES);
    }
    Frame *frame = test_frame(LENGTH);
    g_autofree Expr *holes = g_new(Expr, shape->hole_count), *results = g_new(Expr, shape->length);
    for (uint32_t h = 0; h < shape->hole_count; h++)
        holes[h] = test_column(frame, node_row(&graph->table, node)[h] == a ? as : bs);
    expr_instantiate(frame->pool, shape->code, shape->length, holes, results);
    const double *found =
        test_evaluate_with(engine, frame, &results[*shape->roots], 1, runner_native_width());
    g_autofree double *values = g_new0(double, graph->slot_count),
                      *scratch = g_new(double, graph->table.scratch_length);
    for (size_t l = 0; l < LENGTH; l++) {
        values[a] = as[l];
        values[b] = bs[l];
        double due = *node_roots(&graph->table, node, values, scratch);
        if (!agrees(found[l], due)) {
            cr_expect_fail("%s at %g, %g is %.17g, not %.17g", call, as[l], bs[l], found[l], due);
            return;
        }
    }
}

Test(function, keeps_its_digits_and_range_in_lanes)
{
    Engine *engines[] = {NULL, engine_is_installed() ? engine_new(runner_native_width()) : NULL};
    for (FunctionId id = 0; id < FUNCTION_COUNT; id++)
        for (size_t k = 0; k < G_N_ELEMENTS(engines) && function_get(id)->form == FORM_ELEMENTWISE; k++)
            expect_plain_values(call_on_unknowns(id), engines[k]);
    if (engines[1])
        engine_free(engines[1]);
}

/* By the plain path, with a and b moved by so much. */
static double plain_result(const Graph *graph, const double *at, double a_by, double b_by)
{
    g_autofree double *values = g_new0(double, graph->slot_count),
                      *scratch = g_new(double, graph->table.scratch_length);
    values[test_slot(graph, "a")] = at[0] + a_by;
    values[test_slot(graph, "b")] = at[1] + b_by;
    return *node_roots(&graph->table, test_node(graph, "r"), values, scratch);
}

static void expect_slopes(const char *call, const double *at, Engine *engine)
{
    const char *text =
        arena_printf(test_arena(), "model { a ~ dnorm(0, 1); b ~ dnorm(0, 1); r <- a * b + (%s) }", call);
    const Graph *graph =
        test_model((TestModel){.model = text, .dialect = DIALECT_JAGS, .prior_only = true})->graph;
    const Shape *shape = node_shape(&graph->table, test_node(graph, "r"));
    Frame *frame = test_frame(1);
    Expr leaves[] = {test_column(frame, at), test_column(frame, at + 1)};
    g_autofree Expr *results = g_new(Expr, shape->length);
    expr_instantiate(frame->pool, shape->code, shape->length, leaves, results);
    const Expr *slopes = algebra_adjoints(
        frame->arena, frame->pool, &(Adjoint){results[*shape->roots], expr_const(frame->pool, 1)}, 1,
        (Reversal){.moving = depends_new(frame->arena, frame->pool, leaves, 2)});
    const double *found = test_evaluate_with(engine, frame, (Expr[]){slopes[leaves[0]], slopes[leaves[1]]}, 2,
                                             runner_native_width());
    for (int k = 0; k < 2; k++) {
        double a_by = 1e-6 * (k == 0), b_by = 1e-6 * (k == 1);
        double due = (plain_result(graph, at, a_by, b_by) - plain_result(graph, at, -a_by, -b_by)) / 2e-6;
        cr_expect(!isfinite(due) || fabs(found[k] - due) < 1e-4 * (1 + fabs(due)),
                  "%s by argument %d: %g, not %g", call, k + 1, found[k], due);
    }
}

Test(function, has_the_slopes_that_differences_give)
{
    Engine *engine = engine_is_installed() ? engine_new(runner_native_width()) : NULL;
    for (FunctionId id = 0; id < FUNCTION_COUNT; id++) {
        if (function_get(id)->form != FORM_ELEMENTWISE || !call_on_unknowns(id))
            continue;
        expect_slopes(call_on_unknowns(id), (double[]){0.31, 1.73}, NULL);
        expect_slopes(call_on_unknowns(id), (double[]){1.37, 0.41}, engine);
    }
    if (engine)
        engine_free(engine);
}
