#include "sample/start_guess.h"

#include <math.h>

/* A prior this many times wider than its centre, or than 1, says nothing of the scale. */
static const double VAGUE = 15, SHRINK = 0.6;

static double central_probability(Rng *rng)
{
    return 0.2 + 0.6 * rng_uniform(rng);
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

static void guess_unbounded(const Shape *shape, bool modest, Rng *rng, double *x, double *p)
{
    const Dist *dist = shape->dist;
    if (dist->concentrate)
        dist->concentrate(p, shape->size);
    if (dist->symmetric)
        guess_location(shape, modest, rng, x, p);
    else if (dist->quantile && !dist->concentrate)
        *x = dist->quantile(log(central_probability(rng)), p, false);
    else if (dist->draw)
        dist->draw(rng, x, p, shape->size);
    else
        *x = 2 * rng_uniform(rng) - 1;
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
