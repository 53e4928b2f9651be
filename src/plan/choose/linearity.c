#include "plan/choose/linearity.h"

#include "algebra/affine.h"

/* Holes that multiply one another: the left side's, then the right side's. */
typedef struct {
    GArray *sides[2];
} HoleProduct;

typedef struct {
    bool *barred; /* by hole: it enters otherwise than linearly in a location */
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

static bool *barred_holes(Arena *arena, const Shape *shape)
{
    GArray *nonlinear = arena_list(arena, sizeof(Expr));
    bool flat = linearity_is_flat(shape);
    for (uint32_t r = 0; r < shape->root_count; r++) {
        bool linear = flat ? r == 0 : linearity_is_plain(shape) && density_is_location_root(shape, r);
        if (!linear || (r < shape->value_count && shape->bounds != BOUNDS_NONE))
            g_array_append_vals(nonlinear, &shape->roots[r], 1);
    }
    for (const Instr *instr = shape->code; instr < shape->code + shape->length; instr++)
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
    ShapeFacts facts = {barred_holes(arena, shape), arena_list(arena, sizeof(HoleProduct))};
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
    bool *linear;
    uint32_t *conflicts; /* by element */
} LinearChoice;

/* The element in a hole of a product's side, if it is still held linear; else UINT32_MAX. */
static uint32_t contender(const LinearChoice *choice, const Slot *row, const GArray *side, guint k)
{
    uint32_t number = choice->planner->element_numbers[row[list_at(side, k)]];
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

bool *linearity_find(Planner *planner, bool among_normals)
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
        bool counts = !among_normals || linearity_is_plain(shape);
        for (uint32_t h = 0; h < shape->hole_count; h++)
            if (known->barred[h] && planner->element_numbers[row[h]] &&
                (counts || planner->graph->slot_node[row[h]] == node))
                choice.linear[planner->element_numbers[row[h]] - 1] = false;
    }
    judge_products(&choice, facts, true);
    judge_products(&choice, facts, false);
    arena_free(arena);
    return choice.linear;
}
