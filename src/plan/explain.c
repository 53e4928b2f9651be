#include "plan/explain.h"

#include "plan/conditional.h"
#include "plan/factors.h"
#include "plan/obstacle.h"
#include "runtime/update/linear.h"

#include <string.h>

enum { LINE_WIDTH = 96 };

typedef struct {
    Arena *arena;
    const Plan *plan;
    const Model *model;
    const Graph *graph;
    const Outline *outline;
    Planner *planner; /* to ask again, node by node, what is conjugate */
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
    return (Slots){(Slot *)list->data, list->len};
}

static uint32_t statement_of(const Graph *graph, Slot slot)
{
    return graph->table.nodes[graph->slot_node[slot]].statement;
}

static Density density_of(const Explainer *e, uint32_t node)
{
    const AstStatement *statement = e->model->statement_trees[e->graph->table.nodes[node].statement];
    return (Density){outline_of(e->outline, statement), node_shape(&e->graph->table, node)->dist};
}

/* One for each statement that has a child of any of the slots. */
static const GArray *children_of(const Explainer *e, Slots slots)
{
    Factors factors = factors_of(e->planner, e->arena, (Owners){(Slot *)slots.slots, slots.count, 1});
    GArray *children = arena_list(e->arena, sizeof(Density));
    bool *seen = ARENA_NEW(e->arena, bool, e->graph->statement_count);
    for (uint32_t i = 0; i < slots.count; i++) {
        for (uint32_t k = factors.start[i]; k < factors.start[i + 1]; k++) {
            uint32_t node = factors.nodes[k], statement = e->graph->table.nodes[node].statement;
            if (node == e->graph->slot_node[slots.slots[i]] || seen[statement])
                continue;
            seen[statement] = true;
            Density child = density_of(e, node);
            if (child.definition)
                g_array_append_val(children, child);
        }
    }
    return children;
}

/* The target as written, with the slot's own numbers in place of the loops' counters. */
static const AstExpr *example_of(const Explainer *e, const Definition *definition, Slot slot)
{
    const Variable *variable = graph_slot_variable(e->graph, slot);
    const AstExpr *example = definition->statement->target;
    for (uint32_t d = 0, rest = slot - variable->first; d < example->arg_count; rest /= variable->dims[d++])
        if (definition_counter(definition, example->args[d]))
            example = rewrite_with_argument(e->arena, example, d,
                                            rewrite_number(e->arena, rest % variable->dims[d] + 1));
    return example;
}

/* The elements of a node that a step moves. */
static Owners owner_within(const Explainer *e, const StepNote *note, uint32_t node)
{
    GArray *slots = arena_list(e->arena, sizeof(Slot));
    for (uint32_t k = 0; k < note->moved.count; k++)
        if (e->graph->slot_node[note->moved.slots[k]] == node)
            g_array_append_val(slots, note->moved.slots[k]);
    return (Owners){(Slot *)slots->data, 1, slots->len};
}

static void teach_statement(const Explainer *e, const StepNote *note, Slots slots, GString *lesson)
{
    uint32_t node = e->graph->slot_node[*slots.slots];
    Owners owner = owner_within(e, note, node);
    Neighbourhood around = {.outline = e->outline, .prior = density_of(e, node)};
    if (!around.prior.definition || !graph_slot_variable(e->graph, *slots.slots) || owner.width == 0)
        return;
    conjugacy_classify(e->planner, owner, &around.conjugacy);
    if (!note->exact && around.conjugacy.breaker)
        obstacle_write(e->outline, around.prior.definition->statement->target->name,
                       e->model->statement_trees[around.conjugacy.breaker - 1], lesson);
    if (!note->exact || around.conjugacy.family == FAMILY_NONE ||
        owner.width < node_shape(&e->graph->table, node)->value_count)
        return;
    const GArray *children = children_of(e, slots);
    around.children = (const Density *)children->data;
    around.child_count = children->len;
    around.example = example_of(e, around.prior.definition, *slots.slots);
    conditional_write(&around, lesson);
}

static void teach(const Explainer *e, uint32_t step, Slots moved)
{
    g_autoptr(GString) lesson = g_string_new(NULL);
    GArray **by_statement = ARENA_NEW(e->arena, GArray *, e->graph->statement_count);
    for (uint32_t k = 0; k < moved.count; k++) {
        GArray **slots = &by_statement[statement_of(e->graph, moved.slots[k])];
        *slots = *slots ? *slots : arena_list(e->arena, sizeof(Slot));
        g_array_append_val(*slots, moved.slots[k]);
    }
    for (uint32_t s = 0; s < e->graph->statement_count; s++)
        if (by_statement[s])
            teach_statement(e, &e->plan->notes[step], slots_of(by_statement[s]), lesson);
    if (lesson->len > 0 && moved.count > 1 && e->plan->steps[step].update == linear_draw)
        write_wrapped(e->out, "    ", "Plain Gibbs sampling would draw them one at a time, from these:");
    g_auto(GStrv) lines = g_strsplit(lesson->str, "\n", -1);
    for (char **line = lines; *line && **line; line++)
        g_string_append_printf(e->out, "      %s\n", *line);
}

static bool are_alike(const Graph *graph, const StepNote *a, const StepNote *b)
{
    return strcmp(a->updater, b->updater) == 0 && strcmp(a->why, b->why) == 0 &&
           graph_slot_variable(graph, *a->moved.slots) == graph_slot_variable(graph, *b->moved.slots);
}

/* Explains step `first` with those like it that follow, and returns the next. */
static uint32_t explain_steps(const Explainer *e, uint32_t first, uint32_t number)
{
    const Plan *plan = e->plan;
    const StepNote *note = &plan->notes[first];
    GArray *slots = arena_list(e->arena, sizeof(Slot));
    uint32_t end = first, widest = 0;
    for (; end < plan->step_count && are_alike(e->graph, note, &plan->notes[end]); end++) {
        g_array_append_vals(slots, plan->notes[end].moved.slots, plan->notes[end].moved.count);
        widest = MAX(widest, plan->notes[end].owners);
    }
    g_string_append_printf(e->out, "\n%2u. %s\n    %s", number,
                           plan_slots_text(e->graph, e->arena, slots_of(slots)), note->updater);
    if (end > first + 1)
        g_string_append_printf(e->out, ", in %u steps", end - first);
    if (widest > 1)
        g_string_append_printf(e->out, ", %s%u side by side", end > first + 1 ? "up to " : "", widest);
    g_string_append_c(e->out, '\n');
    write_wrapped(e->out, "    ", note->why);
    teach(e, first, slots_of(slots));
    return end;
}

/* The steps before the first draw of a linear part are those that use its marginal likelihood. */
static void explain_integration(const Explainer *e)
{
    GArray *slots = arena_list(e->arena, sizeof(Slot));
    const Plan *plan = e->plan;
    for (uint32_t k = 0; k < plan->step_count; k++)
        if (plan->steps[k].update == linear_draw)
            g_array_append_vals(slots, plan->notes[k].moved.slots, plan->notes[k].moved.count);
    if (slots->len == 0 || plan->steps[0].update == linear_draw)
        return;
    g_string_append(e->out,
                    "\nThese are integrated out, all or in part as each step says, until their own draw:\n");
    write_wrapped(e->out, "    ", plan_slots_text(e->graph, e->arena, slots_of(slots)));
    g_string_append(e->out, "--without collapse shows how the sampler fares when they are not.\n");
}

static void explain_forward(const Explainer *e)
{
    const Graph *graph = e->graph;
    GArray *slots = arena_list(e->arena, sizeof(Slot));
    for (Slot slot = 0; slot < graph->slot_count; slot++)
        if (graph->slot_kind[slot] == SLOT_UNKNOWN && !graph->live[graph->slot_node[slot]])
            g_array_append_val(slots, slot);
    if (slots->len == 0)
        return;
    g_string_append(e->out,
                    "\nNothing observed depends on these, so they are drawn from their own distributions:\n");
    write_wrapped(e->out, "    ", plan_slots_text(graph, e->arena, slots_of(slots)));
}

const char *plan_explain(Arena *arena, const Plan *plan, const Model *model)
{
    Arena *work = arena_new();
    Explainer e = {.arena = work,
                   .plan = plan,
                   .model = model,
                   .graph = plan->graph,
                   .outline = outline_new(work, model->tree),
                   .planner = planner_new(work, plan->graph, 0, NULL),
                   .out = g_string_new(plan->step_count ? "Each iteration updates, in this order:\n"
                                                        : "No unknown needs a Markov chain.\n")};
    for (uint32_t step = 0, number = 1; step < plan->step_count; number++)
        step = explain_steps(&e, step, number);
    explain_integration(&e);
    explain_forward(&e);
    arena_free(e.planner->scratch);
    arena_free(work);
    return arena_adopt(arena, g_string_free(e.out, FALSE), g_free);
}
