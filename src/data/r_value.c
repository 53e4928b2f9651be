#include "data/r_value.h"

#include <math.h>
#include <string.h>

void r_fail(RParser *parser, Span span, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!parser->failed)
        diag_verror(parser->reading->diags, span, format, arguments);
    va_end(arguments);
    parser->failed = true;
}

const char *r_text(RParser *parser, Span span)
{
    const char *start = span.source->text + span.begin;
    size_t quote = strchr("`'\"", start[0]) != NULL;
    size_t length = span.end - span.begin - 2 * quote;
    char *text = memcpy(arena_alloc(parser->reading->scratch, length + 1, 1), start + quote, length);
    if (start[0] == '`' || !strchr(text, '\\'))
        return text;
    g_autofree char *unescaped = g_strcompress(text);
    return arena_adopt(parser->reading->scratch, g_utf8_make_valid(unescaped, -1), g_free);
}

RValue r_number(RParser *parser, Span span)
{
    char *end = NULL;
    double number = g_ascii_strtod(span.source->text + span.begin, &end);
    parser->written_by_r |= *end == 'L';
    if (isinf(number))
        r_fail(parser, span, "this number is too large: the largest is about 1.8e308");
    return (RValue){.number = number, .span = span};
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
    return (RValue){.number = -value.number, .span = span};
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
        r_append(parser, vector, value.number, value.text);
    return vector;
}

void r_append(RParser *parser, RObject *vector, double number, const char *text)
{
    if (text && !vector->texts) {
        vector->texts =
            arena_adopt(parser->reading->scratch, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
        g_ptr_array_set_size(vector->texts, (gint)vector->numbers->len);
    }
    if (vector->texts)
        g_ptr_array_add(vector->texts, (char *)text);
    g_array_append_val(vector->numbers, number);
}

void r_append_element(RParser *parser, RObject *vector, const RObject *from, guint index)
{
    r_append(parser, vector, g_array_index(from->numbers, double, index),
             from->texts ? from->texts->pdata[index] : NULL);
}

bool r_reserve(RParser *parser, double count, Span span)
{
    parser->value_count += count;
    if (parser->value_count > LIMIT_DATA_VALUES)
        r_fail(parser, span, "this takes the file past the limit of %d million values",
               LIMIT_DATA_VALUES / 1000000);
    return !parser->failed;
}
