/* A file of initial values, by slot. */
#include "front/model/details.h"

#include "data/read.h"
#include "diag/suggest.h"
#include "front/bind/spatial.h"
#include "front/eval/read.h"
#include "graph/names.h"
#include "runtime/math/rounding.h"

#include <string.h>

typedef struct {
    const Model *model;
    Arena *arena;
    Diags *diags;
    const char *file;
    double *values;
} Reader;

/* After `level[k] <- shared`, level[k] is another name for shared. */
static Slot slot_behind(const Graph *graph, Slot slot)
{
    while (graph->slot_kind[slot] == SLOT_INLINED || graph->slot_kind[slot] == SLOT_STORED) {
        uint32_t node = graph->slot_node[slot];
        const Shape *shape = node_shape(&graph->table, node);
        if (shape->kind != SHAPE_FORMULA || shape->length != 1 || shape->code->op != OP_VAR)
            break;
        slot = node_row(&graph->table, node)[0];
    }
    return slot;
}

static bool copy_values(const Reader *reader, const DataArray *array, const Variable *variable)
{
    const Graph *graph = reader->model->graph;
    for (uint32_t k = 0; k < array->length; k++) {
        Slot named = variable->first + k, slot = slot_behind(graph, named);
        SlotKind kind = graph->slot_kind[slot];
        double value = array->values[k];
        /* A start under the node's own name outranks one under another. */
        if (kind == SLOT_UNKNOWN && !isnan(value) && (slot == named || isnan(reader->values[slot])))
            reader->values[slot] = value;
        if (kind == SLOT_UNKNOWN || kind == SLOT_UNDEFINED || isnan(value) ||
            rounding_equals(value, graph->values[slot]))
            continue;
        const char *name = graph_slot_name(graph, reader->arena, named);
        Diag *diag = diag_error(reader->diags, data_element_span(reader->arena, array, k),
                                "%s cannot have the initial value %.15g: it is %s", name, value,
                                kind == SLOT_OBSERVED   ? "observed"
                                : kind == SLOT_CONSTANT ? "a constant"
                                                        : "given by a formula");
        diag_note(diag, SPAN_NONE,
                  "only unknowns that have a distribution take initial values; write NA for the rest");
        return false;
    }
    return true;
}

static bool has_size_of(const DataArray *array, const Variable *variable)
{
    return values_match(value_of_size(array->rank, array->dims),
                        value_of_size(variable->rank, variable->dims));
}

static bool read_array(const Reader *reader, const DataArray *array, const Variable *variable)
{
    if (data_require_numbers(array, reader->diags))
        return false;
    if (has_size_of(array, variable))
        return copy_values(reader, array, variable);
    diag_error(reader->diags, array->span, "%s gives %s for %s, which is %s", reader->file,
               names_of_size(reader->arena, array->rank, array->dims), array->name,
               names_of_size(reader->arena, variable->rank, variable->dims));
    return false;
}

static bool lacks_start(const Reader *reader, const Variable *variable)
{
    const Graph *graph = reader->model->graph;
    bool has_unknown = false;
    for (uint32_t k = 0; k < variable->length; k++) {
        Slot slot = slot_behind(graph, variable->first + k);
        if (!isnan(reader->values[slot]))
            return false;
        has_unknown |= graph->slot_kind[slot] == SLOT_UNKNOWN;
    }
    return has_unknown;
}

/* The unknown that a stray name misspells, or names an element of, and that the file leaves with no start. */
static const char *meant_by(const Reader *reader, const DataArray *array)
{
    const Graph *graph = reader->model->graph;
    g_autofree char *stem = g_strndup(array->name, strcspn(array->name, "["));
    bool is_element = strcmp(stem, array->name) != 0;
    Suggestion best = suggestion_for(stem);
    for (const Variable *variable = graph->variables; variable < graph->variables + graph->variable_count;
         variable++)
        if (names_resemble(stem, variable->name) && (is_element || has_size_of(array, variable)) &&
            lacks_start(reader, variable))
            suggestion_offer(&best, variable->name);
    return best.name;
}

/* Files of starts outlive the nodes of earlier models, so a stray name is a fault only if it looks like a
 * slip. */
static bool report_stray(const Reader *reader, const DataArray *array)
{
    const char *meant = meant_by(reader, array), *nearest = NULL;
    if (meant) {
        Diag *diag = diag_error(reader->diags, array->span, "the model has no node %s, and %s has no start",
                                array->name, meant);
        diag_note(diag, SPAN_NONE, "give all of %s under that name, or take this start out", meant);
        return false;
    }
    Diag *diag = diag_warning(reader->diags, array->span, "the model has no node %s, so this is not used",
                              array->name);
    details_find_variable(reader->model, array->name, &nearest);
    diag_suggest(diag, nearest);
    return true;
}

/* Brings counts and shares that were rounded in writing into their supports. */
static void mend_rounding(const Graph *graph, double *values)
{
    for (uint32_t node = 0; node < graph->table.node_count; node++) {
        const Shape *shape = node_shape(&graph->table, node);
        if (shape->kind != SHAPE_RANDOM || (!shape->dist->discrete && shape->dist->tie != TIE_SIMPLEX))
            continue;
        double total = 0;
        for (uint32_t k = 0; k < shape->value_count; k++)
            total += values[node_element(&graph->table, node, k)];
        for (uint32_t k = 0; k < shape->value_count; k++) {
            double *x = &values[node_element(&graph->table, node, k)];
            *x = shape->dist->discrete ? rounding_count(*x)
                                       : *x / dist_rounded_total(total, shape->value_count);
        }
    }
}

/* A start for what has car.normal is one for its free form. */
static const Variable *started_by(const Reader *reader, const char *name)
{
    const Graph *graph = reader->model->graph;
    const Variable *named = graph_variable(graph, name),
                   *free = graph_variable(graph, arena_printf(reader->arena, "%s" SPATIAL_FREE_SUFFIX, name));
    return named && free && !graph_has_kind(graph, named, SLOT_UNKNOWN) && graph_has_sampled(graph, free)
               ? free
               : named;
}

bool model_read_inits(const Model *model, const Source *file, double *values, Diags *diags)
{
    for (Slot slot = 0; slot < model->graph->slot_count; slot++)
        values[slot] = NAN;
    Reader reader = {model, arena_new(), diags, file->name, values};
    const Dataset *dataset = data_read_bytes(reader.arena, file->name, file->text, file->length,
                                             model->details->chosen_dialect, diags);
    bool read = dataset != NULL;
    for (uint32_t k = 0; dataset && k < dataset->count; k++) {
        const Variable *variable = started_by(&reader, dataset->arrays[k].name);
        read &= !variable || read_array(&reader, &dataset->arrays[k], variable);
    }
    for (uint32_t k = 0; dataset && k < dataset->count; k++) {
        const DataArray *array = &dataset->arrays[k];
        if (!graph_variable(model->graph, array->name) && !g_str_has_prefix(array->name, ".RNG"))
            read &= report_stray(&reader, array);
    }
    mend_rounding(model->graph, values);
    arena_free(reader.arena);
    return read;
}
