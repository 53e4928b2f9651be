#include "graph/unroller.h"

#include "graph/emit.h"

enum { BLOCK_BYTES = 1 << 15 };

GPtrArray *unroller_list(Unroller *u)
{
    return arena_adopt(u->work, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
}

static GArray *plain_list(Arena *arena, size_t item_size)
{
    return arena_adopt(arena, g_array_new(FALSE, FALSE, (guint)item_size), (GDestroyNotify)g_array_unref);
}

Unroller *unroller_new(const UnrollInputs *inputs)
{
    Arena *work = arena_new();
    Unroller *u = ARENA_NEW(work, Unroller, 1);
    u->in = *inputs;
    u->work = work;
    u->symbols = unroller_list(u);
    u->relations = unroller_list(u);
    u->loops = unroller_list(u);
    u->unknown_names = unroller_list(u);
    u->placed = unroller_list(u);
    u->completed = unroller_list(u);
    u->names =
        arena_adopt(work, g_hash_table_new(g_str_hash, g_str_equal), (GDestroyNotify)g_hash_table_unref);
    u->instance_states = arena_list(work, sizeof(uint8_t));
    u->muted = arena_adopt(work, diags_new(), (GDestroyNotify)diags_free);
    u->pool = arena_adopt(work, expr_pool_new(instr_evaluate), (GDestroyNotify)expr_pool_free);
    u->kept_slots = plain_list(work, sizeof(Slot));
    u->may_fail = arena_adopt(work, g_byte_array_new(), (GDestroyNotify)g_byte_array_unref);
    u->first_block = arena_adopt(work, g_malloc(BLOCK_BYTES), g_free);
    u->blocks = arena_adopt(work, g_ptr_array_new_with_free_func(g_free), (GDestroyNotify)g_ptr_array_unref);
    u->shapes = plain_list(work, sizeof(Shape));
    u->nodes = plain_list(inputs->arena, sizeof(Node));
    u->rows = plain_list(inputs->arena, sizeof(Slot));
    u->table_origins = plain_list(work, sizeof(Slot));
    u->idle_nodes = plain_list(work, sizeof(uint32_t));
    u->additions = plain_list(work, sizeof(uint32_t));
    u->deviance_node = NODE_NONE;
    emit_start(u);
    unroller_reset(u);
    return u;
}

void unroller_free(Unroller *u)
{
    for (size_t k = 0; k < G_N_ELEMENTS(u->banks); k++) {
        g_free(u->banks[k].values);
        g_free(u->banks[k].kinds);
        g_free(u->banks[k].nodes);
    }
    arena_free(u->work);
}

void unroller_trim(Unroller *u)
{
    for (guint k = 0; k < u->loops->len; k++)
        g_free(g_array_steal(((Loop *)u->loops->pdata[k])->passes, NULL));
    g_free(g_array_steal(u->instance_states, NULL));
}

UnrollerMark unroller_mark(const Unroller *u)
{
    return (UnrollerMark){u->spare, u->spare_bytes, u->blocks->len};
}

void unroller_release(Unroller *u, UnrollerMark mark)
{
    if (u->blocks->len > mark.blocks)
        g_ptr_array_set_size(u->blocks, (gint)mark.blocks);
    u->spare = mark.spare;
    u->spare_bytes = mark.spare_bytes;
}

void unroller_reset(Unroller *u)
{
    expr_pool_clear(u->pool);
    if (u->may_fail->len > 0)
        g_byte_array_set_size(u->may_fail, 0);
    unroller_release(u, (UnrollerMark){.spare = u->first_block, .spare_bytes = BLOCK_BYTES});
    u->fold_count = LIMIT_LOOP_DEPTH + 1; /* the counters have the numbers below */
}

void unroller_add_block(Unroller *u, size_t bytes)
{
    u->spare_bytes = MAX(bytes, BLOCK_BYTES);
    u->spare = g_malloc(u->spare_bytes);
    g_ptr_array_add(u->blocks, u->spare);
}

void unroller_enter(Unroller *u, const Loop *loop, uint32_t pass)
{
    for (; loop; loop = loop->outer) {
        Pass here = loop_pass(loop, pass);
        u->at.passes[loop->depth] = pass;
        u->at.counters[loop->depth] = here.counter;
        pass = here.outer;
    }
}

Relation *unroller_relation(const Unroller *u, uint32_t instance)
{
    Relation *const *placed = (Relation *const *)u->placed->pdata;
    size_t low = 0, high = u->placed->len;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (placed[middle]->first_instance <= instance)
            low = middle;
        else
            high = middle;
    }
    return placed[low];
}

void unroller_enter_instance(Unroller *u, uint32_t instance)
{
    Relation *relation = u->at.relation;
    if (!relation || instance - relation->first_instance >= relation->instance_count)
        relation = u->at.relation = unroller_relation(u, instance);
    unroller_enter(u, relation->loop, instance - relation->first_instance);
}

Slot unroller_new_slots(Unroller *u, bool named, uint32_t count)
{
    SlotBank *bank = &u->banks[!named];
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
