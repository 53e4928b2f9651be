#include "data/cell.h"
#include "tests/support/reading.h"

#include <criterion/criterion.h>
#include <string.h>

Test(data_table, every_ordinary_spelling_gives_the_clean_table)
{
    static const char *const spellings[] = {
        "id,t,y\n1,0.5,28\n2,-1.25,NA\n",
        "id,t,y\n1,0.5,28\n2,-1.25,",
        "\xEF\xBB\xBFid,t,y\r\n1,.5,28\r\n2,-1.25,.\r\n",
        "id,t,y\r1,5e-1,28.\r2,\u22121.25,n/a\r",
        "id;t;y\n1;0,5;28\n2;-1,25;\n",
        "sep=;\nid;t;y\n1;0.5;28\n2;-1.25;#N/A\n",
        "id\tt\ty\n1\t0,5\t28\n2\t-1,25\t\n",
        "id|t|y\n1|0.5|28\n2|-1.25|.a\n",
        "  id     t\ty\n   1   0.5\t28\n   2 -1.25\t\tNA\n",
        "id, t, y\n1, 0.5, 28\n2, -1.25, NA\n",
        "\"id\",\"t\",\"y\"\n\"1\",\"0,5\",\" 28\u00A0\"\n\"2\",\"-1,25\",\"\"\n",
        "\"\",\"id\",\"t\",\"y\"\n\"a\",1,0.5,28\n\"b\",2,-1.25,NA\n",
        "\"id\" \"t\" \"y\"\n\"1\" 1 0.5 28\n\"row two\" 2 -1.25 NA\n",
        "id,t,y,,\n1,0.5,28,,\n,,,,\n\n2,-1.25,,,\n\n",
        "id,t,y\n1,0.5,28,\n2,-1.25,NA,\n",
        "The \"memory\" cohort\n\nid,t,y\n1,0.5,28\n2,-1.25,NA\n",
        "Cohort,,\nYear:,2024,\n,,\nid,t,y\n1,0.5,28\n2,-1.25,NA\n",
        "Cohort, wave 2\nid;t;y\n1;0,5;28\n2;-1,25;NA\n",
        "# Visits to the memory clinic\nid t y\n1 0.5 28\n2 -1.25 NA\n",
        "The memory cohort\n\nid t y\n1 0.5 28\n2 -1.25 NA\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
        expect_data(spellings[i], "id[2] 1 2\nt[2] 0.5 -1.25\ny[2] 28 NA\n");
}

Test(data_table, narrow_and_oddly_named_tables_are_read)
{
    expect_data("blood pressure\n1,5\n2,5\n", "blood pressure[2] 1.5 2.5\n");
    expect_data("\"\",\"x\"\n\"1\",5\n\"2\",6\n", "x[2] 5 6\n");
    expect_data("\"x\"\n\"1\" 5\n\"2\" 6\n", "x[2] 5 6\n");
    expect_data("Counts\nid,2001,2002\n1,5,6\n", "id[1] 1\n2001[1] 5\n2002[1] 6\n");
    expect_data_fault("id,y\nA,none\nB,none\nC,1\nD,2\n", "id[4] 'A' 'B' 'C' 'D' !");
    expect_data("y[1],ok\n4,TRUE\n5,false\n", "y[1][2] 4 5\nok[2] 1 0\n");
}

Test(data_table, a_malformed_table_is_refused_at_its_line)
{
    expect_data_fault("a,b,c\n1,2,3\n\n4,5\n", "file:4: error: this row has 2 fields");
    expect_data_fault("a,b\n1,2,5\n2,3,5\n", "file:2: error: this row has 3 fields");
    expect_data_fault("a,b\n1,\"two\nlines\"\n2\n", "file:4: error: this row has 1 field,");
    expect_data_fault("a,b\n1,2\n3,\"open\n5,6\n", "file:3: error: a quote");
    expect_data_fault("1,2\n3,4\n", "needs a first row that names its columns");
    expect_data_fault("id,y\n1,4\n2,5\nTotal,9\n", "file:4: error: this last row, 'Total'");
    expect_data_fault("a,b\n", "names but no rows");
    expect_data_fault("\n\n", "holds no data");
}

Test(data_table, a_bad_cell_is_the_fault_of_its_column_alone)
{
    expect_data("a,b\n1,2.50\n3,refused\n",
                "a[2] 1 3\nb[2] '2.50' 'refused' ! 3: b has the text 'refused', which is not a "
                "number; write NA for a missing value\n");
    expect_data("a,b,a\n1,2,3\n", "a[1] ! 1: two columns are named a; rename one\nb[1] 2\n");
    expect_data_fault("id,y\nM\xFCller,1\nM\xF6ller,2\n",
                      "id[2] ! 2: id has 'M\uFFFDller', which is not in UTF-8");
}

Test(data_table, ids_keep_their_spelling)
{
    expect_data("id,y\n10,1\n007,2\n7,3\nn/a,4\n", "id[4] 10 '10' 7 '007' 7 '7' NA\ny[4] 1 2 3 4\n");
    expect_data_fault("id,y\n12345678901234567,1\n12345678901234568,2\n", "'12345678901234568'");
    expect_data_fault("id,y\n12E3,1\nnull,2\nNA,3\nB,4\n", "id[4] '12E3' 'null' 'B' !");
}

Test(data_table, a_mark_that_may_group_thousands_is_never_guessed)
{
    expect_data("a,b\n1.234,1\n", "a[1] 1.234\nb[1] 1\n");
    expect_data("a;b\n1,234;1\n", "a[1] 1.234\nb[1] 1\n");
    expect_data("a;b\n1.234;0.5\n", "a[1] 1.234\nb[1] 0.5\n");
    expect_data("a\tb\n1,234\t0,5\n", "a[1] 1.234\nb[1] 0.5\n");
    static const char *const unclear[] = {"a,b\n\"1,234\",1\n", "a;b\n1.234;0,5\n", "a;b\n1.234;1\n",
                                          "a;b\n1,234;0.5\n", "a\tb\n1,234\t1\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(unclear); i++)
        expect_data_fault(unclear[i], "a decimal point or a thousands separator");
    expect_data_fault("a;b\n1.234;1\n2,5;1\n", "! 3: a has both 1.234 and 2,5");
    expect_data_fault("a;b\n1.234,5;1\n", "remove the thousands separators");
}

Test(data_table, dates_are_days_since_1970)
{
    static const char *const leap_days[] = {"2020-02-29",        "2020/2/29",         "29/02/2020",
                                            "2/29/2020",         "29.02.2020",        "29FEB2020",
                                            "29-Feb-2020",       "February 29, 2020", "2020-02-29T00:00:00Z",
                                            "2/29/2020 12:00 AM"};
    for (size_t i = 0; i < G_N_ELEMENTS(leap_days); i++) {
        g_autofree char *text = g_strdup_printf("n;d\n1;%s\n2;\n", leap_days[i]);
        g_autofree char *wanted = g_strdup_printf("n[2] 1 2\nd[2] 18321 '%s' NA\n", leap_days[i]);
        expect_data(text, wanted);
    }
    expect_data("d\n02/01/1970\n13/01/1970\n", "d[2] 1 '02/01/1970' 12 '13/01/1970'\n");
    expect_data("d\n02/01/1970\n01/13/1970\n", "d[2] 31 '02/01/1970' 12 '01/13/1970'\n");
    expect_data("d,n\n1969-12-31 6:00 pm,1\n", "d[1] -0.25 '1969-12-31 6:00 pm'\nn[1] 1\n");
    expect_data_fault("d\n01/02/2020\n", "! 2: d has the date 01/02/2020, and nothing shows whether");
    expect_data_fault("d\n13/02/2020\n02/13/2020\n", "! 3: d has the month first in 02/13/2020");
    expect_data_fault("d\n2021-02-28\n2021-02-29\n", "! 3: d holds dates, but '2021-02-29' is not one");
    expect_data_fault("d\n44000\n2021-02-28\n", "! 3: d has both numbers and dates");
    expect_data_fault("d\n13/02/20\n", "century is unknown");
}

Test(data_table, a_zone_is_taken_off_and_a_time_alone_is_part_of_a_day)
{
    static const char *const times[] = {"1970-01-01T18:00:00+00:00",
                                        "1970-01-01T19:00+01",
                                        "1970-01-01 13:00:00 -0500",
                                        "1970-01-01 18:00 GMT",
                                        "1970-01-01T23:30:00.000+05:30",
                                        "1970-01-02T08:00:00+14:00",
                                        "1/1/1970 7:00 PM UTC+1",
                                        "18:00:00",
                                        "6:00 pm"};
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
        g_autofree char *text = g_strdup_printf("n,t\n1,%s\n", times[i]);
        g_autofree char *wanted = g_strdup_printf("n[1] 1\nt[1] 0.75 '%s'\n", times[i]);
        expect_data(text, wanted);
    }
    expect_data_fault("n,t\n1,1:40\n", "t holds text");
    expect_data_fault("n,t\n1,2020-01-01 12:00 CST\n", "t holds text");
    expect_data_fault("n,t\n1,2020-01-01 12:00+01:00\n2,2020-01-01 12:00\n", "! 3: t has both");
    expect_data_fault("n,t\n1,2020-01-01\n2,12:00:00\n", "! 3: t has both");
}

Test(data_table, numbers_are_rounded_as_strtod_rounds_them)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 20000; trial++) {
        char text[64];
        g_snprintf(text, sizeof text, "%.*g", g_rand_int_range(random, 1, 19),
                   g_rand_double_range(random, -1, 1) * (1 << trial % 30) / 4096);
        if (cell_value((Cell){.text = text}).number != g_ascii_strtod(text, NULL))
            cr_assert_fail("%s", text);
    }
}

Test(data_table, a_column_knows_its_lines)
{
    static const char text[] = "Title\n\nid,y\nA,1\n\nA,x\n";
    Arena *arena = arena_new();
    Diags *diags = diags_new();
    const Dataset *table = data_read_bytes(arena, "v.csv", text, strlen(text), DIALECT_UNKNOWN, diags);
    cr_assert(table->is_table && table->row_count == 2 && table->dialect == DIALECT_UNKNOWN);
    const DataArray *id = dataset_find(table, "id");
    cr_assert_eq(id->texts[0], id->texts[1]);
    cr_assert_eq(span_line(id->span), 3);
    cr_assert_eq(span_line(data_element_span(arena, id, 1)), 6);
    cr_assert_not_null(data_require_numbers(dataset_find(table, "y"), diags));
    g_autofree char *said = diags_take_text(diags);
    cr_assert(g_str_has_prefix(said, "v.csv:6: error: y has the text 'x'"));
    diags_free(diags);
    arena_free(arena);
}
