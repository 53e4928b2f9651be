#include "syntax/outline.h"

#include <string.h>

enum { MOST_EXPANSIONS = 200, LARGEST_EXPANSION = 600 };

static void add_block(Outline *outline, AstBlock block, GPtrArray *loops)
{
    Arena *arena = outline->arena;
    for (uint32_t k = 0; k < block.count; k++) {
        const AstStatement *statement = block.statements[k];
        if (statement->kind == AST_LOOP) {
            g_ptr_array_add(loops, (void *)statement);
            add_block(outline, statement->body, loops);
            g_ptr_array_set_size(loops, (int)loops->len - 1);
            continue;
        }
        Definition *definition = ARENA_NEW(arena, Definition, 1);
        *definition =
            (Definition){statement, arena_copy(arena, loops->pdata, loops->len, sizeof(void *)), loops->len};
        g_ptr_array_add(name_set_list(arena, outline->by_name, statement->target->name), definition);
        g_hash_table_insert(outline->by_statement, (void *)statement, definition);
        g_ptr_array_add(outline->definitions, definition);
    }
}

const Outline *outline_new(Arena *arena, const AstModel *tree)
{
    Outline *outline = ARENA_NEW(arena, Outline, 1);
    *outline = (Outline){arena, tree, arena_pointers(arena), name_set_new(arena), address_set_new(arena)};
    add_block(outline, tree->model, arena_pointers(arena));
    return outline;
}

const GPtrArray *outline_named(const Outline *outline, const char *name)
{
    return g_hash_table_lookup(outline->by_name, name);
}

const Definition *outline_of(const Outline *outline, const AstStatement *statement)
{
    return g_hash_table_lookup(outline->by_statement, statement);
}

uint32_t definition_counter(const Definition *definition, const AstExpr *expr)
{
    uint32_t depth = definition->depth;
    while (depth > 0 && !ast_same(definition->loops[depth - 1]->target, expr))
        depth--;
    return depth;
}

static const AstFunction *called_function(const Outline *outline, const AstExpr *expr)
{
    for (uint32_t k = outline->tree->function_count; k-- > 0;) {
        const AstFunction *function = outline->tree->functions[k];
        if (ast_is_call(expr, function->name, function->parameter_count))
            return function;
    }
    return NULL;
}

static bool is_parameter(const AstFunction *function, const char *name)
{
    for (uint32_t k = 0; function && k < function->parameter_count; k++)
        if (strcmp(function->parameters[k]->name, name) == 0)
            return true;
    return false;
}

static void add_inputs(const Outline *outline, const AstExpr *expr, const AstFunction *within,
                       GPtrArray *called, GPtrArray *found)
{
    if (!expr)
        return;
    if (ast_is_reference(expr) && !is_parameter(within, expr->name))
        g_ptr_array_add(found, (void *)expr);
    for (uint32_t k = 0; k < expr->arg_count; k++)
        add_inputs(outline, expr->args[k], within, called, found);
    const AstFunction *function = called_function(outline, expr);
    if (function && !g_ptr_array_find(called, function, NULL)) {
        g_ptr_array_add(called, (void *)function);
        add_inputs(outline, function->body, function, called, found);
    }
}

GPtrArray *outline_inputs(const Outline *outline, const AstStatement *statement)
{
    const AstExpr *parts[] = {statement->value, statement->bounds.lower, statement->bounds.upper,
                              statement->censoring.lower, statement->censoring.upper};
    g_autoptr(GPtrArray) called = g_ptr_array_new();
    GPtrArray *found = arena_pointers(outline->arena);
    for (size_t k = 0; k < G_N_ELEMENTS(parts); k++)
        add_inputs(outline, parts[k], NULL, called, found);
    return found;
}

bool outline_has_parents(const Outline *outline, const AstStatement *statement)
{
    const GPtrArray *inputs = outline_inputs(outline, statement);
    for (guint k = 0; k < inputs->len; k++)
        if (outline_named(outline, ((const AstExpr *)inputs->pdata[k])->name))
            return true;
    return false;
}

bool outline_reads(const Outline *outline, const AstExpr *expr, const char *name)
{
    g_autoptr(GPtrArray) called = g_ptr_array_new();
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    g_autoptr(GHashTable) followed = g_hash_table_new(NULL, NULL);
    add_inputs(outline, expr, NULL, called, found);
    for (guint k = 0; k < found->len; k++) {
        const AstExpr *reference = found->pdata[k];
        if (strcmp(reference->name, name) == 0)
            return true;
        const GPtrArray *definitions = outline_named(outline, reference->name);
        if (!definitions || !g_hash_table_add(followed, (void *)definitions))
            continue;
        for (guint d = 0; d < definitions->len; d++) {
            const AstStatement *statement = ((const Definition *)definitions->pdata[d])->statement;
            if (statement->kind == AST_DETERMINISTIC)
                add_inputs(outline, statement->value, NULL, called, found);
        }
    }
    return false;
}

const Definition *outline_definer(const Outline *outline, const AstExpr *reference)
{
    const GPtrArray *definitions = outline_named(outline, reference->name);
    const Definition *found = NULL;
    for (guint k = 0; definitions && k < definitions->len; k++) {
        const Definition *definition = definitions->pdata[k];
        if (!ast_may_overlap(definition->statement->target, reference))
            continue;
        if (found)
            return NULL;
        found = definition;
    }
    return found;
}

static const AstExpr *slice_start(Arena *arena, const AstExpr *slice)
{
    return slice->kind == AST_BLANK ? rewrite_number(arena, 1) : slice->args[0];
}

/* The element of `vector` that lies as far into it as `index` does into `slice`. */
static const AstExpr *element_of(Arena *arena, const AstExpr *vector, const AstExpr *slice,
                                 const AstExpr *index)
{
    if (vector->kind == AST_NAME) {
        AstExpr *whole = arena_copy(arena, vector, 1, sizeof *vector);
        static const AstExpr blank = {.kind = AST_BLANK}, *const blanks[] = {&blank};
        whole->kind = AST_INDEX;
        whole->args = blanks;
        whole->arg_count = 1;
        vector = whole;
    }
    for (uint32_t k = 0; vector->kind == AST_INDEX && k < vector->arg_count; k++) {
        if (!ast_is_slice(vector->args[k]))
            continue;
        const AstExpr *own = slice_start(arena, vector->args[k]), *other = slice_start(arena, slice);
        if (!ast_same(own, other))
            index = rewrite_binary(arena, AST_ADD, rewrite_binary(arena, AST_SUBTRACT, index, other), own);
        return rewrite_with_argument(arena, vector, k, index);
    }
    return NULL;
}

const AstExpr *outline_apply(const Outline *outline, const Definition *definition, const AstExpr *reference,
                             const AstExpr *part)
{
    Arena *arena = outline->arena;
    const AstExpr *target = definition->statement->target, *slice = NULL, *index = NULL;
    if (target->arg_count != reference->arg_count)
        return NULL;
    const AstExpr **from = ARENA_NEW(arena, const AstExpr *, target->arg_count);
    const AstExpr **to = ARENA_NEW(arena, const AstExpr *, target->arg_count);
    size_t count = 0;
    for (uint32_t k = 0; k < target->arg_count; k++) {
        const AstExpr *own = target->args[k], *given = reference->args[k];
        if (definition_counter(definition, own) && !ast_is_slice(given)) {
            from[count] = own;
            to[count++] = given;
        } else if (ast_is_slice(own) && !ast_is_slice(given) && !slice) {
            slice = own;
            index = given;
        } else if (!ast_same(own, given) && !(ast_is_slice(own) && given->kind == AST_BLANK)) {
            return NULL;
        }
    }
    part = rewrite_all(arena, part, from, to, count);
    return slice ? element_of(arena, part, slice, index) : part;
}

typedef struct {
    const Outline *outline;
    const char *name;
    GPtrArray *open; /* the formulas being written out, which a recursion would meet again */
    unsigned expansions;
} Expansion;

static bool fits(const AstExpr *expr, int *room)
{
    --*room;
    for (uint32_t k = 0; *room >= 0 && k < expr->arg_count; k++)
        fits(expr->args[k], room);
    return *room >= 0;
}

static const AstExpr *formula_of(const Outline *outline, const Definition *definition,
                                 const AstExpr *reference)
{
    if (!definition || definition->statement->kind != AST_DETERMINISTIC)
        return NULL;
    const char *link = definition->statement->link;
    const AstExpr *value = outline_apply(outline, definition, reference, definition->statement->value);
    if (!value || !link)
        return value;
    return ast_inverse_link(link) ? rewrite_call(outline->arena, ast_inverse_link(link), value) : NULL;
}

static const AstExpr *body_of(Arena *arena, const AstFunction *function, const AstExpr *call)
{
    const GPtrArray *references = ast_references(arena, function->body);
    for (guint k = 0; k < references->len; k++) {
        const AstExpr *reference = references->pdata[k];
        if (reference->kind == AST_INDEX && is_parameter(function, reference->name))
            return NULL;
    }
    for (uint32_t k = 0; k < call->arg_count; k++)
        if (call->args[k]->label)
            return NULL;
    return rewrite_all(arena, function->body, function->parameters, call->args, call->arg_count);
}

static const AstExpr *expand(void *context, const AstExpr *part)
{
    Expansion *expansion = context;
    const Outline *outline = expansion->outline;
    const AstFunction *function = called_function(outline, part);
    const Definition *definition = ast_is_reference(part) ? outline_definer(outline, part) : NULL;
    if ((!function && !definition) || expansion->expansions == MOST_EXPANSIONS ||
        (definition && g_ptr_array_find(expansion->open, definition, NULL)) ||
        (expansion->name && !outline_reads(outline, part, expansion->name)))
        return NULL;
    const AstExpr *written =
        function ? body_of(outline->arena, function, part) : formula_of(outline, definition, part);
    if (!written || !fits(written, &(int){LARGEST_EXPANSION}))
        return NULL;
    expansion->expansions++;
    g_ptr_array_add(expansion->open, (void *)definition);
    written = rewrite(outline->arena, written, expand, expansion);
    g_ptr_array_set_size(expansion->open, (int)expansion->open->len - 1);
    return fits(written, &(int){LARGEST_EXPANSION}) ? written : part;
}

const AstExpr *outline_expand(const Outline *outline, const AstExpr *expr, const char *name)
{
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    return rewrite(outline->arena, expr, expand, &(Expansion){outline, name, open, 0});
}
