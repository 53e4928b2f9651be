#include "front/bind/clauses.h"

#include "diag/limits.h"
#include "runtime/math/dist/dist.h"
#include "runtime/math/func/function.h"
#include "syntax/formula.h"
#include "syntax/rewrite.h"

#include <string.h>

/* Among more definitions of one name, telling their elements apart would take time in their square. */
enum { FEW_DEFINITIONS = 64 };

typedef struct {
    const AstFunction *text;
    GArray *uses; /* of its parameters and of the model's names; NULL until it is first called */
} UserFunction;

/* What surrounds a part of an expression. */
typedef struct {
    const Clauses *clauses;
    const Clause *clause; /* NULL in a function's body */
    GArray *uses;
    GHashTable *called;
    Use use;
    bool by_row; /* the summary is of some rows only, which a loop chooses */
    uint32_t depth;
} Walk;

Clauses *clauses_new(Arena *arena, const AstModel *functions)
{
    Clauses *clauses = ARENA_NEW(arena, Clauses, 1);
    *clauses = (Clauses){arena,
                         arena_pointers(arena),
                         arena_pointers(arena),
                         name_set_new(arena),
                         address_set_new(arena),
                         name_set_new(arena)};
    for (uint32_t k = 0; k < functions->function_count; k++)
        g_hash_table_insert(
            clauses->functions, (char *)functions->functions[k]->name,
            arena_copy(arena, &(UserFunction){functions->functions[k], NULL}, 1, sizeof(UserFunction)));
    return clauses;
}

bool clause_reads(const Clause *clause, const char *name)
{
    for (guint k = 0; k < clause->uses->len; k++)
        if (strcmp(use_name(clause_use(clause, k)), name) == 0)
            return true;
    return false;
}

bool clause_reads_any(const Clause *clause, GHashTable *names, UseKind least)
{
    for (guint k = 0; k < clause->uses->len; k++)
        if (clause_use(clause, k)->kind >= least &&
            g_hash_table_contains(names, use_name(clause_use(clause, k))))
            return true;
    return false;
}

uint32_t clause_counter(const Clause *clause, const AstExpr *expr)
{
    uint32_t depth = clause && expr->kind == AST_NAME ? clause->depth : 0;
    while (depth > 0 && strcmp(clause->loops[depth - 1]->target->name, expr->name) != 0)
        depth--;
    return depth;
}

bool clause_has_counter(const Clause *clause, const AstExpr *expr)
{
    bool found = clause_counter(clause, expr);
    for (uint32_t k = 0; !found && k < expr->arg_count; k++)
        found = clause_has_counter(clause, expr->args[k]);
    return found;
}

/* A counter in a later subscript picks a column. */
static bool chooses_rows(const Clause *clause, const AstExpr *expr)
{
    bool found = clause_counter(clause, expr);
    for (uint32_t k = 0; !found && k < (expr->kind == AST_INDEX ? 1 : expr->arg_count); k++)
        found = chooses_rows(clause, expr->args[k]);
    return found;
}

static void walk(Walk around, const AstExpr *expr);

static void add_uses(const Clauses *clauses, const AstExpr *expr, GArray *uses, uint32_t depth)
{
    g_autoptr(GHashTable) called = g_hash_table_new(NULL, NULL);
    walk((Walk){clauses, NULL, uses, called, {.kind = USE_VALUE}, false, depth}, expr);
}

void clauses_add_uses(const Clauses *clauses, const AstExpr *expr, GArray *uses)
{
    add_uses(clauses, expr, uses, 0);
}

const AstFunction *clauses_callee(const Clauses *clauses, const AstExpr *expr)
{
    const UserFunction *function =
        expr->kind == AST_CALL ? g_hash_table_lookup(clauses->functions, expr->name) : NULL;
    return function && function->text->parameter_count == expr->arg_count ? function->text : NULL;
}

/* The parameter that an argument fills: by its name, or else the next that no name took. */
static uint32_t filled_parameter(const AstFunction *function, const AstExpr *call, uint32_t argument)
{
    if (call->args[argument]->label)
        return ast_parameter_number(function, call->args[argument]->label);
    uint32_t earlier = 0;
    for (uint32_t a = 0; a < argument; a++)
        earlier += !call->args[a]->label;
    for (uint32_t k = 0; k < function->parameter_count; k++) {
        bool named = false;
        for (uint32_t a = 0; a < call->arg_count; a++)
            named |= g_strcmp0(call->args[a]->label, function->parameters[k]->name) == 0;
        if (!named && earlier-- == 0)
            return k;
    }
    return function->parameter_count;
}

static Walk as_kind(Walk around, UseKind kind, const AstExpr *call)
{
    if (kind == USE_SHAPE)
        around.use.kind = USE_SHAPE;
    if (kind == USE_SUMMARY && !around.use.summary) {
        around.use.summary = call;
        around.by_row = chooses_rows(around.clause, call);
    }
    return around;
}

static void walk_user_call(Walk around, UserFunction *function, const AstExpr *call)
{
    const AstFunction *text = function->text;
    if (!function->uses)
        add_uses(around.clauses, text->body, function->uses = arena_list(around.clauses->arena, sizeof(Use)),
                 around.depth);
    const GArray *uses = function->uses;
    g_autofree UseKind *kinds = g_new0(UseKind, text->parameter_count + 1);
    for (guint k = 0, count = uses->len; k < count; k++) {
        Use use = g_array_index(uses, Use, k);
        uint32_t number = ast_parameter_number(text, use.reference->name);
        kinds[number] = MAX(kinds[number], use.kind);
        if (number == text->parameter_count && g_hash_table_add(around.called, (void *)use.reference))
            g_array_append_val(around.uses, use);
    }
    for (uint32_t a = 0; a < call->arg_count; a++)
        walk(as_kind(around, kinds[filled_parameter(text, call, a)], call), call->args[a]);
}

static UseKind kind_of_arguments(const AstExpr *call, FunctionId id)
{
    if (id == FUNCTION_LENGTH || id == FUNCTION_NROW || id == FUNCTION_NCOL || id == FUNCTION_DIM ||
        id == FUNCTION_IS_NA || id == FUNCTION_STOP_IF_NOT)
        return USE_SHAPE;
    uint32_t arrays = 0;
    for (uint32_t k = 0; k < call->arg_count; k++)
        arrays += !call->args[k]->label;
    bool reduces = id != FUNCTION_COUNT && function_get(id)->takes_na_rm && arrays == 1;
    return reduces || id == FUNCTION_RANKED || id == FUNCTION_INPROD || function_summarises_rows(id)
               ? USE_SUMMARY
               : USE_VALUE;
}

static Walk at_place(Walk around, unsigned place)
{
    around.use.places |= place;
    return around;
}

/* A formula's colon makes no range. */
static void walk_formula(Walk around, const AstExpr *terms)
{
    for (uint32_t k = 0; formula_is_operator(terms) && k < 2; k++)
        walk_formula(around, terms->args[k]);
    if (!formula_is_operator(terms))
        walk(around, terms);
}

static void walk_call(Walk around, const AstExpr *call)
{
    UserFunction *own = g_hash_table_lookup(around.clauses->functions, call->name);
    if (own) {
        walk_user_call(around, own, call);
        return;
    }
    FunctionId id = function_find(call->name);
    around = as_kind(around, kind_of_arguments(call, id), call);
    for (uint32_t k = 0; k < call->arg_count; k++)
        (id == FUNCTION_DESIGN ? walk_formula
                               : walk)(at_place(around, id == FUNCTION_PER && k == 0   ? AT_SUBSCRIPT
                                                        : id == FUNCTION_REP && k == 1 ? AT_RANGE
                                                                                       : 0),
                                       call->args[k]);
}

static void walk(Walk around, const AstExpr *expr)
{
    if (!expr || ++around.depth > LIMIT_EXPRESSION_DEPTH)
        return;
    if (expr->kind == AST_CALL) {
        walk_call(around, expr);
        return;
    }
    if (ast_is_reference(expr) && !clause_counter(around.clause, expr)) {
        Use use = around.use;
        use.reference = expr;
        use.kind = use.summary && !around.by_row ? MIN(use.kind, USE_SUMMARY) : use.kind;
        g_array_append_val(around.uses, use);
    }
    around = at_place(around, expr->kind == AST_INDEX ? AT_SUBSCRIPT : ast_is_slice(expr) ? AT_RANGE : 0);
    for (uint32_t k = 0; k < expr->arg_count; k++)
        walk(around, expr->args[k]);
}

static unsigned place_of_parameter(const AstExpr *call, uint32_t k)
{
    const Dist *dist = dist_find(call->name);
    const char *name = call->args[k]->label;
    if (!name && dist && k < dist->param_count)
        name = dist->params[k].name;
    return g_strcmp0(name, "n") == 0 ? AT_TOTAL : g_strcmp0(name, "cuts") == 0 ? AT_CENSORING : 0;
}

static void find_uses(const Clauses *clauses, Clause *clause)
{
    const AstStatement *statement = clause->statement;
    g_autoptr(GHashTable) called = g_hash_table_new(NULL, NULL);
    clause->uses = arena_list(clauses->arena, sizeof(Use));
    Walk top = {clauses, clause, clause->uses, called, {.kind = USE_VALUE}, false, 0};
    for (uint32_t d = 0; d < clause->depth; d++) {
        Clause outer = {.loops = clause->loops, .depth = d};
        Walk heading = at_place(top, AT_RANGE);
        heading.clause = &outer;
        walk(heading, clause->loops[d]->value);
    }
    for (uint32_t k = 0; k < statement->target->arg_count; k++)
        walk(at_place(top, AT_RANGE | AT_SUBSCRIPT), statement->target->args[k]);
    clause->first_input = clause->uses->len;
    if (!clause_is_random(clause))
        walk(top, statement->value);
    for (uint32_t k = 0; clause_is_random(clause) && k < statement->value->arg_count; k++)
        walk(at_place(top, place_of_parameter(statement->value, k)), statement->value->args[k]);
    const AstBounds both[] = {statement->bounds, statement->censoring};
    for (size_t k = 0; k < G_N_ELEMENTS(both); k++) {
        Walk bound = at_place(top, both[k].kind == AST_BOUNDS_T ? 0 : AT_CENSORING);
        walk(bound, both[k].lower);
        walk(bound, both[k].upper);
    }
}

static void add_block(Clauses *clauses, AstBlock block, Clause around)
{
    Arena *arena = clauses->arena;
    for (uint32_t k = 0; k < block.count; k++) {
        Clause *clause = arena_copy(arena, &around, 1, sizeof around);
        const AstStatement *statement = clause->statement = block.statements[k];
        if (statement->kind == AST_LOOP) {
            const AstStatement **loops = ARENA_NEW(arena, const AstStatement *, ++clause->depth);
            for (uint32_t d = 0; d < clause->depth; d++)
                loops[d] = d < around.depth ? around.loops[d] : statement;
            clause->loops = loops;
            add_block(clauses, statement->body, *clause);
            continue;
        }
        find_uses(clauses, clause);
        for (guint u = 0; u < clause->uses->len; u++) {
            g_array_index(clause->uses, Use, u).reader = clause;
            g_ptr_array_add(clauses->uses, &g_array_index(clause->uses, Use, u));
        }
        g_ptr_array_add(name_set_list(arena, clauses->by_name, clause_name(clause)), clause);
        g_hash_table_insert(clauses->by_statement, (void *)statement, clause);
        g_ptr_array_add(clauses->all, clause);
    }
}

void clauses_add(Clauses *clauses, AstBlock block, size_t source, bool in_data)
{
    add_block(clauses, block, (Clause){.source = source, .in_data = in_data});
}

const GPtrArray *clauses_defining(const Clauses *clauses, const char *name)
{
    static const GPtrArray none;
    const GPtrArray *found = g_hash_table_lookup(clauses->by_name, name);
    return found ? found : &none;
}

Clause *clauses_of(const Clauses *clauses, const AstStatement *statement)
{
    return g_hash_table_lookup(clauses->by_statement, statement);
}

bool clauses_define(const Clauses *clauses, GHashTable *set, const AstExpr *reference, size_t source)
{
    const GPtrArray *definers = clauses_defining(clauses, reference->name);
    for (guint k = 0; k < definers->len; k++) {
        const Clause *definer = definers->pdata[k];
        if ((!source || definer->source == source) &&
            ast_may_overlap(definer->statement->target, reference) &&
            (!set || g_hash_table_contains(set, definer)))
            return true;
    }

    return false;
}

bool clauses_mention(const Clauses *clauses, const char *name, int (*compare)(const char *, const char *))
{
    for (guint c = 0; c < clauses->all->len; c++) {
        const Clause *clause = clauses->all->pdata[c];
        for (guint k = 0; !clause->replaced_by && k <= clause->uses->len; k++)
            if (compare(k == 0 ? clause_name(clause) : use_name(clause_use(clause, k - 1)), name) == 0)
                return true;
    }

    return false;
}

const Clause *clauses_last_in_data(const Clauses *clauses, const char *name)
{
    const GPtrArray *definers = clauses_defining(clauses, name);
    for (guint k = definers->len; k-- > 0;)
        if (((const Clause *)definers->pdata[k])->in_data)
            return definers->pdata[k];
    return NULL;
}

GHashTable *clauses_upstream(const Clauses *clauses, const GPtrArray *seeds, ClauseLink *link,
                             const void *context)
{
    GHashTable *found = address_set_new(clauses->arena);
    g_autoptr(GHashTable) exhausted = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    for (guint k = 0; k < seeds->len; k++)
        if (g_hash_table_add(found, seeds->pdata[k]))
            g_ptr_array_add(waiting, seeds->pdata[k]);
    while (waiting->len > 0) {
        const Clause *reader = g_ptr_array_steal_index(waiting, waiting->len - 1);
        for (guint k = 0; k < reader->uses->len; k++) {
            const Use *use = clause_use(reader, k);
            const GPtrArray *definers = clauses_defining(clauses, use_name(use));
            bool many = definers->len > FEW_DEFINITIONS, linked = false;
            for (guint d = 0; d < definers->len && !g_hash_table_contains(exhausted, definers); d++) {
                Clause *definer = definers->pdata[d];
                if (!(many || ast_may_overlap(use->reference, definer->statement->target)) ||
                    !link(use, definer, context))
                    continue;
                linked = true;
                if (g_hash_table_add(found, definer))
                    g_ptr_array_add(waiting, definer);
            }
            if (many && linked)
                g_hash_table_add(exhausted, (void *)definers);
        }
    }
    return found;
}

void clauses_spread(const Clauses *clauses, GHashTable *names, ClauseLink *link, const void *context)
{
    Arena *scratch = arena_new();
    GHashTable *readers = name_set_new(scratch);
    for (guint k = 0; k < clauses->uses->len; k++) {
        const Use *use = clauses_use(clauses, k);
        if (link(use, NULL, context))
            g_ptr_array_add(name_set_list(scratch, readers, use_name(use)), clause_name(use->reader));
    }
    for (GList *waiting = g_hash_table_get_keys(names); waiting;) {
        const GPtrArray *next = g_hash_table_lookup(readers, waiting->data);
        waiting = g_list_delete_link(waiting, waiting);
        for (guint k = 0; next && k < next->len; k++)
            if (g_hash_table_add(names, next->pdata[k]))
                waiting = g_list_prepend(waiting, next->pdata[k]);
    }
    arena_free(scratch);
}

GHashTable *clauses_sizes(const Clauses *clauses)
{
    GHashTable *names = name_set_new(clauses->arena);
    for (guint before = G_MAXUINT; before != g_hash_table_size(names);) {
        before = g_hash_table_size(names);
        for (guint k = clauses->uses->len; k-- > 0;) {
            const Use *use = clauses_use(clauses, k);
            bool sizes =
                use->reference->arg_count == 0 && g_hash_table_contains(names, clause_name(use->reader));
            if (use->kind == USE_VALUE && !use->summary && (use->places & AT_RANGE || sizes))
                g_hash_table_add(names, use_name(use));
        }
    }
    return names;
}

const AstStatement *clause_in_loops(Arena *arena, const Clause *clause, const AstStatement *statement)
{
    for (uint32_t d = clause->depth; d-- > 0;) {
        AstStatement *loop = arena_copy(arena, clause->loops[d], 1, sizeof *loop);
        loop->body = (AstBlock){arena_copy(arena, &statement, 1, sizeof statement), 1};
        statement = loop;
    }
    return statement;
}
