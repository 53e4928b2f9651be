#include "plan/picks.h"

#include "plan/summing.h"
#include "runtime/update/enumerate.h"

enum { FIRST_VALUE_ROOT = 2, CHOICES = 2 };

static bool is_pick(const Planner *planner, const Element *element)
{
    return node_shape(planner->table, element->node)->dist->id == DIST_PICK;
}

bool picks_claim(Planner *planner)
{
    for (Element *e = planner->elements; e < planner->elements + planner->element_count; e++) {
        const Shape *shape = node_shape(planner->table, e->node);
        if (!is_pick(planner, e))
            continue;
        if (e->held || !shape_root_is_constant(shape, FIRST_VALUE_ROOT) ||
            !shape_root_is_constant(shape, FIRST_VALUE_ROOT + 1)) {
            diag_note(planner_refuse(planner, e->node,
                                     e->held ? "dpick cannot give a term of an observed sum"
                                             : "the two values of dpick must be known"),
                      SPAN_NONE, "for x ~ dpick(p, a, b), write z ~ dbern(p) and x <- ifelse(z, a, b)");
            return false;
        }
        e->claimed = e->held = true;
    }
    return true;
}

static void add_step(Planner *planner, Element *element)
{
    Arena *arena = arena_new();
    Owners owner = {&element->slot, 1, 1};
    Factors factors = factors_of(planner, arena, owner);
    Slots slots = planner_keep(planner, owners_slots(owner));
    const double *roots =
        node_roots(planner->table, element->node, planner->graph->values, planner->node_scratch);
    Enumeration spec = {.slots = slots.slots,
                        .values =
                            arena_copy(planner->arena, roots + FIRST_VALUE_ROOT, CHOICES, sizeof *roots),
                        .choices = CHOICES,
                        .stored = factors.stored,
                        .work = kernel_set_reserve(planner->kernels, CHOICES, 0)};
    roles_begin(planner, owner, factors);
    spec.sums = summing_log_density(planner, owner, factors);
    roles_end(planner, owner, factors);
    planner_add_step(planner, (NewStep){enumerate_update, &spec, sizeof spec, slots, factors.stored},
                     (StepNote){.moved = slots,
                                .owners = 1,
                                .updater = "enumeration",
                                .why = "It has two values, so each is weighed."});
    arena_free(arena);
}

void picks_add_steps(Planner *planner)
{
    for (Element *e = planner->elements; e < planner->elements + planner->element_count; e++)
        if (is_pick(planner, e))
            add_step(planner, e);
}
