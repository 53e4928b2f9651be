#include "sample/start_guess.h"

#include <math.h>

/* A prior this many times wider than its centre, or than 1, says nothing of the scale. */
static const double VAGUE = 15, SHRINK = 0.6, LEAST_SHAPE = 5;

static double central_probability(Rng *rng)
{
    return 0.2 + 0.6 * rng_uniform(rng);
}

bool start_guess_is_location(const Dist *dist)
{
    return dist->symmetric;
}

static void guess_location(const Shape *shape, bool modest, Rng *rng, double *x, const double *p)
{
    bool fixed_prior = shape_has_fixed_prior(shape);
    shape->dist->draw(rng, x, p, shape->size);
    for (uint32_t k = 0; k < shape->value_count; k++) {
        double unit = fmax(1, fabs(p[k]) / 4), offset = SHRINK * (x[k] - p[k]);
        if (!(fabs(offset) <= unit * (modest ? 1 : fixed_prior ? VAGUE : INFINITY)))
            offset = unit * (2 * rng_uniform(rng) - 1);
        x[k] = p[k] + offset;
    }
}

/* Makes the distribution narrower about the same centre. */
static void concentrate(const Shape *shape, double *p)
{
    size_t n = shape->size;
    switch (shape->dist->id) {
    case DIST_GAMMA:
    case DIST_INVGAMMA:
        p[1] *= fmax(p[0], LEAST_SHAPE) / p[0];
        p[0] = fmax(p[0], LEAST_SHAPE);
        break;
    case DIST_WISH:
    case DIST_INVWISH:
        /* The degrees of freedom come last, so they are scaled last. */
        for (size_t k = 0; k <= n * n; k++)
            p[k] *= 1 + 2 * (LEAST_SHAPE + (double)n) / p[n * n];
        break;
    case DIST_LNORM: p[1] = fmax(p[1], 1); break;
    default:
        for (size_t k = 0; k < dist_params_length(shape->dist, n); k++)
            p[k] += p[k] > 0 ? 2 : 0;
    }
}

static void guess_unbounded(const Shape *shape, bool modest, Rng *rng, double *x, double *p)
{
    const Dist *dist = shape->dist;
    if (start_guess_is_location(dist)) {
        guess_location(shape, modest, rng, x, p);
        return;
    }
    switch (dist->id) {
    case DIST_GAMMA:
    case DIST_INVGAMMA:
    case DIST_LNORM:
    case DIST_BETA:
    case DIST_DIRCH:
    case DIST_LKJ:
    case DIST_WISH:
    case DIST_INVWISH:
        concentrate(shape, p);
        dist->draw(rng, x, p, shape->size);
        break;
    default:
        if (dist->quantile)
            *x = dist->quantile(log(central_probability(rng)), p, false);
        else if (dist->draw)
            dist->draw(rng, x, p, shape->size);
        else
            *x = 2 * rng_uniform(rng) - 1;
    }
}

static double guess_between(const Dist *dist, bool modest, Rng *rng, const double *p, const double *bounds)
{
    double end = isfinite(bounds[0]) ? bounds[0] : bounds[1], inwards = isfinite(bounds[0]) ? 1 : -1;
    double near = end + inwards * central_probability(rng) * fmin(1, bounds[1] - bounds[0]);
    double x =
        dist->quantile ? dist_quantile_between(dist, p, bounds[0], bounds[1], central_probability(rng)) : NAN;
    return isnan(x) || (!dist->discrete && fabs(x - end) > (modest ? 1 : VAGUE) * fmax(1, fabs(end))) ? near
                                                                                                      : x;
}

const double *start_guess(const NodeTable *table, uint32_t node, bool modest, Rng *rng, const double *values,
                          double *scratch)
{
    const Shape *shape = node_shape(table, node);
    const Dist *dist = shape->dist;
    double *x = node_roots(table, node, values, scratch), *p = x + shape->value_count;
    size_t which = 0;
    if (dist->check(p, shape->size, &which)) {
        for (uint32_t k = 0; k < shape->value_count; k++)
            x[k] = NAN;
        return x;
    }
    double lower = 0, upper = 0;
    dist->support(p, shape->size, &lower, &upper);
    guess_unbounded(shape, modest, rng, x, p);
    if (modest && dist->rank == RANK_SCALAR && !dist->discrete && lower == 0 && *x > 2)
        *x = 2 * central_probability(rng);
    const double *bounds = x + shape_bounds_root(shape);
    if (shape->bounds != BOUNDS_NONE && !(bounds[0] < *x && *x < bounds[1]))
        *x = guess_between(dist, modest, rng, p, bounds);
    return x;
}
