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
    const GArray *effects; /* their nodes */
    GArray *children;      /* which are marked */
    Slopes *slopes;        /* by instruction */
} EffectLayer;

static Slot slot_of(const EffectLayer *layer, size_t effect)
{
    return layer->planner->table->nodes[g_array_index(layer->effects, uint32_t, effect)].slot;
}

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
    Planner *planner = layer->planner;
    const Graph *graph = planner->graph;
    for (guint j = 0; j < layer->effects->len; j++) {
        Slot slot = slot_of(layer, j);
        for (uint32_t r = graph->reader_start[slot]; r < graph->reader_start[slot + 1]; r++) {
            uint32_t child = graph->readers[r], own = graph->slot_node[slot];
            const Shape *shape = node_shape(planner->table, child);
            if (child == own)
                continue;
            if (planner->marks->node[child] || shape->kind != SHAPE_RANDOM || has_lookup(shape) ||
                graph->table.nodes[child].statement == graph->table.nodes[own].statement)
                return false;
            planner->marks->node[child] = 1;
            g_array_append_val(layer->children, child);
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
    const uint32_t *start = graph->reader_start;
    for (uint32_t r = start[coefficient]; r < start[coefficient + 1]; r++)
        if (!layer->planner->marks->node[graph->readers[r]] &&
            graph->readers[r] != graph->slot_node[coefficient])
            return false;
    bool matters = false;
    for (guint j = 0; j < layer->effects->len; j++) {
        Slot effect = slot_of(layer, j);
        double x = NAN;
        for (uint32_t r = start[effect]; r < start[effect + 1]; r++)
            if (graph->readers[r] != graph->slot_node[effect] &&
                !child_stands_still(layer, graph->readers[r], effect, coefficient, &x))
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

static void add_move(const EffectLayer *layer, const GArray *coefficients, const GArray *columns)
{
    Planner *planner = layer->planner;
    size_t n = coefficients->len, count = layer->effects->len;
    double *design = ARENA_NEW(planner->arena, double, count *n);
    Slot *effects = ARENA_NEW(planner->arena, Slot, count);
    for (size_t j = 0; j < count; j++) {
        effects[j] = slot_of(layer, j);
        for (size_t k = 0; k < n; k++)
            design[j * n + k] = g_array_index(columns, double, k *count + j);
    }
    planner_add_move(planner, (Move){.owners = {(Slot *)coefficients->data, 1, coefficients->len},
                                     .followers = {effects, layer->effects->len},
                                     .auxiliary = true,
                                     .coordinates = COORDINATES_CENTRED,
                                     .design = design,
                                     .method = METHOD_CENTRED_DRAW,
                                     .reason = REASON_ADDED_TO_EFFECTS});
}

static void add_layer(Planner *planner, const GArray *effects, const GArray *candidates)
{
    Arena *arena = arena_new();
    EffectLayer layer = {planner, effects, arena_list(arena, sizeof(uint32_t)),
                         ARENA_NEW(arena, Slopes, planner->table->scratch_length)};
    GArray *coefficients = arena_list(arena, sizeof(Slot));
    GArray *columns = arena_list(arena, sizeof(double));
    double *column = ARENA_NEW(arena, double, effects->len);
    const Node *nodes = planner->table->nodes;
    bool plain = mark_children(&layer);
    for (guint k = 0; plain && k < candidates->len && coefficients->len < CENTRED_MOST_COEFFICIENTS; k++) {
        uint32_t node = g_array_index(candidates, uint32_t, k);
        if (nodes[node].statement != nodes[g_array_index(effects, uint32_t, 0)].statement &&
            find_column(&layer, nodes[node].slot, column)) {
            g_array_append_vals(coefficients, &nodes[node].slot, 1);
            g_array_append_vals(columns, column, effects->len);
        }
    }
    for (guint k = 0; k < layer.children->len; k++)
        planner->marks->node[g_array_index(layer.children, uint32_t, k)] = 0;
    if (coefficients->len > 0)
        add_move(&layer, coefficients, columns);
    arena_free(arena);
}

void centred_move(Planner *planner, const GArray *units)
{
    if (planner->without & WITHOUT_BLOCKS)
        return;
    GArray **effects = ARENA_NEW(planner->scratch, GArray *, planner->graph->statement_count);
    GArray *candidates = arena_list(planner->scratch, sizeof(uint32_t));
    for (guint k = 0; k < units->len; k++) {
        const Unit *unit = &g_array_index(units, Unit, k);
        if (!is_free_scalar(planner, unit))
            continue;
        GArray **like = &effects[planner->table->nodes[unit->node].statement];
        if (shape_has_fixed_prior(node_shape(planner->table, unit->node)) &&
            unit->siblings <= CENTRED_MOST_COEFFICIENTS) {
            g_array_append_val(candidates, unit->node);
        } else if (centred_is_normal(node_shape(planner->table, unit->node))) {
            *like = *like ? *like : arena_list(planner->scratch, sizeof(uint32_t));
            g_array_append_val(*like, unit->node);
        }
    }
    for (uint32_t s = 0; s < planner->graph->statement_count; s++)
        if (effects[s] && effects[s]->len >= LEAST_EFFECTS && candidates->len > 0)
            add_layer(planner, effects[s], candidates);
}
