/* Means that have no formula. */
#include "runtime/math/dist/parts.h"

enum { MOST_TERMS = 10000, HALF_STEPS = 14 };
static const double STEP = 0.5, NEGLIGIBLE = 1e-12;

/* The trapezoid rule over the normal scores of the quantiles, on which scale the integrand is smooth. */
static double by_quadrature(const Dist *dist, const double *p, const double *bounds)
{
    double sum = 0, total = 0;
    for (int k = -HALF_STEPS; k <= HALF_STEPS; k++) {
        double z = k * STEP, weight = exp(-z * z / 2);
        sum += weight * dist_quantile_between(dist, p, bounds[0], bounds[1], special_phi(z));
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

double dist_mean(const Dist *dist, const double *p, size_t n, size_t k, const double *bounds)
{
    size_t which = 0;
    if (dist->check(p, n, &which))
        return NAN;
    double uncut = dist->mean ? dist->mean(p, n, k) : NAN;
    if (bounds ? uncut == INFINITY && bounds[1] == INFINITY : !isnan(uncut))
        return uncut;
    if (!dist->quantile)
        return NAN;
    bounds = bounds ? bounds : (const double[]){-INFINITY, INFINITY};
    return dist->discrete ? by_summing(dist, p, bounds) : by_quadrature(dist, p, bounds);
}
