#include "explain/explain.h"

#include "algebra/affine.h"
#include "explain/conditional.h"
#include "explain/words.h"
#include "graph/slots_text.h"
#include "syntax/print.h"

#include <string.h>

enum { LINE_WIDTH = 96 };

typedef struct {
    Arena *arena;
    const MoveList *list;
    const Model *model;
    const Graph *graph;
    const Clauses *outline;
    FactorMarks *marks; /* to ask again, node by node, what is conjugate */
    GString *out;
} Explainer;

static void write_wrapped(GString *out, const char *indent, const char *text)
{
    while (*text) {
        size_t length = strlen(text);
        if (length > LINE_WIDTH) {
            const char *space = g_strrstr_len(text, LINE_WIDTH, " ");
            length = space ? (size_t)(space - text) : strcspn(text, " ");
        }
        g_string_append_printf(out, "%s%.*s\n", indent, (int)length, text);
        text += length + (text[length] == ' ');
    }
}

static Slots slots_of(const GArray *list)
{
    return (Slots){list_items(list), list->len};
}

static uint32_t statement_of(const Graph *graph, Slot slot)
{
    return graph->table.nodes[graph->slot_node[slot]].statement;
}

static RandomStatement density_of(const Explainer *e, uint32_t node)
{
    const AstStatement *statement = e->model->statement_trees[e->graph->table.nodes[node].statement];
    return (RandomStatement){clauses_of(e->outline, statement), node_shape(&e->graph->table, node)->dist};
}

/* One for each statement that has a child of any of the slots. */
static const GArray *children_of(const Explainer *e, Slots slots)
{
    Factors factors = factors_of(e->marks, e->arena, (Owners){(Slot *)slots.slots, slots.count, 1});
    GArray *children = arena_list(e->arena, sizeof(RandomStatement));
    bool *seen = ARENA_NEW(e->arena, bool, e->graph->statement_count);
    for (uint32_t i = 0; i < slots.count; i++) {
        for (uint32_t k = factors.start[i]; k < factors.start[i + 1]; k++) {
            uint32_t node = factors.nodes[k], statement = e->graph->table.nodes[node].statement;
            if (node == e->graph->slot_node[slots.slots[i]] || seen[statement])
                continue;
            seen[statement] = true;
            RandomStatement child = density_of(e, node);
            if (child.definition)
                g_array_append_val(children, child);
        }
    }
    return children;
}

/* The target as written, with the slot's own numbers in place of the loops' counters. */
static const AstExpr *example_of(const Explainer *e, const Clause *definition, Slot slot)
{
    const Variable *variable = graph_slot_variable(e->graph, slot);
    const AstExpr *example = definition->statement->target;
    for (uint32_t d = 0, rest = slot - variable->first; d < example->arg_count; rest /= variable->dims[d++])
        if (clause_counter(definition, example->args[d]))
            example = rewrite_with_argument(e->arena, example, d,
                                            rewrite_number(e->arena, rest % variable->dims[d] + 1));
    return example;
}

/* The elements of a node that a step moves. */
static Owners owner_within(const Explainer *e, const Move *move, uint32_t node)
{
    GArray *slots = list_new(e->arena);
    for (uint32_t k = 0; k < move->moved.count; k++)
        if (e->graph->slot_node[move->moved.slots[k]] == node)
            g_array_append_val(slots, move->moved.slots[k]);
    return (Owners){list_items(slots), 1, slots->len};
}

/* The innermost part that is not linear in what it reads of the name; NULL if all is. */
static const AstExpr *bend(const Clauses *outline, const AstExpr *expr, const char *name)
{
    unsigned moving = 0;
    for (uint32_t k = 0; k < expr->arg_count; k++) {
        if (!outline_reads(outline, expr->args[k], name))
            continue;
        const AstExpr *inner = bend(outline, expr->args[k], name);
        if (inner)
            return inner;
        moving |= 1U << MIN(k, 2);
    }
    return affine_tree_step(expr, moving) ? NULL : expr;
}

/* The child's statement, and the part of it that is not linear in the name, if there is one. */
static void write_obstacle(const Clauses *outline, const char *name, const AstStatement *child, GString *out)
{
    const AstExpr *call = child->value, *term = NULL;
    for (uint32_t k = 0; !term && k < call->arg_count; k++)
        term = bend(outline, outline_expand(outline, call->args[k], name), name);
    g_string_append_printf(out, "Conjugacy for %s breaks at\n  ", name);
    if (term)
        g_string_append_printf(out, "%s\n  in ", ast_expr_text(outline->arena, term));
    g_string_append_printf(out, "%s\n", ast_statement_text(outline->arena, child));
}

static void teach_statement(const Explainer *e, const Move *move, Slots slots, GString *lesson)
{
    uint32_t node = e->graph->slot_node[*slots.slots];
    Owners owner = owner_within(e, move, node);
    Neighbourhood around = {.outline = e->outline, .prior = density_of(e, node)};
    if (!around.prior.definition || !graph_slot_variable(e->graph, *slots.slots) || owner.width == 0)
        return;
    bool exact = method_traits(move->method)->exact;
    conjugacy_classify(e->marks, owner, &around.conjugacy);
    if (!exact && around.conjugacy.obstacle > OBSTACLE_PRIOR)
        write_obstacle(e->outline, around.prior.definition->statement->target->name,
                       e->model->statement_trees[e->graph->table.nodes[around.conjugacy.factor].statement],
                       lesson);
    if (!exact || around.conjugacy.family == FAMILY_NONE ||
        owner.width < node_shape(&e->graph->table, node)->value_count)
        return;
    const GArray *children = children_of(e, slots);
    around.children = (const RandomStatement *)children->data;
    around.child_count = children->len;
    around.example = example_of(e, around.prior.definition, *slots.slots);
    conditional_write(&around, lesson);
}

static void teach(const Explainer *e, const Move *move, Slots moved)
{
    g_autoptr(GString) lesson = g_string_new(NULL);
    GArray **by_statement = ARENA_NEW(e->arena, GArray *, e->graph->statement_count);
    for (uint32_t k = 0; k < moved.count; k++) {
        GArray **slots = &by_statement[statement_of(e->graph, moved.slots[k])];
        *slots = *slots ? *slots : list_new(e->arena);
        g_array_append_val(*slots, moved.slots[k]);
    }
    for (uint32_t s = 0; s < e->graph->statement_count; s++)
        if (by_statement[s])
            teach_statement(e, move, slots_of(by_statement[s]), lesson);
    if (lesson->len > 0 && moved.count > 1 && move->method == METHOD_GAUSSIAN_PART)
        write_wrapped(e->out, "    ", "Plain Gibbs sampling would draw them one at a time, from these:");
    g_auto(GStrv) lines = g_strsplit(lesson->str, "\n", -1);
    for (char **line = lines; *line && **line; line++)
        g_string_append_printf(e->out, "      %s\n", *line);
}

static bool are_alike(const Explainer *e, const Move *a, const Move *b)
{
    return graph_slot_variable(e->graph, *a->moved.slots) == graph_slot_variable(e->graph, *b->moved.slots) &&
           strcmp(words_method(e->arena, a), words_method(e->arena, b)) == 0 &&
           strcmp(words_reason(e->arena, e->list, a), words_reason(e->arena, e->list, b)) == 0;
}

/* Explains step `first` with those like it that follow, and returns the next. */
static uint32_t explain_steps(const Explainer *e, uint32_t first, uint32_t number)
{
    const Move *move = &e->list->moves[first];
    GArray *slots = list_new(e->arena);
    uint32_t end = first, widest = 0;
    for (; end < e->list->count && are_alike(e, move, &e->list->moves[end]); end++) {
        g_array_append_vals(slots, e->list->moves[end].moved.slots, e->list->moves[end].moved.count);
        widest = MAX(widest, words_side_by_side(e->list, &e->list->moves[end]));
    }
    g_string_append_printf(e->out, "\n%2u. %s\n    %s", number,
                           graph_slots_text(e->graph, e->arena, slots_of(slots)),
                           words_method(e->arena, move));
    if (end > first + 1)
        g_string_append_printf(e->out, ", in %u steps", end - first);
    if (widest > 1)
        g_string_append_printf(e->out, ", %s%u side by side", end > first + 1 ? "up to " : "", widest);
    g_string_append_c(e->out, '\n');
    write_wrapped(e->out, "    ", words_reason(e->arena, e->list, move));
    if (move->method != METHOD_JUMP && move->method != METHOD_HAMILTONIAN && move->method != METHOD_FIELD &&
        move->reason != REASON_GOVERNS_FIELD)
        teach(e, move, slots_of(slots));
    return end;
}

/* The moves that integrate anything out come first. */
static void explain_integration(const Explainer *e)
{
    GArray *slots = list_new(e->arena);
    for (uint32_t k = 0; k < e->list->count; k++)
        if (e->list->moves[k].method == METHOD_GAUSSIAN_PART)
            g_array_append_vals(slots, e->list->moves[k].moved.slots, e->list->moves[k].moved.count);
    if (slots->len == 0 || !e->list->moves[0].integrated)
        return;
    g_string_append(e->out,
                    "\nThese are integrated out, all or in part as each step says, until their own draw:\n");
    write_wrapped(e->out, "    ", graph_slots_text(e->graph, e->arena, slots_of(slots)));
    g_string_append(e->out, "--without collapse shows how the sampler fares when they are not.\n");
}

static void explain_forward(const Explainer *e)
{
    const Graph *graph = e->graph;
    GArray *slots = list_new(e->arena);
    for (Slot slot = 0; slot < graph->slot_count; slot++)
        if (graph->slot_kind[slot] == SLOT_UNKNOWN && !graph->live[graph->slot_node[slot]])
            g_array_append_val(slots, slot);
    if (slots->len == 0)
        return;
    g_string_append(e->out,
                    "\nNothing observed depends on these, so they are drawn from their own distributions:\n");
    write_wrapped(e->out, "    ", graph_slots_text(graph, e->arena, slots_of(slots)));
}

const char *explain_plan(Arena *arena, const MoveList *list, const Model *model)
{
    Arena *work = arena_new();
    Explainer e = {.arena = work,
                   .list = list,
                   .model = model,
                   .graph = list->graph,
                   .outline = outline_new(work, model->tree),
                   .marks = factor_marks_new(work, list->graph),
                   .out = g_string_new(list->count ? "Each iteration updates, in this order:\n"
                                                   : "No unknown needs a Markov chain.\n")};
    for (uint32_t step = 0, number = 1; step < list->count; number++)
        step = explain_steps(&e, step, number);
    explain_integration(&e);
    explain_forward(&e);
    arena_free(work);
    return arena_adopt(arena, g_string_free(e.out, FALSE), g_free);
}

void explain_list(const MoveList *list, FILE *out)
{
    Arena *arena = arena_new();
    for (uint32_t k = 0; k < list->count; k++)
        fprintf(out, "%s: %s (%u)\n", graph_slots_text(list->graph, arena, list->moves[k].moved),
                words_method(arena, &list->moves[k]), words_side_by_side(list, &list->moves[k]));
    arena_free(arena);
}
