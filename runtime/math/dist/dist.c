#include "runtime/math/dist/parts.h"

#include <string.h>

#define DIST_ROW(name, NAME) &dist_##name,
static const Dist *const table[DIST_COUNT] = {DISTRIBUTIONS(DIST_ROW)};

const Dist *dist_get(DistId id)
{
    return table[id];
}

const Dist *dist_find(const char *name)
{
    for (size_t id = 0; id < DIST_COUNT; id++) {
        const Dist *dist = table[id];
        if (strcmp(dist->name, name) == 0 || (dist->alias && strcmp(dist->alias, name) == 0))
            return dist;
    }
    return NULL;
}

size_t dist_find_role(const Dist *dist, ParamRole role)
{
    size_t k = 0;
    while (k < dist->param_count && dist->params[k].role != role)
        k++;
    return k;
}

bool dist_is_location_scale(const Dist *dist)
{
    return dist->params[1].role >= PARAM_PRECISION;
}

bool dist_is_elliptical(const Dist *dist)
{
    return dist->rank == RANK_VECTOR && dist_is_location_scale(dist);
}

size_t dist_rank_length(Rank rank, size_t n)
{
    if (rank == RANK_SCALAR)
        return 1;
    return rank == RANK_VECTOR ? n : n * n;
}

size_t dist_params_length(const Dist *dist, size_t n)
{
    size_t length = 0;
    for (size_t k = 0; k < dist->param_count; k++)
        length += dist_rank_length(dist->params[k].rank, n);
    return length;
}

double dist_log_density(const Dist *dist, const double *x, const double *p, size_t n)
{
    size_t which = 0;
    return dist->check(p, n, &which) ? NAN : dist->log_density(x, p, n);
}

double dist_rounded_total(double total, size_t n)
{
    const double each = 0.005, most = 0.05;
    double gap = fabs(total - 1);
    return gap > TIE_TOLERANCE && gap <= fmin(each * (double)n, most) + TIE_TOLERANCE ? total : 1;
}
