#include "runtime/update/transform.h"

#include "runtime/math/linalg.h"

#include <float.h>
#include <math.h>

/* A value that a user put on an end is taken to be just inside it. */
static double gap(double distance, double end)
{
    return fmax(distance, fmax(4 * DBL_EPSILON * fabs(end), distance > 0 ? DBL_MIN : 1e-20));
}

double range_to_free(Range range, double x)
{
    bool below = isfinite(range.lower), above = isfinite(range.upper);
    if (!below && !above)
        return x;
    return log((below ? gap(x - range.lower, range.lower) : 1) /
               (above ? gap(range.upper - x, range.upper) : 1));
}

double range_from_free(Range range, double z)
{
    bool below = isfinite(range.lower), above = isfinite(range.upper);
    double x = z;
    if (below && above) {
        double part = (range.upper - range.lower) / (1 + exp(fabs(z)));
        x = z < 0 ? range.lower + part : range.upper - part;
    } else if (below || above) {
        x = below ? range.lower + exp(z) : range.upper - exp(-z);
    }
    return x - range.lower >= DBL_MIN && range.upper - x >= DBL_MIN ? x : NAN;
}

double range_stretch(Range range, double x)
{
    bool below = isfinite(range.lower), above = isfinite(range.upper);
    double stretch =
        (below ? gap(x - range.lower, range.lower) : 1) * (above ? gap(range.upper - x, range.upper) : 1);
    return below && above ? stretch / (range.upper - range.lower) : stretch;
}

double range_stretch_slope(Range range, double x)
{
    bool below = isfinite(range.lower), above = isfinite(range.upper);
    return below && above ? (range.upper + range.lower - 2 * x) / (range.upper - range.lower)
                          : (double)below - above;
}

/* As `gap`, or no step could leave an end. */
static Expr off_end(ExprPool *pool, Expr distance, Expr end, double inwards)
{
    Expr least = ADD(MUL(NUM(1e-12), expr_unary(pool, OP_ABS, end)), NUM(1e-20));
    return SELECT(distance, distance, MUL(NUM(inwards), least));
}

Expr range_step(ExprPool *pool, Expr lower, Expr upper, Expr x, Expr step, Expr *log_ratio)
{
    if (lower == EXPR_NONE && upper == EXPR_NONE)
        return ADD(x, step);
    Expr moved = 0, inside = NUM(1);
    *log_ratio = step;
    if (lower == EXPR_NONE || upper == EXPR_NONE) {
        Expr end = lower == EXPR_NONE ? upper : lower;
        moved = ADD(end, MUL(off_end(pool, SUB(x, end), end, lower == EXPR_NONE ? -1 : 1), EXP(step)));
    } else {
        Expr below = MUL(off_end(pool, SUB(x, lower), lower, 1), EXP(step));
        Expr shrink = DIV(SUB(upper, lower), ADD(below, off_end(pool, SUB(upper, x), upper, 1)));
        moved = ADD(lower, MUL(below, shrink));
        *log_ratio = ADD(step, MUL(NUM(2), LOG(shrink)));
    }
    if (lower != EXPR_NONE)
        inside = LT(NUM(DBL_MIN), SUB(moved, lower));
    if (upper != EXPR_NONE)
        inside = expr_binary(pool, OP_AND, inside, LT(NUM(DBL_MIN), SUB(upper, moved)));
    *log_ratio = SELECT(inside, *log_ratio, NUM(-INFINITY));
    return SELECT(inside, moved, x);
}

uint32_t transform_dimension(const Transform *transform)
{
    switch (transform->kind) {
    case TRANSFORM_SIMPLEX:
    case TRANSFORM_PARTITION: return transform->size - 1;
    case TRANSFORM_COVARIANCE:
    case TRANSFORM_PRECISION: return (uint32_t)linalg_packed(transform->size);
    case TRANSFORM_CORRELATION: return (uint32_t)linalg_packed(transform->size - 1);
    default: return 1;
    }
}

uint32_t transform_slot_count(const Transform *transform)
{
    return transform->kind >= TRANSFORM_COVARIANCE ? transform->size * transform->size : transform->size;
}

static double read_simplex(const Transform *transform, const double *values, double *z)
{
    size_t last = transform->size - 1;
    double log_last = log(values[transform->slots[last]]), jacobian = log_last;
    for (size_t k = 0; k < last; k++) {
        z[k] = log(values[transform->slots[k]]) - log_last;
        jacobian += z[k] + log_last;
    }
    return jacobian;
}

static double write_simplex(const Transform *transform, const double *z, double *values)
{
    size_t last = transform->size - 1;
    double greatest = 0, total = 0, jacobian = 0;
    for (size_t k = 0; k < last; k++)
        greatest = fmax(greatest, z[k]);
    for (size_t k = 0; k <= last; k++)
        total += values[transform->slots[k]] = exp((k < last ? z[k] : 0) - greatest);
    for (size_t k = 0; k <= last; k++) {
        double share = values[transform->slots[k]] /= total;
        jacobian += share >= DBL_MIN ? log(share) : -INFINITY;
    }
    return jacobian;
}

static double read_partition(const Transform *transform, const double *values, double *z)
{
    double total = 0, jacobian = 0;
    for (size_t k = 0; k + 1 < transform->size; k++) {
        total += values[transform->slots[k]];
        z[k] = range_to_free((Range){0, 1}, total);
        jacobian += log(range_stretch((Range){0, 1}, total));
    }
    return jacobian;
}

static double write_partition(const Transform *transform, const double *z, double *values)
{
    double before = 0, jacobian = 0;
    for (size_t k = 0; k < transform->size; k++) {
        bool last = k + 1 == transform->size;
        double total = last ? 1 : range_from_free((Range){0, 1}, z[k]);
        values[transform->slots[k]] = total - before;
        jacobian += !(total > before) ? -INFINITY : last ? 0 : log(range_stretch((Range){0, 1}, total));
        before = total;
    }
    return jacobian;
}

double transform_jacobian_power(const Transform *transform)
{
    return (transform->size + 1.0) * (transform->kind == TRANSFORM_PRECISION ? -1 : 1);
}

static double read_matrix(const Transform *transform, const double *values, double *z, double *root)
{
    size_t n = transform->size;
    double *matrix = transform->kind == TRANSFORM_PRECISION ? root + n * n : root, jacobian = 0;
    for (size_t k = 0; k < n * n; k++)
        matrix[k] = values[transform->slots[k]];
    if (transform->kind == TRANSFORM_PRECISION)
        linalg_inverse(root, matrix, n);
    if (!linalg_cholesky(root, n))
        return NAN;
    for (size_t i = 0; i < n; i++) {
        double diagonal = root[i + n * i], variance = diagonal * diagonal, stretch = 1;
        double *scale = transform->kind != TRANSFORM_CORRELATION ? z++ : &(double){0};
        bool plain = transform->plain_factor && transform->kind != TRANSFORM_CORRELATION;
        for (size_t j = 0; j < i; j++) {
            double entry = root[i + n * j], ratio = entry / diagonal, slope = sqrt(1 + ratio * ratio);
            *z++ = plain ? entry : copysign(log(fabs(ratio) + slope), ratio);
            variance += entry * entry;
            stretch *= slope;
        }
        *scale = plain ? diagonal : log(variance) / 2;
        jacobian += transform_jacobian_power(transform) * log(diagonal) + (i > 0 ? log(stretch) : 0);
    }
    return jacobian;
}

/* Keeps half the digits of what is computed from a singular matrix. */
static const double RIDGE = 1e-7;

/* Sets row i of the factor from that row's coordinates. Returns its share of the log Jacobian. */
static double write_row(const Transform *transform, const double *z, size_t i, double *row)
{
    size_t n = transform->size;
    double scale = transform->kind == TRANSFORM_CORRELATION ? 0 : *z++, squares = 1, stretch = 1;
    if (transform->plain_factor && transform->kind != TRANSFORM_CORRELATION) {
        for (size_t j = 0; j <= i; j++)
            row[n * j] = j < i ? z[j] : scale;
        return 0;
    }
    for (size_t j = 0; j < i; j++) {
        double up = exp(z[j]) / 2, down = 0.25 / up;
        row[n * j] = up - down;
        squares += row[n * j] * row[n * j];
        stretch *= up + down;
    }
    scale -= i > 0 ? log(squares) / 2 : 0;
    row[n * i] = exp(scale);
    for (size_t j = 0; j < i; j++)
        row[n * j] *= row[n * i];
    return fabs(scale) < 300 && stretch < INFINITY
               ? transform_jacobian_power(transform) * scale + (i > 0 ? log(stretch) : 0)
               : -INFINITY;
}

static double write_matrix(const Transform *transform, const double *z, double *values, double *root)
{
    size_t n = transform->size;
    bool unit = transform->kind == TRANSFORM_CORRELATION;
    double *matrix = root + n * n, jacobian = 0;
    for (size_t i = 0; i < n; z += i++ + !unit) {
        jacobian += write_row(transform, z, i, root + i);
        for (size_t j = 0; j <= i; j++) {
            double product = 0;
            for (size_t k = 0; k <= j; k++)
                product += root[i + n * k] * root[j + n * k];
            matrix[i + n * j] = matrix[j + n * i] = unit && i == j ? 1 : product;
        }
        matrix[i + n * i] *= transform->plain_factor && !unit ? 1 + RIDGE : 1;
    }
    if (transform->kind == TRANSFORM_PRECISION) {
        linalg_inverse(root, matrix, n);
        matrix = root;
    }
    for (size_t k = 0; k < n * n; k++)
        values[transform->slots[k]] = matrix[k];
    return isnan(*matrix) ? -INFINITY : jacobian;
}

static double log_stretch(Range range, double x)
{
    double stretch = range_stretch(range, x);
    return stretch == 1 ? 0 : log(stretch);
}

double transforms_read(const Transform *transforms, size_t count, const double *values, double *z,
                       double *work)
{
    double jacobian = 0;
    for (size_t k = 0; k < count; z += transform_dimension(&transforms[k++])) {
        const Transform *transform = &transforms[k];
        if (transform->kind == TRANSFORM_RANGE) {
            *z = range_to_free(transform->range, values[*transform->slots]);
            jacobian += log_stretch(transform->range, values[*transform->slots]);
        } else {
            jacobian += transform->kind == TRANSFORM_SIMPLEX     ? read_simplex(transform, values, z)
                        : transform->kind == TRANSFORM_PARTITION ? read_partition(transform, values, z)
                                                                 : read_matrix(transform, values, z, work);
        }
    }
    return jacobian;
}

double transforms_write(const Transform *transforms, size_t count, const double *z, double *values,
                        double *work)
{
    double jacobian = 0;
    for (size_t k = 0; k < count; z += transform_dimension(&transforms[k++])) {
        const Transform *transform = &transforms[k];
        if (transform->kind == TRANSFORM_RANGE) {
            double x = values[*transform->slots] = range_from_free(transform->range, *z);
            jacobian += isnan(x) ? -INFINITY : log_stretch(transform->range, x);
        } else {
            jacobian += transform->kind == TRANSFORM_SIMPLEX     ? write_simplex(transform, z, values)
                        : transform->kind == TRANSFORM_PARTITION ? write_partition(transform, z, values)
                                                                 : write_matrix(transform, z, values, work);
        }
    }
    return jacobian;
}

void transforms_save(const Transform *transforms, size_t count, const double *values, double *kept)
{
    for (size_t t = 0; t < count; t++)
        for (uint32_t k = 0, slots = transform_slot_count(&transforms[t]); k < slots; k++)
            *kept++ = values[transforms[t].slots[k]];
}

void transforms_restore(const Transform *transforms, size_t count, const double *kept, double *values)
{
    for (size_t t = 0; t < count; t++)
        for (uint32_t k = 0, slots = transform_slot_count(&transforms[t]); k < slots; k++)
            values[transforms[t].slots[k]] = *kept++;
}
