#include "stats/psis.h"

#include "stats/mixing.h"

#include <glib.h>
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum { LEAST_TAIL = 5, LEAST_CHAIN = 6, BRIDGE_ROUNDS = 100 };

/* Log ratios that all lie this close together are sound, whatever the shape of their tail. */
static const double NARROW = 0.5;
static const double MOST_BRIDGE_ERROR = 0.3;

double series_mean(Series series)
{
    double sum = 0;
    for (size_t s = 0; s < series.count; s++)
        sum += series.values[s];
    return sum / (double)series.count;
}

double series_variance(Series series)
{
    double mean = series_mean(series), sum = 0;
    for (size_t s = 0; s < series.count; s++)
        sum += (series.values[s] - mean) * (series.values[s] - mean);
    return sum / (double)(series.count - 1);
}

double series_log_mean_exp(Series series)
{
    double top = gsl_stats_max(series.values, 1, series.count), sum = 0;
    for (size_t s = 0; s < series.count; s++)
        sum += exp(series.values[s] - top);
    return top + log(sum / (double)series.count);
}

double series_efficiency(Series series)
{
    size_t length = series.count / series.chains;
    if (length < LEAST_CHAIN)
        return 1;
    double top = gsl_stats_max(series.values, 1, series.count);
    g_autofree double *scaled = g_new(double, series.count);
    for (size_t s = 0; s < series.count; s++)
        scaled[s] = exp(series.values[s] - top);
    Sequences sequences = mixing_centre(scaled, series.chains, length);
    double efficiency = mixing_ess(&sequences) / (double)series.count;
    return efficiency > 0 ? efficiency : 1;
}

typedef struct {
    double k, sigma;
} Pareto;

static double mean_log1p(const double *x, size_t n, double slope)
{
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += log1p(slope * x[i]);
    return sum / (double)n;
}

/* Zhang and Stephens (2009), on increasing exceedances, with k shrunk towards 0.5 as if by ten more. */
static Pareto fit_pareto(const double *x, size_t n)
{
    size_t points = 30 + (size_t)sqrt((double)n);
    g_autofree double *theta = g_new(double, points), *profile = g_new(double, points);
    double quartile = x[(n + 2) / 4 - 1], estimate = 0;
    for (size_t j = 0; j < points; j++) {
        theta[j] = 1 / x[n - 1] + (1 - sqrt((double)points / ((double)j + 0.5))) / (3 * quartile);
        double k = mean_log1p(x, n, -theta[j]);
        profile[j] = (double)n * (log(-theta[j] / k) - k - 1);
    }
    double total = series_log_mean_exp((Series){profile, points, 1}) + log((double)points);
    for (size_t j = 0; j < points; j++)
        estimate += theta[j] * exp(profile[j] - total);
    double k = mean_log1p(x, n, -estimate);
    return (Pareto){isnan(k) ? INFINITY : (k * (double)n + 5) / ((double)n + 10), -k / estimate};
}

/* Replaces the largest of the weights, which are at most 1, with quantiles of their fitted tail. Returns k.
 */
static double smooth_tail(double *weights, size_t count, double efficiency)
{
    size_t n = (size_t)ceil(fmin(0.2 * (double)count, 3 * sqrt((double)count / efficiency)));
    if (n < LEAST_TAIL)
        return INFINITY;
    g_autofree size_t *largest = g_new(size_t, n + 1);
    g_autofree double *excess = g_new(double, n);
    gsl_sort_largest_index(largest, n + 1, weights, 1, count);
    if (weights[largest[0]] == weights[largest[n - 1]])
        return -INFINITY;
    double cutoff = weights[largest[n]];
    for (size_t i = 0; i < n; i++)
        excess[i] = weights[largest[n - 1 - i]] - cutoff;
    Pareto tail = fit_pareto(excess, n);
    for (size_t i = 0; i < n && isfinite(tail.k); i++) {
        double beyond = log1p(-((double)i + 0.5) / (double)n);
        weights[largest[n - 1 - i]] = fmin(1, cutoff + tail.sigma * expm1(-tail.k * beyond) / tail.k);
    }
    return tail.k;
}

LeaveOut psis_leave_out(Series log_likelihood, double efficiency)
{
    size_t count = log_likelihood.count;
    const double *values = log_likelihood.values;
    double least = 0, most = 0;
    gsl_stats_minmax(&least, &most, values, 1, count);
    if (!isfinite(most - least))
        return (LeaveOut){NAN, NAN, INFINITY, NAN, false};
    g_autofree double *raw = g_new(double, count), *weights = g_new(double, count);
    for (size_t s = 0; s < count; s++)
        weights[s] = raw[s] = exp(least - values[s]);
    LeaveOut out = {.log_cpo = least - log(series_mean((Series){raw, count, 1})),
                    .pareto_k = smooth_tail(weights, count, efficiency)};
    /* A weight times its likelihood is the smoothed weight over the raw one. */
    double total = 0, weighted = 0, squares = 0;
    for (size_t s = 0; s < count; s++) {
        raw[s] = weights[s] == raw[s] ? 1 : weights[s] / raw[s];
        total += weights[s];
        weighted += raw[s];
    }
    for (size_t s = 0; s < count; s++)
        squares += (raw[s] / weighted - weights[s] / total) * (raw[s] / weighted - weights[s] / total);
    out.elpd = least + log(weighted / total);
    out.mcse = sqrt(squares / efficiency);
    bool light = out.pareto_k <= fmin(0.7, 1 - 1 / log10((double)count)), narrow = most - least < NARROW;
    out.reliable = isfinite(out.elpd) && (light || narrow);
    if ((narrow && !light) || out.pareto_k == -INFINITY)
        out.pareto_k = NAN;
    return out;
}

/* The log of 1 / (1 + exp(sign * (value - centre))), for each value. */
static Series bridge_terms(Series series, double centre, double sign, double *terms)
{
    for (size_t s = 0; s < series.count; s++) {
        double x = sign * (series.values[s] - centre);
        terms[s] = -fmax(x, 0) - log1p(exp(-fabs(x)));
    }
    return (Series){terms, series.count, series.chains};
}

static double variance_of_log_mean(Series terms)
{
    double mean = series_log_mean_exp(terms), sum = 0;
    for (size_t s = 0; s < terms.count; s++)
        sum += pow(expm1(terms.values[s] - mean), 2);
    return sum / pow((double)terms.count, 2) / series_efficiency(terms);
}

LeaveOut psis_bridge(Series with, Series without)
{
    g_autofree double *terms = g_new(double, with.count + without.count);
    double estimate = series_log_mean_exp(without), step = INFINITY;
    Series down = with, up = without;
    for (unsigned round = 0; round < BRIDGE_ROUNDS && fabs(step) > 1e-6; round++) {
        down = bridge_terms(with, estimate, 1, terms);
        up = bridge_terms(without, estimate, -1, terms + with.count);
        step = series_log_mean_exp(up) - series_log_mean_exp(down);
        estimate += step;
    }
    double mcse = sqrt(variance_of_log_mean(down) + variance_of_log_mean(up) + step * step);
    return (LeaveOut){estimate, estimate, NAN, mcse, mcse < MOST_BRIDGE_ERROR};
}
