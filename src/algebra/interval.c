#include "algebra/interval.h"

#include <glib.h>

enum { STEPS_LOOKED_AT = 64 };

static const Interval NOT_NEGATIVE = {.low = 0, .high = INFINITY};

static double known_root(const Shape *shape, uint32_t root, const Slot *row, SlotValue *value_of,
                         const void *context)
{
    const Instr *instr = &shape->code[shape->roots[root]];
    return instr->op == OP_CONST  ? instr->value
           : instr->op == OP_DATA ? value_of(context, row[instr->index])
                                  : NAN;
}

Interval interval_of_support(const Shape *shape, const Slot *row, SlotValue *value_of, const void *context)
{
    const Dist *dist = shape->dist;
    if (dist->listed)
        return INTERVAL_ANY;
    size_t count = dist->support_params ? dist_params_length(dist, shape->size) : 0;
    g_autofree double *p = g_new(double, count);
    bool known = true;
    for (uint32_t k = 0; k < count; k++) {
        p[k] = known_root(shape, shape->value_count + k, row, value_of, context);
        known &= k >= DIST_MAX_PARAMS || !(dist->support_params >> k & 1) || !isnan(p[k]);
    }
    double low = NAN, high = NAN;
    dist->support(p, shape->size, &low, &high);
    low = !isnan(low) ? low : dist->discrete ? 0 : -INFINITY;
    high = !isnan(high) ? high : INFINITY;
    if (shape->bounds != BOUNDS_NONE) {
        low = fmax(low, known_root(shape, shape_bounds_root(shape), row, value_of, context));
        high = fmin(high, known_root(shape, shape_bounds_root(shape) + 1, row, value_of, context));
    }
    if (!dist->discrete)
        return (Interval){.low = low, .high = high, .continuous = true};
    bool exact = known && isfinite(high) && dist->rank == RANK_SCALAR && shape->bounds == BOUNDS_NONE;
    return (Interval){.low = ceil(low), .high = floor(high), .exact = exact};
}

static Interval product(Interval a, Interval b)
{
    double corners[] = {a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high};
    Interval result = {.low = INFINITY, .high = -INFINITY};
    for (size_t k = 0; k < G_N_ELEMENTS(corners); k++) {
        double corner = isnan(corners[k]) ? 0 : corners[k];
        result.low = MIN(result.low, corner);
        result.high = MAX(result.high, corner);
    }
    return result;
}

static Interval combine(Op op, Interval a, Interval b)
{
    bool continuous = a.continuous != b.continuous;
    bool exact = a.exact && b.exact && (a.low == a.high || b.low == b.high);
    switch (op) {
    case OP_ADD: return (Interval){a.low + b.low, a.high + b.high, continuous, exact};
    case OP_SUB: return (Interval){a.low - b.high, a.high - b.low, continuous, exact};
    case OP_MIN: return (Interval){.low = MIN(a.low, b.low), .high = MIN(a.high, b.high)};
    case OP_MAX: return (Interval){.low = MAX(a.low, b.low), .high = MAX(a.high, b.high)};
    case OP_SELECT: return (Interval){.low = MIN(a.low, b.low), .high = MAX(a.high, b.high)};
    case OP_DIV:
        return b.low >= 0 ? product(a, (Interval){.low = 1 / b.high, .high = 1 / fabs(b.low)}) : INTERVAL_ANY;
    default: return product(a, b);
    }
}

typedef struct {
    const ExprPool *pool;
    LeafInterval *of_leaf;
    const void *context;
    unsigned steps_left;
} IntervalWalk;

static Interval look(IntervalWalk *walk, Expr e)
{
    const Instr *instr = &walk->pool->code[e];
    if (walk->steps_left == 0)
        return INTERVAL_ANY;
    walk->steps_left--;
    switch (instr->op) {
    case OP_CONST:
    case OP_DATA:
        return isfinite(instr->value) ? (Interval){instr->value, instr->value, false, true} : INTERVAL_ANY;
    case OP_VAR:
    case OP_COLUMN: return walk->of_leaf(walk->context, e);
    case OP_LT:
    case OP_LE:
    case OP_EQ:
    case OP_NE:
    case OP_EQUALS:
    case OP_AND:
    case OP_OR:
    case OP_ILOGIT:
    case OP_PHI: return (Interval){.low = 0, .high = 1};
    case OP_ABS:
    case OP_SQRT:
    case OP_EXP: return NOT_NEGATIVE;
    case OP_POW: return look(walk, instr->arg[0]).low >= 0 ? NOT_NEGATIVE : INTERVAL_ANY;
    case OP_FLOOR: {
        Interval a = look(walk, instr->arg[0]);
        return (Interval){.low = floor(a.low), .high = floor(a.high)};
    }
    case OP_NEG: return combine(OP_SUB, (Interval){.exact = true}, look(walk, instr->arg[0]));
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_MULZ:
    case OP_DIV:
    case OP_MIN:
    case OP_MAX:
    case OP_SELECT: {
        const uint32_t *arg = instr->arg + (instr->op == OP_SELECT);
        Interval a = look(walk, arg[0]), result = combine(instr->op, a, look(walk, arg[1]));
        if ((instr->op == OP_MUL || instr->op == OP_MULZ) && arg[0] == arg[1])
            result.low = MAX(result.low, 0);
        return result;
    }
    default: return INTERVAL_ANY;
    }
}

Interval interval_of(const ExprPool *pool, Expr e, LeafInterval *of_leaf, const void *context)
{
    return look(&(IntervalWalk){pool, of_leaf, context, STEPS_LOOKED_AT}, e);
}
