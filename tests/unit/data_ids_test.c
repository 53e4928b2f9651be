#include "tests/support/reading.h"

#include <criterion/criterion.h>
#include <string.h>

static void expect_ids(const char *text, const char *wanted)
{
    Arena *arena = arena_new();
    Diags *diags = diags_new();
    const Dataset *dataset = data_read_bytes(arena, "file", text, strlen(text), DIALECT_UNKNOWN, diags);
    cr_assert_not_null(dataset, "%s", text);
    const DataArray *ids = dataset_find(dataset, "id");
    g_autoptr(GString) got = g_string_new(NULL);
    for (uint32_t i = 0; i < ids->length; i++) {
        const char *id = data_element_text(arena, ids, i);
        g_string_append_printf(got, "%s%s", i > 0 ? " " : "", id ? id : "NA");
    }
    cr_expect_str_eq(got->str, wanted, "%s\ngave %s", text, got->str);
    diags_free(diags);
    arena_free(arena);
}

Test(data_ids, an_id_keeps_its_spelling_in_every_form)
{
    static const char *const forms[][3] = {
        {"id\n", "\n", "\n"},        {"id\n\"", "\"\n\"", "\"\n"},       {"id[]\n", "\n", "\nEND"},
        {"{\"id\": [", ", ", "]}"},  {"{\"id\": [\"", "\", \"", "\"]}"}, {"[{\"id\": ", "}, {\"id\": ", "}]"},
        {"id <- c('", "', '", "')"}, {"list(id = c(", ", ", "))"},
    };
    static const char *const ids[] = {
        "1.1 1.10 1.2",
        "1.10 1.20 3",
        "007 7 70",
        "1e5 1E5 100000",
        "1 1.0 1.00",
        "-1.50 2 0.00001",
        "12345678901234567 12345678901234568 123456789012345678901234",
        "1234567890123450 1234567890123451",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        for (size_t k = 0; k < G_N_ELEMENTS(ids); k++) {
            g_auto(GStrv) each = g_strsplit(ids[k], " ", 0);
            g_autofree char *joined = g_strjoinv(forms[i][1], each);
            g_autofree char *text = g_strconcat(forms[i][0], joined, forms[i][2], NULL);
            expect_ids(text, ids[k]);
        }
    }
}

Test(data_ids, how_a_program_prints_a_number_is_no_spelling_unless_it_parts_two_ids)
{
    expect_ids("id\n1e+05\n1.1000000000000001\nNA\n", "100000 1.1 NA");
    expect_ids("id\n1e+05\n100000\n", "1e+05 100000");
    expect_ids("id\n1234567890.12345671\n1234567890.12345672\n", "1234567890.12345671 1234567890.12345672");
    expect_ids("id;y\n1,1;1\n1,10;2\n\u22122,0;3\n", "1.1 1.10 -2.0");
    expect_ids("id;y\n1,1;1\n1.1;2\n", "1,1 1.1");
}

Test(data_ids, measurements_with_trailing_zeros_stay_plain_numbers)
{
    expect_data("y\n1.50\n2.25\n1.50\n3.00\n", "y[4] 1.5 2.25 1.5 3\n");
    expect_data("{\"a \\\" 1.10\": [1.0, 2.50], \"b\": \"1.10\"}", "a \" 1.10[2] 1 2.5\nb[] 1.1\n");
}

Test(data_ids, a_spreadsheets_error_is_no_id)
{
    expect_ids("id\nA\n#N/A\nn/a\n#7\n", "A NA n/a #7");
    expect_data("id,y\nA,1\n#REF!,2\n",
                "id[2] ! 3: id has #REF!, a spreadsheet's error; correct the cell, or "
                "empty it if the value is missing\ny[2] 1 2\n");
}

Test(data_ids, a_quote_inside_an_id_is_unescaped)
{
    expect_ids("\"id\" \"y\"\n\"a\\\" b\" 1\n\"c\"\"d\" 2\n\"e\\\" 3\n", "a\" b c\"d e\\");
}
