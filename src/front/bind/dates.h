/* dates.h: dates in a model's text and options. Like those in data, they are days since 1970-01-01. */
#pragma once

#include "syntax/ast.h"

/* Of a date that begins with its year, as 2020-01-31 does; NaN for any other text. */
double dates_value(const char *text);

/* The number for a quoted date, or for one that was parsed as two subtractions; else NULL. */
const AstExpr *dates_literal(Arena *arena, const AstExpr *expr);

/* Where a number begins something such as 31/01/2020, the span of all that; else SPAN_NONE. */
Span dates_lookalike(const AstExpr *number);

/* Whether a number is written as a year is, plainly or as in 20200131. */
bool dates_is_year(const AstExpr *number);
