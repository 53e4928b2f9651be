/* The R functions that dump(), dput() and people write in data files. */
#include "data/r_value.h"

#include <math.h>
#include <string.h>

enum { MOST_PARAMETERS = 5 };

/* A call's arguments in the order of the function's parameters; NULL where none was given. */
typedef const RValue *Arguments[MOST_PARAMETERS];

typedef struct {
    const char *name;
    RObject *(*apply)(RParser *parser, const RCall *call, Arguments arguments);
    const char *parameters[MOST_PARAMETERS]; /* none if it takes any; the first must be given */
} RFunction;

static bool is_named(const RMember *member, const char *name)
{
    return member->name && strcmp(member->name, name) == 0;
}

static double element(const RObject *vector, guint index)
{
    return g_array_index(vector->numbers, double, index);
}

static guint count_at(RParser *parser, const RObject *vector, guint index, Span span)
{
    double count = element(vector, index);
    if (!vector->texts && count >= 0 && count == floor(count) && count <= LIMIT_DATA_VALUES)
        return (guint)count;
    r_fail(parser, span, "expected a whole number from 0 to %d", LIMIT_DATA_VALUES);
    return 0;
}

static guint count_or(RParser *parser, const RValue *value, guint otherwise)
{
    if (!value)
        return otherwise;
    const RObject *vector = r_vector(parser, *value);
    if (vector->numbers->len == 1)
        return count_at(parser, vector, 0, value->span);
    r_fail(parser, value->span, "expected a single number");
    return 0;
}

/* Returns the number of elements that the dimensions call for. */
static double set_dims(RParser *parser, RObject *array, RValue value)
{
    const RObject *dims = r_vector(parser, value);
    if (dims->numbers->len > LIMIT_RANK)
        r_fail(parser, value.span, "an array may have at most %d dimensions", LIMIT_RANK);
    array->rank = MIN(dims->numbers->len, LIMIT_RANK);
    double length = 1;
    for (guint axis = 0; axis < array->rank; axis++) {
        array->dims[axis] = count_at(parser, dims, axis, value.span);
        length *= array->dims[axis];
    }
    return length;
}

static void fail_misfit(RParser *parser, Span span, double wanted, guint given)
{
    r_fail(parser, span, "these dimensions call for %.0f values, but there are %u", wanted, given);
}

static void set_levels(RParser *parser, RObject *codes, RValue value)
{
    const RObject *levels = r_vector(parser, value);
    RObject *factor = r_new_vector(parser);
    for (guint i = 0; i < codes->numbers->len && !parser->failed; i++) {
        double code = element(codes, i);
        bool has_level = levels->texts && code >= 1 && code <= levels->texts->len;
        if (!has_level && !isnan(code))
            r_fail(parser, value.span, "the factor has the code %g, which is none of these levels", code);
        r_append(parser, factor, code, has_level ? levels->texts->pdata[(guint)code - 1] : NULL);
    }
    codes->texts = factor->texts;
    codes->levels = levels->texts ? levels->texts : arena_pointers(parser->reading->scratch);
}

static void set_names(RParser *parser, RObject *list, RValue value)
{
    const GPtrArray *names = r_vector(parser, value)->texts;
    for (guint i = 0; names && i < MIN(names->len, list->members->len); i++) {
        RMember *member = &g_array_index(list->members, RMember, i);
        member->name = names->pdata[i];
        member->name_span = member->value.span;
    }
}

static void set_attribute(RParser *parser, RObject *object, const RMember *attribute)
{
    RValue value = attribute->value;
    parser->written_by_r |= !is_named(attribute, ".Dim");
    if (!attribute->name) {
        r_fail(parser, value.span,
               "structure() takes the values, then named attributes such as .Dim = c(2, 3)");
    } else if (object->members) {
        object->is_frame |= is_named(attribute, "row.names");
        if (is_named(attribute, ".Names") || is_named(attribute, "names"))
            set_names(parser, object, value);
    } else if (is_named(attribute, ".Dim") || is_named(attribute, "dim")) {
        object->has_dot_dim = is_named(attribute, ".Dim");
        double length = set_dims(parser, object, value);
        if (length != object->numbers->len)
            fail_misfit(parser, value.span, length, object->numbers->len);
    } else if (is_named(attribute, ".Label") || is_named(attribute, "levels")) {
        set_levels(parser, object, value);
    }
}

static RObject *apply_structure(RParser *parser, const RCall *call, Arguments unused G_GNUC_UNUSED)
{
    const RMember *members = (const RMember *)call->arguments->data;
    guint count = call->arguments->len;
    guint data = 0;
    while (data < count && members[data].name && !is_named(&members[data], ".Data"))
        data++;
    if (data == count) {
        r_fail(parser, call->span,
               "structure() needs values, as in structure(.Data = c(...), .Dim = c(2, 3))");
        return NULL;
    }
    RValue value = members[data].value;
    RObject *object = value.object && value.object->members ? value.object : r_vector(parser, value);
    for (guint i = 0; i < count; i++)
        if (i != data)
            set_attribute(parser, object, &members[i]);
    object->has_dot_data = members[data].name;
    parser->written_by_r |= !object->has_dot_data;
    return parser->reading->format_1 || parser->failed ? object
                                                       : r_apply_class(parser, object, call->arguments);
}

static RObject *apply_list(RParser *parser, const RCall *call, Arguments unused G_GNUC_UNUSED)
{
    RObject *list = ARENA_NEW(parser->reading->scratch, RObject, 1);
    list->members = call->arguments;
    list->is_frame = strcmp(call->name, "data.frame") == 0;
    return list;
}

static RObject *apply_c(RParser *parser G_GNUC_UNUSED, const RCall *call, Arguments unused G_GNUC_UNUSED)
{
    return call->joined;
}

static RObject *apply_as_number(RParser *parser, const RCall *call, Arguments arguments)
{
    RObject *vector = r_vector(parser, *arguments[0]);
    RObject *plain = r_new_vector(parser);
    if (vector->texts && !vector->levels)
        r_fail(parser, arguments[0]->span, "%s() is given text; write the numbers without quotes",
               call->name);
    plain->fault = vector->fault;
    bool whole = strcmp(call->name, "as.integer") == 0;
    for (guint i = 0; i < vector->numbers->len; i++)
        r_append(parser, plain, whole ? trunc(element(vector, i)) : element(vector, i), NULL);
    return plain;
}

static RObject *apply_zeros(RParser *parser, const RCall *call, Arguments arguments)
{
    return r_deferred(parser, count_or(parser, arguments[0], 0), (RRecipe){.each = 1}, call->span);
}

static RObject *repeat_itemwise(RParser *parser, const RCall *call, RValue values, RValue counts)
{
    const RObject *items = r_vector(parser, values), *times = r_vector(parser, counts);
    RObject *result = r_new_vector(parser);
    double total = 0;
    for (guint i = 0; i < times->numbers->len; i++)
        total += count_at(parser, times, i, counts.span);
    if (r_reserve(parser, total, call->span))
        for (guint i = 0; i < times->numbers->len; i++)
            for (guint left = (guint)element(times, i); left > 0; left--)
                r_append_element(parser, result, items, i);
    return result;
}

static RObject *apply_rep(RParser *parser, const RCall *call, Arguments arguments)
{
    RValue items = *arguments[0];
    guint length = r_length(parser, items);
    RObject *result = NULL;
    if (arguments[1] && length > 1 && r_length(parser, *arguments[1]) == length && !arguments[2]) {
        result = repeat_itemwise(parser, call, items, *arguments[1]);
    } else {
        guint rounds = count_or(parser, arguments[1], 1), each = count_or(parser, arguments[2], 1);
        result = r_deferred(parser, (double)rounds * each * length, (RRecipe){.items = items, .each = each},
                            call->span);
    }
    result->levels = items.object ? items.object->levels : NULL;
    return result;
}

/* R would recycle any number of values. Only one value, or all of them, can be no slip. */
static RObject *filled(RParser *parser, const RCall *call, RValue items, double length)
{
    guint given = r_length(parser, items);
    if (given != 1 && given != length)
        fail_misfit(parser, call->span, length, given);
    return r_deferred(parser, length, (RRecipe){.items = items, .each = 1}, call->span);
}

static RObject *apply_array(RParser *parser, const RCall *call, Arguments arguments)
{
    if (!arguments[1])
        return r_vector(parser, *arguments[0]);
    RObject shape = {0};
    RObject *array = filled(parser, call, *arguments[0], set_dims(parser, &shape, *arguments[1]));
    array->rank = shape.rank;
    memcpy(array->dims, shape.dims, sizeof shape.dims);
    return array;
}

static RObject *apply_matrix(RParser *parser, const RCall *call, Arguments arguments)
{
    guint given = r_length(parser, *arguments[0]);
    guint columns = count_or(parser, arguments[2], 1);
    guint rows = count_or(parser, arguments[1], columns > 0 ? (given + columns - 1) / columns : 0);
    if (!arguments[2] && rows > 0)
        columns = (given + rows - 1) / rows;
    bool by_row = count_or(parser, arguments[3], 0) > 0;
    RObject *matrix = filled(parser, call, *arguments[0], (double)rows * columns);
    matrix->rank = 2;
    matrix->dims[0] = rows;
    matrix->dims[1] = columns;
    if (by_row && given > 1 && !parser->failed) {
        const RObject *items = r_vector(parser, *arguments[0]);
        matrix->recipe = NULL;
        for (guint column = 0; column < columns; column++)
            for (guint row = 0; row < rows; row++)
                r_append_element(parser, matrix, items, row * columns + column);
    }
    return matrix;
}

static const RFunction functions[] = {
    {"c", apply_c, {NULL}},
    {"list", apply_list, {NULL}},
    {"structure", apply_structure, {NULL}},
    {"data.frame", apply_list, {NULL}},
    {"as.integer", apply_as_number, {"x"}},
    {"as.numeric", apply_as_number, {"x"}},
    {"as.double", apply_as_number, {"x"}},
    {"integer", apply_zeros, {"length"}},
    {"numeric", apply_zeros, {"length"}},
    {"double", apply_zeros, {"length"}},
    {"logical", apply_zeros, {"length"}},
    {"character", apply_zeros, {"length"}},
    {"rep", apply_rep, {"x", "times", "each"}},
    {"array", apply_array, {"data", "dim", "dimnames"}},
    {"matrix", apply_matrix, {"data", "nrow", "ncol", "byrow", "dimnames"}},
};
enum { BUGS_FUNCTION_COUNT = 3 }; /* the first are those that BUGS reads too */

static const RFunction *function_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        if (strcmp(functions[i].name, name) == 0)
            return &functions[i];
    return NULL;
}

static void match_argument(RParser *parser, const RFunction *function, const RMember *member,
                           Arguments matched)
{
    /* rep's third argument by position is length.out, not each. */
    size_t reach = function->apply == apply_rep && !member->name ? 2 : MOST_PARAMETERS;
    for (size_t i = 0; i < reach && function->parameters[i]; i++) {
        if (!matched[i] && (!member->name || is_named(member, function->parameters[i]))) {
            matched[i] = &member->value;
            return;
        }
    }
    r_fail(parser, member->name ? member->name_span : member->value.span,
           "in a data file, %s() does not take this argument", function->name);
}

static void match_arguments(RParser *parser, const RFunction *function, const RCall *call, Arguments matched)
{
    for (int named = 1; named >= 0; named--) {
        for (guint i = 0; i < call->arguments->len; i++) {
            const RMember *member = &g_array_index(call->arguments, RMember, i);
            if ((member->name != NULL) == named)
                match_argument(parser, function, member, matched);
        }
    }
    if (!matched[0])
        r_fail(parser, call->span, "%s() needs its argument %s", function->name, function->parameters[0]);
}

RCall *r_call_start(RParser *parser, Span name)
{
    Arena *scratch = parser->reading->scratch;
    RCall *call = ARENA_NEW(scratch, RCall, 1);
    *call = (RCall){.name = r_text(parser, name),
                    .span = name,
                    .outer = parser->call,
                    .arguments = arena_list(scratch, sizeof(RMember))};
    parser->call = call;
    const RFunction *function = function_named(call->name);
    if (!function)
        r_fail(parser, name,
               "a data file is not run as R code, so it cannot call %s(); write the values out with R's "
               "dump() or dput()",
               call->name);
    else if (function->apply == apply_c)
        call->joined = r_new_vector(parser);
    else
        parser->written_by_r |= function >= functions + BUGS_FUNCTION_COUNT;
    return call;
}

void r_call_add(RParser *parser, RCall *call, RMember argument)
{
    if (!call->joined) {
        g_array_append_val(call->arguments, argument);
    } else if (!argument.value.object) {
        r_append_lone(parser, call->joined, argument.value);
    } else {
        if (!r_reserve(parser, r_length(parser, argument.value), argument.value.span))
            return;
        const RObject *part = r_vector(parser, argument.value);
        for (guint i = 0; i < part->numbers->len; i++)
            r_append_element(parser, call->joined, part, i);
    }
}

bool r_call_ignores(const RCall *call, const char *argument)
{
    static const char *const read[] = {".Data", ".Dim", "dim", ".Names", "names", ".Label", "levels", NULL};
    return strcmp(call->name, "structure") == 0 && !g_strv_contains(read, argument) &&
           !r_class_reads(argument);
}

RValue r_call_finish(RParser *parser, RCall *call, Span whole)
{
    parser->call = call->outer;
    const RFunction *function = function_named(call->name);
    Arguments matched = {0};
    if (function && function->parameters[0])
        match_arguments(parser, function, call, matched);
    return (RValue){.object = function && !parser->failed ? function->apply(parser, call, matched) : NULL,
                    .span = whole};
}
