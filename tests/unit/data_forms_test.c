#include "tests/support/reading.h"

#include <criterion/criterion.h>
#include <string.h>

static const char *const binary_files[] = {"visits.sav", "visits.dta", "visits-old.dta", "visits.sas7bdat",
                                           "visits.xlsx"};

Test(data_forms, an_r_dump_is_read_with_its_idioms)
{
    expect_data("# data\n\"N\" <-\n5L\n`a b` <- c(-1.5e1, NA_real_, +Inf, TRUE); r = 3:1\ne <- integer(0)\n"
                "k <- as.integer(c(x = 1.9, 2:3))\n\".RNG.name\" <- \"base::Super-Duper\"\n",
                "N[] 5\na b[4] -15 NA inf 1\nr[3] 3 2 1\ne[0]\nk[3] 1 2 3\n");
    expect_data("a <- rep(1:2, 2)\nb <- rep(1:2, each = 2)\nc <- rep(c(7, 8), c(1, 2))\nd <- numeric(2)",
                "a[4] 1 2 1 2\nb[4] 1 1 2 2\nc[3] 7 8 8\nd[2] 0 0\n");
    expect_data("f <- structure(c(2L, NA, 1L), levels = c(\"f\", \"m\"), class = \"factor\")",
                "f[3] 2 'm' NA 1 'f'\n");
    expect_data("id <- c(\"01\", NA)", "id[2] 1 '01' NA\n");
    expect_data("inits <- list(a = 1, b = c(2))", "a[] 1\nb[1] 2\n");
}

Test(data_forms, every_form_of_a_matrix_gives_the_same)
{
    static const char *const forms[] = {
        "m <- structure(c(1, 4, 2, 5, 3, 6), .Dim = c(2L, 3L))",
        "m <- structure(.Data = c(1, 4, 2, 5, 3, 6), .Dim = as.integer(c(2, 3)))",
        "m <- structure(c(1, 4, 2, 5, 3, 6), dim = 2:3, dimnames = list(NULL, c('a', 'b', 'c')))",
        "m <- matrix(1:6, 2, byrow = TRUE)",
        "m <- matrix(ncol = 3, c(1, 4, 2, 5, 3, 6))",
        "m <- array(c(1, 4, 2, 5, 3, 6), c(2, 3))",
        "list(m = structure(c(1, 4, 2, 5, 3, 6), .Dim = c(2, 3)))",
        "list(m = structure(.Data = c(1, 2, 3, 4, 5, 6), .Dim = c(2, 3)))",
        "list(m = structure(.Dim = c(2, 3), .Data = c(1, 2, 3, 4, 5, 6)))",
        "m[,1] m[,2] m[,3]\n1 2 3\n4 5 6\nEND\n",
        "m[, 3]\tm[,1] m[,2] # shuffled\n3 1\n2\n6 4 5\n",
        "{\"m\": [[1, 2, 3], [4, 5, 6]]}",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
        expect_data(forms[i], "m[2,3] 1 4 2 5 3 6\n");
}

Test(data_forms, three_dimensions_are_reordered_too)
{
    const char *wanted = "a[2,2,3] 111 211 121 221 112 212 122 222 113 213 123 223\n";
    expect_data(
        "list(a = structure(.Data = c(111,112,113,121,122,123,211,212,213,221,222,223), .Dim = c(2,2,3)))",
        wanted);
    expect_data("{\"a\": [[[111,112,113],[121,122,123]],[[211,212,213],[221,222,223]]]}", wanted);
    expect_data("a[,1,1] a[,1,2] a[,1,3] a[,2,1] a[,2,2] a[,2,3]\n111 112 113 121 122 123\n211 212 213 221 "
                "222 223\nEND",
                wanted);
}

Test(data_forms, the_users_dialect_decides_the_order_in_a_list)
{
    g_autofree char *jags = describe_data("list(m = structure(.Data = 1:4, .Dim = c(2, 2)))", DIALECT_JAGS);
    g_autofree char *bugs = describe_data("list(m = structure(1:4, .Dim = c(2, 2)))", DIALECT_BUGS);
    g_autofree char *dput = describe_data("list(m = structure(1:4, dim = c(2L, 2L)))", DIALECT_BUGS);
    cr_expect_str_eq(jags, "m[2,2] 1 2 3 4\n");
    cr_expect_str_eq(bugs, "m[2,2] 1 3 2 4\n");
    cr_expect_str_eq(dput, "m[2,2] 1 2 3 4\n");
}

Test(data_forms, a_form_tells_its_dialect_and_whether_it_is_a_table)
{
    static const struct {
        const char *text;
        Dialect dialect;
        uint32_t rows;
    } cases[] = {
        {"N <- 2", DIALECT_JAGS, 0},
        {"list(N = 2, x = c(1, NA))", DIALECT_BUGS, 0},
        {"list(N = 2L)", DIALECT_UNKNOWN, 0},
        {"x[] y[]\n1 2\nEND", DIALECT_BUGS, 1},
        {"structure(list(x = 1:2, y = c(3, 4)), class = \"data.frame\", row.names = c(NA, -2L))",
         DIALECT_UNKNOWN, 2},
        {"structure(list(x = 1, y = \"a\"), row.names = 1L)", DIALECT_UNKNOWN, 1},
        {"{\"x\": [1, 2]}", DIALECT_UNKNOWN, 0},
        {"[{\"x\": 1}, {\"x\": 2}]", DIALECT_UNKNOWN, 2},
    };
    Arena *arena = arena_new();
    Diags *diags = diags_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *text = cases[i].text;
        const Dataset *dataset = data_read_bytes(arena, "f", text, strlen(text), DIALECT_UNKNOWN, diags);
        cr_expect(dataset->dialect == cases[i].dialect && dataset->row_count == cases[i].rows &&
                      dataset->is_table == (cases[i].rows > 0),
                  "%s", text);
    }
    diags_free(diags);
    arena_free(arena);
}

Test(data_forms, json_has_missing_values_and_records)
{
    expect_data("{\"N\": 2, \"y\": [1.5, null, \"NA\", true], \"e\": []}", "N[] 2\ny[4] 1.5 NA NA 1\ne[0]\n");
    expect_data("[{\"id\": \"01\"}, {\"id\": \"02\", \"y\": 3}]", "id[2] 1 '01' 2 '02'\ny[2] NA 3\n");
}

Test(data_forms, faults_name_their_place_and_cause)
{
    static const char *const cases[][2] = {
        {"list(a = c(1, 2,\n 3 4))", "file:2:4: error: expected ',' or ')' before '4'"},
        {"list(a = c(1, , 2))", "expected a value (NA if it is missing) before ','"},
        {"list(a = c(1, 2)\n", "file:1:17: error: expected ',' or ')' before the end"},
        {"list(a = 1)\nlist(a = 2)", "only one list"},
        {"list(list(a = 1), list(a = 2))", "each chain a file"},
        {"list(1, 2)", "has no name"},
        {"a <- 1\na <- 2", "a is given twice: here and on line 1"},
        {"a <- c(1, na)", "found the name na"},
        {"a <- rnorm(3)", "cannot call rnorm()"},
        {"a <- 1 - 2", "before '-'"},
        {"a <- rep(1, 2, 3)", "does not take this argument"},
        {"a <- matrix(1:5, 2)", "call for 6 values, but there are 5"},
        {"list(a = structure(.Data = c(1, 2, 3), .Dim = c(2, 2)))", "call for 4 values, but there are 3"},
        {"a <- 1:1e12", "past the limit"},
        {"a <- array(0, c(1e5, 1e5))", "past the limit"},
        {"a <- array(0, rep(1, 9))", "at most 8 dimensions"},
        {"x[] y[]\n1 2\n3\n5 6\nEND", "file:3: error: this row does not have one value for each"},
        {"x[] y[]\n1 two\nEND", "file:2: error: 'two'"},
        {"x[] x[]\n1 2\nEND", "repeats an earlier one"},
        {"x[] y[1,]\n1 2\nEND", "must leave its first subscript empty"},
        {"x[,200000000,200000000]\n1\nEND", "more than the limit"},
        {"{\"a\": [1,\n 2,]}", "file:2: error: this is not valid JSON"},
        {"{\"a\": [[1, 2], [3]]}", "the rows of a differ in length"},
        {"[1, 2]", "item 1 has no names"},
        {"\xD0\xCF\x11\xE0", "save it as .xlsx"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_data_fault(cases[i][0], cases[i][1]);
    g_autoptr(GString) deep = g_string_new("a <- ");
    for (int i = 0; i < 100000; i++)
        g_string_append(deep, "c(");
    expect_data_fault(deep->str, "nested too deeply");
}

Test(data_forms, packages_and_workbooks_give_text_dates_and_missing_codes)
{
    for (size_t i = 0; i < G_N_ELEMENTS(binary_files); i++) {
        g_autofree char *got = describe_sample(binary_files[i], false);
        cr_expect(g_str_has_prefix(got, "id[3] '007' 'B12' 'B12' !") &&
                      g_regex_match_simple("\nseen.3. 18276( '2020-01-15')? 18321( '2020-02-29')? NA\n", got,
                                           0, 0) &&
                      g_str_has_suffix(got, "\nscore[3] 28.5 NA -3\n"),
                  "%s gave\n%s", binary_files[i], got);
    }
}

Test(data_forms, half_a_binary_file_is_refused)
{
    for (size_t i = 0; i < G_N_ELEMENTS(binary_files); i++) {
        Bytes bytes = sample_bytes(binary_files[i]);
        g_autofree char *data = bytes.data, *got = describe_bytes(data, bytes.length / 2, false);
        cr_expect(strstr(got, ": error: "), "%s gave\n%s", binary_files[i], got);
    }
}

/* 1 July 2020 is day 18444. */
Test(data_forms, every_format_of_a_date_or_time_gives_days)
{
    expect_description(describe_sample("formats.dta", false),
                       "tm[1] 18444\ntq[1] 18444\nth[1] 18444\nty[1] 18262\ntw[1] 18444\ntmCCYY[1] -3684\n"
                       "tc[1] 18444.5\ntC[1] 18444.5\ntcHH_MM[1] 0.25\ntg[1] 5\nX03_0f[1] 7 '007'\n"
                       "tbdays[1] ! 1: *business calendar*");
    expect_description(describe_sample("formats.sav", false),
                       "MOYR8[1] 18444\nTIME8[1] 0.25\nDTIME11[1] 1.5\nWKDAY9[1] 3\nN3[1] 7 '007'\n");
    expect_description(
        describe_sample("formats.sas7bdat", false),
        "YYMON[1] 18444\nDEUDFDD[1] 18444\nDTYEAR[1] 18444.5\nE8601DZ[1] 18444.5\nTOD[1] 18444.5\n"
        "TIMEAMPM[1] 0.25\nHHMM[1] 1.5\nYEARGRP[1] 2020\nZ3[1] 7 '007'\n");
}

static char *meanings_of(const char *bytes, size_t length)
{
    Arena *arena = arena_new();
    Diags *diags = diags_new();
    const Dataset *dataset = data_read_bytes(arena, "file", bytes, length, DIALECT_UNKNOWN, diags);
    char *letters = g_malloc0(dataset->count + 1);
    for (uint32_t i = 0; i < dataset->count; i++)
        letters[i] = "ndc"[dataset->arrays[i].meaning];
    diags_free(diags);
    arena_free(arena);
    return letters;
}

Test(data_forms, an_array_knows_whether_it_holds_dates_or_codes)
{
    for (size_t i = 0; i < G_N_ELEMENTS(binary_files); i++) {
        Bytes bytes = sample_bytes(binary_files[i]);
        expect_description(meanings_of(bytes.data, bytes.length), "ndn");
        g_free(bytes.data);
    }
    static const char dump[] =
        "list(a = structure(1, class = 'Date'), b = structure(1L, levels = 'x'),"
        "c = structure(1L, levels = '5'), d = '12:00:00', e = structure(1, class = 'POSIXct'))";
    expect_description(meanings_of(dump, strlen(dump)), "dcnnd");
}

/* The sample is a 64-bit file whose last page holds its three rows, with no free space before their marks. */
static char *describe_with_deleted(uint8_t marks, uint8_t count, bool format_1)
{
    enum { PAGE_BYTES = 4096, PAGE_TYPE_AT = 32, ROWS_AT = 40, ROW_LENGTH_AT = 40, DELETED_COUNT_AT = 56 };
    Bytes bytes = sample_bytes("visits.sas7bdat");
    g_autofree uint8_t *file = (uint8_t *)bytes.data;
    uint8_t *counts = memchr(file + bytes.length / 2, 0xF7, bytes.length / 2),
            *page = file + bytes.length - PAGE_BYTES;
    cr_assert(counts && counts[3] == 0xF7);
    counts[DELETED_COUNT_AT] = count;
    page[PAGE_TYPE_AT] |= 0x80;
    page[ROWS_AT + 3 * counts[ROW_LENGTH_AT]] = marks;
    return describe_bytes(bytes.data, bytes.length, format_1);
}

Test(data_forms, rows_deleted_in_sas_are_left_out)
{
    expect_description(describe_with_deleted(0x40, 1, false), "*\nscore[2] 28.5 -3\n");
    expect_description(describe_with_deleted(0xC0, 2, false), "*\nscore[1] -3\n");
    expect_description(describe_with_deleted(0, 1, false), "file: error: *deleted rows*");
    expect_description(describe_with_deleted(0x40, 1, true), "*\nscore[3] 28.5 NA -3\n");
}
