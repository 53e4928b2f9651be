#include "graph/layers.h"

#include <string.h>

typedef struct {
    const AstStatement *statement;
    GPtrArray *reads; /* the names that it, or a loop around it, reads */
    size_t source;    /* 0 for the model's text, else 1 + the number of its option */
    bool in_data;
    bool dropped;
} Entry;

typedef struct {
    Arena *arena;
    const Catalog *catalog;
    size_t set_count;
    GArray *entries;
    GHashTable *entry_of; /* from a statement to its number, plus 1 */
    GHashTable *mentioned;
} Arranger;

static GHashTable *name_set(Arena *arena)
{
    return arena_adopt(arena, g_hash_table_new(g_str_hash, g_str_equal), (GDestroyNotify)g_hash_table_unref);
}

static GPtrArray *pointer_list(Arena *arena)
{
    return arena_adopt(arena, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
}

static void collect_names(const AstExpr *expr, GPtrArray *hidden, GPtrArray *names)
{
    if (!expr)
        return;
    bool is_name = expr->kind == AST_NAME || expr->kind == AST_INDEX;
    if (is_name && !g_ptr_array_find_with_equal_func(hidden, expr->name, g_str_equal, NULL))
        g_ptr_array_add(names, (char *)expr->name);
    for (uint32_t k = 0; k < expr->arg_count; k++)
        collect_names(expr->args[k], hidden, names);
}

static void add_entry(Arranger *a, Entry entry, GPtrArray *counters, GPtrArray *ranges)
{
    const AstStatement *s = entry.statement;
    const AstExpr *parts[] = {s->value, s->bounds.lower, s->bounds.upper, s->censoring.lower,
                              s->censoring.upper};
    entry.reads = pointer_list(a->arena);
    g_ptr_array_extend(entry.reads, ranges, NULL, NULL);
    for (size_t k = 0; k < G_N_ELEMENTS(parts); k++)
        collect_names(parts[k], counters, entry.reads);
    for (uint32_t k = 0; k < s->target->arg_count; k++)
        collect_names(s->target->args[k], counters, entry.reads);
    if (entry.source == 0 || entry.source > a->set_count) {
        g_hash_table_add(a->mentioned, (char *)s->target->name);
        for (guint k = 0; k < entry.reads->len; k++)
            g_hash_table_add(a->mentioned, entry.reads->pdata[k]);
    }
    g_array_append_val(a->entries, entry);
    g_hash_table_insert(a->entry_of, (void *)s, GUINT_TO_POINTER(a->entries->len));
}

static void add_entries(Arranger *a, AstBlock block, Entry entry, GPtrArray *counters, GPtrArray *ranges)
{
    for (uint32_t k = 0; k < block.count; k++) {
        entry.statement = block.statements[k];
        if (entry.statement->kind != AST_LOOP) {
            add_entry(a, entry, counters, ranges);
            continue;
        }
        gint outer_reads = (gint)ranges->len;
        collect_names(entry.statement->value, counters, ranges);
        g_ptr_array_add(counters, (char *)entry.statement->target->name);
        add_entries(a, entry.statement->body, entry, counters, ranges);
        g_ptr_array_remove_index(counters, counters->len - 1);
        g_ptr_array_set_size(ranges, outer_reads);
    }
}

static Entry *entry_at(const Arranger *a, guint k)
{
    return &g_array_index(a->entries, Entry, k);
}

static char *defined_name(const Entry *entry)
{
    return (char *)entry->statement->target->name;
}

static bool is_prior(const Arranger *a, const Entry *entry)
{
    return entry->source > a->set_count;
}

static bool reads_any(const Entry *entry, GHashTable *names)
{
    for (guint k = 0; k < entry->reads->len; k++)
        if (g_hash_table_contains(names, entry->reads->pdata[k]))
            return true;
    return false;
}

/* Sets of names. */
typedef struct {
    GHashTable *modelled, *computed, *set; /* defined by the model block, the data block and --set */
    GHashTable *unknown;                   /* the model's, and not data */
    GHashTable *moved;                     /* no longer data */
} Sides;

/* Returns whether anything changed. */
static bool reconsider(const Arranger *a, const Sides *sides, Entry *entry)
{
    char *name = defined_name(entry);
    bool is_set = g_hash_table_contains(sides->set, name),
         is_moved = g_hash_table_contains(sides->moved, name);
    bool is_computed = is_set || g_hash_table_contains(sides->computed, name);
    bool is_data = is_computed || catalog_find(a->catalog, name);
    if (!entry->in_data)
        return (is_moved || !is_data) && g_hash_table_add(sides->unknown, name);
    bool random = is_prior(a, entry) && entry->statement->kind == AST_STOCHASTIC;
    bool observes =
        random && is_data && (!is_computed || (is_set && entry->statement->target->arg_count > 0));
    if (observes || (is_prior(a, entry) && g_hash_table_contains(sides->modelled, name))) {
        entry->in_data = false;
    } else if (random || is_moved || reads_any(entry, is_prior(a, entry) ? sides->unknown : sides->moved)) {
        entry->in_data = false;
        g_hash_table_add(sides->moved, name);
    }
    return !entry->in_data;
}

/* A prior's statement is the model's if its name is. So is one that makes a constant random, and then
 * all of the data block that depends on that constant. The rest are data. */
static void choose_sides(Arranger *a)
{
    Sides sides = {name_set(a->arena), name_set(a->arena), name_set(a->arena), name_set(a->arena),
                   name_set(a->arena)};
    for (guint k = 0; k < a->entries->len; k++) {
        const Entry *entry = entry_at(a, k);
        GHashTable *own = entry->in_data ? sides.computed : sides.modelled;
        if (!is_prior(a, entry))
            g_hash_table_add(entry->source > 0 ? sides.set : own, defined_name(entry));
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (guint k = 0; k < a->entries->len; k++)
            changed |= reconsider(a, &sides, entry_at(a, k));
    }
}

/* A bare name in an option replaces all that came before, but --set can still read an earlier --set. */
static GHashTable *drop_replaced(Arranger *a)
{
    GHashTable *last_whole[2] = {name_set(a->arena), name_set(a->arena)}, *replaced = name_set(a->arena);
    for (guint k = 0; k < a->entries->len; k++) {
        const Entry *entry = entry_at(a, k);
        if (entry->statement->target->kind == AST_NAME)
            g_hash_table_insert(last_whole[entry->in_data], defined_name(entry),
                                GSIZE_TO_POINTER(entry->source));
    }
    for (guint k = 0; k < a->entries->len; k++) {
        Entry *entry = entry_at(a, k);
        size_t last = GPOINTER_TO_SIZE(g_hash_table_lookup(last_whole[entry->in_data], defined_name(entry)));
        bool is_set = entry->in_data && entry->source > 0 && !is_prior(a, entry);
        entry->dropped = entry->source < last && !is_set;
        if (entry->dropped)
            g_hash_table_add(replaced, defined_name(entry));
    }
    return replaced;
}

/* Appends the block's statements that are on one side, within their loops. */
static void filter(const Arranger *a, AstBlock block, bool in_data, GPtrArray *kept)
{
    for (uint32_t k = 0; k < block.count; k++) {
        const AstStatement *statement = block.statements[k];
        if (statement->kind != AST_LOOP) {
            const Entry *entry =
                entry_at(a, GPOINTER_TO_UINT(g_hash_table_lookup(a->entry_of, statement)) - 1);
            if (entry->in_data == in_data && !entry->dropped)
                g_ptr_array_add(kept, (void *)statement);
            continue;
        }
        GPtrArray *body = pointer_list(a->arena);
        filter(a, statement->body, in_data, body);
        if (body->len == 0)
            continue;
        AstStatement *loop = arena_copy(a->arena, statement, 1, sizeof *loop);
        loop->body = (AstBlock){(const AstStatement *const *)body->pdata, body->len};
        g_ptr_array_add(kept, loop);
    }
}

static GArray *side_layers(const Arranger *a, const AstModel *tree, const AstModel *const *options,
                           size_t count, bool in_data, AstBlock *whole)
{
    GArray *layers = arena_list(a->arena, sizeof(Layer));
    GPtrArray *all = pointer_list(a->arena);
    for (size_t source = 0; source <= count; source++) {
        GPtrArray *kept = pointer_list(a->arena);
        if (source == 0)
            filter(a, tree->data, in_data, kept);
        filter(a, source == 0 ? tree->model : options[source - 1]->model, in_data, kept);
        LayerKind kind = source == 0 ? LAYER_TEXT : source <= a->set_count ? LAYER_SET : LAYER_PRIOR;
        Layer layer = {kind, {(const AstStatement *const *)kept->pdata, kept->len}};
        g_array_append_val(layers, layer);
        g_ptr_array_extend(all, kept, NULL, NULL);
    }
    *whole = (AstBlock){(const AstStatement *const *)all->pdata, all->len};
    return layers;
}

static void merge_functions(Arena *arena, AstModel *merged, const AstModel *const *options, size_t count)
{
    GPtrArray *functions = pointer_list(arena);
    for (size_t source = 0; source <= count; source++) {
        const AstModel *part = source == 0 ? merged : options[source - 1];
        for (uint32_t k = 0; k < part->function_count; k++)
            g_ptr_array_add(functions, (void *)part->functions[k]);
    }
    merged->functions = (const AstFunction *const *)functions->pdata;
    merged->function_count = functions->len;
}

Layers layers_arrange(Arena *arena, const AstModel *tree, const AstModel *const *options, size_t set_count,
                      size_t count, const Catalog *catalog)
{
    Arranger a = {.arena = arena,
                  .catalog = catalog,
                  .set_count = set_count,
                  .entries = arena_list(arena, sizeof(Entry)),
                  .entry_of =
                      arena_adopt(arena, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref),
                  .mentioned = name_set(arena)};
    GPtrArray *counters = pointer_list(arena), *ranges = pointer_list(arena);
    add_entries(&a, tree->data, (Entry){.in_data = true}, counters, ranges);
    add_entries(&a, tree->model, (Entry){.in_data = false}, counters, ranges);
    for (size_t k = 0; k < count; k++)
        add_entries(&a, options[k]->model, (Entry){.source = k + 1, .in_data = true}, counters, ranges);
    if (count > set_count)
        choose_sides(&a);

    AstModel *merged = arena_copy(arena, tree, 1, sizeof *merged);
    Layers layers = {.tree = merged, .mentioned = a.mentioned, .replaced = drop_replaced(&a)};
    layers.data = side_layers(&a, tree, options, count, true, &merged->data);
    layers.model = side_layers(&a, tree, options, count, false, &merged->model);
    merge_functions(arena, merged, options, count);
    return layers;
}

Layer layer_of_formula(Arena *arena, LayerKind kind, const char *name, const AstExpr *value)
{
    AstExpr *target = ARENA_NEW(arena, AstExpr, 1);
    *target =
        (AstExpr){.kind = AST_NAME, .span = value->span, .name_span = value->span, .name = name, .depth = 1};
    AstStatement *statement = ARENA_NEW(arena, AstStatement, 1);
    *statement =
        (AstStatement){.kind = AST_DETERMINISTIC, .span = value->span, .target = target, .value = value};
    return (Layer){kind, {arena_copy(arena, &statement, 1, sizeof statement), 1}};
}
