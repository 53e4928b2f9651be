#include "graph/emit.h"

#include <string.h>

enum {
    SHARED_WIDTH = 32,   /* unknowns that every reader may as well add up for itself */
    SHARED_READERS = 16, /* of each value, before storing it pays */
    SHORT_FORMULA = 8,
};

static guint hash_words(const void *bytes, size_t count, uint64_t hash)
{
    for (size_t k = 0; k < count; k++) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + k * sizeof word, sizeof word);
        hash = (hash ^ word ^ hash >> 29) * 0x9E3779B97F4A7C15U;
    }
    return (guint)(hash >> 32);
}

static guint shape_hash(gconstpointer key)
{
    const Shape *shape = key;
    return hash_words(shape->code, shape->length * sizeof(Instr) / sizeof(uint64_t), shape->root_count);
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

/* A key of shared_slots is a count of words, and then the words. */
static guint key_hash(gconstpointer key)
{
    const uint64_t *words = key;
    return hash_words(words + 1, words[0], 0);
}

static gboolean key_equal(gconstpointer left, gconstpointer right)
{
    const uint64_t *a = left, *b = right;
    return a[0] == b[0] && memcmp(a + 1, b + 1, a[0] * sizeof *a) == 0;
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

void emit_start(Unroller *u)
{
    GDestroyNotify release = (GDestroyNotify)g_hash_table_unref;
    u->draft = arena_adopt(u->work, ARENA_NEW(u->work, Draft, 1), draft_free);
    u->shape_numbers = arena_adopt(u->work, g_hash_table_new(shape_hash, shape_equal), release);
    u->shared_slots = arena_adopt(u->work, g_hash_table_new(key_hash, key_equal), release);
    u->tables = arena_adopt(u->work, g_hash_table_new(key_hash, key_equal), release);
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

void emit_draft(Unroller *u, const Scalar *roots, uint32_t count)
{
    uint32_t *places = unroller_alloc(u, count, sizeof *places);
    for (uint32_t r = 0; r < count; r++)
        places[r] = scalar_to_expr(u, roots[r]);
    draft_clear(u->draft, u->pool);
    for (uint32_t r = 0; r < count; r++)
        places[r] = draft_root(u->draft, u->pool, places[r]);
    u->draft->roots = places;
    u->draft->root_count = count;
}

/* A loop's range or a declared size, such as length(sort(x)), can make a node outside any statement. */
static Relation *current_relation(const Unroller *u)
{
    return u->at.relation ? u->at.relation : u->relations->pdata[0];
}

static uint32_t shape_number(Unroller *u, Shape shape)
{
    const Draft *draft = u->draft;
    shape.code = draft->code;
    shape.length = draft->length;
    shape.roots = draft->roots;
    shape.root_count = draft->root_count;
    shape.hole_count = draft->hole_count;
    uint32_t *last = &current_relation(u)->last_shape;
    if (*last < u->shapes->len && shape_equal(&shape, &g_array_index(u->shapes, Shape, *last)))
        return *last;
    gpointer found = NULL;
    if (g_hash_table_lookup_extended(u->shape_numbers, &shape, NULL, &found))
        return *last = GPOINTER_TO_UINT(found);
    shape.code = arena_copy(u->in.arena, shape.code, shape.length, sizeof *shape.code);
    shape.roots = arena_copy(u->in.arena, shape.roots, shape.root_count, sizeof *shape.roots);
    *last = u->shapes->len;
    g_array_append_val(u->shapes, shape);
    g_hash_table_insert(u->shape_numbers, arena_copy(u->work, &shape, 1, sizeof shape),
                        GUINT_TO_POINTER(*last));
    return *last;
}

Scalar emit_constant(Unroller *u, double value)
{
    Slot slot = unroller_new_slots(u, false, 1);
    *slot_value(u, slot) = value;
    *slot_flags(u, slot) = SLOT_CONSTANT;
    return (Scalar){value, slot, SCALAR_DATA};
}

static Slot hole_slot(Unroller *u, Scalar x)
{
    if (x.kind == SCALAR_FOLDED)
        return emit_constant(u, x.value).ref;
    if (x.kind != SCALAR_KEPT)
        return x.ref;
    Slot *kept = &g_array_index(u->kept_slots, Slot, x.ref);
    if (*kept == NODE_NONE)
        *kept = emit_constant(u, x.value).ref;
    return *kept;
}

Node emit_rows(Unroller *u, Shape form, Slot slot)
{
    Node node = {shape_number(u, form), u->rows->len, current_relation(u)->index, slot};
    g_array_set_size(u->rows, node.row + u->draft->hole_count);
    for (uint32_t h = 0; h < u->draft->hole_count; h++)
        g_array_index(u->rows, Slot, node.row + h) = hole_slot(u, scalar_of_expr(u, u->draft->holes[h]));
    return node;
}

uint32_t emit_node(Unroller *u, Shape form, Slot slot)
{
    Node node = emit_rows(u, form, slot);
    g_array_append_val(u->nodes, node);
    return u->nodes->len - 1;
}

uint32_t emit_holes(Unroller *u, uint32_t shape, const Scalar *holes, Slot slot)
{
    Node node = {shape, u->rows->len, current_relation(u)->index, slot};
    uint32_t count = g_array_index(u->shapes, Shape, shape).hole_count;
    Slot *row = unroller_alloc(u, count, sizeof *row);
    for (uint32_t h = 0; h < count; h++)
        row[h] = hole_slot(u, holes[h]);
    g_array_append_vals(u->rows, row, count);
    g_array_append_val(u->nodes, node);
    return u->nodes->len - 1;
}

static const Shape FORMULA = {.kind = SHAPE_FORMULA, .size = 1, .value_count = 1};

static bool is_worth_sharing(uint32_t width, double values, double readers)
{
    return width > SHARED_WIDTH && values < width && readers >= SHARED_READERS;
}

void emit_formula(Unroller *u, Slot slot, Scalar x)
{
    const Symbol *symbol = u->at.relation->symbol;
    double values = symbol->variable.length;
    Expr e = scalar_to_expr(u, x);
    emit_draft(u, (Scalar[]){scalar_of_expr(u, e)}, 1);
    bool stored = u->draft->length > INLINE_LENGTH ||
                  is_worth_sharing(u->draft->var_count, values, symbol->read_count / values);
    *slot_owner(u, slot) = emit_node(u, FORMULA, slot);
    *slot_flags(u, slot) =
        (stored ? SLOT_STORED : SLOT_INLINED) | (scalar_may_fail(u, e) ? SLOT_MAY_FAIL : 0);
}

/* The slots under the key, which are new if *is_new. */
static Slot shared_slots(Unroller *u, const uint64_t *key, uint32_t count, bool *is_new)
{
    gpointer found = NULL;
    *is_new = !g_hash_table_lookup_extended(u->shared_slots, key, NULL, &found);
    if (!*is_new)
        return GPOINTER_TO_UINT(found);
    Slot first = unroller_new_slots(u, false, count);
    g_hash_table_insert(u->shared_slots, arena_copy(u->work, key, key[0] + 1, sizeof *key),
                        GUINT_TO_POINTER(first));
    return first;
}

static Slot shared_node(Unroller *u, Shape form, const Scalar *roots, uint32_t count)
{
    emit_draft(u, roots, count);
    const Draft *draft = u->draft;
    uint64_t *key = unroller_alloc(u, draft->hole_count + 3, sizeof *key);
    key[0] = draft->hole_count + 2;
    key[1] = 0;
    key[2] = shape_number(u, form);
    for (uint32_t h = 0; h < draft->hole_count; h++)
        key[3 + h] = u->pool->code[draft->holes[h]].index; /* an unknown's slot, or a constant's bits */
    bool is_new = false;
    Slot first = shared_slots(u, key, form.value_count, &is_new);
    if (!is_new)
        return first;
    bool may_fail = form.kind == SHAPE_ARRAY || scalar_may_fail(u, scalar_to_expr(u, roots[0]));
    uint32_t node = emit_node(u, form, first);
    for (uint32_t k = 0; k < form.value_count; k++) {
        *slot_owner(u, first + k) = node;
        *slot_flags(u, first + k) = SLOT_STORED | (may_fail ? SLOT_MAY_FAIL : 0);
    }
    return first;
}

Scalar emit_if_shared(Unroller *u, Scalar x, uint32_t width, double values, double readers)
{
    if (x.kind != SCALAR_EXPR || !is_worth_sharing(width, values, readers))
        return x;
    return scalar_var(shared_node(u, FORMULA, &x, 1));
}

static uint32_t inlined_length(const Unroller *u, Scalar x)
{
    return x.kind == SCALAR_INLINED ? unroller_shape(u, *slot_owner(u, x.ref))->length : 0;
}

const Scalar *emit_lightened(Unroller *u, const Scalar *items, uint32_t count)
{
    size_t total = 0;
    for (uint32_t k = 0; k < count; k++)
        total += inlined_length(u, items[k]);
    if (total <= INLINE_LENGTH)
        return items;
    Scalar *light = scalars_new(u, count);
    for (uint32_t k = 0; k < count; k++) {
        light[k] = items[k];
        if (inlined_length(u, items[k]) > (count > EXPAND_TERMS ? 0 : SHORT_FORMULA)) {
            *slot_flags(u, items[k].ref) |= SLOT_ALSO_STORED;
            light[k] = scalar_var(items[k].ref);
        }
    }
    return light;
}

static Slot fold_array(Unroller *u, ArrayCall call, const Scalar *in, uint32_t count)
{
    const double *numbers = scalars_numbers(u, in, count);
    uint64_t *key = unroller_alloc(u, count + 3, sizeof *key);
    key[0] = count + 2;
    key[1] = (uintptr_t)call.apply;
    key[2] = call.size;
    memcpy(key + 3, numbers, count * sizeof *numbers);
    bool is_new = false, missing = false;
    Slot first = shared_slots(u, key, call.output_count, &is_new);
    if (!is_new)
        return first;
    double *out = slot_value(u, first);
    call.apply(out, numbers, call.size);
    for (uint32_t k = 0; k < count; k++)
        missing = missing || number_is_missing(numbers[k]);
    for (uint32_t k = 0; k < call.output_count; k++) {
        *slot_flags(u, first + k) = SLOT_CONSTANT;
        if (isnan(out[k]))
            out[k] = missing ? NAN : number_invalid();
    }
    return first;
}

Slot emit_array(Unroller *u, ArrayCall call, const Scalar *in, uint32_t count)
{
    if (scalars_are_constant(in, count))
        return fold_array(u, call, in, count);
    Shape form = {.kind = SHAPE_ARRAY,
                  .size = call.size,
                  .value_count = call.output_count,
                  .apply = call.apply,
                  .function_name = call.name};
    return shared_node(u, form, emit_lightened(u, in, count), count);
}

const Scalar *emit_array_items(Unroller *u, ArrayCall call, const Scalar *in, uint32_t count)
{
    Scalar *items = scalars_new(u, call.output_count);
    if (call.output_count == 0)
        return items;
    Slot first = emit_array(u, call, in, count);
    for (uint32_t k = 0; k < call.output_count; k++) {
        Slot slot = first + k;
        items[k] = slot_state(u, slot) == SLOT_CONSTANT ? (Scalar){*slot_value(u, slot), slot, SCALAR_DATA}
                                                        : scalar_var(slot);
    }
    return items;
}
