#include "plan/choose/linearity.h"

#include "algebra/affine.h"
#include "runtime/math/func/array.h"

/* Holes that multiply one another: the left side's, then the right side's. */
typedef struct {
    GArray *sides[2];
} HoleProduct;

typedef struct {
    bool *barred;  /* by hole: it enters otherwise than linearly in a location */
    bool *outside; /* likewise: it enters something else than a location */
    GArray *products;
} ShapeFacts;

/* The OP_VAR holes that some instructions are made of, less any that are `barred`. */
static GArray *holes_under(Arena *arena, const Shape *shape, const Expr *instrs, size_t count,
                           const bool *barred)
{
    g_autoptr(GArray) parts = algebra_parts(&(ExprPool){.code = (Instr *)shape->code}, instrs, count);
    GArray *holes = list_new(arena);
    for (guint k = 0; k < parts->len; k++) {
        const Instr *instr = &shape->code[g_array_index(parts, Expr, k)];
        if (instr->op == OP_VAR && !(barred && barred[instr->index]))
            list_add(holes, (uint32_t)instr->index);
    }
    return holes;
}

const GArray *linearity_location_holes(Arena *arena, const Shape *shape)
{
    return holes_under(arena, shape, shape->roots, density_is_gaussian(shape) ? 2 * shape->size : 0, NULL);
}

bool linearity_is_plain(const Shape *shape)
{
    if (!density_is_gaussian(shape) || shape->bounds == BOUNDS_TRUNCATED)
        return false;
    if (shape->dist->gaussian == GAUSSIAN_LOG && !shape_root_is_constant(shape, 0))
        return false;
    uint32_t bounds = shape_bounds_root(shape);
    return shape->bounds == BOUNDS_NONE ||
           (shape_root_is_constant(shape, bounds) && shape_root_is_constant(shape, bounds + 1));
}

bool linearity_is_bell(const Shape *shape)
{
    return shape->kind == SHAPE_RANDOM && shape->dist->symmetric && !shape->dist->gaussian &&
           shape->dist->form && shape->bounds == BOUNDS_NONE && !shape_root_is_constant(shape, 0);
}

static bool could_be_link(const Shape *shape)
{
    return shape->kind == SHAPE_FORMULA || shape->apply == array_sum;
}

static bool *barred_holes(Arena *arena, const Shape *shape, bool with_bends)
{
    GArray *nonlinear = arena_list(arena, sizeof(Expr));
    bool flat = linearity_is_flat(shape);
    for (uint32_t r = 0; r < shape->root_count && !could_be_link(shape); r++) {
        bool linear = flat ? r == 0
                      : linearity_is_bell(shape)
                          ? r < 2
                          : linearity_is_plain(shape) && density_is_location_root(shape, r);
        if (!linear || (r < shape->value_count && shape->bounds != BOUNDS_NONE))
            g_array_append_vals(nonlinear, &shape->roots[r], 1);
    }
    for (const Instr *instr = shape->code; with_bends && instr < shape->code + shape->length; instr++)
        for (unsigned k = 0; k < op_arity(instr->op); k++)
            if (!affine_step(instr->op, 1U << k))
                g_array_append_vals(nonlinear, &instr->arg[k], 1);
    bool *barred = ARENA_NEW(arena, bool, shape->hole_count);
    const GArray *holes = holes_under(arena, shape, (Expr *)nonlinear->data, nonlinear->len, NULL);
    for (guint k = 0; k < holes->len; k++)
        barred[list_at(holes, k)] = true;
    return barred;
}

static ShapeFacts facts_of(Arena *arena, const Shape *shape)
{
    ShapeFacts facts = {barred_holes(arena, shape, true), barred_holes(arena, shape, false),
                        arena_list(arena, sizeof(HoleProduct))};
    g_autofree bool *holds = g_new0(bool, shape->length + 1);
    for (uint32_t i = 0; i < shape->length; i++) {
        const Instr *instr = &shape->code[i];
        unsigned moving = 0;
        for (unsigned k = 0; k < op_arity(instr->op); k++)
            moving |= (unsigned)holds[instr->arg[k]] << k;
        holds[i] = moving || (instr->op == OP_VAR && !facts.barred[instr->index]);
        /* No one argument is nonlinear by itself, or it would be barred. */
        if (!affine_step(instr->op, moving)) {
            HoleProduct product = {{holes_under(arena, shape, &instr->arg[0], 1, facts.barred),
                                    holes_under(arena, shape, &instr->arg[1], 1, facts.barred)}};
            g_array_append_val(facts.products, product);
        }
    }
    return facts;
}

typedef struct {
    const Planner *planner;
    const Graph *graph;
    Arena *arena;
    ShapeFacts *facts;   /* by shape */
    bool *linear;        /* by slot */
    uint32_t *conflicts; /* by slot */
    bool for_field;
} LinearChoice;

static const ShapeFacts *facts_at(const LinearChoice *choice, uint32_t node)
{
    ShapeFacts *known = &choice->facts[choice->graph->table.nodes[node].shape];
    if (!known->barred)
        *known = facts_of(choice->arena, node_shape(&choice->graph->table, node));
    return known;
}

/* A field allows the mean of a state to be any smooth function of other states. */
static bool may_bend(const LinearChoice *choice, uint32_t node, Slot slot)
{
    const Element *element = planner_element(choice->planner, slot);
    const Node *nodes = choice->graph->table.nodes;
    return choice->for_field && element && choice->planner->site_size[element->site] >= LEAST_STATES / 2 &&
           node_shape(&choice->graph->table, node)->kind == SHAPE_RANDOM &&
           graph_slot_variable(choice->graph, slot) == graph_slot_variable(choice->graph, nodes[node].slot);
}

/* 0 if the side has no contender; otherwise larger for the side that should give way. */
static uint64_t side_weight(const LinearChoice *choice, const Slot *row, const GArray *side)
{
    uint64_t weight = 0;
    for (guint k = 0; k < side->len; k++) {
        Slot slot = row[list_at(side, k)];
        const Element *element = planner_element(choice->planner, slot);
        if (choice->linear[slot])
            weight =
                MAX(weight, ((uint64_t)choice->conflicts[slot] + 1) << 32 | (element ? element->site : 0));
    }
    return weight;
}

/* First each conflict is counted; then in each the side with the most gives way. */
static void judge_product(LinearChoice *choice, uint32_t node, const HoleProduct *product, bool counting)
{
    const Slot *row = node_row(&choice->graph->table, node);
    uint64_t weights[] = {side_weight(choice, row, product->sides[0]),
                          side_weight(choice, row, product->sides[1])};
    for (size_t s = 0; s < 2 && weights[0] && weights[1]; s++) {
        for (guint k = 0; k < product->sides[s]->len; k++) {
            Slot slot = row[list_at(product->sides[s], k)];
            if (counting)
                choice->conflicts[slot] += choice->linear[slot];
            else if (s == (weights[1] >= weights[0]))
                choice->linear[slot] &= may_bend(choice, node, slot);
        }
    }
}

static void judge_products(LinearChoice *choice)
{
    for (int counting = 1; counting >= 0; counting--) {
        for (uint32_t node = 0; node < choice->graph->table.node_count; node++) {
            const GArray *products =
                choice->graph->live[node] &&
                        (choice->for_field || !linearity_is_bell(node_shape(&choice->graph->table, node)))
                    ? facts_at(choice, node)->products
                    : NULL;
            for (guint k = 0; products && k < products->len; k++)
                judge_product(choice, node, &g_array_index(products, HoleProduct, k), counting);
        }
    }
}

static LinearChoice choice_new(const Planner *planner, bool *linear, bool for_field)
{
    Arena *arena = arena_new();
    for (const Element *e = planner->elements; e < planner->elements + planner->element_count; e++)
        linear[e->slot] = !(for_field && e->held);
    return (LinearChoice){planner,  planner->graph,
                          arena,    ARENA_NEW(arena, ShapeFacts, planner->table->shape_count),
                          linear,   ARENA_NEW(arena, uint32_t, planner->graph->slot_count),
                          for_field};
}

bool *linearity_find(Planner *planner, LinearIn which)
{
    const NodeTable *table = planner->table;
    g_autofree bool *linear = g_new0(bool, planner->graph->slot_count + 1);
    LinearChoice choice = choice_new(planner, linear, false);
    for (uint32_t node = 0; node < table->node_count; node++) {
        const Shape *shape = node_shape(table, node);
        const Slot *row = node_row(table, node);
        bool counts = which == LINEAR_IN_ALL || linearity_is_plain(shape);
        for (uint32_t h = 0; planner->graph->live[node] && h < shape->hole_count; h++)
            if ((shape->kind != SHAPE_RANDOM || linearity_is_bell(shape) ||
                 facts_at(&choice, node)->barred[h]) &&
                (counts || planner->graph->slot_node[row[h]] == node))
                linear[row[h]] = false;
    }
    judge_products(&choice);
    bool *by_element = ARENA_NEW(planner->scratch, bool, planner->element_count);
    for (uint32_t e = 0; e < planner->element_count; e++)
        by_element[e] = linear[planner->elements[e].slot];
    arena_free(choice.arena);
    return by_element;
}

static bool suits_field(const LinearChoice *choice, Smoothness *smoothness, uint32_t node, uint32_t hole)
{
    const Shape *shape = node_shape(&choice->graph->table, node);
    Slot slot = node_row(&choice->graph->table, node)[hole];
    const ShapeFacts *facts = facts_at(choice, node);
    if (shape->kind != SHAPE_RANDOM)
        return !facts->barred[hole];
    bool is_prior = choice->graph->slot_node[slot] == node || linearity_is_bell(shape) ||
                    (linearity_is_plain(shape) && !shape_root_is_constant(shape, 0));
    return smoothness_in_hole(smoothness, node, hole) &&
           !(is_prior && (may_bend(choice, node, slot) ? facts->outside : facts->barred)[hole]);
}

/* Whatever a formula that is no link reads is lost with it. */
static void drop_under_lost(const LinearChoice *choice)
{
    const NodeTable *table = &choice->graph->table;
    for (uint32_t node = table->node_count; node-- > 0;)
        if (choice->graph->live[node] && could_be_link(node_shape(table, node)) &&
            !choice->linear[table->nodes[node].slot])
            for (uint32_t h = 0; h < node_shape(table, node)->hole_count; h++)
                choice->linear[node_row(table, node)[h]] = false;
}

static void find_links(const LinearChoice *choice)
{
    const NodeTable *table = &choice->graph->table;
    for (uint32_t node = 0; node < table->node_count; node++)
        if (choice->graph->live[node] && could_be_link(node_shape(table, node)))
            choice->linear[table->nodes[node].slot] = walk_reads_any(choice->graph, node, choice->linear);
}

bool *linearity_find_field(Planner *planner, Smoothness *smoothness)
{
    const NodeTable *table = planner->table;
    LinearChoice choice =
        choice_new(planner, ARENA_NEW(planner->scratch, bool, planner->graph->slot_count), true);
    find_links(&choice);
    for (uint32_t node = 0; node < table->node_count; node++)
        for (uint32_t h = 0; planner->graph->live[node] && h < node_shape(table, node)->hole_count; h++)
            if (choice.linear[node_row(table, node)[h]] && !suits_field(&choice, smoothness, node, h))
                choice.linear[node_row(table, node)[h]] = false;
    drop_under_lost(&choice);
    find_links(&choice);
    judge_products(&choice);
    drop_under_lost(&choice);
    find_links(&choice);
    arena_free(choice.arena);
    return choice.linear;
}
