#include "runtime/update/metric.h"

#include "runtime/math/linalg.h"
#include "runtime/math/long_product.h"

#include <glib.h>
#include <math.h>
#include <string.h>

size_t metric_length(size_t n)
{
    return 2 * covariance_length(n);
}

Metric metric_at(double *memory, size_t n)
{
    return (Metric){covariance_at(memory, n), covariance_at(memory + covariance_length(n), n)};
}

double metric_draw_momentum(const Metric *metric, Rng *rng, double *momentum)
{
    double squares = 0;
    for (size_t k = 0; k < metric->draws.n; k++) {
        momentum[k] = rng_normal(rng);
        squares += momentum[k] * momentum[k];
    }
    linalg_solve_upper(metric->draws.root, metric->draws.n, momentum);
    return squares / 2;
}

void metric_velocity(const Metric *metric, const double *momentum, double *velocity)
{
    linalg_times(velocity, metric->gradients.root, metric->draws.n, metric->draws.n, momentum);
}

double metric_whiten(const Metric *metric, double *position)
{
    LongProduct determinant = {0, 1};
    linalg_solve_lower(metric->draws.root, metric->draws.n, position);
    for (size_t k = 0; k < metric->draws.n; k++)
        long_product_times(&determinant, metric->draws.root[k * (metric->draws.n + 1)]);
    return long_product_log(determinant);
}

void metric_variances(const Metric *metric, double *variances)
{
    for (size_t k = 0; k < metric->draws.n; k++)
        variances[k] = metric->draws.products[k * (metric->draws.n + 1)] / *metric->draws.count;
}

void metric_observe(const Metric *metric, const double *z, const double *gradient)
{
    covariance_observe(&metric->draws, z);
    covariance_observe(&metric->gradients, gradient);
}

/* root' a root, or inverse(root) a inverse(root'), for the symmetric matrix whose lower triangle is in `a`.
 */
static void change_basis(const AdaptedCovariance *basis, double *a, bool inverse)
{
    size_t n = basis->n;
    for (size_t j = 0; j < n; j++)
        for (size_t k = 0; k < j; k++)
            a[k + j * n] = a[j + k * n];
    for (int side = 0; side < 2; side++) {
        for (size_t j = 0; j < n; j++) {
            if (inverse)
                linalg_solve_lower(basis->root, n, a + j * n);
            else
                covariance_times_root_transposed(basis, a + j * n, a + j * n);
        }
        linalg_transpose(a, n);
    }
}

/* The first shape is diagonal. Draws that never moved leave the scale to their gradients. */
static void fit_scales(const Metric *metric)
{
    size_t n = metric->draws.n;
    for (size_t k = 0; k < n * n; k += n + 1) {
        double draws = metric->draws.products[k], gradients = metric->gradients.products[k];
        double scale = draws > 0 ? pow(draws / gradients, 0.25) : sqrt(*metric->draws.count / gradients);
        metric->draws.root[k] = scale > 0 && isfinite(scale) ? scale : 0.01;
    }
}

/* With A = R R', the mean is R (R' B R)^(-1/2) R'. Both are overwritten. */
static bool geometric_mean(double *mean, double *a, double *b, size_t n)
{
    if (!linalg_cholesky(a, n))
        return false;
    AdaptedCovariance spread = {.n = n, .root = a};
    change_basis(&spread, b, false);
    g_autofree double *values = g_new(double, n), *axis = g_new(double, n);
    linalg_eigen(b, n, values);
    memset(mean, 0, n * n * sizeof *mean);
    for (size_t e = 0; e < n; e++) {
        covariance_times_root(&spread, b + e * n, axis);
        for (size_t k = 0; k < n; k++)
            for (size_t j = k; j < n; j++)
                mean[j + k * n] += axis[j] * (axis[k] / sqrt(values[e]));
    }
    return true;
}

/* It works in the old shape's coordinates. */
static void fit_shape(const Metric *metric, bool conditional)
{
    const AdaptedCovariance *draws = &metric->draws;
    size_t n = draws->n;
    double *a = draws->products, *b = metric->gradients.products, *mean = metric->gradients.root;
    change_basis(draws, a, true);
    change_basis(draws, b, false);
    for (size_t k = 0; k < n * n; k += n + 1) {
        /* Noise in the correlations matters more, the more there are. */
        double ridge = 1 + (double)n / *draws->count;
        a[k] = ridge * a[k] + 1;
        b[k] = ridge * b[k] + 1;
    }
    if (conditional) {
        for (size_t k = 0; k < n * n; k++)
            b[k] /= *draws->count;
        linalg_inverse(mean, b, n);
    }
    if ((conditional || geometric_mean(mean, a, b, n)) && linalg_cholesky(mean, n))
        covariance_compose(draws, mean);
}

void metric_fit(const Metric *metric, bool conditional)
{
    if (*metric->draws.root == 0)
        fit_scales(metric);
    fit_shape(metric, conditional);
    size_t n = metric->draws.n;
    linalg_transpose(memcpy(metric->draws.work, metric->draws.root, n * n * sizeof(double)), n);
    linalg_cross_product(metric->gradients.root, metric->draws.work, n);
    covariance_forget(&metric->draws);
    covariance_forget(&metric->gradients);
}
