/* What an R object's class makes of the numbers that it stores: times, integer64, and haven's missing codes.
 */
#include "data/date.h"
#include "data/r_value.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

bool r_class_reads(const char *attribute)
{
    static const char *const read[] = {"class", "units", "tzone", "na_values", "na_range", NULL};
    return g_strv_contains(read, attribute);
}

/* Empty if there is no vector of that name. */
static const RObject *vector_named(RParser *parser, const GArray *members, const char *name)
{
    const RValue *value = r_member(members, name);
    return value && !(value->object && value->object->members) ? r_vector(parser, *value)
                                                               : r_new_vector(parser);
}

/* These recycle, as R does. */
static double number_at(const RObject *vector, guint index)
{
    return vector->numbers->len > 0 ? g_array_index(vector->numbers, double, index % vector->numbers->len)
                                    : NAN;
}

static const char *text_at(const RObject *vector, guint index)
{
    const char *text = vector->texts ? vector->texts->pdata[index % vector->texts->len] : NULL;
    return text ? text : "";
}

static bool has_text(const RObject *vector, const char *text)
{
    for (guint i = 0; i < vector->numbers->len; i++)
        if (strcmp(text_at(vector, i), text) == 0)
            return true;
    return false;
}

static void divide(RObject *vector, double divisor)
{
    vector->spellings = NULL;
    for (guint i = 0; i < vector->numbers->len; i++)
        g_array_index(vector->numbers, double, i) /= divisor;
}

static void convert_difftime(RObject *vector, const char *units)
{
    static const struct {
        const char *name;
        double per_day;
    } known[] = {{"secs", SECONDS_A_DAY}, {"mins", 24 * 60}, {"hours", 24}, {"days", 1}, {"weeks", 1.0 / 7}};
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        if (strcmp(units, known[i].name) == 0) {
            divide(vector, known[i].per_day);
            return;
        }
    }
    vector->fault = "is a difftime in no unit that R knows";
}

/* zoo's months and quarters are years with a fraction. */
static void convert_months(RObject *vector)
{
    vector->spellings = NULL;
    for (guint i = 0; i < vector->numbers->len; i++)
        g_array_index(vector->numbers, double, i) = date_of_month(0, round(12 * number_at(vector, i)));
}

/* NULL if this machine does not know it. The name must not be taken for a file's path. */
static GTimeZone *zone_named(const char *name)
{
    return g_ascii_isalpha(name[0]) && !strchr(name, '.') ? g_time_zone_new_identifier(name) : NULL;
}

/* Seconds east of Greenwich when the zone's clocks show `clock`; NaN if that is not known. */
static double zone_offset(GTimeZone *zone, double clock, bool is_summer)
{
    gint64 seconds = (gint64)clock;
    GTimeType type = is_summer ? G_TIME_TYPE_DAYLIGHT : G_TIME_TYPE_STANDARD;
    return zone ? (double)g_time_zone_get_offset(zone, g_time_zone_adjust_time(zone, type, &seconds)) : NAN;
}

static RObject *convert_posixlt(RParser *parser, const GArray *fields, const char *zone_name)
{
    enum { YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, SUMMER, OFFSET, ZONE, FIELD_COUNT };
    static const char *const names[] = {"year", "mon",   "mday",   "hour", "min",
                                        "sec",  "isdst", "gmtoff", "zone"};
    const RObject *field[FIELD_COUNT];
    guint length = 0;
    for (int k = 0; k < FIELD_COUNT; k++) {
        field[k] = vector_named(parser, fields, names[k]);
        length = MAX(length, field[k]->numbers->len);
    }
    g_autoptr(GTimeZone) zone = zone_named(zone_name);
    RObject *days = r_new_vector(parser);
    days->is_date = true;
    for (guint i = 0; i < length; i++) {
        double date = date_of_month(1900 + number_at(field[YEAR], i), number_at(field[MONTH], i)) +
                      number_at(field[DAY], i) - 1;
        double clock = date * SECONDS_A_DAY + number_at(field[HOUR], i) * 3600 +
                       number_at(field[MINUTE], i) * 60 + number_at(field[SECOND], i);
        const char *letters = text_at(field[ZONE], i);
        double offset =
            strcmp(letters, "UTC") == 0 || strcmp(letters, "GMT") == 0 ? 0 : number_at(field[OFFSET], i);
        /* As in R, a named zone counts before gmtoff, which goes stale when a field is changed. */
        if (zone && fabs(clock) < 1e12)
            offset = zone_offset(zone, clock, number_at(field[SUMMER], i) > 0);
        if (isnan(offset) && !isnan(clock))
            days->fault = "is a POSIXlt whose zone the file does not name, or this machine does not know; "
                          "convert it with R's as.POSIXct()";
        r_append(parser, days, (clock - offset) / SECONDS_A_DAY, NULL);
    }
    return days;
}

static bool print_alike(double a, double b)
{
    char one[G_ASCII_DTOSTR_BUF_SIZE], other[G_ASCII_DTOSTR_BUF_SIZE];
    return strcmp(g_ascii_formatd(one, sizeof one, "%.15g", a),
                  g_ascii_formatd(other, sizeof other, "%.15g", b)) == 0;
}

/* dput() writes 15 digits, and writes NA, which is stored as -0, as 0. Small negative integers are all NaN.
 */
static bool has_lost_bits(const RParser *parser, double stored)
{
    if (isnan(stored) || parser->has_all_digits)
        return isnan(stored);
    return (stored == 0 && !signbit(stored)) || print_alike(stored, nextafter(stored, INFINITY)) ||
           print_alike(stored, nextafter(stored, -INFINITY));
}

/* bit64 keeps each integer in the bits of a double. */
static RObject *convert_integer64(RParser *parser, const RObject *stored)
{
    RObject *integers = r_new_vector(parser);
    integers->rank = stored->rank;
    memcpy(integers->dims, stored->dims, sizeof stored->dims);
    for (guint i = 0; i < stored->numbers->len; i++) {
        double bits = number_at(stored, i);
        int64_t integer = 0;
        memcpy(&integer, &bits, sizeof integer);
        RValue value = {.number = integer == INT64_MIN ? NAN : (double)integer};
        if (fabs(value.number) >= 1e15)
            value.spelling = arena_printf(parser->reading->scratch, "%" PRId64, integer);
        if (has_lost_bits(parser, bits))
            integers->fault =
                "is an integer64 that R has not written exactly; convert it with as.character() first";
        r_append_lone(parser, integers, value);
    }
    return integers;
}

static void drop_missing_codes(RObject *vector, const RObject *codes, const RObject *range)
{
    for (guint i = 0; i < vector->numbers->len; i++) {
        double value = number_at(vector, i);
        bool is_code = vector->texts ? has_text(codes, text_at(vector, i))
                                     : value >= number_at(range, 0) && value <= number_at(range, 1);
        for (guint k = 0; !vector->texts && !is_code && k < codes->numbers->len; k++)
            is_code = value == number_at(codes, k);
        if (!is_code)
            continue;
        g_array_index(vector->numbers, double, i) = NAN;
        if (vector->texts)
            vector->texts->pdata[i] = NULL;
        if (r_spelling(vector, i))
            vector->spellings->pdata[i] = NULL;
    }
}

RObject *r_apply_class(RParser *parser, RObject *object, const GArray *attributes)
{
    const RObject *class = vector_named(parser, attributes, "class");
    if (object->members)
        return has_text(class, "POSIXlt")
                   ? convert_posixlt(parser, object->members,
                                     text_at(vector_named(parser, attributes, "tzone"), 0))
                   : object;
    if (object->levels)
        return object;
    if (r_member(attributes, "na_values") || r_member(attributes, "na_range"))
        drop_missing_codes(object, vector_named(parser, attributes, "na_values"),
                           vector_named(parser, attributes, "na_range"));
    if (has_text(class, "integer64"))
        return convert_integer64(parser, object);
    bool is_months = has_text(class, "yearmon") || has_text(class, "yearqtr");
    object->is_date |= is_months || has_text(class, "Date") || has_text(class, "POSIXct");
    if (has_text(class, "POSIXct") || has_text(class, "ITime"))
        divide(object, SECONDS_A_DAY);
    else if (has_text(class, "difftime"))
        convert_difftime(object, text_at(vector_named(parser, attributes, "units"), 0));
    else if (is_months)
        convert_months(object);
    return object;
}
