#include "kernel/lower.h"

#include "runtime/math/func/call.h"
#include "runtime/math/rounding.h"
#include "runtime/math/special_forms.h"

#include <math.h>

enum { MOST_SHARED_CALLS = 64 };

static uint32_t level_of(Frame *frame, Expr e)
{
    return frame_fact(frame, e)->level;
}

/* A lowered expression of data alone is a constant or a data column. */
typedef struct {
    const double *entries;
    uint32_t level;
} Fixed;

static Fixed fixed_operand(Frame *frame, Expr e)
{
    const FrameColumn *column = frame_column(frame, e);
    return (Fixed){column ? g_bytes_get_data(column->entries, NULL) : &frame->pool->code[e].value,
                   level_of(frame, e)};
}

static double fixed_entry(Fixed fixed, size_t lane, size_t row)
{
    return fixed.entries[fixed.level == LEVEL_UNIFORM ? 0
                         : fixed.level == LEVEL_LANE  ? lane
                                                      : row * LANES + lane % LANES];
}

static double fixed_result(const Instr *instr, const Fixed *in, unsigned count, size_t lane, size_t row)
{
    double a[MAX_OPERANDS] = {0};
    for (unsigned k = 0; k < count; k++)
        a[k] = fixed_entry(in[k], lane, row);
    if (instr->op == OP_SUM)
        return a[0] * a[1];
    return instr_evaluate(instr, a);
}

static Expr fold_to_column(Frame *frame, Expr e)
{
    Instr instr = frame->pool->code[e];
    uint32_t level = level_of(frame, e), operands[MAX_OPERANDS];
    unsigned count = instr_operands(frame->pool->code, &instr, operands);
    Fixed in[MAX_OPERANDS];
    for (unsigned k = 0; k < count; k++)
        in[k] = fixed_operand(frame, operands[k]);
    uint32_t out_loop = level >= LEVEL_ROW ? level - LEVEL_ROW : NO_LOOP;
    uint32_t loop = instr.op == OP_SUM ? (uint32_t)instr.index : out_loop;
    double *out = g_new0(double, frame_packed_length(frame, out_loop));
    for (size_t lane = 0; lane < (size_t)frame->blocks * LANES; lane++) {
        size_t b = lane / LANES, row = b, end = b + 1;
        if (loop != NO_LOOP) {
            row = frame_loop(frame, loop)->block_rows[b];
            end = frame_loop(frame, loop)->block_rows[b + 1];
        }
        for (; row < end; row++)
            out[instr.op == OP_SUM ? lane : row * LANES + lane % LANES] +=
                fixed_result(&instr, in, count, lane, row);
    }
    return frame_packed_column(frame, COLUMN_DATA, out_loop, out);
}

/* Its arguments must be lowered already. */
static Expr make(Frame *frame, Instr instr)
{
    Expr e = expr_make(frame->pool, instr);
    Op op = expr_op(frame->pool, e);
    return frame_fact(frame, e)->fixed && op_arity(op) > 0 && op != OP_PAIR ? fold_to_column(frame, e) : e;
}

static Expr make_binary(Frame *frame, Op op, Expr a, Expr b)
{
    return make(frame, (Instr){.op = op, .arg = {a, b}});
}

static bool is_finite_data(Frame *frame, Expr e, bool *has_zero)
{
    if (!frame_fact(frame, e)->fixed)
        return false;
    const FrameColumn *column = frame_column(frame, e);
    const double *entries = fixed_operand(frame, e).entries;
    bool finite = true;
    *has_zero = false;
    for (size_t k = column ? frame_packed_length(frame, column->loop) : 1; k-- > 0;) {
        finite &= isfinite(entries[k]) != 0;
        *has_zero |= entries[k] == 0;
    }
    return finite;
}

static Expr absorbing_product(Frame *frame, Expr a, Expr b)
{
    ExprPool *pool = frame->pool;
    Expr sides[] = {a, b}, product = MUL(a, b);
    for (size_t k = 0; k < 2; k++) {
        bool has_zero = true;
        if (is_finite_data(frame, sides[k], &has_zero))
            return has_zero ? SELECT(sides[k], product, NUM(0)) : product;
    }
    return SELECT(a, SELECT(b, product, NUM(0)), NUM(0));
}

static Expr vector_power(Frame *frame, Expr a, Expr b)
{
    ExprPool *pool = frame->pool;
    if (expr_is(pool, b, 3))
        return MUL(SQUARE(a), a);
    if (expr_is(pool, b, 0.5))
        return SQRT(a);
    if (expr_is(pool, b, -1) || expr_is(pool, b, -2))
        return DIV(NUM(1), expr_is(pool, b, -1) ? a : SQUARE(a));
    return expr_binary(pool, OP_POW, a, b);
}

/* exp(-|a|) serves both the logistic function and softplus, and never overflows. */
static Expr logistic_tail(ExprPool *pool, Expr a)
{
    return EXP(NEG(expr_unary(pool, OP_ABS, a)));
}

/* The argument of `e` if that is `op` done at this level, where there is work to save; else EXPR_NONE. */
static Expr inside(Frame *frame, Expr e, Op op, uint32_t level)
{
    return expr_op(frame->pool, e) == op && level_of(frame, e) == level ? frame->pool->code[e].arg[0]
                                                                        : EXPR_NONE;
}

/* Moves a negation outwards, where a sum will absorb it, or onto a factor that is hoisted. */
static Expr signed_product(Frame *frame, Expr a, Expr b, uint32_t level)
{
    ExprPool *pool = frame->pool;
    Expr sides[] = {a, b};
    bool negative = false;
    for (size_t k = 0; k < 2; k++) {
        Expr positive = inside(frame, sides[k], OP_NEG, level);
        negative ^= positive != EXPR_NONE;
        sides[k] = positive != EXPR_NONE ? positive : sides[k];
    }
    for (size_t k = 0; k < 2 && negative; k++)
        if (level_of(frame, sides[k]) == LEVEL_UNIFORM)
            return MUL(NEG(sides[k]), sides[1 - k]);
    return negative ? NEG(MUL(sides[0], sides[1])) : MUL(sides[0], sides[1]);
}

static Expr fused_sum(Frame *frame, Instr instr, uint32_t level)
{
    ExprPool *pool = frame->pool;
    Expr sides[] = {instr.arg[0], instr.arg[1]};
    bool negative[] = {false, instr.op == OP_SUB};
    for (size_t k = 0; k < 2; k++) {
        Expr positive = inside(frame, sides[k], OP_NEG, level);
        negative[k] ^= positive != EXPR_NONE;
        sides[k] = positive != EXPR_NONE ? positive : sides[k];
    }
    size_t k = inside(frame, sides[1], OP_MUL, level) != EXPR_NONE;
    Instr product = pool->code[sides[k]];
    bool fuse = !frame->set->exact_arithmetic && inside(frame, sides[k], OP_MUL, level) != EXPR_NONE;
    Op op = negative[0] == negative[1] ? OP_MUL_ADD : negative[k] ? OP_SUB_MUL : OP_MUL_SUB;
    Expr sum =
        fuse ? expr_intern(pool, (Instr){.op = op, .arg = {product.arg[0], product.arg[1], sides[1 - k]}})
        : negative[0] == negative[1] ? ADD(sides[0], sides[1])
                                     : SUB(sides[negative[0]], sides[negative[1]]);
    return negative[0] && negative[1] ? NEG(sum) : sum;
}

static Expr fused_rows(Frame *frame, Instr sum)
{
    Instr term = frame->pool->code[sum.arg[0]];
    if (term.op == OP_MUL && level_of(frame, sum.arg[0]) >= LEVEL_ROW &&
        expr_is(frame->pool, sum.arg[1], 1)) {
        sum.arg[0] = term.arg[0];
        sum.arg[1] = term.arg[1];
    }
    return expr_intern(frame->pool, sum);
}

static Expr expand(Frame *frame, Instr instr, uint32_t level)
{
    ExprPool *pool = frame->pool;
    Expr a = instr.arg[0], b = instr.arg[1];
    if (instr.op == OP_MULZ)
        return absorbing_product(frame, a, b);
    switch (level == LEVEL_UNIFORM ? OP_CONST : instr.op) {
    case OP_ADD:
    case OP_SUB: return fused_sum(frame, instr, level);
    case OP_MUL: return signed_product(frame, a, b, level);
    case OP_SUM: return fused_rows(frame, instr);
    case OP_ILOGIT:
        return DIV(SELECT(LT(a, NUM(0)), logistic_tail(pool, a), NUM(1)),
                   ADD(NUM(1), logistic_tail(pool, a)));
    case OP_SOFTPLUS: return ADD(expr_binary(pool, OP_MAX, a, NUM(0)), LOG1P(logistic_tail(pool, a)));
    case OP_EQUALS:
        return expr_binary(pool, OP_OR, EQ(a, b),
                           LT(expr_unary(pool, OP_ABS, SUB(a, b)), NUM(EQUALS_TOLERANCE)));
    case OP_POW: return vector_power(frame, a, b);
    case OP_DIV:
        if (!frame->set->exact_arithmetic && (level_of(frame, b) < level || frame_fact(frame, b)->fixed))
            return MUL(a, make_binary(frame, OP_DIV, NUM(1), b));
        return expr_make(pool, instr);
    default: return expr_make(pool, instr);
    }
}

/* The column's values, if they are few enough to be worth listing. Returns how many; else 0. */
static size_t few_values(Frame *frame, Expr data, double *values)
{
    const FrameColumn *column = frame_column(frame, data);
    if (!column)
        return 0;
    const double *entries = fixed_operand(frame, data).entries;
    size_t length = frame_packed_length(frame, column->loop), count = 0;
    for (size_t k = 0; k < length; k++) {
        size_t at = 0;
        while (at < count && values[at] != entries[k])
            at++;
        if (at == MOST_SHARED_CALLS)
            return 0;
        values[at] = entries[k];
        count += at == count;
    }
    /* Each chunk of lanes makes the calls again. */
    return 2 * count <= MIN(length, CHUNK_LANES) ? count : 0;
}

/* A call that varies only by data with few values is made once for each. Else it is `call`. */
static Expr share_calls(Frame *frame, Expr call)
{
    ExprPool *pool = frame->pool;
    Instr instr = pool->code[call];
    Expr operands[MAX_OPERANDS], data = EXPR_NONE, shared = NUM(NAN);
    unsigned count = instr_operands(pool->code, &instr, operands), place = 0;
    for (unsigned k = 0; k < count; k++) {
        if (level_of(frame, frame_fact(frame, operands[k])->lowered) == LEVEL_UNIFORM)
            continue;
        if (data != EXPR_NONE || !frame_fact(frame, operands[k])->fixed)
            return call;
        data = operands[place = k];
    }
    double values[MOST_SHARED_CALLS];
    size_t distinct = data == EXPR_NONE ? 0 : few_values(frame, frame_fact(frame, data)->lowered, values);
    for (size_t k = 0; k < distinct; k++) {
        operands[place] = NUM(values[k]);
        shared = SELECT(EQ(data, operands[place]), expr_call(pool, (uint32_t)instr.index, operands, count),
                        shared);
    }
    return distinct > 0 ? shared : call;
}

/* The same value in operations that have vector forms, if the engines would take it one lane at a time. */
static Expr in_lanes(Frame *frame, Expr e)
{
    ExprPool *pool = frame->pool;
    Instr instr = pool->code[e];
    switch (level_of(frame, e) == LEVEL_UNIFORM || frame_fact(frame, e)->fixed ? OP_CONST : instr.op) {
    case OP_PHI: return form_phi(pool, instr.arg[0]);
    case OP_LOG_PHI: return form_log_phi(pool, instr.arg[0]);
    case OP_LGAMMA: return form_log_gamma(pool, instr.arg[0]);
    case OP_DIGAMMA: return form_digamma(pool, instr.arg[0]);
    case OP_CALL: return share_calls(frame, e);
    default: return e;
    }
}

static void lower_all(Frame *frame, const Expr *roots, size_t count);

static Expr lower_one(Frame *frame, Expr e)
{
    Expr opened = in_lanes(frame, e);
    if (opened != e) {
        lower_all(frame, &opened, 1);
        return frame_fact(frame, opened)->lowered;
    }
    Instr instr = frame->pool->code[e];
    for (unsigned k = 0; k < op_arity(instr.op); k++)
        instr.arg[k] = frame_fact(frame, instr.arg[k])->lowered;
    Expr made = make(frame, instr);
    bool unchanged = expr_op(frame->pool, made) == instr.op && frame->pool->code[made].arg[0] == instr.arg[0];
    return unchanged && op_arity(instr.op) > 0 ? expand(frame, instr, level_of(frame, made)) : made;
}

static void lower_all(Frame *frame, const Expr *roots, size_t count)
{
    g_autoptr(GArray) parts = algebra_parts(frame->pool, roots, count);
    for (guint i = 0; i < parts->len; i++) {
        Expr e = g_array_index(parts, Expr, i);
        if (frame_fact(frame, e)->lowered == EXPR_NONE) {
            Expr lowered = lower_one(frame, e);
            frame_fact(frame, e)->lowered = lowered;
        }
    }
}

/* A total over the lanes of something that no run changes is itself a scalar. */
static void lower_total(Frame *frame, FrameOutput *output)
{
    ExprPool *pool = frame->pool;
    Expr value = output->value;
    if (level_of(frame, value) == LEVEL_UNIFORM) {
        output->kind = OUTPUT_SCALAR;
        output->value = MUL(NUM(frame->lanes), value);
    } else if (frame_fact(frame, value)->fixed) {
        Fixed column = fixed_operand(frame, value);
        double sum = 0;
        for (size_t lane = 0; lane < frame->lanes; lane++)
            sum += column.entries[lane];
        output->kind = OUTPUT_SCALAR;
        output->value = NUM(sum);
    } else {
        double *real = g_new0(double, frame_packed_length(frame, NO_LOOP));
        for (size_t lane = 0; lane < frame->lanes; lane++)
            real[lane] = 1;
        output->value = SELECT(frame_packed_column(frame, COLUMN_DATA, NO_LOOP, real), value, NUM(0));
    }
}

/* Leaves each total with one scalar at most, and none that is 0. */
static void merge_scalars(Frame *frame)
{
    ExprPool *pool = frame->pool;
    FrameOutput *outputs = (FrameOutput *)frame->outputs->data;
    g_autoptr(GHashTable) by_total = g_hash_table_new(g_int_hash, g_int_equal);
    guint kept = 0;
    for (guint k = 0; k < frame->outputs->len; k++) {
        bool scalar = outputs[k].kind == OUTPUT_SCALAR;
        FrameOutput *first = scalar ? g_hash_table_lookup(by_total, &outputs[k].place) : NULL;
        if (first) {
            first->value = ADD(first->value, outputs[k].value);
        } else if (!scalar || !expr_is(pool, outputs[k].value, 0)) {
            outputs[kept] = outputs[k];
            if (scalar)
                g_hash_table_insert(by_total, &outputs[kept].place, &outputs[kept]);
            kept++;
        }
    }
    g_array_set_size(frame->outputs, kept);
}

void lower_outputs(Frame *frame)
{
    FrameOutput *outputs = (FrameOutput *)frame->outputs->data;
    Expr *roots = ARENA_NEW(frame->arena, Expr, frame->outputs->len);
    for (guint k = 0; k < frame->outputs->len; k++)
        roots[k] = outputs[k].value;
    lower_all(frame, roots, frame->outputs->len);
    for (guint k = 0; k < frame->outputs->len; k++) {
        outputs[k].value = frame_fact(frame, outputs[k].value)->lowered;
        if (outputs[k].kind == OUTPUT_TOTAL)
            lower_total(frame, &outputs[k]);
    }
    merge_scalars(frame);
}

const double *lower_data(Frame *frame, Expr e)
{
    lower_all(frame, &e, 1);
    Fixed fixed = fixed_operand(frame, frame_fact(frame, e)->lowered);
    double *entries = ARENA_NEW(frame->arena, double, frame->lanes);
    for (size_t lane = 0; lane < frame->lanes; lane++)
        entries[lane] = fixed_entry(fixed, lane, 0);
    return entries;
}
