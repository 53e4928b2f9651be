#include "runtime/math/dist/observable/observable.h"

static const char *loglik_check(const double *p, UNUSED size_t n, size_t *which)
{
    return blame(which, 0, p[0] < INFINITY ? NULL : "must be a number below infinity");
}

static double loglik_log_density(UNUSED const double *x, const double *p, UNUSED size_t n)
{
    return p[0];
}

static void loglik_form(DensityForm *d)
{
    add(d, d->p[0]);
}

const Dist dist_loglik = {
    .id = DIST_LOGLIK,
    .name = "dloglik",
    .about = "Adds loglik to the log likelihood, whatever the node's value",
    PARAMS({.name = "loglik"}),
    .ignores_value = true,
    .check = loglik_check,
    .support = support_real,
    .log_density = loglik_log_density,
    .form = loglik_form,
};
