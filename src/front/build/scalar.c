#include "front/build/scalar.h"

#include "runtime/math/func/call.h"
#include "runtime/math/rounding.h"

#include <string.h>

static const uint64_t INVALID_BITS = UINT64_C(0x7FF8000000BAD000);

double number_invalid(void)
{
    double x = 0;
    memcpy(&x, &INVALID_BITS, sizeof x);
    return x;
}

bool number_is_missing(double x)
{
    uint64_t bits = 0;
    memcpy(&bits, &x, sizeof bits);
    return isnan(x) && bits != INVALID_BITS;
}

static Scalar fold(Builder *build, double result, const Scalar *arguments, uint32_t count)
{
    bool literal = true, missing = false, invalid = isnan(result);
    for (uint32_t k = 0; k < count; k++) {
        literal = literal && arguments[k].kind == SCALAR_LITERAL;
        if (isnan(arguments[k].value)) {
            invalid = true;
            missing = missing || number_is_missing(arguments[k].value);
        }
    }
    if (invalid)
        result = missing ? NAN : number_invalid();
    return literal ? scalar_literal(result) : scalar_folded(build, result);
}

/* One side can settle the result whatever the other is, as in R; but 0 times NA is NA. */
static bool decides(Op op, Scalar side, Scalar other)
{
    if (op == OP_MULZ)
        return side.value == 0 && !number_is_missing(other.value);
    return op == OP_AND ? side.value == 0 : op == OP_OR && side.value != 0 && !isnan(side.value);
}

static Scalar fold_binary(Builder *build, Op op, Scalar a, Scalar b)
{
    if (isnan(b.value) && decides(op, a, b))
        b.value = 0;
    if (isnan(a.value) && decides(op, b, a))
        a.value = 0;
    return fold(build, op_apply(op, a.value, b.value, 0), (Scalar[]){a, b}, 2);
}

static Expr data_leaf(Builder *build, Scalar x)
{
    return expr_intern(build->pool, (Instr){.op = OP_DATA, .arg = {x.ref, x.kind}, .value = x.value});
}

const Expr *scalar_instantiate(Builder *build, uint32_t node)
{
    const Shape *shape = builder_shape(build, node);
    const Slot *row = builder_row(build, node);
    Expr *results = builder_alloc(build, shape->length + shape->root_count, sizeof *results);
    for (uint32_t i = 0; i < shape->length; i++) {
        Instr instr = shape->code[i];
        if (instr.op == OP_DATA) {
            Slot slot = row[instr.index];
            results[i] = data_leaf(build, (Scalar){*slot_value(build, slot), slot, SCALAR_DATA});
            continue;
        }
        if (instr.op == OP_VAR)
            instr.index = row[instr.index];
        for (unsigned k = 0, arity = op_arity(instr.op); k < arity; k++)
            instr.arg[k] = results[instr.arg[k]];
        results[i] = expr_intern(build->pool, instr);
    }
    Expr *roots = results + shape->length;
    for (uint32_t r = 0; r < shape->root_count; r++)
        roots[r] = results[shape->roots[r]];
    return roots;
}

Expr scalar_to_expr(Builder *build, Scalar x)
{
    switch (x.kind) {
    case SCALAR_LITERAL: return expr_const(build->pool, x.value);
    case SCALAR_VAR: return expr_leaf(build->pool, OP_VAR, x.ref);
    case SCALAR_INLINED: return scalar_instantiate(build, *slot_owner(build, x.ref))[0];
    case SCALAR_EXPR: return x.ref;
    default: return data_leaf(build, x);
    }
}

Scalar scalar_of_expr(const Builder *build, Expr e)
{
    const Instr *instr = &build->pool->code[e];
    switch (instr->op) {
    case OP_CONST: return scalar_literal(instr->value);
    case OP_DATA: return (Scalar){instr->value, instr->arg[0], instr->arg[1]};
    case OP_VAR: return scalar_var((Slot)instr->index);
    default: return (Scalar){.ref = e, .kind = SCALAR_EXPR};
    }
}

Scalar scalar_unary(Builder *build, Op op, Scalar a)
{
    if (!a.kind)
        return NO_SCALAR;
    if (scalar_is_constant(a))
        return fold(build, op_apply(op, a.value, 0, 0), &a, 1);
    return scalar_of_expr(build, expr_unary(build->pool, op, scalar_to_expr(build, a)));
}

Scalar scalar_binary(Builder *build, Op op, Scalar a, Scalar b)
{
    if (!a.kind || !b.kind)
        return NO_SCALAR;
    if (scalar_is_constant(a) && scalar_is_constant(b))
        return fold_binary(build, op, a, b);
    Expr left = scalar_to_expr(build, a);
    return scalar_of_expr(build, expr_binary(build->pool, op, left, scalar_to_expr(build, b)));
}

Scalar scalar_select(Builder *build, Scalar test, Scalar yes, Scalar no)
{
    if (!test.kind || !yes.kind || !no.kind)
        return NO_SCALAR;
    if (!scalar_is_constant(test)) {
        Expr condition = scalar_to_expr(build, test), first = scalar_to_expr(build, yes);
        return scalar_of_expr(build, expr_select(build->pool, condition, first, scalar_to_expr(build, no)));
    }
    if (isnan(test.value))
        return test;
    Scalar chosen = test.value != 0 ? yes : no;
    /* A number that the data chose is data, so that both choices have one shape. */
    bool by_data = chosen.kind == SCALAR_LITERAL && test.kind != SCALAR_LITERAL;
    return by_data ? scalar_folded(build, chosen.value) : chosen;
}

Scalar scalar_call(Builder *build, uint32_t call, const Scalar *arguments, uint32_t count)
{
    if (scalars_are_constant(arguments, count))
        return fold(build, call_apply(call, scalars_numbers(build, arguments, count)), arguments, count);
    Expr list[CALL_MAX_ARGUMENTS];
    for (uint32_t k = 0; k < count; k++)
        list[k] = scalar_to_expr(build, arguments[k]);
    return scalar_of_expr(build, expr_call(build->pool, call, list, count));
}

static bool is_safe_divisor(const Instr *instr)
{
    return (instr->op == OP_CONST || instr->op == OP_DATA) && instr->value != 0;
}

static bool step_may_fail(const Builder *build, const Instr *instr)
{
    const uint8_t *earlier = build->may_fail->data;
    const uint32_t *arg = instr->arg;
    switch (instr->op) {
    case OP_CONST:
    case OP_DATA: return !isfinite(instr->value);
    case OP_VAR: return *slot_flags(build, (Slot)instr->index) & SLOT_MAY_FAIL;
    case OP_TANH:
    case OP_ILOGIT:
    case OP_PHI:
    case OP_LT:
    case OP_LE:
    case OP_EQ:
    case OP_NE:
    case OP_EQUALS:
    case OP_AND:
    case OP_OR: return false;
    case OP_NEG:
    case OP_ABS:
    case OP_EXP:
    case OP_EXPM1:
    case OP_FLOOR: return earlier[arg[0]];
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_MULZ:
    case OP_MIN:
    case OP_MAX: return earlier[arg[0]] || earlier[arg[1]];
    case OP_DIV: return earlier[arg[0]] || earlier[arg[1]] || !is_safe_divisor(&build->pool->code[arg[1]]);
    case OP_SELECT: return earlier[arg[1]] || earlier[arg[2]];
    default: return true;
    }
}

bool scalar_may_fail(Builder *build, Expr e)
{
    uint32_t known = build->may_fail->len;
    if (e >= known) {
        g_byte_array_set_size(build->may_fail, e + 1);
        for (uint32_t i = known; i <= e; i++)
            build->may_fail->data[i] = step_may_fail(build, &build->pool->code[i]);
    }
    return build->may_fail->data[e];
}

static bool is_plain_factor(Scalar x)
{
    return x.kind == SCALAR_LITERAL && x.value != 0 && isfinite(x.value);
}

Scalar scalar_multiply(Builder *build, Scalar a, Scalar b)
{
    if (!a.kind || !b.kind || (scalar_is_constant(a) && scalar_is_constant(b)))
        return scalar_binary(build, OP_MULZ, a, b);
    Expr left = scalar_to_expr(build, a), right = scalar_to_expr(build, b);
    bool guarded = !is_plain_factor(a) && !is_plain_factor(b) &&
                   (scalar_may_fail(build, MAX(left, right)) || scalar_may_fail(build, MIN(left, right)));
    return scalar_of_expr(build, expr_binary(build->pool, guarded ? OP_MULZ : OP_MUL, left, right));
}

enum { STEPS_LOOKED_AT = 64 };

/* Whether it comes from whole numbers by steps that do not round. An unknown counts as whole. */
static bool is_exactly_whole(const ExprPool *pool, Expr e, unsigned *budget)
{
    const Instr *instr = &pool->code[e];
    if (*budget == 0)
        return false;
    --*budget;
    switch (instr->op) {
    case OP_CONST:
    case OP_DATA: return isnan(instr->value) || number_is_whole(instr->value);
    case OP_VAR:
    case OP_LOOKUP:
    case OP_FLOOR: return true;
    case OP_NEG:
    case OP_ABS: return is_exactly_whole(pool, instr->arg[0], budget);
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_MULZ:
    case OP_MIN:
    case OP_MAX:
    case OP_SELECT: {
        const uint32_t *arg = instr->arg + (instr->op == OP_SELECT);
        return is_exactly_whole(pool, arg[0], budget) && is_exactly_whole(pool, arg[1], budget);
    }
    default: return instr->op >= OP_LT && instr->op <= OP_OR;
    }
}

Scalar scalar_as_index(Builder *build, Scalar x)
{
    if (!x.kind || scalar_is_constant(x)) {
        x.value = rounding_index(x.value);
        return x;
    }
    unsigned budget = STEPS_LOOKED_AT;
    if (is_exactly_whole(build->pool, scalar_to_expr(build, x), &budget))
        return x;
    Scalar whole = scalar_unary(build, OP_FLOOR, scalar_binary(build, OP_ADD, x, scalar_literal(0.5)));
    Scalar near = scalar_binary(build, OP_EQUALS, scalar_binary(build, OP_DIV, x, whole), scalar_literal(1));
    return scalar_select(build, near, whole, x);
}

/* What a variable is 0 with: its stored formula, or its parameter if it is a Dirichlet's share. */
static Expr source_of_zero(Builder *build, Expr variable)
{
    uint32_t node = *slot_owner(build, (Slot)build->pool->code[variable].index);
    const Shape *shape = builder_shape(build, node);
    if (shape->kind == SHAPE_FORMULA)
        return *scalar_instantiate(build, node);
    if (shape->kind != SHAPE_RANDOM || shape->dist->id != DIST_DIRCH)
        return EXPR_NONE;
    const Expr *share = scalar_instantiate(build, node);
    while (*share != variable)
        share++;
    return share[shape->size];
}

static bool is_always_zero(Builder *build, Expr e, unsigned *budget)
{
    Instr instr = build->pool->code[e];
    if (*budget == 0)
        return false;
    --*budget;
    switch (instr.op) {
    case OP_CONST:
    case OP_DATA: return instr.value == 0;
    case OP_VAR: {
        Expr source = source_of_zero(build, e);
        return source != EXPR_NONE && is_always_zero(build, source, budget);
    }
    case OP_NEG:
    case OP_ABS:
    case OP_SQRT:
    case OP_DIV: return is_always_zero(build, instr.arg[0], budget);
    case OP_MUL:
    case OP_MULZ:
        return is_always_zero(build, instr.arg[0], budget) || is_always_zero(build, instr.arg[1], budget);
    case OP_ADD:
    case OP_SUB:
    case OP_SELECT: {
        const uint32_t *arg = instr.arg + (instr.op == OP_SELECT);
        return is_always_zero(build, arg[0], budget) && is_always_zero(build, arg[1], budget);
    }
    default: return false;
    }
}

bool scalar_is_always_zero(Builder *build, Scalar x)
{
    unsigned budget = STEPS_LOOKED_AT;
    return is_always_zero(build, scalar_to_expr(build, x), &budget);
}

Scalar *scalars_new(Builder *build, size_t count)
{
    return builder_alloc(build, count, sizeof(Scalar));
}

bool scalars_are_constant(const Scalar *items, size_t count)
{
    for (size_t k = 0; k < count; k++)
        if (!scalar_is_constant(items[k]))
            return false;
    return true;
}

double *scalars_numbers(Builder *build, const Scalar *items, size_t count)
{
    double *numbers = builder_alloc(build, count, sizeof *numbers);
    for (size_t k = 0; k < count; k++)
        numbers[k] = items[k].value;
    return numbers;
}

Value value_of_scalar(Builder *build, Scalar x)
{
    if (!x.kind)
        return NO_VALUE;
    Scalar *item = scalars_new(build, 1);
    *item = x;
    return (Value){.items = item, .length = 1};
}

Value value_of_size(uint32_t rank, const uint32_t *dims)
{
    Value size = {.length = 1, .rank = rank};
    for (uint32_t d = 0; d < rank; d++)
        size.length *= size.dims[d] = dims[d];
    return size;
}

Value value_vector(const Scalar *items, uint32_t length)
{
    return (Value){.items = items, .length = length, .rank = 1, .dims = {length}};
}

Value value_matrix(const Scalar *items, uint32_t rows, uint32_t columns)
{
    return (Value){.items = items, .length = rows * columns, .rank = 2, .dims = {rows, columns}};
}

Value value_squeeze(Value value)
{
    Value squeezed = {.items = value.items, .length = value.length};
    for (uint32_t d = 0; d < value.rank; d++)
        if (value.dims[d] != 1)
            squeezed.dims[squeezed.rank++] = value.dims[d];
    return squeezed;
}

bool values_match(Value a, Value b)
{
    a = value_squeeze(a);
    b = value_squeeze(b);
    return a.rank == b.rank && memcmp(a.dims, b.dims, sizeof a.dims) == 0;
}
