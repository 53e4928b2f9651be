#include "front/build/builder.h"

#include "diag/limits.h"
#include "runtime/exec/evaluate.h"

#include <math.h>

enum { BLOCK_BYTES = 1 << 15 };

static void free_banks(void *builder)
{
    SlotBank *banks = ((Builder *)builder)->banks;
    for (size_t k = 0; k < 2; k++) {
        g_free(banks[k].values);
        g_free(banks[k].kinds);
        g_free(banks[k].nodes);
    }
}

Builder *builder_new(Arena *arena, Arena *work)
{
    Builder *build = arena_adopt(work, ARENA_NEW(work, Builder, 1), free_banks);
    build->arena = arena;
    build->work = work;
    build->pool = arena_adopt(work, expr_pool_new(instr_evaluate), (GDestroyNotify)expr_pool_free);
    build->kept_slots = arena_list(work, sizeof(Slot));
    build->may_fail = arena_adopt(work, g_byte_array_new(), (GDestroyNotify)g_byte_array_unref);
    build->first_block = arena_adopt(work, g_malloc(BLOCK_BYTES), g_free);
    build->blocks =
        arena_adopt(work, g_ptr_array_new_with_free_func(g_free), (GDestroyNotify)g_ptr_array_unref);
    build->shapes = arena_list(work, sizeof(Shape));
    build->nodes = arena_list(arena, sizeof(Node));
    build->rows = arena_list(arena, sizeof(Slot));
    build->table_origins = arena_list(work, sizeof(Slot));
    builder_reset(build);
    return build;
}

BuilderMark builder_mark(const Builder *build)
{
    return (BuilderMark){build->spare, build->spare_bytes, build->blocks->len};
}

void builder_release(Builder *build, BuilderMark mark)
{
    if (build->blocks->len > mark.blocks)
        g_ptr_array_set_size(build->blocks, (gint)mark.blocks);
    build->spare = mark.spare;
    build->spare_bytes = mark.spare_bytes;
}

void builder_reset(Builder *build)
{
    expr_pool_clear(build->pool);
    if (build->may_fail->len > 0)
        g_byte_array_set_size(build->may_fail, 0);
    builder_release(build, (BuilderMark){.spare = build->first_block, .spare_bytes = BLOCK_BYTES});
    build->fold_count = LIMIT_LOOP_DEPTH + 1; /* the counters have the numbers below */
}

void builder_add_block(Builder *build, size_t bytes)
{
    build->spare_bytes = MAX(bytes, BLOCK_BYTES);
    build->spare = g_malloc(build->spare_bytes);
    g_ptr_array_add(build->blocks, build->spare);
}

Slot builder_new_slots(Builder *build, bool named, uint32_t count)
{
    SlotBank *bank = &build->banks[!named];
    uint32_t first = bank->count;
    if (count >= SLOT_UNNAMED - first)
        g_error("the model needs more than %u numbers", SLOT_UNNAMED);
    bank->count += count;
    if (bank->count > bank->capacity) {
        bank->capacity = MAX(bank->count, bank->capacity + bank->capacity / 2);
        bank->values = g_renew(double, bank->values, bank->capacity);
        bank->kinds = g_renew(uint8_t, bank->kinds, bank->capacity);
        bank->nodes = g_renew(uint32_t, bank->nodes, bank->capacity);
    }
    for (uint32_t k = first; k < bank->count; k++) {
        bank->values[k] = NAN;
        bank->kinds[k] = SLOT_UNDEFINED;
        bank->nodes[k] = NODE_NONE;
    }
    return named ? first : first | SLOT_UNNAMED;
}
