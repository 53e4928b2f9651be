/* A plan in words. */
#include "plan/plan.h"

#include <string.h>

enum { LINE_WIDTH = 96 };

/* The box of indices that some of a variable's elements span. */
typedef struct {
    uint32_t count;
    uint32_t low[GRAPH_MAX_RANK], high[GRAPH_MAX_RANK];
} Extent;

static void extend(Extent *extent, const Variable *variable, Slot slot)
{
    uint32_t offset = slot - variable->first;
    for (uint32_t d = 0; d < variable->rank; offset /= variable->dims[d++]) {
        uint32_t index = offset % variable->dims[d] + 1;
        extent->low[d] = extent->count ? MIN(extent->low[d], index) : index;
        extent->high[d] = MAX(extent->high[d], index);
    }
    extent->count++;
}

static void append_extent(GString *text, const Variable *variable, const Extent *extent)
{
    uint64_t box = 1;
    for (uint32_t d = 0; d < variable->rank; d++)
        box *= extent->high[d] - extent->low[d] + 1;
    g_string_append(text, text->len ? ", " : "");
    if (extent->count < box)
        g_string_append_printf(text, "%u of ", extent->count);
    g_string_append(text, variable->name);
    for (uint32_t d = 0; d < variable->rank; d++) {
        g_string_append_printf(text, "%c%u", d ? ',' : '[', extent->low[d]);
        if (extent->high[d] > extent->low[d])
            g_string_append_printf(text, ":%u", extent->high[d]);
    }
    g_string_append(text, variable->rank ? "]" : "");
}

const char *plan_slots_text(const Graph *graph, Arena *arena, Slots slots)
{
    g_autofree Extent *extents = g_new0(Extent, graph->variable_count + 1);
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t k = 0; k < slots.count; k++) {
        const Variable *variable = graph_slot_variable(graph, slots.slots[k]);
        if (variable)
            extend(&extents[variable - graph->variables], variable, slots.slots[k]);
    }
    for (uint32_t v = 0; v < graph->variable_count; v++)
        if (extents[v].count > 0)
            append_extent(text, &graph->variables[v], &extents[v]);
    return arena_printf(arena, "%s", text->len ? text->str : "a hidden choice");
}

static void print_wrapped(const char *text, FILE *out)
{
    while (*text) {
        size_t length = strlen(text);
        if (length > LINE_WIDTH) {
            const char *space = g_strrstr_len(text, LINE_WIDTH, " ");
            length = space ? (size_t)(space - text) : strcspn(text, " ");
        }
        fprintf(out, "    %.*s\n", (int)length, text);
        text += length + (text[length] == ' ');
    }
}

static bool are_alike(const Graph *graph, const StepNote *a, const StepNote *b)
{
    return strcmp(a->updater, b->updater) == 0 && strcmp(a->why, b->why) == 0 &&
           graph_slot_variable(graph, *a->moved.slots) == graph_slot_variable(graph, *b->moved.slots);
}

/* Explains step `first` with those like it that follow, and returns the next. */
static uint32_t explain_steps(const Plan *plan, Arena *arena, uint32_t first, uint32_t number, FILE *out)
{
    const StepNote *note = &plan->notes[first];
    GArray *slots = arena_list(arena, sizeof(Slot));
    uint32_t end = first, widest = 0;
    for (; end < plan->step_count && are_alike(plan->graph, note, &plan->notes[end]); end++) {
        g_array_append_vals(slots, plan->notes[end].moved.slots, plan->notes[end].moved.count);
        widest = MAX(widest, plan->notes[end].owners);
    }
    fprintf(out, "%2u. %s\n    %s", number,
            plan_slots_text(plan->graph, arena, (Slots){(Slot *)slots->data, slots->len}), note->updater);
    if (end > first + 1)
        fprintf(out, ", in %u steps", end - first);
    if (widest > 1)
        fprintf(out, ", %s%u side by side", end > first + 1 ? "up to " : "", widest);
    fputc('\n', out);
    print_wrapped(note->why, out);
    return end;
}

static void explain_forward(const Graph *graph, Arena *arena, FILE *out)
{
    GArray *slots = arena_list(arena, sizeof(Slot));
    for (Slot slot = 0; slot < graph->slot_count; slot++)
        if (graph->slot_kind[slot] == SLOT_UNKNOWN && !graph->live[graph->slot_node[slot]])
            g_array_append_val(slots, slot);
    if (slots->len == 0)
        return;
    fputs("\nNothing observed depends on these, so they are drawn from their own distributions:\n", out);
    print_wrapped(plan_slots_text(graph, arena, (Slots){(Slot *)slots->data, slots->len}), out);
}

void plan_explain(const Plan *plan, FILE *out)
{
    Arena *arena = arena_new();
    fputs(plan->step_count ? "Each iteration updates, in this order:\n\n"
                           : "No unknown needs a Markov chain.\n",
          out);
    for (uint32_t step = 0, number = 1; step < plan->step_count; number++)
        step = explain_steps(plan, arena, step, number, out);
    explain_forward(plan->graph, arena, out);
    arena_free(arena);
}

void plan_dump(const Plan *plan, FILE *out)
{
    Arena *arena = arena_new();
    for (const StepNote *note = plan->notes; note < plan->notes + plan->step_count; note++)
        fprintf(out, "%s: %s (%u)\n", plan_slots_text(plan->graph, arena, note->moved), note->updater,
                note->owners);
    arena_free(arena);
}
