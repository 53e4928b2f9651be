#include "runtime/math/dist/continuous/continuous.h"

static const char *flat_check(UNUSED const double *p, UNUSED size_t n, size_t *which)
{
    return blame(which, 0, NULL);
}

static double flat_log_density(const double *x, UNUSED const double *p, UNUSED size_t n)
{
    return isfinite(*x) ? 0 : -INFINITY;
}

static void flat_form(DensityForm *d)
{
    (void)d;
}

const Dist dist_flat = {
    .id = DIST_FLAT,
    .name = "dflat",
    .about = "Improper: the same density everywhere",
    .truncatable = true,
    .uniform = true,
    .check = flat_check,
    .support = support_real,
    .log_density = flat_log_density,
    .form = flat_form,
};
