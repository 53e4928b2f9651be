#include "runtime/update/ellipse.h"

#include "runtime/math/linalg.h"

#include <math.h>
#include <string.h>

enum { FIRST_WINDOW = 25 };

size_t ellipse_length(size_t n)
{
    return 1 + 2 * n + 3 * n * n;
}

Ellipse ellipse_at(double *memory, size_t n)
{
    double *matrices = memory + 1 + 2 * n;
    return (Ellipse){.n = n,
                     .count = memory,
                     .centre = memory + 1,
                     .mean = memory + 1 + n,
                     .root = matrices,
                     .products = matrices + n * n,
                     .work = matrices + 2 * n * n};
}

bool ellipse_window_ends(uint64_t sweeps_done, uint64_t tuning_sweeps)
{
    uint64_t last = tuning_sweeps - tuning_sweeps / 8, multiple = sweeps_done / FIRST_WINDOW;
    bool doubled = sweeps_done % FIRST_WINDOW == 0 && (multiple & (multiple - 1)) == 0;
    return sweeps_done == last || (doubled && 3 * sweeps_done <= last);
}

void ellipse_observe(const Ellipse *ellipse, const double *z)
{
    size_t n = ellipse->n;
    double count = ++*ellipse->count, *gap = ellipse->work;
    for (size_t j = 0; j < n; j++) {
        gap[j] = z[j] - ellipse->mean[j];
        ellipse->mean[j] += gap[j] / count;
        for (size_t k = 0; k <= j; k++)
            ellipse->products[j + n * k] += gap[j] * gap[k] * (1 - 1 / count);
    }
}

bool ellipse_fit_draws(const Ellipse *ellipse)
{
    size_t n = ellipse->n;
    double old_weight = (double)n / 2 + 1, *covariance = ellipse->work;
    for (size_t j = 0; j < n; j++)
        for (size_t k = 0; k <= j; k++) {
            double old = 0;
            for (size_t l = 0; l <= k; l++)
                old += ellipse->root[j + n * l] * ellipse->root[k + n * l];
            covariance[j + n * k] =
                (ellipse->products[j + n * k] + old_weight * old) / (*ellipse->count + old_weight);
        }
    bool fitted = linalg_cholesky(covariance, n);
    for (size_t j = 0; fitted && j < n; j++) {
        ellipse->centre[j] = ellipse->mean[j];
        for (size_t k = 0; k <= j; k++)
            ellipse->root[j + n * k] = covariance[j + n * k];
    }
    *ellipse->count = 0;
    memset(ellipse->mean, 0, n * sizeof(double));
    memset(ellipse->products, 0, n * n * sizeof(double));
    return fitted;
}

bool ellipse_fit_curvature(const Ellipse *ellipse, double *curvature)
{
    size_t n = ellipse->n;
    for (size_t j = 0; j < n; j++)
        for (size_t k = 0; k < j; k++)
            curvature[j + n * k] = curvature[k + n * j] = (curvature[j + n * k] + curvature[k + n * j]) / 2;
    double *factor = ellipse->work;
    linalg_inverse(factor, curvature, n);
    if (isnan(*factor) || !linalg_cholesky(factor, n))
        return false;
    for (size_t j = 0; j < n; j++)
        for (size_t k = 0; k <= j; k++) {
            double product = 0;
            for (size_t l = k; l <= j; l++)
                product += ellipse->root[j + n * l] * factor[l + n * k];
            ellipse->root[j + n * k] = product;
        }
    return true;
}

void ellipse_times_root(const Ellipse *ellipse, const double *w, double *z)
{
    for (size_t j = 0; j < ellipse->n; j++) {
        z[j] = 0;
        for (size_t k = 0; k <= j; k++)
            z[j] += ellipse->root[j + ellipse->n * k] * w[k];
    }
}

void ellipse_times_root_transposed(const Ellipse *ellipse, const double *g, double *w)
{
    for (size_t k = 0; k < ellipse->n; k++) {
        w[k] = 0;
        for (size_t j = k; j < ellipse->n; j++)
            w[k] += ellipse->root[j + ellipse->n * k] * g[j];
    }
}
