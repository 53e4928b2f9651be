/* The passes of a loop. */
#include "front/unroll/layout.h"

#include "front/eval/agenda.h"
#include "front/eval/eval.h"
#include "front/eval/fault.h"
#include "front/eval/limit.h"

static bool check_counters(Evaluator *ev, const Loop *loop, Value range)
{
    for (uint32_t k = 0; k < range.length; k++) {
        Scalar x = range.items[k];
        if (!fault_unless_whole(ev, loop->range, x, "a loop's counter"))
            return false;
    }
    return true;
}

/* Counts the passes within the current pass of the outer loop, and with `passes` writes them too. */
static bool run_once(Evaluator *ev, const Loop *loop, uint32_t outer, double *count, Pass *passes)
{
    builder_reset(ev->build);
    evaluator_enter(ev, loop->outer, outer);
    if (term_is(loop->range, FUNCTION_RANGE)) {
        double first = 0, length = 0;
        if (!eval_range(ev, loop->range, &first, &length))
            return false;
        for (uint32_t k = 0; passes && k < length; k++)
            passes[(size_t)*count + k] = (Pass){outer, (int32_t)(first + k)};
        *count += length;
        return true;
    }
    Value range = eval(ev, loop->range);
    if (!range.items || !check_counters(ev, loop, range))
        return false;
    for (uint32_t k = 0; passes && k < range.length; k++)
        passes[(size_t)*count + k] = (Pass){outer, (int32_t)scalar_as_index(ev->build, range.items[k]).value};
    *count += range.length;
    return true;
}

static bool list_passes(Evaluator *ev, Loop *loop, uint32_t outer_count)
{
    double count = 0;
    bool ready = true;
    for (uint32_t outer = 0; outer < outer_count && !ev->faulted; outer++) {
        ready &= run_once(ev, loop, outer, &count, NULL);
        limit_passes(ev, loop, outer == 0 && loop->range->counters == 0 ? count * outer_count : count);
    }
    if (!ready || ev->faulted)
        return false;
    loop->pass_count = (uint32_t)count;
    g_array_set_size(loop->passes, loop->pass_count);
    count = 0;
    for (uint32_t outer = 0; outer < outer_count; outer++)
        run_once(ev, loop, outer, &count, (Pass *)(void *)loop->passes->data);
    return true;
}

bool layout_loop(Evaluator *ev, Loop *loop)
{
    if (!agenda_needs_loop(ev, loop->outer) || !eval_settle(ev, loop->range))
        return false;
    uint32_t outer_count = loop_pass_count(loop->outer);
    if (outer_count == 0 || loop->range->counters != 0 || !term_is(loop->range, FUNCTION_RANGE))
        return list_passes(ev, loop, outer_count);
    double first = 0, length = 0;
    evaluator_enter(ev, loop->outer, 0);
    if (!eval_range(ev, loop->range, &first, &length) || !limit_passes(ev, loop, length * outer_count))
        return false;
    loop->first = (int32_t)first;
    loop->width = (uint32_t)length;
    loop->pass_count = loop->width * outer_count;
    return true;
}
