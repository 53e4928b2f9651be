#include "front/eval/recall.h"

#include <string.h>

struct Recall {
    Arena *arena;
    GHashTable *memories; /* by a term's place in the text and in its loops */
    GHashTable *arrays;   /* the fitted data, by name */
    const Dataset *table;
    RecallUse use;
    bool closed, renumbers;
};

typedef struct {
    double value;
    RecalledLevels levels;
} Memory;

Recall *recall_new(Arena *arena)
{
    Recall *recall = ARENA_NEW(arena, Recall, 1);
    recall->arena = arena;
    recall->memories = arena_adopt(arena, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                   (GDestroyNotify)g_hash_table_unref);
    recall->arrays = name_set_new(arena);
    return recall;
}

void recall_close(Recall *recall, RecallUse use)
{
    recall->closed = true;
    recall->use = use;
}

static gboolean has_levels(gpointer place, gpointer memory, gpointer wanted)
{
    (void)place;
    const RecalledLevels *own = &((const Memory *)memory)->levels;
    const Levels *levels = wanted;
    bool same = own->labels && own->count == levels->count;
    for (uint32_t k = 0; same && k < own->count; k++)
        same = strcmp(own->labels[k], levels->labels[k]) == 0;
    return same;
}

void recall_release_levels(Recall *recall, const char *const *labels, uint32_t count)
{
    g_hash_table_foreach_remove(recall->memories, has_levels, &(Levels){.labels = labels, .count = count});
    recall->renumbers = true;
}

bool recall_is_closed(const Recall *recall)
{
    return recall && recall->closed;
}

/* A file that has only some of a factor's levels numbers them afresh. */
static void recode(Arena *arena, const DataArray *fitted, DataArray *array)
{
    g_autoptr(GHashTable) codes = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t k = 0; k < fitted->length; k++)
        if (fitted->texts[k])
            g_hash_table_insert(codes, (char *)fitted->texts[k], (double *)&fitted->values[k]);
    double *values = ARENA_NEW(arena, double, array->length);
    array->fault = NULL;
    for (uint32_t k = 0; k < array->length; k++) {
        const double *code = array->texts[k] ? g_hash_table_lookup(codes, array->texts[k]) : NULL;
        values[k] = code ? *code : NAN;
        if (code || !array->texts[k] || array->fault)
            continue;
        array->fault =
            arena_printf(arena, "%s has the level '%s', which the fitted data lack, so it has no code",
                         array->name, array->texts[k]);
        array->fault_span = data_element_span(arena, array, k);
    }
    array->values = values;
    array->meaning = MEANING_CODE;
}

static bool has_column(const Dataset *table, const char *name)
{
    for (uint32_t k = 0; k < table->count; k++)
        if (g_ascii_strcasecmp(table->arrays[k].name, name) == 0)
            return true;
    return false;
}

static DataArray missing_column(Arena *arena, const Dataset *table, const char *name)
{
    double *values = ARENA_NEW(arena, double, table->row_count);
    for (uint32_t row = 0; row < table->row_count; row++)
        values[row] = NAN;
    return (DataArray){.name = name,
                       .span = span_of_line(arena, table->name, 0),
                       .rank = 1,
                       .dims = {table->row_count},
                       .length = table->row_count,
                       .values = values};
}

const Dataset *recall_dataset(Recall *recall, const Dataset *dataset, bool is_main_table)
{
    if (!recall)
        return dataset;
    if (!recall->closed) {
        recall->table = is_main_table ? dataset : recall->table;
        for (uint32_t k = 0; k < dataset->count; k++)
            g_hash_table_insert(recall->arrays, (char *)dataset->arrays[k].name, (void *)&dataset->arrays[k]);
        return dataset;
    }
    GArray *arrays =
        g_array_append_vals(arena_list(recall->arena, sizeof(DataArray)), dataset->arrays, dataset->count);
    for (guint k = 0; k < arrays->len; k++) {
        DataArray *array = &g_array_index(arrays, DataArray, k);
        const DataArray *fitted = g_hash_table_lookup(recall->arrays, array->name);
        if (fitted && fitted->meaning == MEANING_CODE && fitted->texts && array->texts && !array->unusable)
            recode(recall->arena, fitted, array);
    }
    for (uint32_t k = 0; is_main_table && recall->table && k < recall->table->count; k++)
        if (recall->table->arrays[k].rank == 1 && !has_column(dataset, recall->table->arrays[k].name))
            g_array_append_vals(
                arrays, (DataArray[]){missing_column(recall->arena, dataset, recall->table->arrays[k].name)},
                1);
    Dataset *matched = arena_copy(recall->arena, dataset, 1, sizeof *dataset);
    matched->arrays = (const DataArray *)(void *)arrays->data;
    matched->count = arrays->len;
    return matched;
}

static bool range_has(const AstExpr *range, const char *name, const AstExpr *part)
{
    if (range == part || (range->kind == AST_NAME && g_strcmp0(range->name, name) == 0))
        return true;
    if (range->kind == AST_CALL && (strcmp(range->name, "length") == 0 || strcmp(range->name, "dim") == 0))
        return false;
    for (uint32_t k = 0; k < range->arg_count; k++)
        if (range_has(range->args[k], name, part))
            return true;
    return false;
}

static bool loops_have(AstBlock block, const char *name, const AstExpr *part)
{
    for (uint32_t k = 0; k < block.count; k++) {
        const AstStatement *loop = block.statements[k];
        if (loop->kind == AST_LOOP &&
            (range_has(loop->value, name, part) || loops_have(loop->body, name, part)))
            return true;
    }
    return false;
}

bool recall_sizes_a_loop(const AstModel *tree, const char *name)
{
    return loops_have(tree->data, name, NULL) || loops_have(tree->model, name, NULL);
}

/* As the number of subjects is, in 1:max(subject). */
static bool is_size(const Evaluator *ev, const Term *term)
{
    const AstModel *tree = ev->in->tree;
    const Relation *relation = ev->at.relation;
    return loops_have(tree->data, NULL, term->ast) || loops_have(tree->model, NULL, term->ast) ||
           (relation && recall_sizes_a_loop(tree, relation->symbol->variable.name));
}

typedef bool TermTest(const Evaluator *ev, const Term *term);

/* Through the user's functions too. */
static bool has_part(const Evaluator *ev, const Term *term, TermTest *test)
{
    bool found =
        test(ev, term) || (term->kind == TERM_PARAMETER && has_part(ev, term->call->args[term->index], test));
    for (uint32_t k = 0; !found && k < term->arg_count; k++)
        found = has_part(ev, term->args[k], test);
    return found;
}

static bool is_count(const Evaluator *ev, const Term *term)
{
    return term_is(term, FUNCTION_LENGTH) || (term->kind == TERM_READ && term->scalar &&
                                              recall_sizes_a_loop(ev->in->tree, term->symbol->variable.name));
}

bool recall_holds_divisor(const Evaluator *ev, const Term *term)
{
    return ev->in->recall && term_is(term, FUNCTION_DIVIDE) && term->scalar && term->counters == 0 &&
           has_part(ev, term->args[1], is_count) && !has_part(ev, term->args[0], is_count) &&
           !is_size(ev, term);
}

static bool reads_a_row(const Evaluator *ev, const Term *term)
{
    /* As in sum(x * (subject == i)), where i is now another subject. */
    if (ev->in->recall->renumbers && term_is(term, FUNCTION_EQUAL))
        return term->counters;
    return (term->kind == TERM_READ || term->kind == TERM_PARAMETER) && term->arg_count > 0 &&
           term->args[0]->counters;
}

static bool is_redefined(const Evaluator *ev, const Term *term)
{
    if (term->kind != TERM_READ)
        return false;
    /* A column that is only transformed, as by x = 2 * x, is another design and keeps its fitted summaries.
     */
    const GPtrArray *definers = clauses_defining(ev->in->arranged->clauses, term->symbol->variable.name);
    const Clause *last = definers->len > 0 ? definers->pdata[definers->len - 1] : NULL;
    const Given *given = catalog_find(ev->in->catalog, term->symbol->variable.name);
    return last && layers_is_fresh(ev->in->arranged, last) && !(given && given->table);
}

/* In a user's function one place serves several calls. */
static void append_place(GString *place, const Term *term)
{
    Span span = term->ast->span;
    g_string_append_printf(place, "%p %u %u;", span.source ? (const void *)span.source->text : NULL,
                           span.begin, span.end);
    const Term *call = term->kind == TERM_PARAMETER ? term->call : NULL;
    for (uint32_t k = 0; !call && k < term->arg_count; k++) {
        if (term->args[k]->reads_parameter) {
            append_place(place, term->args[k]);
            return;
        }
    }
    if (call)
        append_place(place, call);
}

static char *place_of(const Evaluator *ev, const Term *term)
{
    GString *place = g_string_new(NULL);
    append_place(place, term);
    for (const Loop *loop = term->loop; loop; loop = loop->outer)
        if (term->counters >> loop->depth & 1)
            g_string_append_printf(place, " %d", ev->at.counters[loop->depth]);
    return g_string_free(place, false);
}

static const Memory *find(const Evaluator *ev, const Term *term)
{
    g_autofree char *place = recall_is_closed(ev->in->recall) ? place_of(ev, term) : NULL;
    return place ? g_hash_table_lookup(ev->in->recall->memories, place) : NULL;
}

static void keep(const Evaluator *ev, const Term *term, Memory memory)
{
    Recall *recall = ev->in->recall;
    g_hash_table_insert(recall->memories, place_of(ev, term),
                        arena_copy(recall->arena, &memory, 1, sizeof memory));
}

Scalar recall_summary(Evaluator *ev, Term *term)
{
    if (!recall_is_closed(ev->in->recall) || has_part(ev, term, is_redefined) ||
        (ev->in->recall->use == RECALL_ROWS_REPLACED && has_part(ev, term, reads_a_row)))
        return NO_SCALAR;
    /* The new data may lack the last of the fitted levels. */
    const Term *first = term_is(term, FUNCTION_MAX) && term->arg_count == 1 ? term->args[0] : NULL;
    if (first && first->kind == TERM_READ && first->symbol->levels.labels && is_size(ev, term))
        return scalar_folded(ev->build, first->symbol->levels.count);
    const Memory *memory = find(ev, term);
    return memory ? scalar_folded(ev->build, memory->value) : NO_SCALAR;
}

void recall_note_summary(Evaluator *ev, Term *term, Scalar value)
{
    if (ev->in->recall && !ev->in->recall->closed && scalar_is_constant(value) &&
        !(term_is(term, FUNCTION_MAX) && is_size(ev, term)))
        keep(ev, term, (Memory){.value = value.value});
}

const RecalledLevels *recall_levels(Evaluator *ev, const Term *term)
{
    const Memory *memory = find(ev, term);
    return memory ? &memory->levels : NULL;
}

void recall_note_levels(Evaluator *ev, const Term *term, RecalledLevels levels)
{
    if (levels.values)
        levels.values = arena_copy(ev->in->recall->arena, levels.values, levels.count, sizeof *levels.values);
    keep(ev, term, (Memory){.levels = levels});
}
