#include "runtime/update/jump.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { MOST_PROPOSALS = 10 };

size_t jump_map_length(const Jump *jump)
{
    return (jump->keys * sizeof(KeyScale) + 2 * sizeof(MapCell) * jump->cells) / sizeof(double) +
           jump->cells * laplace_length(jump->neighbours);
}

JumpMap jump_map(const Jump *jump, const Chain *chain)
{
    KeyScale *scales = (KeyScale *)(chain->values + jump->map);
    MapCell *cells = (MapCell *)(scales + jump->keys);
    return (JumpMap){scales, cells, (double *)(cells + 2 * (size_t)jump->cells)};
}

static double free_at(JumpMap map, uint32_t key, double u)
{
    KeyScale s = map.scales[key];
    return s.centre + s.scale * (s.wide_tails != 0 ? (u - 0.5) / (u * (1 - u)) : log(u / (1 - u)));
}

static double logit_at(JumpMap map, uint32_t key, double z)
{
    KeyScale s = map.scales[key];
    return s.wide_tails != 0 ? asinh((z - s.centre) / s.scale) : (z - s.centre) / s.scale;
}

static double place_of(JumpMap map, uint32_t key, double z)
{
    return fmax(DBL_MIN, fmin(1 / (1 + exp(-logit_at(map, key, z))), 1 - DBL_EPSILON));
}

/* Scalar keys come first, so each has the transform of its own number. */
static Range key_range(const Jump *jump, uint32_t key)
{
    return jump->key_nodes[key] != UINT32_MAX ? jump->transforms[key].range : (Range){-INFINITY, INFINITY};
}

double jump_key_value(const Jump *jump, JumpMap map, uint32_t key, double u)
{
    return range_from_free(key_range(jump, key), free_at(map, key, u));
}

double jump_key_place(const Jump *jump, JumpMap map, uint32_t key, double value)
{
    return place_of(map, key, range_to_free(key_range(jump, key), value));
}

/* Of the free coordinate by u. It is taken from the coordinate, so that a key too far out for u to tell does
 * not leave, just as none can land there. */
static double log_stretch(JumpMap map, uint32_t key, double z)
{
    double logit = logit_at(map, key, z), widening = map.scales[key].wide_tails != 0 ? cosh(logit) : 1;
    return log(2 * map.scales[key].scale * (1 + cosh(logit)) * widening);
}

static void round_down(const Jump *jump, double *values)
{
    for (uint32_t k = 0; k < jump->whole; k++)
        values[*jump->transforms[k].slots] = floor(values[*jump->transforms[k].slots]);
}

static double *kept_values(const Jump *jump, const Chain *chain)
{
    return chain->values + jump->work + 2 * (size_t)jump->slot_count;
}

double jump_read(const Jump *jump, Chain *chain, double *point)
{
    JumpMap map = jump_map(jump, chain);
    double *values = chain->values, log_density = target_current(&jump->target, chain);
    transforms_save(jump->transforms, jump->transform_count, values, kept_values(jump, chain));
    for (uint32_t k = 0; k < jump->whole; k++)
        values[*jump->transforms[k].slots] += (1 - 1e-6) * rng_uniform(&chain->rng);
    log_density +=
        transforms_read(jump->transforms, jump->transform_count, values, point, values + jump->work);
    round_down(jump, values);
    for (uint32_t k = 0; k < jump->keys; k++) {
        log_density += log_stretch(map, k, point[k]);
        point[k] = place_of(map, k, point[k]);
    }
    return log_density;
}

double jump_try(const Jump *jump, Chain *chain, const double *point)
{
    JumpMap map = jump_map(jump, chain);
    double z[JUMP_MOST_COORDINATES], log_density = 0;
    memcpy(z, point, (jump->keys + jump->neighbours) * sizeof *z);
    for (uint32_t k = 0; k < jump->keys; k++) {
        z[k] = free_at(map, k, point[k]);
        log_density += log_stretch(map, k, z[k]);
    }
    log_density += transforms_write(jump->transforms, jump->transform_count, z, chain->values,
                                    chain->values + jump->work);
    round_down(jump, chain->values);
    log_density += isfinite(log_density) ? target_try(&jump->target, chain) : 0;
    return isfinite(log_density) ? log_density : -INFINITY;
}

void jump_come_back(const Jump *jump, Chain *chain)
{
    transforms_restore(jump->transforms, jump->transform_count, kept_values(jump, chain), chain->values);
    target_undo(&jump->target, chain);
}

typedef struct {
    double point[JUMP_MOST_COORDINATES];
    double log_density; /* of the keys and the standardised neighbours */
    double log_chance;  /* the density with which the map proposes the keys */
    LaplaceFit fit;
} Landing;

/* Goes down the tree to the cell that holds the keys; with `rng`, to a cell at random, and draws them there.
 */
static void find_cell(const Jump *jump, JumpMap map, Rng *rng, Landing *landing)
{
    double low[JUMP_MOST_KEYS], high[JUMP_MOST_KEYS], *u = landing->point, volume = 1;
    for (uint32_t k = 0; k < jump->keys; k++) {
        low[k] = 0;
        high[k] = 1;
    }
    const MapCell *cell = map.cells;
    while (cell->children != 0) {
        const MapCell *lower = map.cells + (size_t)cell->children;
        size_t k = (size_t)cell->key;
        bool upper = rng ? rng_uniform(rng) * cell->weight >= lower->weight : u[k] >= cell->cut;
        (upper ? low : high)[k] = cell->cut;
        cell = lower + upper;
    }
    for (uint32_t k = 0; k < jump->keys; k++) {
        u[k] = rng ? low[k] + (high[k] - low[k]) * rng_uniform(rng) : u[k];
        volume *= high[k] - low[k];
    }
    landing->log_chance = log(cell->weight / volume);
    landing->fit = jump_fit(jump, map, cell->fit);
}

/* Of a scalar key's value, under a uniform u. */
static double log_reference(const Jump *jump, JumpMap map, uint32_t key, double u)
{
    return -log_stretch(map, key, free_at(map, key, u)) -
           log(range_stretch(key_range(jump, key), jump_key_value(jump, map, key, u)));
}

/* Takes one key out, and puts a new one in its place in their order. That is how a spare change point passes
 * the others. Returns the log ratio of the proposal's densities and volumes; NaN if they were out of order.
 */
static double reinsert(const Jump *jump, JumpMap map, Rng *rng, double *u)
{
    double x[JUMP_MOST_KEYS], ratio = 0;
    for (uint32_t k = 0; k < jump->keys; k++) {
        x[k] = jump_key_value(jump, map, k, u[k]);
        ratio = k == 0 || x[k - 1] < x[k] ? ratio + log_reference(jump, map, k, u[k]) : NAN;
    }
    uint32_t from = (uint32_t)rng_below(rng, jump->keys), to = from;
    double fresh = rng_uniform(rng), old = x[from], new = jump_key_value(jump, map, from, fresh);
    for (; to > 0 && x[to - 1] > new; to--)
        x[to] = x[to - 1];
    for (; to + 1 < jump->keys && x[to + 1] < new; to++)
        x[to] = x[to + 1];
    x[to] = new;
    for (uint32_t k = 0; k < jump->keys; k++) {
        Range range = key_range(jump, k);
        u[k] = jump_key_place(jump, map, k, x[k]);
        ratio = range.lower < x[k] && x[k] < range.upper ? ratio - log_reference(jump, map, k, u[k]) : NAN;
    }
    Range back = key_range(jump, to);
    return back.lower < old && old < back.upper
               ? log_reference(jump, map, to, jump_key_place(jump, map, to, old)) -
                     log_reference(jump, map, from, fresh) - ratio
               : NAN;
}

/* From the map, or else one or two keys from the prior. Returns the log of q(u | u') / q(u' | u). */
static double propose(const Jump *jump, Chain *chain, bool from_map, const Landing *now, Landing *next)
{
    JumpMap map = jump_map(jump, chain);
    Rng *rng = &chain->rng;
    memcpy(next->point, now->point, jump->keys * sizeof(double));
    if (from_map) {
        find_cell(jump, map, rng, next);
        return now->log_chance - next->log_chance;
    }
    double ratio = 0;
    if (jump->may_reorder && rng_below(rng, 2) == 0)
        ratio = reinsert(jump, map, rng, next->point);
    else
        for (uint64_t left = 1 + (jump->keys > 2 && rng_below(rng, 3) == 0); left > 0; left--) {
            uint64_t key = rng_below(rng, jump->keys);
            next->point[key] = rng_uniform(rng);
        }
    find_cell(jump, map, NULL, next);
    return ratio;
}

/* An exact draw that underflows is put at the least number, which so holds mass that its density does not
 * show. No jump can land there, and so none may leave. */
static bool is_at_underflow(const Jump *jump, const double *kept)
{
    for (uint32_t k = 0; k < jump->slot_count; k++)
        if (kept[k] != 0 && (fabs(kept[k]) <= DBL_MIN || fabs(kept[k]) >= 1 / DBL_MIN))
            return true;
    return false;
}

void jump_update(const void *spec, Chain *chain)
{
    const Jump *jump = spec;
    JumpMap map = jump_map(jump, chain);
    if (map.cells->weight == 0)
        return;
    Landing now, next;
    double standard[JUMP_MOST_NEIGHBOURS], *neighbours = next.point + jump->keys;
    now.log_density = jump_read(jump, chain, now.point);
    if (is_at_underflow(jump, kept_values(jump, chain)))
        return;
    find_cell(jump, map, NULL, &now);
    memcpy(standard, now.point + jump->keys, jump->neighbours * sizeof(double));
    now.log_density += laplace_standardise(now.fit, standard);
    for (uint32_t k = 0; k < MOST_PROPOSALS && k < 2 + jump->keys / 2; k++) {
        double ratio = propose(jump, chain, k == 0, &now, &next);
        if (isnan(ratio))
            continue;
        memcpy(neighbours, standard, jump->neighbours * sizeof(double));
        next.log_density = laplace_restore(next.fit, neighbours);
        next.log_density += jump_try(jump, chain, next.point);
        if (-rng_exponential(&chain->rng) < ratio + next.log_density - now.log_density) {
            target_keep(&jump->target, chain);
            transforms_save(jump->transforms, jump->transform_count, chain->values, kept_values(jump, chain));
            now = next;
        }
    }
    jump_come_back(jump, chain);
}
