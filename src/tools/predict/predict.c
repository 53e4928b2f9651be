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
    double level;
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

static const Question *question_of(const Extension *extension, const Variable *variable)
{
    for (size_t k = 0; k < extension->question_count; k++)
        if (extension->model->expressions[k] == variable)
            return &extension->questions[k];
    return NULL;
}

static void choose_slots(Job *job, const SlotList *monitors)
{
    const Extension *extension = job->extension;
    const Graph *graph = job->graph;
    for (const Variable *variable = graph->variables; variable < graph->variables + graph->variable_count;
         variable++) {
        bool is_outcome = extension_is_outcome(extension, variable);
        for (Slot slot = variable->first;
             !question_of(extension, variable) && slot < variable->first + variable->length; slot++) {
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
    for (size_t k = 0; k < extension->question_count; k++) {
        const Variable *answer = extension->model->expressions[k];
        for (Slot slot = answer->first; slot < answer->first + answer->length; slot++)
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
    job->results = arena_adopt(arena, draws_new(stored->chains, width, 1), (GDestroyNotify)draws_free);
    draws_spill_to_temporary(job->results, RESULT_MEMORY);
    Statistics *statistics = ARENA_NEW(arena, Statistics, width);
    bool ok = newcomers_each_chain(job->newcomers, predict_chain, job, diags) &&
              draws_check(job->results, diags) &&
              summarise_draws(job->results, (Indices){0, width}, (Summarising){job->level, threads, NULL},
                              statistics, diags);
    return ok ? statistics : NULL;
}

/* Its row is ROW_NONE, and its name whole, unless it is one of a new row's. */
static RowPrediction describe(const Extension *extension, Slot slot, const Statistics *mean)
{
    Arena *arena = extension->arena;
    const Graph *graph = extension->model->graph;
    const Variable *variable = graph_slot_variable(graph, slot);
    const Question *question = question_of(extension, variable);
    uint32_t offset = slot - variable->first, added = extension->rows.added_count;
    if (question && question->is_by_row && variable->length == added && (variable->rank > 0 || added == 1))
        return (RowPrediction){offset, slot, question->name, mean, NULL};
    if (question)
        return (RowPrediction){ROW_NONE, slot,
                               variable->length > 1
                                   ? arena_printf(arena, "(%s)[%u]", question->name, offset + 1)
                                   : question->name,
                               mean, NULL};
    uint32_t row = extension_row(extension, slot);
    const char *name = *columns_names(arena, graph, (SlotList){&slot, 1});
    if (row != ROW_NONE)
        name = variable->rank == 1
                   ? variable->name
                   : arena_printf(arena, "%s[%s", variable->name, strchr(name + strlen(variable->name), ','));
    return (RowPrediction){row, slot, name, mean, NULL};
}

/* "y[3]" or "y[3,2]", by the new row. */
static const char *column_name(Arena *arena, const RowPrediction *found, const char *prefix)
{
    const char *rest = strstr(found->name, "[,");
    if (found->row == ROW_NONE)
        return found->name;
    return arena_printf(arena, "%s%.*s[%u%s", prefix,
                        (int)(rest ? (size_t)(rest - found->name) : strlen(found->name)), found->name,
                        found->row + 1, rest ? rest + 1 : "]");
}

static void sort_results(const Job *job, const Statistics *next, Prediction *prediction)
{
    Arena *arena = job->extension->arena;
    GArray *rows = arena_list(arena, sizeof(RowPrediction)),
           *statistics = arena_list(arena, sizeof(Statistics));
    GPtrArray *nodes = arena_pointers(arena);
    const char **columns = ARENA_NEW(arena, const char *, job->results->width);
    prediction->draws = (NamedDraws){job->results, columns, next};
    for (guint k = 0; k < job->outcomes->len; k++, next += 2) {
        RowPrediction found = describe(job->extension, g_array_index(job->outcomes, Slot, k), next);
        found.value = next + 1;
        *columns++ = column_name(arena, &found, "mean.");
        *columns++ = column_name(arena, &found, "");
        g_array_append_val(rows, found);
    }
    for (guint k = 0; k < job->plain->len; k++, next++) {
        RowPrediction found = describe(job->extension, g_array_index(job->plain, Slot, k), next);
        *columns++ = column_name(arena, &found, "");
        if (found.row != ROW_NONE) {
            g_array_append_val(rows, found);
        } else {
            g_ptr_array_add(nodes, (char *)found.name);
            g_array_append_vals(statistics, next, 1);
        }
    }
    g_array_sort(rows, compare_uint32); /* by row; it is stable */
    prediction->rows = (const RowPrediction *)rows->data;
    prediction->row_count = rows->len;
    prediction->node_names = (const char *const *)nodes->pdata;
    prediction->node_count = nodes->len;
    prediction->node_statistics = (const Statistics *)statistics->data;
}

bool predict(const Extension *extension, const SlotList *monitors, const SamplerOptions *options,
             double level, Prediction *prediction, Diags *diags)
{
    *prediction = (Prediction){.extension = extension};
    Job job = {.extension = extension,
               .graph = extension->model->graph,
               .newcomers = &prediction->newcomers,
               .outcomes = arena_list(extension->arena, sizeof(Slot)),
               .plain = arena_list(extension->arena, sizeof(Slot)),
               .seed = options->seed,
               .level = level};
    choose_slots(&job, monitors);
    if (job.outcomes->len == 0 && !monitors && extension->question_count == 0) {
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
    Table *table = table_at_level(extension->arena, headings,
                                  prediction->row_count ? prediction->rows->mean->level : USUAL_LEVEL);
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
        table_add_text(table, row->name);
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
    return summary_table(prediction->extension->arena, prediction->node_names, prediction->node_statistics,
                         prediction->node_count);
}
