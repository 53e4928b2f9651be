/* Jumps between modes: which unknowns are keys, which keys jump together, and which neighbours go with them.
 */
#include "graph/disjoint.h"
#include "plan/choose/bends.h"
#include "plan/choose/planner.h"
#include "runtime/update/jump.h"

enum {
    MOST_MANY_VALUED_KEYS = 12,
    MOST_MAPPED_INDICATORS = 6, /* the map can hold every choice of so many */
    LEAST_CHILDREN = 4,         /* a discrete unknown with fewer is a label or a missing value */
};

typedef enum { KEY_NONE, KEY_PLACE, KEY_PERIOD, KEY_DISCRETE } KeyKind;

typedef struct {
    Planner *planner;
    const Graph *graph;
    Arena *arena;
    GArray *jumps;         /* of Move */
    KeyKind *kinds;        /* by element */
    GArray *met;           /* of Range: the span of the data that a slot meets in bends */
    uint32_t *met_numbers; /* by slot: 1 + its place in that, or 0 */
    bool *crowded;         /* by element, as its Unit is */
    bool *linear;          /* by element: it is in a Gaussian part */
} Finder;

static const Shape *shape_of(const Finder *f, uint32_t e)
{
    return node_shape(f->planner->table, f->planner->elements[e].node);
}

static uint32_t element_at(const Finder *f, Slot slot)
{
    return f->planner->element_numbers[slot] - 1;
}

static Range *data_met(const Finder *f, Slot slot)
{
    uint32_t *number = &f->met_numbers[slot];
    if (*number == 0)
        *number = g_array_append_vals(f->met, &(Range){NAN, NAN}, 1)->len;
    return &g_array_index(f->met, Range, *number - 1);
}

static uint32_t siblings(const Finder *f, uint32_t e)
{
    return f->planner->site_size[f->planner->elements[e].site];
}

static bool is_population(const Finder *f, uint32_t e)
{
    return siblings(f, e) <= MOST_POPULATION_SIBLINGS ||
           (siblings(f, e) <= MOST_FIXED_EFFECTS && (f->crowded[e] || shape_has_fixed_prior(shape_of(f, e))));
}

static bool is_free_and_continuous(const Finder *f, uint32_t e)
{
    return !f->linear[e] && !f->planner->elements[e].held && !shape_of(f, e)->dist->discrete;
}

/* A subject's own change point makes the population's unknowns beside it no places. */
static void mark_bend(Finder *f, const Slot *row, const Bend *bend, GArray *slots)
{
    g_array_set_size(slots, 0);
    for (uint32_t k = 0; k < bend->count; k++) {
        Slot slot = row[bend->holes[k]];
        if (f->graph->slot_kind[slot] == SLOT_STORED)
            walk_add_parents(f->graph, &f->graph->slot_node[slot], 1, slots);
        else if (f->graph->slot_kind[slot] == SLOT_UNKNOWN)
            list_add(slots, slot);
    }
    for (guint k = 0; k < slots->len; k++)
        if (!is_population(f, element_at(f, list_at(slots, k))))
            return;
    for (guint k = 0; k < slots->len; k++) {
        uint32_t e = element_at(f, list_at(slots, k));
        Tie tie = shape_of(f, e)->dist->tie;
        if (is_free_and_continuous(f, e) && (tie == TIE_NONE || tie == TIE_SIMPLEX))
            f->kinds[e] = MAX(f->kinds[e], bend->periodic ? KEY_PERIOD : KEY_PLACE);
    }
}

static bool has_same_holes(const Bend *bend, const Slot *row, const Slot *earlier)
{
    for (uint32_t k = 0; k < bend->count; k++)
        if (!earlier || row[bend->holes[k]] != earlier[bend->holes[k]])
            return false;
    return true;
}

static void note_data_met(Finder *f, const Slot *row, const Bend *bend)
{
    for (uint32_t k = 0; bend->data_hole && k < bend->count; k++) {
        Range *met = data_met(f, row[bend->holes[k]]);
        double x = f->graph->values[row[bend->data_hole - 1]];
        *met = (Range){fmin(met->lower, x), fmax(met->upper, x)};
    }
}

/* A constant is no axis for a curve to turn along. */
static bool runs_along_data(const Finder *f, const Slot *row, const Bend *bend)
{
    const Range *met = data_met(f, row[*bend->holes]);
    return !bend->data_hole || met->lower < met->upper;
}

static void find_places(Finder *f)
{
    const NodeTable *table = f->planner->table;
    const GArray **bends = ARENA_NEW(f->arena, const GArray *, table->shape_count);
    const Slot **last_row = ARENA_NEW(f->arena, const Slot *, table->shape_count);
    GArray *slots = list_new(f->arena), *changes = list_new(f->arena);
    for (uint32_t node = 0; node < table->node_count; node++) {
        uint32_t shape = table->nodes[node].shape;
        if (!f->graph->live[node])
            continue;
        bends[shape] = bends[shape] ? bends[shape] : bends_of(f->arena, &table->shapes[shape]);
        for (guint k = 0; k < bends[shape]->len; k++) {
            const Bend *bend = &g_array_index(bends[shape], Bend, k);
            if (!has_same_holes(bend, node_row(table, node), last_row[shape]))
                list_add(list_add(changes, node), k);
            note_data_met(f, node_row(table, node), bend);
        }
        last_row[shape] = node_row(table, node);
    }
    for (guint k = 0; k < changes->len; k += 2) {
        uint32_t node = list_at(changes, k);
        const Bend *bend = &g_array_index(bends[table->nodes[node].shape], Bend, list_at(changes, k + 1));
        if (runs_along_data(f, node_row(table, node), bend))
            mark_bend(f, node_row(table, node), bend, slots);
    }
}

/* As the indicator of a spike and slab does. */
static bool chooses_a_prior(const Finder *f, uint32_t e)
{
    NodeList readers = walk_readers(f->graph, f->planner->elements[e].slot);
    for (uint32_t r = 0; r < readers.count; r++) {
        uint32_t child = element_at(f, f->planner->table->nodes[readers.nodes[r]].slot);
        Membership member = f->planner->memberships[readers.nodes[r]];
        if (child != UINT32_MAX && !shape_of(f, child)->dist->discrete &&
            (siblings(f, child) <= MOST_POPULATION_SIBLINGS || f->crowded[child] ||
             (member.part && !member.group)))
            return true;
    }
    return false;
}

static void find_discrete_keys(Finder *f)
{
    for (uint32_t e = 0; e < f->planner->element_count; e++) {
        const Element *element = &f->planner->elements[e];
        if (!shape_of(f, e)->dist->discrete || shape_of(f, e)->value_count > 1 || element->held ||
            shape_of(f, e)->dist->listed || siblings(f, e) > JUMP_MOST_KEYS)
            continue;
        Factors factors = factors_of(f->planner->marks, f->arena, (Owners){(Slot *)&element->slot, 1, 1});
        bool is_shared = factors.start[1] > LEAST_CHILDREN && (f->crowded[e] || is_population(f, e));
        if (is_shared || chooses_a_prior(f, e))
            f->kinds[e] = KEY_DISCRETE;
    }
}

/* A move as it is gathered. */
typedef struct {
    Move move;
    GArray *transforms, *slots;
    GArray *taken; /* the slots as a sorted set */
    uint32_t dimension;
} Draft;

/* With the rest of its node, if they are tied. */
static void add_element(const Finder *f, Draft *draft, uint32_t e, uint32_t most_dimension)
{
    Slot slot = f->planner->elements[e].slot;
    if (list_has(draft->taken, slot))
        return;
    Transform transform = support_transform(f->planner->arena, f->graph, slot);
    if (draft->dimension + transform_dimension(&transform) > most_dimension)
        return;
    if (transform.kind == TRANSFORM_SIMPLEX && f->kinds[e] != KEY_NONE)
        transform.kind = TRANSFORM_PARTITION;
    transform.range.upper += shape_of(f, e)->dist->discrete;
    g_array_append_val(draft->transforms, transform);
    draft->dimension += transform_dimension(&transform);
    if (transform.kind == TRANSFORM_RANGE)
        list_add(draft->slots, slot);
    else
        walk_add_unknowns(f->graph, f->planner->elements[e].node, draft->slots);
    list_sort(list_append(draft->taken, draft->slots));
}

static Factors factors_of_draft(const Finder *f, const Draft *draft)
{
    return factors_of(f->planner->marks, f->arena, (Owners){list_items(draft->slots), 1, draft->slots->len});
}

/* The population's continuous unknowns that the keys' factors read; and where those are a group's, the ones
 * that spread the groups. */
static void add_neighbours(const Finder *f, Draft *draft, const GArray *read_by_keys)
{
    const Planner *planner = f->planner;
    GArray *parents = list_copy(f->arena, read_by_keys), *priors = list_new(f->arena);
    uint32_t *read = ARENA_NEW(f->arena, uint32_t, planner->site_count);
    for (guint k = 0; k < parents->len; k++) {
        uint32_t e = element_at(f, list_at(parents, k));
        read[planner->elements[e].site]++;
        if (f->linear[e] && planner->memberships[planner->elements[e].node].group)
            list_add(priors, planner->elements[e].node);
    }
    walk_add_parents(f->graph, list_items(priors), priors->len, parents);
    for (guint k = 0; k < list_sort(parents)->len; k++) {
        uint32_t e = element_at(f, list_at(parents, k)), read_of_site = read[planner->elements[e].site];
        if (is_free_and_continuous(f, e) && f->kinds[e] == KEY_NONE &&
            (is_population(f, e) || (read_of_site > 0 && read_of_site <= MOST_POPULATION_SIBLINGS)))
            add_element(f, draft, e, draft->move.keys + JUMP_MOST_NEIGHBOURS);
    }
}

/* Effects about an unknown mean take the place of an intercept, so they must follow that mean as it moves. */
static void add_followers(const Finder *f, Draft *draft, const GArray *read_by_keys)
{
    const Graph *graph = f->graph;
    GArray *effects = list_new(f->arena), *followers = list_new(f->planner->arena);
    for (guint k = 0; k < read_by_keys->len; k++) {
        uint32_t e = element_at(f, list_at(read_by_keys, k));
        const Shape *shape = shape_of(f, e);
        if (!is_population(f, e) && is_free_and_continuous(f, e) &&
            !list_has(draft->taken, list_at(read_by_keys, k)) && noncentred_suits(shape) &&
            !shape_root_is_constant(shape, shape->value_count) &&
            !graph_node_is_observed(graph, f->planner->elements[e].node))
            list_add(effects, f->planner->elements[e].node);
    }
    for (guint k = 0; k < list_sort(effects)->len; k++)
        walk_add_unknowns(graph, list_at(effects, k), followers);
    const bool *governs = noncentred_governors(graph, f->arena, effects, followers->len);
    const GArray *parents = walk_parents(f->arena, graph, list_items(effects), effects->len);
    for (guint k = 0; governs && k < parents->len; k++)
        if (!governs[graph->slot_node[list_at(parents, k)]] && list_has(draft->taken, list_at(parents, k)))
            return;
    for (guint k = 0; governs && k < parents->len; k++) {
        uint32_t e = element_at(f, list_at(parents, k));
        if (governs[f->planner->elements[e].node] && is_population(f, e) && !shape_of(f, e)->dist->discrete &&
            !f->planner->elements[e].held && f->kinds[e] == KEY_NONE)
            add_element(f, draft, e, draft->move.keys + JUMP_MOST_NEIGHBOURS);
    }
    draft->move.followers = (Slots){list_items(followers), governs ? followers->len : 0};
}

/* Whole numbers come first, then other scalars, then simplexes. */
static Draft draft_jump(const Finder *f, const uint32_t *keys, uint32_t count)
{
    Arena *arena = f->planner->arena;
    Draft draft = {
        .move = {.method = METHOD_JUMP, .coordinates = COORDINATES_UNCONSTRAINED, .auxiliary = true},
        .transforms = arena_list(arena, sizeof(Transform)),
        .slots = list_new(f->planner->arena),
        .taken = list_new(f->arena)};
    KeyKind kind = KEY_DISCRETE;
    for (int turn = 0; turn < 3; turn++) {
        for (const uint32_t *e = keys; e < keys + count; e++) {
            const Dist *dist = shape_of(f, *e)->dist;
            if (turn == (dist->discrete ? 0 : dist->tie == TIE_NONE ? 1 : 2))
                add_element(f, &draft, *e, JUMP_MOST_KEYS);
            kind = kind == KEY_PERIOD || dist->discrete ? kind : f->kinds[*e];
        }
    }
    draft.move.reason = kind == KEY_PERIOD ? REASON_PERIOD : kind == KEY_PLACE ? REASON_PLACE : REASON_CHOICE;
    draft.move.keys = draft.dimension;
    draft.move.key_slots = draft.slots->len;
    Range *met = ARENA_NEW(arena, Range, draft.transforms->len);
    for (guint k = 0; k < draft.transforms->len; k++)
        met[k] = *data_met(f, *g_array_index(draft.transforms, Transform, k).slots);
    draft.move.data_met = met;
    Factors factors = factors_of_draft(f, &draft);
    const GArray *read = walk_parents(f->arena, f->graph, factors.nodes, factors.start[1]);
    add_neighbours(f, &draft, read);
    for (uint32_t k = 0; k < factors.start[1]; k++)
        draft.move.integrated =
            f->planner->memberships[factors.nodes[k]].part ? INTEGRATE_ALL : draft.move.integrated;
    if (!draft.move.integrated)
        add_followers(f, &draft, read);
    return draft;
}

static void add_jump(const Finder *f, Draft *draft)
{
    Planner *planner = f->planner;
    Factors factors = factors_of_draft(f, draft);
    GArray *parts = list_new(planner->arena);
    bool *entered = ARENA_NEW(f->arena, bool, planner->list->part_count + 1);
    for (uint32_t k = 0; k < factors.start[1]; k++)
        entered[planner->memberships[factors.nodes[k]].part] = true;
    for (uint32_t p = 0; p < planner->list->part_count; p++)
        if (entered[p + 1] && draft->move.integrated)
            list_add(parts, p);
    Move move = draft->move;
    move.owners = (Owners){list_items(draft->slots), 1, draft->slots->len};
    move.transforms = (Transform *)draft->transforms->data;
    move.transform_count = draft->transforms->len;
    move.parts = list_items(parts);
    move.part_count = parts->len;
    /* A lone key whose every value is weighed needs no help, unless something else must move with it. */
    Range range = move.transforms->range;
    if (move.reason != REASON_CHOICE || move.transform_count > 1 || move.integrated ||
        range.upper > MOST_CHOICES)
        g_array_append_val(f->jumps, move);
    for (uint32_t k = 0; k < move.key_slots; k++)
        planner_element(planner, move.owners.slots[k])->jumps = true;
}

static void add_jumps(const Finder *f, const GArray *keys)
{
    uint32_t many_valued = 0;
    for (guint k = 0; k < keys->len; k++)
        many_valued += f->kinds[list_at(keys, k)] != KEY_DISCRETE ||
                       support_range(f->graph, f->planner->elements[list_at(keys, k)].slot).upper > 2;
    if (many_valued > MOST_MANY_VALUED_KEYS)
        return;
    Draft all = draft_jump(f, list_items(keys), keys->len);
    if (many_valued > 0 || keys->len <= MOST_MAPPED_INDICATORS || all.dimension < 2 * keys->len) {
        add_jump(f, &all);
        return;
    }
    /* Each has a neighbour of its own, and the map could not hold a fit for every choice of them all. */
    for (guint k = 0; k < keys->len; k++) {
        Draft one = draft_jump(f, list_items(keys) + k, 1);
        one.move.diagonal = true;
        add_jump(f, &one);
    }
}

/* Keys jump together if they share a factor, or choose the priors of one statement. */
static void group_keys(const Finder *f, const GArray *keys)
{
    Planner *planner = f->planner;
    Slot *slots = ARENA_NEW(f->arena, Slot, keys->len);
    for (guint k = 0; k < keys->len; k++)
        slots[k] = planner->elements[list_at(keys, k)].slot;
    uint32_t *sets = factors_join(planner->marks, f->arena, (Owners){slots, keys->len, 1});
    for (guint k = 1; k < keys->len; k++)
        for (guint j = 0; j < k && chooses_a_prior(f, list_at(keys, k)); j++)
            if (f->kinds[list_at(keys, k)] == KEY_DISCRETE &&
                planner->elements[list_at(keys, j)].site == planner->elements[list_at(keys, k)].site)
                disjoint_join(sets, j, k);
    for (guint first = 0; first < keys->len; first++) {
        GArray *together = list_new(f->arena);
        for (guint k = 0; k < keys->len; k++)
            if (disjoint_find(sets, k) == first)
                list_add(together, list_at(keys, k));
        if (together->len > 0)
            add_jumps(f, together);
    }
}

void jumps_move(Planner *planner, const GArray *jumps, bool integrating)
{
    for (guint k = 0; k < jumps->len; k++)
        if ((g_array_index(jumps, Move, k).integrated != INTEGRATE_NOTHING) == integrating)
            planner_add_move(planner, g_array_index(jumps, Move, k));
}

/* Such as a Gaussian process's reach. A survey would cost more than the fit, and the starts cover its prior.
 */
static bool is_scale_of_matrix(const Finder *f, uint32_t e)
{
    Owners owner = {&f->planner->elements[e].slot, 1, 1};
    return f->kinds[e] == KEY_PLACE &&
           factors_are_costly(f->planner->table, factors_of(f->planner->marks, f->arena, owner));
}

const GArray *jumps_find(Planner *planner, const GArray *units)
{
    GArray *jumps = arena_list(planner->scratch, sizeof(Move));
    if (planner->without & WITHOUT_JUMPS)
        return jumps;
    Arena *arena = arena_new();
    Finder f = {planner,
                planner->graph,
                arena,
                jumps,
                ARENA_NEW(arena, KeyKind, planner->element_count),
                arena_list(arena, sizeof(Range)),
                ARENA_NEW(arena, uint32_t, planner->graph->slot_count),
                ARENA_NEW(arena, bool, planner->element_count),
                ARENA_NEW(arena, bool, planner->element_count)};
    for (const Unit *unit = (Unit *)units->data; units->len && unit < (Unit *)units->data + units->len;
         unit++)
        for (uint32_t k = 0; k < unit->slots.count; k++)
            f.crowded[element_at(&f, unit->slots.slots[k])] = unit->crowded;
    for (uint32_t p = 0; p < planner->list->part_count; p++) {
        Slots slots = part_slots(arena, &planner->list->parts[p]);
        for (uint32_t k = 0; k < slots.count; k++)
            f.linear[element_at(&f, slots.slots[k])] = true;
    }
    find_places(&f);
    find_discrete_keys(&f);
    GArray *keys = list_new(arena);
    for (uint32_t e = 0; e < planner->element_count; e++)
        if (f.kinds[e] != KEY_NONE && !is_scale_of_matrix(&f, e))
            list_add(keys, e);
    group_keys(&f, keys);
    arena_free(arena);
    return jumps;
}
