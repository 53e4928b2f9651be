#include "runtime/math/dist/parts.h"

#include "runtime/math/linalg.h"

const char *check_definite(const double *matrix, size_t n)
{
    if (!isnan(linalg_log_det(matrix, n)))
        return NULL;
    size_t which = 0;
    const char *broken = CHECK_VECTORS(matrix, n * n, &which, RULE_FINITE);
    if (broken)
        return broken;
    return linalg_is_symmetric(matrix, n) ? "must be positive definite" : "must be symmetric";
}

const char *check_one_positive(const double *p, UNUSED size_t n, size_t *which)
{
    return CHECK_SCALARS(p, which, RULE_POSITIVE);
}

const char *check_two_positive(const double *p, UNUSED size_t n, size_t *which)
{
    return CHECK_SCALARS(p, which, RULE_POSITIVE, RULE_POSITIVE);
}

const char *check_location_spread_df(const double *p, UNUSED size_t n, size_t *which)
{
    return CHECK_SCALARS(p, which, RULE_FINITE, RULE_POSITIVE, RULE_POSITIVE);
}

void support_real(UNUSED const double *p, UNUSED size_t n, double *lower, double *upper)
{
    *lower = -INFINITY;
    *upper = INFINITY;
}

void support_non_negative(UNUSED const double *p, UNUSED size_t n, double *lower, double *upper)
{
    *lower = 0;
    *upper = INFINITY;
}

void support_unit(UNUSED const double *p, UNUSED size_t n, double *lower, double *upper)
{
    *lower = 0;
    *upper = 1;
}
