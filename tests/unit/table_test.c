#include "output/table.h"

#include <criterion/criterion.h>
#include <math.h>

static char *printed(const Table *table, TableFormat format)
{
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    table_print(table, format, out);
    fclose(out);
    return text;
}

static void expect_sample(TableFormat format, const char *want)
{
    static const char *const headings[] = {"name", "value", NULL};
    Arena *arena = arena_new();
    Table *table = table_new(arena, headings);
    table_add_text(table, "b[1,\"é\"]");
    table_add_number(table, 1.0 / 3, 0.01);
    table_add_text(table, "=a|<b>\n");
    table_add_number(table, NAN, 1);
    table_add_text(table, "c");
    table_add_number(table, -INFINITY, 1);
    g_autofree char *text = printed(table, format);
    cr_expect_str_eq(text, want);
    arena_free(arena);
}

Test(table, aligns_for_a_terminal)
{
    expect_sample(FORMAT_TABLE, "name      value\n"
                                "b[1,\"é\"]   0.33\n"
                                "=a|<b>       NA\n"
                                "c          -Inf\n");
}

Test(table, csv_has_15_digits_and_no_formula)
{
    expect_sample(FORMAT_CSV, "name,value\n\"b[1,\"\"é\"\"]\",0.333333333333333\n\"'=a|<b>\n\",NA\nc,-Inf\n");
}

Test(table, json_is_a_list_of_rows)
{
    expect_sample(FORMAT_JSON, "[\n"
                               " {\"name\": \"b[1,\\\"é\\\"]\", \"value\": 0.333333333333333},\n"
                               " {\"name\": \"=a|<b>\\n\", \"value\": null},\n"
                               " {\"name\": \"c\", \"value\": null}\n"
                               "]\n");
}

Test(table, markdown_keeps_text_as_text)
{
    expect_sample(FORMAT_MARKDOWN, "| name       | value |\n"
                                   "|------------|------:|\n"
                                   "| b\\[1,\"é\"\\] |  0.33 |\n"
                                   "| =a\\|\\<b\\>  |    NA |\n"
                                   "| c          |  -Inf |\n");
}

Test(table, rounds_to_the_step_at_any_scale)
{
    static const struct {
        double number, step;
        const char *text;
    } cases[] = {{1000000000.27374, 0.0005, "x\n1000000000.2737\n"},
                 {-0.001, 0.01, "x\n0.00\n"},
                 {2512.6, 30, "x\n2513\n"},
                 {0.0123, 30, "x\n0.012\n"},
                 {1.23456e-12, 1e-14, "x\n1.23e-12\n"},
                 {1.23456e20, 1e18, "x\n1.23e+20\n"},
                 {2.5, 0, "x\n2.5\n"}};
    static const char *const headings[] = {"x", NULL};
    Arena *arena = arena_new();
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        Table *table = table_new(arena, headings);
        table_add_number(table, cases[k].number, cases[k].step);
        g_autofree char *text = printed(table, FORMAT_TABLE);
        g_auto(GStrv) words = g_strsplit(text, " ", -1);
        g_autofree char *bare = g_strjoinv("", words);
        cr_expect_str_eq(bare, cases[k].text);
    }
    arena_free(arena);
}
