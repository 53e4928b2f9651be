/* Centred moves. When the data say much about each random effect, the coefficients that are added to the
 * effects can hardly move given them. So they also move given the sums (Gelfand, Sahu and Carlin 1995). */
#include "runtime/update/centred.h"
#include "algebra/affine.h"
#include "plan/choose/planner.h"
#include "runtime/exec/evaluate.h"

/* How fast an instruction's result changes with one effect, and with one coefficient. */
typedef struct {
    double effect, coefficient;
} Slopes;

typedef struct {
    Planner *planner;
    const GArray *effects; /* of Slot */
    bool *is_child;        /* by node */
    Slopes *slopes;        /* by instruction */
} EffectLayer;

static bool has_lookup(const Shape *shape)
{
    for (uint32_t i = 0; i < shape->length; i++)
        if (shape->code[i].op == OP_LOOKUP)
            return true;
    return false;
}

/* False unless each child is a random node that plainly reads one effect, and is not one itself. */
static bool mark_children(const EffectLayer *layer)
{
    const Graph *graph = layer->planner->graph;
    for (guint j = 0; j < layer->effects->len; j++) {
        NodeList readers = walk_readers(graph, list_at(layer->effects, j));
        for (uint32_t r = 0; r < readers.count; r++) {
            uint32_t child = readers.nodes[r], own = graph->slot_node[list_at(layer->effects, j)];
            const Shape *shape = node_shape(&graph->table, child);
            if (child != own && (layer->is_child[child] || shape->kind != SHAPE_RANDOM || has_lookup(shape) ||
                                 graph->table.nodes[child].statement == graph->table.nodes[own].statement))
                return false;
            layer->is_child[child] |= child != own;
        }
    }
    return true;
}

/* Whether a result stands still when the coefficient gains 1 and the effect loses *x, which is set if NaN. */
static bool stands_still(Slopes slopes, double *x)
{
    const double rounding = 1e-14;
    if (slopes.effect == 0)
        return slopes.coefficient == 0;
    double ratio = slopes.coefficient / slopes.effect;
    *x = isnan(*x) ? ratio : *x;
    return fabs(ratio - *x) <= rounding * fabs(*x);
}

/* False unless the instruction is affine in all of its operands but the constants. */
static bool follow_linear(const EffectLayer *layer, const Instr *code, uint32_t node, uint32_t i)
{
    Op op = code[i].op;
    double constants[3] = {0};
    unsigned moving = 0;
    for (unsigned k = 0; k < op_arity(op); k++) {
        constants[k] = support_known_value(layer->planner->graph, node, code[i].arg[k]);
        moving |= (unsigned)!isfinite(constants[k]) << k;
    }
    if (moving == 0 || !affine_step(op, moving))
        return false;
    Slopes of[3] = {0};
    for (unsigned k = 0; k < op_arity(op); k++)
        of[k] = affine_is_coefficient(op, moving, k) ? (Slopes){constants[k], constants[k]}
                                                     : layer->slopes[code[i].arg[k]];
    layer->slopes[i] = (Slopes){op_apply(op, of[0].effect, of[1].effect, of[2].effect),
                                op_apply(op, of[0].coefficient, of[1].coefficient, of[2].coefficient)};
    return true;
}

/* The proof: all that enters a nonlinear operation, or is a root, stands still. */
static bool child_stands_still(const EffectLayer *layer, uint32_t child, Slot effect, Slot coefficient,
                               double *x)
{
    const Shape *shape = node_shape(layer->planner->table, child);
    const Slot *row = node_row(layer->planner->table, child);
    for (uint32_t i = 0; i < shape->length; i++) {
        const Instr *instr = &shape->code[i];
        Slot slot = instr->op == OP_VAR ? row[instr->index] : SLOT_NONE;
        layer->slopes[i] = (Slopes){slot == effect, slot == coefficient};
        if (follow_linear(layer, shape->code, child, i))
            continue;
        uint32_t operands[MAX_OPERANDS];
        for (unsigned k = 0, count = instr_operands(shape->code, instr, operands); k < count; k++)
            if (!stands_still(layer->slopes[operands[k]], x))
                return false;
    }
    for (uint32_t r = 0; r < shape->root_count; r++)
        if (!stands_still(layer->slopes[shape->roots[r]], x))
            return false;
    return true;
}

/* Finds what each effect must lose when the coefficient gains 1, if that can leave every child as it was. */
static bool find_column(const EffectLayer *layer, Slot coefficient, double *column)
{
    const Graph *graph = layer->planner->graph;
    NodeList readers = walk_readers(graph, coefficient);
    for (uint32_t r = 0; r < readers.count; r++)
        if (!layer->is_child[readers.nodes[r]] && readers.nodes[r] != graph->slot_node[coefficient])
            return false;
    bool matters = false;
    for (guint j = 0; j < layer->effects->len; j++) {
        Slot effect = list_at(layer->effects, j);
        readers = walk_readers(graph, effect);
        double x = NAN;
        for (uint32_t r = 0; r < readers.count; r++)
            if (readers.nodes[r] != graph->slot_node[effect] &&
                !child_stands_still(layer, readers.nodes[r], effect, coefficient, &x))
                return false;
        column[j] = isnan(x) ? 0 : x;
        matters |= column[j] != 0;
    }
    return matters;
}

static bool is_free_scalar(const Planner *planner, const Unit *unit)
{
    const Shape *shape = node_shape(planner->table, unit->node);
    return shape->dist->rank == RANK_SCALAR && !shape->dist->discrete &&
           !planner_element(planner, *unit->slots.slots)->held;
}

static void add_layer(Planner *planner, uint32_t statement, const GArray *effects, const GArray *candidates)
{
    Arena *arena = arena_new();
    EffectLayer layer = {planner, effects, ARENA_NEW(arena, bool, planner->table->node_count),
                         ARENA_NEW(arena, Slopes, planner->table->scratch_length)};
    GArray *coefficients = list_new(arena), *design = arena_list(planner->arena, sizeof(double));
    double *column = ARENA_NEW(arena, double, effects->len);
    bool plain = mark_children(&layer);
    for (guint k = 0; plain && k < candidates->len && coefficients->len < CENTRED_MOST_COEFFICIENTS; k++) {
        const Node *node = &planner->table->nodes[list_at(candidates, k)];
        if (node->statement != statement && find_column(&layer, node->slot, column)) {
            list_add(coefficients, node->slot);
            g_array_append_vals(design, column, effects->len);
        }
    }
    if (coefficients->len > 0)
        planner_add_move(planner,
                         (Move){.owners = {list_items(coefficients), 1, coefficients->len},
                                .followers = {list_items(list_copy(planner->arena, effects)), effects->len},
                                .auxiliary = true,
                                .coordinates = COORDINATES_CENTRED,
                                .design = (double *)design->data,
                                .method = METHOD_CENTRED_DRAW,
                                .reason = REASON_ADDED_TO_EFFECTS});
    arena_free(arena);
}

void centred_move(Planner *planner, const GArray *units)
{
    if (planner->without & WITHOUT_BLOCKS)
        return;
    GArray **effects = ARENA_NEW(planner->scratch, GArray *, planner->graph->statement_count);
    GArray *candidates = list_new(planner->scratch);
    for (guint k = 0; k < units->len; k++) {
        const Unit *unit = &g_array_index(units, Unit, k);
        if (!is_free_scalar(planner, unit))
            continue;
        GArray **like = &effects[planner->table->nodes[unit->node].statement];
        if (shape_has_fixed_prior(node_shape(planner->table, unit->node)) &&
            unit->siblings <= CENTRED_MOST_COEFFICIENTS) {
            g_array_append_val(candidates, unit->node);
        } else if (centred_is_normal(node_shape(planner->table, unit->node))) {
            *like = *like ? *like : list_new(planner->scratch);
            list_add(*like, *unit->slots.slots);
        }
    }
    for (uint32_t s = 0; s < planner->graph->statement_count; s++)
        if (effects[s] && effects[s]->len >= LEAST_EFFECTS && candidates->len > 0)
            add_layer(planner, s, effects[s], candidates);
}
