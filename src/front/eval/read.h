/* read.h: one element of an array, as far as it has been built. */
#pragma once

#include "front/eval/evaluator.h"

/* A symbol's elements, or with `items` those of a value. */
typedef struct {
    Term *term;
    const Variable *variable;
    const Scalar *items;
} ArraySource;

/* Of a name, or of a function's parameter. */
bool read_open_table(Evaluator *ev, Term *term, ArraySource *table);

/* The element as the graph has it so far, and the same by way of the data where the read is direct. */
Scalar read_slot(Evaluator *ev, Term *term, uint32_t offset);
Scalar read_offset(Evaluator *ev, const ArraySource *table, uint32_t offset);

/* False for an element that has neither data nor a definition. */
bool read_is_defined(const Evaluator *ev, const ArraySource *table, uint32_t offset);

/* The texts of the elements that a term with takes_text reads, by their `ref`; NULL if they are numbers. */
const char *const *read_texts(const Term *term);

/* Likewise, of numbers: see DataArray. */
const char *const *read_spellings(const Term *term);

bool read_check_rank(Evaluator *ev, Term *term, const Variable *variable);

/* The variable is NULL if its size is not known yet. */
void read_report_outside(Evaluator *ev, Term *term, const Variable *variable, const Scalar *indices);

static inline bool read_is_inside(double index, uint32_t size)
{
    return index >= 1 && index <= size && index == (uint32_t)index;
}
