#include "front/eval/limit.h"

#include "front/eval/fault.h"

bool limit_passes(Evaluator *ev, const Loop *loop, double passes)
{
    if (passes > LIMIT_LOOP_PASSES)
        fault(ev, loop->range->ast->span, "this loop would run more than %d times%s, which is the limit",
              LIMIT_LOOP_PASSES, loop->outer ? " in all" : "");
    return passes <= LIMIT_LOOP_PASSES;
}

bool limit_array(Evaluator *ev, const Symbol *symbol, Span span, uint32_t rank, const uint32_t *dims)
{
    double length = 1;
    for (uint32_t d = 0; d < rank; d++)
        length *= dims[d];
    if (length > LIMIT_ARRAY_LENGTH)
        fault(ev, span, "%s would be at least %s, past the limit of %d elements", symbol->variable.name,
              text_of_size(ev, rank, dims), LIMIT_ARRAY_LENGTH);
    return length <= LIMIT_ARRAY_LENGTH;
}

bool limit_model(Evaluator *ev, const Symbol *symbol, Span span, double size)
{
    if (size > LIMIT_MODEL_SIZE)
        fault(ev, span, "with %s the model passes the limit of %d elements", symbol->variable.name,
              LIMIT_MODEL_SIZE);
    return size <= LIMIT_MODEL_SIZE;
}

bool limit_steps(Evaluator *ev, const Term *term, double steps)
{
    if (ev->build->pool->length + steps > LIMIT_STATEMENT_STEPS)
        fault(ev, term->ast->span,
              "this takes over %d operations on unknowns, the limit for one statement; write it as a loop",
              LIMIT_STATEMENT_STEPS);
    return !ev->faulted;
}

bool limit_elements(Evaluator *ev, const Term *term, double elements)
{
    if (elements > LIMIT_ARRAY_LENGTH)
        fault(ev, term->ast->span, "this has at least %.0f elements, past the limit of %d", elements,
              LIMIT_ARRAY_LENGTH);
    return !ev->faulted && limit_steps(ev, term, 0);
}
