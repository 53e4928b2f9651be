#include "graph/apply.h"

#include "graph/emit.h"
#include "graph/eval.h"
#include "graph/fault.h"
#include "graph/parameters.h"
#include "graph/read.h"
#include "graph/recall.h"
#include "runtime/math/func/array.h"

#include <string.h>

typedef struct {
    Op op;
    double of_nothing;
    ArrayFunction *apply;
    const char *name;
} Reducer;

static const Reducer SUM = {OP_ADD, 0, array_sum, "sum"};
static const Reducer PRODUCT = {OP_MULZ, 1, array_product, "prod"};
static const Reducer MINIMUM = {OP_MIN, NAN, array_min, "min"};
static const Reducer MAXIMUM = {OP_MAX, NAN, array_max, "max"};

static Scalar combine(Unroller *u, const Reducer *reducer, Scalar a, Scalar b)
{
    if (!a.kind)
        return b;
    return reducer->op == OP_MULZ ? scalar_multiply(u, a, b) : scalar_binary(u, reducer->op, a, b);
}

static uint32_t count_unknown(const Scalar *items, uint32_t count)
{
    uint32_t unknown = 0;
    for (uint32_t k = 0; k < count; k++)
        unknown += !scalar_is_constant(items[k]);
    return unknown;
}

static Scalar array_result(Unroller *u, ArrayFunction *apply, const char *name, uint32_t size,
                           const Scalar *in, uint32_t count)
{
    return emit_array_items(u, (ArrayCall){apply, name, size, 1}, in, count)[0];
}

/* The constants are folded into one last term, wherever they stand. */
static Scalar reduce(Unroller *u, const Reducer *reducer, const Scalar *items, uint32_t count)
{
    if (count == 0)
        return scalar_literal(reducer->of_nothing);
    items = emit_lightened(u, items, count);
    Scalar constant = NO_SCALAR, result = NO_SCALAR, *terms = scalars_new(u, count_unknown(items, count) + 1);
    uint32_t length = 0;
    for (uint32_t k = 0; k < count; k++) {
        if (scalar_is_constant(items[k]))
            constant = combine(u, reducer, constant, items[k]);
        else
            terms[length++] = items[k];
    }
    if (constant.kind)
        terms[length++] = constant;
    if (length > EXPAND_TERMS)
        return array_result(u, reducer->apply, reducer->name, length, terms, length);
    for (uint32_t k = 0; k < length; k++)
        result = combine(u, reducer, result, terms[k]);
    return result;
}

Scalar apply_sum(Unroller *u, const Scalar *items, uint32_t count)
{
    return reduce(u, &SUM, items, count);
}

Scalar apply_dot(Unroller *u, const Scalar *a, const Scalar *b, uint32_t count)
{
    a = emit_lightened(u, a, count);
    b = emit_lightened(u, b, count);
    Scalar *products = scalars_new(u, count);
    for (uint32_t k = 0; k < count; k++)
        products[k] = scalar_multiply(u, a[k], b[k]);
    return apply_sum(u, products, count);
}

Scalar apply_interval(Unroller *u, Scalar x, const Scalar *cuts, uint32_t count)
{
    Scalar *above = scalars_new(u, count);
    for (uint32_t k = 0; k < count; k++)
        above[k] = scalar_binary(u, OP_LT, cuts[k], x);
    return apply_sum(u, above, count);
}

static Scalar mean(Unroller *u, Value x)
{
    return scalar_binary(u, OP_DIV, apply_sum(u, x.items, x.length), scalar_folded(u, x.length));
}

static Scalar standard_deviation(Unroller *u, Value x)
{
    if (x.length > EXPAND_TERMS && !scalars_are_constant(x.items, x.length))
        return array_result(u, array_sd, "sd", x.length, x.items, x.length);
    x.items = emit_lightened(u, x.items, x.length);
    Scalar centre = mean(u, x), *squares = scalars_new(u, x.length);
    for (uint32_t k = 0; k < x.length; k++) {
        Scalar gap = scalar_binary(u, OP_SUB, x.items[k], centre);
        squares[k] = scalar_binary(u, OP_MUL, gap, gap);
    }
    Scalar freedom = scalar_folded(u, x.length - 1);
    return scalar_unary(u, OP_SQRT, scalar_binary(u, OP_DIV, apply_sum(u, squares, x.length), freedom));
}

static Scalar median(Unroller *u, Value x)
{
    const Scalar *sorted = apply_ranking(u, array_sort, "sort", x).items;
    uint32_t middle = x.length / 2;
    return x.length % 2 ? sorted[middle] : mean(u, value_vector(sorted + middle - 1, 2));
}

static Value without_missing(Unroller *u, Value x)
{
    Scalar *kept = scalars_new(u, x.length);
    uint32_t count = 0;
    for (uint32_t k = 0; k < x.length; k++)
        if (!scalar_is_constant(x.items[k]) || !number_is_missing(x.items[k].value))
            kept[count++] = x.items[k];
    return value_vector(kept, count);
}

/* What follows from it may be far from here, and no longer know the row. */
static void refuse_infinite_data(Unroller *u, const Term *term, Value x)
{
    const Term *read = term->args[0];
    if (u->quiet || u->in.was_fitted || read->kind != TERM_READ || !read->symbol->given)
        return;
    bool infinite = false;
    for (uint32_t k = 0; k < x.length; k++)
        infinite |= isinf(x.items[k].value) != 0;
    const DataArray *array = &read->symbol->given->array;
    for (uint32_t k = 0; infinite && k < array->length; k++) {
        if (isinf(array->values[k])) {
            Diag *diag = fault_of_symbol(u, read->symbol, term->ast->span, "%s takes in an infinite value",
                                         text_of_term(u, term));
            fault_note_source(u, diag, read->symbol, k);
            return;
        }
    }
}

/* Whatever needs the summary is then blamed on the missing cell. */
static void remember_gap(Unroller *u, const Term *read, Value x)
{
    bool is_column =
        read->kind == TERM_READ && read->arg_count == 0 && x.length == read->symbol->variable.length;
    if (!u->in.is_data || u->quiet || !u->at.relation || !is_column)
        return;
    Gap *gap = &u->at.relation->symbol->gap;
    for (uint32_t k = 0; k < x.length && !gap->name && !read->symbol->gap.name; k++)
        if (number_is_missing(x.items[k].value))
            *gap = (Gap){read->symbol->variable.name, k};
}

static Scalar summarise(Unroller *u, const Term *term, Value x)
{
    if (term->skips_missing)
        x = without_missing(u, x);
    else
        remember_gap(u, term->args[0], x);
    bool may_be_empty = term->index == FUNCTION_SUM || term->index == FUNCTION_PROD;
    if (!may_be_empty && x.length < (term->index == FUNCTION_SD ? 2U : 1U)) {
        fault(u, term->ast->span, "%s has %s to work on", text_of_term(u, term),
              x.length ? "only one value" : "no values");
        return NO_SCALAR;
    }
    if (term->index == FUNCTION_MEAN || term->index == FUNCTION_SD)
        refuse_infinite_data(u, term, x);
    switch (term->index) {
    case FUNCTION_SUM: return apply_sum(u, x.items, x.length);
    case FUNCTION_PROD: return reduce(u, &PRODUCT, x.items, x.length);
    case FUNCTION_MIN: return reduce(u, &MINIMUM, x.items, x.length);
    case FUNCTION_MAX: return reduce(u, &MAXIMUM, x.items, x.length);
    case FUNCTION_MEAN: return mean(u, x);
    case FUNCTION_SD: return standard_deviation(u, x);
    default: return median(u, x);
    }
}

/* Stores a wide reduction that the loops around it repeat. */
static Scalar shared(Unroller *u, const Term *term, Scalar result, uint32_t width)
{
    double values = 1, readers = 1;
    for (const Loop *loop = term->loop; loop; loop = loop->outer) {
        double passes = (double)loop_pass_count(loop) / loop_pass_count(loop->outer);
        *(term->counters >> loop->depth & 1 ? &values : &readers) *= passes;
    }

    return emit_if_shared(u, result, width, values, readers);
}

static bool require_same_size(Unroller *u, const Term *term, const Value *values, uint32_t first)
{
    if (!values_match(values[first], values[first + 1]))
        fault(u, term->ast->span, "%s needs arrays of one size, but %s is %s and %s is %s", term->ast->name,
              text_of_term(u, term->args[first]), text_of_value(u, values[first]),
              text_of_term(u, term->args[first + 1]), text_of_value(u, values[first + 1]));
    return !u->faulted;
}

static bool require_one(Unroller *u, const Term *term, const Value *values, uint32_t k)
{
    if (values[k].length != 1)
        fault(u, term->args[k]->ast->span, "%s needs one number here, but %s is %s", term->ast->name,
              text_of_term(u, term->args[k]), text_of_value(u, values[k]));
    return !u->faulted;
}

static Scalar pick_ranked(Unroller *u, Term *term, const Value *values)
{
    if (!require_one(u, term, values, 1))
        return NO_SCALAR;
    Value all = term->index == FUNCTION_RANKED ? apply_ranking(u, array_sort, "sort", values[0])
                                               : apply_ranking(u, array_count_at_most, "rank", values[0]);
    Variable variable = {
        .name = text_of_term(u, term->args[0]), .length = all.length, .rank = 1, .dims = {all.length}};
    Term subscripted = {.kind = TERM_PARAMETER, .ast = term->ast, .args = term->args + 1, .arg_count = 1};
    return read_indexed(u, &(Table){&subscripted, &variable, all.items}, values[1].items, 1);
}

static Scalar interpolate(Unroller *u, Term *term, const Value *values)
{
    if (!require_one(u, term, values, 0) || !require_same_size(u, term, values, 1))
        return NO_SCALAR;
    const Scalar *xs = values[1].items;
    uint32_t n = values[1].length;
    bool increasing = n > 0;
    for (uint32_t k = 1; k < n; k++)
        increasing &= !scalars_are_constant(xs + k - 1, 2) || xs[k - 1].value < xs[k].value;
    if (!increasing) {
        fault(u, term->args[1]->ast->span, "interp.lin needs %s to be increasing",
              text_of_term(u, term->args[1]));
        return NO_SCALAR;
    }
    Value all = apply_concatenate(u, term, values);
    return all.items ? array_result(u, array_interpolate, "interp.lin", n, all.items, all.length) : NO_SCALAR;
}

static Scalar array_density(Unroller *u, Term *term, const Value *values)
{
    Parameters parameters;
    if (!parameters_match(u, term, values + 1, values[0], term->args[0], &parameters))
        return NO_SCALAR;
    uint32_t count = 1 + values[0].length + parameters.length;
    Scalar *in = scalars_new(u, count);
    in[0] = scalar_literal(term->dist->id);
    memcpy(in + 1, values[0].items, values[0].length * sizeof *in);
    memcpy(in + 1 + values[0].length, parameters.items, parameters.length * sizeof *in);
    Scalar result = array_result(u, array_log_density, "logdensity", parameters.size, in, count);
    return term->exponentiated ? scalar_unary(u, OP_EXP, result) : result;
}

static Scalar length_of(Unroller *u, Term *argument)
{
    Value size = read_size(u, argument);
    return size.items ? scalar_folded(u, size.length) : NO_SCALAR;
}

static Scalar reduce_arguments(Unroller *u, Term *term)
{
    const Value *values = eval_arguments(u, term);
    if (!values)
        return NO_SCALAR;
    if (term->kind == TERM_DENSITY)
        return array_density(u, term, values);
    Value x = values[0];
    uint32_t n = 0;
    switch (term->index) {
    case FUNCTION_INPROD:
        if (!require_same_size(u, term, values, 0))
            return NO_SCALAR;
        n = count_unknown(x.items, x.length) + count_unknown(values[1].items, x.length);
        return shared(u, term, apply_dot(u, x.items, values[1].items, x.length), n);
    case FUNCTION_RANKED:
    case FUNCTION_RANK: return pick_ranked(u, term, values);
    case FUNCTION_LOGDET:
        if (!apply_require_square(u, term->args[0], x, &n))
            return NO_SCALAR;
        return array_result(u, array_log_det, "logdet", n, x.items, x.length);
    case FUNCTION_INTERP_LIN: return interpolate(u, term, values);
    case FUNCTION_DINTERVAL:
        if (!require_one(u, term, values, 0))
            return NO_SCALAR;
        return apply_interval(u, x.items[0], values[1].items, values[1].length);
    default:
        x = apply_concatenate(u, term, values);
        return x.items ? shared(u, term, summarise(u, term, x), count_unknown(x.items, x.length)) : NO_SCALAR;
    }
}

Scalar apply_reduction(Unroller *u, Term *term)
{
    if (term_is(term, FUNCTION_LENGTH))
        return length_of(u, term->args[0]);
    /* A factor's levels are known only once it has been computed. */
    if (recall_is_closed(u->in.recall) && term_is(term, FUNCTION_MAX) && !eval_arguments(u, term))
        return NO_SCALAR;
    Scalar result = recall_summary(u, term);
    if (!result.kind) {
        result = reduce_arguments(u, term);
        recall_note_summary(u, term, result);
    }
    return result;
}
