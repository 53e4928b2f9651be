/* script.h: a model's text as it is written, line by line. Braces indent it.
 *
 * Three marks in a line stand for the outcome's subscript, which a model of one outcome lacks: @k is "[k]",
 * @< is
 * ", k" and @> is "k, ". */
#pragma once

#include "tools/writer/recipe.h"

typedef struct {
    Arena *arena;
    const Recipe *recipe;
    GString *text;
    const char *outcome; /* what the marks stand for: "k", or a number */
    int depth;
} Script;

/* Any name of the script's own that is also one of the user's columns gains a final underscore. */
void script_line(Script *script, const char *format, ...) G_GNUC_PRINTF(2, 3);
void script_blank(Script *script);

/* A loop over the outcomes, if there are several. */
void script_each_outcome(Script *script);
void script_end_outcomes(Script *script);
/* Until the next loop, the marks stand for this outcome, from 0. */
void script_at_outcome(Script *script, uint32_t outcome);

/* The user's words, for a line, where nothing in them is changed. */
const char *script_quote(const Script *script, const AstExpr *expr);
/* The same, in parentheses unless it is a name, a call or a number. */
const char *script_operand(const Script *script, const AstExpr *expr);

const char *script_format(const Script *script, const char *format, ...) G_GNUC_PRINTF(2, 3);
