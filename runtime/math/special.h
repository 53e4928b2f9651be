/* special.h: special functions that are safe to call from any thread and never print. */
#pragma once

#include <stdbool.h>

double special_phi(double x); /* the standard normal distribution function */
double special_log_phi(double x);
double special_phi_inverse(double probability);
double special_log_gamma(double x);
double special_digamma(double x);
double special_log_beta(double a, double b);
double special_log_choose(double n, double k);

double special_log_complement(double log_p);        /* log(1 - p) */
double special_log_sum(double log_a, double log_b); /* log(a + b) */
double special_log_phi_inverse(double log_probability);

/* The standard forms behind the table of distributions, for valid parameters and x in the support.
 * A tail is log P(X <= x), or log P(X > x) if `upper`. The gamma has rate 1, and y is 1 - x. */
double special_gamma_log_density(double x, double shape);
double special_gamma_log_tail(double x, double shape, bool upper);
double special_gamma_quantile(double log_probability, double shape, bool upper);
double special_beta_log_density(double x, double y, double a, double b);
double special_beta_log_tail(double x, double y, double a, double b, bool upper);
