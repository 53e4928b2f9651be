/* kernel_set.h: all of a plan's kernels, the tables that they share, and the layout of a chain's memory.
 *
 * A chain's memory is one array: the graph's slots, then whatever kernels and updaters reserve. */
#pragma once

#include "runtime/base/arena.h"
#include "runtime/exec/runner.h"

#include <stdio.h>

static const double USUAL_RUNS = 2.5;

typedef struct {
    Program *program;
    GBytes *identity; /* equal for equal programs, across sets too */
    double work;      /* block instructions that its kernels run in a sweep */
} ProgramUse;

typedef struct {
    Arena *arena;
    GArray *programs; /* ProgramUse */
    RunnerNeeds needs;
    /* Set where a result might be rounded or compared for equality. Then kernels must round as the plain
     * path does: a division may not become a product with the reciprocal, nor two operations fuse. */
    bool exact_arithmetic;
    double work; /* of all its programs */
    double runs; /* how often in a sweep the kernels that are now added will run, roughly */
    Slot first_reserved;
    uint32_t reserved;
    GArray *contents; /* what they start as */
    GHashTable *constants, *tables, *program_numbers;
} KernelSet;

KernelSet *kernel_set_new(Arena *arena, uint32_t graph_slots, bool exact_arithmetic);

/* Consecutive slots that start as `value`. */
Slot kernel_set_reserve(KernelSet *set, size_t count, double value);
/* Consecutive slots that start as `values`. */
Slot kernel_set_reserve_values(KernelSet *set, const double *values, size_t count);
Slot kernel_set_constant(KernelSet *set, double value);

size_t kernel_set_memory_length(const KernelSet *set);
void kernel_set_fill_reserved(const KernelSet *set, double *memory);
/* Whether a copy of some chain's reserved slots has this set's constants in their places. */
bool kernel_set_has_constants(const KernelSet *set, const void *reserved);

/* A lasting copy, shared with any equal one. */
const void *kernel_set_table(KernelSet *set, const void *bytes, size_t size);
/* Likewise for the kernel's program. `work` is the block instructions of one run. */
const Kernel *kernel_set_add(KernelSet *set, Kernel kernel, uint64_t work);

void kernel_set_dump(const KernelSet *set, FILE *out);

/* A hash of a GBytes that keeps up with megabytes. */
guint kernel_bytes_hash(gconstpointer bytes);
