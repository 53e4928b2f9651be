#include "tools/predict/extension.h"

#include "front/eval/frozen.h"
#include "graph/derive.h"
#include "tools/predict/counterparts.h"

#include <math.h>

static const double SAME_DENSITY = 1e-9;

static bool compile_both(Extension *extension, const Dataset *file, const Source *expressions, Diags *diags)
{
    ModelInputs inputs = extension->run->inputs.model;
    /* New rows are doubted as a fit's would be, unless the run's own could not pass that. */
    Diags *unheard = diags_new_in(extension->arena);
    inputs.frozen = frozen_new(extension->arena);
    extension->fitted = model_compile(&inputs, unheard);
    Model *(*make)(const ModelInputs *, Diags *) = extension->fitted ? model_compile : model_rebuild;
    if (!extension->fitted)
        extension->fitted = model_rebuild(&inputs, diags);
    NewRows *rows = &extension->rows;
    if (!extension->fitted || !new_rows_join(extension->arena, extension->fitted, file, rows, diags))
        return false;
    frozen_freeze(inputs.frozen, FROZEN_ROWS_ADDED);
    inputs.data_count = 0;
    inputs.where = NULL;
    inputs.datasets = rows->datasets;
    inputs.dataset_count = rows->dataset_count;
    inputs.expression_count = extension->question_count;
    inputs.expressions = questions_rewrite(extension->arena, extension->fitted, rows, expressions,
                                           inputs.expression_count, extension->questions, diags);
    extension->model = inputs.expressions ? make(&inputs, unheard) : NULL;
    if (extension->model || !inputs.expressions)
        return extension->model;
    make(&inputs, diags);
    if (inputs.expression_count > 0)
        return false;
    Diag *diag = diag_file_error(diags, file->name, 0, "the model cannot take these rows after its own %u",
                                 rows->fitted_count);
    if (rows->absent)
        diag_note(diag, SPAN_NONE, "the file lacks %s; only outcomes may be left out", rows->absent);
    return false;
}

static bool refuse_change(const Extension *extension, uint32_t node, Diags *diags)
{
    const Graph *fitted = extension->fitted->graph;
    Diag *diag =
        diag_error(diags, graph_statement(fitted, node)->span,
                   "the new rows would change the distribution of %s, so the run's draws do not apply",
                   graph_node_name(fitted, extension->arena, node));
    diag_note(diag, SPAN_NONE,
              "mean, sd and the other summaries of data keep their fitted values; a length, a count, a rank "
              "or a sum over the subjects' effects cannot");
    return false;
}

static bool find_held(Extension *extension, SlotList sampled, const Slot *match, Diags *diags)
{
    Slot *held = ARENA_NEW(extension->arena, Slot, sampled.count);
    extension->held = (SlotList){held, sampled.count};
    for (size_t k = 0; k < sampled.count; k++) {
        held[k] = match[sampled.slots[k]];
        if (held[k] == NO_SLOT || extension->model->graph->slot_kind[held[k]] != SLOT_UNKNOWN)
            return refuse_change(extension, extension->fitted->graph->slot_node[sampled.slots[k]], diags);
    }
    return true;
}

/* At a stored draw, with every new unknown NaN, each fitted node must have the density that it had. */
static bool check_densities(const Extension *extension, const RunReader *reader, const Slot *match,
                            Diags *diags)
{
    const Graph *fitted = extension->fitted->graph, *graph = extension->model->graph;
    double *values = arena_copy(extension->arena, graph->values, graph->slot_count, sizeof(double));
    double *scratch = ARENA_NEW(extension->arena, double, graph->table.scratch_length);
    extension_load(extension, reader->cursor.values, values, scratch);
    for (uint32_t node = 0; node < fitted->table.node_count; node++) {
        Slot slot = fitted->table.nodes[node].slot;
        if (!fitted->live[node] || node_shape(&fitted->table, node)->kind != SHAPE_RANDOM ||
            !graph_slot_variable(fitted, slot))
            continue;
        uint32_t twin = match[slot] == NO_SLOT ? NODE_NONE : graph->slot_node[match[slot]];
        if (twin == NODE_NONE || node_shape(&graph->table, twin)->kind != SHAPE_RANDOM)
            return refuse_change(extension, node, diags);
        double before = node_log_density(&fitted->table, node, reader->values, reader->scratch);
        double after = node_log_density(&graph->table, twin, values, scratch);
        if (after != before && !(fabs(after - before) <= SAME_DENSITY * (1 + fabs(before))))
            return refuse_change(extension, node, diags);
    }
    return true;
}

/* A new level's own outcomes, if the file has some, speak for its effects. */
static bool check_levels(Arena *arena, const Counterparts *pair, Diags *diags)
{
    const Graph *graph = pair->model->graph;
    bool *from_prior = ARENA_NEW(arena, bool, graph->slot_count);
    for (Slot slot = 0; slot < graph->slot_count; slot++)
        from_prior[slot] = graph->slot_kind[slot] == SLOT_UNKNOWN && !graph->live[graph->slot_node[slot]];
    return counterparts_check_levels(pair, from_prior, diags);
}

static bool carry_over(Extension *extension, Diags *diags)
{
    RunReader *reader = run_reader_new(extension->run, extension->fitted, (SlotList){0}, diags);
    if (!reader)
        return false;
    if (reader->count == 0)
        diag_error(diags, SPAN_NONE, "the run %s has no stored draws yet", extension->run->path);
    Counterparts pair = counterparts_find(extension->arena, extension->fitted, extension->model);
    extension->is_new = pair.is_new;
    bool ok = run_reader_next(reader, diags) && find_held(extension, reader->sampled, pair.match, diags) &&
              check_densities(extension, reader, pair.match, diags) &&
              check_levels(extension->arena, &pair, diags);
    return run_reader_free(reader) && ok;
}

Extension *extension_new(const Run *run, const Dataset *file, const Source *expressions, size_t count,
                         Diags *diags)
{
    Arena *arena = arena_new();
    Extension *extension = ARENA_NEW(arena, Extension, 1);
    *extension = (Extension){
        .arena = arena, .run = run, .questions = ARENA_NEW(arena, Question, count), .question_count = count};
    if (compile_both(extension, file, expressions, diags) && carry_over(extension, diags))
        return extension;
    extension_free(extension);
    return NULL;
}

void extension_free(Extension *extension)
{
    if (!extension)
        return;
    model_free(extension->model);
    model_free(extension->fitted);
    arena_free(extension->arena);
}

uint32_t extension_row(const Extension *extension, Slot slot)
{
    const NewRows *rows = &extension->rows;
    const Variable *variable = graph_slot_variable(extension->model->graph, slot);
    if (!variable || !extension->is_new[slot] || variable->rank == 0 ||
        variable->dims[0] != rows->fitted_count + rows->added_count)
        return ROW_NONE;
    uint32_t row = (slot - variable->first) % variable->dims[0];
    return row < rows->fitted_count ? ROW_NONE : row - rows->fitted_count;
}

bool extension_is_outcome(const Extension *extension, const Variable *variable)
{
    const Graph *fitted = extension->fitted->graph;
    return graph_has_kind(fitted, graph_variable(fitted, variable->name), SLOT_OBSERVED);
}

void extension_load(const Extension *extension, const double *draw, double *values, double *scratch)
{
    for (size_t k = 0; k < extension->held.count; k++)
        values[extension->held.slots[k]] = draw[k];
    derive_stored(extension->model->graph, values, scratch);
}
