#include "sample/start_state.h"

#include "graph/walk.h"
#include "sample/start_guess.h"

#include <math.h>

enum { TRIES_A_NODE = 240, MOST_PASSES = 12, LEAST_BUDGET = 200000, BUDGET_A_NODE = 100 };
enum { FARTHEST_PUSH = 16, MOST_DEAD_ENDS = 8 };

typedef struct {
    StartState state;
    const NodeTable *table;
    uint32_t *marks;  /* for walks */
    GArray *changed;  /* the unknown slots of the node being changed */
    GArray *suspects; /* the unknown slots that the failing node reads */
    GArray *affected; /* the live nodes that a change reaches, in order */
    GArray *saved;    /* the elements of the node being changed */
    int64_t budget;   /* densities left to evaluate */
} Repair;

static bool is_given(const StartState *state, Slot slot)
{
    return state->inits && !isnan(state->inits->values[slot]);
}

/* Any four candidates from a multiple of four are in four different quarters. */
static double stratified_probability(const StartState *state, uint32_t node)
{
    Rng rng = rng_stream(state->strata.seed, STREAM_STRATA, node, 0);
    uint32_t quarters[] = {0, 1, 2, 3}, own = state->strata.candidate % 4;
    for (uint32_t k = 0; k <= own; k++) {
        uint64_t other = k + rng_below(&rng, 4 - k);
        uint32_t taken = quarters[other];
        quarters[other] = quarters[k];
        quarters[k] = taken;
    }
    uint64_t half = (rng_bits(&rng) ^ state->strata.candidate / 4) & 1;
    return (2.0 * quarters[own] + (double)half + rng_uniform(state->rng)) / START_STRATA;
}

static void guess_node(const StartState *state, uint32_t node, double probability, bool modest)
{
    const NodeTable *table = &state->graph->table;
    const double *guess = NULL;
    for (uint32_t k = 0; k < node_shape(table, node)->value_count; k++) {
        Slot slot = node_element(table, node, k);
        if (state->graph->slot_kind[slot] != SLOT_UNKNOWN)
            continue;
        if (!guess)
            guess = start_guess(table, node, probability, modest, state->rng, state->values, state->scratch);
        /* Where the parents are at fault any number will do, since repair comes back to it. */
        state->values[slot] = is_given(state, slot) ? state->inits->values[slot]
                              : isfinite(guess[k])  ? guess[k]
                                                    : 1;
    }
    const Shape *shape = node_shape(table, node);
    Slot slot = table->nodes[node].slot;
    if (guess && state->closing > 0 && shape->dist->symmetric && shape->value_count == 1 &&
        shape->bounds == BOUNDS_NONE && !is_given(state, slot))
        state->values[slot] += state->closing * (node_roots(table, node, state->values, state->scratch)[1] -
                                                 state->values[slot]);
}

/* What the node's elements, or an observed sum's terms, lack of their total; 0 for other nodes. */
static double shortfall(const Shape *shape, const double *roots)
{
    const Dist *dist = shape->dist;
    if (!dist->adds && !dist->total)
        return 0;
    double missing = dist->adds ? *roots : dist->total(roots + shape->value_count, shape->size);
    for (uint32_t k = 0; k < shape->size; k++)
        missing -= roots[k + dist->adds];
    return missing;
}

/* 0 for a finite density; otherwise from 1 to 2, and less as a total comes nearer. */
static double fault_of(Repair *repair, uint32_t node)
{
    const StartState *state = &repair->state;
    repair->budget--;
    if (isfinite(node_log_density(repair->table, node, state->values, state->scratch)))
        return 0;
    double gap = fabs(shortfall(node_shape(repair->table, node),
                                node_roots(repair->table, node, state->values, state->scratch)));
    return isfinite(gap) ? 2 - 1 / (1 + log1p(gap)) : 2;
}

static void find_suspects(Repair *repair, uint32_t node)
{
    walk_add_parents(repair->state.graph, &node, 1, g_array_set_size(repair->suspects, 0));
}

static void find_affected(Repair *repair, uint32_t changed)
{
    const Graph *graph = repair->state.graph;
    walk_add_unknowns(graph, changed, g_array_set_size(repair->changed, 0));
    walk_add_children(graph, list_items(repair->changed), repair->changed->len, repair->marks,
                      g_array_set_size(repair->affected, 0));
    list_sort(repair->affected);
}

/* Recomputes the affected stored nodes on the way. */
static double affected_fault(Repair *repair)
{
    double fault = 0;
    for (guint k = 0; k < repair->affected->len; k++) {
        uint32_t node = list_at(repair->affected, k);
        if (node_shape(repair->table, node)->kind == SHAPE_RANDOM)
            fault += fault_of(repair, node);
        else
            node_compute(repair->table, node, repair->state.values, repair->state.scratch);
    }
    return fault;
}

/* A new value for a slot: one that closes a total, one beside a number that the failing node holds
 * (an observation, a bound, a cut), or a step that grows as tries fail. */
static double proposal(const Repair *repair, uint32_t failing, Slot slot, int tries)
{
    const StartState *state = &repair->state;
    const Shape *shape = node_shape(repair->table, failing);
    const double *roots = node_roots(repair->table, failing, state->values, state->scratch);
    Rng *rng = state->rng;
    double x = state->values[slot], missing = shortfall(shape, roots),
           landmark = roots[rng_below(rng, shape->root_count)];
    double step = rng_normal(rng) * pow(10, (2 * rng_uniform(rng) - 1) * tries / 30.0);
    if (missing != 0 && isfinite(missing))
        return x + (rng_below(rng, 2) ? missing : missing * rng_uniform(rng));
    switch (rng_below(rng, 4)) {
    case 0: return isfinite(landmark) ? landmark + (dist_rounds(shape->dist) ? 0 : step) : x;
    case 1: return x * exp(rng_normal(rng) * (1 + tries / 40.0));
    default: return x + step;
    }
}

/* Of two suspects it takes the one with fewer readers, which is cheaper to try and disturbs less. */
static Slot pick_suspect(const Repair *repair)
{
    const Graph *graph = repair->state.graph;
    Slot a = list_at(repair->suspects, rng_below(repair->state.rng, repair->suspects->len));
    Slot b = list_at(repair->suspects, rng_below(repair->state.rng, repair->suspects->len));
    return walk_readers(graph, a).count <= walk_readers(graph, b).count ? a : b;
}

static void try_change(Repair *repair, uint32_t failing, int tries)
{
    const StartState *state = &repair->state;
    Slot slot = pick_suspect(repair);
    if (is_given(state, slot))
        return;
    uint32_t node = state->graph->slot_node[slot];
    const Shape *shape = node_shape(repair->table, node);
    g_array_set_size(repair->saved, shape->value_count);
    double *saved = (double *)repair->saved->data;
    for (uint32_t k = 0; k < shape->value_count; k++)
        saved[k] = state->values[node_element(repair->table, node, k)];
    find_affected(repair, node);
    double before = affected_fault(repair);
    bool afresh = rng_below(state->rng, 3) == 0;
    if (afresh) {
        double probability = rng_uniform(state->rng);
        guess_node(state, node, probability, rng_below(state->rng, 2));
    } else {
        double x = proposal(repair, failing, slot, tries);
        state->values[slot] = shape->dist->discrete ? round(x) : x;
    }
    /* A fresh guess that does no harm is kept too, for faults that take two changes to mend. */
    double after = affected_fault(repair);
    if (after < before || (afresh && after == before))
        return;
    for (uint32_t k = 0; k < shape->value_count; k++)
        state->values[node_element(repair->table, node, k)] = saved[k];
    affected_fault(repair);
}

static bool is_fixed(const Repair *repair)
{
    for (guint k = 0; k < repair->suspects->len; k++)
        if (!is_given(&repair->state, list_at(repair->suspects, k)))
            return false;
    return true;
}

typedef struct {
    Slot slot;
    double value, added_fault;
} Push;

/* Keeps in `best` the value of a discrete suspect that mends the failing node at least harm to others. */
static void weigh_pushes(Repair *repair, uint32_t failing, Slot slot, Push *best)
{
    const StartState *state = &repair->state;
    uint32_t node = state->graph->slot_node[slot];
    const Shape *shape = node_shape(repair->table, node);
    if (!shape->dist->discrete || shape->value_count != 1 || is_given(state, slot))
        return;
    double kept = state->values[slot], lower = 0, upper = 0;
    shape->dist->support(node_roots(repair->table, node, state->values, state->scratch) + 1, shape->size,
                         &lower, &upper);
    find_affected(repair, node);
    double before = affected_fault(repair);
    for (int step = -FARTHEST_PUSH; step <= FARTHEST_PUSH; step++) {
        if (step == 0 || kept + step < lower || kept + step > upper)
            continue;
        state->values[slot] = kept + step;
        double added = affected_fault(repair) - before + rng_uniform(state->rng) / 2; /* breaks ties */
        if (added < best->added_fault && fault_of(repair, failing) == 0)
            *best = (Push){slot, kept + step, added};
    }
    state->values[slot] = kept;
    affected_fault(repair);
}

/* In a chain of discrete states, mending one link breaks the next: an animal seen alive was alive at
 * every earlier time. So the fault is pushed along, never back through a state that it has passed. */
static void push_fault(Repair *repair, uint32_t first)
{
    g_autoptr(GHashTable) passed = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) waiting = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_array_append_val(waiting, first);
    for (guint next = 0, dead_ends = 0;
         next < waiting->len && dead_ends < MOST_DEAD_ENDS && repair->budget > 0; next++) {
        uint32_t node = list_at(waiting, next);
        if (node_shape(repair->table, node)->kind != SHAPE_RANDOM || fault_of(repair, node) == 0)
            continue;
        Push best = {.added_fault = INFINITY};
        find_suspects(repair, node);
        for (guint k = 0; k < repair->suspects->len; k++) {
            Slot slot = list_at(repair->suspects, k);
            if (!g_hash_table_contains(passed, GUINT_TO_POINTER(slot)))
                weigh_pushes(repair, node, slot, &best);
        }
        if (isinf(best.added_fault)) {
            dead_ends++;
            continue;
        }
        g_hash_table_add(passed, GUINT_TO_POINTER(best.slot));
        repair->state.values[best.slot] = best.value;
        find_affected(repair, repair->state.graph->slot_node[best.slot]);
        affected_fault(repair);
        g_array_append_vals(waiting, repair->affected->data, repair->affected->len);
    }
}

/* Returns the first node that was at fault, mended or not; and spends the budget if it is beyond help. */
static uint32_t repair_pass(Repair *repair)
{
    const Graph *graph = repair->state.graph;
    uint32_t first = NODE_NONE;
    for (uint32_t node = 0; node < graph->table.node_count; node++) {
        if (!graph->live[node] || node_shape(repair->table, node)->kind != SHAPE_RANDOM ||
            fault_of(repair, node) == 0)
            continue;
        find_suspects(repair, node);
        if (repair->budget <= 0 || is_fixed(repair)) {
            repair->budget = 0;
            return node;
        }
        first = MIN(first, node);
        push_fault(repair, node);
        find_suspects(repair, node);
        for (int tries = 0; tries < TRIES_A_NODE && repair->budget > 0 && fault_of(repair, node) > 0; tries++)
            try_change(repair, node, tries);
    }
    return first;
}

static Repair repair_new(Arena *arena, const StartState *state)
{
    const NodeTable *table = &state->graph->table;
    return (Repair){.state = *state,
                    .table = table,
                    .marks = ARENA_NEW(arena, uint32_t, table->node_count),
                    .changed = list_new(arena),
                    .suspects = arena_list(arena, sizeof(Slot)),
                    .affected = arena_list(arena, sizeof(uint32_t)),
                    .saved = arena_list(arena, sizeof(double)),
                    .budget = LEAST_BUDGET + (int64_t)BUDGET_A_NODE * table->node_count};
}

uint32_t start_state_find(const StartState *state)
{
    const Graph *graph = state->graph;
    for (uint32_t node = 0; node < graph->table.node_count; node++) {
        const Shape *shape = node_shape(&graph->table, node);
        if (shape->kind == SHAPE_RANDOM && shape->value_count == 1 && shape_root_is_constant(shape, 0))
            continue;
        if (graph->live[node] && shape->kind == SHAPE_RANDOM)
            guess_node(state, node, stratified_probability(state, node), state->modest);
        else if (graph->live[node])
            node_compute(&graph->table, node, state->values, state->scratch);
    }
    Arena *arena = arena_new();
    Repair repair = repair_new(arena, state);
    uint32_t failing = repair_pass(&repair);
    for (int pass = 1; failing != NODE_NONE && pass <= MOST_PASSES; pass++) {
        /* The last pass only looks, so that the node reported is one still at fault. */
        repair.budget = pass == MOST_PASSES ? 0 : repair.budget;
        failing = repair_pass(&repair);
    }
    arena_free(arena);
    return failing;
}

static const char *fault_text(const StartState *state, Arena *arena, uint32_t node)
{
    const Shape *shape = node_shape(&state->graph->table, node);
    const Dist *dist = shape->dist;
    const char *name = graph_node_name(state->graph, arena, node);
    double log_density = node_log_density(&state->graph->table, node, state->values, state->scratch);
    const double *x = node_roots(&state->graph->table, node, state->values, state->scratch),
                 *p = x + shape->value_count;
    size_t which = 0;
    const char *rule = dist->check(p, shape->size, &which);
    if (rule)
        return arena_printf(arena, "the %s of %s %s", dist->params[which].name, name, rule);
    const char *value = shape->value_count == 1 ? arena_printf(arena, "%s = %.10g", name, *x) : name;
    if (log_density == INFINITY)
        return arena_printf(arena, "%s has an infinite density under %s", value, dist->name);
    return arena_printf(arena, "%s is outside the support of %s%s", value, dist->name,
                        shape->bounds == BOUNDS_NONE ? "" : " within its bounds");
}

void start_state_report(const StartState *state, uint32_t node, Diags *diags)
{
    enum { MOST_NAMED = 4 };
    const Graph *graph = state->graph;
    Arena *arena = arena_new();
    Repair repair = repair_new(arena, state);
    find_suspects(&repair, node);
    bool given = repair.suspects->len > 0 && is_fixed(&repair);
    Diag *diag = diag_error(diags, graph->statements[graph->table.nodes[node].statement].span, "%s: %s",
                            given ? "the initial values cannot work"
                                  : "no starting values were found that fit the data",
                            fault_text(state, arena, node));
    for (guint k = 0, named = 0; k < repair.suspects->len && named < MOST_NAMED; k++) {
        Slot slot = g_array_index(repair.suspects, Slot, k);
        if (is_given(state, slot)) {
            diag_note(diag, SPAN_NONE, "%s starts %s at %.10g", state->inits->file,
                      graph_slot_name(graph, arena, slot), state->values[slot]);
            named++;
        }
    }
    if (!given)
        diag_note(diag, SPAN_NONE,
                  "check that the model can produce these data, or give a start that does with --inits");
    arena_free(arena);
}
