#include "plan/choose/check.h"

#include "plan/choose/linearity.h"

/* What is known of a slot. */
typedef struct {
    uint32_t owner;    /* the last that moved it */
    uint8_t values;    /* one of the VALUES_ bits; 0 unless it is a live unknown */
    uint8_t lost_from; /* the least Integrated that takes it in; 0 if it is in no part */
    bool settled;      /* it moves, or has only one value */
} SlotFacts;

typedef struct {
    Integrated stale; /* what has been integrated out since its last draw */
    Integrated now;   /* by the move in hand */
    uint32_t owner;
    Slot some_slot;
} PartState;

/* Owners are numbered from 1 through the whole sweep, so that no mark has to be cleared. */
typedef struct {
    const MoveList *list;
    const Graph *graph;
    FactorMarks *marks;
    const Membership *memberships;
    SlotFacts *slots;
    PartState *parts;                   /* from 1 */
    uint32_t *node_owner, *group_owner; /* the last that had it among its factors */
    uint32_t *tie_owner;                /* by node: the last for which its members were checked */
    uint32_t first_owner, stale_parts;
    BrokenRule broken;
} Checker;

static bool require(Checker *c, bool kept, PlanRule rule, Slot slot)
{
    if (!kept && c->broken.rule == RULES_KEPT)
        c->broken = (BrokenRule){rule, slot};
    return kept;
}

static void note_total(Checker *c, uint32_t node, Roots roots)
{
    uint32_t members = 0;
    SlotFacts *last = NULL;
    for (uint32_t r = roots.first; r < roots.first + roots.count; r++) {
        Slot slot = support_root_slot(c->graph, node, r);
        if (slot != SLOT_NONE) {
            last = &c->slots[slot];
            last->values = VALUES_OF_TOTAL;
            members++;
        }
    }
    if (members == 1)
        last->settled = true;
}

/* Parents come first, so an observed sum has the last word on its terms. */
static void note_values(Checker *c, Arena *arena, uint32_t node)
{
    const Shape *shape = node_shape(&c->graph->table, node);
    const Dist *dist = shape->dist;
    Roots total = support_total_roots(shape);
    uint8_t values = dist->tie != TIE_NONE ? VALUES_TIED
                     : dist->listed        ? VALUES_LISTED
                     : dist->discrete      ? VALUES_WHOLE
                                           : VALUES_REAL;
    bool single = false;
    if (values == VALUES_TIED && total.count == 0 && !shape_root_is_constant(shape, 0)) {
        Transform transform = support_transform(arena, c->graph, node_element(&c->graph->table, node, 0));
        single = transform_dimension(&transform) == 0;
    }
    for (uint32_t k = 0; k < shape->value_count; k++)
        if (!shape_root_is_constant(shape, k))
            c->slots[node_element(&c->graph->table, node, k)] =
                (SlotFacts){.values = values, .settled = single};
    note_total(c, node, total);
}

static bool is_unknown(Checker *c, Slot slot)
{
    return require(c, slot < c->graph->slot_count && c->slots[slot].values, RULE_ONLY_UNKNOWNS, slot);
}

static void note_part(Checker *c, Arena *arena, uint32_t p)
{
    Slots slots = part_slots(arena, &c->list->parts[p]);
    c->parts[p + 1].some_slot = slots.slots[slots.count - 1];
    for (uint32_t k = 0; k < slots.count && is_unknown(c, slots.slots[k]); k++) {
        SlotFacts *facts = &c->slots[slots.slots[k]];
        require(c, !facts->lost_from, RULE_GROUPS_APART, slots.slots[k]);
        facts->lost_from = k < c->list->parts[p].population->len ? INTEGRATE_ALL : INTEGRATE_GROUPS;
    }
}

static void check_parts(Checker *c, Arena *arena)
{
    const NodeTable *table = &c->graph->table;
    Slot shared = SLOT_NONE;
    c->memberships = parts_memberships(arena, c->list, &shared);
    require(c, shared == SLOT_NONE, RULE_GROUPS_APART, shared);
    for (uint32_t node = 0; c->list->part_count > 0 && node < table->node_count; node++) {
        const Shape *shape = node_shape(table, node);
        if (c->memberships[node].part)
            require(c, density_is_gaussian(shape) || linearity_is_flat(shape), RULE_PARTS_GAUSSIAN,
                    c->parts[c->memberships[node].part].some_slot);
    }
}

static void check_slot(Checker *c, const Move *move, Slot slot, uint32_t owner, unsigned values)
{
    if (slot == SLOT_NONE || !is_unknown(c, slot))
        return;
    SlotFacts *facts = &c->slots[slot];
    require(c, facts->owner < c->first_owner, RULE_MOVED_ONCE, slot);
    require(c,
            facts->values & values &&
                (move->method != METHOD_OWN_DISTRIBUTION || walk_readers(c->graph, slot).count == 1),
            RULE_METHOD_SUITS, slot);
    if (facts->lost_from)
        require(c, c->parts[c->memberships[c->graph->slot_node[slot]].part].now < facts->lost_from,
                RULE_INTEGRATED_STILL, slot);
    facts->owner = owner;
    facts->settled |= !move->auxiliary;
}

/* The members of a tie or a total are roots of one node, which each of them reads. */
static void check_ties(Checker *c, Slot slot)
{
    const Graph *graph = c->graph;
    if (slot == SLOT_NONE || !(c->slots[slot].values & (VALUES_TIED | VALUES_OF_TOTAL)))
        return;
    NodeList readers = walk_readers(graph, slot);
    for (uint32_t r = 0; r < readers.count; r++) {
        uint32_t node = readers.nodes[r];
        const Shape *shape = node_shape(&graph->table, node);
        bool own = node == graph->slot_node[slot];
        if (c->tie_owner[node] == c->slots[slot].owner || shape->kind != SHAPE_RANDOM ||
            !(own ? shape->dist->tie != TIE_NONE : shape->dist->adds))
            continue;
        c->tie_owner[node] = c->slots[slot].owner;
        Roots roots = own ? (Roots){0, shape->value_count} : support_total_roots(shape);
        for (uint32_t k = roots.first; k < roots.first + roots.count; k++) {
            Slot member = support_root_slot(graph, node, k);
            require(c, member == SLOT_NONE || c->slots[member].owner == c->slots[slot].owner, RULE_TIES_KEPT,
                    slot);
        }
    }
}

static void check_factor(Checker *c, const Move *move, uint32_t node, uint32_t owner, Slot slot)
{
    Membership member = c->memberships[node];
    PartState *part = &c->parts[member.part];
    /* Integrating makes one factor of all those that read what is integrated. */
    uint32_t *last = part->now == INTEGRATE_ALL  ? &part->owner
                     : part->now && member.group ? &c->group_owner[member.group]
                                                 : &c->node_owner[node];
    require(c, *last < c->first_owner || *last == owner, RULE_OWNERS_APART, slot);
    *last = owner;
    if (member.part == 0)
        return;
    Integrated reads_from = member.group ? INTEGRATE_GROUPS : INTEGRATE_ALL;
    require(c, part->now || move->integrated < reads_from, RULE_PARTS_NAMED, slot);
    require(c, part->stale <= part->now || part->stale < reads_from, RULE_NONE_STALE, slot);
}

static void check_factors(Checker *c, const Move *move)
{
    Arena *arena = arena_new();
    Factors factors = move_factors(c->marks, arena, move);
    for (uint32_t i = 0; i < factors.owners; i++)
        for (uint32_t k = factors.start[i]; k < factors.start[i + 1]; k++)
            check_factor(c, move, factors.nodes[k], c->first_owner + i,
                         move->owners.slots[(size_t)i * move->owners.width]);
    arena_free(arena);
}

static void set_stale(Checker *c, uint32_t p, Integrated stale)
{
    PartState *part = &c->parts[p + 1];
    c->stale_parts -= part->stale != INTEGRATE_NOTHING;
    part->stale = c->list->parts[p].population->len > 0 ? stale : MIN(stale, INTEGRATE_GROUPS);
    c->stale_parts += part->stale != INTEGRATE_NOTHING;
}

/* No factor of a part reads another's unknowns, so only an over-relaxed draw reads anything stale. */
static void check_draw(Checker *c, const Move *move, Integrated left)
{
    Arena *arena = arena_new();
    Slots slots = part_slots(arena, &c->list->parts[*move->parts]);
    require(c, !move->over_relaxed || c->parts[*move->parts + 1].stale < INTEGRATE_ALL, RULE_NONE_STALE,
            *slots.slots);
    for (uint32_t k = 0; k < slots.count; k++)
        check_slot(c, move, slots.slots[k], c->first_owner, VALUES_REAL);
    set_stale(c, *move->parts, left);
    c->first_owner++;
    arena_free(arena);
}

static void check_move(Checker *c, const Move *move)
{
    const MethodTraits *traits = method_traits(move->method);
    Slots slots = owners_slots(move->owners);
    require(c, move->integrated <= traits->deepest && (traits->side_by_side || move->owners.count == 1),
            RULE_METHOD_SUITS, *slots.slots);
    for (uint32_t k = 0; k < move->part_count; k++) {
        PartState *part = &c->parts[move->parts[k] + 1];
        part->now = move->integrated;
        require(c, part->stale <= part->now, RULE_NONE_STALE, *slots.slots);
    }
    for (uint32_t k = 0; k < slots.count; k++)
        check_slot(c, move, slots.slots[k], c->first_owner + k / move->owners.width, traits->values);
    for (uint32_t k = 0; k < move->followers.count; k++)
        check_slot(c, move, move->followers.slots[k], c->first_owner, VALUES_REAL);
    for (uint32_t k = 0; k < slots.count && !c->broken.rule; k++)
        check_ties(c, slots.slots[k]);
    /* Factors cannot break a rule for one owner while every value is current. */
    if (!c->broken.rule && (move->owners.count > 1 || move->integrated || c->stale_parts > 0))
        check_factors(c, move);
    for (uint32_t k = 0; k < move->part_count; k++) {
        set_stale(c, move->parts[k], move->integrated);
        c->parts[move->parts[k] + 1].now = INTEGRATE_NOTHING;
    }
    c->first_owner += move->owners.count;
}

typedef enum { PASS_INNER, PASS_WHOLE, PASS_RESTING } Pass;

static void check_pass(Checker *c, Pass pass)
{
    for (const Move *move = c->list->moves; move < c->list->moves + c->list->count && !c->broken.rule;
         move++) {
        if (pass == PASS_INNER ? !move->repeats : pass == PASS_RESTING && move->relieved_by)
            continue;
        if (move->method != METHOD_GAUSSIAN_PART)
            check_move(c, move);
        else
            check_draw(c, move,
                       pass == PASS_INNER && c->list->parts[*move->parts].kinds->len > 0 ? INTEGRATE_GROUPS
                                                                                         : INTEGRATE_NOTHING);
    }
    for (uint32_t p = 1; pass != PASS_INNER && p <= c->list->part_count; p++)
        require(c, !c->parts[p].stale, RULE_DRAWN_AGAIN, c->parts[p].some_slot);
}

static void check_sweeps(Checker *c)
{
    bool rests = false;
    for (uint32_t k = 0; k < c->list->count; k++)
        rests |= c->list->moves[k].relieved_by > 0;
    for (Pass last = PASS_WHOLE; last <= (rests ? PASS_RESTING : PASS_WHOLE); last++) {
        check_pass(c, PASS_INNER);
        check_pass(c, PASS_INNER);
        check_pass(c, last);
    }
}

BrokenRule check_moves(const MoveList *list)
{
    const Graph *graph = list->graph;
    Arena *arena = arena_new();
    Checker c = {.list = list,
                 .graph = graph,
                 .marks = factor_marks_new(arena, graph),
                 .slots = ARENA_NEW(arena, SlotFacts, graph->slot_count),
                 .parts = ARENA_NEW(arena, PartState, list->part_count + 1),
                 .node_owner = ARENA_NEW(arena, uint32_t, graph->table.node_count),
                 .tie_owner = ARENA_NEW(arena, uint32_t, graph->table.node_count),
                 .first_owner = 1};
    for (uint32_t node = 0; node < graph->table.node_count; node++)
        if (graph->live[node] && node_shape(&graph->table, node)->kind == SHAPE_RANDOM)
            note_values(&c, arena, node);
    size_t groups = 0;
    for (uint32_t p = 0; p < list->part_count; groups += list->parts[p++].group_count)
        note_part(&c, arena, p);
    c.group_owner = ARENA_NEW(arena, uint32_t, groups + 1);
    if (!c.broken.rule)
        check_parts(&c, arena);
    check_sweeps(&c);
    for (Slot slot = 0; slot < graph->slot_count; slot++)
        require(&c, !c.slots[slot].values || c.slots[slot].settled, RULE_ALL_MOVE, slot);
    arena_free(arena);
    return c.broken;
}

bool check_report(const MoveList *list, Diags *diags)
{
#define PLAN_RULE_TEXT(name, text) [RULE_##name] = (text),
    static const char *const texts[] = {PLAN_RULES(PLAN_RULE_TEXT)};
#undef PLAN_RULE_TEXT
    BrokenRule broken = check_moves(list);
    if (broken.rule == RULES_KEPT)
        return true;
    Arena *arena = arena_new();
    const char *name =
        broken.slot < list->graph->slot_count ? graph_slot_name(list->graph, arena, broken.slot) : "a node";
    diag_note(diag_error(diags, SPAN_NONE, "bcpc chose a sampler that is not valid: %s %s", name,
                         texts[broken.rule]),
              SPAN_NONE,
              "this is a fault in bcpc, not in the model; --without collapse,blocks,batches may avoid it");
    arena_free(arena);
    return false;
}
