#include "analysis/coordinates.h"

#include "analysis/scope.h"
#include "plan/planner.h"

struct Coordinates {
    GArray *charts;
    size_t count;
    double *work;
};

Ends coordinates_ends(const Graph *graph, Slot slot)
{
    g_autofree double *scratch = g_new(double, graph->table.scratch_length);
    Range range =
        planner_range(&(Planner){.graph = graph, .table = &graph->table, .node_scratch = scratch}, slot);
    return (Ends){range.lower, range.upper};
}

/* False unless all of the node's elements are listed. */
static bool chart_node(Arena *arena, const Graph *graph, uint32_t node, const GArray *listed, Chart *chart)
{
    static const ChartKind kinds[] = {[TIE_SIMPLEX] = CHART_SIMPLEX,
                                      [TIE_COVARIANCE] = CHART_COVARIANCE,
                                      [TIE_CORRELATION] = CHART_CORRELATION};
    const Shape *shape = node_shape(&graph->table, node);
    Slot *slots = ARENA_NEW(arena, Slot, shape->value_count);
    bool whole = true;
    for (uint32_t k = 0; k < shape->value_count; k++) {
        slots[k] = node_element(&graph->table, node, k);
        whole &= scope_find(listed, slots[k]) != NODE_NONE;
    }
    *chart = (Chart){.kind = kinds[shape->dist->tie], .size = shape->size, .slots = slots};
    return whole;
}

Coordinates *coordinates_new(Arena *arena, const Graph *graph, const GArray *slots, const Ends *ends)
{
    Coordinates *coordinates = ARENA_NEW(arena, Coordinates, 1);
    coordinates->charts = arena_list(arena, sizeof(Chart));
    coordinates->work = ARENA_NEW(arena, double, slots->len);
    for (guint k = 0; k < slots->len; k++) {
        Slot slot = scope_at(slots, k);
        uint32_t node = graph->slot_node[slot];
        const Dist *dist = node_shape(&graph->table, node)->dist;
        Ends own = ends ? ends[k] : coordinates_ends(graph, slot);
        Chart chart = {CHART_RANGE, 1, arena_copy(arena, &slot, 1, sizeof slot), {own.lower, own.upper}};
        if (dist->discrete || dist->tie == TIE_FIXED_SUM)
            continue;
        if (dist->tie != TIE_NONE &&
            (slot != node_element(&graph->table, node, 0) || !chart_node(arena, graph, node, slots, &chart)))
            continue;
        g_array_append_val(coordinates->charts, chart);
        coordinates->count += chart_dimension(&chart);
    }
    return coordinates;
}

size_t coordinates_count(const Coordinates *coordinates)
{
    return coordinates->count;
}

double coordinates_read(const Coordinates *coordinates, const double *values, double *point)
{
    double jacobian = 0;
    for (guint k = 0; k < coordinates->charts->len; k++) {
        const Chart *chart = &g_array_index(coordinates->charts, Chart, k);
        jacobian += chart_read(chart, values, point, coordinates->work);
        point += chart_dimension(chart);
    }
    return jacobian;
}

double coordinates_write(const Coordinates *coordinates, const double *point, double *values)
{
    double jacobian = 0;
    for (guint k = 0; k < coordinates->charts->len; k++) {
        const Chart *chart = &g_array_index(coordinates->charts, Chart, k);
        jacobian += chart_write(chart, point, values, coordinates->work);
        point += chart_dimension(chart);
    }
    return jacobian;
}
