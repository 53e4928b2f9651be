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

/* A pivot this small beside its diagonal is all rounding error. */
static const double LEAST_PIVOT = 1e-14;

/* A conditioned unknown gets a row of the identity, and no gradient. */
static bool factor(Factored *f, const double *sums, size_t stride, size_t n, Conditioned conditioned,
                   double least_pivot)
{
    for (size_t j = 0; j < n; j++) {
        f->whitened[j] = conditioned >> j & 1 ? 0 : sums[stride * (GAUSSIAN_GRADIENT + j)];
        for (size_t k = 0; k <= j; k++)
            f->root[j + n * k] =
                (conditioned >> j | conditioned >> k) & 1 ? j == k : precision_at(sums, stride, n, j, k);
    }
    if (!linalg_cholesky(f->root, n))
        return false;
    for (size_t j = 0; j < n; j++)
        if (!(conditioned >> j & 1) &&
            !(f->root[j + n * j] * f->root[j + n * j] > least_pivot * precision_at(sums, stride, n, j, j)))
            return false;
    linalg_solve_lower(f->root, n, f->whitened);
    return true;
}

Conditioned gaussian_choose_conditioned(const double *sums, size_t n)
{
    /* With a margin, since the sums move after the choice is made. */
    const double least_pivot = 4 * LEAST_PIVOT;
    Factored f;
    if (factor(&f, sums, 1, n, 0, least_pivot))
        return 0;
    Conditioned conditioned = UINT32_MAX >> (GAUSSIAN_MOST_UNKNOWNS - n);
    for (size_t j = 0; j < n; j++)
        if (factor(&f, sums, 1, n, conditioned ^ 1U << j, least_pivot))
            conditioned ^= 1U << j;
    return conditioned;
}

double gaussian_log_integral(const double *sums, size_t n, Conditioned conditioned)
{
    Factored f;
    if (!factor(&f, sums, 1, n, conditioned, LEAST_PIVOT))
        return NAN;
    double total = sums[GAUSSIAN_VALUE];
    for (size_t j = 0; j < n; j++)
        total += 0.5 * (1 - GAUSSIAN_ROUNDING) * f.whitened[j] * f.whitened[j] - log(f.root[j + n * j]);
    return total;
}

/* Draws each of `which` in turn, given the steps so far. */
static void draw_singly(Rng *rng, const double *sums, size_t stride, size_t n, Conditioned which,
                        double *step)
{
    for (size_t j = 0; j < n; j++) {
        if (!(which >> j & 1))
            continue;
        double precision = precision_at(sums, stride, n, j, j),
               gradient = sums[stride * (GAUSSIAN_GRADIENT + j)];
        for (size_t k = 0; k < n; k++)
            gradient -= step[k] == 0 ? 0 : precision_at(sums, stride, n, j, k) * step[k];
        step[j] = gradient / precision + rng_normal(rng) / sqrt(precision);
        if (!isfinite(step[j]))
            step[j] = 0;
    }
}

void gaussian_draw(Chain *chain, const double *sums, size_t stride, const Slot *slots, size_t n,
                   Conditioned conditioned, double relaxation)
{
    Factored f;
    double *step = f.whitened;
    if ((n > 1 || relaxation > 0) && factor(&f, sums, stride, n, conditioned, LEAST_PIVOT)) {
        double spread = sqrt(1 - relaxation * relaxation);
        for (size_t j = 0; j < n; j++)
            step[j] =
                conditioned >> j & 1 ? 0 : (1 + relaxation) * step[j] + spread * rng_normal(&chain->rng);
        linalg_solve_upper(f.root, n, step);
    } else {
        conditioned = UINT32_MAX;
        for (size_t j = 0; j < n; j++)
            step[j] = 0;
    }
    draw_singly(&chain->rng, sums, stride, n, conditioned, step);
    for (size_t j = 0; j < n; j++)
        chain->values[slots[j]] += step[j];
}
