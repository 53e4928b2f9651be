/* The vector functions, the random columns and symbolic derivatives, each through a kernel. */
#include "runtime/math/special.h"
#include "tests/support/kernels.h"
#include "tests/support/model.h"

#include <criterion/criterion.h>
#include <float.h>
#include <gsl/gsl_sort.h>
#include <gsl/gsl_statistics.h>
#include <math.h>

static const double *apply_in_lanes(Op op, const double *arguments, uint32_t count, unsigned width)
{
    Frame *frame = test_frame(count);
    Expr result = expr_unary(frame->pool, op, test_column(frame, arguments));
    return test_evaluate(frame, &result, 1, width);
}

static const Op elementary[] = {OP_EXP, OP_EXPM1, OP_LOG, OP_LOG1P, OP_TANH};

Test(elementary, is_within_a_few_roundings_of_libm)
{
    enum { COUNT = 30000 };
    g_autofree double *x = g_new(double, COUNT);
    Rng rng = rng_stream(1, STREAM_DATA, 0, 0);
    for (size_t f = 0; f < G_N_ELEMENTS(elementary); f++) {
        Op op = elementary[f];
        for (size_t k = 0; k < COUNT; k++) {
            double size =
                k % 3 ? pow(10, 2.84 - (k % 3 == 1 ? 4 : 20) * rng_uniform(&rng)) : 700 * rng_uniform(&rng);
            x[k] = k % 2 ? size : -size;
            x[k] = op == OP_LOG ? exp(x[k]) : op == OP_LOG1P ? expm1(fmax(x[k], -30)) : x[k];
        }
        for (unsigned width = 2; width <= runner_native_width(); width *= 2) {
            const double *found = apply_in_lanes(op, x, COUNT, width);
            for (size_t k = 0; k < COUNT; k++) {
                double due = op_apply(op, x[k], 0, 0);
                if (!(fabs(found[k] - due) <= 5 * DBL_EPSILON * fabs(due)))
                    cr_assert_fail("%s(%a) is %a, not %a", op_text(op), x[k], found[k], due);
            }
        }
    }
}

Test(elementary, has_the_limits_of_libm)
{
    static const double x[] = {0, 1, -1, -800, 800, -1e300, 1e300, -INFINITY, INFINITY, NAN};
    static const Op ops[] = {OP_EXP, OP_EXPM1, OP_LOG, OP_TANH, OP_ILOGIT, OP_SOFTPLUS, OP_LOG1P, OP_SQRT};
    for (size_t f = 0; f < G_N_ELEMENTS(ops); f++) {
        const double *found = apply_in_lanes(ops[f], x, G_N_ELEMENTS(x), runner_native_width());
        for (size_t k = 0; k < G_N_ELEMENTS(x); k++) {
            double due = op_apply(ops[f], x[k], 0, 0);
            cr_expect(isnan(due)   ? isnan(found[k])
                      : isinf(due) ? found[k] == due
                                   : fabs(found[k] - due) <= 1e-15 * fabs(due),
                      "%s(%g) is %g, not %g", op_text(ops[f]), x[k], found[k], due);
        }
    }
}

/* A normal tail loses what rounding its argument's square does. */
Test(elementary, special_functions_are_near_the_plain_ones)
{
    enum { COUNT = 4000 };
    static const Op ops[] = {OP_PHI, OP_LOG_PHI, OP_LGAMMA, OP_DIGAMMA};
    double x[COUNT] = {1e-300, 1, 2, 1e35, 1e300, INFINITY, NAN};
    Rng rng = rng_stream(1, STREAM_DATA, 0, 0);
    for (size_t k = 7; k < COUNT; k++)
        x[k] = (k % 2 ? 1 : -1) * pow(10, 7 * rng_uniform(&rng) - 4);
    for (size_t f = 0; f < G_N_ELEMENTS(ops); f++) {
        const double *found = apply_in_lanes(ops[f], x, COUNT, runner_native_width());
        for (size_t k = 0; k < COUNT; k++) {
            double due = op_apply(ops[f], x[k], 0, 0);
            double allowed = f < 2 ? (1e-14 + 3e-16 * fmin(x[k] * x[k], 2000)) * fabs(due) + 1e-300
                                   : (x[k] < 0 ? 1e-10 : 2e-14) * (1 + fabs(due));
            if (!(isnan(due) ? isnan(found[k]) : found[k] == due || fabs(found[k] - due) <= allowed))
                cr_assert_fail("%s(%.17g) is %.17g, not %.17g", op_text(ops[f]), x[k], found[k], due);
        }
    }
}

/* An odd number of blocks in the last chunk leaves half of a pair of normals over. */
enum { RANDOM_LANES = 200 * CHUNK_LANES + 3 * LANES, RANDOM_COLUMNS = 4 };

/* Two normal columns, then two uniform ones. */
static const double *random_columns(unsigned width)
{
    Frame *frame = test_frame(RANDOM_LANES);
    Expr columns[RANDOM_COLUMNS];
    for (size_t k = 0; k < RANDOM_COLUMNS; k++)
        columns[k] = k < 2 ? frame_normal(frame) : frame_uniform(frame);
    return test_evaluate(frame, columns, RANDOM_COLUMNS, width);
}

Test(random_columns, have_their_distributions)
{
    const double *columns = random_columns(runner_native_width());
    for (size_t c = 0; c < RANDOM_COLUMNS; c++) {
        g_autofree double *u = g_memdup2(columns + c * RANDOM_LANES, RANDOM_LANES * sizeof *u);
        double distance = 0, far_out = 0;
        gsl_sort(u, 1, RANDOM_LANES);
        for (size_t k = 0; k < RANDOM_LANES; k++) {
            double probability = c < 2 ? special_phi(u[k]) : u[k];
            distance = fmax(distance, fabs(probability - (k + 0.5) / RANDOM_LANES));
            far_out += fabs(probability - 0.5) > 0.499;
        }
        /* Kolmogorov's limit for a chance of 1 in 10000, and a count of the tails that it overlooks. */
        cr_expect_lt(distance * sqrt(RANDOM_LANES), 2.23, "column %zu", c);
        cr_expect_lt(fabs(far_out - 0.002 * RANDOM_LANES), 4 * sqrt(0.002 * RANDOM_LANES), "column %zu", c);
    }
}

Test(random_columns, are_unrelated_across_columns_lanes_blocks_and_chunks)
{
    static const size_t lags[] = {0, 1, 2, 4, LANES, 2 * LANES, CHUNK_LANES};
    const size_t count = RANDOM_LANES - CHUNK_LANES;
    g_autofree double *x =
        g_memdup2(random_columns(runner_native_width()), sizeof *x * RANDOM_COLUMNS * RANDOM_LANES);
    for (int power = 1; power <= 2; power++) {
        for (size_t a = 0; a < RANDOM_COLUMNS; a++)
            for (size_t b = 0; b < RANDOM_COLUMNS; b++)
                for (size_t l = a == b; l < G_N_ELEMENTS(lags); l++)
                    cr_expect_lt(fabs(gsl_stats_correlation(x + a * RANDOM_LANES, 1,
                                                            x + b * RANDOM_LANES + lags[l], 1, count)) *
                                     sqrt(count),
                                 4.5, "columns %zu and %zu, lag %zu, power %d", a, b, lags[l], power);
        for (size_t k = 0; k < (size_t)RANDOM_COLUMNS * RANDOM_LANES; k++)
            x[k] *= x[k];
    }
}

Test(random_columns, are_the_same_at_every_width)
{
    const double *narrow = random_columns(2);
    for (unsigned width = 4; width <= runner_native_width(); width *= 2)
        cr_expect_arr_eq(random_columns(width), narrow, sizeof(double) * RANDOM_COLUMNS * RANDOM_LANES);
}

/* The operation on (x y, x + 2 y), or for a choice, between those. */
static Expr composed(ExprPool *pool, Op op, const Expr *leaves, Expr test)
{
    Expr a = MUL(leaves[0], leaves[1]), b = ADD(leaves[0], MUL(NUM(2), leaves[1]));
    if (op == OP_SELECT)
        return SELECT(test, a, b);
    return op_arity(op) == 1 ? expr_unary(pool, op, a) : expr_binary(pool, op, a, b);
}

Test(derivatives, equal_differences_for_every_smooth_operation)
{
    static const double x[] = {0.3, 1.7, 6, -0.4, 0.8}, y[] = {0.9, 0.2, 3, -1.1, 2.5},
                        tests[] = {1, 0, 1, 0, 0};
    const double nudge = 1e-6;
    for (Op op = OP_ADD; op <= OP_FLOOR; op++) {
        Frame *frame = test_frame(G_N_ELEMENTS(x));
        ExprPool *pool = frame->pool;
        Expr leaves[] = {test_column(frame, x), test_column(frame, y)}, test = test_column(frame, tests),
             slopes[4];
        Expr value = composed(pool, op, leaves, test);
        algebra_derivatives(pool, &value, 1, leaves, 2, slopes);
        bool has_none = (op >= OP_LT && op <= OP_OR) || op == OP_FLOOR || op == OP_DIGAMMA;
        cr_assert_eq(slopes[0] == EXPR_NONE, has_none, "%s", op_text(op));
        if (has_none)
            continue;
        for (size_t k = 0; k < 2; k++) {
            Expr ends[] = {value, value}, moved[] = {ADD(leaves[k], NUM(nudge)), SUB(leaves[k], NUM(nudge))};
            for (size_t side = 0; side < 2; side++)
                algebra_substitute(pool, &ends[side], 1, &leaves[k], &moved[side], 1);
            slopes[2 + k] = DIV(SUB(ends[0], ends[1]), NUM(2 * nudge));
        }
        const double *found = test_evaluate(frame, slopes, 4, runner_native_width()),
                     *due = found + 2 * frame->lanes;
        for (size_t k = 0; k < 2 * frame->lanes; k++)
            cr_expect_leq(fabs(found[k] - due[k]), 1e-7 * (1 + fabs(due[k])), "%s: %g, not %g", op_text(op),
                          found[k], due[k]);
    }
}

Test(derivatives, refuse_a_choice_that_moves)
{
    ExprPool *pool = test_frame(1)->pool;
    Expr x = expr_leaf(pool, OP_VAR, 0), jump = SELECT(LT(x, NUM(1)), x, NUM(3)), slope = 0;
    algebra_derivatives(pool, &jump, 1, &x, 1, &slope);
    cr_expect_eq(slope, EXPR_NONE);
}
