#include "graph/limit.h"

#include "graph/fault.h"

bool limit_passes(Unroller *u, const Loop *loop, double passes)
{
    if (passes > LIMIT_LOOP_PASSES)
        fault(u, loop->range->ast->span, "this loop would run more than %d times%s, which is the limit",
              LIMIT_LOOP_PASSES, loop->outer ? " in all" : "");
    return passes <= LIMIT_LOOP_PASSES;
}

bool limit_array(Unroller *u, const Symbol *symbol, Span span, uint32_t rank, const uint32_t *dims)
{
    double length = 1;
    for (uint32_t d = 0; d < rank; d++)
        length *= dims[d];
    if (length > LIMIT_ARRAY_LENGTH)
        fault(u, span, "%s would be at least %s, past the limit of %d elements", symbol->variable.name,
              text_of_size(u, rank, dims), LIMIT_ARRAY_LENGTH);
    return length <= LIMIT_ARRAY_LENGTH;
}

bool limit_model(Unroller *u, const Symbol *symbol, Span span, double size)
{
    if (size > LIMIT_MODEL_SIZE)
        fault(u, span, "with %s the model passes the limit of %d elements", symbol->variable.name,
              LIMIT_MODEL_SIZE);
    return size <= LIMIT_MODEL_SIZE;
}

bool limit_steps(Unroller *u, const Term *term, double steps)
{
    if (u->pool->length + steps > LIMIT_STATEMENT_STEPS)
        fault(u, term->ast->span,
              "this takes over %d operations on unknowns, the limit for one statement; write it as a loop",
              LIMIT_STATEMENT_STEPS);
    return !u->faulted;
}

bool limit_elements(Unroller *u, const Term *term, double elements)
{
    if (elements > LIMIT_ARRAY_LENGTH)
        fault(u, term->ast->span, "this has at least %.0f elements, past the limit of %d", elements,
              LIMIT_ARRAY_LENGTH);
    return !u->faulted && limit_steps(u, term, 0);
}
