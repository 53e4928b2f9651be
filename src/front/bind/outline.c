#include "front/bind/outline.h"

#include <string.h>

enum { MOST_EXPANSIONS = 200, LARGEST_EXPANSION = 600 };

const Clauses *outline_new(Arena *arena, const AstModel *tree)
{
    Clauses *clauses = clauses_new(arena, tree);
    clauses_add(clauses, tree->model, 0, false);
    return clauses;
}

bool outline_has_parents(const Clauses *outline, const Clause *clause)
{
    for (guint k = clause->first_input; k < clause->uses->len; k++)
        if (clauses_defining(outline, use_name(clause_use(clause, k)))->len > 0)
            return true;
    return false;
}

bool outline_reads(const Clauses *outline, const AstExpr *expr, const char *name)
{
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(Use));
    g_autoptr(GHashTable) followed = g_hash_table_new(NULL, NULL);
    clauses_add_uses(outline, expr, found);
    for (guint k = 0; k < found->len; k++) {
        const char *read = use_name(&g_array_index(found, Use, k));
        if (strcmp(read, name) == 0)
            return true;
        const GPtrArray *definers = clauses_defining(outline, read);
        for (guint d = 0; d < definers->len && g_hash_table_add(followed, definers->pdata[d]); d++) {
            const Clause *definer = definers->pdata[d];
            if (!clause_is_random(definer))
                clauses_add_uses(outline, definer->statement->value, found);
        }
    }

    return false;
}

const Clause *outline_definer(const Clauses *outline, const AstExpr *reference)
{
    const GPtrArray *definitions = clauses_defining(outline, reference->name);
    const Clause *found = NULL;
    for (guint k = 0; k < definitions->len; k++) {
        const Clause *definition = definitions->pdata[k];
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
    double place = ast_literal(index) - ast_literal(slice_start(arena, slice));
    bool lists_each = ast_is_call(vector, "c", vector->arg_count) && slice->kind != AST_BLANK &&
                      ast_literal(slice->args[1]) - ast_literal(slice->args[0]) + 1 == vector->arg_count;
    if (lists_each && place >= 0 && place < vector->arg_count)
        return vector->args[(uint32_t)place];
    if (ast_is_call(vector, "rep", 2) && vector->args[0]->kind == AST_NUMBER)
        return vector->args[0];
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

const AstExpr *outline_apply(const Clauses *outline, const Clause *definition, const AstExpr *reference,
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
        if (clause_counter(definition, own) && !ast_is_slice(given)) {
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
    const Clauses *outline;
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

static const AstExpr *formula_of(const Clauses *outline, const Clause *definition, const AstExpr *reference)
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
        if (reference->kind == AST_INDEX &&
            ast_parameter_number(function, reference->name) < function->parameter_count)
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
    const Clauses *outline = expansion->outline;
    const AstFunction *function = clauses_callee(outline, part);
    const Clause *definition = ast_is_reference(part) ? outline_definer(outline, part) : NULL;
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

const AstExpr *outline_expand(const Clauses *outline, const AstExpr *expr, const char *name)
{
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    return rewrite(outline->arena, expr, expand, &(Expansion){outline, name, open, 0});
}
