#include "front/model/where.h"

#include "front/bind/bind.h"
#include "front/unroll/schedule.h"
#include "graph/names.h"

#include <string.h>

bool where_applies(const AstExpr *condition, const Dataset *dataset)
{
    bool named = condition->kind == AST_NAME || condition->kind == AST_INDEX;
    for (uint32_t k = 0; named && dataset->is_table && k < dataset->count; k++)
        if (g_ascii_strcasecmp(dataset->arrays[k].name, condition->name) == 0)
            return true;
    for (uint32_t k = 0; k < condition->arg_count; k++)
        if (where_applies(condition->args[k], dataset))
            return true;
    return false;
}

/* As in R, a row whose condition is NA is dropped. */
static bool choose_rows(const Unroller *u, const AstExpr *condition, const Dataset *table, GArray *rows)
{
    const Variable *result = &((const Relation *)u->program->relations->pdata[0])->symbol->variable;
    if (result->length != table->row_count && result->length != 1) {
        diag_error(u->in->diags, condition->span, "this is %s, but %s has %u rows",
                   names_of_size(u->program->arena, result->rank, result->dims), table->name,
                   table->row_count);
        return false;
    }
    for (uint32_t row = 0; row < table->row_count; row++) {
        double keep = *slot_value(u->build, result->first + row % result->length);
        if (isnan(keep) && !number_is_missing(keep)) {
            diag_error(u->in->diags, condition->span, "this is not a number in row %u of %s", row + 1,
                       table->name);
            return false;
        }
        if (keep != 0 && !isnan(keep))
            g_array_append_val(rows, row);
    }
    if (rows->len == 0)
        diag_error(u->in->diags, condition->span, "this keeps none of the %u rows of %s", table->row_count,
                   table->name);
    return rows->len > 0;
}

static bool evaluate_condition(FrontInputs inputs, ProgramCheck *check, const AstExpr *condition,
                               const Dataset *table, GArray *rows)
{
    /* Comparing with 0 makes numbers of it even when it is a bare column. */
    const AstExpr zero = {.kind = AST_NUMBER, .span = condition->span, .depth = 1};
    const AstExpr test = {.kind = AST_BINARY,
                          .op = AST_NOT_EQUAL,
                          .span = condition->span,
                          .args = (const AstExpr *[]){condition, &zero},
                          .arg_count = 2,
                          .depth = condition->depth + 1};
    Layer layer = layer_of_formula(inputs.arena, LAYER_EXPRESSION, "--where", &test);
    GHashTable *columns_read = inputs.catalog->columns_read;
    inputs.catalog = catalog_new(inputs.arena);
    inputs.catalog->columns_read = columns_read;
    catalog_add_dataset(inputs.catalog, table);
    inputs.layers = &layer;
    inputs.layer_count = 1;
    inputs.is_data = true;
    BoundProgram *program = program_new(&inputs);
    const Unroller *u = schedule_program(program, check);
    bool chosen = u && choose_rows(u, condition, table, rows);
    program_free(program);
    return chosen;
}

/* A word among numbers is no fault once its row is dropped, unless every point might mark thousands. */
static void forgive_dropped_cells(DataArray *array)
{
    if (!array->fault || !array->texts)
        return;
    bool has_point = false, is_decimal = false;
    for (uint32_t k = 0; k < array->length; k++) {
        char *end = NULL;
        const char *text = array->texts[k], *point = text ? strchr(text, '.') : NULL;
        if (text && (g_ascii_strtod(text, &end) != array->values[k] || *end))
            return;
        has_point |= point != NULL;
        is_decimal |= point && strlen(point) != strlen(".000");
    }
    if (!has_point || is_decimal) {
        array->fault = NULL;
        array->unusable = false;
    }
}

static const Dataset *keep_rows(Arena *arena, const Dataset *table, const GArray *rows)
{
    const Dataset *kept = dataset_take_rows(arena, table, rows);
    for (uint32_t k = 0; k < kept->count; k++)
        forgive_dropped_cells((DataArray *)&kept->arrays[k]);
    return kept;
}

Selection where_filter(FrontInputs inputs, ProgramCheck *check, const AstExpr *condition, Selection table)
{
    GArray *rows = arena_list(inputs.arena, sizeof(uint32_t));
    if (!evaluate_condition(inputs, check, condition, table.dataset, rows))
        return (Selection){0};
    uint32_t *places = ARENA_NEW(inputs.arena, uint32_t, rows->len);
    for (guint k = 0; k < rows->len; k++)
        places[k] = table.rows[g_array_index(rows, uint32_t, k)];
    const char *text = condition->span.source->text;
    return (Selection){keep_rows(inputs.arena, table.dataset, rows), places, table.file_row_count,
                       table.condition ? arena_printf(inputs.arena, "(%s) && (%s)", table.condition, text)
                                       : text};
}
