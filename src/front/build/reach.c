#include "front/build/reach.h"

enum { STEPS_LOOKED_AT = 64 };

static const Reach ANYTHING = {.low = -INFINITY, .high = INFINITY};
static const Reach TRUTH = {.low = 0, .high = 1};

static bool constant_root(const Builder *build, uint32_t node, uint32_t root, double *value)
{
    const Shape *shape = builder_shape(build, node);
    const Instr *instr = &shape->code[shape->roots[root]];
    if (instr->op == OP_CONST || instr->op == OP_DATA)
        *value =
            instr->op == OP_CONST ? instr->value : *slot_value(build, builder_row(build, node)[instr->index]);
    return instr->op == OP_CONST || instr->op == OP_DATA;
}

static Reach reach_of_support(const Builder *build, uint32_t node)
{
    const Shape *shape = builder_shape(build, node);
    const Dist *dist = shape->dist;
    if (dist->id == DIST_CAT)
        return (Reach){.low = 1, .high = shape->size, .exact = true};
    if (dist->id == DIST_PICK)
        return ANYTHING;
    Reach reach = {.low = dist->discrete ? 0 : -INFINITY, .high = INFINITY, .continuous = !dist->discrete};
    if (!dist->log_tail)
        return reach;
    double p[DIST_MAX_PARAMS];
    for (uint32_t k = 0; k < dist->param_count; k++) {
        p[k] = 0.5;
        if (dist->support_params >> k & 1 && !constant_root(build, node, 1 + k, &p[k]))
            return reach;
    }
    dist->support(p, 1, &reach.low, &reach.high);
    reach.exact = dist->discrete && isfinite(reach.high) && shape->bounds == BOUNDS_NONE;
    return reach;
}

static Reach reach_of_slot(const Builder *build, Slot slot)
{
    if (slot_state(build, slot) != SLOT_UNKNOWN)
        return ANYTHING;
    uint32_t node = *slot_owner(build, slot);
    const Shape *shape = builder_shape(build, node);
    Reach reach = reach_of_support(build, node);
    double bound = 0;
    if (shape->bounds != BOUNDS_NONE && constant_root(build, node, shape_bounds_root(shape), &bound))
        reach.low = MAX(reach.low, bound);
    if (shape->bounds != BOUNDS_NONE && constant_root(build, node, shape_bounds_root(shape) + 1, &bound))
        reach.high = MIN(reach.high, bound);
    return reach;
}

static Reach reach_of_product(Reach a, Reach b)
{
    double corners[] = {a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high};
    Reach reach = {.low = INFINITY, .high = -INFINITY};
    for (size_t k = 0; k < G_N_ELEMENTS(corners); k++) {
        double corner = isnan(corners[k]) ? 0 : corners[k];
        reach.low = MIN(reach.low, corner);
        reach.high = MAX(reach.high, corner);
    }
    return reach;
}

static Reach combine(Op op, Reach a, Reach b)
{
    bool continuous = a.continuous != b.continuous;
    bool exact = a.exact && b.exact && (a.low == a.high || b.low == b.high);
    switch (op) {
    case OP_ADD: return (Reach){a.low + b.low, a.high + b.high, continuous, exact};
    case OP_SUB: return (Reach){a.low - b.high, a.high - b.low, continuous, exact};
    case OP_MIN: return (Reach){.low = MIN(a.low, b.low), .high = MIN(a.high, b.high)};
    case OP_MAX: return (Reach){.low = MAX(a.low, b.low), .high = MAX(a.high, b.high)};
    case OP_SELECT: return (Reach){.low = MIN(a.low, b.low), .high = MAX(a.high, b.high)};
    case OP_DIV:
        return b.low > 0 ? reach_of_product(a, (Reach){.low = 1 / b.high, .high = 1 / b.low}) : ANYTHING;
    default: return reach_of_product(a, b);
    }
}

static Reach look(const Builder *build, Expr e, unsigned *budget)
{
    const Instr *instr = &build->pool->code[e];
    if (*budget == 0)
        return ANYTHING;
    --*budget;
    switch (instr->op) {
    case OP_CONST:
    case OP_DATA: return isfinite(instr->value) ? (Reach){instr->value, instr->value, false, true} : ANYTHING;
    case OP_VAR: return reach_of_slot(build, (Slot)instr->index);
    case OP_LT:
    case OP_LE:
    case OP_EQ:
    case OP_NE:
    case OP_EQUALS:
    case OP_AND:
    case OP_OR:
    case OP_ILOGIT:
    case OP_PHI: return TRUTH;
    case OP_ABS:
    case OP_SQRT:
    case OP_EXP: return (Reach){.low = 0, .high = INFINITY};
    case OP_FLOOR: {
        Reach a = look(build, instr->arg[0], budget);
        return (Reach){.low = floor(a.low), .high = floor(a.high)};
    }
    case OP_NEG: return combine(OP_SUB, (Reach){.exact = true}, look(build, instr->arg[0], budget));
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_MULZ:
    case OP_DIV:
    case OP_MIN:
    case OP_MAX:
    case OP_SELECT: {
        const uint32_t *arg = instr->arg + (instr->op == OP_SELECT);
        Reach a = look(build, arg[0], budget);
        return combine(instr->op, a, look(build, arg[1], budget));
    }
    default: return ANYTHING;
    }
}

Reach reach_of(Builder *build, Scalar x)
{
    unsigned budget = STEPS_LOOKED_AT;
    return look(build, scalar_to_expr(build, x), &budget);
}
