#include "plan/choose/smooth.h"

#include "kernel/stored.h"

enum { MOST_STORED = 400, MOST_CONSTRAINTS = 2 };

struct Smoothness {
    Arena *arena;
    const Planner *planner;
    const bool **sloped; /* by shape, then by hole */
};

Smoothness *smoothness_new(Arena *arena, const Planner *planner)
{
    Smoothness smoothness = {arena, planner, ARENA_NEW(arena, const bool *, planner->table->shape_count)};
    return arena_copy(arena, &smoothness, 1, sizeof smoothness);
}

static bool passes_slope(Op op, unsigned argument)
{
    return !(op >= OP_LT && op <= OP_OR) && op != OP_FLOOR && op != OP_LOOKUP &&
           (op != OP_SELECT || argument > 0);
}

/* By hole: whether it reaches a root otherwise than through a test or a rounding. */
static const bool *sloped_holes(Smoothness *s, uint32_t node)
{
    const Shape *shape = node_shape(s->planner->table, node);
    const bool **known = &s->sloped[s->planner->table->nodes[node].shape];
    if (*known)
        return *known;
    bool *holes = ARENA_NEW(s->arena, bool, shape->hole_count + shape->length),
         *reaches = holes + shape->hole_count;
    for (uint32_t r = 0; r < shape->root_count; r++)
        reaches[shape->roots[r]] = true;
    for (uint32_t i = shape->length; i-- > 0;) {
        const Instr *instr = &shape->code[i];
        for (unsigned k = 0; reaches[i] && k < op_arity(instr->op); k++)
            reaches[instr->arg[k]] |= passes_slope(instr->op, k);
        if (instr->op == OP_VAR)
            holes[instr->index] |= reaches[i];
    }
    return *known = holes;
}

static bool has_slope_in(Smoothness *s, uint32_t node, Slot slot)
{
    const bool *sloped = sloped_holes(s, node);
    for (uint32_t h = 0; h < node_shape(s->planner->table, node)->hole_count; h++)
        if (node_row(s->planner->table, node)[h] == slot && sloped[h])
            return true;
    return false;
}

static bool is_expression(const Shape *shape, bool in_lanes)
{
    if (shape->kind != SHAPE_RANDOM)
        return !in_lanes && stored_has_expression(shape);
    return !shape->dist->observable &&
           (density_has_expression(shape) || (!in_lanes && density_has_tied_expression(shape)));
}

static bool holds_past_stored(const Smoothness *s, Slot slot)
{
    const NodeTable *table = s->planner->table;
    Arena *arena = arena_new();
    Factors factors = factors_of(s->planner->marks, arena, (Owners){&slot, 1, 1});
    bool holds = factors.stored.count <= MOST_STORED;
    for (uint32_t k = 0; holds && k < factors.start[1]; k++)
        holds = is_expression(node_shape(table, factors.nodes[k]), false);
    for (uint32_t k = 0; holds && k < factors.stored.count; k++)
        holds = is_expression(node_shape(table, factors.stored.nodes[k]), false);
    arena_free(arena);
    return holds;
}

bool smoothness_holds(Smoothness *smoothness, const Element *element, bool in_lanes)
{
    const Planner *planner = smoothness->planner;
    NodeList readers = walk_readers(planner->graph, element->slot);
    bool holds = !element->held && !node_shape(planner->table, element->node)->dist->discrete,
         has_stored = false;
    uint32_t flat = 0;
    for (uint32_t r = 0; holds && r < readers.count; r++) {
        const Shape *reader = node_shape(planner->table, readers.nodes[r]);
        holds = is_expression(reader, in_lanes);
        flat += !has_slope_in(smoothness, readers.nodes[r], element->slot);
        has_stored |= reader->kind != SHAPE_RANDOM;
    }
    /* A few tests among many children are constraints, which only turn some paths back. */
    holds &= flat == 0 || (!in_lanes && flat <= MOST_CONSTRAINTS && readers.count > 4 * flat);
    return holds && (!has_stored || holds_past_stored(smoothness, element->slot));
}

bool smoothness_in_hole(Smoothness *smoothness, uint32_t node, uint32_t hole)
{
    return is_expression(node_shape(smoothness->planner->table, node), true) &&
           sloped_holes(smoothness, node)[hole];
}
