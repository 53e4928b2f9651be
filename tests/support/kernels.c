#include "tests/support/kernels.h"

#include "tests/support/model.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

Frame *test_frame(uint32_t lanes)
{
    return arena_adopt(test_arena(), frame_new(kernel_set_new(test_arena(), 0, false), lanes),
                       (GDestroyNotify)frame_free);
}

Expr test_column(Frame *frame, const double *numbers)
{
    return frame_state(frame, kernel_set_reserve_values(frame->set, numbers, frame->lanes));
}

const double *test_evaluate(Frame *frame, const Expr *expressions, size_t count, unsigned width)
{
    return test_evaluate_with(NULL, frame, expressions, count, width);
}

const double *test_evaluate_with(Engine *engine, Frame *frame, const Expr *expressions, size_t count,
                                 unsigned width)
{
    Slot *places = ARENA_NEW(test_arena(), Slot, count);
    for (size_t k = 0; k < count; k++) {
        places[k] = frame_reserve(frame, 0);
        frame_store(frame, places[k], expressions[k]);
    }
    const Kernel *kernel = frame_finish(frame);
    cr_assert_null(engine ? engine_compile(engine, frame->set, INFINITY) : NULL);
    double *memory = ARENA_NEW(test_arena(), double, kernel_set_memory_length(frame->set));
    kernel_set_fill_reserved(frame->set, memory);
    Runner *runner = runner_new(&frame->set->needs, width, 1);
    Rng rng = rng_stream(1, STREAM_CHAIN, 0, 0);
    runner_run(runner, kernel, memory, &rng, NULL);
    runner_free(runner);
    double *results = ARENA_NEW(test_arena(), double, count * frame->lanes);
    for (size_t k = 0; k < count; k++)
        memcpy(results + k * frame->lanes, memory + places[k], frame->lanes * sizeof *results);
    return results;
}
