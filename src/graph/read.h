/* read.h: the elements that a name and its subscripts pick out. */
#pragma once

#include "graph/unroller.h"

/* A symbol's elements, or with `items` those of a value. */
typedef struct {
    Term *term;
    const Variable *variable;
    const Scalar *items;
} Table;

Scalar read_scalar(Unroller *u, Term *term);
Value read_value(Unroller *u, Term *term);

/* The size of any term; a name's, or that of its rows or columns, needs none of its values. The items
 * only tell success from failure. */
Value read_size(Unroller *u, Term *term);

/* One element, by subscripts from 1 that may be unknown. */
Scalar read_indexed(Unroller *u, const Table *table, const Scalar *subscripts, uint32_t count);
Scalar read_offset(Unroller *u, const Table *table, uint32_t offset);

/* False for an element that has neither data nor a definition. */
bool read_is_defined(const Unroller *u, const Table *table, uint32_t offset);

/* The texts of the elements that a term with takes_text reads, by their `ref`; NULL if they are numbers. */
const char *const *read_texts(const Term *term);

/* Likewise, of numbers: see DataArray. */
const char *const *read_spellings(const Term *term);

/* A variable's size, with no items. */
Value read_shape(const Variable *variable);

bool read_check_rank(Unroller *u, Term *term, const Variable *variable);

/* The variable is NULL if its size is not known yet. */
void read_report_outside(Unroller *u, Term *term, const Variable *variable, const Scalar *indices);
