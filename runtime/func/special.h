/* special.h: special functions that are safe to call from any thread and never print. */
#pragma once

double special_phi(double x); /* the standard normal distribution function */
double special_log_phi(double x);
double special_phi_inverse(double probability);
double special_log_gamma(double x);
double special_digamma(double x);
