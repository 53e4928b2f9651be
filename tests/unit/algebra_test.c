#include "algebra/affine.h"
#include "algebra/interval.h"
#include "graph/support.h"
#include "runtime/exec/evaluate.h"
#include "syntax/parse.h"
#include "syntax/print.h"
#include "syntax/rewrite.h"
#include "tests/support/model.h"

#include <criterion/criterion.h>

static ExprPool *new_pool(void)
{
    return arena_adopt(test_arena(), expr_pool_new(instr_evaluate), (GDestroyNotify)expr_pool_free);
}

/* An affine function's second difference is 0. Among these points every other operation's is not. */
Test(affine, steps_agree_with_second_differences)
{
    const double points[][3] = {{0.3, 0.7, 1.9}, {0, 0, 0.4}, {1.2, 1.2, 2}, {1, 0, 1}, {0, 1, 1}},
                 steps[] = {0.9, 0.2, 0.5};
    for (Op op = OP_ADD; op <= OP_FLOOR; op++) {
        for (unsigned moving = 1; moving < 1U << op_arity(op); moving++) {
            bool straight = true;
            for (size_t p = 0; p < G_N_ELEMENTS(points); p++) {
                double f[3];
                for (int t = 0; t < 3; t++) {
                    double x[3];
                    for (unsigned k = 0; k < 3; k++)
                        x[k] = points[p][k] + (t - 1) * steps[k] * (moving >> k & 1);
                    f[t] = op_apply(op, x[0], x[1], x[2]);
                }
                straight &= !isgreater(fabs(f[0] - 2 * f[1] + f[2]), 1e-12);
            }
            cr_expect_eq(affine_step(op, moving), straight, "%s, moving %u", op_text(op), moving);
        }
    }
}

Test(affine, slopes_of_trees)
{
    static const char *const cases[][2] = {{"a + b * (x - c)", "b"},
                                           {"-(x / s) + 2", "-(1 / s)"},
                                           {"ifelse(g, b * x, 3)", "ifelse(g, b, 0)"},
                                           {"exp(a)", "0"},
                                           {"x * x", NULL},
                                           {"a / x", NULL},
                                           {"ifelse(x, 1, 2)", NULL},
                                           {"m[x]", NULL},
                                           {"x^2", NULL},
                                           {"x < 1", NULL}};
    Arena *arena = test_arena();
    Diags *diags = arena_adopt(arena, diags_new(), (GDestroyNotify)diags_free);
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        const AstExpr *tree = parse_expression(arena, source_from_text(arena, "case", cases[k][0]), diags);
        const AstExpr *slope = affine_tree_slope(arena, tree, rewrite_name(arena, "x"));
        const char *text = slope ? ast_expr_text(arena, slope) : NULL;
        cr_expect_eq(g_strcmp0(text, cases[k][1]), 0, "%s gave %s", cases[k][0], text);
    }
}

static const Interval LEAVES[] = {{.low = -2, .high = 3}, {.low = 0, .high = 4}, {.low = -5, .high = -1}};

static Interval of_leaf(const void *pool, Expr leaf)
{
    return LEAVES[((const ExprPool *)pool)->code[leaf].index];
}

Test(interval, holds_every_value_of_random_expressions)
{
    enum { LENGTH = 9, LEAF_COUNT = G_N_ELEMENTS(LEAVES) };
    Rng rng = rng_stream(1, STREAM_FORWARD, 0, 0);
    unsigned finite = 0;
    for (int trial = 0; trial < 5000; trial++) {
        Instr code[LENGTH] = {0};
        double values[LEAF_COUNT], results[LENGTH];
        for (uint32_t i = 0; i < LENGTH; i++) {
            code[i] = i < LEAF_COUNT ? (Instr){.op = OP_VAR, .index = i}
                                     : (Instr){.op = OP_ADD + (Op)rng_below(&rng, OP_FLOOR - OP_ADD + 1)};
            for (unsigned k = 0; k < op_arity(code[i].op); k++)
                code[i].arg[k] = (uint32_t)rng_below(&rng, i);
            if (i < LEAF_COUNT)
                values[i] = LEAVES[i].low + rng_uniform(&rng) * (LEAVES[i].high - LEAVES[i].low);
        }
        code_run(code, LENGTH, (Slot[]){0, 1, 2}, values, results);
        ExprPool pool = {.code = code, .length = LENGTH};
        for (Expr e = LEAF_COUNT; e < LENGTH && isfinite(results[e]); e++) {
            Interval found = interval_of(&pool, e, of_leaf, &pool);
            cr_assert(found.low <= results[e] && results[e] <= found.high, "%s gave %g, outside %g to %g",
                      op_text(code[e].op), results[e], found.low, found.high);
            finite += isfinite(found.low) && isfinite(found.high);
        }
    }
    cr_expect_gt(finite, 10000);
}

Test(interval, a_support_keeps_the_ends_that_no_unknown_moves)
{
    const Graph *graph = test_graph("model { top ~ dgamma(1, 1) T(, 9); u ~ dunif(1, top); n ~ dpois(3) "
                                    "T(1.5, ); k ~ dbin(0.5, n); y ~ dnorm(u + k, 1) }",
                                    "y <- 1");
    static const struct {
        const char *name;
        Range range;
    } cases[] = {{"top", {0, 9}}, {"u", {1, INFINITY}}, {"n", {2, INFINITY}}, {"k", {0, INFINITY}}};
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        Range range = support_range(graph, test_slot(graph, cases[k].name));
        cr_expect(range.lower == cases[k].range.lower && range.upper == cases[k].range.upper, "%s",
                  cases[k].name);
    }
}

/* On constants the lane form folds to its value. */
Test(transform, the_lane_form_steps_in_the_same_coordinate)
{
    const Range ranges[] = {{-INFINITY, INFINITY}, {1, INFINITY}, {-INFINITY, 3}, {1, 3}};
    const double x = 1.4, step = 0.7;
    ExprPool *pool = new_pool();
    for (const Range *range = ranges; range < ranges + G_N_ELEMENTS(ranges); range++) {
        Expr ratio = NUM(0), moved = range_step(pool, isfinite(range->lower) ? NUM(range->lower) : EXPR_NONE,
                                                isfinite(range->upper) ? NUM(range->upper) : EXPR_NONE,
                                                NUM(x), NUM(step), &ratio);
        double after = pool->code[moved].value;
        cr_expect_float_eq(fabs(range_to_free(*range, after) - range_to_free(*range, x)), step, 1e-12);
        cr_expect_float_eq(pool->code[ratio].value,
                           log(range_stretch(*range, after) / range_stretch(*range, x)), 1e-12);
    }
}
