/* figure.h: plots as values: a figure is panels and a key, and a panel is marks on two axes.
 *
 * A figure lives in its arena, and borrows every array and text.
 *
 * This folder turns numbers into SVG. It knows nothing of models or runs. */
#pragma once

#include "runtime/base/arena.h"

#include <math.h>
#include <stdbool.h>

typedef struct {
    const char *colour;
    const char *dash; /* NULL for a solid line */
    double width, opacity;
    unsigned shape; /* of points: a dot, a square, a triangle, a diamond */
} Pen;

/* Series differ in dashes and shapes as well as in colours that the colour-blind can tell apart. */
Pen pen_series(size_t number);
/* Solid and thin, for traces: these colours differ in lightness. */
Pen pen_chain(size_t number);
extern const Pen pen_data, pen_faint, pen_guide;

typedef enum {
    MARK_LINE, /* a NaN lifts the pen */
    MARK_POINTS,
    MARK_BAND,       /* from y up to top */
    MARK_VERTICAL,   /* a rule at each x */
    MARK_HORIZONTAL, /* a rule at each y */
} MarkKind;

typedef struct {
    MarkKind kind;
    Pen pen;
    const double *x, *y, *top;
    size_t count;
    bool clipped; /* the axes do not grow to hold it */
} Mark;

/* It is empty while low > high. */
typedef struct {
    double low, high;
} Extent;

#define EXTENT_EMPTY ((Extent){INFINITY, -INFINITY})
void extent_add(Extent *extent, const double *values, size_t count); /* the finite ones; NULL adds none */

typedef struct {
    const char *label;
    Extent extent;
    bool whole; /* ticks fall on whole numbers */
} Axis;

typedef struct {
    const char *title; /* may be NULL */
    Axis x, y;
    const char *const *rows; /* if not NULL, y = -k is labelled rows[k] */
    size_t row_count;
    unsigned row_room; /* the intervals that a row must hold; 0 for one */
    GArray *marks;
} Panel;

typedef struct {
    const char *label;
    MarkKind kind;
    Pen pen;
} Key;

typedef enum { PANELS_SMALL, PANELS_LARGE } PanelSize;

typedef struct {
    Arena *arena;
    const char *name; /* for its file */
    const char *caption;
    PanelSize size;
    GPtrArray *panels;
    GArray *keys;
} Figure;

Figure *figure_new(Arena *arena, const char *name, PanelSize size);
Panel *figure_add_panel(Figure *figure, const char *title, const char *x_label, const char *y_label);
void figure_add_key(Figure *figure, const char *label, MarkKind kind, Pen pen);

void panel_add(Panel *panel, Mark mark);
/* A rule at one value. */
void panel_add_rule(Figure *figure, Panel *panel, MarkKind kind, Pen pen, double value);
/* On row k: a line between two ends, with a point on it. */
void panel_add_interval(Figure *figure, Panel *panel, Pen pen, double row, double low, double middle,
                        double high);
