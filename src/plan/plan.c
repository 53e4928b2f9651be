#include "plan/plan.h"

#include "plan/fixed_sums.h"
#include "plan/joint.h"
#include "plan/ordinary.h"
#include "plan/picks.h"

static bool add_steps(Planner *planner)
{
    const GArray *fixed_sums = fixed_sums_find(planner);
    if (!fixed_sums || !picks_claim(planner))
        return false;
    Collapse *collapse = collapse_begin(planner);
    GArray *units = units_find(planner);
    joint_add_collapsed(planner, collapse, units);
    collapse_end(collapse);
    joint_add_blocks(planner, units);
    ordinary_add_steps(planner, units);
    fixed_sums_add_steps(planner, fixed_sums);
    picks_add_steps(planner);
    joint_add_centring(planner, units);
    joint_add_carrying(planner, units);
    return true;
}

Plan *plan_build(Arena *arena, const Graph *graph, unsigned without, Diags *diags)
{
    Planner *planner = planner_new(arena, graph, without, diags);
    Plan *plan = NULL;
    if (add_steps(planner)) {
        plan = ARENA_NEW(arena, Plan, 1);
        *plan = (Plan){.graph = graph,
                       .steps = (Step *)planner->steps->data,
                       .notes = (StepNote *)planner->notes->data,
                       .step_count = planner->steps->len,
                       .kernels = planner->kernels,
                       .cache_flags = {(Slot *)planner->cache_flags->data, planner->cache_flags->len}};
    }
    arena_free(planner->scratch);
    return plan;
}
