#include "runtime/update/conjugate.h"

#include "runtime/update/gaussian.h"
#include "runtime/update/relax.h"

#include <float.h>
#include <math.h>
#include <string.h>

typedef struct {
    const Conjugate *spec;
    Chain *chain;
    const double *sums;
    const Slot *slots;
} Owner;

uint32_t conjugate_sum_count(Family family, uint32_t size)
{
    switch (family) {
    case FAMILY_NORMAL: return (uint32_t)gaussian_sum_count(size);
    case FAMILY_DIRICHLET: return size;
    case FAMILY_WISHART:
    case FAMILY_INVERSE_WISHART: return 1 + (uint32_t)linalg_packed(size);
    default: return 2;
    }
}

static double sum(const Owner *owner, size_t k)
{
    return owner->sums[k * owner->spec->sums.stride];
}

static double draw_bounded(const Owner *owner, DistId id, double first, double second)
{
    size_t at = owner->spec->sums.count - 2;
    double parameters[] = {first, second};
    return dist_draw_between(dist_get(id), &owner->chain->rng, parameters, sum(owner, at),
                             sum(owner, at + 1));
}

static double draw_bounded_normal(const Owner *owner)
{
    double precision = sum(owner, gaussian_precision_sum(1, 0, 0));
    if (precision > 0)
        return draw_bounded(owner, DIST_NORM,
                            owner->chain->values[*owner->slots] + sum(owner, GAUSSIAN_GRADIENT) / precision,
                            precision);
    /* A uniform prior, and no child that depends on the node just now. */
    size_t at = owner->spec->sums.count - 2;
    return sum(owner, at) + (sum(owner, at + 1) - sum(owner, at)) * rng_uniform(&owner->chain->rng);
}

static double draw_scalar(const Owner *owner)
{
    Rng *rng = &owner->chain->rng;
    bool bounded = owner->spec->bounded;
    double a = sum(owner, 0), b = sum(owner, 1);
    switch (owner->spec->family) {
    case FAMILY_GAMMA:
        return bounded ? draw_bounded(owner, DIST_GAMMA, a, b) : fmax(rng_gamma(rng, a) / b, DBL_MIN);
    case FAMILY_INVERSE_GAMMA:
        return bounded ? draw_bounded(owner, DIST_INVGAMMA, a, b) : fmin(b / rng_gamma(rng, a), 1 / DBL_MIN);
    case FAMILY_BETA: return bounded ? draw_bounded(owner, DIST_BETA, a, b) : rng_beta(rng, a, b);
    default: return draw_bounded_normal(owner);
    }
}

static DistId fill_parameters(const Owner *owner, double *parameters)
{
    size_t n = owner->spec->size;
    if (owner->spec->family == FAMILY_DIRICHLET) {
        for (size_t k = 0; k < n; k++)
            parameters[k] = sum(owner, k);
        return DIST_DIRCH;
    }
    for (size_t j = 0; j < n; j++)
        for (size_t k = 0; k <= j; k++)
            parameters[j + n * k] = parameters[k + n * j] = sum(owner, 1 + linalg_packed(j) + k);
    parameters[n * n] = sum(owner, 0);
    return owner->spec->family == FAMILY_WISHART ? DIST_WISH : DIST_INVWISH;
}

static void draw_relaxed(const Owner *owner, double *drawn, double *parameters)
{
    const Conjugate *spec = owner->spec;
    Rng *rng = &owner->chain->rng;
    size_t n = spec->size;
    for (uint32_t k = 0; k < spec->width; k++)
        drawn[k] = owner->chain->values[owner->slots[k]];
    bool inverse = spec->family == FAMILY_INVERSE_GAMMA || spec->family == FAMILY_INVERSE_WISHART;
    if (inverse)
        linalg_inverse(drawn, memcpy(parameters, drawn, n * n * sizeof *drawn), n);
    if (spec->family < FAMILY_BETA) {
        *drawn = relax_gamma(rng, *drawn * sum(owner, 1), sum(owner, 0)) / sum(owner, 1);
    } else {
        fill_parameters(owner, parameters);
        relax_wishart(rng, drawn, parameters, n, parameters[n * n]);
    }
    if (inverse)
        linalg_inverse(drawn, memcpy(parameters, drawn, n * n * sizeof *drawn), n);
}

static void draw_owner(const Owner *owner)
{
    const Conjugate *spec = owner->spec;
    Chain *chain = owner->chain;
    if (spec->family == FAMILY_NORMAL && !spec->bounded) {
        gaussian_draw(chain, owner->sums, spec->sums.stride, owner->slots, spec->size, 0, 0);
        return;
    }
    double *drawn = chain->values + spec->work, *parameters = drawn + spec->width;
    if (spec->relaxed && !chain_is_tuning(chain))
        draw_relaxed(owner, drawn, parameters);
    else if (spec->family < FAMILY_DIRICHLET)
        *drawn = draw_scalar(owner);
    else
        dist_get(fill_parameters(owner, parameters))->draw(&chain->rng, drawn, parameters, spec->size);
    /* Only overflow gives anything else, and then the node stays where it is. */
    if (isfinite(*drawn))
        for (uint32_t k = 0; k < spec->width; k++)
            chain->values[owner->slots[k]] = drawn[k];
}

void conjugate_update(const void *spec, Chain *chain)
{
    const Conjugate *conjugate = spec;
    Owner owner = {conjugate, chain, sums_evaluate(&conjugate->sums, chain), conjugate->slots};
    for (uint32_t i = 0; i < conjugate->sums.owners; i++, owner.sums++, owner.slots += conjugate->width)
        draw_owner(&owner);
    chain_recompute(chain, conjugate->stored);
}

void conjugate_draw_unread(const void *spec, Chain *chain)
{
    const NodeList *list = spec;
    for (uint32_t k = 0; k < list->count; k++) {
        double *value = &chain->values[chain->table->nodes[list->nodes[k]].slot], old = *value;
        if (!node_draw(chain->table, list->nodes[k], &chain->rng, chain->values, chain->node_scratch))
            *value = old;
    }
}
