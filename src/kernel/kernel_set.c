#include "kernel/kernel_set.h"

#include "runtime/base/hash.h"
#include "runtime/math/func/call.h"

#include <math.h>
#include <string.h>

guint kernel_bytes_hash(gconstpointer bytes)
{
    gsize size = 0;
    const char *data = g_bytes_get_data((GBytes *)bytes, &size);
    return hash_key(data, size);
}

static GHashTable *bytes_table(Arena *arena)
{
    GHashTable *table =
        g_hash_table_new_full(kernel_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    return arena_adopt(arena, table, (GDestroyNotify)g_hash_table_unref);
}

/* Reserved slots that do not start as 0. */
typedef struct {
    Slot first;
    uint32_t count;
    double value;
} Filling;

KernelSet *kernel_set_new(Arena *arena, uint32_t graph_slots, bool exact_arithmetic)
{
    KernelSet *set = ARENA_NEW(arena, KernelSet, 1);
    *set = (KernelSet){.arena = arena,
                       .programs = arena_list(arena, sizeof(ProgramUse)),
                       .exact_arithmetic = exact_arithmetic,
                       .runs = USUAL_RUNS,
                       .first_reserved = (graph_slots + LANES) / LANES * LANES,
                       .contents = arena_list(arena, sizeof(Filling)),
                       .constants = bytes_table(arena),
                       .tables = bytes_table(arena),
                       .program_numbers = bytes_table(arena)};
    return set;
}

Slot kernel_set_reserve(KernelSet *set, size_t count, double value)
{
    /* A run that kernels may read a block at a time starts on a cache line. */
    size_t start = count < LANES ? set->reserved : (set->reserved + LANES - 1) / LANES * LANES;
    if (set->first_reserved + start + count > INT32_MAX)
        g_error("the model needs more memory for each chain than can be addressed");
    set->reserved = (uint32_t)(start + count);
    Filling filling = {set->first_reserved + (Slot)start, (uint32_t)count, value};
    g_array_append_vals(set->contents, &filling, value != 0 || signbit(value));
    return filling.first;
}

Slot kernel_set_reserve_values(KernelSet *set, const double *values, size_t count)
{
    Slot first = kernel_set_reserve(set, count, 0);
    for (Slot k = 0; k < count; k++)
        g_array_append_vals(set->contents, &(Filling){first + k, 1, values[k]}, 1);
    return first;
}

Slot kernel_set_constant(KernelSet *set, double value)
{
    g_autoptr(GBytes) key = g_bytes_new(&value, sizeof value);
    Slot *slot = g_hash_table_lookup(set->constants, key);
    if (!slot) {
        slot = ARENA_NEW(set->arena, Slot, 1);
        *slot = kernel_set_reserve(set, 1, value);
        g_hash_table_insert(set->constants, g_bytes_ref(key), slot);
    }
    return *slot;
}

bool kernel_set_has_constants(const KernelSet *set, const void *reserved)
{
    GHashTableIter constants;
    g_hash_table_iter_init(&constants, set->constants);
    for (gpointer bytes = NULL, slot = NULL; g_hash_table_iter_next(&constants, &bytes, &slot);) {
        size_t place = (*(const Slot *)slot - set->first_reserved) * sizeof(double);
        if (memcmp((const char *)reserved + place, g_bytes_get_data(bytes, NULL), sizeof(double)) != 0)
            return false;
    }
    return true;
}

size_t kernel_set_memory_length(const KernelSet *set)
{
    return (size_t)set->first_reserved + set->reserved + LANES;
}

void kernel_set_fill_reserved(const KernelSet *set, double *memory)
{
    memset(memory + set->first_reserved, 0, set->reserved * sizeof *memory);
    for (guint k = 0; k < set->contents->len; k++) {
        Filling filling = g_array_index(set->contents, Filling, k);
        for (Slot slot = filling.first; slot < filling.first + filling.count; slot++)
            memory[slot] = filling.value;
    }
}

const void *kernel_set_table(KernelSet *set, const void *bytes, size_t size)
{
    g_autoptr(GBytes) key = g_bytes_new_static(bytes, size);
    void *copy = g_hash_table_lookup(set->tables, key);
    if (!copy) {
        copy = arena_copy(set->arena, bytes, size, 1);
        g_hash_table_insert(set->tables, g_bytes_new_static(copy, size), copy);
    }
    return copy;
}

static GBytes *program_identity(const Program *program)
{
    uint32_t counts[] = {program->length,      program->prologue_length, program->segment_count,
                         program->total_count, program->normal_count,    program->uniform_count};
    GByteArray *bytes = g_byte_array_new();
    g_byte_array_append(bytes, (const guint8 *)counts, sizeof counts);
    g_byte_array_append(bytes, (const guint8 *)program->code, program->length * (guint)sizeof(Instr));
    g_byte_array_append(bytes, (const guint8 *)program->segments,
                        program->segment_count * (guint)sizeof(Segment));
    g_byte_array_append(bytes, (const guint8 *)program->outputs,
                        program->output_count * (guint)sizeof(KernelOutput));
    return g_byte_array_free_to_bytes(bytes);
}

static Program *program_copy(Arena *arena, const Program *program)
{
    Program *copy = arena_copy(arena, program, 1, sizeof *program);
    copy->code = arena_copy(arena, program->code, program->length, sizeof(Instr));
    copy->segments = arena_copy(arena, program->segments, program->segment_count, sizeof(Segment));
    copy->outputs = arena_copy(arena, program->outputs, program->output_count, sizeof(KernelOutput));
    copy->registers = arena_copy(arena, program->registers, program->length, sizeof(uint32_t));
    return copy;
}

const Kernel *kernel_set_add(KernelSet *set, Kernel kernel, uint64_t work)
{
    g_autoptr(GBytes) identity = program_identity(kernel.program);
    guint *number = g_hash_table_lookup(set->program_numbers, identity);
    if (!number) {
        number = arena_copy(set->arena, &set->programs->len, 1, sizeof *number);
        ProgramUse first = {.program = program_copy(set->arena, kernel.program), .identity = identity};
        g_array_append_val(set->programs, first);
        g_hash_table_insert(set->program_numbers, g_bytes_ref(identity), number);
    }
    ProgramUse *use = &g_array_index(set->programs, ProgramUse, *number);
    set->work += set->runs * (double)work;
    use->work += set->runs * (double)work;
    kernel.program = use->program;
    runner_needs_add(&set->needs, &kernel);
    return arena_copy(set->arena, &kernel, 1, sizeof kernel);
}

static void dump_instr(const Program *program, uint32_t at, FILE *out)
{
    static const char *const columns[] = {"data", "gather", "state", "random"};
    const Instr *instr = &program->code[at];
    char name[64];
    fprintf(out, "    %%%u = %s", at,
            instr->op == OP_CALL ? call_name((uint32_t)instr->index, name) : op_text(instr->op));
    if (instr->op == OP_CONST)
        fprintf(out, " %g", instr->value);
    else if (instr->op == OP_VAR)
        fprintf(out, " %u", (unsigned)instr->index);
    else if (instr->op == OP_COLUMN)
        fprintf(out, " %s %u", columns[column_kind(instr)], column_number(instr));
    for (unsigned k = 0; k < op_arity(instr->op); k++)
        fprintf(out, " %%%u", instr->arg[k]);
    fputc('\n', out);
}

static void dump_program(const Program *program, FILE *out)
{
    static const char *const outputs[] = {"store to state", "scatter by table", "add lanes to total",
                                          "add to total"};
    uint32_t at = 0;
    fputs("  once:\n", out);
    while (at < program->prologue_length)
        dump_instr(program, at++, out);
    for (uint32_t s = 0; s < program->segment_count; s++) {
        fputs(program->segments[s].loop == NO_LOOP ? "  for each lane:\n" : "  for each of its rows:\n", out);
        while (at < program->segments[s].end)
            dump_instr(program, at++, out);
    }
    for (uint32_t k = 0; k < program->output_count; k++) {
        KernelOutput output = program->outputs[k];
        fprintf(out, "  %%%u: %s %u\n", output.value, outputs[output.kind], output.place);
    }
}

void kernel_set_dump(const KernelSet *set, FILE *out)
{
    for (guint k = 0; k < set->programs->len; k++) {
        fprintf(out, "program%u\n", k + 1);
        dump_program(g_array_index(set->programs, ProgramUse, k).program, out);
    }
}
