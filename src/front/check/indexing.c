#include "front/check/indexing.h"
#include "syntax/rewrite.h"

#include <string.h>

static bool has_data_beyond(const Symbol *symbol, uint32_t rows)
{
    const DataArray *array = &symbol->given->array;
    for (uint32_t k = 0; k < array->length; k++)
        if (k % symbol->variable.dims[0] >= rows && !isnan(array->values[k]))
            return true;
    return false;
}

static bool is_by_row(const Term *term)
{
    return term->kind == TERM_READ && term->symbol->given && term->symbol->given->table;
}

/* Numbers of subjects repeat, and stop short of the rows'. So may those of each subject's first row, but
 * such a row names itself. */
static bool holds_ids(const Symbol *symbol)
{
    const DataArray *array = &symbol->given->array;
    g_autofree bool *seen = g_new0(bool, array->length + 1);
    uint32_t distinct = 0;
    bool names_rows = true;
    for (uint32_t k = 0; k < array->length; k++) {
        double id = array->values[k];
        uint32_t row = id >= 1 && id <= array->length ? (uint32_t)id : 0;
        names_rows &= row == 0 || array->values[row - 1] == id;
        distinct += !seen[row];
        seen[row] = true;
    }
    return !names_rows &&
           (symbol->levels.labels ? distinct < array->length : distinct <= array->length / 3 * 2);
}

/* As in age[id[r]], where age[r] or per(id, age) is meant. */
static bool refuse_if_by_subject(BoundProgram *program, const Term *read)
{
    const Term *subscript = read->args[0];
    const Given *given = read->symbol->given;
    if (!is_by_row(read) || !is_by_row(subscript) || subscript->symbol->given->table != given->table ||
        !holds_ids(subscript->symbol) ||
        !has_data_beyond(read->symbol, MIN(read->symbol->rows_used, read->symbol->variable.dims[0] - 1)))
        return false;
    const char *ids = subscript->symbol->variable.name;
    Diag *diag = diag_error(program->in.diags, read->ast->span,
                            "%s has one value for each row of %s, but here it is indexed by %s", given->name,
                            given->table->name, ids);
    diag_note(diag, SPAN_NONE,
              "index it by the row, or take one value for each %s with per(%s, %s) in the data block", ids,
              ids, given->name);
    return true;
}

/* A column of the table that has the levels' own ids, but not in their order; else NULL. */
static const DataArray *ids_out_of_order(BoundProgram *program, const Dataset *table,
                                         const char *const *labels)
{
    g_autoptr(GHashTable) levels = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t k = 0; k < table->row_count; k++)
        g_hash_table_add(levels, (char *)labels[k]);
    const DataArray *found = NULL;
    for (const DataArray *column = table->arrays; column < table->arrays + table->count; column++) {
        g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
        bool all = column->rank == 1 && (column->texts || !column->fault), ordered = true;
        for (uint32_t k = 0; all && k < table->row_count; k++) {
            const char *id = data_element_text(program->arena, column, k);
            all = id && g_hash_table_contains(levels, id) && g_hash_table_add(seen, (char *)id);
            ordered = all && ordered && strcmp(id, labels[k]) == 0;
        }
        if (all && ordered)
            return NULL;
        found = all && !found ? column : found;
    }
    return found;
}

/* A file's array, read by the levels of a factor that another file's column gave. */
static bool refuse_if_out_of_step(BoundProgram *program, const Term *read)
{
    const Given *given = read->symbol->given;
    const Variable *variable = &read->symbol->variable;
    const Symbol *factor = read->args[0]->kind == TERM_READ ? read->args[0]->symbol : NULL;
    if (read->symbol->row_levels.labels || (given->computed && !given->table))
        return false;
    Diag *diag = NULL;
    bool by_factor = factor && factor->levels.labels &&
                     !(factor->given && given->table && factor->given->table == given->table);
    const DataArray *ids = NULL;
    if (by_factor && factor->levels.count != variable->dims[0] &&
        has_data_beyond(read->symbol, factor->levels.count))
        diag = diag_error(program->in.diags, read->ast->span,
                          "%s has %u values, but %s has %u levels, so they would not be in step", given->name,
                          variable->dims[0], factor->variable.name, factor->levels.count);
    else if (given->table && variable->labels[0] && (by_factor || !factor) &&
             (ids = ids_out_of_order(program, given->table, variable->labels[0])))
        diag = diag_error(program->in.diags, read->ast->span,
                          "%s is read here in the order of a factor's levels, but %s is not sorted by %s",
                          given->name, given->table->name, ids->name);
    if (diag)
        diag_note(diag, given->array.span,
                  "give it one value for each level, in sorted order and after any --where, or join it to "
                  "the main table");
    return diag != NULL;
}

static bool has_offset(const Term *term, const Loop *loop)
{
    const Term *subscript = term->arg_count > 0 ? term->args[0] : NULL;
    return subscript && term_is(subscript, FUNCTION_ADD) && subscript->counters >> loop->depth & 1;
}

/* A series leaves its last rows out on purpose: its loop ends at n - 1, it defines y[t + 1], or its outcome
 * is a shorter array that the data block made. So does a loop that only reports. */
static bool stops_short(const Loop *loop, const Relation *relation)
{
    const AstExpr *range = loop->range->ast;
    const AstExpr *end = range->kind == AST_BINARY && range->op == AST_RANGE ? range->args[1] : NULL;
    const Symbol *own = relation->symbol;
    return !end || (end->kind == AST_BINARY && end->op == AST_SUBTRACT) ||
           has_offset(relation->target, loop) ||
           (own->given && own->given->computed && !own->given->table && !own->row_levels.labels) ||
           (!relation->is_random && !own->is_read && !loop->from_data);
}

/* How far its loop goes, whether or not a bound or a branch then reads the element. */
static uint32_t reach_of(const Term *read, const Relation *relation)
{
    const Loop *loop = read->args[0]->kind == TERM_COUNTER ? read->args[0]->loop : NULL;
    int32_t last = 0;
    for (uint32_t pass = 0;
         loop && pass < loop->pass_count && pass < (loop->width ? loop->width : UINT32_MAX); pass++)
        last = MAX(last, loop_pass(loop, pass).counter);
    return loop && stops_short(loop, relation) ? UINT32_MAX : (uint32_t)last;
}

/* As 1:max(id) does, and 1:subjects after subjects <- max(id). */
static bool ends_at_a_maximum(const BoundProgram *program, const Loop *loop)
{
    const AstExpr *end = loop->range->ast->args[1];
    const GPtrArray *definers =
        end->kind == AST_NAME ? clauses_defining(program->in.arranged->clauses, end->name) : NULL;
    if (definers && definers->len == 1)
        end = ((const Clause *)definers->pdata[0])->statement->value;
    return ast_is_call(end, "max", 1);
}

static bool refuse_if_partly_used(BoundProgram *program, const Term *read)
{
    const Symbol *symbol = read->symbol;
    const Given *given = symbol->given;
    const Term *subscript = read->args[0];
    uint32_t rows = symbol->variable.dims[0];
    /* A loop over subjects is wrong for a table's column, even if another loop reads every row. */
    bool over_subjects = subscript->kind == TERM_COUNTER && given->table && read->reach < rows &&
                         ends_at_a_maximum(program, subscript->loop);
    uint32_t used = over_subjects ? read->reach : symbol->rows_used;
    if (subscript->kind != TERM_COUNTER || used == 0 || used >= rows ||
        (given->computed && !given->table && !symbol->row_levels.labels) || !has_data_beyond(symbol, used))
        return false;
    const char *name = symbol->variable.name;
    Diag *diag =
        diag_error(program->in.diags, read->ast->span, "%s uses only the first %u of the %u %s of %s",
                   used < symbol->rows_used ? "this" : "the model", used, rows,
                   symbol->variable.rank > 1 ? "rows" : "values", name);
    diag_note(diag, subscript->loop->range->ast->span, "this is the loop's range");
    if (given->table && used <= rows / 2)
        diag_note(diag, SPAN_NONE, "if the loop is over subjects, per(id, %s) gives one value for each",
                  name);
    if (used == symbol->rows_used)
        diag_note(diag, SPAN_NONE, "if the rest are meant to be left out, drop them with %s",
                  given->table ? "--where"
                               : arena_printf(program->arena, "--set '%s = %s[1:%u%s]'", name, name, used,
                                              symbol->variable.rank > 1 ? ", " : ""));
    return true;
}

/* Its rows have moved up, so the ids of another table no longer name them. */
static bool refuse_if_rows_dropped(BoundProgram *program, const Term *read)
{
    const Term *subscript = read->args[0];
    const Dataset *table = read->symbol->given->table;
    const GPtrArray *files = program->in.catalog->whole_files;
    if (!table || !is_by_row(subscript) || subscript->symbol->given->table == table ||
        subscript->symbol->levels.labels)
        return false;
    for (guint f = 0; f < files->len; f++) {
        const Dataset *file = files->pdata[f];
        if (file->name == table->name && file->row_count > table->row_count) {
            diag_error(program->in.diags, read->ast->span,
                       "--where dropped rows of %s, so %s no longer names them: join it to the main table",
                       table->name, subscript->symbol->variable.name);
            return true;
        }
    }
    return false;
}

/* Calls `visit` for every subscripted use of data, on either side, until it refuses one of that array. */
static void each_read(BoundProgram *program,
                      bool (*visit)(BoundProgram *program, const Relation *relation, Term *read))
{
    bool *refused = ARENA_NEW(program->arena, bool, program->symbols->len + 1);
    for (guint k = 0; k < program->relations->len; k++) {
        const Relation *relation = program->relations->pdata[k];
        for (guint r = 0; relation_origin(program, relation) <= LAYER_PRIOR && r <= relation->reads->len;
             r++) {
            Term *read = r == 0 ? relation->target : relation->reads->pdata[r - 1];
            if (read->symbol->given && !read->symbol->given->array.fault && read->arg_count > 0 &&
                !refused[read->symbol->index])
                refused[read->symbol->index] = visit(program, relation, read);
        }
    }
}

static bool note_reach(BoundProgram *program, const Relation *relation, Term *read)
{
    (void)program;
    read->reach = reach_of(read, relation);
    read->symbol->rows_used = MAX(read->symbol->rows_used, read->reach);
    return false;
}

void indexing_note_reach(BoundProgram *program)
{
    each_read(program, note_reach);
}

static bool refuse(BoundProgram *program, const Relation *relation, Term *read)
{
    (void)relation;
    return refuse_if_by_subject(program, read) || refuse_if_out_of_step(program, read) ||
           refuse_if_rows_dropped(program, read) || refuse_if_partly_used(program, read);
}

void indexing_check(BoundProgram *program)
{
    each_read(program, refuse);
}
