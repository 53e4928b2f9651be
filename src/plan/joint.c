#include "plan/joint.h"

#include "kernel/density.h"
#include "plan/blocks.h"
#include "plan/disjoint.h"
#include "plan/views.h"
#include "runtime/update/gaussian.h"

enum {
    MOST_SIBLINGS_COLLAPSED = 8, /* more than this are effects of some kind, not population parameters */
    MOST_COLLAPSED_UNITS = 48,
    LARGEST_COLLAPSED_BLOCK = 12,
    MOST_FIXED_EFFECTS = 40,
    LARGEST_BLOCK = 64,
    MOST_COSTLY_APART = 6,
    LONG_GRADIENT = 12,
};

typedef struct {
    Unit *unit;
    Bearing bearing;
    uint32_t dimension;
} Candidate;

static Bearing bearing_of(Planner *planner, const Collapse *collapse, const Unit *unit)
{
    Arena *arena = arena_new();
    Factors factors = factors_of(planner, arena, unit_owner(unit));
    roles_begin(planner, unit_owner(unit), factors);
    Bearing bearing = views_bearing(collapse, factors);
    roles_end(planner, unit_owner(unit), factors);
    arena_free(arena);
    return bearing;
}

/* A conjugate precision of the observations mixes well as it is; one of the effects does not. */
static bool gains_by_collapse(const Candidate *candidate)
{
    Bearing bearing = candidate->bearing;
    return bearing.in_locations ||
           (candidate->unit->conjugacy.family == FAMILY_NONE ? bearing.in_groups : bearing.in_priors);
}

static void add_collapsed_block(Planner *planner, Collapse *collapse, const GPtrArray *units, bool whole)
{
    BlockDraft draft = blocks_begin(planner, (Unit *const *)units->pdata, units->len, (Slots){0});
    Factors others = views_add(collapse, draft.arena, draft.owner, draft.factors, whole, &draft.block.target);
    draft.block.target.sums = summing_log_density(planner, draft.owner, others);
    draft.block.backed = true;
    const char *reason = NULL;
    for (guint k = 0; k < units->len; k++) {
        Unit *unit = units->pdata[k];
        unit->taken = unit->conjugacy.family == FAMILY_NONE;
        draft.block.backed &= !unit->taken;
        reason = unit->taken && !reason
                     ? arena_printf(planner->scratch, " %s is not conjugate: %s.",
                                    plan_slots_text(planner->graph, planner->scratch, unit->slots),
                                    unit->conjugacy.reason)
                     : reason;
    }
    draft.block.proposals = whole && draft.block.dimension == 1 ? 1 : 2;
    const char *why =
        whole ? "The linear unknowns would have to follow each move, so all of them are integrated out."
              : "Given the groups' linear unknowns a variance can barely move, so those are integrated out.";
    blocks_end(planner, &draft, "adaptive Metropolis on the marginal likelihood",
               arena_printf(planner->arena, "%s%s", why, reason ? reason : ""));
}

static void add_collapsed_phase(Planner *planner, Collapse *collapse, GArray *candidates, bool whole)
{
    uint32_t largest = planner->without & WITHOUT_BLOCKS ? 1 : LARGEST_COLLAPSED_BLOCK;
    for (guint k = 0; k < candidates->len; k++) {
        Candidate *first = &g_array_index(candidates, Candidate, k);
        if (!first->unit || first->bearing.in_locations != whole)
            continue;
        g_autoptr(GPtrArray) units = g_ptr_array_new();
        uint32_t dimension = 0;
        for (Candidate *c = first; c < &g_array_index(candidates, Candidate, candidates->len); c++) {
            if (c->unit && c->bearing.in_locations == whole && c->bearing.parts == first->bearing.parts &&
                (c == first || dimension + c->dimension <= largest)) {
                g_ptr_array_add(units, c->unit);
                dimension += c->dimension;
                c->unit = NULL;
            }
        }
        add_collapsed_block(planner, collapse, units, whole);
    }
}

void joint_add_collapsed(Planner *planner, Collapse *collapse, GArray *units)
{
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    for (guint k = 0; k < units->len && candidates->len < MOST_COLLAPSED_UNITS; k++) {
        Candidate candidate = {.unit = &g_array_index(units, Unit, k)};
        if (candidate.unit->taken || candidate.unit->siblings > MOST_SIBLINGS_COLLAPSED)
            continue;
        candidate.dimension = blocks_dimension(planner, candidate.unit);
        if (candidate.dimension == 0 || candidate.dimension > LARGEST_BLOCK)
            continue;
        candidate.bearing = bearing_of(planner, collapse, candidate.unit);
        if (gains_by_collapse(&candidate))
            g_array_append_val(candidates, candidate);
    }
    /* The first kind conditions on the population blocks, which the second leaves stale. */
    add_collapsed_phase(planner, collapse, candidates, false);
    add_collapsed_phase(planner, collapse, candidates, true);
}

typedef struct {
    uint32_t count;
    bool *smooth;
} Gradient;

static void add_gradient(const void *context, const BoundTerm *bound, Expr *sums)
{
    const Gradient *gradient = context;
    sums[0] = density_expression(bound->pool, bound->term->shape, bound->roots, bound->moving);
    algebra_derivatives(bound->pool, sums, 1, bound->targets, gradient->count, sums + 1);
    for (uint32_t k = 1; k <= gradient->count; k++) {
        if (sums[k] == EXPR_NONE) {
            *gradient->smooth = false;
            sums[k] = expr_const(bound->pool, 0);
        }
    }
}

static bool has_gradient(Planner *planner, const BlockDraft *draft)
{
    bool smooth = draft->factors.stored.count == 0 && summing_has_expressions(planner, draft->factors);
    Gradient gradient = {draft->owner.width, &smooth};
    const GPtrArray *terms = terms_of(planner, draft->arena, draft->factors);
    Expr *sums = ARENA_NEW(draft->arena, Expr, 1 + gradient.count);
    for (guint t = 0; t < terms->len && smooth; t++) {
        BoundTerm bound = term_template(draft->arena, terms->pdata[t], gradient.count);
        add_gradient(&gradient, &bound, sums);
    }
    return smooth;
}

static void add_plain_block(Planner *planner, Unit *const *units, size_t count)
{
    BlockDraft draft = blocks_begin(planner, units, count, (Slots){0});
    Block *block = &draft.block;
    bool smooth = block->has_gradient = count > 1 && has_gradient(planner, &draft);
    Gradient gradient = {draft.owner.width, &smooth};
    block->target.sums = smooth ? summing_build(planner, draft.owner, draft.factors,
                                                (Summands){1 + gradient.count, add_gradient, &gradient})
                                : summing_log_density(planner, draft.owner, draft.factors);
    if (smooth && gradient.count >= LONG_GRADIENT)
        block->without_gradient = summing_log_density(planner, draft.owner, draft.factors);
    block->proposals = block->has_gradient ? 2 : 4;
    for (size_t k = 0; k < count; k++)
        units[k]->taken = true;
    const char *why = count > 1 ? "They share children, so they move together."
                                : "It is constrained, so it moves in free coordinates.";
    blocks_end(planner, &draft,
               block->has_gradient ? "Metropolis with Newton proposals" : "adaptive Metropolis",
               arena_printf(planner->arena, "%s %s is not conjugate: %s.", why,
                            plan_slots_text(planner->graph, planner->scratch, units[0]->slots),
                            units[0]->conjugacy.reason));
}

/* Normal unknowns that are too many for a linear part still gain from being drawn in batches of coefficients.
 */
static void add_normal_block(Planner *planner, Unit *const *units, size_t count)
{
    Slot slots[GAUSSIAN_MOST_UNKNOWNS];
    for (size_t k = 0; k < count; k++)
        slots[k] = *units[k]->slots.slots;
    Owners owner = {slots, 1, (uint32_t)count};
    Conjugacy jointly = {0};
    conjugacy_classify(planner, owner, &jointly);
    if (jointly.family != FAMILY_NORMAL)
        return;
    conjugacy_add_step(planner, owner, jointly);
    for (size_t k = 0; k < count; k++)
        units[k]->taken = true;
}

/* Such as the local scales of a shrinkage prior: far from normal, and cheap to move side by side. */
static bool is_local_hyperparameter(const Planner *planner, const Unit *unit)
{
    const Graph *graph = planner->graph;
    Slot slot = *unit->slots.slots;
    for (uint32_t r = graph->reader_start[slot]; r < graph->reader_start[slot + 1]; r++)
        if (node_shape(planner->table, graph->readers[r])->kind != SHAPE_RANDOM ||
            graph_node_is_observed(graph, graph->readers[r]))
            return false;
    return unit->siblings > MOST_SIBLINGS_COLLAPSED;
}

static bool suits_block(const Planner *planner, const Unit *unit, Family family)
{
    const Dist *dist = node_shape(planner->table, unit->node)->dist;
    return !unit->taken && unit->slots.count == 1 && !dist->discrete && dist->tie == TIE_NONE &&
           unit->conjugacy.family == family && (family == FAMILY_NONE || !unit->conjugacy.bounded) &&
           (unit->crowded || (unit->siblings <= MOST_FIXED_EFFECTS &&
                              shape_has_fixed_prior(node_shape(planner->table, unit->node)) &&
                              !is_local_hyperparameter(planner, unit)));
}

static uint32_t *join_by_factors(Planner *planner, Arena *arena, const GPtrArray *units)
{
    uint32_t *sets = ARENA_NEW(arena, uint32_t, units->len);
    Slot *slots = ARENA_NEW(arena, Slot, units->len);
    for (guint k = 0; k < units->len; k++)
        slots[k] = *((const Unit *)units->pdata[k])->slots.slots;
    Factors factors = factors_of(planner, arena, (Owners){slots, units->len, 1});
    disjoint_reset(sets, units->len);
    for (uint32_t i = 0; i < units->len; i++) {
        for (uint32_t k = factors.start[i]; k < factors.start[i + 1]; k++) {
            uint32_t *mark = &planner->node_mark[factors.nodes[k]];
            disjoint_join(sets, i, *mark ? *mark - 1 : i);
            *mark = i + 1;
        }
    }
    for (uint32_t k = 0; k < factors.start[units->len]; k++)
        planner->node_mark[factors.nodes[k]] = 0;
    return sets;
}

typedef void AddBlock(Planner *planner, Unit *const *units, size_t count);

static bool feeds_array_function(Planner *planner, Arena *arena, const Unit *unit)
{
    NodeList stored = factors_of(planner, arena, unit_owner(unit)).stored;
    for (uint32_t k = 0; k < stored.count; k++)
        if (node_shape(planner->table, stored.nodes[k])->kind == SHAPE_ARRAY)
            return true;
    return false;
}

/* A few unknowns that feed a matrix's factorisation would make every move of many others pay for one. So
 * they are put last; returns the number before them. */
static size_t set_costly_apart(Planner *planner, Arena *arena, Unit **members, size_t count)
{
    if (count <= LARGEST_COLLAPSED_BLOCK)
        return count;
    Unit *costly[MOST_COSTLY_APART + 1];
    size_t found = 0, cheap = 0;
    for (size_t k = 0; k < count && found <= MOST_COSTLY_APART; k++)
        if (feeds_array_function(planner, arena, members[k]))
            costly[found++] = members[k];
    if (found > MOST_COSTLY_APART)
        return count;
    for (size_t k = 0; k < count; k++)
        if (k - cheap == found || members[k] != costly[k - cheap])
            members[cheap++] = members[k];
    for (size_t k = 0; k < found; k++)
        members[cheap + k] = costly[k];
    return cheap;
}

static void add_connected(Planner *planner, GArray *all, Family family, size_t largest, AddBlock *add)
{
    g_autoptr(GPtrArray) units = g_ptr_array_new();
    for (guint k = 0; k < all->len; k++)
        if (suits_block(planner, &g_array_index(all, Unit, k), family))
            g_ptr_array_add(units, &g_array_index(all, Unit, k));
    Arena *arena = arena_new();
    uint32_t *sets = join_by_factors(planner, arena, units);
    Unit **members = ARENA_NEW(arena, Unit *, units->len);
    for (uint32_t first = 0; first < units->len; first++) {
        size_t count = 0;
        for (uint32_t k = first; sets[first] == first && k < units->len; k++)
            if (disjoint_find(sets, k) == first)
                members[count++] = units->pdata[k];
        size_t cheap = set_costly_apart(planner, arena, members, count);
        if (count - cheap > 1)
            add(planner, members + cheap, count - cheap);
        count = cheap;
        for (size_t piece = 0, pieces = (count + largest - 1) / largest; count > 1 && piece < pieces; piece++)
            add(planner, members + piece * count / pieces,
                (piece + 1) * count / pieces - piece * count / pieces);
    }
    arena_free(arena);
}

void joint_add_blocks(Planner *planner, GArray *units)
{
    if (!(planner->without & WITHOUT_BLOCKS)) {
        add_connected(planner, units, FAMILY_NONE, LARGEST_BLOCK, add_plain_block);
        add_connected(planner, units, FAMILY_NORMAL, GAUSSIAN_MOST_UNKNOWNS, add_normal_block);
    }
    for (guint k = 0; k < units->len; k++) {
        Unit *unit = &g_array_index(units, Unit, k);
        if (unit->taken || unit->conjugacy.family != FAMILY_NONE ||
            node_shape(planner->table, unit->node)->dist->tie == TIE_NONE)
            continue;
        if (blocks_dimension(planner, unit) > 0)
            add_plain_block(planner, &unit, 1);
        unit->taken = true; /* with no free coordinate it has only one value */
    }
}
