#include "data/cell.h"

#include "diag/text.h"

#include <math.h>
#include <string.h>

enum { EXACT_DIGITS = 15, LONGEST_NUMBER = 400 };

#define TYPESET_MINUS "\u2212"
#define NO_BREAK_SPACE "\u00A0"

static const char *skip_digits(const char *text, uint64_t *digits)
{
    for (; *text >= '0' && *text <= '9'; text++)
        *digits = *digits * 10 + (uint64_t)(*text - '0');
    return text;
}

static const char *skip_exponent(const char *text)
{
    if (*text != 'e' && *text != 'E')
        return text;
    const char *digits = text + 1 + (text[1] == '-' || text[1] == '+');
    size_t count = strspn(digits, "0123456789");
    return count > 0 ? digits + count : text;
}

static double convert_slowly(const char *text, size_t mark_at, bool has_mark)
{
    char copy[LONGEST_NUMBER + 1];
    g_strlcpy(copy, text, sizeof copy);
    if (has_mark)
        copy[mark_at] = '.';
    return g_ascii_strtod(copy, NULL);
}

static CellValue unsigned_number(const char *text)
{
    static const double powers[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    const CellValue word = {.kind = CELL_WORD, .number = NAN};
    uint64_t digits = 0;
    const char *mark = skip_digits(text, &digits);
    bool has_mark = *mark == '.' || *mark == ',';
    const char *exponent = has_mark ? skip_digits(mark + 1, &digits) : mark;
    const char *end = skip_exponent(exponent);
    size_t whole = (size_t)(mark - text);
    size_t places = (size_t)(exponent - mark) - has_mark;
    if (*end || whole + places == 0 || end - text > LONGEST_NUMBER || (*mark == ',' && places == 0))
        return word;

    CellValue value = {.kind = CELL_NUMBER, .mark = has_mark ? *mark : '\0'};
    /* Both are exact as doubles, so the one division rounds correctly. */
    bool exact = end == exponent && whole + places <= EXACT_DIGITS;
    value.number = exact ? (double)digits / powers[places] : convert_slowly(text, whole, has_mark);
    value.mark_may_group = end == exponent && places == 3 && whole >= 1 && whole <= 3 && text[0] != '0';
    if (end == mark && (whole > EXACT_DIGITS || (whole > 1 && text[0] == '0')))
        value.kind = CELL_CODE;
    return isinf(value.number) ? word : value;
}

static CellValue word_value(const char *text)
{
    static const struct {
        const char *text;
        double number;
    } words[] = {
        {"na", NAN},     {"n/a", NAN}, {"#n/a", NAN}, {"<na>", NAN},     {"nan", NAN},        {"null", NAN},
        {"#null!", NAN}, {"true", 1},  {"false", 0},  {"inf", INFINITY}, {"-inf", -INFINITY},
    };
    if (!*text || strcmp(text, "NA") == 0 || strcmp(text, ".") == 0)
        return (CellValue){.kind = CELL_MISSING, .number = NAN};
    bool coded_missing =
        text[0] == '.' && g_ascii_isalpha(text[1]) && !text[2]; /* Stata's and SAS's .a to .z */
    if (coded_missing)
        return (CellValue){.kind = CELL_MISSING_WORD, .number = NAN};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if ((text[0] | ' ') == words[i].text[0] && g_ascii_strcasecmp(text, words[i].text) == 0)
            return (CellValue){.kind = isnan(words[i].number) ? CELL_MISSING_WORD : CELL_NUMBER,
                               .number = words[i].number};
    return (CellValue){.kind = CELL_WORD, .number = NAN};
}

CellValue cell_value(Cell cell)
{
    const char *text = cell.text;
    if (!text)
        return (CellValue){.kind = isnan(cell.number) ? CELL_MISSING : CELL_NUMBER, .number = cell.number};
    size_t sign = text[0] == '-' || text[0] == '+';
    if (text[0] == TYPESET_MINUS[0] && g_str_has_prefix(text, TYPESET_MINUS))
        sign = strlen(TYPESET_MINUS);
    CellValue value = unsigned_number(text + sign);
    if (sign > 0 && text[0] != '+')
        value.number = -value.number;
    return value.kind == CELL_WORD ? word_value(text) : value;
}

bool cell_is_blank(Cell cell)
{
    return cell.text && !*cell.text;
}

const char *cell_error(const char *text)
{
    static const char *const errors[] = {"#DIV/0!",       "#NAME?",    "#NUM!",      "#REF!",    "#VALUE!",
                                         "#SPILL!",       "#CALC!",    "#FIELD!",    "#BUSY!",   "#BLOCKED!",
                                         "#CONNECT!",     "#UNKNOWN!", "#EXTERNAL!", "#PYTHON!", "#ERROR!",
                                         "#GETTING_DATA", NULL};
    if (text[0] != '#')
        return NULL;
    if (strcmp(text, CELL_UNCALCULATED) == 0)
        return "a formula that was never calculated; recalculate the workbook in a spreadsheet, and save it";
    if (strcmp(text, CELL_BUSINESS_DAY) == 0)
        return "a day of a business calendar, which the file does not hold; convert it with Stata's dofb()";
    return g_strv_contains(errors, text)
               ? "a spreadsheet's error; correct the cell, or empty it if the value is missing"
               : NULL;
}

Spelling number_spelling(const char *text, size_t length)
{
    const char *end = text + length, *start = text;
    while (start < end && !g_ascii_isalnum(*start) && *start != '.' && *start != ',')
        start++;
    if (g_ascii_isalpha(*start)) /* TRUE, Inf */
        return SPELLING_PLAIN;
    uint64_t digits = 0;
    const char *mark = skip_digits(start, &digits);
    bool has_mark = mark < end && (*mark == '.' || *mark == ',');
    const char *exponent = has_mark ? skip_digits(mark + 1, &digits) : mark;
    if (exponent < end)
        return exponent[1] == '+' || exponent[1] == '-' ? SPELLING_PRINTED : SPELLING_OWN;
    if (text[0] == '+' || mark == start || (start[0] == '0' && mark > start + 1))
        return SPELLING_OWN;
    if (end - start - has_mark > EXACT_DIGITS)
        return has_mark ? SPELLING_PRINTED : SPELLING_OWN;
    bool is_tiny =
        has_mark && start[0] == '0' && strncmp(mark + 1, "0000", 4) == 0; /* %g gives an exponent */
    return has_mark && (end[-1] == '0' || end == mark + 1 || is_tiny) ? SPELLING_OWN : SPELLING_PLAIN;
}

const char *cell_text(Cell cell, char room[NUMBER_TEXT_BYTES])
{
    if (cell.text)
        return cell.text;
    bool round_trips =
        g_ascii_strtod(g_ascii_formatd(room, NUMBER_TEXT_BYTES, "%.15g", cell.number), NULL) == cell.number;
    return round_trips ? room : g_ascii_dtostr(room, NUMBER_TEXT_BYTES, cell.number);
}

const char *cell_id_text(Cell cell, char room[NUMBER_TEXT_BYTES])
{
    bool is_whole = !cell.text && fabs(cell.number) < 1e17 && cell.number == floor(cell.number);
    return is_whole ? g_ascii_formatd(room, NUMBER_TEXT_BYTES, "%.0f", cell.number) : cell_text(cell, room);
}

const char *number_padded(double number, int width, char room[NUMBER_TEXT_BYTES])
{
    if (width < 2 || width >= NUMBER_TEXT_BYTES || number < 0 || number != floor(number))
        return NULL;
    g_snprintf(room, NUMBER_TEXT_BYTES, "%0*.0f", width, number);
    return room[0] == '0' ? room : NULL;
}

/* A row's text moves as it grows, so cells hold offsets into it. */
typedef struct {
    gssize offset; /* negative for a number */
    double number;
} Place;

Row *row_new(Arena *arena)
{
    Row *row = ARENA_NEW(arena, Row, 1);
    row->places = arena_list(arena, sizeof(Place));
    row->text = text_new(arena, NULL);
    return row;
}

Row *row_copy(Arena *arena, const Row *row)
{
    Row *copy = row_new(arena);
    g_array_append_vals(copy->places, row->places->data, row->places->len);
    g_string_append_len(copy->text, row->text->str, (gssize)row->text->len);
    copy->line = row->line;
    copy->starts_quoted = row->starts_quoted;
    return copy;
}

void row_clear(Row *row)
{
    g_array_set_size(row->places, 0);
    g_string_truncate(row->text, 0);
}

static size_t leading_space(const char *text, size_t length)
{
    if (length >= 2 && memcmp(text, NO_BREAK_SPACE, 2) == 0)
        return 2;
    return length >= 1 && g_ascii_isspace(text[0]);
}

static size_t trailing_space(const char *text, size_t length)
{
    if (length >= 2 && memcmp(text + length - 2, NO_BREAK_SPACE, 2) == 0)
        return 2;
    return length >= 1 && g_ascii_isspace(text[length - 1]);
}

void row_add_text(Row *row, const char *text, size_t length)
{
    for (size_t space = 0; (space = leading_space(text, length)) > 0; length -= space)
        text += space;
    for (size_t space = 0; (space = trailing_space(text, length)) > 0;)
        length -= space;
    Place place = {.offset = (gssize)row->text->len};
    g_array_append_val(row->places, place);
    g_string_append_len(row->text, text, (gssize)length);
    g_string_append_c(row->text, '\0');
}

void row_add_number(Row *row, double number)
{
    Place place = {.offset = -1, .number = number};
    g_array_append_val(row->places, place);
}

uint32_t row_count(const Row *row)
{
    return row->places->len;
}

uint32_t row_extent(const Row *row)
{
    uint32_t extent = row_count(row);
    while (extent > 0 && cell_is_blank(row_cell(row, extent - 1)))
        extent--;
    return extent;
}

Cell row_cell(const Row *row, uint32_t index)
{
    if (index >= row_count(row))
        return (Cell){.text = ""};
    Place place = g_array_index(row->places, Place, index);
    return place.offset < 0 ? (Cell){.number = place.number} : (Cell){.text = row->text->str + place.offset};
}
