#include "tools/predict/expected.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

enum { MOST_TERMS = 10000, HALF_STEPS = 14 };
static const double STEP = 0.5, NEGLIGIBLE = 1e-12;

static double share(const double *weights, size_t n, size_t k)
{
    double total = 0;
    for (size_t j = 0; j < n; j++)
        total += weights[j];
    return weights[k] / total;
}

/* Of `values`, or without them of 1, 2... */
static double weighted_mean(const double *values, const double *weights, size_t n)
{
    double sum = 0, total = 0;
    for (size_t k = 0; k < n; k++) {
        sum += weights[k] * (values ? values[k] : (double)k + 1);
        total += weights[k];
    }
    return sum / total;
}

static double closed_form(DistId id, const double *p, size_t n, uint32_t k)
{
    if (dist_get(id)->centred)
        return p[k];
    switch (id) {
    case DIST_LNORM: return exp(p[0] + 0.5 / p[1]);
    case DIST_GAMMA: return p[0] / p[1];
    case DIST_WEIB: return exp(lgamma_r(1 + 1 / p[0], &(int){0}) - log(p[1]) / p[0]);
    case DIST_BETA: return share(p, 2, 0);
    case DIST_BIN: return p[0] * p[1];
    case DIST_BETABIN: return share(p, 2, 0) * p[2];
    case DIST_NEGBIN: return p[1] * (1 - p[0]) / p[0];
    case DIST_PICK: return p[0] * p[1] + (1 - p[0]) * p[2];
    case DIST_CAT: return weighted_mean(NULL, p, n);
    case DIST_NORMMIX: return weighted_mean(p, p + 2 * n, n);
    case DIST_MULTI: return share(p, n, k) * p[n];
    case DIST_DIRCH: return share(p, n, k);
    default: return NAN;
    }
}

/* The trapezoid rule over the normal scores of the quantiles, on which scale the integrand is smooth. */
static double by_quadrature(const Dist *dist, const double *p, const double *bounds)
{
    double sum = 0, total = 0;
    for (int k = -HALF_STEPS; k <= HALF_STEPS; k++) {
        double z = k * STEP, weight = exp(-z * z / 2);
        sum += weight * dist_quantile_between(dist, p, bounds[0], bounds[1], gsl_cdf_ugaussian_P(z));
        total += weight;
    }
    return sum / total;
}

static double by_summing(const Dist *dist, const double *p, const double *bounds)
{
    double first = dist_quantile_between(dist, p, bounds[0], bounds[1], NEGLIGIBLE);
    double last = dist_quantile_between(dist, p, bounds[0], bounds[1], 1 - NEGLIGIBLE);
    if (!(last - first < MOST_TERMS))
        return by_quadrature(dist, p, bounds);
    double log_mass = dist_log_mass(dist, p, bounds[0], bounds[1]), sum = 0;
    for (int k = 0; k <= (int)(last - first); k++) {
        double x = first + k;
        sum += x * exp(dist->log_density(&x, p, 1) - log_mass);
    }
    return sum;
}

double expected_value(const Shape *shape, const double *roots, uint32_t element)
{
    static const double unbounded[] = {-INFINITY, INFINITY};
    const Dist *dist = shape->dist;
    const double *p = roots + shape->value_count;
    size_t which = 0;
    if (dist->check(p, shape->size, &which))
        return NAN;
    bool truncated = shape->bounds == BOUNDS_TRUNCATED;
    double mean = truncated ? NAN : closed_form(dist->id, p, shape->size, element);
    if (!isnan(mean) || !dist->quantile)
        return mean;
    const double *bounds = truncated ? roots + shape_bounds_root(shape) : unbounded;
    return dist->discrete ? by_summing(dist, p, bounds) : by_quadrature(dist, p, bounds);
}
