#include "tools/predict/predict.h"

#include "graph/derive.h"
#include "output/summary.h"
#include "runtime/base/compare.h"
#include "sample/columns.h"
#include "sample/summarise.h"

#include <math.h>
#include <string.h>

enum {
    RESULT_MEMORY = 256 << 20,
    /* Where newcomers are slow to mix, fewer of the stored draws are used. Both are for each chain. */
    SWEEP_BUDGET = 50000,
    LEAST_DRAWS = 500,
};

/* The columns of `results` are each outcome's mean and value, and then the plain slots. */
typedef struct {
    const Extension *extension;
    const Graph *graph;
    const Newcomers *newcomers;
    GArray *outcomes, *plain; /* of Slot */
    const Forward *forward;
    uint64_t seed, step;
    Draws *results;
} Job;

static bool is_random(const Graph *graph, Slot slot)
{
    return graph->slot_kind[slot] == SLOT_UNKNOWN || graph->slot_kind[slot] == SLOT_OBSERVED;
}

static bool can_be_drawn(const Graph *graph, Slot slot)
{
    if (!is_random(graph, slot))
        return false;
    const Dist *dist = graph_slot_shape(graph, slot)->dist;
    return dist->draw && !dist->observable;
}

static bool is_own_effect(const Extension *extension, Slot slot)
{
    const Graph *graph = extension->model->graph;
    uint8_t kind = graph->slot_kind[slot];
    if (!extension->is_new[slot] || kind == SLOT_CONSTANT || kind == SLOT_OBSERVED)
        return false;
    return extension_row(extension, slot) == ROW_NONE || can_be_drawn(graph, slot);
}

static void choose_slots(Job *job, const SlotList *monitors)
{
    const Extension *extension = job->extension;
    const Graph *graph = job->graph;
    for (const Variable *variable = graph->variables; variable < graph->variables + graph->variable_count;
         variable++) {
        bool is_outcome = extension_is_outcome(extension, variable);
        for (Slot slot = variable->first; slot < variable->first + variable->length; slot++) {
            if (is_outcome && extension_row(extension, slot) != ROW_NONE && can_be_drawn(graph, slot))
                g_array_append_val(job->outcomes, slot);
            else if (!is_outcome && !monitors && is_own_effect(extension, slot))
                g_array_append_val(job->plain, slot);
        }
    }
    for (size_t k = 0; monitors && k < monitors->count; k++) {
        Slot slot = monitors->slots[k];
        const Variable *variable = graph_slot_variable(graph, slot);
        /* Of an array with an element a row, only the new rows are wanted. */
        if (extension_row(extension, slot) != ROW_NONE ||
            extension_row(extension, variable->first + variable->length - 1) == ROW_NONE)
            g_array_append_val(job->plain, slot);
    }
}

/* An outcome that was observed is drawn again, as another measurement at the same visit would be. */
static void record_outcome(const Graph *graph, Slot slot, NewcomerChain *own, double *out)
{
    const double *roots = node_roots(&graph->table, graph->slot_node[slot], own->values, own->scratch);
    out[0] = shape_mean(graph_slot_shape(graph, slot), roots, graph_slot_element(graph, slot));
    out[1] = derive_replicate(graph, slot, &own->rng, own->values, own->scratch);
}

static void predict_chain(void *context, size_t chain, G_GNUC_UNUSED uint32_t worker)
{
    const Job *job = context;
    NewcomerChain *own = &job->newcomers->chains[chain];
    uint64_t rows = draws_rows(job->extension->run->unknowns);
    for (uint64_t row = 0; row < rows && newcomers_visit(job->newcomers, chain, row); row += job->step) {
        forward_run(job->forward, chain, row + 1, own->values, own->scratch);
        double *out = draws_add(job->results, chain);
        for (guint k = 0; k < job->outcomes->len; k++, out += 2)
            record_outcome(job->graph, g_array_index(job->outcomes, Slot, k), own, out);
        for (guint k = 0; k < job->plain->len; k++)
            out[k] = own->values[g_array_index(job->plain, Slot, k)];
    }
}

static const Statistics *simulate(Job *job, uint32_t threads, Diags *diags)
{
    Arena *arena = job->extension->arena;
    const Draws *stored = job->extension->run->unknowns;
    GArray *wanted =
        g_array_append_vals(arena_list(arena, sizeof(Slot)), job->outcomes->data, job->outcomes->len);
    g_array_append_vals(wanted, job->plain->data, job->plain->len);
    job->forward =
        forward_plan(arena, job->graph, (SlotList){(const Slot *)wanted->data, wanted->len}, job->seed);
    uint64_t rows = draws_rows(stored), sweeps = rows * job->newcomers->sweeps;
    job->step = MAX(1, MIN(sweeps / SWEEP_BUDGET, rows / LEAST_DRAWS));

    size_t width = wanted->len + job->outcomes->len;
    job->results = draws_new(stored->chains, width, 1);
    draws_spill_to_temporary(job->results, RESULT_MEMORY);
    Statistics *statistics = ARENA_NEW(arena, Statistics, width);
    bool ok = newcomers_each_chain(job->newcomers, predict_chain, job, diags) &&
              draws_check(job->results, diags) &&
              summarise_draws(job->results, (Indices){0, width}, threads, NULL, statistics, diags);
    draws_free(job->results);
    return ok ? statistics : NULL;
}

static void sort_results(const Job *job, const Statistics *next, Prediction *prediction)
{
    const Extension *extension = job->extension;
    GArray *rows = arena_list(extension->arena, sizeof(RowPrediction));
    GArray *nodes = arena_list(extension->arena, sizeof(Slot));
    GArray *statistics = arena_list(extension->arena, sizeof(Statistics));
    for (guint k = 0; k < job->outcomes->len; k++, next += 2) {
        Slot slot = g_array_index(job->outcomes, Slot, k);
        g_array_append_vals(rows, (RowPrediction[]){{extension_row(extension, slot), slot, next, next + 1}},
                            1);
    }
    for (guint k = 0; k < job->plain->len; k++, next++) {
        Slot slot = g_array_index(job->plain, Slot, k);
        RowPrediction row = {extension_row(extension, slot), slot, next, NULL};
        if (row.row != ROW_NONE) {
            g_array_append_val(rows, row);
        } else {
            g_array_append_val(nodes, slot);
            g_array_append_vals(statistics, next, 1);
        }
    }
    g_array_sort(rows, compare_uint32); /* by row; it is stable */
    prediction->rows = (const RowPrediction *)rows->data;
    prediction->row_count = rows->len;
    prediction->nodes = (SlotList){(const Slot *)nodes->data, nodes->len};
    prediction->node_statistics = (const Statistics *)statistics->data;
}

bool predict(const Extension *extension, const SlotList *monitors, const SamplerOptions *options,
             Prediction *prediction, Diags *diags)
{
    *prediction = (Prediction){.extension = extension};
    Job job = {.extension = extension,
               .graph = extension->model->graph,
               .newcomers = &prediction->newcomers,
               .outcomes = arena_list(extension->arena, sizeof(Slot)),
               .plain = arena_list(extension->arena, sizeof(Slot)),
               .seed = options->seed};
    choose_slots(&job, monitors);
    if (job.outcomes->len == 0 && !monitors) {
        Diag *diag =
            diag_error(diags, SPAN_NONE, "the model has no outcome to predict for rows after its own %u",
                       extension->rows.fitted_count);
        diag_note(diag, SPAN_NONE,
                  "its loop over the rows must end at a length() or at a number in the data");
        diag_note(diag, SPAN_NONE, "for a node that was not observed, use --monitor");
        return false;
    }
    if (!newcomers_start(extension, options, &prediction->newcomers, diags))
        return false;
    const Statistics *statistics = simulate(&job, options->threads, diags);
    if (statistics)
        sort_results(&job, statistics, prediction);
    return statistics;
}

/* Without its row: "y", or "y[,2]". */
static const char *name_in_row(const Extension *extension, Slot slot)
{
    const Graph *graph = extension->model->graph;
    const Variable *variable = graph_slot_variable(graph, slot);
    if (variable->rank == 1)
        return variable->name;
    const char *name = *columns_names(extension->arena, graph, (SlotList){&slot, 1});
    return arena_printf(extension->arena, "%s[%s", variable->name,
                        strchr(name + strlen(variable->name), ','));
}

/* The file's columns that say which row is which. */
static const GArray *shown_columns(const Extension *extension)
{
    GArray *shown = arena_list(extension->arena, sizeof(DataArray));
    for (guint k = 0; k < extension->rows.given->len; k++) {
        const DataArray *column = &g_array_index(extension->rows.given, DataArray, k);
        const Variable *variable = graph_variable(extension->model->graph, column->name);
        if (column->length == extension->rows.added_count &&
            !(variable && extension_is_outcome(extension, variable)))
            g_array_append_vals(shown, column, 1);
    }
    return shown;
}

static void add_datum(Table *table, double x)
{
    table_add_number(table, x, x == floor(x) ? 1 : 0);
}

static void add_spread(Table *table, const Statistics *s, double step)
{
    table_add_number(table, s ? s->sd : NAN, step);
    table_add_number(table, s ? s->lower : NAN, step);
    table_add_number(table, s ? s->upper : NAN, step);
}

Table *predict_row_table(const Prediction *prediction)
{
    static const char *const results[] = {"variable", "observed", "mean",      "sd",        "q2.5",
                                          "q97.5",    "pred_sd",  "pred_q2.5", "pred_q97.5"};
    const Extension *extension = prediction->extension;
    const Graph *graph = extension->model->graph;
    const GArray *shown = shown_columns(extension);
    const char **headings = ARENA_NEW(extension->arena, const char *, shown->len + G_N_ELEMENTS(results) + 2);
    headings[0] = "row";
    for (guint k = 0; k < shown->len; k++)
        headings[1 + k] = g_array_index(shown, DataArray, k).name;
    memcpy(headings + 1 + shown->len, results, sizeof results);
    Table *table = table_new(extension->arena, headings);
    for (const RowPrediction *row = prediction->rows; row < prediction->rows + prediction->row_count; row++) {
        add_datum(table, row->row + 1);
        for (guint k = 0; k < shown->len; k++) {
            const DataArray *column = &g_array_index(shown, DataArray, k);
            const char *const *texts = column->texts ? column->texts : column->spellings;
            if (texts && texts[row->row])
                table_add_text(table, texts[row->row]);
            else
                add_datum(table, column->texts ? NAN : column->values[row->row]);
        }
        table_add_text(table, name_in_row(extension, row->slot));
        add_datum(table, graph->slot_kind[row->slot] == SLOT_OBSERVED ? graph->values[row->slot] : NAN);
        double step = row->mean->sd / 100;
        table_add_number(table, row->mean->mean, step);
        add_spread(table, row->mean, step);
        add_spread(table, row->value, step);
    }
    return table;
}

Table *predict_node_table(const Prediction *prediction)
{
    const Extension *extension = prediction->extension;
    return summary_table(extension->arena,
                         columns_names(extension->arena, extension->model->graph, prediction->nodes),
                         prediction->node_statistics, prediction->nodes.count);
}
