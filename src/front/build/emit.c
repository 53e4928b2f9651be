#include "front/build/emit.h"

#include "runtime/base/hash.h"

#include <string.h>

enum {
    SHARED_WIDTH = 32,   /* unknowns that every reader may as well add up for itself */
    SHARED_READERS = 16, /* of each value, before storing it pays */
    SHORT_FORMULA = 8,
    FEW_READS = 3,
};

static guint shape_hash(gconstpointer key)
{
    const Shape *shape = key;
    return hash_key(shape->code, shape->length * sizeof(Instr)) ^ shape->root_count;
}

static gboolean shape_equal(gconstpointer left, gconstpointer right)
{
    const Shape *a = left, *b = right;
    return a->kind == b->kind && a->length == b->length && a->root_count == b->root_count &&
           a->size == b->size && a->value_count == b->value_count && a->dist == b->dist &&
           a->bounds == b->bounds && a->apply == b->apply &&
           memcmp(a->code, b->code, a->length * sizeof *a->code) == 0 &&
           memcmp(a->roots, b->roots, a->root_count * sizeof *a->roots) == 0;
}

static guint key_hash(gconstpointer key)
{
    const uint64_t *words = key;
    return hash_key(words + 1, words[0] * sizeof *words);
}

static gboolean key_equal(gconstpointer left, gconstpointer right)
{
    const uint64_t *a = left, *b = right;
    return a[0] == b[0] && memcmp(a + 1, b + 1, a[0] * sizeof *a) == 0;
}

GHashTable *emit_keyed_table(Arena *arena)
{
    return arena_adopt(arena, g_hash_table_new(key_hash, key_equal), (GDestroyNotify)g_hash_table_unref);
}

static void draft_free(void *object)
{
    Draft *draft = object;
    g_free(draft->code);
    g_free(draft->holes);
    g_free(draft->places);
    g_free(draft->stamps);
    g_free(draft->stack);
}

void emit_start(Builder *build)
{
    GDestroyNotify release = (GDestroyNotify)g_hash_table_unref;
    build->draft = arena_adopt(build->work, ARENA_NEW(build->work, Draft, 1), draft_free);
    build->shape_numbers = arena_adopt(build->work, g_hash_table_new(shape_hash, shape_equal), release);
    build->shared_slots = emit_keyed_table(build->work);
}

static void draft_clear(Draft *draft, const ExprPool *pool)
{
    if (draft->capacity < pool->length) {
        draft_free(draft);
        draft->capacity = pool->capacity;
        draft->code = g_new(Instr, draft->capacity);
        draft->holes = g_new(Expr, draft->capacity);
        draft->places = g_new(uint32_t, draft->capacity);
        draft->stamps = g_new0(uint32_t, draft->capacity);
        draft->stack = g_new(uint32_t, draft->capacity);
    }
    draft->stamp++;
    draft->length = draft->hole_count = draft->var_count = 0;
    draft->has_non_finite = false;
}

static void draft_append(Draft *draft, Expr e, const Instr *instr)
{
    Instr *copy = &draft->code[draft->length];
    draft->stamps[e] = draft->stamp;
    draft->places[e] = draft->length++;
    if (instr->op <= OP_DATA && !isfinite(instr->value))
        draft->has_non_finite = true;
    if (instr->op == OP_DATA || instr->op == OP_VAR) {
        *copy = (Instr){.op = instr->op, .index = draft->hole_count};
        draft->holes[draft->hole_count++] = e;
        draft->var_count += instr->op == OP_VAR;
        return;
    }
    *copy = *instr;
    for (unsigned k = 0, arity = op_arity(instr->op); k < arity; k++)
        copy->arg[k] = draft->places[instr->arg[k]];
}

/* Depth first, arguments from left to right. */
static uint32_t draft_root(Draft *draft, const ExprPool *pool, Expr root)
{
    uint32_t depth = 0;
    if (draft->stamps[root] != draft->stamp)
        draft->stack[depth++] = root;
    while (depth > 0) {
        Expr e = draft->stack[depth - 1];
        const Instr *instr = &pool->code[e];
        unsigned k = 0, arity = op_arity(instr->op);
        while (k < arity && draft->stamps[instr->arg[k]] == draft->stamp)
            k++;
        if (k < arity) {
            draft->stack[depth++] = instr->arg[k];
        } else {
            draft_append(draft, e, instr);
            depth--;
        }
    }
    return draft->places[root];
}

void emit_draft(Builder *build, const Scalar *roots, uint32_t count)
{
    uint32_t *places = builder_alloc(build, count, sizeof *places);
    for (uint32_t r = 0; r < count; r++)
        places[r] = scalar_to_expr(build, roots[r]);
    draft_clear(build->draft, build->pool);
    for (uint32_t r = 0; r < count; r++)
        places[r] = draft_root(build->draft, build->pool, places[r]);
    build->draft->roots = places;
    build->draft->root_count = count;
}

static uint32_t shape_number(Builder *build, Shape shape)
{
    const Draft *draft = build->draft;
    shape.code = draft->code;
    shape.length = draft->length;
    shape.roots = draft->roots;
    shape.root_count = draft->root_count;
    shape.hole_count = draft->hole_count;
    uint32_t *last = &build->last_shape;
    if (*last < build->shapes->len && shape_equal(&shape, &g_array_index(build->shapes, Shape, *last)))
        return *last;
    gpointer found = NULL;
    if (g_hash_table_lookup_extended(build->shape_numbers, &shape, NULL, &found))
        return *last = GPOINTER_TO_UINT(found);
    shape.code = arena_copy(build->arena, shape.code, shape.length, sizeof *shape.code);
    shape.roots = arena_copy(build->arena, shape.roots, shape.root_count, sizeof *shape.roots);
    *last = build->shapes->len;
    g_array_append_val(build->shapes, shape);
    g_hash_table_insert(build->shape_numbers, arena_copy(build->work, &shape, 1, sizeof shape),
                        GUINT_TO_POINTER(*last));
    return *last;
}

Scalar emit_constant(Builder *build, double value)
{
    Slot slot = builder_new_slots(build, false, 1);
    *slot_value(build, slot) = value;
    *slot_flags(build, slot) = SLOT_CONSTANT;
    return (Scalar){value, slot, SCALAR_DATA};
}

static Slot hole_slot(Builder *build, Scalar x)
{
    if (x.kind == SCALAR_FOLDED)
        return emit_constant(build, x.value).ref;
    if (x.kind != SCALAR_KEPT)
        return x.ref;
    Slot *kept = &g_array_index(build->kept_slots, Slot, x.ref);
    if (*kept == NODE_NONE)
        *kept = emit_constant(build, x.value).ref;
    return *kept;
}

Node emit_rows(Builder *build, Shape form, Slot slot)
{
    Node node = {shape_number(build, form), build->rows->len, build->statement, slot};
    g_array_set_size(build->rows, node.row + build->draft->hole_count);
    for (uint32_t h = 0; h < build->draft->hole_count; h++)
        g_array_index(build->rows, Slot, node.row + h) =
            hole_slot(build, scalar_of_expr(build, build->draft->holes[h]));
    return node;
}

uint32_t emit_node(Builder *build, Shape form, Slot slot)
{
    Node node = emit_rows(build, form, slot);
    g_array_append_val(build->nodes, node);
    return build->nodes->len - 1;
}

uint32_t emit_holes(Builder *build, uint32_t shape, const Scalar *holes, Slot slot)
{
    Node node = {shape, build->rows->len, build->statement, slot};
    uint32_t count = g_array_index(build->shapes, Shape, shape).hole_count;
    Slot *row = builder_alloc(build, count, sizeof *row);
    for (uint32_t h = 0; h < count; h++)
        row[h] = hole_slot(build, holes[h]);
    g_array_append_vals(build->rows, row, count);
    g_array_append_val(build->nodes, node);
    return build->nodes->len - 1;
}

static const Shape FORMULA = {.kind = SHAPE_FORMULA, .size = 1, .value_count = 1};

static bool is_worth_sharing(uint32_t width, double values, double readers)
{
    return width > SHARED_WIDTH && values < width && readers >= SHARED_READERS;
}

void emit_formula(Builder *build, Slot slot, Scalar x, double values, double reads)
{
    Expr e = scalar_to_expr(build, x);
    emit_draft(build, (Scalar[]){scalar_of_expr(build, e)}, 1);
    bool stored =
        build->draft->length > (reads <= FEW_READS * values && values > 1 ? ROW_LENGTH : INLINE_LENGTH) ||
        is_worth_sharing(build->draft->var_count, values, reads / values);
    *slot_owner(build, slot) = emit_node(build, FORMULA, slot);
    *slot_flags(build, slot) =
        (stored ? SLOT_STORED : SLOT_INLINED) | (scalar_may_fail(build, e) ? SLOT_MAY_FAIL : 0);
}

/* The slots under the key, which are new if *is_new. */
static Slot shared_slots(Builder *build, const uint64_t *key, uint32_t count, bool *is_new)
{
    gpointer found = NULL;
    *is_new = !g_hash_table_lookup_extended(build->shared_slots, key, NULL, &found);
    if (!*is_new)
        return GPOINTER_TO_UINT(found);
    Slot first = builder_new_slots(build, false, count);
    g_hash_table_insert(build->shared_slots, arena_copy(build->work, key, key[0] + 1, sizeof *key),
                        GUINT_TO_POINTER(first));
    return first;
}

static Slot shared_node(Builder *build, Shape form, const Scalar *roots, uint32_t count)
{
    emit_draft(build, roots, count);
    const Draft *draft = build->draft;
    uint64_t *key = builder_alloc(build, draft->hole_count + 3, sizeof *key);
    key[0] = draft->hole_count + 2;
    key[1] = 0;
    key[2] = shape_number(build, form);
    for (uint32_t h = 0; h < draft->hole_count; h++)
        key[3 + h] = build->pool->code[draft->holes[h]].index; /* an unknown's slot, or a constant's bits */
    bool is_new = false;
    Slot first = shared_slots(build, key, form.value_count, &is_new);
    if (!is_new)
        return first;
    bool may_fail = form.kind == SHAPE_ARRAY || scalar_may_fail(build, scalar_to_expr(build, roots[0]));
    uint32_t node = emit_node(build, form, first);
    for (uint32_t k = 0; k < form.value_count; k++) {
        *slot_owner(build, first + k) = node;
        *slot_flags(build, first + k) = SLOT_STORED | (may_fail ? SLOT_MAY_FAIL : 0);
    }
    return first;
}

Scalar emit_if_shared(Builder *build, Scalar x, uint32_t width, double values, double readers)
{
    if (x.kind != SCALAR_EXPR || !is_worth_sharing(width, values, readers))
        return x;
    return scalar_var(shared_node(build, FORMULA, &x, 1));
}

static uint32_t inlined_length(const Builder *build, Scalar x)
{
    return x.kind == SCALAR_INLINED ? builder_shape(build, *slot_owner(build, x.ref))->length : 0;
}

const Scalar *emit_lightened(Builder *build, const Scalar *items, uint32_t count)
{
    size_t total = 0;
    for (uint32_t k = 0; k < count; k++)
        total += inlined_length(build, items[k]);
    if (total <= INLINE_LENGTH)
        return items;
    Scalar *light = scalars_new(build, count);
    for (uint32_t k = 0; k < count; k++) {
        light[k] = items[k];
        if (inlined_length(build, items[k]) > (count > EXPAND_TERMS ? 0 : SHORT_FORMULA)) {
            *slot_flags(build, items[k].ref) |= SLOT_ALSO_STORED;
            light[k] = scalar_var(items[k].ref);
        }
    }
    return light;
}

static Slot fold_array(Builder *build, ArrayCall call, const Scalar *in, uint32_t count)
{
    const double *numbers = scalars_numbers(build, in, count);
    uint64_t *key = builder_alloc(build, count + 3, sizeof *key);
    key[0] = count + 2;
    key[1] = (uintptr_t)call.apply;
    key[2] = call.size;
    memcpy(key + 3, numbers, count * sizeof *numbers);
    bool is_new = false, missing = false;
    Slot first = shared_slots(build, key, call.output_count, &is_new);
    if (!is_new)
        return first;
    double *out = slot_value(build, first);
    call.apply(out, numbers, call.size);
    for (uint32_t k = 0; k < count; k++)
        missing = missing || number_is_missing(numbers[k]);
    for (uint32_t k = 0; k < call.output_count; k++) {
        *slot_flags(build, first + k) = SLOT_CONSTANT;
        if (isnan(out[k]))
            out[k] = missing ? NAN : number_invalid();
    }
    return first;
}

Slot emit_array(Builder *build, ArrayCall call, const Scalar *in, uint32_t count)
{
    if (scalars_are_constant(in, count))
        return fold_array(build, call, in, count);
    Shape form = {.kind = SHAPE_ARRAY,
                  .size = call.size,
                  .value_count = call.output_count,
                  .apply = call.apply,
                  .function_name = call.name};
    return shared_node(build, form, emit_lightened(build, in, count), count);
}

const Scalar *emit_array_items(Builder *build, ArrayCall call, const Scalar *in, uint32_t count)
{
    Scalar *items = scalars_new(build, call.output_count);
    if (call.output_count == 0)
        return items;
    Slot first = emit_array(build, call, in, count);
    for (uint32_t k = 0; k < call.output_count; k++) {
        Slot slot = first + k;
        items[k] = slot_state(build, slot) == SLOT_CONSTANT
                       ? (Scalar){*slot_value(build, slot), slot, SCALAR_DATA}
                       : scalar_var(slot);
    }
    return items;
}
