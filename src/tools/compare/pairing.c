#include "tools/compare/pairing.h"

#include "runtime/base/hash.h"
#include "syntax/rewrite.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Arena *arena;
    const Pairable *runs;
    size_t count;
    Coding coding;
} Matcher;

/* For each run, a checksum of each of its cases. */
typedef struct {
    uint64_t *of[2];
} Keys;

static uint64_t text_key(const char *text)
{
    return hash_bytes(HASH_START, text, text ? strlen(text) : 0);
}

static Keys content_keys(const Matcher *m)
{
    Keys keys;
    for (size_t side = 0; side < 2; side++) {
        keys.of[side] = ARENA_NEW(m->arena, uint64_t, m->count);
        for (size_t k = 0; k < m->count; k++)
            keys.of[side][k] = case_at(m->runs[side].cases, k)->content.values[m->coding];
    }
    return keys;
}

typedef uint64_t Trait(const Model *model, const Case *one, const void *detail);

/* `details` has one for each run, or is NULL. */
static Keys refined(const Matcher *m, Keys keys, Trait *trait, const void *const *details)
{
    for (size_t side = 0; side < 2; side++) {
        const Pairable *run = &m->runs[side];
        keys.of[side] = arena_copy(m->arena, keys.of[side], m->count, sizeof(uint64_t));
        for (size_t k = 0; k < m->count; k++)
            keys.of[side][k] = content_mix(
                keys.of[side][k], trait(run->model, case_at(run->cases, k), details ? details[side] : NULL));
    }
    return keys;
}

static bool agree(const Matcher *m, Keys keys)
{
    uint64_t gap = 0;
    for (size_t k = 0; k < m->count; k++)
        gap += content_mix(keys.of[0][k], 0) - content_mix(keys.of[1][k], 0);
    return gap == 0;
}

static bool are_mostly_distinct(const Matcher *m, Keys keys)
{
    g_autoptr(GHashTable) distinct = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (size_t k = 0; k < m->count; k++)
        g_hash_table_add(distinct, &keys.of[0][k]);
    return 2 * (size_t)g_hash_table_size(distinct) > m->count;
}

static uint64_t name_trait(G_GNUC_UNUSED const Model *model, const Case *one,
                           G_GNUC_UNUSED const void *detail)
{
    return text_key(one->name);
}

/* The array of that name among a model's files, and its file. */
static const DataArray *find_array(const Model *model, const char *name, const Dataset **file)
{
    for (size_t k = !model->table; k <= model->dataset_count; k++) {
        *file = k == 0 ? model->table : model->datasets[k - 1];
        const DataArray *array = dataset_find(*file, name);
        if (array)
            return array;
    }
    return NULL;
}

static uint32_t row_of(const Model *model, const Case *one)
{
    uint32_t node = model->graph->slot_node[one->place];
    return node == NODE_NONE ? ROW_NONE : model_node_row(model, node);
}

/* Its file, and its row there or its place in its array. */
static uint64_t place_trait(const Model *model, const Case *one, G_GNUC_UNUSED const void *detail)
{
    uint32_t row = row_of(model, one);
    if (row != ROW_NONE)
        return content_mix(text_key(model->table->origin), model->kept_rows[row]);
    const Variable *variable = graph_slot_variable(model->graph, one->place);
    const Dataset *file = NULL;
    if (!variable || !find_array(model, variable->name, &file))
        file = model->table ? model->table : model->dataset_count > 0 ? *model->datasets : NULL;
    uint64_t origin = text_key(file ? file->origin : NULL);
    if (!variable || variable->rank == 0)
        return origin;
    uint32_t offset = one->place - variable->first, first = offset % variable->dims[0];
    uint64_t unit = variable->labels[0] ? text_key(variable->labels[0][first]) : first;
    return content_mix(origin, content_mix(unit, offset / variable->dims[0]));
}

/* What an array holds in the case's row; 0 if it has other rows. */
static uint64_t column_trait(const Model *model, const Case *one, const void *detail)
{
    const DataArray *array = detail;
    const Variable *variable = graph_slot_variable(model->graph, one->place);
    if (!variable || variable->rank == 0 || variable->dims[0] != array->dims[0])
        return 0;
    uint64_t key = 0;
    for (uint32_t k = (one->place - variable->first) % array->dims[0]; k < array->length;
         k += array->dims[0]) {
        bool is_word = array->texts && isnan(array->values[k]);
        key = content_mix(key, is_word ? text_key(array->texts[k]) : content_number(array->values[k], 0));
    }
    return key;
}

/* Refines the keys by each column that both runs hold. Returns one that cannot be reconciled, or NULL. */
static const char *refine_by_columns(const Matcher *m, Keys *keys)
{
    const Model *model = m->runs->model;
    const char *conflict = NULL;
    for (size_t d = 0; d < model->dataset_count; d++) {
        for (uint32_t k = 0; k < model->datasets[d]->count; k++) {
            const char *name = model->datasets[d]->arrays[k].name;
            const Dataset *file = NULL;
            const DataArray *a = find_array(model, name, &file),
                            *b = find_array(m->runs[1].model, name, &file);
            if (!b || a->unusable || b->unusable || a->rank == 0 || a->rank != b->rank ||
                memcmp(a->dims + 1, b->dims + 1, (a->rank - 1) * sizeof *a->dims) != 0)
                continue;
            Keys finer = refined(m, *keys, column_trait, (const void *[]){a, b});
            if (agree(m, finer))
                *keys = finer;
            else if (!conflict)
                conflict = name;
        }
    }
    return conflict;
}

static Slot series_of(const Model *model, const Case *one)
{
    const Variable *variable = graph_slot_variable(model->graph, one->place);
    return variable && variable->rank > 0 ? one->place - (one->place - variable->first) % variable->dims[0]
                                          : one->place;
}

static uint64_t series_trait(const Model *model, const Case *one, const void *detail)
{
    return ((const uint64_t *)detail)[series_of(model, one)];
}

/* Two outcomes of one row may be equal. Each is then known by the rest of its column, whatever its name. */
static Keys refined_by_series(const Matcher *m, Keys keys)
{
    const void *sums[2];
    for (size_t side = 0; side < 2; side++) {
        const Pairable *run = &m->runs[side];
        uint64_t *own = ARENA_NEW(m->arena, uint64_t, run->model->graph->slot_count);
        for (size_t k = 0; k < m->count; k++)
            own[series_of(run->model, case_at(run->cases, k))] += keys.of[side][k];
        sums[side] = own;
    }
    Keys finer = refined(m, keys, series_trait, sums);
    return agree(m, finer) ? finer : keys;
}

static bool block_sorts(AstBlock block)
{
    bool found = false;
    for (uint32_t k = 0; k < block.count; k++)
        found |= ast_find_call(block.statements[k]->value, "sort", AST_ANY_COUNT) ||
                 ast_find_call(block.statements[k]->value, "order", AST_ANY_COUNT) ||
                 ast_find_call(block.statements[k]->value, "rank", AST_ANY_COUNT) ||
                 block_sorts(block.statements[k]->body);
    return found;
}

/* Whether the data block may have moved an outcome out of its row. */
static bool is_rearranged(const Pairable *run)
{
    if (!block_sorts(run->model->tree->data))
        return false;
    for (guint k = 0; k < run->cases->len; k++) {
        const Variable *variable = graph_slot_variable(run->model->graph, case_at(run->cases, k)->place);
        if (variable && ast_defines(run->model->tree->data, variable->name))
            return true;
    }
    return false;
}

static bool are_rows_of_one_file(const Matcher *m)
{
    for (size_t side = 0; side < 2; side++)
        for (size_t k = 0; k < m->count; k++)
            if (row_of(m->runs[side].model, case_at(m->runs[side].cases, k)) == ROW_NONE)
                return false;
    return g_strcmp0(m->runs[0].model->table->origin, m->runs[1].model->table->origin) == 0;
}

/* In two files, values that are mostly distinct show that the observations are the same, whatever else has
 * changed. */
static const char *identify_observations(const Matcher *m, Keys *keys)
{
    if (is_rearranged(&m->runs[0]) || is_rearranged(&m->runs[1]))
        return NULL;
    Keys placed = refined(m, *keys, place_trait, NULL);
    if (agree(m, placed)) {
        *keys = refined_by_series(m, placed);
        return NULL;
    }
    if (are_rows_of_one_file(m))
        return "their observed values are in different rows";
    bool distinct = are_mostly_distinct(m, *keys);
    const char *conflict = refine_by_columns(m, keys);
    if (conflict && !distinct)
        return arena_printf(
            m->arena, "their rows differ in %s; if they are the same people, fit both to one file", conflict);
    *keys = refined_by_series(m, *keys);
    return NULL;
}

static Content all_together(const GArray *cases)
{
    Content all = {0};
    for (guint k = 0; k < cases->len; k++)
        all = content_joined(all, case_at(cases, k)->content);
    return all;
}

static const char *find_keys(Matcher *m, const char *by, Keys *keys)
{
    Content first = all_together(m->runs[0].cases), second = all_together(m->runs[1].cases);
    if (first.size != second.size)
        return arena_printf(m->arena, "one has %u observed values and the other %u", first.size, second.size);
    m->coding = first.values[CODING_ENDS] == second.values[CODING_ENDS] ? CODING_ENDS : CODING_CATEGORY;
    if (first.values[m->coding] != second.values[m->coding])
        return "their observed values differ; a transformed or censored outcome is another outcome";
    if (m->count == m->runs[1].cases->len) {
        *keys = by ? refined(m, content_keys(m), name_trait, NULL) : content_keys(m);
        if (agree(m, *keys))
            return by ? NULL : identify_observations(m, keys);
    }
    return by ? arena_printf(m->arena, "%s divides their observed values differently", by)
              : "one observes as a vector what the other observes singly; --by leaves out whole rows";
}

static int compare_keyed(const void *left, const void *right)
{
    const Keyed *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    if (a->one->content.densities != b->one->content.densities)
        return a->one->content.densities < b->one->content.densities ? -1 : 1;
    return (a->one > b->one) - (a->one < b->one);
}

static const char *find_other_measure(const Matcher *m, const Pairing *pairing, const char *by)
{
    const Case *first[2] = {NULL, NULL};
    for (size_t k = 0; k < m->count; k++) {
        const Case *a = pairing->sides[0][k].one, *b = pairing->sides[1][k].one;
        if (a->content.densities != b->content.densities && (!*first || a < *first))
            memcpy((void *)first, (const Case *[]){a, b}, sizeof first);
    }
    if (!*first)
        return NULL;
    const char *what = by ? arena_printf(m->arena, "%s %s", by, first[0]->name) : first[0]->name;
    if (first[0]->content.densities && first[1]->content.densities)
        return arena_printf(m->arena,
                            "cannot be compared: their likelihoods of %s are densities of different "
                            "things, such as fewer of its values",
                            what);
    size_t dense = first[1]->content.densities != 0;
    return arena_printf(m->arena,
                        "cannot be compared: %s scores %s by a density and %s by a probability; dround or "
                        "dinterval gives a continuous model's probability",
                        m->runs[dense].name, what, m->runs[!dense].name);
}

Pairing pairing_find(Arena *arena, const Pairable runs[2], const char *by)
{
    Matcher m = {arena, runs, runs->cases->len, CODING_ENDS};
    Keys keys = {0};
    const char *difference = find_keys(&m, by, &keys);
    if (difference || !*keys.of)
        return (Pairing){.difference =
                             arena_printf(arena, "were fitted to different observations: %s", difference)};
    Pairing pairing = {.count = m.count};
    for (size_t side = 0; side < 2; side++) {
        Keyed *keyed = ARENA_NEW(arena, Keyed, m.count);
        for (size_t k = 0; k < m.count; k++)
            keyed[k] = (Keyed){keys.of[side][k], case_at(runs[side].cases, k)};
        qsort(keyed, m.count, sizeof *keyed, compare_keyed);
        pairing.sides[side] = keyed;
    }
    pairing.difference = find_other_measure(&m, &pairing, by);
    return pairing;
}
