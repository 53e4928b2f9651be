#include "runtime/update/survey.h"

#include "runtime/base/arena.h"

#include <math.h>
#include <string.h>

enum {
    MOST_KEYS_CUT_EVENLY = 4,
    DEEPEST = 160,
    PROBES_A_CUT = 2,
    MOST_PROBES_A_CUT = 6,
    LOANS = 3,
    MOST_LOANS = 12
};

static const double LEEWAY_KEPT = 0.6;
static const double NARROWEST = 1e-12;
static const double NEGLIGIBLE = 25;  /* nats below the highest */
static const double FLATTENING = 0.7; /* a power of the density, so that minor modes are proposed often */
static const double PRIOR_SHARE = 0.05;

typedef struct {
    uint32_t cell, depth;
    double *point, *low, *high;
    double *roughness; /* by key: how much the height changed at the last cut across it */
    double height;     /* the log density of the keys at the point */
    double leeway;     /* how much higher it may be elsewhere in the cell, by the cuts that made it */
    double log_volume;
    bool whole; /* it cannot be cut */
} Leaf;

typedef struct {
    const Jump *jump;
    Chain *chain;
    StopFlag stop;
    JumpMap map;
    Arena *arena;
    Leaf *leaves; /* leaf k has fit k */
    uint32_t count;
    double point[JUMP_MOST_COORDINATES];
    double highest;
    uint64_t evaluations;
} Survey;

static double density_of_neighbours(void *context, const double *z)
{
    Survey *s = context;
    memcpy(s->point + s->jump->keys, z, s->jump->neighbours * sizeof *z);
    s->evaluations++;
    return jump_try(s->jump, s->chain, s->point);
}

static LaplaceFit fit_of(const Survey *s, const Leaf *leaf)
{
    return jump_fit(s->jump, s->map, (double)(leaf - s->leaves));
}

static double density_at(Survey *s, const Leaf *leaf, const double *keys)
{
    memcpy(s->point, keys, s->jump->keys * sizeof *keys);
    return density_of_neighbours(s, fit_of(s, leaf).centre);
}

static void fit_leaf(Survey *s, Leaf *leaf, double at_centre)
{
    memcpy(s->point, leaf->point, s->jump->keys * sizeof(double));
    LaplaceProblem problem = {density_of_neighbours, s, s->jump->diagonal, s->highest - NEGLIGIBLE};
    leaf->height = laplace_improve(fit_of(s, leaf), at_centre, &problem);
    s->highest = fmax(s->highest, leaf->height);
}

/* Moves the leaf's point to the best of some others, if that beats `best`. The first differs only in `key`.
 * Returns the density there. */
static double probe(Survey *s, Leaf *leaf, uint32_t key, uint32_t count, double best)
{
    double keys[JUMP_MOST_KEYS];
    for (uint32_t p = 0; p < count || (p < MOST_PROBES_A_CUT && best == -INFINITY); p++) {
        for (uint32_t k = 0; k < s->jump->keys; k++)
            keys[k] = p > 0 || k == key
                          ? leaf->low[k] + (leaf->high[k] - leaf->low[k]) * rng_uniform(&s->chain->rng)
                          : leaf->point[k];
        double density = density_at(s, leaf, keys);
        if (density > best || best == -INFINITY) {
            best = density;
            memcpy(leaf->point, keys, s->jump->keys * sizeof *keys);
        }
    }
    return best;
}

/* A fit that is handed down can be impossible at the new point, or lead to a lesser peak of the neighbours.
 * So other leaves' fits are tried too, as they are or shaken. Returns the density at the best centre. */
static double borrow_fit(Survey *s, Leaf *leaf, double best)
{
    size_t n = s->jump->neighbours;
    Rng *rng = &s->chain->rng;
    memcpy(s->point, leaf->point, s->jump->keys * sizeof(double));
    for (int k = 0; n > 0 && k < (best == -INFINITY ? MOST_LOANS : LOANS); k++) {
        LaplaceFit lent = fit_of(s, &s->leaves[rng_below(rng, s->count)]);
        double z[JUMP_MOST_NEIGHBOURS];
        for (size_t j = 0; j < n; j++)
            z[j] = lent.centre[j] +
                   (k % 2 && best == -INFINITY ? k * lent.root[j + n * j] * rng_normal(rng) : 0);
        double density = density_of_neighbours(s, z);
        if (density > best) {
            best = density;
            memmove(fit_of(s, leaf).centre, lent.centre, laplace_length(n) * sizeof(double));
            memcpy(fit_of(s, leaf).centre, z, n * sizeof *z);
        }
    }
    return best;
}

/* NaN if there is no room. A whole number's cells end at whole numbers. */
static double find_cut(const Survey *s, const Leaf *leaf, uint32_t key)
{
    double cut = (leaf->low[key] + leaf->high[key]) / 2;
    if (key < s->jump->whole) {
        Range range = s->jump->transforms[key].range;
        double value = jump_key_value(s->jump, s->map, key, cut);
        for (int side = 0; side < 2; side++) {
            double end = side == 0 ? round(value) : round(value) + (value < round(value) ? -1 : 1);
            cut = range.lower < end && end < range.upper ? jump_key_place(s->jump, s->map, key, end) : NAN;
            if (leaf->low[key] < cut && cut < leaf->high[key])
                break;
        }
    }
    return leaf->low[key] + NARROWEST < cut && cut < leaf->high[key] - NARROWEST ? cut : NAN;
}

/* The widest key, allowing for how much each matters. */
static uint32_t key_to_cut(const Survey *s, const Leaf *leaf, bool evenly)
{
    uint32_t best = UINT32_MAX;
    double most = 0;
    for (uint32_t k = 0; k < s->jump->keys; k++) {
        double need = (leaf->high[k] - leaf->low[k]) * (evenly ? 1 : leaf->roughness[k]);
        if (need > most && !isnan(find_cut(s, leaf, k))) {
            most = need;
            best = k;
        }
    }
    return best;
}

static Leaf *add_leaf(Survey *s, const Leaf *like)
{
    size_t keys = s->jump->keys;
    Leaf *leaf = &s->leaves[s->count++];
    *leaf = like ? *like : (Leaf){0};
    leaf->point = like ? arena_copy(s->arena, like->point, 4 * keys, sizeof(double))
                       : ARENA_NEW(s->arena, double, 4 * keys);
    leaf->low = leaf->point + keys;
    leaf->high = leaf->low + keys;
    leaf->roughness = leaf->high + keys;
    if (like)
        memcpy(fit_of(s, leaf).centre, fit_of(s, like).centre,
               laplace_length(s->jump->neighbours) * sizeof(double));
    return leaf;
}

static void take_half(Survey *s, Leaf *leaf, const MapCell *parent, bool upper)
{
    size_t key = (size_t)parent->key;
    leaf->log_volume -= log(leaf->high[key] - leaf->low[key]);
    (upper ? leaf->low : leaf->high)[key] = parent->cut;
    leaf->log_volume += log(leaf->high[key] - leaf->low[key]);
    leaf->depth++;
    leaf->cell = (uint32_t)parent->children + upper;
    s->map.cells[leaf->cell] = (MapCell){.fit = (double)(leaf - s->leaves)};
}

/* The half without the leaf's point becomes a new leaf, whose fit starts from the old one's. */
static void cut_leaf(Survey *s, Leaf *leaf, bool evenly)
{
    uint32_t key = leaf->depth < DEEPEST ? key_to_cut(s, leaf, evenly) : UINT32_MAX;
    leaf->whole = key == UINT32_MAX;
    if (leaf->whole)
        return;
    MapCell *parent = &s->map.cells[leaf->cell];
    *parent = (MapCell){.children = 2.0 * s->count - 1, .key = key, .cut = find_cut(s, leaf, key)};
    Leaf *other = add_leaf(s, leaf);
    bool upper = leaf->point[key] >= parent->cut;
    take_half(s, leaf, parent, upper);
    take_half(s, other, parent, !upper);
    double density = probe(s, other, key, evenly ? PROBES_A_CUT : 1, -INFINITY);
    fit_leaf(s, other, density == -INFINITY ? borrow_fit(s, other, density) : density);
    double change = fabs(other->height - leaf->height);
    leaf->leeway = other->leeway = LEEWAY_KEPT * leaf->leeway;
    Leaf *lower = other->height < leaf->height ? other : leaf;
    lower->leeway = fmax(lower->leeway, isfinite(change) ? change : 0);
    change = fmin(change, 4);
    leaf->roughness[key] = other->roughness[key] = fmax(change * change, leaf->roughness[key] / 4);
}

static bool has_spent(const Survey *s, double share)
{
    return s->count >= share * s->jump->cells || (double)s->evaluations >= share * s->jump->evaluations ||
           stop_requested(s->stop);
}

static void cut_evenly(Survey *s)
{
    for (uint32_t before = 0; before < s->count && !has_spent(s, 0.2);) {
        before = s->count;
        for (uint32_t k = 0; k < before; k++)
            cut_leaf(s, &s->leaves[k], true);
    }
    uint64_t spent = s->evaluations;
    for (Leaf *leaf = s->leaves; leaf < s->leaves + s->count && !stop_requested(s->stop); leaf++) {
        double now = density_at(s, leaf, leaf->point), best = borrow_fit(s, leaf, now);
        if (best > -INFINITY && key_to_cut(s, leaf, true) != UINT32_MAX)
            best = probe(s, leaf, 0, s->jump->probes / s->count, best);
        if (best > now)
            fit_leaf(s, leaf, best);
    }
    s->evaluations = spent;
}

static double total_mass(const Survey *s, double power)
{
    double total = 0;
    for (const Leaf *leaf = s->leaves; leaf < s->leaves + s->count; leaf++)
        total += exp(power * (leaf->height - s->highest) + leaf->log_volume);
    return total;
}

/* False if none is worth cutting. A cell is fine enough once it would hold little even at the peak. */
static bool cut_best_of_each_size(Survey *s)
{
    Leaf *best[DEEPEST + 1] = {0};
    double finest = log(total_mass(s, 1) / 256);
    for (Leaf *leaf = s->leaves; leaf < s->leaves + s->count; leaf++)
        if (!leaf->whole && leaf->log_volume > finest &&
            (!best[leaf->depth] ||
             leaf->height + leaf->leeway > best[leaf->depth]->height + best[leaf->depth]->leeway))
            best[leaf->depth] = leaf;
    bool any = false;
    for (size_t depth = 0; depth <= DEEPEST && !has_spent(s, 1); depth++) {
        any |= best[depth] != NULL;
        if (best[depth])
            cut_leaf(s, best[depth], false);
    }
    return any;
}

/* Those within a factor of e of the heaviest. False if each is already a small share. */
static bool cut_heaviest(Survey *s)
{
    double heaviest = -INFINITY, small = s->highest + log(total_mass(s, 1) / 256);
    for (const Leaf *leaf = s->leaves; leaf < s->leaves + s->count; leaf++)
        heaviest = leaf->whole ? heaviest : fmax(heaviest, leaf->height + leaf->log_volume);
    for (Leaf *leaf = s->leaves, *end = leaf + s->count; heaviest > small && leaf < end; leaf++)
        if (leaf->height + leaf->log_volume > heaviest - 1 && !has_spent(s, 1))
            cut_leaf(s, leaf, false);
    return heaviest > small;
}

static void weigh_cells(const Survey *s)
{
    double total = total_mass(s, FLATTENING);
    for (const Leaf *leaf = s->leaves; leaf < s->leaves + s->count; leaf++)
        s->map.cells[leaf->cell].weight =
            exp(leaf->log_volume) * (PRIOR_SHARE + exp(FLATTENING * (leaf->height - s->highest)) / total);
    for (MapCell *cell = s->map.cells + 2 * (size_t)s->count - 1; cell-- > s->map.cells;)
        if (cell->children != 0)
            cell->weight =
                s->map.cells[(size_t)cell->children].weight + s->map.cells[(size_t)cell->children + 1].weight;
}

/* A bounded key is uniform in u. Another has its prior's quartiles, or wider ones to take in the chain. */
static KeyScale prior_scale(const Survey *s, uint32_t key)
{
    const Chain *chain = s->chain;
    uint32_t node = s->jump->key_nodes[key];
    if (node == UINT32_MAX || range_sides(s->jump->transforms[key].range) == 3)
        return (KeyScale){.scale = 1};
    Range range = s->jump->transforms[key].range;
    const Dist *dist = node_shape(chain->table, node)->dist;
    const double *x = node_roots(chain->table, node, chain->values, chain->node_scratch);
    double now = range_to_free(range, *x + 0.5 * dist->discrete), quartiles[] = {NAN, NAN};
    for (int k = 0; k < 2 && dist->quantile; k++)
        quartiles[k] = range_to_free(
            range, dist_quantile_between(dist, x + 1, range.lower, range.upper, 0.25 + 0.5 * k) +
                       k * dist->discrete);
    double spread = (quartiles[1] - quartiles[0]) / 2, centre = quartiles[0] + spread;
    if (spread > 0 && (range_sides(range) == 0 ? isfinite(spread) : spread < 10))
        return (KeyScale){centre, fmax(spread, fabs(now - centre) / 4), false};
    return (KeyScale){now, range_sides(range) == 0 ? 1 + fabs(now) : 2, true};
}

/* Where the data that a key meets fill little of its prior, they get most of u instead. */
static void choose_scale(const Survey *s, uint32_t key)
{
    KeyScale *scale = &s->map.scales[key];
    *scale = prior_scale(s, key);
    if (s->jump->key_nodes[key] == UINT32_MAX)
        return;
    Range range = s->jump->transforms[key].range, met = s->jump->data_met[key];
    double margin = (met.upper - met.lower) / 8, low = met.lower + margin, high = met.upper - margin;
    if (!(range.lower < low && low < high && high < range.upper))
        return;
    double share = jump_key_place(s->jump, s->map, key, high) - jump_key_place(s->jump, s->map, key, low);
    double spread = (range_to_free(range, high) - range_to_free(range, low)) / 2;
    if (spread < scale->scale && share < 0.1)
        *scale = (KeyScale){range_to_free(range, low) + spread, spread / 1.5, true};
}

static void plant_root(Survey *s)
{
    const Jump *jump = s->jump;
    for (uint32_t k = 0; k < jump->keys; k++)
        choose_scale(s, k);
    double at_start = jump_read(jump, s->chain, s->point);
    Leaf *root = add_leaf(s, NULL);
    for (uint32_t k = 0; k < jump->keys; k++) {
        root->point[k] = s->point[k];
        root->high[k] = 1;
        root->roughness[k] = 16;
    }
    LaplaceFit fit = fit_of(s, root);
    for (size_t j = 0; j < fit.n; j++) {
        fit.centre[j] = s->point[jump->keys + j];
        fit.root[j + fit.n * j] = 0.1 + 0.01 * fabs(fit.centre[j]);
    }
    fit_leaf(s, root, isfinite(at_start) ? at_start : -INFINITY);
}

void survey_keys(const Jump *jump, Chain *chain, StopFlag stop)
{
    Survey s = {jump, chain, stop, jump_map(jump, chain), arena_new(), .highest = -INFINITY};
    memset(chain->values + jump->map, 0, jump_map_length(jump) * sizeof(double));
    s.leaves = ARENA_NEW(s.arena, Leaf, jump->cells);
    plant_root(&s);
    if (isfinite(s.highest)) {
        if (jump->keys <= MOST_KEYS_CUT_EVENLY)
            cut_evenly(&s);
        while (!has_spent(&s, 0.8) && cut_best_of_each_size(&s))
            continue;
        while (!has_spent(&s, 1) && cut_heaviest(&s))
            continue;
        weigh_cells(&s);
    }
    jump_come_back(jump, chain);
    arena_free(s.arena);
}
