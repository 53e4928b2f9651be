#include "runtime/update/covariance.h"

#include "runtime/math/linalg.h"

#include <math.h>
#include <string.h>

enum { FIRST_WINDOW = 25 };

size_t covariance_length(size_t n)
{
    return 1 + 2 * n + 3 * n * n;
}

AdaptedCovariance covariance_at(double *memory, size_t n)
{
    double *matrices = memory + 1 + 2 * n;
    return (AdaptedCovariance){.n = n,
                               .count = memory,
                               .centre = memory + 1,
                               .mean = memory + 1 + n,
                               .root = matrices,
                               .products = matrices + n * n,
                               .work = matrices + 2 * n * n};
}

bool covariance_window_ends(uint64_t sweeps_done, uint64_t tuning_sweeps)
{
    uint64_t last = tuning_sweeps - tuning_sweeps / 8, multiple = sweeps_done / FIRST_WINDOW;
    bool doubled = sweeps_done % FIRST_WINDOW == 0 && (multiple & (multiple - 1)) == 0;
    return sweeps_done == last || (doubled && 3 * sweeps_done <= last);
}

void covariance_observe(const AdaptedCovariance *adapted, const double *z)
{
    size_t n = adapted->n;
    double count = ++*adapted->count, *gap = adapted->work;
    for (size_t j = 0; j < n; j++) {
        gap[j] = z[j] - adapted->mean[j];
        adapted->mean[j] += gap[j] / count;
        for (size_t k = 0; k <= j; k++)
            adapted->products[j + n * k] += gap[j] * gap[k] * (1 - 1 / count);
    }
}

void covariance_forget(const AdaptedCovariance *adapted)
{
    *adapted->count = 0;
    memset(adapted->mean, 0, adapted->n * sizeof(double));
    memset(adapted->products, 0, adapted->n * adapted->n * sizeof(double));
}

bool covariance_fit_draws(const AdaptedCovariance *adapted)
{
    size_t n = adapted->n;
    double old_weight = (double)n / 2 + 1, *covariance = adapted->work;
    for (size_t j = 0; j < n; j++)
        for (size_t k = 0; k <= j; k++) {
            double old = 0;
            for (size_t l = 0; l <= k; l++)
                old += adapted->root[j + n * l] * adapted->root[k + n * l];
            covariance[j + n * k] =
                (adapted->products[j + n * k] + old_weight * old) / (*adapted->count + old_weight);
        }
    bool fitted = linalg_cholesky(covariance, n);
    for (size_t j = 0; fitted && j < n; j++) {
        adapted->centre[j] = adapted->mean[j];
        for (size_t k = 0; k <= j; k++)
            adapted->root[j + n * k] = covariance[j + n * k];
    }
    covariance_forget(adapted);
    return fitted;
}

void covariance_compose(const AdaptedCovariance *adapted, const double *factor)
{
    size_t n = adapted->n;
    for (size_t j = 0; j < n; j++)
        for (size_t k = 0; k <= j; k++) {
            double product = 0;
            for (size_t l = k; l <= j; l++)
                product += adapted->root[j + n * l] * factor[l + n * k];
            adapted->root[j + n * k] = product;
        }
}

bool covariance_fit_curvature(const AdaptedCovariance *adapted, double *curvature)
{
    size_t n = adapted->n;
    for (size_t j = 0; j < n; j++)
        for (size_t k = 0; k < j; k++)
            curvature[j + n * k] = curvature[k + n * j] = (curvature[j + n * k] + curvature[k + n * j]) / 2;
    double *factor = adapted->work;
    linalg_inverse(factor, curvature, n);
    if (isnan(*factor) || !linalg_cholesky(factor, n))
        return false;
    covariance_compose(adapted, factor);
    return true;
}

void covariance_times_root(const AdaptedCovariance *adapted, const double *w, double *z)
{
    size_t n = adapted->n;
    memset(z, 0, n * sizeof *z);
    for (size_t k = 0; k < n; k++)
        for (size_t j = k; j < n; j++)
            z[j] += adapted->root[j + n * k] * w[k];
}

void covariance_times_root_transposed(const AdaptedCovariance *adapted, const double *g, double *w)
{
    for (size_t k = 0; k < adapted->n; k++) {
        double sum = 0;
        for (size_t j = k; j < adapted->n; j++)
            sum += adapted->root[j + adapted->n * k] * g[j];
        w[k] = sum;
    }
}
