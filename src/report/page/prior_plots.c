#include "report/page/prior_plots.h"

#include "graph/walk.h"

enum { GRID = 80, MOST_DRAWS = 4000, LEAST_DRAWS = 200, MOST_WORK = 5000000 };

typedef struct {
    Slot slot;
    uint32_t node;
    bool has_density; /* it is a continuous random scalar with fixed parameters, so its prior is known exactly
                       */
    Sorted posterior;
    Extent window;
    double *draws, *x, *density;
} Monitor;

/* The unknown nodes that the monitors are made from, and their own, parents first. */
static const GArray *ancestry(Arena *arena, const Graph *graph, const Monitor *monitors, size_t count)
{
    const NodeTable *table = &graph->table;
    bool *needed = ARENA_NEW(arena, bool, table->node_count);
    for (size_t k = 0; k < count; k++)
        needed[monitors[k].node] = true;
    walk_mark_ancestors(graph, NULL, needed);
    GArray *nodes = list_new(arena);
    for (uint32_t node = 0; node < table->node_count; node++)
        if (needed[node])
            g_array_append_val(nodes, node);
    return nodes;
}

static void find_density(const NodeTable *table, Monitor *monitor, double *values, double *scratch)
{
    double kept = values[monitor->slot];
    for (size_t k = 0; k < GRID; k++) {
        values[monitor->slot] = monitor->x[k];
        monitor->density[k] = exp(node_log_density(table, monitor->node, values, scratch));
    }
    values[monitor->slot] = kept;
}

/* Returns the number of draws. */
static size_t draw_priors(const Fitted *fitted, Monitor *monitors, size_t count)
{
    const Graph *graph = fitted->model->graph;
    const NodeTable *table = &graph->table;
    Arena *work = arena_new();
    const GArray *nodes = ancestry(work, graph, monitors, count);
    double *values = arena_copy(work, graph->values, graph->slot_count, sizeof(double));
    double *scratch = ARENA_NEW(work, double, table->scratch_length);
    size_t draws = CLAMP(MOST_WORK / (nodes->len + 1), LEAST_DRAWS, MOST_DRAWS);
    Rng rng = rng_stream(fitted->run->options.sampler.seed, STREAM_FORWARD, UINT64_MAX, 0);
    for (size_t draw = 0; draw < draws; draw++) {
        for (guint k = 0; k < nodes->len; k++) {
            uint32_t node = list_at(nodes, k);
            if (node_shape(table, node)->kind == SHAPE_RANDOM)
                node_draw(table, node, &rng, values, scratch);
            else
                node_compute(table, node, values, scratch);
        }
        for (Monitor *monitor = monitors; monitor < monitors + count; monitor++) {
            monitor->draws[draw] = values[monitor->slot];
            if (monitor->has_density && draw == 0)
                find_density(table, monitor, values, scratch);
        }
    }
    arena_free(work);
    return draws;
}

static Monitor new_monitor(const Fitted *fitted, size_t plotted)
{
    Arena *arena = fitted->arena;
    const Graph *graph = fitted->model->graph;
    Monitor monitor = {
        .slot = fitted->monitors.slots[fitted_monitor(fitted, plotted)],
        .posterior = sorted_new(arena, fitted_draws(fitted, plotted, 0), fitted->chains * fitted->length, 1),
        .draws = ARENA_NEW(arena, double, MOST_DRAWS),
        .density = ARENA_NEW(arena, double, GRID)};
    monitor.node = graph->slot_node[monitor.slot];
    const Shape *shape = node_shape(&graph->table, monitor.node);
    monitor.window = sorted_bulk(monitor.posterior);
    double margin = (monitor.window.high - monitor.window.low) / 3;
    if (!fitted->prior_only && !sorted_is_discrete(monitor.posterior, monitor.window))
        monitor.window = (Extent){monitor.window.low - margin, monitor.window.high + margin};
    monitor.x = extent_grid(arena, monitor.window, GRID);
    monitor.has_density = shape->kind == SHAPE_RANDOM && shape->value_count == 1 && !shape->dist->discrete &&
                          shape->dist->draw && shape_has_fixed_prior(shape);
    return monitor;
}

static void add_panel(Figure *figure, const Fitted *fitted, const Monitor *monitor, const char *name,
                      size_t draws)
{
    Arena *arena = figure->arena;
    bool discrete = sorted_is_discrete(monitor->posterior, monitor->window);
    Panel *panel = figure_add_panel(figure, NULL, name, discrete ? "Probability" : "Density");
    panel->x = (Axis){name, monitor->window, discrete};
    panel->y.extent = (Extent){0, 0};
    panel_add(panel, sorted_curve(arena, monitor->posterior, monitor->window, discrete,
                                  pen_series(fitted->prior_only)));
    if (fitted->prior_only)
        return;
    Sorted prior = sorted_new(arena, monitor->draws, draws, 1);
    Mark mark = {
        .kind = MARK_LINE, .pen = pen_series(1), .x = monitor->x, .y = monitor->density, .count = GRID};
    if (!monitor->has_density)
        mark = sorted_curve(arena, prior, monitor->window, discrete, pen_series(1));
    mark.clipped = !discrete;
    if (prior.count < draws / 2)
        panel->x.label = arena_printf(arena, "%s (improper prior)", name);
    else
        panel_add(panel, mark);
}

Figure *prior_plots_figure(const Fitted *fitted)
{
    Arena *arena = fitted->arena;
    const Graph *graph = fitted->model->graph;
    Monitor *monitors = ARENA_NEW(arena, Monitor, fitted->plotted->len);
    const char **names = ARENA_NEW(arena, const char *, fitted->plotted->len);
    size_t count = 0;
    for (size_t k = 0; k < fitted->plotted->len; k++) {
        Slot slot = fitted->monitors.slots[fitted_monitor(fitted, k)];
        if (graph->slot_kind[slot] < SLOT_UNKNOWN || graph->slot_node[slot] == graph->deviance_node)
            continue;
        names[count] = fitted->run->names[fitted_monitor(fitted, k)];
        monitors[count++] = new_monitor(fitted, k);
    }
    size_t draws = fitted->prior_only ? 0 : draw_priors(fitted, monitors, count);
    Figure *figure = figure_new(arena, "priors", PANELS_SMALL);
    figure->caption = fitted->prior_only
                          ? "What the prior implies for each monitored node."
                          : "Each prior, over the range of its posterior. One that lies flat beside the "
                            "posterior had little say; one that has the posterior's shape had all.";
    if (!fitted->prior_only)
        figure_add_key(figure, "Posterior", MARK_LINE, pen_series(0));
    figure_add_key(figure, "Prior", MARK_LINE, pen_series(1));
    for (size_t k = 0; k < count; k++)
        add_panel(figure, fitted, &monitors[k], names[k], draws);
    return figure;
}
