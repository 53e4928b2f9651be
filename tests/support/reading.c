#include "tests/support/reading.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

static void describe_array(const DataArray *array, GString *out)
{
    g_string_append_printf(out, "%s[", array->name);
    for (uint32_t axis = 0; axis < array->rank; axis++)
        g_string_append_printf(out, axis > 0 ? ",%u" : "%u", array->dims[axis]);
    g_string_append_c(out, ']');
    for (uint32_t i = 0; i < array->length && !array->unusable; i++) {
        if (!array->fault && isnan(array->values[i]))
            g_string_append(out, " NA");
        else if (!array->fault)
            g_string_append_printf(out, " %.15g", array->values[i]);
        if (array->texts && array->texts[i])
            g_string_append_printf(out, " '%s'", array->texts[i]);
    }
    if (array->fault)
        g_string_append_printf(out, " ! %u: %s", span_line(array->fault_span), array->fault);
    g_string_append_c(out, '\n');
}

char *describe_dataset(const Dataset *dataset, Diags *diags)
{
    cr_assert_eq(dataset == NULL, diags_error_count(diags) > 0);
    if (!dataset)
        return diags_take_text(diags);
    GString *out = g_string_new(NULL);
    for (uint32_t i = 0; i < dataset->count; i++)
        describe_array(&dataset->arrays[i], out);
    return g_string_free(out, FALSE);
}

static char *describe(const char *bytes, size_t length, Dialect dialect, bool format_1)
{
    Arena *arena = arena_new();
    Diags *diags = diags_new();
    char *description = describe_dataset(
        (format_1 ? data_read_format_1 : data_read_bytes)(arena, "file", bytes, length, dialect, diags),
        diags);
    diags_free(diags);
    arena_free(arena);
    return description;
}

char *describe_bytes(const char *bytes, size_t length, bool format_1)
{
    return describe(bytes, length, DIALECT_UNKNOWN, format_1);
}

Bytes sample_bytes(const char *name)
{
    g_autofree char *path = g_build_filename("tests/data/forms", name, NULL);
    Bytes bytes = {0};
    cr_assert(g_file_get_contents(path, &bytes.data, &bytes.length, NULL), "%s", path);
    return bytes;
}

char *describe_sample(const char *name, bool format_1)
{
    Bytes bytes = sample_bytes(name);
    g_autofree char *data = bytes.data;
    return describe_bytes(data, bytes.length, format_1);
}

char *describe_data(const char *text, Dialect dialect)
{
    return describe(text, strlen(text), dialect, false);
}

void expect_description(char *got, const char *wanted)
{
    cr_expect(g_pattern_match_simple(wanted, got), "wanted\n%s\ngot\n%s", wanted, got);
    g_free(got);
}

void expect_data(const char *text, const char *description)
{
    g_autofree char *got = describe_data(text, DIALECT_UNKNOWN);
    cr_expect(strcmp(got, description) == 0, "%s\ngave\n%s", text, got);
}

void expect_data_fault(const char *text, const char *words)
{
    g_autofree char *got = describe_data(text, DIALECT_UNKNOWN);
    cr_expect(strstr(got, words), "%.300s\ngave\n%s", text, got);
}
