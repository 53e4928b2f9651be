/* A file of initial values, by slot. */
#include "graph/details.h"

#include "data/read.h"
#include "graph/names.h"
#include "graph/read.h"

#include <string.h>

typedef struct {
    const Model *model;
    Arena *arena;
    Diags *diags;
    const char *file;
    double *values;
} Reader;

static bool copy_values(const Reader *reader, const DataArray *array, const Variable *variable)
{
    const Graph *graph = reader->model->graph;
    for (uint32_t k = 0; k < array->length; k++) {
        Slot slot = variable->first + k;
        SlotKind kind = graph->slot_kind[slot];
        double value = array->values[k];
        if (kind == SLOT_UNKNOWN)
            reader->values[slot] = value;
        if (kind == SLOT_UNKNOWN || kind == SLOT_UNDEFINED || isnan(value) || value == graph->values[slot])
            continue;
        const char *name = graph_slot_name(graph, reader->arena, slot);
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

static bool read_array(const Reader *reader, const DataArray *array)
{
    const char *nearest = NULL;
    const Variable *variable = details_find_variable(reader->model, array->name, &nearest);
    if (!variable && g_str_has_prefix(array->name, ".RNG"))
        return true;
    if (!variable) {
        Diag *diag = diag_warning(reader->diags, array->span, "the model has no node %s, so this is not used",
                                  array->name);
        if (nearest)
            diag_note(diag, SPAN_NONE, "did you mean %s?", nearest);
        return true;
    }
    if (data_require_numbers(array, reader->diags))
        return false;
    Value size = {.length = array->length, .rank = array->rank};
    memcpy(size.dims, array->dims, sizeof size.dims);
    if (values_match(size, read_shape(variable)))
        return copy_values(reader, array, variable);
    diag_error(reader->diags, array->span, "%s gives %s for %s, which is %s", reader->file,
               names_of_size(reader->arena, array->rank, array->dims), array->name,
               names_of_size(reader->arena, variable->rank, variable->dims));
    return false;
}

bool model_read_inits(const Model *model, const Source *file, double *values, Diags *diags)
{
    for (Slot slot = 0; slot < model->graph->slot_count; slot++)
        values[slot] = NAN;
    Reader reader = {model, arena_new(), diags, file->name, values};
    const Dataset *dataset = data_read_bytes(reader.arena, file->name, file->text, file->length,
                                             model->details->chosen_dialect, diags);
    bool read = dataset != NULL;
    for (uint32_t k = 0; dataset && k < dataset->count; k++)
        read &= read_array(&reader, &dataset->arrays[k]);
    arena_free(reader.arena);
    return read;
}
