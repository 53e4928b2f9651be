#include "plan/choose/planner.h"

#include "plan/choose/check.h"

static bool is_sampled(const Graph *graph, uint32_t node)
{
    return graph->live[node] && node_shape(&graph->table, node)->kind == SHAPE_RANDOM;
}

/* By statement: the first of its sites. */
static uint32_t *number_sites(Planner *planner)
{
    const Graph *graph = planner->graph;
    uint32_t *first = ARENA_NEW(planner->scratch, uint32_t, graph->statement_count + 1);
    for (uint32_t node = 0; node < graph->table.node_count; node++) {
        uint32_t *widest = &first[graph->table.nodes[node].statement + 1];
        if (is_sampled(graph, node))
            *widest = MAX(*widest, node_shape(planner->table, node)->value_count);
    }
    for (uint32_t s = 0; s < graph->statement_count; s++)
        first[s + 1] += first[s];
    planner->site_count = first[graph->statement_count];
    return first;
}

static void list_elements(Planner *planner)
{
    const Graph *graph = planner->graph;
    const uint32_t *first_site = number_sites(planner);
    planner->site_size = ARENA_NEW(planner->scratch, uint32_t, planner->site_count);
    GArray *elements = arena_list(planner->scratch, sizeof(Element));
    for (uint32_t node = 0; node < graph->table.node_count; node++) {
        for (uint32_t k = 0; is_sampled(graph, node) && k < node_shape(planner->table, node)->value_count;
             k++) {
            Element element = {.slot = support_root_slot(graph, node, k),
                               .node = node,
                               .site = first_site[graph->table.nodes[node].statement] + k};
            if (element.slot == SLOT_NONE)
                continue;
            g_array_append_val(elements, element);
            planner->element_numbers[element.slot] = elements->len;
            planner->site_size[element.site]++;
        }
    }
    /* An empty list has no address, and loops add to this one. */
    planner->elements =
        elements->len > 0 ? (Element *)elements->data : ARENA_NEW(planner->scratch, Element, 1);
    planner->element_count = elements->len;
}

Diag *planner_refuse(const Planner *planner, uint32_t node, const char *cause)
{
    const Graph *graph = planner->graph;
    return diag_error(planner->diags, graph->statements[graph->table.nodes[node].statement].span,
                      "%s cannot be sampled: %s", graph_node_name(graph, planner->scratch, node), cause);
}

void planner_add_move(Planner *planner, Move move)
{
    Slots slots = owners_slots(move.owners);
    if (slots.count > 0) {
        Slot *moved = ARENA_NEW(planner->arena, Slot, slots.count);
        move.moved = (Slots){moved, 0};
        for (uint32_t k = 0; k < slots.count; k++)
            if (slots.slots[k] != SLOT_NONE)
                moved[move.moved.count++] = slots.slots[k];
        move.owners.slots = move.moved.count == slots.count
                                ? moved
                                : arena_copy(planner->arena, slots.slots, slots.count, sizeof(Slot));
    }
    g_array_append_val(planner->moves, move);
}

/* A part rests only if all the moves that integrate it out do. */
void planner_relieve(Planner *planner, const bool *covered, uint32_t count)
{
    Move *moves = (Move *)planner->moves->data;
    bool parts_rest = true;
    for (Move *move = moves; move < moves + count; move++) {
        bool rests = move->method != METHOD_JUMP;
        for (uint32_t k = 0; rests && k < move->moved.count; k++)
            rests = covered[move->moved.slots[k]];
        move->relieved_by = rests ? planner->moves->len + 1 : 0;
        parts_rest &= rests || !move->integrated;
    }
    for (Move *move = moves; move < moves + count && !parts_rest; move++)
        if (move->method == METHOD_GAUSSIAN_PART)
            move->relieved_by = 0;
}

/* Each pass takes what suits it of the unknowns that are left, so the better methods come first. */
static bool choose_moves(Planner *planner)
{
    const GArray *totals = constrained_claim(planner);
    if (!totals)
        return false;
    collapse_find_parts(planner);
    collapse_move_locals(planner);
    field_find(planner);
    GArray *units = units_find(planner);
    collapse_move_blocks(planner, units);
    const GArray *jumps = jumps_find(planner, units);
    jumps_move(planner, jumps, true);
    collapse_draw_parts(planner);
    blocks_move(planner, units);
    single_move(planner, units);
    constrained_move(planner, totals);
    centred_move(planner, units);
    noncentred_move(planner, units);
    jumps_move(planner, jumps, false);
    if (planner->list->field.pattern)
        field_move(planner, units);
    else
        hamiltonian_move(planner);
    rounds_choose(planner);
    return true;
}

const MoveList *plan_choose(Arena *arena, const Graph *graph, unsigned without, Diags *diags)
{
    Arena *scratch = arena_new();
    MoveList *list = ARENA_NEW(arena, MoveList, 1);
    list->graph = graph;
    Planner planner = {.graph = graph,
                       .table = &graph->table,
                       .without = without,
                       .diags = diags,
                       .arena = arena,
                       .scratch = scratch,
                       .marks = factor_marks_new(scratch, graph),
                       .list = list,
                       .moves = arena_list(arena, sizeof(Move)),
                       .element_numbers = ARENA_NEW(scratch, uint32_t, graph->slot_count)};
    list_elements(&planner);
    bool chosen = choose_moves(&planner);
    arena_free(scratch);
    list->moves = (Move *)planner.moves->data;
    list->count = planner.moves->len;
    return chosen && check_report(list, diags) ? list : NULL;
}
