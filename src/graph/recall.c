#include "graph/recall.h"

#include "graph/eval.h"

#include <string.h>

struct Recall {
    Arena *arena;
    GHashTable *memories; /* by a term's place in the text and in its loops */
    bool closed;
};

typedef struct Memory {
    double value;
    const uint32_t *levels;
    uint32_t rows, level_count;
    /* In a user's function one place serves several calls, which its first argument tells apart. */
    const double *argument;
    uint32_t argument_length;
    const struct Memory *next;
} Memory;

Recall *recall_new(Arena *arena)
{
    Recall *recall = ARENA_NEW(arena, Recall, 1);
    recall->arena = arena;
    recall->memories = arena_adopt(arena, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                   (GDestroyNotify)g_hash_table_unref);
    return recall;
}

void recall_close(Recall *recall)
{
    recall->closed = true;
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
static bool is_size(const Unroller *u, const Term *term)
{
    const AstModel *tree = u->in.tree;
    const Relation *relation = u->at.relation;
    return term_is(term, FUNCTION_MAX) &&
           (loops_have(tree->data, NULL, term->ast) || loops_have(tree->model, NULL, term->ast) ||
            (relation && recall_sizes_a_loop(tree, relation->symbol->variable.name)));
}

static char *place_of(const Unroller *u, const Term *term)
{
    Span span = term->ast->span;
    GString *place = g_string_new(NULL);
    g_string_printf(place, "%p %u %u", (const void *)span.source, span.begin, span.end);
    const Relation *relation = u->at.relation;
    for (const Loop *loop = term->reads_parameter && relation ? relation->loop : term->loop; loop;
         loop = loop->outer)
        if (term->reads_parameter || term->counters >> loop->depth & 1)
            g_string_append_printf(place, " %d", u->at.counters[loop->depth]);
    return g_string_free(place, false);
}

static bool begins_with(Value argument, const Memory *memory)
{
    bool same = argument.items && argument.length >= memory->argument_length;
    for (uint32_t k = 0; same && k < memory->argument_length; k++) {
        double now = argument.items[k].value, then = memory->argument[k];
        same = now == then || (isnan(now) && isnan(then));
    }
    return same;
}

static const Memory *find(Unroller *u, Term *term)
{
    g_autofree char *place = place_of(u, term);
    const Memory *memory = g_hash_table_lookup(u->in.recall->memories, place);
    while (memory && term->reads_parameter && !begins_with(eval(u, term->args[0]), memory))
        memory = memory->next;
    return memory;
}

static void keep(Unroller *u, Term *term, Memory memory)
{
    Recall *recall = u->in.recall;
    if (term->reads_parameter) {
        Value argument = eval(u, term->args[0]);
        memory.argument_length = argument.length;
        memory.argument = arena_copy(recall->arena, scalars_numbers(u, argument.items, argument.length),
                                     argument.length, sizeof(double));
    }
    char *place = place_of(u, term);
    memory.next = g_hash_table_lookup(recall->memories, place);
    g_hash_table_insert(recall->memories, place, arena_copy(recall->arena, &memory, 1, sizeof memory));
}

Scalar recall_summary(Unroller *u, Term *term)
{
    const Memory *memory = u->in.recall && u->in.recall->closed ? find(u, term) : NULL;
    return memory ? scalar_folded(u, memory->value) : NO_SCALAR;
}

void recall_note_summary(Unroller *u, Term *term, Scalar value)
{
    if (u->in.recall && !u->in.recall->closed && scalar_is_constant(value) && !is_size(u, term))
        keep(u, term, (Memory){.value = value.value});
}

const uint32_t *recall_levels(Unroller *u, Term *term, const uint32_t *levels, uint32_t rows, uint32_t count)
{
    Recall *recall = u->in.recall;
    if (recall && !recall->closed)
        keep(u, term,
             (Memory){.levels = arena_copy(recall->arena, levels, rows, sizeof *levels),
                      .rows = rows,
                      .level_count = count});
    const Memory *memory = recall && recall->closed ? find(u, term) : NULL;
    if (!memory || memory->rows > rows)
        return NULL;
    uint32_t *numbers = memset(unroller_alloc(u, count, sizeof *numbers), 0xFF, count * sizeof *numbers);
    for (uint32_t row = 0; row < memory->rows; row++)
        numbers[levels[row]] = memory->levels[row];
    uint32_t next = memory->level_count;
    for (uint32_t level = 0; level < count; level++)
        if (numbers[level] == UINT32_MAX)
            numbers[level] = next++;
    return next == count ? numbers : NULL;
}
