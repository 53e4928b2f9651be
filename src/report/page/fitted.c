#include "report/page/fitted.h"

#include "runtime/base/hash.h"
#include "runtime/base/list.h"

enum { MOST_DRAWS = 20000 };

static int worst_first(const void *left, const void *right, void *statistics)
{
    double a = ((const Statistics *)statistics)[*(const uint32_t *)left].ess_bulk;
    double b = ((const Statistics *)statistics)[*(const uint32_t *)right].ess_bulk;
    a = isnan(a) ? INFINITY : a;
    b = isnan(b) ? INFINITY : b;
    return (a > b) - (a < b);
}

static gboolean have_same_draws(gconstpointer left, gconstpointer right)
{
    const Statistics *a = left, *b = right;
    return a->mean == b->mean && a->sd == b->sd && a->ess_bulk == b->ess_bulk;
}

static void choose_plotted(Fitted *fitted, size_t most)
{
    GArray *plotted = fitted->plotted = list_new(fitted->arena);
    /* Of monitors that are one number under several names, as in a symmetric matrix, the last stands for all.
     */
    g_autoptr(GHashTable) seen = g_hash_table_new(hash_double, have_same_draws);
    for (size_t k = fitted->monitors.count; k-- > 0;)
        if (fitted->statistics[k].sd != 0 && !(fitted->hidden && fitted->hidden[k]) &&
            g_hash_table_add(seen, (void *)&fitted->statistics[k]))
            list_add(plotted, (uint32_t)k);
    fitted->varying = plotted->len;
    g_array_sort_with_data(plotted, worst_first, (void *)fitted->statistics);
    list_sort(g_array_set_size(plotted, MIN(plotted->len, most)));
}

static bool read_draws(Fitted *fitted, Diags *diags)
{
    const Draws *all = fitted->run->monitored;
    uint64_t rows = draws_rows(all), every = (rows * all->chains - 1) / MOST_DRAWS + 1;
    fitted->chains = all->chains;
    fitted->length = rows / every;
    fitted->stride = every * all->stride;
    double *draws = ARENA_NEW(fitted->arena, double, fitted->plotted->len * fitted->chains * fitted->length);
    fitted->draws = draws;
    DrawsCursor cursor = draws_cursor(all, (Indices){0, all->width});
    while (draws_next(&cursor, diags))
        for (size_t k = 0; (cursor.row + 1) % every == 0 && k < fitted->plotted->len; k++)
            draws[(k * fitted->chains + cursor.chain) * fitted->length + cursor.row / every] =
                cursor.values[fitted_monitor(fitted, k)];
    return draws_cursor_end(&cursor);
}

Fitted *fitted_new(Arena *arena, const Run *run, Summarising how, Diags *diags)
{
    Fitted *fitted = ARENA_NEW(arena, Fitted, 1);
    *fitted = (Fitted){.arena = arena,
                       .run = run,
                       .name = arena_adopt(arena, g_path_get_basename(run->path), g_free),
                       .model = model_adopt(arena, run_compile(run, NULL, 0, diags)),
                       .prior_only = run->inputs.model.prior_only,
                       .level = how.level};
    if (!fitted->model || !run_monitors(run, fitted->model, &fitted->monitors, diags))
        return NULL;
    fitted->observed = run_observed(arena, run, fitted->model);
    return (fitted->statistics = run_summarise(arena, run, how, diags)) ? fitted : NULL;
}

bool fitted_plot(Fitted *fitted, size_t most, Diags *diags)
{
    choose_plotted(fitted, most);
    return read_draws(fitted, diags);
}

void fitted_hide_subjects(Fitted *fitted)
{
    const Model *model = fitted->model;
    g_autofree bool *is_reported = g_new0(bool, model->graph->slot_count);
    SlotList usual = model_default_monitors(model);
    for (size_t k = 0; k < usual.count; k++)
        is_reported[usual.slots[k]] = true;
    bool *hidden = ARENA_NEW(fitted->arena, bool, fitted->monitors.count);
    for (size_t k = 0; k < fitted->monitors.count; k++) {
        const Variable *variable = graph_slot_variable(model->graph, fitted->monitors.slots[k]);
        hidden[k] = !is_reported[fitted->monitors.slots[k]] && variable->length > 1;
        for (uint32_t d = 0; d < variable->rank; d++)
            hidden[k] |= fitted->cohort->subject_label && variable->labels[d] &&
                         variable->dims[d] >= fitted->cohort->ids->len;
    }
    fitted->hidden = hidden;
}

bool fitted_shows_change(const Fitted *fitted, const TimeSeries *series, uint32_t change)
{
    const Findings *findings = fitted->findings;
    return !findings || fitted->prior_only ||
           !findings_get(findings, FINDING_CHANGE, series, change, NULL, NULL) ||
           findings_show_change(findings, series, change);
}
