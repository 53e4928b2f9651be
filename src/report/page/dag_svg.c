#include "report/page/dag_svg.h"

#include "report/page/dag_layout.h"
#include "report/plot/markup.h"

#include <math.h>

enum { SAMPLES = 200, BENDS = 25, BEND_STEP = 22, HEAD = 8 };

typedef struct {
    double x, y;
} Point;

/* A quadratic Bézier curve. */
typedef struct {
    Point from, control, to;
} Curve;

static Point centre(const DagItem *item)
{
    return (Point){item->x + item->width / 2, item->y + item->height / 2};
}

static Point between(Point a, Point b, double share)
{
    return (Point){a.x + share * (b.x - a.x), a.y + share * (b.y - a.y)};
}

static Point blossom(Curve curve, double s, double t)
{
    return between(between(curve.from, curve.control, s), between(curve.control, curve.to, s), t);
}

static bool covers(const DagItem *node, Point point, double margin)
{
    double x = (point.x - centre(node).x) / (node->width / 2 + margin);
    double y = (point.y - centre(node).y) / (node->height / 2 + margin);
    return node->kind == DAG_DATA ? fmax(fabs(x), fabs(y)) < 1 : x * x + y * y < 1;
}

static unsigned collisions(const Dag *dag, const DagArrow *arrow, Curve curve)
{
    unsigned count = 0;
    for (int k = 0; k < SAMPLES; k += 5) {
        Point point = blossom(curve, (double)k / SAMPLES, (double)k / SAMPLES);
        count += point.x < 2 || point.x > dag->page.width - 2;
        for (guint n = 0; n < dag->nodes->len; n++) {
            const DagItem *node = dag->nodes->pdata[n];
            count += node != arrow->from && node != arrow->to && covers(node, point, 5);
        }
    }
    return count;
}

/* The straightest curve that misses the other nodes, or else the one that hits least. */
static Curve route(const Dag *dag, const DagArrow *arrow)
{
    Point from = centre(arrow->from), to = centre(arrow->to), middle = between(from, to, 0.5);
    double length = hypot(to.x - from.x, to.y - from.y);
    Curve best = {from, middle, to};
    unsigned fewest = collisions(dag, arrow, best);
    for (int k = 2; fewest > 0 && k < BENDS; k++) {
        int steps = k % 2 ? k / 2 : -k / 2;
        double bend = steps * BEND_STEP / length;
        Curve curve = {from, {middle.x + bend * (to.y - from.y), middle.y - bend * (to.x - from.x)}, to};
        unsigned count = collisions(dag, arrow, curve);
        best = count < fewest ? curve : best;
        fewest = MIN(fewest, count);
    }
    return best;
}

static Curve trimmed(Curve curve, const DagArrow *arrow)
{
    double start = 0, end = 1;
    while (start < 1 && covers(arrow->from, blossom(curve, start, start), 0))
        start += 0.2 / SAMPLES;
    while (end > start && covers(arrow->to, blossom(curve, end, end), 1))
        end -= 0.2 / SAMPLES;
    return (Curve){blossom(curve, start, start), blossom(curve, start, end), blossom(curve, end, end)};
}

static void write_arrow(const Dag *dag, const DagArrow *arrow, GString *out)
{
    Point top = {centre(arrow->to).x, arrow->to->y};
    Curve curve = arrow->from == arrow->to
                      ? (Curve){{top.x - 12, top.y + 1}, {top.x, top.y - 36}, {top.x + 12, top.y + 1}}
                      : trimmed(route(dag, arrow), arrow);
    double angle = atan2(curve.to.y - curve.control.y, curve.to.x - curve.control.x);
    g_string_append_printf(out, "<path fill=\"none\" stroke=\"#333\" d=\"M%.1f %.1fQ%.1f %.1f %.1f %.1f\"/>",
                           curve.from.x, curve.from.y, curve.control.x, curve.control.y, curve.to.x,
                           curve.to.y);
    g_string_append_printf(out, "<path fill=\"#333\" d=\"M%.1f %.1f", curve.to.x, curve.to.y);
    for (int side = -1; side <= 1; side += 2)
        g_string_append_printf(out, " %.1f %.1f", curve.to.x - HEAD * cos(angle + 0.4 * side),
                               curve.to.y - HEAD * sin(angle + 0.4 * side));
    g_string_append(out, "z\"/>\n");
}

static void write_label(const Dag *dag, Point at, int size, const char *attributes, const char *text,
                        GString *out)
{
    g_string_append_printf(out, "<text x=\"%.0f\" y=\"%.0f\" font-size=\"%d\" %s>", at.x, at.y, size,
                           attributes);
    markup_text(out, "", markup_fit(dag->arena, text, size, DAG_WIDEST_TEXT), "</text>\n");
}

static void write_box(const DagItem *item, const char *attributes, GString *out)
{
    g_string_append_printf(out, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" %s/>", item->x,
                           item->y, item->width, item->height, attributes);
}

static void write_node(const Dag *dag, const DagItem *node, GString *out)
{
    Point at = centre(node);
    if (node->kind == DAG_DATA)
        write_box(node, "fill=\"#d9d9d9\" stroke=\"#222\"", out);
    else
        g_string_append_printf(
            out, "<ellipse cx=\"%.1f\" cy=\"%.1f\" rx=\"%.1f\" ry=\"%.1f\" fill=\"%s\" stroke=\"#222\"%s/>",
            at.x, at.y, node->width / 2, node->height / 2, node->kind == DAG_OBSERVED ? "#d9d9d9" : "#fff",
            node->kind == DAG_FORMULA ? " stroke-dasharray=\"5 3\"" : "");
    size_t notes = 0;
    while (notes < DAG_MOST_UPDATERS && node->updaters[notes])
        notes++;
    at.y += 4 - (double)notes * DAG_LINE / 2;
    write_label(dag, at, DAG_LABEL_SIZE, "text-anchor=\"middle\"", node->label, out);
    for (size_t k = 0; k < notes; k++)
        write_label(dag, (Point){at.x, at.y + (double)(k + 1) * DAG_LINE}, DAG_NOTE_SIZE,
                    "text-anchor=\"middle\" fill=\"#004488\" font-style=\"italic\"", node->updaters[k], out);
}

/* Where in a plate's foot its label is crossed by fewest arrows. */
static Point label_place(const Dag *dag, const DagItem *plate)
{
    DagItem label = {.kind = DAG_DATA,
                     .width = fmin(markup_width(plate->label, DAG_NOTE_SIZE), DAG_WIDEST_TEXT),
                     .y = plate->y + plate->height - 15,
                     .height = 11};
    const int places = 12;
    unsigned hits[13] = {0}, best = 0;
    double right = plate->x + plate->width - 6 - label.width, step = (right - plate->x - 6) / places;
    for (guint a = 0; a < dag->arrows->len; a++) {
        const DagArrow *arrow = &g_array_index(dag->arrows, DagArrow, a);
        if (arrow->from->top > plate->bottom || arrow->to->top <= plate->bottom)
            continue;
        Curve curve = route(dag, arrow);
        for (int p = 0; p <= places; p++) {
            label.x = right - p * step;
            for (int k = 0; k < SAMPLES; k++)
                hits[p] += covers(&label, blossom(curve, (double)k / SAMPLES, (double)k / SAMPLES), 2);
        }
    }
    for (int p = 0; p <= places; p++)
        best = hits[p] < hits[best] ? (unsigned)p : best;
    return (Point){right - best * step + label.width / 2, label.y + 9};
}

static void write_plates(const Dag *dag, const DagItem *outer, GString *boxes, GString *labels)
{
    for (guint k = 0; k < outer->members->len; k++) {
        const DagItem *plate = outer->members->pdata[k];
        if (plate->kind != DAG_PLATE)
            continue;
        write_box(plate, "rx=\"6\" fill=\"none\" stroke=\"#888\"", boxes);
        write_label(
            dag, label_place(dag, plate), DAG_NOTE_SIZE,
            "text-anchor=\"middle\" fill=\"#444\" stroke=\"#fff\" stroke-width=\"4\" paint-order=\"stroke\"",
            plate->label, labels);
        write_plates(dag, plate, boxes, labels);
    }
}

void dag_write_svg(Dag *dag, GString *out)
{
    dag_lay_out(dag);
    markup_open_svg(out, dag->page.width, dag->page.y + dag->page.height, DAG_CAPTION, true);
    g_autoptr(GString) labels = g_string_new(NULL);
    write_plates(dag, &dag->page, out, labels);
    for (guint k = 0; k < dag->arrows->len; k++)
        write_arrow(dag, &g_array_index(dag->arrows, DagArrow, k), out);
    g_string_append(out, labels->str);
    for (guint k = 0; k < dag->nodes->len; k++)
        write_node(dag, dag->nodes->pdata[k], out);
    g_string_append(out, "</svg>\n");
}
