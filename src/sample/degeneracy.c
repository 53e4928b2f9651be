#include "sample/degeneracy.h"

#include "graph/derive.h"
#include "graph/slots_text.h"
#include "graph/support.h"
#include "runtime/update/gaussian.h"
#include "runtime/update/metropolis.h"
#include "sample/mass.h"

#include <math.h>

enum { SWEEPS_A_LOOK = 32, MOST_PROBED = 32, MOST_DOUBLINGS = 40 };

static const double EXTREME = 1e200, RESOLUTION = 1e-14, LEAST_SHARE = 0.02;

/* A statement's counts, in a chain's memory. */
typedef struct {
    double overflow, unresolved;
    double slot; /* of the last node that was either */
} Sightings;

struct Watch {
    const Plan *plan;
    GArray **nodes;      /* by statement: its live nodes that have a scale or are continuous unknowns */
    bool *drawn_exactly; /* by statement */
    GArray *flat;        /* slots */
    Slot counts;         /* the looks, and then the Sightings */
};

static Sightings *sightings_of(const Watch *watch, const Chain *chain)
{
    return (Sightings *)(chain->values + watch->counts + 1);
}

static uint32_t statement_of(const Graph *graph, Slot slot)
{
    return graph->table.nodes[graph->slot_node[slot]].statement;
}

const Watch *degeneracy_watch(Arena *arena, const Plan *plan)
{
    const Graph *graph = plan->graph;
    size_t length = 1 + graph->statement_count * sizeof(Sightings) / sizeof(double);
    Watch watch = {plan, ARENA_NEW(arena, GArray *, graph->statement_count),
                   ARENA_NEW(arena, bool, graph->statement_count), list_new(arena),
                   kernel_set_reserve(plan->kernels, length, 0)};
    for (uint32_t k = 0; k < plan->step_count; k++)
        if (plan->list->moves[k].method == METHOD_CONJUGATE)
            watch.drawn_exactly[statement_of(graph, *plan->list->moves[k].moved.slots)] = true;
    for (uint32_t node = 0; node < graph->table.node_count; node++) {
        const Shape *shape = node_shape(&graph->table, node);
        if (!graph->live[node] || shape->kind != SHAPE_RANDOM || shape->dist->discrete ||
            shape->dist->rank != RANK_SCALAR)
            continue;
        GArray **nodes = &watch.nodes[graph->table.nodes[node].statement];
        *nodes = list_add(*nodes ? *nodes : list_new(arena), node);
        if (!shape->dist->draw && !shape_root_is_constant(shape, 0) && watch.flat->len < MOST_PROBED)
            list_add(watch.flat, graph->table.nodes[node].slot);
    }
    return arena_copy(arena, &watch, 1, sizeof watch);
}

static bool is_extreme(double x, double limit)
{
    return fabs(x) > limit || (x != 0 && fabs(x) < 1 / limit);
}

/* An exact draw keeps the mass that lies past the end of the range, by putting it at the end. */
static bool reads_extreme_draw(const Watch *watch, const Chain *chain, uint32_t node)
{
    const Graph *graph = watch->plan->graph;
    g_autoptr(GArray) parents = g_array_new(FALSE, FALSE, sizeof(Slot));
    walk_add_parents(graph, &node, 1, parents);
    for (guint k = 0; k < parents->len; k++)
        if (watch->drawn_exactly[statement_of(graph, list_at(parents, k))] &&
            is_extreme(chain->values[list_at(parents, k)], sqrt(EXTREME)))
            return true;
    return false;
}

static void look_at(const Watch *watch, Chain *chain, uint32_t node, Sightings *seen)
{
    const Shape *shape = node_shape(chain->table, node);
    const double *roots = node_roots(chain->table, node, chain->values, chain->node_scratch);
    bool has_scale = dist_is_location_scale(shape->dist);
    ParamRole role = shape->dist->params[1].role;
    double x = roots[0], spread = has_scale ? roots[2] : 1;
    double scale = role == PARAM_COVARIANCE ? sqrt(spread)
                   : role == PARAM_RATE     ? 1 / spread
                                            : 1 / sqrt(spread);
    bool overflow =
        (fabs(x) > EXTREME || is_extreme(spread, EXTREME)) && !shape_root_is_constant(shape, has_scale * 2);
    /* A Gaussian part is integrated out while its scales move, so its draws need not resolve them. */
    bool unresolved = has_scale && !shape_root_is_constant(shape, 0) && !shape_root_is_constant(shape, 2) &&
                      !watch->plan->linear[chain->table->nodes[node].slot] && scale < RESOLUTION * fabs(x);
    if ((overflow || unresolved) && !reads_extreme_draw(watch, chain, node)) {
        *(overflow ? &seen->overflow : &seen->unresolved) += 1;
        seen->slot = chain->table->nodes[node].slot;
    }
}

void degeneracy_look(const Watch *watch, Chain *chain)
{
    if (chain->sweep % SWEEPS_A_LOOK != 0 || chain_is_tuning(chain))
        return;
    uint64_t look = (uint64_t)chain->values[watch->counts]++;
    for (uint32_t s = 0; s < watch->plan->graph->statement_count; s++)
        if (watch->nodes[s])
            look_at(watch, chain, list_at(watch->nodes[s], look % watch->nodes[s]->len),
                    &sightings_of(watch, chain)[s]);
}

Degeneracy degeneracy_seen(const Watch *watch, Chain *const *chains, uint32_t count)
{
    for (uint32_t s = 0; s < watch->plan->graph->statement_count; s++) {
        Sightings all = {0};
        double least = 1;
        for (uint32_t c = 0; c < count; c++) {
            const Sightings *own = &sightings_of(watch, chains[c])[s];
            all = (Sightings){all.overflow + own->overflow, all.unresolved + own->unresolved,
                              fmax(all.slot, own->slot)};
            least += LEAST_SHARE * chains[c]->values[watch->counts];
        }
        if (all.overflow + all.unresolved > least)
            return (Degeneracy){all.overflow > 0 ? DEGENERATE_OVERFLOW : DEGENERATE_UNRESOLVED,
                                (Slot)all.slot};
    }
    return (Degeneracy){DEGENERATE_NOT, SLOT_NONE};
}

bool degeneracy_has_flat_priors(const Watch *watch)
{
    return watch->flat->len > 0;
}

static bool has_slot(Slots slots, Slot slot)
{
    for (uint32_t k = 0; k < slots.count; k++)
        if (slots.slots[k] == slot)
            return true;
    return false;
}

/* With a non-centred move's target, effects that are not integrated out follow the slot. */
static double density_with(const Plan *plan, const BlockTarget *target, Chain *chain, Slot slot, double x)
{
    chain->values[slot] = x;
    derive_stored(plan->graph, chain->values, chain->node_scratch);
    return target ? target_try(target, chain) : mass_log_density(plan, chain);
}

/* Whether the last doubling of the distance that can be computed adds as much mass as the one before. */
static bool has_endless_tail(const Plan *plan, const BlockTarget *target, Chain *chain, Slot slot,
                             double sign)
{
    double x = chain->values[slot],
           first = target ? target_current(target, chain) : mass_log_density(plan, chain);
    double before = NAN, gain = NAN;
    for (int k = 1; k <= MOST_DOUBLINGS && !(before < first - 1e4); k++) {
        double distance = ldexp(1 + fabs(x), k);
        double log_mass = density_with(plan, target, chain, slot, x + sign * distance) + log(distance);
        if (isnan(log_mass))
            break;
        gain = log_mass - before;
        before = log_mass;
    }
    density_with(plan, target, chain, slot, x);
    return gain > -0.01;
}

static DegeneracyKind probe_tails(const Plan *plan, const BlockTarget *target, Chain *chain, Slot slot)
{
    Range range = support_range(plan->graph, slot);
    if (isinf(range.lower) && has_endless_tail(plan, target, chain, slot, -1))
        return DEGENERATE_FALLING;
    return isinf(range.upper) && has_endless_tail(plan, target, chain, slot, 1) ? DEGENERATE_RISING
                                                                                : DEGENERATE_NOT;
}

static DegeneracyKind probe_slot(const Plan *plan, Chain *chain, Slot slot)
{
    for (const LinearView *view = plan->integrals; view < plan->integrals + plan->list->part_count; view++)
        for (uint32_t k = 0; k < view->part->population.count; k++)
            if (view->part->population.slots[k] == slot)
                return (Conditioned)chain->values[view->part->conditioned] >> k & 1 ? DEGENERATE_SINGULAR
                                                                                    : DEGENERATE_NOT;
    if (plan->linear[slot])
        return DEGENERATE_NOT;
    DegeneracyKind kind = DEGENERATE_NOT;
    for (uint32_t k = 0; kind == DEGENERATE_NOT && k < plan->step_count; k++) {
        const Move *move = &plan->list->moves[k];
        if (move->coordinates == COORDINATES_NON_CENTRED && has_slot(move->moved, slot))
            kind = probe_tails(plan, &((const MetropolisBlock *)plan->steps[k].spec)->target, chain, slot);
    }
    return kind == DEGENERATE_NOT ? probe_tails(plan, NULL, chain, slot) : kind;
}

Degeneracy degeneracy_probe(const Watch *watch, Chain *copy)
{
    Degeneracy found = {DEGENERATE_NOT, SLOT_NONE};
    for (guint k = 0; found.kind == DEGENERATE_NOT && k < watch->flat->len; k++)
        found = (Degeneracy){probe_slot(watch->plan, copy, list_at(watch->flat, k)), list_at(watch->flat, k)};
    return found;
}

static const char *wall_text(Arena *arena, const Graph *graph, Degeneracy degeneracy, const char *name)
{
    const GArray *behind = walk_parents(arena, graph, &graph->slot_node[degeneracy.slot], 1);
    GArray *others = list_new(arena);
    for (guint k = 0; k < behind->len; k++)
        if (list_at(behind, k) != degeneracy.slot || behind->len == 1)
            list_add(others, list_at(behind, k));
    return arena_printf(arena,
                        "The draws are piled against a limit of the arithmetic: %s %s %s.\n"
                        "The posterior may be improper. Look for a prior that is too wide, on %s.\n",
                        degeneracy.kind == DEGENERATE_OVERFLOW ? "the value or spread of" : "the spread of",
                        name,
                        degeneracy.kind == DEGENERATE_OVERFLOW ? "nearly overflows" : "is lost in rounding",
                        graph_slots_text(graph, arena, (Slots){list_items(others), others->len}));
}

const char *degeneracy_text(Arena *arena, const Graph *graph, Degeneracy degeneracy)
{
    static const char *const causes[] = {
        [DEGENERATE_RISING] = "the data do not keep it from growing without end",
        [DEGENERATE_FALLING] = "the data do not keep it from falling without end",
        [DEGENERATE_SINGULAR] = "other unknowns can offset it exactly",
    };
    if (degeneracy.kind == DEGENERATE_NOT)
        return NULL;
    const char *name = graph_slot_name(graph, arena, degeneracy.slot);
    if (degeneracy.kind >= DEGENERATE_OVERFLOW)
        return wall_text(arena, graph, degeneracy, name);
    return arena_printf(arena,
                        "The posterior is improper: %s has a flat prior, and %s.\nGive it a proper prior.\n",
                        name, causes[degeneracy.kind]);
}
