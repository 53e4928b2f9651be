#include "front/eval/apply.h"

#include "front/build/emit.h"
#include "front/build/sums.h"
#include "front/eval/fault.h"
#include "front/eval/neighbours.h"
#include "front/eval/parameters.h"
#include "front/eval/pick.h"
#include "runtime/math/func/array.h"

#include <string.h>

static Value without_missing(Evaluator *ev, Value x)
{
    Scalar *kept = scalars_new(ev->build, x.length);
    uint32_t count = 0;
    for (uint32_t k = 0; k < x.length; k++)
        if (!scalar_is_constant(x.items[k]) || !number_is_missing(x.items[k].value))
            kept[count++] = x.items[k];
    return value_vector(kept, count);
}

/* Whatever needs the summary is then blamed on the missing cell. */
static void remember_gap(Evaluator *ev, const Term *read, Value x)
{
    bool is_column =
        read->kind == TERM_READ && read->arg_count == 0 && x.length == read->symbol->variable.length;
    if (!ev->in->is_data || ev->quiet || !ev->at.relation || !is_column)
        return;
    Gap *gap = &ev->at.relation->symbol->gap;
    for (uint32_t k = 0; k < x.length && !gap->name && !read->symbol->gap.name; k++)
        if (number_is_missing(x.items[k].value))
            *gap = (Gap){read->symbol->variable.name, k};
}

static Scalar summarise(Evaluator *ev, const Term *term, Value x)
{
    if (term->skips_missing)
        x = without_missing(ev, x);
    else
        remember_gap(ev, term->args[0], x);
    bool may_be_empty = term->index == FUNCTION_SUM || term->index == FUNCTION_PROD;
    if (!may_be_empty && x.length < (term->index == FUNCTION_SD ? 2U : 1U)) {
        fault(ev, term->ast->span, "%s has %s to work on", text_of_term(ev, term),
              x.length ? "only one value" : "no values");
        return NO_SCALAR;
    }
    return sums_summary(ev->build, term->index, x);
}

/* Stores a wide reduction that the loops around it repeat. */
static Scalar shared(Evaluator *ev, const Term *term, Scalar result, uint32_t width)
{
    double values = 1, readers = 1;
    for (const Loop *loop = term->loop; loop; loop = loop->outer) {
        double passes = (double)loop_pass_count(loop) / loop_pass_count(loop->outer);
        *(term->counters >> loop->depth & 1 ? &values : &readers) *= passes;
    }

    return emit_if_shared(ev->build, result, width, values, readers);
}

static bool require_same_size(Evaluator *ev, const Term *term, const Value *values, uint32_t first)
{
    if (!values_match(values[first], values[first + 1]))
        fault(ev, term->ast->span, "%s needs arrays of one size, but %s is %s and %s is %s", term->ast->name,
              text_of_term(ev, term->args[first]), text_of_value(ev, values[first]),
              text_of_term(ev, term->args[first + 1]), text_of_value(ev, values[first + 1]));
    return !ev->faulted;
}

static bool require_one(Evaluator *ev, const Term *term, const Value *values, uint32_t k)
{
    if (values[k].length != 1)
        fault(ev, term->args[k]->ast->span, "%s needs one number here, but %s is %s", term->ast->name,
              text_of_term(ev, term->args[k]), text_of_value(ev, values[k]));
    return !ev->faulted;
}

static Scalar pick_ranked(Evaluator *ev, Term *term, const Value *values)
{
    if (!require_one(ev, term, values, 1))
        return NO_SCALAR;
    Value all = term->index == FUNCTION_RANKED
                    ? sums_ranking(ev->build, array_sort, "sort", values[0])
                    : sums_ranking(ev->build, array_count_at_most, "rank", values[0]);
    Variable variable = {
        .name = text_of_term(ev, term->args[0]), .length = all.length, .rank = 1, .dims = {all.length}};
    Term subscripted = {.kind = TERM_PARAMETER, .ast = term->ast, .args = term->args + 1, .arg_count = 1};
    return pick_indexed(ev, &(ArraySource){&subscripted, &variable, all.items}, values[1].items, 1);
}

static Scalar interpolate(Evaluator *ev, Term *term, const Value *values)
{
    if (!require_one(ev, term, values, 0) || !require_same_size(ev, term, values, 1))
        return NO_SCALAR;
    const Scalar *xs = values[1].items;
    uint32_t n = values[1].length;
    bool increasing = n > 0;
    for (uint32_t k = 1; k < n; k++)
        increasing &= !scalars_are_constant(xs + k - 1, 2) || xs[k - 1].value < xs[k].value;
    if (!increasing) {
        fault(ev, term->args[1]->ast->span, "interp.lin needs %s to be increasing",
              text_of_term(ev, term->args[1]));
        return NO_SCALAR;
    }
    Value all = apply_concatenate(ev, term, values);
    return all.items ? sums_array_result(ev->build, array_interpolate, "interp.lin", n, all.items, all.length)
                     : NO_SCALAR;
}

static Scalar array_density(Evaluator *ev, Term *term, const Value *values)
{
    Parameters parameters;
    if (!parameters_match(ev, term, values + 1, values[0], term->args[0], &parameters))
        return NO_SCALAR;
    uint32_t count = 1 + values[0].length + parameters.length;
    Scalar *in = scalars_new(ev->build, count);
    in[0] = scalar_literal(term->dist->id);
    memcpy(in + 1, values[0].items, values[0].length * sizeof *in);
    memcpy(in + 1 + values[0].length, parameters.items, parameters.length * sizeof *in);
    Scalar result = sums_array_result(ev->build, array_log_density, "logdensity", parameters.size, in, count);
    return term->exponentiated ? scalar_unary(ev->build, OP_EXP, result) : result;
}

Scalar apply_reduction(Evaluator *ev, Term *term, const Value *values)
{
    if (term->kind == TERM_DENSITY)
        return array_density(ev, term, values);
    Value x = values[0];
    uint32_t n = 0;
    switch (term->index) {
    case FUNCTION_INPROD:
        if (!require_same_size(ev, term, values, 0))
            return NO_SCALAR;
        n = sums_count_unknown(x.items, x.length) + sums_count_unknown(values[1].items, x.length);
        return shared(ev, term, sums_dot(ev->build, x.items, values[1].items, x.length), n);
    case FUNCTION_RANKED:
    case FUNCTION_RANK: return pick_ranked(ev, term, values);
    case FUNCTION_LOGDET:
        if (!apply_require_square(ev, term->args[0], x, &n))
            return NO_SCALAR;
        return sums_array_result(ev->build, array_log_det, "logdet", n, x.items, x.length);
    case FUNCTION_INTERP_LIN: return interpolate(ev, term, values);
    case FUNCTION_MIN_BOUND:
    case FUNCTION_MAX_BOUND: return neighbours_bound(ev, term, values);
    case FUNCTION_DINTERVAL:
        if (!require_one(ev, term, values, 0))
            return NO_SCALAR;
        return sums_interval(ev->build, x.items[0], values[1].items, values[1].length);
    default:
        x = apply_concatenate(ev, term, values);
        return x.items ? shared(ev, term, summarise(ev, term, x), sums_count_unknown(x.items, x.length))
                       : NO_SCALAR;
    }
}
