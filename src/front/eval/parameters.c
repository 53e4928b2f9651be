#include "front/eval/parameters.h"

#include "front/eval/fault.h"

#include <string.h>

static Value size_of(Rank rank, uint32_t n)
{
    return (Value){.length = (uint32_t)dist_rank_length(rank, n), .rank = rank, .dims = {n, n}};
}

/* The n that the value would have as a vector or matrix. */
static uint32_t size_within(Value value)
{
    value = value_squeeze(value);
    return value.rank == 0 ? 1 : value.dims[0];
}

static bool check_parameter(Evaluator *ev, const Term *call, size_t k, Value value, uint32_t n)
{
    const Dist *dist = call->dist;
    Rank rank = dist->params[k].rank;
    if (values_match(value, size_of(rank, n)) && value.length > 0)
        return true;
    const Term *argument = call->args[call->arg_count - dist->param_count + k];
    bool wrong_rank = value.length == 0 || (value.length > 1 && value_squeeze(value).rank != rank);
    const char *wanted = text_of_value(ev, size_of(rank, n));
    if (wrong_rank && rank != RANK_SCALAR)
        wanted = rank == RANK_VECTOR ? "a vector" : "a square matrix";
    fault(ev, argument->ast->span, "the %s of %s must be %s, but %s is %s", dist->params[k].name, dist->name,
          wanted, text_of_term(ev, argument), text_of_value(ev, value));
    return false;
}

static bool check_value(Evaluator *ev, const Dist *dist, Value x, const Term *term, uint32_t n)
{
    if (values_match(x, size_of(dist->rank, n)))
        return true;
    Diag *diag = fault(ev, term->ast->span, "%s is %s, but this %s describes %s", text_of_term(ev, term),
                       text_of_value(ev, x), dist->name, text_of_value(ev, size_of(dist->rank, n)));
    if (term->kind == TERM_READ && term->arg_count == 0 && term->symbol->given)
        diag_note(diag, term->symbol->given->array.span, "the data give it this size");
    if (dist->rank == RANK_SCALAR)
        diag_note(diag, SPAN_NONE, "write a loop that gives each element its own statement");
    return false;
}

bool parameters_match(Evaluator *ev, const Term *call, const Value *values, Value x, const Term *x_term,
                      Parameters *parameters)
{
    const Dist *dist = call->dist;
    uint32_t n = dist->rank == RANK_SCALAR ? 1 : size_within(x);
    for (size_t k = dist->param_count; k-- > 0;)
        if (dist->params[k].rank != RANK_SCALAR)
            n = size_within(values[k]);
    if (dist->rank == RANK_SCALAR && x.length != 1)
        return check_value(ev, dist, x, x_term, n);
    for (size_t k = 0; k < dist->param_count; k++)
        if ((values[k].length != 1 || dist->params[k].rank != RANK_SCALAR) &&
            !check_parameter(ev, call, k, values[k], n))
            return false;
    if (dist->rank != RANK_SCALAR && !check_value(ev, dist, x, x_term, n))
        return false;
    *parameters =
        (Parameters){.dist = dist, .items = scalars_new(ev->build, dist_params_length(dist, n)), .size = n};
    for (size_t k = 0; k < dist->param_count; parameters->length += values[k++].length)
        memcpy(parameters->items + parameters->length, values[k].items, values[k].length * sizeof(Scalar));
    return true;
}

uint32_t parameters_start(const Parameters *parameters, size_t k)
{
    size_t start = 0;
    while (k-- > 0)
        start += dist_rank_length(parameters->dist->params[k].rank, parameters->size);
    return (uint32_t)start;
}
