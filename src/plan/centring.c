/* Centred moves. When the data say much about each random effect, the coefficients that are added to the
 * effects can hardly move given them. So they also move given the sums (Gelfand, Sahu and Carlin 1995). */
#include "plan/joint.h"
#include "runtime/update/shear.h"

#include <math.h>

enum { LEAST_EFFECTS = 3 };

/* How fast an instruction's result changes with one effect, and with one coefficient. */
typedef struct {
    double effect, coefficient;
} Slopes;

typedef struct {
    Planner *planner;
    const GArray *effects; /* their nodes */
    GArray *children;      /* which are marked */
    Slopes *slopes;        /* by instruction */
} Layer;

static Slot slot_of(const Layer *layer, size_t effect)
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
static bool mark_children(const Layer *layer)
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
            if (planner->node_mark[child] || shape->kind != SHAPE_RANDOM || has_lookup(shape) ||
                graph->table.nodes[child].statement == graph->table.nodes[own].statement)
                return false;
            planner->node_mark[child] = 1;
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

static Slopes combine(Slopes a, double times_a, Slopes b, double times_b)
{
    return (Slopes){a.effect * times_a + b.effect * times_b,
                    a.coefficient * times_a + b.coefficient * times_b};
}

/* NaN if it is not a constant. */
static double constant_of(const Graph *graph, const Slot *row, const Instr *instr)
{
    return instr->op == OP_CONST  ? instr->value
           : instr->op == OP_DATA ? graph->values[row[instr->index]]
                                  : NAN;
}

/* False if the instruction is not linear in its operands. */
static bool follow_linear(const Layer *layer, const Instr *code, const Slot *row, uint32_t i)
{
    Op op = code[i].op;
    if (op < OP_ADD || op > OP_NEG)
        return false;
    const uint32_t *arg = code[i].arg;
    Slopes a = layer->slopes[arg[0]], b = layer->slopes[arg[1]], *result = &layer->slopes[i];
    double left = constant_of(layer->planner->graph, row, &code[arg[0]]),
           right = constant_of(layer->planner->graph, row, &code[arg[1]]);
    if (op == OP_ADD || op == OP_SUB)
        *result = combine(a, 1, b, op == OP_ADD ? 1 : -1);
    else if (op == OP_NEG)
        *result = combine(a, -1, b, 0);
    else if (isfinite(right))
        *result = combine(a, op == OP_DIV ? 1 / right : right, b, 0);
    else if (isfinite(left) && op != OP_DIV)
        *result = combine(a, 0, b, left);
    else
        return false;
    return true;
}

/* The proof: all that enters a nonlinear operation, or is a root, stands still. */
static bool child_stands_still(const Layer *layer, uint32_t child, Slot effect, Slot coefficient, double *x)
{
    const Shape *shape = node_shape(layer->planner->table, child);
    const Slot *row = node_row(layer->planner->table, child);
    for (uint32_t i = 0; i < shape->length; i++) {
        const Instr *instr = &shape->code[i];
        Slot slot = instr->op == OP_VAR ? row[instr->index] : SLOT_NONE;
        layer->slopes[i] = (Slopes){slot == effect, slot == coefficient};
        if (follow_linear(layer, shape->code, row, i))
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
static bool find_column(const Layer *layer, Slot coefficient, double *column)
{
    const Graph *graph = layer->planner->graph;
    const uint32_t *start = graph->reader_start;
    for (uint32_t r = start[coefficient]; r < start[coefficient + 1]; r++)
        if (!layer->planner->node_mark[graph->readers[r]] &&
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

static void add_step(const Layer *layer, const GArray *coefficients, const GArray *columns)
{
    Planner *planner = layer->planner;
    uint32_t n = coefficients->len, count = layer->effects->len;
    double *x = ARENA_NEW(planner->arena, double, (size_t)count *n);
    Slot *slots = ARENA_NEW(planner->scratch, Slot, n + count);
    for (uint32_t k = 0; k < n; k++)
        slots[k] = planner->table->nodes[g_array_index(coefficients, uint32_t, k)].slot;
    for (size_t j = 0; j < count; j++) {
        slots[n + j] = slot_of(layer, j);
        for (uint32_t k = 0; k < n; k++)
            x[j * n + k] = g_array_index(columns, double, (size_t)k *count + j);
    }
    Shear spec = {
        .effects = {arena_copy(planner->arena, layer->effects->data, count, sizeof(uint32_t)), count},
        .coefficients = {arena_copy(planner->arena, coefficients->data, n, sizeof(uint32_t)), n},
        .x = x};
    const char *why = arena_printf(
        planner->arena, "Their children see only their sums with %s, so this move keeps those sums fixed.",
        plan_slots_text(planner->graph, planner->scratch, (Slots){slots + n, count}));
    planner_add_step(
        planner,
        (NewStep){
            .update = shear_update, .spec = &spec, .spec_size = sizeof spec, .spoils = {slots, n + count}},
        (StepNote){.moved = {slots, n}, .owners = 1, .updater = "centred draw", .why = why});
}

static void add_layer(Planner *planner, const GArray *effects, const GArray *candidates)
{
    Arena *arena = arena_new();
    Layer layer = {planner, effects, arena_list(arena, sizeof(uint32_t)),
                   ARENA_NEW(arena, Slopes, planner->table->scratch_length)};
    GArray *coefficients = arena_list(arena, sizeof(uint32_t));
    GArray *columns = arena_list(arena, sizeof(double));
    double *column = ARENA_NEW(arena, double, effects->len);
    const Node *nodes = planner->table->nodes;
    bool plain = mark_children(&layer);
    for (guint k = 0; plain && k < candidates->len && coefficients->len < SHEAR_MOST_COEFFICIENTS; k++) {
        uint32_t node = g_array_index(candidates, uint32_t, k);
        if (nodes[node].statement != nodes[g_array_index(effects, uint32_t, 0)].statement &&
            find_column(&layer, nodes[node].slot, column)) {
            g_array_append_val(coefficients, node);
            g_array_append_vals(columns, column, effects->len);
        }
    }
    for (guint k = 0; k < layer.children->len; k++)
        planner->node_mark[g_array_index(layer.children, uint32_t, k)] = 0;
    if (coefficients->len > 0)
        add_step(&layer, coefficients, columns);
    arena_free(arena);
}

void joint_add_centring(Planner *planner, const GArray *units)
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
            unit->siblings <= SHEAR_MOST_COEFFICIENTS) {
            g_array_append_val(candidates, unit->node);
        } else if (shear_is_normal(node_shape(planner->table, unit->node))) {
            *like = *like ? *like : arena_list(planner->scratch, sizeof(uint32_t));
            g_array_append_val(*like, unit->node);
        }
    }
    for (uint32_t s = 0; s < planner->graph->statement_count; s++)
        if (effects[s] && effects[s]->len >= LEAST_EFFECTS && candidates->len > 0)
            add_layer(planner, effects[s], candidates);
}
