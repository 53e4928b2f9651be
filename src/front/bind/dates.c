#include "front/bind/dates.h"

#include "data/date.h"

#include <math.h>
#include <string.h>

enum { YEAR_DIGITS = 4, ISO_LENGTH = sizeof "2020-01-31" - 1, FIRST_YEAR = 1800, LAST_YEAR = 2200 };

static bool begins_with_year(const char *text)
{
    long year = strspn(text, G_CSET_DIGITS) == YEAR_DIGITS ? strtol(text, NULL, 10) : 0;
    return year >= FIRST_YEAR && year <= LAST_YEAR;
}

double dates_value(const char *text)
{
    return begins_with_year(text) ? date_read(text).day_first : NAN;
}

/* Its text, if that is at most as long as a date. The caller frees it. */
static char *short_text(Span span)
{
    bool fits = span.source && span.end - span.begin <= ISO_LENGTH && span.end <= span.source->length;
    return g_strndup(fits ? span.source->text + span.begin : "", fits ? span.end - span.begin : 0);
}

const AstExpr *dates_literal(Arena *arena, const AstExpr *expr)
{
    double days = expr->kind == AST_STRING ? dates_value(expr->name) : NAN;
    if (expr->kind == AST_BINARY && expr->op == AST_SUBTRACT &&
        expr->span.end - expr->span.begin == ISO_LENGTH) {
        g_autofree char *text = short_text(expr->span);
        days = strspn(text, G_CSET_DIGITS "-") == ISO_LENGTH ? dates_value(text) : NAN;
    }
    if (isnan(days))
        return NULL;
    return arena_copy(arena, &(AstExpr){.kind = AST_NUMBER, .span = expr->span, .number = days, .depth = 1},
                      1, sizeof *expr);
}

Span dates_lookalike(const AstExpr *number)
{
    Span span = number->span;
    if (!span.source || span.end - span.begin > YEAR_DIGITS || span.end >= span.source->length ||
        !strchr("-/", span.source->text[span.end]))
        return SPAN_NONE;
    const char *start = span.source->text + span.begin, *at = start, *parts[3];
    for (size_t k = 0; k < G_N_ELEMENTS(parts); k++) {
        if (k > 0 && *at++ != span.source->text[span.end])
            return SPAN_NONE;
        parts[k] = at;
        at += strspn(at, G_CSET_DIGITS);
    }
    Span whole = {span.source, span.begin, span.begin + (uint32_t)(at - start)};
    bool year_first = begins_with_year(parts[0]) && at - parts[2] <= 2,
         year_last = begins_with_year(parts[2]) && parts[1] - parts[0] <= 3;
    return (year_first || year_last) && parts[2] - parts[1] <= 3 && at > parts[2] && parts[2] > parts[1] + 1
               ? whole
               : SPAN_NONE;
}

bool dates_is_year(const AstExpr *number)
{
    g_autofree char *text = short_text(number->span);
    size_t digits = strspn(text, G_CSET_DIGITS);
    return (digits == YEAR_DIGITS && number->number >= FIRST_YEAR && number->number <= LAST_YEAR) ||
           (digits == strlen("20200131") && number->number >= FIRST_YEAR * 1e4 &&
            number->number <= LAST_YEAR * 1e4);
}
