#include "report/plot/svg.h"

#include "report/plot/markup.h"
#include "report/plot/scale.h"

enum {
    FONT = MARKUP_FONT_SIZE,
    TICK = 4,
    SWATCH = 30,
    KEY_HEIGHT = 20,
    ROW_HEIGHT = 20,
    FOOT = 40,
    ROW_GAP = 6
};

typedef struct {
    double width, height;
} Size;

/* The plotting area of a panel. */
typedef struct {
    double left, top, width, height;
    Scale x, y;
} Area;

static Size panel_size(const Figure *figure, const Panel *panel)
{
    Size size = figure->size == PANELS_SMALL ? (Size){262, 196} : (Size){400, 290};
    if (panel->rows)
        size.height = FOOT + 24 + (ROW_HEIGHT + 6.0 * panel->row_room) * (double)panel->row_count;
    return size;
}

/* Renderers misdraw lines to points that are very far away. */
static double near(double share)
{
    return CLAMP(share, -50, 50);
}

static double across(const Area *area, double x)
{
    return near(scale_share(&area->x, x)) * area->width;
}

static double down(const Area *area, double y)
{
    return (1 - near(scale_share(&area->y, y))) * area->height;
}

static void append_point(GString *out, char command, double x, double y)
{
    g_string_append_printf(out, "%c%g %g", command, round(x * 10) / 10, round(y * 10) / 10);
}

static void append_symbol(GString *out, const Pen *pen, double x, double y)
{
    double r = pen->width * 1.6;
    append_point(out, 'M', x, y);
    switch (pen->shape) {
    case 0: g_string_append(out, "h0"); break;
    case 1: g_string_append_printf(out, "m%g %gh%gv%gh%gz", -r, -r, 2 * r, 2 * r, -2 * r); break;
    case 2: g_string_append_printf(out, "m0 %gl%g %gh%gz", -1.4 * r, 1.3 * r, 2.3 * r, -2.6 * r); break;
    default:
        g_string_append_printf(out, "m0 %gl%g %g %g %g %g %gz", -1.4 * r, 1.4 * r, 1.4 * r, -1.4 * r, 1.4 * r,
                               -1.4 * r, -1.4 * r);
    }
}

static void open_path(GString *out, MarkKind kind, const Pen *pen)
{
    if (kind == MARK_BAND || (kind == MARK_POINTS && pen->shape > 0)) {
        g_string_append_printf(out, "<path fill=\"%s\" fill-opacity=\"%g\" d=\"", pen->colour,
                               kind == MARK_BAND ? 0.22 * pen->opacity : pen->opacity);
        return;
    }
    g_string_append_printf(out,
                           "<path fill=\"none\" stroke=\"%s\" stroke-width=\"%g\" stroke-opacity=\"%g\" ",
                           pen->colour, pen->width * (kind == MARK_POINTS ? 3.5 : 1), pen->opacity);
    if (kind != MARK_POINTS && pen->dash)
        g_string_append_printf(out, "stroke-dasharray=\"%s\" ", pen->dash);
    g_string_append(out,
                    kind == MARK_POINTS ? "stroke-linecap=\"round\" d=\"" : "stroke-linejoin=\"round\" d=\"");
}

static bool is_drawn(const Mark *mark, size_t k)
{
    return (!mark->x || isfinite(mark->x[k])) && (!mark->y || isfinite(mark->y[k])) &&
           (!mark->top || isfinite(mark->top[k]));
}

static void write_mark(GString *out, const Area *area, const Mark *mark)
{
    open_path(out, mark->kind, &mark->pen);
    bool begun = false;
    for (size_t k = 0; k < mark->count; k++) {
        if (!is_drawn(mark, k))
            continue;
        double x = mark->x ? across(area, mark->x[k]) : 0, y = mark->y ? down(area, mark->y[k]) : 0;
        bool joined =
            mark->kind == MARK_BAND ? begun : mark->kind == MARK_LINE && k > 0 && is_drawn(mark, k - 1);
        if (mark->kind == MARK_POINTS)
            append_symbol(out, &mark->pen, x, y);
        else
            append_point(out, joined ? ' ' : 'M', x, y);
        if (mark->kind == MARK_VERTICAL || mark->kind == MARK_HORIZONTAL)
            g_string_append_printf(out, mark->x ? "v%g" : "h%g", mark->x ? area->height : area->width);
        begun = true;
    }
    for (size_t k = mark->count; mark->kind == MARK_BAND && k-- > 0;)
        if (is_drawn(mark, k))
            append_point(out, ' ', across(area, mark->x[k]), down(area, mark->top[k]));
    g_string_append(out, "\"/>\n");
}

static void write_text(GString *out, double x, double y, const char *attributes, const char *text)
{
    g_string_append_printf(out, "<text x=\"%.0f\" y=\"%.0f\"%s>", x, y, attributes);
    markup_text(out, "", text, "</text>");
}

static Area lay_out(const Panel *panel, Size size)
{
    Area area = {.top = panel->title ? 24 : 10};
    area.height = size.height - area.top - FOOT;
    area.y = scale_new(&panel->y, area.height, false);
    if (panel->rows) {
        area.y = (Scale){.low = 0.4 - (double)panel->row_count, .high = 0.6};
        for (size_t k = 0; k < panel->row_count; k++)
            area.y.widest = fmin(fmax(area.y.widest, markup_width(panel->rows[k], FONT)), size.width * 0.45);
    }
    area.left = ceil(fmax(area.y.widest, 24)) + TICK + (panel->y.label ? 24 : 8);
    area.width = size.width - area.left - 14;
    area.x = scale_new(&panel->x, area.width, true);
    return area;
}

static void write_ticks(GString *out, Arena *arena, const Panel *panel, const Area *area, Size size)
{
    double bottom = area->top + area->height;
    g_autoptr(GString) lines = g_string_new(NULL);
    g_string_append(out, "<g text-anchor=\"middle\">");
    for (size_t k = 0; k < area->x.tick_count; k++) {
        double x = area->left + across(area, area->x.ticks[k]);
        append_point(lines, 'M', x, bottom);
        g_string_append_printf(lines, "v%d", TICK);
        if (x + markup_width(area->x.labels[k], FONT) / 2 <= size.width)
            write_text(out, x, bottom + TICK + FONT, "", area->x.labels[k]);
    }
    g_string_append(out, "</g><g text-anchor=\"end\">");
    for (size_t k = 0; k < (panel->rows ? panel->row_count : area->y.tick_count); k++) {
        double y = area->top + down(area, panel->rows ? -(double)k : area->y.ticks[k]);
        append_point(lines, 'M', area->left, y);
        g_string_append_printf(lines, "h%d", -TICK);
        write_text(out, area->left - TICK - 2, y + 4, "",
                   panel->rows ? markup_fit(arena, panel->rows[k], FONT, area->y.widest) : area->y.labels[k]);
    }
    g_string_append_printf(out, "</g><path fill=\"none\" stroke=\"#333\" d=\"M%g %gv%gh%g%s\"/>\n",
                           area->left, area->top, area->height, area->width, lines->str);
}

static void write_panel(GString *out, const Figure *figure, const Panel *panel)
{
    Arena *arena = figure->arena;
    Size size = panel_size(figure, panel);
    Area area = lay_out(panel, size);
    /* An inner drawing clips what it holds. */
    g_string_append_printf(out, "<svg x=\"%g\" y=\"%g\" width=\"%g\" height=\"%g\">\n", area.left, area.top,
                           area.width, area.height);
    for (guint k = 0; k < panel->marks->len; k++)
        write_mark(out, &area, &g_array_index(panel->marks, Mark, k));
    g_string_append(out, "</svg>");
    write_ticks(out, arena, panel, &area, size);
    double middle = area.left + area.width / 2, room = area.width + 24;
    if (panel->title)
        write_text(out, middle, FONT + 3, " text-anchor=\"middle\" font-weight=\"bold\"",
                   markup_fit(arena, panel->title, FONT * 1.07, room));
    write_text(out, middle, size.height - 7, " text-anchor=\"middle\"",
               markup_fit(arena, panel->x.label, FONT, room));
    if (panel->y.label)
        write_text(out, -(area.top + area.height / 2), FONT + 1,
                   " text-anchor=\"middle\" transform=\"rotate(-90)\"",
                   markup_fit(arena, panel->y.label, FONT, area.height + 2 * area.top - 4));
}

static void write_swatch(GString *out, const Key *key, double x, double y)
{
    open_path(out, key->kind, &key->pen);
    if (key->kind == MARK_POINTS)
        append_symbol(out, &key->pen, x + SWATCH / 2.0, y);
    else if (key->kind == MARK_BAND)
        g_string_append_printf(out, "M%g %gh%dv12h%dz", x, y - 6, SWATCH, -SWATCH);
    else if (key->kind == MARK_VERTICAL)
        g_string_append_printf(out, "M%g %gv16", x + SWATCH / 2.0, y - 8);
    else
        g_string_append_printf(out, "M%g %gh%d", x, y, SWATCH);
    g_string_append(out, "\"/>");
}

/* Returns its height. */
static double write_keys(GString *out, const Figure *figure, double width)
{
    const double indent = 16;
    double x = indent, y = KEY_HEIGHT / 2.0 + 4;
    for (guint k = 0; k < figure->keys->len; k++) {
        const Key *key = &g_array_index(figure->keys, Key, k);
        const char *label = markup_fit(figure->arena, key->label, FONT, width - SWATCH - 2 * indent);
        double room = SWATCH + 6 + markup_width(label, FONT);
        if (x > indent && x + room > width) {
            x = indent;
            y += KEY_HEIGHT;
        }
        write_swatch(out, key, x, y);
        write_text(out, x + SWATCH + 6, y + 4, "", label);
        x += room + indent;
    }
    return figure->keys->len ? y + KEY_HEIGHT / 2.0 + 2 : 0;
}

void svg_write_figure(const Figure *figure, GString *out)
{
    size_t count = figure->panels->len, columns = CLAMP(count, 1, figure->size == PANELS_SMALL ? 4 : 2);
    Size cell = {0};
    for (size_t k = 0; k < count; k++) {
        Size size = panel_size(figure, figure->panels->pdata[k]);
        cell = (Size){size.width, fmax(cell.height, size.height + ROW_GAP)};
    }
    size_t rows = (count + columns - 1) / columns;
    g_autoptr(GString) keys = g_string_new(NULL);
    double width = (double)columns * cell.width, top = write_keys(keys, figure, width);
    markup_open_svg(out, width, top + (double)rows * cell.height, figure->caption, true);
    g_string_append(out, keys->str);
    for (size_t k = 0; k < count; k++) {
        size_t row = k / columns, column = k % columns;
        g_string_append_printf(out, "<g transform=\"translate(%g %g)\">", (double)column * cell.width,
                               top + (double)row * cell.height);
        write_panel(out, figure, figure->panels->pdata[k]);
        g_string_append(out, "</g>\n");
    }
    g_string_append(out, "</svg>\n");
}

void svg_write_flowing(const Figure *figure, GString *out)
{
    g_string_append(out, "<div class=\"key\">");
    for (guint k = 0; k < figure->keys->len; k++) {
        const Key *key = &g_array_index(figure->keys, Key, k);
        g_string_append_printf(out, "<span><svg width=\"%d\" height=\"16\" aria-hidden=\"true\">", SWATCH);
        write_swatch(out, key, 0, 8);
        markup_text(out, "</svg>", key->label, "</span>");
    }
    g_string_append_printf(out, "</div><div class=\"panels %s\">\n",
                           figure->size == PANELS_SMALL ? "small" : "large");
    for (guint k = 0; k < figure->panels->len; k++) {
        const Panel *panel = figure->panels->pdata[k];
        Size size = panel_size(figure, panel);
        markup_open_svg(out, size.width, size.height, panel->title ? panel->title : panel->x.label, false);
        write_panel(out, figure, panel);
        g_string_append(out, "</svg>\n");
    }
    g_string_append(out, "</div>");
}
