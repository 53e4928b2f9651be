#include "runtime/update/gaussian.h"

#include <math.h>

typedef struct {
    double root[GAUSSIAN_MOST_UNKNOWNS * GAUSSIAN_MOST_UNKNOWNS]; /* H = L L' */
    double whitened[GAUSSIAN_MOST_UNKNOWNS];                      /* inverse(L) g */
} Factored;

static double precision_at(const double *sums, size_t stride, size_t n, size_t j, size_t k)
{
    return sums[stride * (j < k ? gaussian_precision_sum(n, k, j) : gaussian_precision_sum(n, j, k))];
}

static bool factor(Factored *f, const double *sums, size_t stride, size_t n)
{
    /* A pivot this small beside its diagonal is all rounding error. */
    const double least_pivot = 1e-14;
    for (size_t j = 0; j < n; j++) {
        f->whitened[j] = sums[stride * (GAUSSIAN_GRADIENT + j)];
        for (size_t k = 0; k <= j; k++)
            f->root[j + n * k] = precision_at(sums, stride, n, j, k);
    }
    if (!linalg_cholesky(f->root, n))
        return false;
    for (size_t j = 0; j < n; j++)
        if (!(f->root[j + n * j] * f->root[j + n * j] > least_pivot * precision_at(sums, stride, n, j, j)))
            return false;
    linalg_solve_lower(f->root, n, f->whitened);
    return true;
}

double gaussian_log_integral(const double *sums, size_t n)
{
    Factored f;
    if (!factor(&f, sums, 1, n))
        return NAN;
    double total = sums[GAUSSIAN_VALUE];
    for (size_t j = 0; j < n; j++)
        total += 0.5 * (1 - GAUSSIAN_ROUNDING) * f.whitened[j] * f.whitened[j] - log(f.root[j + n * j]);
    return total;
}

static void draw_singly(Rng *rng, const double *sums, size_t stride, size_t n, double *step)
{
    for (size_t j = 0; j < n; j++) {
        double precision = precision_at(sums, stride, n, j, j),
               gradient = sums[stride * (GAUSSIAN_GRADIENT + j)];
        for (size_t k = 0; k < j; k++)
            gradient -= precision_at(sums, stride, n, j, k) * step[k];
        step[j] = gradient / precision + rng_normal(rng) / sqrt(precision);
        if (!isfinite(step[j]))
            step[j] = 0;
    }
}

void gaussian_draw(Chain *chain, const double *sums, size_t stride, const Slot *slots, size_t n,
                   double relaxation)
{
    Factored f;
    double *step = f.whitened;
    if ((n > 1 || relaxation > 0) && factor(&f, sums, stride, n)) {
        double spread = sqrt(1 - relaxation * relaxation);
        for (size_t j = 0; j < n; j++)
            step[j] = (1 + relaxation) * step[j] + spread * rng_normal(&chain->rng);
        linalg_solve_upper(f.root, n, step);
    } else {
        draw_singly(&chain->rng, sums, stride, n, step);
    }
    for (size_t j = 0; j < n; j++)
        chain->values[slots[j]] += step[j];
}
