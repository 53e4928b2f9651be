#include "tests/support/reading.h"

#include <criterion/criterion.h>
#include <string.h>

#define TEXT(text) "<c t='inlineStr'><is><t>" text "</t></is></c>"
#define NUMBER(number) "<c><v>" #number "</v></c>"
#define BLANK "<c/>"
#define ROW(cells) "<row>" cells "</row>"
#define MERGE(range) "<mergeCell ref='" range "'/>"

/* XML for each place in a workbook whose first sheet is a chart. Style 1 has the format. */
typedef struct {
    const char *rows, *merges, *settings, *format_code;
    int format_id;
    bool format_1;
} Book;

static void put(GString *out, uint64_t value, int size)
{
    for (int i = 0; i < size; i++)
        g_string_append_c(out, (char)(value >> 8 * i));
}

static uint32_t crc_of(const char *text)
{
    uint32_t crc = UINT32_MAX;
    for (; *text; text++) {
        crc ^= (uint8_t)*text;
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320 : 0);
    }
    return ~crc;
}

/* What a part's two headers share. Nothing is compressed. */
static void put_details(GString *out, const char *name, const char *text)
{
    put(out, 10, 6);
    put(out, 0, 4);
    put(out, crc_of(text), 4);
    put(out, strlen(text), 4);
    put(out, strlen(text), 4);
    put(out, strlen(name), 4);
}

static char *describe_zip(const char *const (*parts)[2], size_t count, bool format_1)
{
    g_autoptr(GString) zip = g_string_new(NULL), directory = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        put_details(g_string_append(directory, "PK\1\2\12\3"), parts[i][0], parts[i][1]);
        put(directory, 0, 6);
        put(directory, 0, 4);
        put(directory, zip->len, 4);
        g_string_append(directory, parts[i][0]);
        put_details(g_string_append(zip, "PK\3\4"), parts[i][0], parts[i][1]);
        g_string_append_printf(zip, "%s%s", parts[i][0], parts[i][1]);
    }
    size_t start = zip->len;
    g_string_append(g_string_append_len(zip, directory->str, (gssize)directory->len), "PK\5\6");
    put(zip, 0, 4);
    put(zip, count << 16 | count, 4);
    put(zip, directory->len, 4);
    put(zip, start, 6);
    return describe_bytes(zip->str, zip->len, format_1);
}

static void expect_book(Book book, const char *wanted)
{
    g_autofree char *workbook = g_strdup_printf("<w>%s<sheet r:id='chart'/><sheet r:id='table'/></w>",
                                                book.settings ? book.settings : "");
    g_autofree char *sheet = g_strdup_printf("<s>%s%s</s>", book.rows, book.merges ? book.merges : "");
    g_autofree char *styles = g_markup_printf_escaped(
        "<s><numFmts><numFmt numFmtId='164' formatCode='%s'/></numFmts><cellXfs><xf/><xf "
        "numFmtId='%d'/></cellXfs></s>",
        book.format_code ? book.format_code : "", book.format_code ? 164 : book.format_id);
    const char *const parts[][2] = {
        {"xl/workbook.xml", workbook},
        {"xl/_rels/workbook.xml.rels", "<r><r Id='chart' Type='/chartsheet' Target='c'/><r Id='table' "
                                       "Type='/worksheet' Target='t'/><r Type='/styles' Target='s'/></r>"},
        {"xl/t", sheet},
        {"xl/s", styles},
    };
    expect_description(describe_zip(parts, G_N_ELEMENTS(parts), book.format_1), wanted);
}

static void expect_shown(Book book, const char *stored, const char *shown)
{
    g_autofree char *rows = g_strdup_printf(ROW(TEXT("x")) ROW("<c s='1'><v>%s</v></c>"), stored);
    g_autofree char *wanted = g_strdup_printf("x[1] %s\n", shown);
    book.rows = rows;
    expect_book(book, wanted);
}

Test(data_workbook, every_format_of_a_date_gives_days_since_1970)
{
    static const int ids[] = {14, 20, 22, 27, 34, 55, 71, 77, 81};
    static const char *const codes[] = {"mmm",          "mm",   "[$-411]ggge\"\u5E74\"",
                                        "[$-F800]dddd", "bbbb", "h:mm AM/PM"};
    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++)
        expect_shown((Book){.format_id = ids[i]}, "43831", "18262 '2020-01-01'");
    for (size_t i = 0; i < G_N_ELEMENTS(codes); i++)
        expect_shown((Book){.format_code = codes[i]}, "43831", "18262 '2020-01-01'");
    expect_shown((Book){.format_id = 71, .settings = "<workbookPr date1904='1'/>"}, "42369",
                 "18262 '2020-01-01'");
    expect_shown((Book){.format_id = 14}, "1", "-25567 '1900-01-01'");
    expect_shown((Book){.format_id = 14}, "61", "-25508 '1900-03-01'");
    expect_shown((Book){.format_id = 14}, "0", "'1900-01-00' !*");
    expect_shown((Book){.format_id = 22}, "25569.00001", "1e-05 '1970-01-01 00:00:00.864'");
}

Test(data_workbook, other_formats_leave_a_number_alone_but_for_its_zeros)
{
    static const char *const codes[] = {"General",      "0.00E+00", "[h]:mm", "0 \"days\"",
                                        "[Red]0\\m\\m", "000",      "@"};
    for (size_t i = 0; i < G_N_ELEMENTS(codes); i++)
        expect_shown((Book){.format_code = codes[i]}, "43831", "43831");
    expect_shown((Book){.format_id = 20}, "0.25", "0.25");
    expect_shown((Book){.format_code = "000"}, "7", "7 '007'");
    expect_shown((Book){0}, "12345678901234567", "* '12345678901234567'");
}

static const char errors[] = ROW(TEXT("id") TEXT("a") TEXT("b") TEXT("c"))
    ROW(TEXT("P_x0031__x005F_x0031__xD83D__xDE00__x000D_") NUMBER(1) NUMBER(1) NUMBER(1))
        ROW("<c t='e'><v>#N/A</v></c><c t='e'><v>#DIV/0!</v></c><c><f>B2</f></c><c><f>B2</f><v>0</v></c>");

Test(data_workbook, errors_and_uncalculated_formulas_are_no_values)
{
    expect_book(
        (Book){.rows = errors},
        "id[2] 'P1_x0031_\U0001F600' !*\na[2] ! 3: a has #DIV/0!*\nb[2] ! 3: *never calculated*\nc[2] 1 0\n");
    expect_book((Book){.rows = errors, .settings = "<calcPr fullCalcOnLoad='1'/>"},
                "*\nc[2] ! 3: *never calculated*");
}

static const char doses[] = ROW(TEXT("Doses")) ROW(TEXT("id") TEXT("a") TEXT("b"))
    ROW(NUMBER(1) NUMBER(5) NUMBER(1)) "<row hidden='1'>" BLANK NUMBER(99)
        NUMBER(2) "</row>" ROW(NUMBER(2) NUMBER(7)) ROW(BLANK);
#define DOSE_MERGES MERGE("A5:A6") MERGE("B5:C6") MERGE("A1:C1") MERGE("A3:A4") MERGE("B3:B4")

Test(data_workbook, a_merged_value_stands_in_all_its_cells)
{
    expect_book((Book){.rows = doses, .merges = DOSE_MERGES}, "id[3] 1 1 2\na[3] 5 5 7\nb[3] 1 2 7\n");
    expect_book((Book){.rows = ROW(TEXT("id") TEXT("score")) ROW(BLANK TEXT("pre") TEXT("post"))
                           ROW(NUMBER(1) NUMBER(2) NUMBER(3)),
                       .merges = MERGE("A1:A2") MERGE("B1:C1")},
                "id[1] 1\npre[1] 2\npost[1] 3\n");
}

Test(data_workbook, format_1_is_read_as_it_was_fitted)
{
    expect_book((Book){.rows = doses, .merges = DOSE_MERGES, .format_1 = true},
                "id[3] 1 NA 2\na[3] 5 99 7\nb[3] 1 2 NA\n");
    expect_book((Book){.rows = errors, .settings = "<calcPr fullCalcOnLoad='1'/>", .format_1 = true},
                "id[2] 'P_x0031_*' '#N/A' !*\na[2] '1' '#DIV/0!' !*\nb[2] '1' '=(a formula that was never "
                "calculated)' !*\nc[2] 1 0\n");
    expect_shown((Book){.format_id = 71, .format_1 = true}, "43831", "43831");
    expect_shown((Book){.format_code = "mmm", .format_1 = true}, "43831", "43831");
    expect_shown((Book){.format_code = "000", .format_1 = true}, "7", "7");
    expect_shown((Book){.format_id = 14, .format_1 = true}, "1", "-25568 '1899-12-31'");
    expect_shown((Book){.format_id = 22, .format_1 = true}, "25569.00001", "* '1970-01-01 00:00:01'");
}
