#include "front/bind/layers.h"

static GHashTable *mentioned_names(const Layers *layers)
{
    GHashTable *mentioned = name_set_new(layers->clauses->arena);
    for (guint c = 0; c < layers->clauses->all->len; c++) {
        const Clause *clause = layers->clauses->all->pdata[c];
        if (layers_is_set(layers, clause))
            continue;
        g_hash_table_add(mentioned, clause_name(clause));
        for (guint k = 0; k < clause->uses->len; k++)
            g_hash_table_add(mentioned, use_name(clause_use(clause, k)));
    }
    return mentioned;
}

/* Sets of names. */
typedef struct {
    GHashTable *modelled, *computed, *set; /* defined by the model block, the data block and --set */
    GHashTable *unknown;                   /* the model's, and not data */
    GHashTable *moved;                     /* no longer data */
} Sides;

/* Returns whether anything changed. */
static bool reconsider(const Layers *layers, const Catalog *catalog, const Sides *sides, Clause *clause)
{
    char *name = clause_name(clause);
    bool is_set = g_hash_table_contains(sides->set, name),
         is_moved = g_hash_table_contains(sides->moved, name);
    bool is_computed = is_set || g_hash_table_contains(sides->computed, name);
    bool is_data = is_computed || catalog_find(catalog, name);
    if (!clause->in_data)
        return (is_moved || !is_data) && g_hash_table_add(sides->unknown, name);
    bool random = layers_is_prior(layers, clause) && clause->statement->kind == AST_STOCHASTIC;
    bool observes =
        random && is_data && (!is_computed || (is_set && clause->statement->target->arg_count > 0));
    if (observes || (layers_is_prior(layers, clause) && g_hash_table_contains(sides->modelled, name))) {
        clause->in_data = false;
    } else if (random || is_moved ||
               clause_reads_any(clause, layers_is_prior(layers, clause) ? sides->unknown : sides->moved,
                                USE_SHAPE)) {
        clause->in_data = false;
        g_hash_table_add(sides->moved, name);
    }
    return !clause->in_data;
}

/* A prior's statement is the model's if its name is. So is one that makes a constant random, and then
 * all of the data block that depends on that constant. The rest are data. */
static void choose_sides(const Layers *layers, const Catalog *catalog)
{
    Sides sides = {name_set_new(layers->clauses->arena), name_set_new(layers->clauses->arena),
                   name_set_new(layers->clauses->arena), name_set_new(layers->clauses->arena),
                   name_set_new(layers->clauses->arena)};
    for (guint k = 0; k < layers->clauses->all->len; k++) {
        const Clause *clause = layers->clauses->all->pdata[k];
        GHashTable *own = clause->in_data ? sides.computed : sides.modelled;
        if (!layers_is_prior(layers, clause))
            g_hash_table_add(clause->source > 0 ? sides.set : own, clause_name(clause));
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (guint k = 0; k < layers->clauses->all->len; k++)
            changed |= reconsider(layers, catalog, &sides, layers->clauses->all->pdata[k]);
    }
}

/* A bare name in an option replaces all that came before, but --set can still read an earlier --set. */
static GHashTable *drop_replaced(const Layers *layers)
{
    GHashTable *last_whole[2] = {name_set_new(layers->clauses->arena), name_set_new(layers->clauses->arena)},
               *replaced = name_set_new(layers->clauses->arena);
    for (guint k = 0; k < layers->clauses->all->len; k++) {
        const Clause *clause = layers->clauses->all->pdata[k];
        if (clause->statement->target->kind == AST_NAME)
            g_hash_table_insert(last_whole[clause->in_data], clause_name(clause),
                                GSIZE_TO_POINTER(clause->source));
    }
    for (guint k = 0; k < layers->clauses->all->len; k++) {
        Clause *clause = layers->clauses->all->pdata[k];
        size_t last = GPOINTER_TO_SIZE(g_hash_table_lookup(last_whole[clause->in_data], clause_name(clause)));
        bool is_set = clause->in_data && layers_is_set(layers, clause);
        clause->replaced_by = clause->source < last && !is_set ? last : 0;
        if (clause->replaced_by)
            g_hash_table_add(replaced, clause_name(clause));
    }
    return replaced;
}

/* Appends the block's statements that are on one side, within their loops. */
static void filter(const Layers *layers, AstBlock block, bool in_data, GPtrArray *kept)
{
    for (uint32_t k = 0; k < block.count; k++) {
        const AstStatement *statement = block.statements[k];
        if (statement->kind != AST_LOOP) {
            const Clause *clause = clauses_of(layers->clauses, statement);
            if (clause->in_data == in_data && !clause->replaced_by)
                g_ptr_array_add(kept, (void *)statement);
            continue;
        }
        GPtrArray *body = arena_pointers(layers->clauses->arena);
        filter(layers, statement->body, in_data, body);
        if (body->len == 0)
            continue;
        AstStatement *loop = arena_copy(layers->clauses->arena, statement, 1, sizeof *loop);
        loop->body = (AstBlock){(const AstStatement *const *)body->pdata, body->len};
        g_ptr_array_add(kept, loop);
    }
}

static GArray *side_layers(const Layers *layers, const AstModel *tree, const AstModel *const *options,
                           size_t count, bool in_data, AstBlock *whole)
{
    GArray *side = arena_list(layers->clauses->arena, sizeof(Layer));
    GPtrArray *all = arena_pointers(layers->clauses->arena);
    for (size_t source = 0; source <= count; source++) {
        GPtrArray *kept = arena_pointers(layers->clauses->arena);
        if (source == 0)
            filter(layers, tree->data, in_data, kept);
        filter(layers, source == 0 ? tree->model : options[source - 1]->model, in_data, kept);
        LayerKind kind = source == 0 ? LAYER_TEXT : source <= layers->set_count ? LAYER_SET : LAYER_PRIOR;
        Layer layer = {kind, .block = {(const AstStatement *const *)kept->pdata, kept->len}};
        g_array_append_val(side, layer);
        g_ptr_array_extend(all, kept, NULL, NULL);
    }
    *whole = (AstBlock){(const AstStatement *const *)all->pdata, all->len};
    return side;
}

static void merge_functions(Arena *arena, AstModel *merged, const AstModel *const *options, size_t count)
{
    GPtrArray *functions = arena_pointers(arena);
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
    AstModel *merged = arena_copy(arena, tree, 1, sizeof *merged);
    merge_functions(arena, merged, options, count);
    Clauses *clauses = clauses_new(arena, merged);
    clauses_add(clauses, tree->data, 0, true);
    clauses_add(clauses, tree->model, 0, false);
    for (size_t k = 0; k < count; k++)
        clauses_add(clauses, options[k]->model, k + 1, true);
    Layers layers = {.tree = merged, .clauses = clauses, .set_count = set_count};
    if (count > set_count)
        choose_sides(&layers, catalog);
    layers.mentioned = mentioned_names(&layers);
    layers.replaced = drop_replaced(&layers);
    layers.data = side_layers(&layers, tree, options, count, true, &merged->data);
    layers.model = side_layers(&layers, tree, options, count, false, &merged->model);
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
    return (Layer){kind, .block = {arena_copy(arena, &statement, 1, sizeof statement), 1}};
}

static bool links_in_force(const Use *use, const Clause *definer, G_GNUC_UNUSED const void *context)
{
    return !(definer ? definer : use->reader)->replaced_by;
}

GHashTable *layers_upstream(const Layers *layers, const GPtrArray *seeds)
{
    return clauses_upstream(layers->clauses, seeds, links_in_force, NULL);
}

GHashTable *layers_downstream(const Layers *layers, GHashTable *names)
{
    clauses_spread(layers->clauses, names, links_in_force, NULL);
    return names;
}

GHashTable *layers_under_fresh_options(const Layers *layers)
{
    GHashTable *names = name_set_new(layers->clauses->arena);
    for (guint k = 0; k < layers->clauses->all->len; k++)
        if (layers_is_fresh(layers, layers->clauses->all->pdata[k]))
            g_hash_table_add(names, clause_name(layers->clauses->all->pdata[k]));
    return layers_downstream(layers, names);
}
