#include "plan/choose/linearity.h"

#include "kernel/density.h"

/* Holes that multiply one another: the left side's, then the right side's. */
typedef struct {
    GArray *sides[2];
} HoleProduct;

typedef struct {
    bool *barred; /* by hole: it enters otherwise than linearly in a location */
    GArray *products;
} ShapeFacts;

/* Extends marks from instructions to all that they are made of. */
static void mark_parts(const Shape *shape, bool *marks)
{
    for (uint32_t i = shape->length; i-- > 0;)
        for (unsigned k = 0; marks[i] && k < op_arity(shape->code[i].op); k++)
            marks[shape->code[i].arg[k]] = true;
}

static bool *marked_holes(Arena *arena, const Shape *shape, bool *marks)
{
    bool *holes = ARENA_NEW(arena, bool, shape->hole_count);
    mark_parts(shape, marks);
    for (uint32_t i = 0; i < shape->length; i++)
        if (marks[i] && shape->code[i].op == OP_VAR)
            holes[shape->code[i].index] = true;
    return holes;
}

bool *linearity_location_holes(Arena *arena, const Shape *shape)
{
    g_autofree bool *marks = g_new0(bool, shape->length + 1);
    for (uint32_t r = 0; r < shape->root_count; r++)
        marks[shape->roots[r]] |= density_is_location_root(shape, r);
    return marked_holes(arena, shape, marks);
}

static bool passes_linearly(Op op, unsigned argument)
{
    switch (op) {
    case OP_ADD:
    case OP_SUB:
    case OP_NEG:
    case OP_MUL:
    case OP_MULZ: return true;
    case OP_DIV: return argument == 0;
    case OP_SELECT: return argument > 0;
    default: return false;
    }
}

/* Whether the node's density is its Gaussian rows and nothing else that could move. */
static bool is_plainly_normal(const Shape *shape)
{
    if (!density_is_gaussian(shape) || shape->bounds == BOUNDS_TRUNCATED)
        return false;
    if (shape->dist->id == DIST_LNORM && !shape_root_is_constant(shape, 0))
        return false;
    uint32_t bounds = shape_bounds_root(shape);
    return shape->bounds == BOUNDS_NONE ||
           (shape_root_is_constant(shape, bounds) && shape_root_is_constant(shape, bounds + 1));
}

static bool *barred_holes(Arena *arena, const Shape *shape)
{
    g_autofree bool *marks = g_new0(bool, shape->length + 1);
    bool flat = shape->kind == SHAPE_RANDOM && shape->dist->id == DIST_FLAT;
    for (uint32_t r = 0; r < shape->root_count; r++) {
        bool linear = flat ? r == 0 : is_plainly_normal(shape) && density_is_location_root(shape, r);
        marks[shape->roots[r]] |= !linear || (r < shape->value_count && shape->bounds != BOUNDS_NONE);
    }
    for (uint32_t i = 0; i < shape->length; i++)
        for (unsigned k = 0; k < op_arity(shape->code[i].op); k++)
            marks[shape->code[i].arg[k]] |= !passes_linearly(shape->code[i].op, k);
    return marked_holes(arena, shape, marks);
}

static GArray *holes_under(Arena *arena, const Shape *shape, const bool *barred, uint32_t instr)
{
    g_autofree bool *marks = g_new0(bool, shape->length);
    marks[instr] = true;
    mark_parts(shape, marks);
    GArray *holes = arena_list(arena, sizeof(uint32_t));
    for (uint32_t i = 0; i <= instr; i++) {
        uint32_t hole = (uint32_t)shape->code[i].index;
        if (marks[i] && shape->code[i].op == OP_VAR && !barred[hole])
            g_array_append_val(holes, hole);
    }
    return holes;
}

static ShapeFacts facts_of(Arena *arena, const Shape *shape)
{
    ShapeFacts facts = {barred_holes(arena, shape), arena_list(arena, sizeof(HoleProduct))};
    g_autofree bool *holds = g_new0(bool, shape->length + 1);
    for (uint32_t i = 0; i < shape->length; i++) {
        const Instr *instr = &shape->code[i];
        holds[i] = instr->op == OP_VAR && !facts.barred[instr->index];
        for (unsigned k = 0; k < op_arity(instr->op); k++)
            holds[i] |= holds[instr->arg[k]];
        if ((instr->op == OP_MUL || instr->op == OP_MULZ) && holds[instr->arg[0]] && holds[instr->arg[1]]) {
            HoleProduct product = {{holes_under(arena, shape, facts.barred, instr->arg[0]),
                                    holes_under(arena, shape, facts.barred, instr->arg[1])}};
            g_array_append_val(facts.products, product);
        }
    }
    return facts;
}

typedef struct {
    const Planner *planner;
    bool *linear;
    uint32_t *conflicts; /* by element */
} LinearChoice;

/* The element in a hole of a product's side, if it is still held linear; else UINT32_MAX. */
static uint32_t contender(const LinearChoice *choice, const Slot *row, const GArray *side, guint k)
{
    uint32_t number = choice->planner->element_numbers[row[g_array_index(side, uint32_t, k)]];
    return number && choice->linear[number - 1] ? number - 1 : UINT32_MAX;
}

/* 0 if the side has no contender; otherwise larger for the side that should give way. */
static uint64_t side_weight(const LinearChoice *choice, const Slot *row, const GArray *side)
{
    uint64_t weight = 0;
    for (guint k = 0; k < side->len; k++) {
        uint32_t e = contender(choice, row, side, k);
        if (e != UINT32_MAX)
            weight =
                MAX(weight, ((uint64_t)choice->conflicts[e] + 1) << 32 | choice->planner->elements[e].site);
    }
    return weight;
}

/* First each conflict is counted; then in each the side with the most gives way. */
static void judge_product(LinearChoice *choice, const Slot *row, const HoleProduct *product, bool counting)
{
    uint64_t weights[] = {side_weight(choice, row, product->sides[0]),
                          side_weight(choice, row, product->sides[1])};
    for (size_t s = 0; s < 2 && weights[0] && weights[1]; s++) {
        for (guint k = 0; k < product->sides[s]->len; k++) {
            uint32_t e = contender(choice, row, product->sides[s], k);
            if (e != UINT32_MAX && counting)
                choice->conflicts[e]++;
            else if (e != UINT32_MAX && s == (weights[1] >= weights[0]))
                choice->linear[e] = false;
        }
    }
}

static void judge_products(LinearChoice *choice, const ShapeFacts *facts, bool counting)
{
    const NodeTable *table = choice->planner->table;
    for (uint32_t node = 0; node < table->node_count; node++) {
        const GArray *products = facts[table->nodes[node].shape].products;
        for (guint k = 0; choice->planner->graph->live[node] && k < products->len; k++)
            judge_product(choice, node_row(table, node), &g_array_index(products, HoleProduct, k), counting);
    }
}

bool *linearity_find(Planner *planner)
{
    const NodeTable *table = planner->table;
    Arena *arena = arena_new();
    ShapeFacts *facts = ARENA_NEW(arena, ShapeFacts, table->shape_count);
    LinearChoice choice = {planner, ARENA_NEW(planner->scratch, bool, planner->element_count),
                           ARENA_NEW(arena, uint32_t, planner->element_count)};
    for (uint32_t e = 0; e < planner->element_count; e++)
        choice.linear[e] = true;
    for (uint32_t node = 0; node < table->node_count; node++) {
        if (!planner->graph->live[node])
            continue;
        const Shape *shape = node_shape(table, node);
        ShapeFacts *known = &facts[table->nodes[node].shape];
        if (!known->barred)
            *known = facts_of(arena, shape);
        const Slot *row = node_row(table, node);
        for (uint32_t h = 0; h < shape->hole_count; h++)
            if (known->barred[h] && planner->element_numbers[row[h]])
                choice.linear[planner->element_numbers[row[h]] - 1] = false;
    }
    judge_products(&choice, facts, true);
    judge_products(&choice, facts, false);
    arena_free(arena);
    return choice.linear;
}
