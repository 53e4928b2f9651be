#include "report/plot/marks.h"

static json_t *numbers_of(const double *values, size_t count)
{
    json_t *list = values ? json_array() : NULL;
    for (size_t k = 0; values && k < count; k++)
        json_array_append_new(list, isfinite(values[k]) ? json_real(values[k]) : json_null());
    return list;
}

static json_t *text_of(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return json_string(valid);
}

static json_t *style_of(MarkKind kind, Pen pen)
{
    static const char *const kinds[] = {"line", "points", "band", "vertical", "horizontal"};
    return json_pack("{ss ss ss* sf sf si}", "kind", kinds[kind], "colour", pen.colour, "dash", pen.dash,
                     "width", pen.width, "opacity", pen.opacity, "shape", (int)pen.shape);
}

static json_t *axis_of(Axis axis)
{
    return json_pack("{so* so}", "label", text_of(axis.label), "range",
                     numbers_of((double[]){axis.extent.low, axis.extent.high}, 2));
}

static json_t *panel_of(const Panel *panel)
{
    json_t *marks = json_array(), *rows = panel->rows ? json_array() : NULL;
    for (guint k = 0; k < panel->marks->len; k++) {
        const Mark *mark = &g_array_index(panel->marks, Mark, k);
        json_array_append_new(marks, json_pack("{so so* so* so*}", "style", style_of(mark->kind, mark->pen),
                                               "x", numbers_of(mark->x, mark->count), "y",
                                               numbers_of(mark->y, mark->count), "top",
                                               numbers_of(mark->top, mark->count)));
    }
    for (size_t k = 0; rows && k < panel->row_count; k++)
        json_array_append_new(rows, text_of(panel->rows[k]));
    return json_pack("{so* so so so* so}", "title", text_of(panel->title), "x", axis_of(panel->x), "y",
                     axis_of(panel->y), "rows", rows, "marks", marks);
}

json_t *marks_of_figure(const Figure *figure, const char *name)
{
    json_t *panels = json_array(), *keys = json_array();
    for (guint k = 0; k < figure->panels->len; k++)
        json_array_append_new(panels, panel_of(figure->panels->pdata[k]));
    for (guint k = 0; k < figure->keys->len; k++) {
        const Key *key = &g_array_index(figure->keys, Key, k);
        json_array_append_new(
            keys, json_pack("{so so}", "label", text_of(key->label), "style", style_of(key->kind, key->pen)));
    }
    return json_pack("{ss so* so so}", "name", name, "caption", text_of(figure->caption), "keys", keys,
                     "panels", panels);
}
