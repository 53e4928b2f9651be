#include "data/r_value.h"

#include "data/cell.h"

#include <math.h>
#include <string.h>

void r_fail(RParser *parser, Span span, const char *format, ...)
{
    if (!parser->failed)
        diag_take_error(parser->reading->diags, span, FORMATTED(format));
    parser->failed = true;
}

/* Takes what follows a backslash and one of x, u and U. Returns the end of the escape. */
static const char *append_code(GString *text, char letter, const char *at)
{
    bool is_braced = *at == '{';
    gunichar code = 0;
    at += is_braced;
    for (int left = letter == 'x' ? 2 : letter == 'u' ? 4 : 8; left > 0 && g_ascii_isxdigit(*at); left--)
        code = code * 16 + (gunichar)g_ascii_xdigit_value(*at++);
    if (letter == 'x')
        g_string_append_printf(text, "\\%03o", code);
    else if (code == '\\')
        g_string_append(text, "\\\\");
    else
        g_string_append_unichar(text, g_unichar_validate(code) ? code : 0xFFFD);
    return at + (is_braced && *at == '}');
}

/* Rewrites the escapes that R has and g_strcompress lacks. */
static char *in_glib_escapes(const char *at)
{
    GString *text = g_string_new(NULL);
    while (*at) {
        bool is_escape = at[0] == '\\' && at[1];
        if (is_escape && strchr("xuU", at[1])) {
            at = append_code(text, at[1], at + 2);
        } else if (is_escape && at[1] == 'a') {
            g_string_append_c(text, '\a');
            at += 2;
        } else {
            g_string_append_len(text, at, 1 + is_escape);
            at += 1 + is_escape;
        }
    }
    return g_string_free(text, FALSE);
}

const char *r_text(RParser *parser, Span span)
{
    const char *text = span_unquoted(parser->reading->scratch, span);
    if (span.source->text[span.begin] == '`' || !strchr(text, '\\'))
        return text;
    g_autofree char *rewritten = parser->reading->format_1 ? g_strdup(text) : in_glib_escapes(text);
    g_autofree char *unescaped = g_strcompress(rewritten);
    return arena_adopt(parser->reading->scratch, g_utf8_make_valid(unescaped, -1), g_free);
}

RValue r_number(RParser *parser, Span span)
{
    char *end = NULL;
    const char *text = span.source->text + span.begin;
    double number = g_ascii_strtod(text, &end);
    size_t length = (size_t)(end - text);
    bool is_hex = length > 1 && g_ascii_tolower(text[1]) == 'x';
    const char *exponent = memchr(text, 'e', length);
    parser->has_all_digits |= is_hex || (exponent && exponent - text > (ptrdiff_t)strlen("1.23456789012345"));
    bool is_spelt = !is_hex && !parser->reading->format_1 && number_spelling(text, length) == SPELLING_OWN;
    parser->written_by_r |= *end == 'L';
    if (isinf(number))
        r_fail(parser, span, "this number is too large: the largest is about 1.8e308");
    return (RValue){.number = number,
                    .span = span,
                    .spelling =
                        is_spelt ? arena_printf(parser->reading->scratch, "%.*s", (int)length, text) : NULL};
}

RValue r_constant(RParser *parser, Span span)
{
    static const struct {
        const char *name;
        double number;
    } constants[] = {
        {"NA", NAN},  {"NA_real_", NAN}, {"NA_integer_", NAN}, {"NA_character_", NAN},
        {"NaN", NAN}, {"Inf", INFINITY}, {"TRUE", 1},          {"T", 1},
        {"FALSE", 0}, {"F", 0},
    };
    const char *text = span.source->text + span.begin;
    size_t length = span.end - span.begin;
    for (size_t i = 0; i < G_N_ELEMENTS(constants); i++) {
        if (strlen(constants[i].name) == length && memcmp(text, constants[i].name, length) == 0) {
            parser->written_by_r |= i > 0;
            return (RValue){.number = constants[i].number, .span = span};
        }
    }
    const char *name = r_text(parser, span);
    if (strcmp(name, "NULL") != 0)
        r_fail(parser, span, "expected a number or NA, but found the name %s; a data file holds only values",
               name);
    return (RValue){.object = r_new_vector(parser), .span = span};
}

RValue r_negated(RParser *parser, RValue value, Span span)
{
    if (value.object || value.text)
        r_fail(parser, span, "in a data file, only a single number can take a minus sign");
    bool is_spelt = value.spelling && value.spelling[0] != '-';
    return (RValue){.number = -value.number,
                    .span = span,
                    .spelling =
                        is_spelt ? arena_printf(parser->reading->scratch, "-%s", value.spelling) : NULL};
}

RValue r_range(RParser *parser, RValue from, RValue to, Span span)
{
    parser->written_by_r = true;
    double count = floor(fabs(to.number - from.number)) + 1;
    if (from.object || from.text || to.object || to.text || isnan(count))
        r_fail(parser, span, "a range needs a number at each end");
    RRecipe recipe = {.items = from, .step = to.number < from.number ? -1 : 1};
    return (RValue){.object = r_deferred(parser, count, recipe, span), .span = span};
}

RObject *r_new_vector(RParser *parser)
{
    RObject *vector = ARENA_NEW(parser->reading->scratch, RObject, 1);
    vector->numbers = arena_list(parser->reading->scratch, sizeof(double));
    return vector;
}

RObject *r_deferred(RParser *parser, double length, RRecipe recipe, Span span)
{
    RObject *vector = r_new_vector(parser);
    if (r_reserve(parser, length, span)) {
        recipe.length = (guint)length;
        vector->recipe = arena_copy(parser->reading->scratch, &recipe, 1, sizeof recipe);
    }
    return vector;
}

static void make_elements(RParser *parser, RObject *vector)
{
    const RRecipe *recipe = g_steal_pointer(&vector->recipe);
    const RObject *items = r_vector(parser, recipe->items);
    for (guint i = 0; i < recipe->length; i++) {
        if (recipe->each > 0)
            r_append_element(parser, vector, items, i / recipe->each % items->numbers->len);
        else
            r_append(parser, vector, recipe->items.number + recipe->step * i, NULL);
    }
}

guint r_length(RParser *parser, RValue value)
{
    bool is_deferred = value.object && value.object->recipe;
    return is_deferred ? value.object->recipe->length : r_vector(parser, value)->numbers->len;
}

RObject *r_vector(RParser *parser, RValue value)
{
    if (value.object && value.object->recipe)
        make_elements(parser, value.object);
    if (value.object && value.object->numbers)
        return value.object;
    RObject *vector = r_new_vector(parser);
    if (value.object)
        r_fail(parser, value.span, "expected numbers, but found a list");
    else
        r_append_lone(parser, vector, value);
    return vector;
}

void r_append(RParser *parser, RObject *vector, double number, const char *text)
{
    if (text && !vector->texts) {
        vector->texts = arena_pointers(parser->reading->scratch);
        g_ptr_array_set_size(vector->texts, (gint)vector->numbers->len);
    }
    if (vector->texts)
        g_ptr_array_add(vector->texts, (char *)text);
    g_array_append_val(vector->numbers, number);
}

void r_append_lone(RParser *parser, RObject *vector, RValue value)
{
    if (value.spelling) {
        if (!vector->spellings)
            vector->spellings = arena_pointers(parser->reading->scratch);
        g_ptr_array_set_size(vector->spellings, (gint)vector->numbers->len);
        g_ptr_array_add(vector->spellings, (char *)value.spelling);
    }
    r_append(parser, vector, value.number, value.text);
}

void r_append_element(RParser *parser, RObject *vector, const RObject *from, guint index)
{
    r_append_lone(parser, vector,
                  (RValue){.number = g_array_index(from->numbers, double, index),
                           .text = from->texts ? from->texts->pdata[index] : NULL,
                           .spelling = r_spelling(from, index)});
    vector->fault = vector->fault ? vector->fault : from->fault;
}

const char *r_spelling(const RObject *vector, guint index)
{
    return vector->spellings && index < vector->spellings->len ? vector->spellings->pdata[index] : NULL;
}

const RValue *r_member(const GArray *members, const char *name)
{
    for (guint i = 0; i < members->len; i++)
        if (g_strcmp0(g_array_index(members, RMember, i).name, name) == 0)
            return &g_array_index(members, RMember, i).value;
    return NULL;
}

bool r_reserve(RParser *parser, double count, Span span)
{
    parser->value_count += count;
    if (parser->value_count > LIMIT_DATA_VALUES)
        r_fail(parser, span, "this takes the file past the limit of %d million values",
               LIMIT_DATA_VALUES / 1000000);
    return !parser->failed;
}
