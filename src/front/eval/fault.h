/* fault.h: reporting what goes wrong in unrolling, once for each statement, in the user's terms. */
#pragma once

#include "front/eval/evaluator.h"

Diag *fault(Evaluator *ev, Span span, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Silent with data_absent. The symbol's first such message covers it wherever it recurs. */
Diag *fault_of_symbol(Evaluator *ev, Symbol *symbol, Span span, const char *format, ...) G_GNUC_PRINTF(4, 5);

/* Once for each term. */
Diag *fault_warn(Evaluator *ev, Term *term, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Adds to each statement's first fault how many more it has. */
void fault_note_counts(Evaluator *ev);

typedef struct {
    Diag *diag;
    Term *term;
    Position at;
    const char *hint;
} DataNote;

/* Once the task has ended, notes the values and places of the data that the term reads, and then any hint. */
void fault_note_data(Evaluator *ev, Diag *diag, Term *term, const char *hint);
void fault_note_source(Evaluator *ev, Diag *diag, const Symbol *symbol, uint32_t offset);
/* Notes one row of each column of so many rows that the term reads, itself or through formulas. */
void fault_note_row(Evaluator *ev, Diag *diag, const Term *term, uint32_t rows, uint32_t row);

/* Checks that the data can be used, and as numbers unless `as_text`. */
bool fault_check_data(Evaluator *ev, Symbol *symbol, Span use, bool as_text);

/* Reports a value of the term that is not a fixed whole number, as scalar_as_index reads it. `role` is such
 * as "a loop's counter". */
bool fault_unless_whole(Evaluator *ev, Term *term, Scalar x, const char *role);

/* These texts last until the next reset. */
const char *text_of(Evaluator *ev, const char *format, ...) G_GNUC_PRINTF(2, 3);
const char *text_of_number(Evaluator *ev, double x);
const char *text_of_term(Evaluator *ev, const Term *term);
const char *text_of_element(Evaluator *ev, const Symbol *symbol, uint32_t offset);

/* "one number", "a vector of 7 values", "a 3 x 2 matrix". */
const char *text_of_size(Evaluator *ev, uint32_t rank, const uint32_t *dims);
const char *text_of_value(Evaluator *ev, Value value);
