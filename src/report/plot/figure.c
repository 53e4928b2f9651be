#include "report/plot/figure.h"

const Pen pen_data = {.colour = "#222", .width = 1.5, .opacity = 1};
const Pen pen_faint = {.colour = "#777", .width = 0.7, .opacity = 0.45};
const Pen pen_guide = {.colour = "#555", .dash = "2 3", .width = 1, .opacity = 1};

/* The colours are Okabe and Ito's. */
Pen pen_series(size_t number)
{
    static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#000",
                                          "#cc79a7", "#e69f00", "#56b4e9"};
    static const char *const dashes[] = {NULL, "7 4", "2 3", "9 3 2 3", "13 4"};
    return (Pen){colours[number % G_N_ELEMENTS(colours)], dashes[number % G_N_ELEMENTS(dashes)], 2, 1,
                 number % 4};
}

/* The first three are Paul Tol's high-contrast colours. */
Pen pen_chain(size_t number)
{
    static const char *const colours[] = {"#004488", "#ddaa33", "#bb5566", "#000", "#6699cc", "#997700"};
    return (Pen){.colour = colours[number % G_N_ELEMENTS(colours)], .width = 1, .opacity = 0.85};
}

void extent_add(Extent *extent, const double *values, size_t count)
{
    for (size_t k = 0; values && k < count; k++)
        if (isfinite(values[k]))
            *extent = (Extent){fmin(extent->low, values[k]), fmax(extent->high, values[k])};
}

Figure *figure_new(Arena *arena, const char *name, PanelSize size)
{
    Figure figure = {arena, name, name, size, arena_pointers(arena), arena_list(arena, sizeof(Key))};
    return arena_copy(arena, &figure, 1, sizeof figure);
}

Panel *figure_add_panel(Figure *figure, const char *title, const char *x_label, const char *y_label)
{
    Panel *panel = ARENA_NEW(figure->arena, Panel, 1);
    *panel = (Panel){.title = title,
                     .x = {.label = x_label, .extent = EXTENT_EMPTY},
                     .y = {.label = y_label, .extent = EXTENT_EMPTY},
                     .marks = arena_list(figure->arena, sizeof(Mark))};
    g_ptr_array_add(figure->panels, panel);
    return panel;
}

void figure_add_key(Figure *figure, const char *label, MarkKind kind, Pen pen)
{
    Key key = {label, kind, pen};
    g_array_append_val(figure->keys, key);
}

void panel_add(Panel *panel, Mark mark)
{
    g_array_append_val(panel->marks, mark);
    if (mark.clipped)
        return;
    extent_add(&panel->x.extent, mark.x, mark.count);
    extent_add(&panel->y.extent, mark.y, mark.count);
    extent_add(&panel->y.extent, mark.top, mark.count);
}

void panel_add_rule(Figure *figure, Panel *panel, MarkKind kind, Pen pen, double value)
{
    Mark mark = {.kind = kind, .pen = pen, .count = 1};
    *(kind == MARK_VERTICAL ? &mark.x : &mark.y) = arena_copy(figure->arena, &value, 1, sizeof value);
    panel_add(panel, mark);
}

void panel_add_interval(Figure *figure, Panel *panel, Pen pen, double row, double low, double middle,
                        double high)
{
    const double *x = arena_copy(figure->arena, (double[]){low, high, middle}, 3, sizeof(double));
    const double *y = arena_copy(figure->arena, (double[]){-row, -row}, 2, sizeof(double));
    pen.dash = NULL;
    panel_add(panel, (Mark){.kind = MARK_LINE, .pen = pen, .x = x, .y = y, .count = 2});
    panel_add(panel, (Mark){.kind = MARK_POINTS, .pen = pen, .x = x + 2, .y = y, .count = 1});
}
