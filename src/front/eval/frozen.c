#include "front/eval/frozen.h"
#include "syntax/print.h"

#include <string.h>

struct FrozenSummaries {
    Arena *arena;
    GHashTable *kept;   /* by a term's place in the text and in its loops */
    GHashTable *arrays; /* the fitted data, by name */
    const Dataset *table;
    GPtrArray *beside_table; /* the arrays of the other files */
    GHashTable *outcomes;    /* names, for FROZEN_OTHER_MODEL */
    FrozenUse use;
    bool applies, renumbers;
};

typedef struct {
    double value;
    FrozenLevels levels;
} Kept;

FrozenSummaries *frozen_new(Arena *arena)
{
    FrozenSummaries *frozen = ARENA_NEW(arena, FrozenSummaries, 1);
    frozen->arena = arena;
    frozen->kept = arena_adopt(arena, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                               (GDestroyNotify)g_hash_table_unref);
    frozen->arrays = name_set_new(arena);
    frozen->beside_table = arena_pointers(arena);
    return frozen;
}

FrozenSummaries *frozen_copy(const FrozenSummaries *frozen, Arena *arena)
{
    FrozenSummaries *copy = arena_copy(arena, frozen, 1, sizeof *frozen);
    copy->arena = arena;
    return copy;
}

void frozen_begin(FrozenSummaries *frozen)
{
    if (!frozen || frozen->applies)
        return;
    g_hash_table_remove_all(frozen->kept);
    g_hash_table_remove_all(frozen->arrays);
    g_ptr_array_set_size(frozen->beside_table, 0);
    frozen->table = NULL;
}

void frozen_freeze(FrozenSummaries *frozen, FrozenUse use)
{
    frozen->applies = true;
    frozen->use = use;
}

static gboolean has_levels(gpointer place, gpointer entry, gpointer wanted)
{
    (void)place;
    const FrozenLevels *own = &((const Kept *)entry)->levels;
    const Levels *levels = wanted;
    bool same = own->labels && own->count == levels->count;
    for (uint32_t k = 0; same && k < own->count; k++)
        same = strcmp(own->labels[k], levels->labels[k]) == 0;
    return same;
}

void frozen_release_levels(FrozenSummaries *frozen, const char *const *labels, uint32_t count)
{
    g_hash_table_foreach_remove(frozen->kept, has_levels, &(Levels){.labels = labels, .count = count});
    frozen->renumbers = true;
}

bool frozen_applies(const FrozenSummaries *frozen)
{
    return frozen && frozen->applies;
}

bool frozen_extends_fit(const FrozenSummaries *frozen)
{
    return frozen_applies(frozen) && frozen->use != FROZEN_OTHER_MODEL;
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

const Dataset *frozen_other_files(FrozenSummaries *frozen, const Catalog *catalog)
{
    if (!frozen_applies(frozen) || frozen->use != FROZEN_ROWS_REPLACED || !frozen->table)
        return NULL;
    GArray *arrays = arena_list(frozen->arena, sizeof(DataArray));
    for (guint k = 0; k < frozen->beside_table->len; k++) {
        const DataArray *array = frozen->beside_table->pdata[k];
        if (!catalog_find(catalog, array->name))
            g_array_append_vals(arrays, array, 1);
    }
    return dataset_with(frozen->arena, (Dataset){.name = "the run's data"}, arrays);
}

const Dataset *frozen_dataset(FrozenSummaries *frozen, const Dataset *dataset, bool is_main_table)
{
    if (!frozen || frozen->use == FROZEN_OTHER_MODEL)
        return dataset;
    if (!frozen->applies) {
        frozen->table = is_main_table ? dataset : frozen->table;
        for (uint32_t k = 0; k < dataset->count; k++) {
            g_hash_table_insert(frozen->arrays, (char *)dataset->arrays[k].name, (void *)&dataset->arrays[k]);
            if (!is_main_table)
                g_ptr_array_add(frozen->beside_table, (void *)&dataset->arrays[k]);
        }
        return dataset;
    }
    GArray *arrays =
        g_array_append_vals(arena_list(frozen->arena, sizeof(DataArray)), dataset->arrays, dataset->count);
    for (guint k = 0; k < arrays->len; k++) {
        DataArray *array = &g_array_index(arrays, DataArray, k);
        const DataArray *fitted = g_hash_table_lookup(frozen->arrays, array->name);
        if (fitted && fitted->meaning == MEANING_CODE && fitted->texts && array->texts && !array->unusable)
            recode(frozen->arena, fitted, array);
    }
    for (uint32_t k = 0; is_main_table && frozen->table && k < frozen->table->count; k++)
        if (frozen->table->arrays[k].rank == 1 && !has_column(dataset, frozen->table->arrays[k].name))
            g_array_append_vals(
                arrays, (DataArray[]){missing_column(frozen->arena, dataset, frozen->table->arrays[k].name)},
                1);
    return dataset_with(frozen->arena, *dataset, arrays);
}

/* What the names of one compilation are, as far as the text shows. */
typedef struct FrozenNames {
    GHashTable *sizes, *from_rows, *under_options;
} FrozenNames;

static const FrozenNames *names_of(Evaluator *ev)
{
    if (ev->frozen_names)
        return ev->frozen_names;
    GHashTable *arrays = name_set_new(ev->program->arena);
    for (guint f = 0; f < ev->in->catalog->whole_files->len; f++) {
        const Dataset *file = ev->in->catalog->whole_files->pdata[f];
        for (uint32_t k = 0; k < file->count; k++)
            if (file->is_table || file->arrays[k].length > 1)
                g_hash_table_add(arrays, (char *)file->arrays[k].name);
    }
    const Layers *layers = ev->in->arranged;
    FrozenNames names = {clauses_sizes(layers->clauses), layers_downstream(layers, arrays),
                         layers_under_fresh_options(layers)};
    return ev->frozen_names = arena_copy(ev->program->arena, &names, 1, sizeof names);
}

/* As the number of subjects is, in 1:max(subject). */
static bool is_size(Evaluator *ev)
{
    return !ev->at.relation ||
           g_hash_table_contains(names_of(ev)->sizes, ev->at.relation->symbol->variable.name);
}

typedef bool TermTest(Evaluator *ev, const Term *term);

/* Through the user's functions too. */
static bool has_part(Evaluator *ev, const Term *term, TermTest *test)
{
    bool found =
        test(ev, term) || (term->kind == TERM_PARAMETER && has_part(ev, term->call->args[term->index], test));
    for (uint32_t k = 0; !found && k < term->arg_count; k++)
        found = has_part(ev, term->args[k], test);
    return found;
}

static bool is_count(Evaluator *ev, const Term *term)
{
    return term_is(term, FUNCTION_LENGTH) || term_is(term, FUNCTION_NROW) ||
           (term->kind == TERM_READ && term->scalar &&
            g_hash_table_contains(names_of(ev)->sizes, term->symbol->variable.name));
}

static bool is_array(Evaluator *ev, const Term *term)
{
    (void)ev;
    return term->kind == TERM_READ && (!term->scalar || term->arg_count > 0);
}

/* As in sum(x) / N or x[r] / length(x), but not N / 2 or r / visits, which count. */
static bool is_scaled_by_count(Evaluator *ev, const Term *term)
{
    return term_is(term, FUNCTION_DIVIDE) && term->args[1]->scalar && term->args[1]->counters == 0 &&
           has_part(ev, term->args[1], is_count) && !has_part(ev, term->args[0], is_count) &&
           (term->counters == 0 || has_part(ev, term->args[0], is_array));
}

/* As x[1] is in x[r] - x[1], but not in y[1] ~ dnorm(x[1], 1). */
static bool is_origin(const Term *term, const Relation *relation)
{
    const Term *target = relation->target;
    const Given *given = term->kind == TERM_READ && !term->symbol->is_forgotten ? term->symbol->given : NULL;
    return given && given->table && term->scalar && term->arg_count > 0 && term->counters == 0 &&
           (target->arg_count == 0 || target->args[0]->counters);
}

void frozen_mark(Evaluator *ev, Term *term)
{
    const Relation *relation = ev->at.relation;
    if (!ev->in->frozen || is_size(ev))
        return;
    const char *name = relation->symbol->variable.name;
    bool is_constant = term == relation->value && term->scalar && !relation->loop &&
                       relation->target->arg_count == 0 &&
                       g_hash_table_contains(names_of(ev)->from_rows, name) &&
                       !g_hash_table_contains(names_of(ev)->under_options, name);
    Term *held = is_constant || is_origin(term, relation) ? term
                 : is_scaled_by_count(ev, term)           ? term->args[1]
                                                          : NULL;
    if (held) {
        held->is_statistic = true;
        held->is_arithmetic = false;
    }
}

static bool reads_a_row(Evaluator *ev, const Term *term)
{
    /* As in sum(x * (subject == i)), where i is now another subject. */
    if (ev->in->frozen->renumbers && term_is(term, FUNCTION_EQUAL))
        return term->counters;
    return (term->kind == TERM_READ || term->kind == TERM_PARAMETER) && term->arg_count > 0 &&
           term->args[0]->counters;
}

static bool is_redefined(Evaluator *ev, const Term *term)
{
    if (term->kind != TERM_READ)
        return false;
    /* A column that is only transformed, as by x = 2 * x, is another design and keeps its fitted summaries.
     */
    const GPtrArray *definers = clauses_defining(ev->in->arranged->clauses, term->symbol->variable.name);
    const Clause *last = definers->len > 0 ? definers->pdata[definers->len - 1] : NULL;
    const Given *given = catalog_find(ev->in->catalog, term->symbol->variable.name);
    return last && layers_is_fresh(ev->in->arranged, last) &&
           (ev->in->frozen->use == FROZEN_OTHER_MODEL || !(given && given->table));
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

static char *with_counters(Evaluator *ev, const Term *term, GString *key)
{
    for (const Loop *loop = term->loop; loop; loop = loop->outer)
        if (term->counters >> loop->depth & 1)
            g_string_append_printf(key, " %d", ev->at.counters[loop->depth]);
    return g_string_free(key, false);
}

static char *place_of(Evaluator *ev, const Term *term)
{
    GString *place = g_string_new(NULL);
    append_place(place, term);
    return with_counters(ev, term, place);
}

/* Another model has other places, so there a summary is known by its words. */
static char *words_of(Evaluator *ev, const Term *term)
{
    if (term->reads_parameter || (term->counters && has_part(ev, term, reads_a_row)))
        return NULL;
    const Relation *relation = ev->at.relation;
    bool is_named = relation && term == relation->value && term->is_statistic;
    GString *words = g_string_new(NULL);
    g_string_printf(words, "%s <- %s", is_named ? relation->symbol->variable.name : "",
                    ast_expr_text(ev->program->arena, term->ast));
    return with_counters(ev, term, words);
}

static const Kept *find(Evaluator *ev, const Term *term)
{
    const FrozenSummaries *frozen = ev->in->frozen;
    g_autofree char *key = !frozen_applies(frozen)             ? NULL
                           : frozen->use == FROZEN_OTHER_MODEL ? words_of(ev, term)
                                                               : place_of(ev, term);
    return key ? g_hash_table_lookup(frozen->kept, key) : NULL;
}

static void keep(FrozenSummaries *frozen, char *key, Kept entry)
{
    g_hash_table_insert(frozen->kept, key, arena_copy(frozen->arena, &entry, 1, sizeof entry));
}

static bool reads_an_outcome(Evaluator *ev, const Term *term)
{
    return term->kind == TERM_READ &&
           g_hash_table_contains(ev->in->frozen->outcomes, term->symbol->variable.name);
}

/* It was a constant only while the outcomes were. */
static bool reads_a_draw(Evaluator *ev, const Term *term)
{
    const Symbol *symbol = term->kind == TERM_READ && ev->in->forgetting ? term->symbol : NULL;
    return symbol && (symbol->is_forgotten
                          ? !term->held
                          : !symbol->given &&
                                g_hash_table_contains(ev->in->forgetting->summarised, symbol->variable.name));
}

static bool follows_the_data(Evaluator *ev, const Term *term)
{
    FrozenUse use = ev->in->frozen->use;
    return has_part(ev, term, is_redefined) || has_part(ev, term, reads_a_draw) ||
           (use != FROZEN_ROWS_ADDED && has_part(ev, term, reads_a_row)) ||
           (use == FROZEN_OTHER_MODEL && has_part(ev, term, reads_an_outcome));
}

Scalar frozen_summary(Evaluator *ev, Term *term)
{
    if (!frozen_applies(ev->in->frozen) || follows_the_data(ev, term))
        return NO_SCALAR;
    /* The new data may lack the last of the fitted levels. */
    const Term *first = term_is(term, FUNCTION_MAX) && term->arg_count == 1 ? term->args[0] : NULL;
    if (first && is_size(ev))
        return first->kind == TERM_READ && first->symbol->levels.labels
                   ? scalar_folded(ev->build, first->symbol->levels.count)
                   : NO_SCALAR;
    const Kept *entry = find(ev, term);
    return entry && !isnan(entry->value) ? scalar_folded(ev->build, entry->value) : NO_SCALAR;
}

void frozen_note_summary(Evaluator *ev, Term *term, Scalar value)
{
    FrozenSummaries *frozen = ev->in->frozen;
    if (!frozen || frozen->applies || !scalar_is_constant(value))
        return;
    keep(frozen, place_of(ev, term), (Kept){.value = value.value});
    char *words = words_of(ev, term);
    const Kept *earlier = words ? g_hash_table_lookup(frozen->kept, words) : NULL;
    if (words)
        keep(frozen, words, (Kept){.value = earlier && earlier->value != value.value ? NAN : value.value});
}

FrozenSummaries *frozen_for_other_model(const FrozenSummaries *frozen, GHashTable *outcomes)
{
    FrozenSummaries *other = frozen_copy(frozen, frozen->arena);
    other->use = FROZEN_OTHER_MODEL;
    other->outcomes = outcomes;
    return other;
}

const FrozenLevels *frozen_levels(Evaluator *ev, const Term *term)
{
    const Kept *entry = find(ev, term);
    return entry && (entry->levels.labels || entry->levels.values) ? &entry->levels : NULL;
}

void frozen_note_levels(Evaluator *ev, const Term *term, FrozenLevels levels)
{
    if (levels.values)
        levels.values = arena_copy(ev->in->frozen->arena, levels.values, (size_t)levels.count * levels.width,
                                   sizeof *levels.values);
    keep(ev->in->frozen, place_of(ev, term), (Kept){.levels = levels});
    char *words = function_summarises_rows(term->index) ? words_of(ev, term) : NULL;
    if (words)
        keep(ev->in->frozen, words, (Kept){.levels = levels});
}
