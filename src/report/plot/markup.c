#include "report/plot/markup.h"

#include <string.h>

/* XML has no way to write most control characters. */
static void append_escaped(GString *out, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    for (char *c = valid; *c; c++)
        if (g_ascii_iscntrl(*c) && *c != '\n' && *c != '\t')
            *c = ' ';
    g_autofree char *escaped = g_markup_escape_text(valid, -1);
    g_string_append(out, escaped);
}

void markup_text(GString *out, const char *before, const char *text, const char *after)
{
    g_string_append(out, before);
    append_escaped(out, text);
    g_string_append(out, after);
}

static double letter_width(gunichar letter)
{
    if (g_unichar_iswide(letter) || (letter < 128 && strchr("mwMW@%", (int)letter)))
        return 0.95;
    if (letter < 128 && strchr(" iljtfr.,:;'[]()|!", (int)letter))
        return 0.35;
    return g_unichar_isupper(letter) ? 0.74 : 0.6;
}

double markup_width(const char *text, double font_size)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    double width = 0;
    for (const char *c = valid; *c; c = g_utf8_next_char(c))
        width += letter_width(g_utf8_get_char(c));
    return width * font_size;
}

const char *markup_fit(Arena *arena, const char *text, double font_size, double room)
{
    if (markup_width(text, font_size) <= room)
        return text;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    const char *head = valid, *tail = valid + strlen(valid);
    for (double left = room / font_size - 1; head < tail;) {
        const char *last = g_utf8_prev_char(tail);
        left -= letter_width(g_utf8_get_char(head)) + letter_width(g_utf8_get_char(last));
        if (left < 0)
            break;
        head = g_utf8_next_char(head);
        tail = last;
    }
    return arena_printf(arena, "%.*s…%s", (int)(head - valid), valid, tail);
}

void markup_open_svg(GString *out, double width, double height, const char *title, bool alone)
{
    g_string_append_printf(out,
                           "<svg %s width=\"%.0f\" height=\"%.0f\" viewBox=\"0 0 %.0f %.0f\" "
                           "font-family=\"Helvetica, Arial, sans-serif\" font-size=\"%d\">",
                           alone ? "xmlns=\"http://www.w3.org/2000/svg\"" : "role=\"img\"", width, height,
                           width, height, MARKUP_FONT_SIZE);
    markup_text(out, "<title>", title, "</title>\n");
    if (alone)
        g_string_append(out, "<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n");
}
