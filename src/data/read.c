#include "data/read.h"

#include "data/forms.h"

#include <string.h>

enum { OPENING_BYTES = 1024, SAS_SIGNATURE_AT = 12 };

#define HAS_SIGNATURE(bytes, at, literal)                                                                    \
    ((bytes).length >= (at) + sizeof(literal) - 1 &&                                                         \
     memcmp((bytes).data + (at), literal, sizeof(literal) - 1) == 0)

#define R_NAME "([A-Za-z.][\\w.]*|`[^`\\n]+`|\"[^\"\\n]+\"|'[^'\\n]+')"

/* Up to format 115, a Stata file starts with its format, its byte order, a 1 and a byte of no meaning. */
static bool is_old_stata(Bytes bytes)
{
    const char *data = bytes.data;
    return bytes.length > 4 && data[0] >= 104 && data[0] <= 115 && (data[1] == 1 || data[1] == 2) &&
           data[2] == 1;
}

static const char *unsupported_form(Bytes bytes)
{
    if (HAS_SIGNATURE(bytes, 0, "\xD0\xCF\x11\xE0"))
        return "this is an old .xls workbook, or one with a password; save it as .xlsx or CSV";
    if (HAS_SIGNATURE(bytes, 0, "\x1F\x8B") || HAS_SIGNATURE(bytes, 0,
                                                             "\xFD"
                                                             "7zXZ"))
        return "this file is compressed; unpack it or, if it is R's .rds or .RData, write it with dump() or "
               "write.csv()";
    if (HAS_SIGNATURE(bytes, 0, "CDOo"))
        return "this is a BUGS .odc document; save its data as plain text";
    return NULL;
}

static const char *skip_comments(const char *text)
{
    for (;;) {
        text += strspn(text, " \t\n");
        if (*text != '#')
            return text;
        text += strcspn(text, "\n");
    }
}

static Dataset *read_text(const Reading *reading, Bytes text)
{
    static const struct {
        const char *opening;
        Dataset *(*read)(const Reading *reading, Bytes text);
    } forms[] = {
        {"^(\\{|\\[\\s*[][{\"\\d])", read_json},
        {"^(list|structure|data\\.frame)\\s*\\(", read_r_data},
        {"^" R_NAME "\\s*(<-|=\\s*([\\w.]+\\(|-?[\\d.][-+\\w.]*[ \\t]*([:;#\\n]|$)))", read_r_data},
        {"^[A-Za-z][\\w.]*[ \\t]*\\[[ \\t]*(,[\\d, \\t]*)?](\\s|$)", read_rectangular},
    };
    g_autofree char *opening = g_strndup(skip_comments(text.data), OPENING_BYTES);
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
        if (g_regex_match_simple(forms[i].opening, opening, G_REGEX_RAW, 0))
            return forms[i].read(reading, text);
    return read_delimited(reading, text);
}

/* May replace the bytes with their text. */
static Dataset *read_any(const Reading *reading, Bytes *bytes)
{
    if (HAS_SIGNATURE(*bytes, 0, "PK\x03\x04"))
        return read_workbook(reading, *bytes);
    if (HAS_SIGNATURE(*bytes, 0, "$FL2") || HAS_SIGNATURE(*bytes, 0, "$FL3"))
        return read_package_file(reading, *bytes, PACKAGE_SPSS);
    if (HAS_SIGNATURE(*bytes, 0, "<stata_dta>") || is_old_stata(*bytes))
        return read_package_file(reading, *bytes, PACKAGE_STATA);
    if (HAS_SIGNATURE(*bytes, SAS_SIGNATURE_AT, "\xC2\xEA\x81\x60\xB3\x14\x11\xCF"))
        return read_package_file(reading, *bytes, PACKAGE_SAS);
    const char *refusal = unsupported_form(*bytes);
    if (refusal) {
        diag_file_error(reading->diags, reading->name, 0, "%s", refusal);
        return NULL;
    }
    *bytes = file_decode(*bytes, reading->name, reading->diags);
    return bytes->data ? read_text(reading, *bytes) : NULL;
}

static const Dataset *read_copy(Reading reading, const char *data, size_t length)
{
    Bytes bytes = {memcpy(g_malloc0(length + 1), data, length), length};
    reading.scratch = arena_new();
    reading.name = arena_printf(reading.arena, "%s", reading.name);
    g_autofree char *origin = g_compute_checksum_for_data(G_CHECKSUM_MD5, (guchar *)bytes.data, bytes.length);
    Dataset *dataset = read_any(&reading, &bytes);
    if (dataset)
        dataset->origin = arena_printf(reading.arena, "%s", origin);
    arena_free(reading.scratch);
    g_free(bytes.data);
    return dataset;
}

const Dataset *data_read_bytes(Arena *arena, const char *name, const char *bytes, size_t length,
                               Dialect dialect, Diags *diags)
{
    return read_copy((Reading){arena, NULL, name, dialect, diags, .format_1 = false}, bytes, length);
}

const Dataset *data_read_format_1(Arena *arena, const char *name, const char *bytes, size_t length,
                                  Dialect dialect, Diags *diags)
{
    return read_copy((Reading){arena, NULL, name, dialect, diags, .format_1 = true}, bytes, length);
}
