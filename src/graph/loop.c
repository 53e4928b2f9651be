/* The passes of a loop. */
#include "graph/layout.h"

#include "graph/eval.h"
#include "graph/limit.h"
#include "graph/schedule.h"

static bool check_counters(Unroller *u, const Loop *loop, Value range)
{
    for (uint32_t k = 0; k < range.length; k++) {
        Scalar x = range.items[k];
        if (!eval_require_whole(u, loop->range, x, "a loop's counter"))
            return false;
    }
    return true;
}

/* Counts the passes within the current pass of the outer loop, and with `passes` writes them too. */
static bool run_once(Unroller *u, const Loop *loop, uint32_t outer, double *count, Pass *passes)
{
    unroller_reset(u);
    unroller_enter(u, loop->outer, outer);
    if (term_is(loop->range, FUNCTION_RANGE)) {
        double first = 0, length = 0;
        if (!eval_range(u, loop->range, &first, &length))
            return false;
        for (uint32_t k = 0; passes && k < length; k++)
            passes[(size_t)*count + k] = (Pass){outer, (int32_t)(first + k)};
        *count += length;
        return true;
    }
    Value range = eval(u, loop->range);
    if (!range.items || !check_counters(u, loop, range))
        return false;
    for (uint32_t k = 0; passes && k < range.length; k++)
        passes[(size_t)*count + k] = (Pass){outer, (int32_t)scalar_as_index(u, range.items[k]).value};
    *count += range.length;
    return true;
}

static bool list_passes(Unroller *u, Loop *loop, uint32_t outer_count)
{
    double count = 0;
    bool ready = true;
    for (uint32_t outer = 0; outer < outer_count && !u->faulted; outer++) {
        ready &= run_once(u, loop, outer, &count, NULL);
        limit_passes(u, loop, outer == 0 && loop->range->counters == 0 ? count * outer_count : count);
    }
    if (!ready || u->faulted)
        return false;
    loop->pass_count = (uint32_t)count;
    g_array_set_size(loop->passes, loop->pass_count);
    count = 0;
    for (uint32_t outer = 0; outer < outer_count; outer++)
        run_once(u, loop, outer, &count, (Pass *)(void *)loop->passes->data);
    return true;
}

bool layout_loop(Unroller *u, Loop *loop)
{
    if (!schedule_needs_loop(u, loop->outer) || !eval_settle(u, loop->range))
        return false;
    uint32_t outer_count = loop_pass_count(loop->outer);
    if (outer_count == 0 || loop->range->counters != 0 || !term_is(loop->range, FUNCTION_RANGE))
        return list_passes(u, loop, outer_count);
    double first = 0, length = 0;
    unroller_enter(u, loop->outer, 0);
    if (!eval_range(u, loop->range, &first, &length) || !limit_passes(u, loop, length * outer_count))
        return false;
    loop->first = (int32_t)first;
    loop->width = (uint32_t)length;
    loop->pass_count = loop->width * outer_count;
    return true;
}
