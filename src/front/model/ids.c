#include "front/model/ids.h"

#include "diag/suggest.h"
#include "front/model/details.h"

#include <math.h>

Given *details_find_data(const Model *model, const char *name, Diags *diags)
{
    const Catalog *catalog = model->catalog;
    Given *given = catalog_find(catalog, name);
    given = given ? given : catalog_find_by_case(catalog, name);
    if (given)
        return given;
    Suggestion nearest = suggestion_for(name);
    for (guint k = 0; k < catalog->givens->len; k++)
        suggestion_offer(&nearest, ((const Given *)catalog->givens->pdata[k])->name);
    Diag *diag = diag_error(diags, SPAN_NONE, "the data have no column %s", name);
    diag_suggest(diag, nearest.name);
    if (model->details->is_snapshot)
        diag_note(diag, SPAN_NONE,
                  "a run holds only the columns that its model read: fit again with --keep-columns %s", name);
    return NULL;
}

static const char *text_of(Arena *arena, const Given *given, uint32_t element)
{
    double value = given->array.texts ? NAN : given->array.values[element];
    if (value >= 1 && value <= given->levels.count)
        return given->levels.labels[(size_t)value - 1];
    return data_element_text(arena, &given->array, element);
}

bool ids_find(const Model *model, const char *name, Ids *ids, Diags *diags)
{
    const Given *given = details_find_data(model, name, diags);
    if (!given ||
        ((given->array.unusable || !given->array.texts) && data_require_numbers(&given->array, diags)))
        return false;
    const DataArray *array = &given->array;
    if (array->rank != 1) {
        diag_error(diags, array->span, "%s is not a column: it must have one value for each row", name);
        return false;
    }
    const char **texts = ARENA_NEW(model->arena, const char *, array->length);
    for (uint32_t k = 0; k < array->length; k++) {
        texts[k] = text_of(model->arena, given, k);
        if (!texts[k]) {
            diag_error(diags, data_element_span(model->arena, array, k), "%s[%u] is missing", name, k + 1);
            return false;
        }
    }
    *ids = (Ids){texts, array->length, model->table && given->table == model->table};
    return true;
}
