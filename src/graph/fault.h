/* fault.h: reporting what goes wrong in unrolling, once for each statement, in the user's terms. */
#pragma once

#include "graph/unroller.h"

/* Past this many faults, a statement's other instances are given up untried. */
enum { FAULTS_COUNTED = 100 };

Diag *fault(Unroller *u, Span span, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* These two are silent with data_absent. The symbol's first such message covers it wherever it recurs. */
Diag *fault_for_want_of_data(Unroller *u, Span span, const char *format, ...) G_GNUC_PRINTF(3, 4);
Diag *fault_of_symbol(Unroller *u, Symbol *symbol, Span span, const char *format, ...) G_GNUC_PRINTF(4, 5);

/* Once for each term. */
Diag *fault_warn(Unroller *u, Term *term, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Adds to each statement's first fault how many more it has. */
void fault_note_counts(Unroller *u);

/* Notes the values and places of the data that the term reads. */
void fault_note_data(Unroller *u, Diag *diag, Term *term);
void fault_note_source(Unroller *u, Diag *diag, const Symbol *symbol, uint32_t offset);
Span fault_data_span(Unroller *u, const Given *given, uint32_t offset);

/* Notes the name that is nearest to a missing one, if any is near. */
void fault_note_nearest(Unroller *u, Diag *diag, const char *name);

/* Checks that the data can be used, and as numbers unless `as_text`. */
bool fault_check_data(Unroller *u, Symbol *symbol, Span use, bool as_text);

/* These texts last until the next reset. */
const char *text_of(Unroller *u, const char *format, ...) G_GNUC_PRINTF(2, 3);
const char *text_of_number(Unroller *u, double x);
const char *text_of_term(Unroller *u, const Term *term);
const char *text_of_element(Unroller *u, const Symbol *symbol, uint32_t offset);
const char *text_of_instance(Unroller *u, uint32_t instance);

/* "one number", "a vector of 7 values", "a 3 x 2 matrix". */
const char *text_of_size(Unroller *u, uint32_t rank, const uint32_t *dims);
const char *text_of_value(Unroller *u, Value value);
