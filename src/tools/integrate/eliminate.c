/* With d the unknowns less their anchors, the weighted squares are Q(d) = c + 2 g'd + d'A d, and the
 * integral is exp(-Q(peak) / 2) / sqrt(det A) times constants. Observed rows of one weight are summed before
 * they are weighted, so that sums of data need not be redone when a variance moves. The other rows are
 * evaluated at the peak, which cancels nothing however small their variance. Zeros fold away as they are
 * written, so a sparse A stays cheap. */
#include "tools/integrate/eliminate.h"

#include <float.h>
#include <math.h>

enum {
    MOST_PIVOTS_MULTIPLIED = 4, /* a product of more might overflow */
    MOST_EXPRESSIONS = 4000000,
};

typedef struct {
    ExprPool *pool;
    Arena *arena;
    const Residual *residuals;
    size_t count, width;
    Expr *rows; /* for each residual: its slopes, then its value at the anchors */
} System;

/* A lower triangle over the unknowns and then the constant 1. */
static Expr *new_triangle(const System *system)
{
    size_t length = (system->width + 1) * (system->width + 2) / 2;
    Expr *triangle = ARENA_NEW(system->arena, Expr, length), zero = expr_const(system->pool, 0);
    for (size_t k = 0; k < length; k++)
        triangle[k] = zero;
    return triangle;
}

static Expr *entry(Expr *triangle, size_t i, size_t j)
{
    return &triangle[i * (i + 1) / 2 + j];
}

static void write_rows(System *system, const Expr *unknowns, const Expr *anchors)
{
    size_t width = system->width;
    Expr *values = ARENA_NEW(system->arena, Expr, system->count);
    Expr *slopes = ARENA_NEW(system->arena, Expr, system->count * width);
    for (size_t r = 0; r < system->count; r++)
        values[r] = system->residuals[r].row.residual;
    algebra_derivatives(system->pool, values, system->count, unknowns, width, slopes);
    algebra_substitute(system->pool, values, system->count, unknowns, anchors, width);
    system->rows = ARENA_NEW(system->arena, Expr, system->count * (width + 1));
    for (size_t r = 0; r < system->count; r++)
        for (size_t j = 0; j <= width; j++)
            system->rows[r * (width + 1) + j] = j < width ? slopes[r * width + j] : values[r];
}

/* Adds weight * row * row' to the triangle, and lists the entries that cease to be 0. */
static void add_square(const System *system, size_t r, Expr weight, Expr *triangle, GArray *filled)
{
    ExprPool *pool = system->pool;
    const Expr *row = system->rows + r * (system->width + 1);
    for (size_t i = 0; i <= system->width && pool->length < MOST_EXPRESSIONS; i++) {
        for (size_t j = 0; j <= i && !expr_is(pool, row[i], 0); j++) {
            if (expr_is(pool, row[j], 0))
                continue;
            Expr *sum = entry(triangle, i, j);
            if (filled && expr_is(pool, *sum, 0))
                g_array_append_vals(filled, &(size_t){(size_t)(sum - triangle)}, 1);
            *sum = ADD(*sum, MUL(MUL(weight, row[i]), row[j]));
        }
    }
}

static Expr *sum_observed(const System *system)
{
    ExprPool *pool = system->pool;
    Expr *total = new_triangle(system), *group = new_triangle(system);
    bool *summed = ARENA_NEW(system->arena, bool, system->count);
    GArray *filled = arena_list(system->arena, sizeof(size_t));
    for (size_t first = 0; first < system->count; first++) {
        if (summed[first] || !system->residuals[first].observed)
            continue;
        Expr weight = system->residuals[first].row.weight;
        for (size_t r = first; r < system->count; r++) {
            if (system->residuals[r].observed && system->residuals[r].row.weight == weight) {
                add_square(system, r, NUM(1), group, filled);
                summed[r] = true;
            }
        }
        for (guint k = 0; k < filled->len; k++) {
            size_t at = g_array_index(filled, size_t, k);
            total[at] = ADD(total[at], MUL(weight, group[at]));
            group[at] = NUM(0);
        }
        g_array_set_size(filled, 0);
    }
    return total;
}

/* Eliminates the unknowns in order. Returns log det A, and sets the peak, which ends in a 1. */
static Expr find_peak(const System *system, Expr *triangle, Expr *peak)
{
    ExprPool *pool = system->pool;
    size_t width = system->width;
    Expr log_determinant = NUM(0), product = NUM(1);
    for (size_t k = 0; k < width && pool->length < MOST_EXPRESSIONS; k++) {
        Expr pivot = *entry(triangle, k, k), inverse = DIV(NUM(1), pivot);
        product = MUL(product, pivot);
        if ((k + 1) % MOST_PIVOTS_MULTIPLIED == 0 || k + 1 == width) {
            log_determinant = ADD(log_determinant, LOG(product));
            product = NUM(1);
        }
        for (size_t i = width; i > k; i--) {
            Expr multiplier = MUL(*entry(triangle, i, k), inverse);
            for (size_t j = k + 1; j <= i && !expr_is(pool, multiplier, 0); j++)
                *entry(triangle, i, j) = SUB(*entry(triangle, i, j), MUL(multiplier, *entry(triangle, j, k)));
            *entry(triangle, i, k) = multiplier;
        }
    }
    peak[width] = NUM(1);
    for (size_t k = width; k-- > 0;) {
        Expr sum = NUM(0);
        for (size_t i = width; i > k; i--)
            sum = ADD(sum, MUL(*entry(triangle, i, k), peak[i]));
        peak[k] = NEG(sum);
    }
    return log_determinant;
}

static Expr squares_at(const System *system, Expr *observed, const Expr *peak)
{
    ExprPool *pool = system->pool;
    /* The sums cancel where the anchors fit badly, as they do under a huge multiplier. What rounding could
     * cost is added, so that such a point cannot pass for a good fit. */
    Expr squares = NUM(0), safety = NUM(system->width > 0 ? 1 + 256 * DBL_EPSILON : 1);
    for (size_t j = 0; j <= system->width; j++) {
        Expr own = MUL(MUL(safety, *entry(observed, j, j)), peak[j]), across = NUM(0);
        for (size_t i = j + 1; i <= system->width; i++)
            across = ADD(across, MUL(*entry(observed, i, j), peak[i]));
        squares = ADD(squares, MUL(peak[j], ADD(own, MUL(NUM(2), across))));
    }
    for (size_t r = 0; r < system->count; r++) {
        if (system->residuals[r].observed)
            continue;
        Expr residual = NUM(0);
        for (size_t j = 0; j <= system->width; j++)
            residual = ADD(residual, MUL(system->rows[r * (system->width + 1) + j], peak[j]));
        squares = ADD(squares, MUL(system->residuals[r].row.weight, SQUARE(residual)));
    }
    return squares;
}

Expr eliminate_linear(ExprPool *pool, const Residual *residuals, size_t count, const Expr *unknowns,
                      const Expr *anchors, size_t width)
{
    System system = {pool, arena_new(), residuals, count, width, NULL};
    write_rows(&system, unknowns, anchors);
    Expr *observed = sum_observed(&system), *peak = ARENA_NEW(system.arena, Expr, width + 1);
    Expr *all = arena_copy(system.arena, observed, (width + 1) * (width + 2) / 2, sizeof(Expr));
    Expr twice = NUM(-((double)count - (double)width) * log(2 * M_PI));
    for (size_t r = 0; r < count; r++) {
        twice = ADD(twice, formula_log(pool, residuals[r].row.weight));
        if (!residuals[r].observed)
            add_square(&system, r, residuals[r].row.weight, all, NULL);
    }
    twice = SUB(twice, find_peak(&system, all, peak));
    twice = SUB(twice, squares_at(&system, observed, peak));
    arena_free(system.arena);
    return pool->length < MOST_EXPRESSIONS ? HALF(twice) : EXPR_NONE;
}
