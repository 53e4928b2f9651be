#include "algebra/quadratic.h"

#include "runtime/update/gaussian.h"

#include <float.h>

/* A product of more pivots than this might overflow. */
enum { MOST_PIVOTS_MULTIPLIED = 4 };

static Expr *zeros(const Quadratic *q, size_t count)
{
    Expr *list = ARENA_NEW(q->arena, Expr, count), zero = expr_const(q->pool, 0);
    for (size_t k = 0; k < count; k++)
        list[k] = zero;
    return list;
}

static Expr *curvature(const Quadratic *q, size_t j, size_t k)
{
    return &q->summed[gaussian_precision_sum(q->n, MAX(j, k), MIN(j, k))];
}

static const LinearRow *row_at(const Quadratic *q, guint r)
{
    return &g_array_index(q->rows, LinearRow, r);
}

Quadratic quadratic_new(Arena *arena, ExprPool *pool, size_t p, size_t n)
{
    Quadratic q = {.arena = arena,
                   .pool = pool,
                   .p = p,
                   .n = n,
                   .most_expressions = UINT32_MAX,
                   .rows = arena_list(arena, sizeof(LinearRow)),
                   .log_weights = NUM(0)};
    q.summed = zeros(&q, gaussian_sum_count(n));
    return q;
}

void quadratic_add_sum(Quadratic *q, size_t j, size_t k, Expr weight, Expr sum)
{
    ExprPool *pool = q->pool;
    if (k == q->n)
        q->summed[GAUSSIAN_VALUE] =
            SUB(q->summed[GAUSSIAN_VALUE], MUL(MUL(NUM(0.5 * (1 + GAUSSIAN_ROUNDING)), weight), sum));
    else if (j == q->n)
        q->summed[GAUSSIAN_GRADIENT + k] = ADD(q->summed[GAUSSIAN_GRADIENT + k], MUL(NEG(weight), sum));
    else
        *curvature(q, j, k) = ADD(*curvature(q, j, k), MUL(weight, sum));
}

static Expr dot(const Quadratic *q, const Expr *a, const Expr *b, size_t count)
{
    ExprPool *pool = q->pool;
    Expr sum = NUM(0);
    for (size_t k = 0; k < count; k++)
        if (!expr_is(pool, a[k], 0))
            sum = ADD(sum, MUL(a[k], b[k]));
    return sum;
}

/* The first p columns of the whole curvature, row by row. */
static void write_precision(Quadratic *q)
{
    ExprPool *pool = q->pool;
    q->precision = zeros(q, q->n * q->p);
    for (size_t j = 0; j < q->n && pool->length < q->most_expressions; j++) {
        Expr *sums = q->precision + j * q->p;
        for (guint r = 0; r < q->rows->len; r++) {
            const LinearRow *row = row_at(q, r);
            for (size_t k = 0; k < MIN(j + 1, q->p) && !expr_is(pool, row->slopes[j], 0); k++)
                if (!expr_is(pool, row->slopes[k], 0))
                    sums[k] = ADD(sums[k], MUL(MUL(row->weight, row->slopes[j]), row->slopes[k]));
        }
        for (size_t k = 0; k < MIN(j + 1, q->p); k++)
            sums[k] = ADD(sums[k], *curvature(q, j, k));
    }
}

/* Returns the pivots, D. */
static Expr *factorise(Quadratic *q)
{
    ExprPool *pool = q->pool;
    q->multipliers = zeros(q, q->p * q->p);
    q->inverse_pivots = zeros(q, q->p);
    Expr *pivots = zeros(q, q->p), *scaled = zeros(q, q->p); /* row j of L D */
    for (size_t j = 0; j < q->p && pool->length < q->most_expressions; j++) {
        size_t first = 0; /* a row of L begins no sooner than that of A */
        while (first < j && expr_is(pool, q->precision[j * q->p + first], 0))
            first++;
        for (size_t k = first; k <= j; k++) {
            scaled[k] = SUB(q->precision[j * q->p + k],
                            dot(q, scaled + first, q->multipliers + k * q->p + first, k - first));
            if (k < j)
                q->multipliers[j * q->p + k] = MUL(scaled[k], q->inverse_pivots[k]);
        }
        pivots[j] = scaled[j];
        q->inverse_pivots[j] = DIV(NUM(1), scaled[j]);
    }
    return pivots;
}

static void solve_upper(const Quadratic *q, Expr *x)
{
    ExprPool *pool = q->pool;
    for (size_t j = q->p; j-- > 0;)
        for (size_t k = q->p - 1; k > j; k--)
            x[j] = SUB(x[j], MUL(q->multipliers[k * q->p + j], x[k]));
}

/* The first p of x become inverse(A) times them. */
static void solve(const Quadratic *q, Expr *x)
{
    ExprPool *pool = q->pool;
    for (size_t j = 0; j < q->p; j++)
        x[j] = SUB(x[j], dot(q, q->multipliers + j * q->p, x, j));
    for (size_t j = 0; j < q->p; j++)
        x[j] = MUL(x[j], q->inverse_pivots[j]);
    solve_upper(q, x);
}

static Expr *curvature_times(const Quadratic *q, const Expr *x)
{
    ExprPool *pool = q->pool;
    Expr *product = zeros(q, q->n);
    for (size_t j = 0; j < q->n; j++)
        for (size_t k = q->n; k-- > 0;)
            product[j] = ADD(product[j], MUL(*curvature(q, j, k), x[k]));
    return product;
}

/* The peak of the first p, with the given ones after it. */
static Expr *find_peak(const Quadratic *q, const Expr *given)
{
    ExprPool *pool = q->pool;
    Expr *peak = zeros(q, q->n);
    for (size_t j = q->p; j < q->n; j++)
        peak[j] = given[j - q->p];
    const Expr *shift = q->n > q->p ? curvature_times(q, peak) : zeros(q, q->p);
    for (size_t j = 0; j < q->p; j++) {
        Expr pull = shift[j];
        for (guint r = 0; r < q->rows->len; r++)
            if (!expr_is(pool, row_at(q, r)->slopes[j], 0))
                pull = ADD(pull,
                           MUL(MUL(row_at(q, r)->weight, row_at(q, r)->slopes[j]), row_at(q, r)->residual));
        peak[j] = SUB(q->summed[GAUSSIAN_GRADIENT + j], pull);
    }
    solve(q, peak);
    return peak;
}

/* A sum that has cancelled to within rounding is 0. A row with a huge weight would magnify what is left. */
static Expr cancelled_sum(const Quadratic *q, Expr a, Expr b)
{
    ExprPool *pool = q->pool;
    Expr sum = ADD(a, b);
    if (expr_is(pool, a, 0) || expr_is(pool, b, 0))
        return sum;
    return SELECT(LT(expr_unary(pool, OP_ABS, sum), MUL(NUM(16 * DBL_EPSILON), expr_unary(pool, OP_ABS, a))),
                  NUM(0), sum);
}

static Expr residual_at(const Quadratic *q, guint r, const Expr *peak)
{
    return cancelled_sum(q, row_at(q, r)->residual, dot(q, row_at(q, r)->slopes, peak, q->p));
}

void quadratic_integrate(Quadratic *q, const Expr *given)
{
    ExprPool *pool = q->pool;
    write_precision(q);
    const Expr *pivots = factorise(q), *peak = q->peak = find_peak(q, given);
    Expr linear = q->summed[GAUSSIAN_VALUE], halved = NEG(q->log_weights);
    for (size_t j = q->n; j-- > 0;) {
        Expr slope = q->summed[GAUSSIAN_GRADIENT + j];
        for (size_t k = q->n - 1; k > j; k--)
            slope = SUB(slope, MUL(*curvature(q, j, k), peak[k]));
        linear = ADD(linear, MUL(peak[j], SUB(slope, MUL(HALF(*curvature(q, j, j)), peak[j]))));
    }
    for (guint r = 0; r < q->rows->len; r++)
        halved = ADD(halved, MUL(row_at(q, r)->weight, SQUARE(residual_at(q, r, peak))));
    q->determinant = NUM(1);
    for (size_t j = 0; j < q->p; j++) {
        if (j > 0 && j % MOST_PIVOTS_MULTIPLIED == 0) {
            halved = ADD(halved, LOG(q->determinant));
            q->determinant = NUM(1);
        }
        q->determinant = MUL(q->determinant, pivots[j]);
    }
    q->log_density = SUB(linear, HALF(halved));
}

/* How the peak moves with the given unknown j. */
static Expr *direction(const Quadratic *q, size_t j)
{
    ExprPool *pool = q->pool;
    Expr *v = zeros(q, q->n);
    for (size_t k = 0; k < q->p; k++)
        v[k] = NEG(q->precision[(q->p + j) * q->p + k]);
    solve(q, v);
    v[q->p + j] = NUM(1);
    return v;
}

Expr *quadratic_totals(const Quadratic *q)
{
    ExprPool *pool = q->pool;
    size_t count = q->n - q->p, rows = q->rows->len;
    Expr *totals = zeros(q, gaussian_sum_count(count)), *gradient = curvature_times(q, q->peak);
    totals[GAUSSIAN_VALUE] = quadratic_log(q);
    for (size_t k = 0; k < q->n; k++)
        gradient[k] = SUB(q->summed[GAUSSIAN_GRADIENT + k], gradient[k]);
    Expr **v = ARENA_NEW(q->arena, Expr *, count), *slopes = zeros(q, count * rows);
    Expr *residuals = zeros(q, rows), *weighted = zeros(q, rows);
    for (guint r = 0; r < rows; r++)
        residuals[r] = residual_at(q, r, q->peak);
    for (size_t j = 0; j < count; j++) {
        v[j] = direction(q, j);
        for (guint r = 0; r < rows; r++) {
            slopes[j * rows + r] =
                cancelled_sum(q, row_at(q, r)->slopes[q->p + j], dot(q, row_at(q, r)->slopes, v[j], q->p));
            weighted[r] = MUL(row_at(q, r)->weight, slopes[j * rows + r]);
        }
        const Expr *bent = curvature_times(q, v[j]);
        totals[GAUSSIAN_GRADIENT + j] = SUB(dot(q, v[j], gradient, q->n), dot(q, weighted, residuals, rows));
        for (size_t k = 0; k <= j; k++)
            totals[gaussian_precision_sum(count, j, k)] =
                ADD(dot(q, bent, v[k], q->n), dot(q, weighted, slopes + k * rows, rows));
    }
    return totals;
}

void quadratic_draw(const Quadratic *q, Expr *normals)
{
    ExprPool *pool = q->pool;
    for (size_t j = 0; j < q->p; j++)
        normals[j] = MUL(normals[j], SQRT(q->inverse_pivots[j]));
    solve_upper(q, normals);
    for (size_t j = 0; j < q->p; j++)
        normals[j] = ADD(q->peak[j], normals[j]);
}

void quadratic_standardise_anchors(const Quadratic *q, Expr *normals)
{
    ExprPool *pool = q->pool;
    for (size_t j = 0; j < q->p; j++) {
        normals[j] = NEG(q->peak[j]);
        for (size_t k = j + 1; k < q->p; k++)
            normals[j] = SUB(normals[j], MUL(q->multipliers[k * q->p + j], q->peak[k]));
        normals[j] = DIV(normals[j], SQRT(q->inverse_pivots[j]));
    }
}
