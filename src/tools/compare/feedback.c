#include "tools/compare/feedback.h"

#include "graph/derive.h"
#include "tools/compare/twins.h"

#include <math.h>

enum { PILOT_DRAWS = 400, MOST_NODES = 512 };

struct Feedback {
    Arena *arena;
    const Graph *own;
    const Sample *posterior;
    Twins twins;
    Graph open;
    Slot *slots;  /* by slot of the model's own graph: its place in the open one */
    Slot *copies; /* likewise its twin, or NODE_NONE */
    bool is_open;
    const Sample *all, *fewer, *pilot;
};

Slot feedback_slot(const Feedback *feedback, Slot slot)
{
    return feedback->slots[slot];
}

/* NODE_NONE if it has no name to be found by. */
static uint32_t open_node(const Feedback *f, uint32_t node)
{
    Slot slot = f->slots[f->own->table.nodes[node].slot];
    return slot == NODE_NONE ? NODE_NONE : f->open.slot_node[slot];
}

static bool match_slots(Feedback *f, double *values)
{
    const Graph *own = f->own;
    f->slots = list_of_nones(f->arena, own->slot_count);
    f->copies = list_of_nones(f->arena, own->slot_count);
    for (const Variable *variable = own->variables; variable < own->variables + own->variable_count;
         variable++) {
        const Variable *same = graph_variable(&f->open, variable->name);
        const Variable *twin = twins_find(&f->open, variable->name, TWIN_OF_VALUE);
        if (same && same->length != variable->length)
            return false;
        for (uint32_t k = 0; same && k < variable->length; k++) {
            f->slots[variable->first + k] = same->first + k;
            if (twin && k < twin->length && f->open.slot_kind[twin->first + k] == SLOT_UNKNOWN) {
                f->copies[variable->first + k] = twin->first + k;
                values[twin->first + k] = own->values[variable->first + k];
            }
        }
    }
    for (guint c = 0; c < f->twins.columns->len; c++) {
        const DataArray *column = f->twins.columns->pdata[c];
        Slot first = twins_find(&f->open, column->name, TWIN_OF_VALUE)->first;
        for (uint32_t k = 0; k < column->length; k++)
            values[first + k] = column->values[k];
    }
    return true;
}

/* As a multinomial does whose total is the sum of its counts. */
static bool reads_own_twin(const Feedback *f, uint32_t node)
{
    Arena *arena = arena_new();
    const GArray *parents = walk_parents(arena, &f->open, &(uint32_t){open_node(f, node)}, 1);
    bool found = false;
    for (uint32_t k = 0; k < node_shape(&f->own->table, node)->value_count; k++)
        found |= list_has(parents, f->copies[node_element(&f->own->table, node, k)]);
    arena_free(arena);
    return found;
}

static Shape with_unknown_value(Arena *arena, Shape shape)
{
    Instr *code = arena_copy(arena, shape.code, shape.length, sizeof *code);
    for (uint32_t k = 0; k < shape.value_count; k++)
        code[shape.roots[k]].op = OP_VAR;
    shape.code = code;
    return shape;
}

/* Each twin takes the place of its outcome's value. Shape s + shape_count is shape s with an unknown value.
 */
static void merge_twins(Feedback *f)
{
    Graph *open = &f->open;
    NodeTable table = open->table;
    Shape *shapes = ARENA_NEW(f->arena, Shape, 2 * (size_t)table.shape_count);
    for (uint32_t s = 0; s < table.shape_count; s++) {
        shapes[s] = table.shapes[s];
        shapes[table.shape_count + s] =
            shapes[s].kind == SHAPE_RANDOM ? with_unknown_value(f->arena, shapes[s]) : shapes[s];
    }
    Node *nodes = arena_copy(f->arena, table.nodes, table.node_count, sizeof *nodes);
    uint32_t *slot_node = arena_copy(f->arena, open->slot_node, open->slot_count, sizeof *slot_node);
    Slot *merged = ARENA_NEW(f->arena, Slot, open->slot_count);
    for (Slot slot = 0; slot < open->slot_count; slot++)
        merged[slot] = slot;
    for (uint32_t node = 0; node < f->own->table.node_count; node++) {
        const Shape *shape = node_shape(&f->own->table, node);
        if (!f->own->live[node] || shape->kind != SHAPE_RANDOM ||
            f->copies[f->own->table.nodes[node].slot] == NODE_NONE || reads_own_twin(f, node))
            continue;
        uint32_t same = open_node(f, node);
        nodes[same].shape = table.nodes[same].shape + table.shape_count;
        nodes[same].slot = f->copies[f->own->table.nodes[node].slot];
        for (uint32_t k = 0; k < shape->value_count; k++) {
            Slot slot = node_element(&f->own->table, node, k), twin = f->copies[slot];
            merged[f->slots[slot]] = twin;
            f->slots[slot] = twin;
            slot_node[twin] = same;
        }
    }
    size_t length = 0;
    for (uint32_t node = 0; node < table.node_count; node++)
        length = MAX(length, nodes[node].row + (size_t)node_shape(&table, node)->hole_count);
    Slot *rows = ARENA_NEW(f->arena, Slot, length);
    for (size_t k = 0; k < length; k++)
        rows[k] = merged[table.rows[k]];
    open->table =
        (NodeTable){shapes, nodes, rows, 2 * table.shape_count, table.node_count, table.scratch_length};
    open->slot_node = slot_node;
}

/* The outcomes and their ancestors. A node may now precede its parents. */
static const bool *find_live(const Feedback *f)
{
    const Graph *open = &f->open;
    bool *live = ARENA_NEW(f->arena, bool, open->table.node_count);
    for (uint32_t node = 0; node < open->table.node_count; node++)
        live[node] = derive_is_outcome(f->twins.graph, node);
    walk_mark_ancestors(open, NULL, live);
    return live;
}

static void load_state(const Feedback *f, const Sample *sample, size_t state, double *values, double *scratch)
{
    for (const Slot *slot = sample->slots; slot < sample->slots + sample->slot_count; slot++) {
        if (f->own->slot_kind[*slot] != SLOT_UNKNOWN)
            continue;
        values[f->slots[*slot]] = sample->columns[*slot][state];
        if (f->copies[*slot] != NODE_NONE)
            values[f->copies[*slot]] = sample->columns[*slot][state];
    }
    derive_stored(&f->open, values, scratch);
}

/* Whether the open graph gives each node the density that the model's own gives it, at one draw. */
static bool has_same_densities(const Feedback *f)
{
    const Graph *own = f->own, *open = &f->open;
    g_autofree double *before = g_memdup2(own->values, own->slot_count * sizeof(double));
    g_autofree double *after = g_memdup2(open->values, open->slot_count * sizeof(double));
    g_autofree double *scratch = g_new(double, MAX(own->table.scratch_length, open->table.scratch_length));
    sample_get(f->posterior, 0, before);
    load_state(f, f->posterior, 0, after, scratch);
    for (uint32_t node = 0; node < own->table.node_count; node++) {
        if (!own->live[node] || node_shape(&own->table, node)->kind != SHAPE_RANDOM ||
            open_node(f, node) == NODE_NONE)
            continue;
        double expected = node_log_density(&own->table, node, before, scratch);
        double got = node_log_density(&open->table, open_node(f, node), after, scratch);
        if (!(fabs(got - expected) <= 1e-5 * (1 + fabs(expected))))
            return false;
    }
    return true;
}

Feedback *feedback_new(Arena *arena, const ModelInputs *inputs, const Model *model, const Sample *posterior)
{
    Twins twins = twins_compile(arena, inputs, model);
    if (!twins.name)
        return NULL;
    Feedback *f = ARENA_NEW(arena, Feedback, 1);
    *f = (Feedback){.arena = arena, .own = model->graph, .posterior = posterior, .twins = twins};
    if (!twins.graph)
        return f;
    f->open = *twins.graph;
    double *values = arena_copy(arena, f->open.values, f->open.slot_count, sizeof *values);
    if (!match_slots(f, values))
        return f;
    f->open.values = values;
    merge_twins(f);
    f->open = walk_subgraph(arena, &f->open, find_live(f));
    f->is_open = true;
    return f;
}

/* Each outcome is predicted from the observed values of the others. */
static void predict_outcomes(const Feedback *f, Sample *pilot, size_t state, Rng *rng, double *values,
                             double *scratch)
{
    const Graph *open = &f->open;
    for (uint32_t node = 0; node < open->table.node_count; node++) {
        if (!open->live[node] || open->table.nodes[node].shape < f->twins.graph->table.shape_count)
            continue;
        bool drawn = node_draw(&open->table, node, rng, values, scratch);
        for (uint32_t k = 0; k < node_shape(&open->table, node)->value_count; k++) {
            Slot slot = node_element(&open->table, node, k);
            double kept = pilot->columns[slot][state];
            if (drawn && !isnan(open->values[slot]))
                pilot->columns[slot][state] = values[slot];
            values[slot] = kept;
        }
    }
}

/* A pilot's graph has no known values, so that it holds a column for every outcome. */
static const Sample *open_sample(const Feedback *f, const Sample *sample, bool is_pilot)
{
    Graph *graph = arena_copy(f->arena, &f->open, 1, sizeof *graph);
    graph->values = is_pilot ? f->twins.graph->values : graph->values;
    Sample *open = sample_new(f->arena, graph, sample->count, sample->chains);
    g_autofree double *values = g_memdup2(f->open.values, graph->slot_count * sizeof(double));
    g_autofree double *scratch = g_new(double, graph->table.scratch_length);
    Rng rng = rng_stream(0, STREAM_FORWARD, 0, 0);
    for (size_t state = 0; state < sample->count; state++) {
        load_state(f, sample, state, values, scratch);
        sample_set(open, state, values);
        if (is_pilot)
            predict_outcomes(f, open, state, &rng, values, scratch);
    }
    sample_finish(open);
    return open;
}

const Sample *feedback_sample(const Feedback *feedback, const Sample *sample)
{
    return sample == feedback->posterior ? feedback->all : feedback->fewer;
}

const Sample *feedback_pilot(const Feedback *feedback)
{
    return feedback->pilot;
}

/* By Kahn's algorithm. */
static bool has_cycle(Arena *arena, const Graph *graph)
{
    uint32_t *parents = ARENA_NEW(arena, uint32_t, graph->table.node_count), left = 0;
    for (Slot slot = 0; slot < graph->slot_count; slot++)
        for (uint32_t r = graph->reader_start[slot]; r < graph->reader_start[slot + 1]; r++)
            parents[graph->readers[r]] += graph->readers[r] != graph->slot_node[slot];
    GArray *ready = list_new(arena);
    for (uint32_t node = 0; node < graph->table.node_count; node++) {
        left += graph->live[node];
        if (graph->live[node] && parents[node] == 0)
            g_array_append_val(ready, node);
    }
    for (guint k = 0; k < ready->len; k++) {
        uint32_t node = list_at(ready, k);
        for (uint32_t e = 0; e < node_shape(&graph->table, node)->value_count; e++) {
            Slot slot = node_element(&graph->table, node, e);
            for (uint32_t r = graph->reader_start[slot]; r < graph->reader_start[slot + 1]; r++)
                if (graph->readers[r] != node && --parents[graph->readers[r]] == 0)
                    g_array_append_vals(ready, &graph->readers[r], 1);
        }
    }
    return ready->len < left;
}

typedef struct {
    Feedback *feedback;
    Arena *arena;
    GArray *cases;
    uint32_t *owners; /* by node of the open graph: its case, or NODE_NONE */
} Linker;

/* Whether a random node outside the case reads one of the slots. Sets all the nodes that do, and theirs. */
static bool is_read_outside(const Linker *l, uint32_t number, const GArray *slots, GArray **nodes)
{
    const Graph *open = &l->feedback->open;
    *nodes = scope_nodes(l->arena, open, (Scope){slots, list_new(l->arena), NULL});
    for (guint k = 0; k < (*nodes)->len; k++) {
        uint32_t node = list_at(*nodes, k);
        if (node_shape(&open->table, node)->kind == SHAPE_RANDOM && l->owners[node] != number &&
            !list_has(slots, open->table.nodes[node].slot))
            return true;
    }
    return false;
}

static void claim(uint32_t *behind, Slot slot, uint32_t number)
{
    behind[slot] = owners_joined(behind[slot], number);
}

/* Claims the twins that were not merged: the element's own, and those of the data that it is computed from.
 */
static void claim_twins(const Linker *l, uint32_t number, Slot slot, uint32_t *behind)
{
    const Feedback *f = l->feedback;
    if (f->copies[slot] != NODE_NONE && f->copies[slot] != f->slots[slot])
        claim(behind, f->copies[slot], number);
    const Variable *variable = f->twins.columns->len > 0 ? graph_slot_variable(f->own, slot) : NULL;
    const Variable *definition = variable ? twins_find(&f->open, variable->name, TWIN_OF_DEFINITION) : NULL;
    if (!definition || definition->length <= slot - variable->first)
        return;
    uint32_t node = f->open.slot_node[definition->first + slot - variable->first];
    const GArray *parents = walk_parents(l->arena, &f->open, &node, node != NODE_NONE);
    for (guint k = 0; k < parents->len; k++)
        if (l->owners[f->open.slot_node[list_at(parents, k)]] == NODE_NONE)
            claim(behind, list_at(parents, k), number);
}

/* A case whose value reaches another by a way that does not pass through its node; else NULL. */
static const Case *find_bypassed(const Linker *l)
{
    const Feedback *f = l->feedback;
    uint32_t *behind = list_of_nones(l->arena, f->open.slot_count);
    for (guint c = 0; c < l->cases->len; c++) {
        const GArray *outcomes = case_at(l->cases, c)->outcomes;
        for (guint n = 0; n < outcomes->len; n++)
            for (uint32_t k = 0; k < node_shape(&f->own->table, list_at(outcomes, n))->value_count; k++)
                claim_twins(l, c, node_element(&f->own->table, list_at(outcomes, n), k), behind);
    }
    GArray *one = g_array_set_size(list_new(l->arena), 1), *nodes = NULL;
    for (Slot slot = 0; slot < f->open.slot_count; slot++) {
        g_array_index(one, Slot, 0) = slot;
        if (behind[slot] < OWNER_MANY && is_read_outside(l, behind[slot], one, &nodes))
            return case_at(l->cases, behind[slot]);
    }
    return NULL;
}

/* Sorts one of the case's outcomes into the link. False if it has no place in the open graph. */
static bool add_outcome(const Feedback *f, uint32_t node, Link *link, GArray *read)
{
    uint32_t same = open_node(f, node), count = node_shape(&f->own->table, node)->value_count;
    if (same == NODE_NONE)
        return false;
    bool is_read = false;
    for (uint32_t k = 0; k < count; k++) {
        Slot slot = f->slots[node_element(&f->own->table, node, k)];
        is_read |= walk_readers(&f->open, slot).count > 1;
    }
    g_array_append_val(link->nodes, same);
    if (!is_read)
        g_array_append_val(link->unread, same);
    for (uint32_t k = 0; is_read && k < count; k++) {
        Slot slot = f->slots[node_element(&f->own->table, node, k)];
        g_array_append_val(isnan(f->open.values[slot]) ? link->unknowns : link->values, slot);
        g_array_append_val(read, slot);
    }
    return true;
}

/* The case's, and those of the cases that read it if they are few: a child's own weight or label would
 * otherwise hold the value where it was seen. */
static void add_own_unknowns(const Linker *l, uint32_t number, const GArray *nodes, GArray *unknowns)
{
    enum { FEW = 4 };
    GArray *others = list_new(l->arena), *all = list_copy(l->arena, case_at(l->cases, number)->unknowns);
    for (guint k = 0; k < nodes->len; k++) {
        uint32_t owner = l->owners[list_at(nodes, k)];
        if (owner != NODE_NONE && owner != number)
            list_append(others, case_at(l->cases, owner)->unknowns);
    }
    list_sort(others);
    if (others->len <= FEW)
        list_append(all, others);
    for (guint k = 0; k < all->len; k++)
        g_array_append_val(unknowns, l->feedback->slots[list_at(all, k)]);
}

static const char *link_case(const Linker *l, uint32_t number)
{
    Feedback *f = l->feedback;
    Case *one = &g_array_index(l->cases, Case, number);
    Link link = {list_new(f->arena), list_new(f->arena), list_new(f->arena), list_new(f->arena)};
    GArray *read = list_new(l->arena), *nodes = NULL;
    bool placed = true;
    for (guint k = 0; k < one->outcomes->len; k++)
        placed &= add_outcome(f, list_at(one->outcomes, k), &link, read);
    list_sort(read);
    if (!is_read_outside(l, number, read, &nodes))
        return NULL;
    if (!placed || nodes->len > MOST_NODES)
        return arena_printf(f->arena, "%s is a parent of %s", one->name,
                            placed ? "too many other nodes" : "other outcomes, and is censored");
    for (guint k = 0; k < nodes->len; k++)
        if (node_shape(&f->open.table, list_at(nodes, k))->kind == SHAPE_RANDOM)
            g_array_append_val(link.nodes, g_array_index(nodes, uint32_t, k));
    add_own_unknowns(l, number, nodes, link.unknowns);
    list_sort(link.nodes);
    list_sort(link.unread);
    one->link = arena_copy(f->arena, &link, 1, sizeof link);
    return NULL;
}

static const char *link_cases(Linker *l)
{
    Feedback *f = l->feedback;
    const uint32_t *owners = cases_of_nodes(l->arena, f->own, l->cases);
    l->owners = list_of_nones(l->arena, f->open.table.node_count);
    for (uint32_t node = 0; node < f->own->table.node_count; node++)
        if (owners[node] != NODE_NONE && open_node(f, node) != NODE_NONE)
            l->owners[open_node(f, node)] = owners[node];
    const Case *bypassed = find_bypassed(l);
    if (bypassed)
        return arena_printf(f->arena, "other outcomes depend on %s through data that are computed with it",
                            bypassed->name);
    bool linked = false;
    for (guint c = 0; c < l->cases->len; c++) {
        const char *failure = link_case(l, c);
        if (failure)
            return failure;
        linked |= case_at(l->cases, c)->link != NULL;
    }
    if (linked && has_cycle(l->arena, &f->open))
        return arena_printf(f->arena, "values of %s depend on one another in a circle", f->twins.name);
    if (linked && !f->all) {
        f->all = open_sample(f, f->posterior, false);
        f->fewer = sample_thinned(f->arena, f->all, SAMPLE_NUMERIC_DRAWS);
        f->pilot = open_sample(f, sample_thinned(l->arena, f->posterior, PILOT_DRAWS), true);
    }
    return NULL;
}

const char *feedback_link(Feedback *feedback, GArray *cases)
{
    if (!feedback->is_open || !has_same_densities(feedback))
        return arena_printf(
            feedback->arena,
            "the likelihood reads the outcome %s in a way that cannot be followed when a value "
            "is left out",
            feedback->twins.name);
    Linker linker = {.feedback = feedback, .arena = arena_new(), .cases = cases};
    const char *failure = link_cases(&linker);
    arena_free(linker.arena);
    return failure;
}
