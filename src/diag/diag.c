#include "diag/diag.h"

#include <string.h>

/* Only what will be shown is formatted, so the text is scanned for a line a bounded number of times. */
enum { MAX_ERRORS_SHOWN = 12, MAX_WARNINGS_SHOWN = 8, MAX_NOTES_SHOWN = 10 };
enum { WINDOW_CHARACTERS = 110, WINDOW_LEAD = 40, TAB_WIDTH = 4 };

struct Diag {
    GString *text; /* NULL if it is not to be shown */
    char *message;
    Span span; /* only compared: its source may be gone */
    unsigned note_count;
};

typedef struct {
    const char *word;
    size_t room, shown, hidden;
} Severity;

struct Diags {
    GPtrArray *waiting;
    Severity errors, warnings, remarks;
    size_t error_count;
    Diag unshown;
};

static void diag_free(void *pointer)
{
    Diag *diag = pointer;
    g_string_free(diag->text, TRUE);
    g_free(diag->message);
    g_free(diag);
}

Diags *diags_new(void)
{
    Diags *diags = g_new0(Diags, 1);
    diags->waiting = g_ptr_array_new_with_free_func(diag_free);
    diags->errors = (Severity){.word = "error", .room = MAX_ERRORS_SHOWN};
    diags->warnings = (Severity){.word = "warning", .room = MAX_WARNINGS_SHOWN};
    diags->remarks = (Severity){.word = "note", .room = MAX_NOTES_SHOWN};
    return diags;
}

Diags *diags_new_in(Arena *arena)
{
    return arena_adopt(arena, diags_new(), (GDestroyNotify)diags_free);
}

void diags_free(Diags *diags)
{
    if (!diags)
        return;
    g_ptr_array_unref(diags->waiting);
    g_free(diags);
}

/* Users' text must not drive the terminal. Returns the columns that the character takes. */
static int append_character(GString *out, gunichar character)
{
    if (character == '\t') {
        g_string_append_printf(out, "%*s", TAB_WIDTH, "");
        return TAB_WIDTH;
    }
    g_string_append_unichar(out, g_unichar_iscntrl(character) && character != '\n' ? '?' : character);
    return g_unichar_iswide(character) ? 2 : !g_unichar_iszerowidth(character);
}

static void append_printable(GString *out, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    for (const char *at = valid; *at; at = g_utf8_next_char(at))
        append_character(out, g_utf8_get_char(at));
}

/* Shows the line from `from` on, as far as fits, and underlines [begin, end). */
static void append_excerpt(GString *out, uint32_t line, const char *from, bool cut, const char *begin,
                           const char *end)
{
    size_t start = out->len;
    g_string_append_printf(out, "%5u ", line);
    int gutter = (int)(out->len - start);
    g_string_append(out, cut ? "| ..." : "| ");
    int indent = cut ? 3 : 0;
    int underlined = 0;
    const char *at = from;
    for (int shown = 0; *at && *at != '\n' && shown < WINDOW_CHARACTERS; at = g_utf8_next_char(at), shown++) {
        int width = append_character(out, g_utf8_get_char(at));
        if (at < begin)
            indent += width;
        else if (at < end)
            underlined += width;
    }
    g_string_append_printf(out, "%s\n%*s| %*s^", *at && *at != '\n' ? "..." : "", gutter, "", indent, "");
    for (int i = 1; i < underlined; i++)
        g_string_append_c(out, '~');
    g_string_append_c(out, '\n');
}

static void append_message(GString *out, const char *word, const char *message)
{
    g_string_append_printf(out, ": %s: ", word);
    append_printable(out, message);
    g_string_append_c(out, '\n');
}

static void append_entry(GString *out, Span span, const char *word, const char *message)
{
    const Source *source = span.source;
    append_printable(out, source ? source->name : "bcpc");
    uint32_t line = span_line(span);
    if (line > 0)
        g_string_append_printf(out, ":%u", line);
    if (!source || source->length == 0) {
        append_message(out, word, message);
        return;
    }
    const char *begin = source->text + MIN(span.begin, source->length);
    const char *line_start = begin;
    while (line_start > source->text && line_start[-1] != '\n')
        line_start--;
    glong column = g_utf8_strlen(line_start, begin - line_start);
    g_string_append_printf(out, ":%ld", column + 1);
    append_message(out, word, message);
    bool cut = column > WINDOW_CHARACTERS - WINDOW_LEAD / 2;
    const char *from = cut ? g_utf8_offset_to_pointer(begin, -WINDOW_LEAD) : line_start;
    append_excerpt(out, line, from, cut, begin, source->text + MIN(span.end, source->length));
}

static bool is_repeat(const Diags *diags, Span span, const char *message)
{
    for (guint i = 0; i < diags->waiting->len; i++) {
        const Diag *earlier = diags->waiting->pdata[i];
        if (span.source == earlier->span.source && span.begin == earlier->span.begin &&
            strcmp(message, earlier->message) == 0)
            return true;
    }
    return false;
}

static Diag *add(Diags *diags, Severity *severity, Span span, char *text)
{
    g_autofree char *message = text;
    /* The source of a bare line is short-lived, so its address tells nothing. */
    bool comparable = !span.source || span.source->length > 0;
    if (comparable && is_repeat(diags, span, message))
        return &diags->unshown;
    if (severity->shown == severity->room) {
        severity->hidden++;
        return &diags->unshown;
    }
    severity->shown++;
    Diag *diag = g_new(Diag, 1);
    *diag = (Diag){.text = g_string_new(NULL), .message = g_steal_pointer(&message), .span = span};
    append_entry(diag->text, span, severity->word, diag->message);
    g_ptr_array_add(diags->waiting, diag);
    return diag;
}

Diag *diag_take_error(Diags *diags, Span span, char *message)
{
    diags->error_count++;
    return add(diags, &diags->errors, span, message);
}

Diag *diag_error(Diags *diags, Span span, const char *format, ...)
{
    return diag_take_error(diags, span, FORMATTED(format));
}

Diag *diag_file_error(Diags *diags, const char *name, uint32_t line, const char *format, ...)
{
    Arena *scratch = arena_new();
    Diag *diag = diag_take_error(diags, span_of_line(scratch, name, line), FORMATTED(format));
    arena_free(scratch);
    return diag;
}

Diag *diag_warning(Diags *diags, Span span, const char *format, ...)
{
    return add(diags, &diags->warnings, span, FORMATTED(format));
}

Diag *diag_remark(Diags *diags, Span span, const char *format, ...)
{
    return add(diags, &diags->remarks, span, FORMATTED(format));
}

void diag_note(Diag *diag, Span span, const char *format, ...)
{
    if (!diag->text || diag->note_count > MAX_NOTES_SHOWN)
        return;
    if (diag->note_count++ == MAX_NOTES_SHOWN) {
        g_string_append(diag->text, "note: further notes are not shown\n");
        return;
    }
    g_autofree char *message = FORMATTED(format);
    if (span.source) {
        append_entry(diag->text, span, "note", message);
    } else {
        g_string_append(diag->text, "note: ");
        append_printable(diag->text, message);
        g_string_append_c(diag->text, '\n');
    }
}

void diag_suggest(Diag *diag, const char *meant)
{
    if (meant)
        diag_note(diag, SPAN_NONE, "did you mean %s?", meant);
}

size_t diags_error_count(const Diags *diags)
{
    return diags->error_count;
}

static void take_hidden_count(Severity *severity, GString *out)
{
    if (severity->hidden > 0)
        g_string_append_printf(out, "bcpc: %zu more %s%s not shown\n", severity->hidden, severity->word,
                               severity->hidden == 1 ? " is" : "s are");
    severity->shown = severity->hidden = 0;
}

char *diags_take_text(Diags *diags)
{
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < diags->waiting->len; i++)
        g_string_append(out, ((const Diag *)diags->waiting->pdata[i])->text->str);
    g_ptr_array_set_size(diags->waiting, 0);
    take_hidden_count(&diags->errors, out);
    take_hidden_count(&diags->warnings, out);
    take_hidden_count(&diags->remarks, out);
    return g_string_free(out, FALSE);
}

void diags_print(Diags *diags, FILE *out)
{
    g_autofree char *text = diags_take_text(diags);
    fputs(text, out);
}
