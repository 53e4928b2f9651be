#include "front/eval/apply.h"

#include "front/build/emit.h"
#include "front/build/reach.h"
#include "front/build/sums.h"
#include "front/eval/fault.h"
#include "front/eval/limit.h"

static Scalar negate(Evaluator *ev, Scalar x)
{
    return scalar_unary(ev->build, OP_NEG, x);
}

static Scalar reciprocal(Evaluator *ev, Scalar x)
{
    return scalar_binary(ev->build, OP_DIV, scalar_literal(1), x);
}

static Scalar square(Evaluator *ev, Scalar x)
{
    return scalar_binary(ev->build, OP_MUL, x, x);
}

/* The common powers are far cheaper as products and roots, and the planner can see into those. */
static Scalar power(Evaluator *ev, Scalar x, Scalar exponent)
{
    double n = exponent.value, size = fabs(n);
    bool common = size == 0.5 || size == 1 || size == 2 || size == 3;
    if (exponent.kind != SCALAR_LITERAL || scalar_is_constant(x) || !common)
        return scalar_binary(ev->build, OP_POW, x, exponent);
    Scalar result = size == 0.5 ? scalar_unary(ev->build, OP_SQRT, x) : size == 1 ? x : square(ev, x);
    if (size == 3)
        result = scalar_binary(ev->build, OP_MUL, result, x);
    return n < 0 ? reciprocal(ev, result) : result;
}

static Scalar ceiling(Evaluator *ev, Scalar x)
{
    return scalar_binary(ev->build, OP_SUB, scalar_literal(0),
                         scalar_unary(ev->build, OP_FLOOR, negate(ev, x)));
}

static Scalar truncate_number(Evaluator *ev, Term *term, Scalar x)
{
    Scalar down = scalar_unary(ev->build, OP_FLOOR, x);
    Dialect dialect = ev->in->is_data ? DIALECT_JAGS : ev->in->dialect;
    bool agreed =
        scalar_is_constant(x) ? !(x.value < 0 && x.value != down.value) : reach_of(ev->build, x).low >= 0;
    if (agreed || dialect == DIALECT_BUGS)
        return down;
    if (dialect == DIALECT_JAGS || ev->in->data_absent)
        return scalar_select(ev->build, scalar_binary(ev->build, OP_LT, x, scalar_literal(0)), ceiling(ev, x),
                             down);
    Diag *diag = fault(ev, term->ast->span, "trunc rounds a negative number up in JAGS, but down in BUGS");
    diag_note(diag, SPAN_NONE, "write floor to round down, or choose with --dialect jags or --dialect bugs");
    return NO_SCALAR;
}

static Scalar precision_of_sd(Evaluator *ev, Scalar sd)
{
    Scalar positive = scalar_binary(ev->build, OP_LT, scalar_literal(0), sd);
    return scalar_select(ev->build, positive, reciprocal(ev, square(ev, sd)),
                         scalar_literal(number_invalid()));
}

static Scalar density(Evaluator *ev, const Term *term, const Scalar *args)
{
    Scalar result = scalar_call(ev->build, call_code(term->index, term->dist->id), args, term->arg_count);
    return term->exponentiated ? scalar_unary(ev->build, OP_EXP, result) : result;
}

static Scalar link_function(Evaluator *ev, FunctionId id, Scalar x)
{
    if (id == FUNCTION_LOGIT)
        return scalar_unary(
            ev->build, OP_LOG,
            scalar_binary(ev->build, OP_DIV, x, scalar_binary(ev->build, OP_SUB, scalar_literal(1), x)));
    if (id == FUNCTION_CLOGLOG)
        return scalar_unary(ev->build, OP_LOG, negate(ev, scalar_unary(ev->build, OP_LOG1P, negate(ev, x))));
    return negate(ev, scalar_unary(ev->build, OP_EXPM1, negate(ev, scalar_unary(ev->build, OP_EXP, x))));
}

static Scalar composite(Evaluator *ev, Term *term, const Scalar *args)
{
    Scalar x = args[0];
    switch (term->index) {
    case FUNCTION_MULTIPLY: return scalar_multiply(ev->build, x, args[1]);
    case FUNCTION_NOT: return scalar_binary(ev->build, OP_EQ, x, scalar_literal(0));
    case FUNCTION_GREATER: return scalar_binary(ev->build, OP_LT, args[1], x);
    case FUNCTION_GREATER_EQUAL: return scalar_binary(ev->build, OP_LE, args[1], x);
    case FUNCTION_PRECISION_OF_SD: return precision_of_sd(ev, x);
    case FUNCTION_PRECISION_OF_VARIANCE: return reciprocal(ev, x);
    case FUNCTION_POW: return power(ev, x, args[1]);
    case FUNCTION_LOGIT:
    case FUNCTION_CLOGLOG:
    case FUNCTION_ICLOGLOG: return link_function(ev, term->index, x);
    case FUNCTION_LOGFACT:
        return scalar_unary(ev->build, OP_LGAMMA, scalar_binary(ev->build, OP_ADD, x, scalar_literal(1)));
    case FUNCTION_GAMMAP:
        return scalar_call(ev->build, call_code(CALL_CDF, DIST_GAMMA),
                           (Scalar[]){args[1], x, scalar_literal(1)}, 3);
    case FUNCTION_STEP: return scalar_binary(ev->build, OP_LE, scalar_literal(0), x);
    case FUNCTION_ROUND:
        return scalar_unary(ev->build, OP_FLOOR, scalar_binary(ev->build, OP_ADD, x, scalar_literal(0.5)));
    case FUNCTION_TRUNC: return truncate_number(ev, term, x);
    case FUNCTION_CEILING: return ceiling(ev, x);
    case FUNCTION_DSUM: return sums_total(ev->build, args, term->arg_count);
    case FUNCTION_IS_NA: return apply_is_missing(ev, term, x);
    default: return scalar_call(ev->build, call_code(CALL_FUNCTION, term->index), args, term->arg_count);
    }
}

Scalar apply_elementwise(Evaluator *ev, Term *term, const Scalar *args)
{
    if (term->kind == TERM_DENSITY)
        return density(ev, term, args);
    Op op = function_get(term->index)->op;
    switch (op_arity(op)) {
    case 0: return composite(ev, term, args);
    case 1: return scalar_unary(ev->build, op, args[0]);
    case 2:
        if (term->args[1]->kind == TERM_TEXT)
            return apply_text_comparison(ev, term, args[0]);
        return scalar_binary(ev->build, op, args[0], args[1]);
    default: return scalar_select(ev->build, args[0], args[1], args[2]);
    }
}

/* One number stands for an array of any size; arrays must match. */
static bool find_common_size(Evaluator *ev, const Term *term, const Value *values, Value *result)
{
    uint32_t widest = 0;
    for (uint32_t k = 1; k < term->arg_count; k++) {
        if (values[widest].length == 1) {
            widest = k;
        } else if (values[k].length != 1 && !values_match(values[widest], values[k])) {
            fault(ev, term->ast->span, "the sizes do not match: %s is %s, but %s is %s",
                  text_of_term(ev, term->args[widest]), text_of_value(ev, values[widest]),
                  text_of_term(ev, term->args[k]), text_of_value(ev, values[k]));
            return false;
        }
    }
    *result = values[widest];
    return true;
}

static Scalar recycled(Evaluator *ev, Scalar x, uint32_t times)
{
    if (scalar_is_constant(x) || times < 2)
        return x;
    x = scalar_of_expr(ev->build, scalar_to_expr(ev->build, x));
    emit_draft(ev->build, &x, 1);
    return emit_if_shared(ev->build, x, ev->build->draft->var_count, 1, times);
}

/* An operator on plain data, which needs none of the care that scalar_binary takes. */
static Scalar fold_quickly(Evaluator *ev, Op op, const Scalar *args)
{
    bool plain = op_arity(op) == 2 && scalar_is_constant(args[0]) && scalar_is_constant(args[1]) &&
                 (args[0].kind != SCALAR_LITERAL || args[1].kind != SCALAR_LITERAL) &&
                 !isunordered(args[0].value, args[1].value);
    double result = plain ? op_apply(op, args[0].value, args[1].value, 0) : NAN;
    return isnan(result) ? NO_SCALAR : scalar_folded(ev->build, result);
}

Value apply_over_arrays(Evaluator *ev, Term *term, const Value *values)
{
    Value result;
    if (!find_common_size(ev, term, values, &result))
        return NO_VALUE;
    Scalar *args = scalars_new(ev->build, term->arg_count), *items = scalars_new(ev->build, result.length);
    for (uint32_t a = 0; a < term->arg_count; a++)
        if (values[a].length == 1)
            args[a] = recycled(ev, values[a].items[0], result.length);
    bool is_operator = term->kind != TERM_DENSITY && term->arg_count == 2 && term->args[1]->kind != TERM_TEXT;
    Op op = is_operator ? function_get(term->index)->op : OP_CONST;
    for (uint32_t k = 0; k < result.length; k++) {
        for (uint32_t a = 0; a < term->arg_count; a++)
            if (values[a].length != 1)
                args[a] = values[a].items[k];
        items[k] = fold_quickly(ev, op, args);
        if (items[k].kind)
            continue;
        items[k] = apply_elementwise(ev, term, args);
        if (!items[k].kind || !limit_steps(ev, term, 0))
            return NO_VALUE;
    }
    result.items = items;
    return result;
}
