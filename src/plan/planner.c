#include "plan/planner.h"

#include <math.h>

static bool is_sampled(const Graph *graph, uint32_t node)
{
    return graph->live[node] && node_shape(&graph->table, node)->kind == SHAPE_RANDOM;
}

/* By statement: the first of its cohorts. */
static uint32_t *number_cohorts(Planner *planner)
{
    const Graph *graph = planner->graph;
    uint32_t *first = ARENA_NEW(planner->scratch, uint32_t, graph->statement_count + 1);
    for (uint32_t node = 0; node < graph->table.node_count; node++) {
        uint32_t *widest = &first[graph->table.nodes[node].statement + 1];
        if (is_sampled(graph, node))
            *widest = MAX(*widest, node_shape(planner->table, node)->value_count);
    }
    for (uint32_t s = 0; s < graph->statement_count; s++)
        first[s + 1] += first[s];
    planner->cohort_count = first[graph->statement_count];
    return first;
}

static void list_elements(Planner *planner)
{
    const Graph *graph = planner->graph;
    const uint32_t *first_cohort = number_cohorts(planner);
    planner->cohort_size = ARENA_NEW(planner->scratch, uint32_t, planner->cohort_count);
    GArray *elements = arena_list(planner->scratch, sizeof(Element));
    for (uint32_t node = 0; node < graph->table.node_count; node++) {
        for (uint32_t k = 0; is_sampled(graph, node) && k < node_shape(planner->table, node)->value_count;
             k++) {
            Element element = {.slot = planner_root_slot(planner, node, k),
                               .node = node,
                               .cohort = first_cohort[graph->table.nodes[node].statement] + k};
            if (element.slot == SLOT_NONE)
                continue;
            g_array_append_val(elements, element);
            planner->element_numbers[element.slot] = elements->len;
            planner->cohort_size[element.cohort]++;
        }
    }
    /* An empty list has no address, and loops add to this one. */
    planner->elements =
        elements->len > 0 ? (Element *)elements->data : ARENA_NEW(planner->scratch, Element, 1);
    planner->element_count = elements->len;
}

/* Whether some live node could feel a change in rounding with a probability above 0. */
static bool needs_exact_arithmetic(const Graph *graph)
{
    g_autofree bool *seen = g_new0(bool, graph->table.shape_count + 1);
    for (uint32_t node = 0; node < graph->table.node_count; node++)
        seen[graph->table.nodes[node].shape] |= graph->live[node];
    for (uint32_t s = 0; s < graph->table.shape_count; s++) {
        const Shape *shape = &graph->table.shapes[s];
        if (seen[s] && shape->kind == SHAPE_RANDOM && shape->dist->discrete)
            for (uint32_t k = 0; k < shape->value_count; k++)
                if (!shape_root_is_constant(shape, k))
                    return true;
        for (uint32_t i = 0; seen[s] && i < shape->length; i++) {
            Op op = shape->code[i].op;
            if (op == OP_FLOOR || op == OP_EQ || op == OP_NE || op == OP_EQUALS)
                return true;
        }
    }
    return false;
}

Planner *planner_new(Arena *arena, const Graph *graph, unsigned without, Diags *diags)
{
    Arena *scratch = arena_new();
    Planner *planner = ARENA_NEW(scratch, Planner, 1);
    *planner = (Planner){.graph = graph,
                         .table = &graph->table,
                         .without = without,
                         .diags = diags,
                         .arena = arena,
                         .scratch = scratch,
                         .kernels = kernel_set_new(arena, graph->slot_count, needs_exact_arithmetic(graph)),
                         .steps = arena_list(arena, sizeof(Step)),
                         .notes = arena_list(arena, sizeof(StepNote)),
                         .element_numbers = ARENA_NEW(scratch, uint32_t, graph->slot_count),
                         .role = ARENA_NEW(scratch, uint32_t, graph->slot_count),
                         .node_mark = ARENA_NEW(scratch, uint32_t, graph->table.node_count),
                         .node_scratch = ARENA_NEW(scratch, double, graph->table.scratch_length),
                         .cache_flags = arena_list(arena, sizeof(Slot)),
                         .cache_reader = ARENA_NEW(scratch, uint32_t, graph->slot_count)};
    list_elements(planner);
    return planner;
}

Slots planner_keep(Planner *planner, Slots slots)
{
    return (Slots){kernel_set_table(planner->kernels, slots.slots, slots.count * sizeof(Slot)), slots.count};
}

Slot planner_root_slot(const Planner *planner, uint32_t node, uint32_t root)
{
    const Shape *shape = node_shape(planner->table, node);
    const Instr *instr = &shape->code[shape->roots[root]];
    return instr->op == OP_VAR ? node_row(planner->table, node)[instr->index] : SLOT_NONE;
}

static bool support_is_fixed(const Shape *shape)
{
    uint32_t root = shape->value_count;
    for (size_t k = 0; k < shape->dist->param_count; k++)
        for (size_t left = dist_rank_length(shape->dist->params[k].rank, shape->size); left-- > 0; root++)
            if (shape->dist->support_params >> k & 1 && !shape_root_is_constant(shape, root))
                return false;
    return true;
}

static void narrow(Range *range, const Shape *shape, const double *roots, uint32_t lower_root)
{
    if (shape_root_is_constant(shape, lower_root))
        range->lower = fmax(range->lower, roots[lower_root]);
    if (shape_root_is_constant(shape, lower_root + 1))
        range->upper = fmin(range->upper, roots[lower_root + 1]);
}

Range planner_range(const Planner *planner, Slot slot)
{
    const Shape *shape = planner_slot_shape(planner, slot);
    const double *roots = node_roots(planner->table, planner->graph->slot_node[slot], planner->graph->values,
                                     planner->node_scratch);
    Range range = {shape->dist->discrete ? 0 : -INFINITY, INFINITY};
    if (support_is_fixed(shape))
        shape->dist->support(roots + shape->value_count, shape->size, &range.lower, &range.upper);
    else if (shape->dist->id == DIST_UNIF)
        narrow(&range, shape, roots, 1);
    if (shape->bounds != BOUNDS_NONE)
        narrow(&range, shape, roots, shape_bounds_root(shape));
    return shape->dist->discrete ? (Range){ceil(range.lower), floor(range.upper)} : range;
}

const char *planner_statement_name(const Planner *planner, uint32_t node)
{
    const Graph *graph = planner->graph;
    return graph->variables[graph->statements[graph->table.nodes[node].statement].variable].name;
}

Diag *planner_refuse(const Planner *planner, uint32_t node, const char *cause)
{
    const Graph *graph = planner->graph;
    return diag_error(planner->diags, graph->statements[graph->table.nodes[node].statement].span,
                      "%s cannot be sampled: %s", graph_node_name(graph, planner->scratch, node), cause);
}

static void note_reader(const Planner *planner, Slot slot, bool *spoilt)
{
    uint32_t reader = planner->cache_reader[slot];
    spoilt[reader == CACHES_MANY ? planner->cache_flags->len + 1 : reader] = true;
}

static Slots outdated_caches(Planner *planner, NewStep step)
{
    uint32_t caches = planner->cache_flags->len, count = 0;
    g_autofree bool *spoilt = g_new0(bool, caches + 2);
    g_autofree Slot *flags = g_new(Slot, caches + 1);
    for (uint32_t k = 0; k < step.spoils.count; k++)
        note_reader(planner, step.spoils.slots[k], spoilt);
    for (uint32_t k = 0; k < step.stored.count; k++)
        for (uint32_t j = 0; j < node_shape(planner->table, step.stored.nodes[k])->value_count; j++)
            note_reader(planner, node_element(planner->table, step.stored.nodes[k], j), spoilt);
    for (uint32_t k = 0; k < caches; k++)
        if (spoilt[k + 1] || spoilt[caches + 1])
            flags[count++] = g_array_index(planner->cache_flags, Slot, k);
    return (Slots){arena_copy(planner->arena, flags, count, sizeof *flags), count};
}

void planner_add_step(Planner *planner, NewStep step, StepNote note)
{
    Step added = {.update = step.update,
                  .spec = arena_copy(planner->arena, step.spec, 1, step.spec_size),
                  .outdated = outdated_caches(planner, step),
                  .invalid = kernel_set_reserve(planner->kernels, 1, 0)};
    note.moved = planner_keep(planner, note.moved);
    g_array_append_val(planner->steps, added);
    g_array_append_val(planner->notes, note);
}
