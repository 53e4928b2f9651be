#include "sample/start_guess.h"

#include <math.h>

/* A prior this many times wider than its centre, or than 1, says nothing of the scale. */
static const double VAGUE = 15;

typedef struct {
    const Shape *shape;
    double probability;
    bool modest;
    Rng *rng;
} Guess;

static double central_probability(const Guess *guess)
{
    return 0.2 + 0.6 * guess->probability;
}

static void guess_location(const Guess *guess, double *x, const double *p)
{
    const Shape *shape = guess->shape;
    bool fixed_prior = shape_has_fixed_prior(shape);
    if (shape->dist->quantile)
        *x = shape->dist->quantile(log(guess->probability), p, false);
    else
        shape->dist->draw(guess->rng, x, p, shape->size);
    for (uint32_t k = 0; k < shape->value_count; k++) {
        double unit = fmax(1, fabs(p[k]) / 4);
        if (!(fabs(x[k] - p[k]) <= unit * (guess->modest ? 1 : fixed_prior ? VAGUE : INFINITY)))
            x[k] = p[k] + unit * (2 * (k == 0 ? guess->probability : rng_uniform(guess->rng)) - 1);
    }
}

static void guess_unbounded(const Guess *guess, double *x, double *p)
{
    const Dist *dist = guess->shape->dist;
    double quantile =
        dist->quantile && !dist->symmetric ? dist->quantile(log(guess->probability), p, false) : NAN;
    if (dist->concentrate)
        dist->concentrate(p, guess->shape->size);
    if (dist->symmetric)
        guess_location(guess, x, p);
    else if (dist->quantile && !dist->concentrate)
        *x = dist->quantile(log(central_probability(guess)), p, false);
    else if (dist->draw)
        dist->draw(guess->rng, x, p, guess->shape->size);
    else
        *x = 2 * guess->probability - 1;
    /* A prior is not vague if its quantile is near so narrow a guess. */
    bool is_near = fabs(quantile) <= VAGUE * fabs(*x) && fabs(*x) <= VAGUE * fabs(quantile);
    if (!guess->modest && !isnan(quantile) && (is_near || dist->uniform || dist->discrete))
        *x = quantile;
}

static double guess_between(const Guess *guess, const double *p, const double *bounds)
{
    const Dist *dist = guess->shape->dist;
    double end = isfinite(bounds[0]) ? bounds[0] : bounds[1], inwards = isfinite(bounds[0]) ? 1 : -1;
    double near = end + inwards * central_probability(guess) * fmin(1, bounds[1] - bounds[0]);
    double x =
        dist->quantile ? dist_quantile_between(dist, p, bounds[0], bounds[1], guess->probability) : NAN;
    double reach = guess->modest ? 1 : isfinite(bounds[1] - bounds[0]) ? INFINITY : VAGUE;
    return isnan(x) || (!dist->discrete && fabs(x - end) > reach * fmax(1, fabs(end))) ? near : x;
}

const double *start_guess(const NodeTable *table, uint32_t node, double probability, bool modest, Rng *rng,
                          const double *values, double *scratch)
{
    const Shape *shape = node_shape(table, node);
    const Dist *dist = shape->dist;
    Guess guess = {shape, probability, modest, rng};
    double *x = node_roots(table, node, values, scratch), *p = x + shape->value_count;
    size_t which = 0;
    if (dist->check(p, shape->size, &which)) {
        for (uint32_t k = 0; k < shape->value_count; k++)
            x[k] = NAN;
        return x;
    }
    double lower = 0, upper = 0;
    dist->support(p, shape->size, &lower, &upper);
    guess_unbounded(&guess, x, p);
    if (modest && dist->rank == RANK_SCALAR && !dist->discrete && lower == 0 && *x > 2)
        *x = 2 * central_probability(&guess);
    const double *bounds = x + shape_bounds_root(shape);
    if (shape->bounds != BOUNDS_NONE && !(bounds[0] < *x && *x < bounds[1]))
        *x = guess_between(&guess, p, bounds);
    return x;
}
