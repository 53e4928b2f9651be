/* Rows are given. Within a plate, members are packed in order from left to right wherever their rows overlap,
 * and then slide towards the nodes that they are joined to. The orders are improved by moving one member at a
 * time. */
#include "report/page/dag_layout.h"

#include "report/plot/markup.h"

#include <math.h>

enum { GAP = 14, PAD = 10, ROW_GAP = 34, SLIDES = 12, MOST_WORK = 4000000 };

static DagItem *member(const DagItem *plate, guint k)
{
    return plate->members->pdata[k];
}

static bool share_rows(const DagItem *a, const DagItem *b)
{
    return a->top <= b->bottom && b->top <= a->bottom;
}

static double text_width(const char *text, double size)
{
    return text ? fmin(markup_width(text, size), DAG_WIDEST_TEXT) : 0;
}

static void size_node(DagItem *node)
{
    double width = text_width(node->label, DAG_LABEL_SIZE), lines = 0;
    for (size_t k = 0; k < DAG_MOST_UPDATERS; k++) {
        width = fmax(width, text_width(node->updaters[k], DAG_NOTE_SIZE));
        lines += node->updaters[k] != NULL;
    }
    node->width = node->kind == DAG_DATA ? width + 14 : width * (1.02 + 0.08 * lines) + 22;
    node->height = node->kind == DAG_DATA ? 26 : 34 + 16 * lines;
}

static void shift(DagItem *item, double by)
{
    item->x += by;
    for (guint k = 0; item->members && k < item->members->len; k++)
        shift(member(item, k), by);
}

static double leftmost(const DagItem *plate, guint k)
{
    double left = plate->x + PAD;
    for (guint j = 0; j < k; j++)
        if (share_rows(member(plate, j), member(plate, k)))
            left = fmax(left, member(plate, j)->x + member(plate, j)->width + GAP);
    return left;
}

static double rightmost(const DagItem *plate, guint k)
{
    double right = plate->x + plate->width - PAD;
    for (guint j = k + 1; j < plate->members->len; j++)
        if (share_rows(member(plate, j), member(plate, k)))
            right = fmin(right, member(plate, j)->x - GAP);
    return right - member(plate, k)->width;
}

static void pack(DagItem *plate)
{
    plate->x = 0;
    plate->width = text_width(plate->label, DAG_NOTE_SIZE) + 2 * PAD;
    for (guint k = 0; k < plate->members->len; k++) {
        DagItem *item = member(plate, k);
        if (item->members)
            pack(item);
        shift(item, leftmost(plate, k) - item->x);
        plate->width = fmax(plate->width, item->x + item->width + PAD);
    }
    for (guint k = plate->members->len; k-- > 0;)
        shift(member(plate, k), (rightmost(plate, k) - member(plate, k)->x) / 2);
}

static bool holds(const DagItem *item, const DagItem *node)
{
    while (node && node != item)
        node = node->plate;
    return node != NULL;
}

static double centre(const DagItem *item)
{
    return item->x + item->width / 2;
}

static void slide(const Dag *dag, const DagItem *plate)
{
    for (guint k = 0; k < plate->members->len; k++) {
        DagItem *item = member(plate, k);
        double pull = 0, count = 0;
        for (guint a = 0; a < dag->arrows->len; a++) {
            const DagArrow *arrow = &g_array_index(dag->arrows, DagArrow, a);
            int sign = holds(item, arrow->from) - holds(item, arrow->to);
            pull += sign * (centre(arrow->to) - centre(arrow->from));
            count += sign != 0;
        }
        double wanted = item->x + (count > 0 ? pull / count : 0);
        shift(item, fmax(leftmost(plate, k), fmin(wanted, rightmost(plate, k))) - item->x);
        if (item->members)
            slide(dag, item);
    }
}

static double arrow_x(const DagArrow *arrow, double row)
{
    double share = (row - arrow->from->top) / (arrow->to->top - arrow->from->top);
    return centre(arrow->from) + share * (centre(arrow->to) - centre(arrow->from));
}

static bool cross(const DagArrow *a, const DagArrow *b)
{
    int top = MAX(a->from->top, b->from->top), bottom = MIN(a->to->top, b->to->top);
    return top < bottom &&
           (arrow_x(a, top) - arrow_x(b, top)) * (arrow_x(a, bottom) - arrow_x(b, bottom)) < -1;
}

/* Lays out with the present orders, and returns how untidy that is. */
static double arrange(Dag *dag)
{
    pack(&dag->page);
    for (int k = 0; k < SLIDES; k++)
        slide(dag, &dag->page);
    double cost = dag->page.width;
    const DagArrow *arrows = (const DagArrow *)dag->arrows->data;
    for (const DagArrow *a = arrows; a < arrows + dag->arrows->len; a++) {
        cost += fabs(centre(a->to) - centre(a->from));
        for (const DagArrow *b = arrows; b < a; b++)
            cost += 100 * cross(a, b);
        for (guint k = 0; k < dag->nodes->len; k++) {
            const DagItem *node = dag->nodes->pdata[k];
            if (a->from->top < node->top && node->top < a->to->top)
                cost += 200 * (fabs(arrow_x(a, node->top) - centre(node)) < node->width / 2 + PAD);
        }
    }
    return cost;
}

static void move_member(DagItem *plate, guint from, guint to)
{
    g_ptr_array_insert(plate->members, (int)to, g_ptr_array_steal_index(plate->members, from));
}

static void improve(Dag *dag, DagItem *plate, double *best, long *trials)
{
    for (guint from = 0; from < plate->members->len; from++) {
        for (guint to = 0; to<plate->members->len && * trials> 0; to++) {
            --*trials;
            move_member(plate, from, to);
            double cost = arrange(dag);
            if (cost < *best - 1)
                *best = cost;
            else
                move_member(plate, to, from);
        }
    }
    for (guint k = 0; k < plate->members->len; k++)
        if (member(plate, k)->members)
            improve(dag, member(plate, k), best, trials);
}

/* Each row begins below all that ended above it, with room for the plates that open on it. */
static void set_heights(Dag *dag)
{
    double y = 0;
    for (guint first = 0, end = 0; first < dag->nodes->len; first = end) {
        int row = ((DagItem *)dag->nodes->pdata[first])->top;
        double middle = y;
        for (; end < dag->nodes->len && ((DagItem *)dag->nodes->pdata[end])->top == row; end++) {
            const DagItem *node = dag->nodes->pdata[end];
            double reach = node->height / 2;
            for (const DagItem *plate = node->plate; plate && plate->top == row; plate = plate->plate)
                reach += PAD;
            middle = fmax(middle, y + reach);
        }
        for (guint k = first; k < end; k++) {
            DagItem *item = dag->nodes->pdata[k];
            item->y = middle - item->height / 2;
            for (; item->plate; item = item->plate) {
                DagItem *plate = item->plate;
                double bottom = fmax(plate->y + plate->height,
                                     item->y + item->height + (plate->label ? DAG_PLATE_FOOT : PAD));
                plate->y = plate->height > 0 ? fmin(plate->y, item->y - PAD) : item->y - PAD;
                plate->height = bottom - plate->y;
                y = item->bottom == row ? fmax(y, item->y + item->height + ROW_GAP) : y;
            }
        }
    }
}

void dag_lay_out(Dag *dag)
{
    for (guint k = 0; k < dag->nodes->len; k++)
        size_node(dag->nodes->pdata[k]);
    long size = dag->nodes->len + dag->arrows->len + 1, trials = MOST_WORK / (size * size);
    for (double best = arrange(dag), before = INFINITY; best < before;) {
        before = best;
        improve(dag, &dag->page, &best, &trials);
    }
    arrange(dag);
    set_heights(dag);
}
