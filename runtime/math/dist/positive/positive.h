/* positive.h: scalars on the positive half line, such as times and precisions. */
#pragma once

#include "runtime/math/dist/parts.h"

/* The generalised gamma (Stacy 1962): (rate x)^power is gamma with this shape and rate 1. */
typedef struct {
    double shape, log_rate, power;
} GenGamma;

double stacy_log_density(double x, GenGamma g);
double stacy_draw(Rng *rng, GenGamma g);
double stacy_log_tail(double x, GenGamma g, bool upper);
double stacy_quantile(double log_probability, GenGamma g, bool upper);

void gamma_add(DensityForm *d, Expr shape, Expr rate);
void gamma_concentrate(double *p, size_t n);

/* A row's functions, given `prefix`_general, which puts its parameters in the general form. */
#define STACY_FUNCTIONS(prefix)                                                                              \
    static double prefix##_log_density(const double *x, const double *p, UNUSED size_t n)                    \
    {                                                                                                        \
        return stacy_log_density(*x, prefix##_general(p));                                                   \
    }                                                                                                        \
    static void prefix##_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)                         \
    {                                                                                                        \
        *x = stacy_draw(rng, prefix##_general(p));                                                           \
    }                                                                                                        \
    static double prefix##_log_tail(double x, const double *p, bool upper)                                   \
    {                                                                                                        \
        return stacy_log_tail(x, prefix##_general(p), upper);                                                \
    }                                                                                                        \
    static double prefix##_quantile(double log_probability, const double *p, bool upper)                     \
    {                                                                                                        \
        return stacy_quantile(log_probability, prefix##_general(p), upper);                                  \
    }
