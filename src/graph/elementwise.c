#include "graph/apply.h"

#include "graph/emit.h"
#include "graph/eval.h"
#include "graph/fault.h"
#include "graph/limit.h"
#include "graph/reach.h"

static Scalar negate(Unroller *u, Scalar x)
{
    return scalar_unary(u, OP_NEG, x);
}

static Scalar reciprocal(Unroller *u, Scalar x)
{
    return scalar_binary(u, OP_DIV, scalar_literal(1), x);
}

static Scalar square(Unroller *u, Scalar x)
{
    return scalar_binary(u, OP_MUL, x, x);
}

/* The common powers are far cheaper as products and roots, and the planner can see into those. */
static Scalar power(Unroller *u, Scalar x, Scalar exponent)
{
    double n = exponent.value, size = fabs(n);
    bool common = size == 0.5 || size == 1 || size == 2 || size == 3;
    if (exponent.kind != SCALAR_LITERAL || scalar_is_constant(x) || !common)
        return scalar_binary(u, OP_POW, x, exponent);
    Scalar result = size == 0.5 ? scalar_unary(u, OP_SQRT, x) : size == 1 ? x : square(u, x);
    if (size == 3)
        result = scalar_binary(u, OP_MUL, result, x);
    return n < 0 ? reciprocal(u, result) : result;
}

static Scalar ceiling(Unroller *u, Scalar x)
{
    return scalar_binary(u, OP_SUB, scalar_literal(0), scalar_unary(u, OP_FLOOR, negate(u, x)));
}

static Scalar truncate_number(Unroller *u, Term *term, Scalar x)
{
    Scalar down = scalar_unary(u, OP_FLOOR, x);
    Dialect dialect = u->in.is_data ? DIALECT_JAGS : u->in.dialect;
    bool agreed = scalar_is_constant(x) ? !(x.value < 0 && x.value != down.value) : reach_of(u, x).low >= 0;
    if (agreed || dialect == DIALECT_BUGS)
        return down;
    if (dialect == DIALECT_JAGS || u->in.data_absent)
        return scalar_select(u, scalar_binary(u, OP_LT, x, scalar_literal(0)), ceiling(u, x), down);
    Diag *diag = fault(u, term->ast->span, "trunc rounds a negative number up in JAGS, but down in BUGS");
    diag_note(diag, SPAN_NONE, "write floor to round down, or choose with --dialect jags or --dialect bugs");
    return NO_SCALAR;
}

static Scalar precision_of_sd(Unroller *u, Scalar sd)
{
    Scalar positive = scalar_binary(u, OP_LT, scalar_literal(0), sd);
    return scalar_select(u, positive, reciprocal(u, square(u, sd)), scalar_literal(number_invalid()));
}

static Scalar density(Unroller *u, const Term *term, const Scalar *args)
{
    Scalar result = scalar_call(u, call_code(term->index, term->dist->id), args, term->arg_count);
    return term->exponentiated ? scalar_unary(u, OP_EXP, result) : result;
}

static Scalar link_function(Unroller *u, FunctionId id, Scalar x)
{
    if (id == FUNCTION_LOGIT)
        return scalar_unary(u, OP_LOG,
                            scalar_binary(u, OP_DIV, x, scalar_binary(u, OP_SUB, scalar_literal(1), x)));
    if (id == FUNCTION_CLOGLOG)
        return scalar_unary(u, OP_LOG, negate(u, scalar_unary(u, OP_LOG1P, negate(u, x))));
    return negate(u, scalar_unary(u, OP_EXPM1, negate(u, scalar_unary(u, OP_EXP, x))));
}

static Scalar composite(Unroller *u, Term *term, const Scalar *args)
{
    Scalar x = args[0];
    switch (term->index) {
    case FUNCTION_MULTIPLY: return scalar_multiply(u, x, args[1]);
    case FUNCTION_NOT: return scalar_binary(u, OP_EQ, x, scalar_literal(0));
    case FUNCTION_GREATER: return scalar_binary(u, OP_LT, args[1], x);
    case FUNCTION_GREATER_EQUAL: return scalar_binary(u, OP_LE, args[1], x);
    case FUNCTION_PRECISION_OF_SD: return precision_of_sd(u, x);
    case FUNCTION_PRECISION_OF_VARIANCE: return reciprocal(u, x);
    case FUNCTION_POW: return power(u, x, args[1]);
    case FUNCTION_LOGIT:
    case FUNCTION_CLOGLOG:
    case FUNCTION_ICLOGLOG: return link_function(u, term->index, x);
    case FUNCTION_LOGFACT: return scalar_unary(u, OP_LGAMMA, scalar_binary(u, OP_ADD, x, scalar_literal(1)));
    case FUNCTION_GAMMAP:
        return scalar_call(u, call_code(CALL_CDF, DIST_GAMMA), (Scalar[]){args[1], x, scalar_literal(1)}, 3);
    case FUNCTION_STEP: return scalar_binary(u, OP_LE, scalar_literal(0), x);
    case FUNCTION_ROUND: return scalar_unary(u, OP_FLOOR, scalar_binary(u, OP_ADD, x, scalar_literal(0.5)));
    case FUNCTION_TRUNC: return truncate_number(u, term, x);
    case FUNCTION_CEILING: return ceiling(u, x);
    case FUNCTION_DSUM: return apply_sum(u, args, term->arg_count);
    case FUNCTION_IS_NA: return apply_is_missing(u, term, x);
    default: return scalar_call(u, call_code(CALL_FUNCTION, term->index), args, term->arg_count);
    }
}

Scalar apply_elementwise(Unroller *u, Term *term, const Scalar *args)
{
    if (term->kind == TERM_DENSITY)
        return density(u, term, args);
    Op op = function_get(term->index)->op;
    switch (op_arity(op)) {
    case 0: return composite(u, term, args);
    case 1: return scalar_unary(u, op, args[0]);
    case 2:
        if (term->args[1]->kind == TERM_TEXT)
            return apply_text_comparison(u, term, args[0]);
        return scalar_binary(u, op, args[0], args[1]);
    default: return scalar_select(u, args[0], args[1], args[2]);
    }
}

/* One number stands for an array of any size; arrays must match. */
static bool find_common_size(Unroller *u, const Term *term, const Value *values, Value *result)
{
    uint32_t widest = 0;
    for (uint32_t k = 1; k < term->arg_count; k++) {
        if (values[widest].length == 1) {
            widest = k;
        } else if (values[k].length != 1 && !values_match(values[widest], values[k])) {
            fault(u, term->ast->span, "the sizes do not match: %s is %s, but %s is %s",
                  text_of_term(u, term->args[widest]), text_of_value(u, values[widest]),
                  text_of_term(u, term->args[k]), text_of_value(u, values[k]));
            return false;
        }
    }
    *result = values[widest];
    return true;
}

static Scalar recycled(Unroller *u, Scalar x, uint32_t times)
{
    if (scalar_is_constant(x) || times < 2)
        return x;
    x = scalar_of_expr(u, scalar_to_expr(u, x));
    emit_draft(u, &x, 1);
    return emit_if_shared(u, x, u->draft->var_count, 1, times);
}

Value apply_over_arrays(Unroller *u, Term *term)
{
    const Value *values = eval_arguments(u, term);
    Value result;
    if (!values || !find_common_size(u, term, values, &result))
        return NO_VALUE;
    Scalar *args = scalars_new(u, term->arg_count), *items = scalars_new(u, result.length);
    for (uint32_t a = 0; a < term->arg_count; a++)
        if (values[a].length == 1)
            args[a] = recycled(u, values[a].items[0], result.length);
    for (uint32_t k = 0; k < result.length; k++) {
        for (uint32_t a = 0; a < term->arg_count; a++)
            if (values[a].length != 1)
                args[a] = values[a].items[k];
        items[k] = apply_elementwise(u, term, args);
        if (!items[k].kind || !limit_steps(u, term, 0))
            return NO_VALUE;
    }
    result.items = items;
    return result;
}
