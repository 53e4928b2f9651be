/* Observed rows of one weight are summed before they are weighted, so that sums of data need not be redone
 * when a variance moves. */
#include "integrate/eliminate.h"

#include "algebra/quadratic.h"
#include "runtime/math/linalg.h"

#include <math.h>

enum { MOST_EXPRESSIONS = 4000000 };

/* Two of a row's slopes, the residual being the last, and the sum of their products. */
typedef struct {
    size_t j, k;
    Expr sum;
} CrossProduct;

/* `places` has, for each pair, 1 + its place in `products`, or 0. */
static void add_products(const Quadratic *q, const LinearRow *row, uint32_t *places, GArray *products)
{
    ExprPool *pool = q->pool;
    for (size_t j = 0; j <= q->n && pool->length < MOST_EXPRESSIONS; j++) {
        Expr a = j < q->n ? row->slopes[j] : row->residual;
        for (size_t k = 0; k <= j && !expr_is(pool, a, 0); k++) {
            Expr b = k < j ? row->slopes[k] : a;
            uint32_t *place = &places[linalg_packed(j) + k];
            if (expr_is(pool, b, 0))
                continue;
            if (*place == 0)
                *place = g_array_append_vals(products, &(CrossProduct){j, k, NUM(0)}, 1)->len;
            Expr *sum = &g_array_index(products, CrossProduct, *place - 1).sum;
            *sum = ADD(*sum, MUL(a, b));
        }
    }
}

static void sum_observed(Quadratic *q, const Residual *residuals, size_t count, const LinearRow *rows)
{
    bool *summed = ARENA_NEW(q->arena, bool, count);
    uint32_t *places = ARENA_NEW(q->arena, uint32_t, linalg_packed(q->n + 1));
    GArray *products = arena_list(q->arena, sizeof(CrossProduct));
    for (size_t first = 0; first < count; first++) {
        Expr weight = residuals[first].row.weight;
        bool begins = residuals[first].observed && !summed[first];
        for (size_t r = first; begins && r < count; r++) {
            if (residuals[r].observed && residuals[r].row.weight == weight) {
                add_products(q, &rows[r], places, products);
                summed[r] = true;
            }
        }
        for (guint k = 0; k < products->len; k++) {
            CrossProduct product = g_array_index(products, CrossProduct, k);
            quadratic_add_sum(q, product.j, product.k, weight, product.sum);
            places[linalg_packed(product.j) + product.k] = 0;
        }
        g_array_set_size(products, 0);
    }
}

Expr eliminate_linear(ExprPool *pool, const Residual *residuals, size_t count, const Expr *unknowns,
                      const Expr *anchors, size_t width)
{
    Arena *arena = arena_new();
    Quadratic q = quadratic_new(arena, pool, width, width);
    q.most_expressions = MOST_EXPRESSIONS;
    Expr *values = ARENA_NEW(arena, Expr, count), *slopes = ARENA_NEW(arena, Expr, count * width);
    for (size_t r = 0; r < count; r++)
        values[r] = residuals[r].row.residual;
    algebra_derivatives(pool, values, count, unknowns, width, slopes);
    algebra_substitute(pool, values, count, unknowns, anchors, width);
    LinearRow *rows = ARENA_NEW(arena, LinearRow, count);
    for (size_t r = 0; r < count; r++) {
        rows[r] = (LinearRow){residuals[r].row.weight, values[r], slopes + r * width};
        q.log_weights = ADD(q.log_weights, formula_log(pool, rows[r].weight));
        if (!residuals[r].observed)
            g_array_append_val(q.rows, rows[r]);
    }
    sum_observed(&q, residuals, count, rows);
    quadratic_integrate(&q, NULL);
    Expr constant = NUM(-((double)count - (double)width) * log(2 * M_PI) / 2),
         integral = ADD(quadratic_log(&q), constant);
    arena_free(arena);
    return pool->length < MOST_EXPRESSIONS ? integral : EXPR_NONE;
}
