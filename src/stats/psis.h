/* psis.h: importance sampling from a posterior to the posterior without one case.
 *
 * With p[s] the case's likelihood at draw s, and weights w[s] = 1 / p[s], elpd = log(sum w p / sum w). The
 * largest weights are replaced by quantiles of a generalised Pareto distribution, whose shape k tells whether
 * to trust them: Vehtari, Simpson, Gelman, Yao and Gabry (2024), Pareto smoothed importance sampling. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* One number for each draw, chain after chain. */
typedef struct {
    const double *values;
    size_t count, chains;
} Series;

double series_mean(Series series);
double series_variance(Series series);
double series_log_mean_exp(Series series);
/* The effective sample size of exp(values) as a share of the draws; 1 if it is undefined. */
double series_efficiency(Series series);

typedef struct {
    double elpd;     /* with smoothed weights */
    double log_cpo;  /* with raw ones: the log of the likelihood's harmonic mean */
    double pareto_k; /* NaN if the weights are too even to have a tail */
    double mcse;
    bool reliable;
} LeaveOut;

LeaveOut psis_leave_out(Series log_likelihood, double efficiency);

/* The same from the case's log likelihood under the posteriors with and without it, by the optimal
 * bridge of Meng and Wong (1996). It has no Pareto k. */
LeaveOut psis_bridge(Series with, Series without);
