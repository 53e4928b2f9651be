/* frame.h: lanes, their rows and their columns, over which kernels are written as expressions.
 *
 * An expression is uniform, or has a value for each lane, or for each row of one loop. Columns take
 * the lowest level that their contents allow, so whatever a loop does not change is hoisted from it.
 * Padding repeats real entries and is masked out of every sum.
 *
 * This folder turns expressions over lanes into kernels, and hands them to an engine. */
#pragma once

#include "algebra/algebra.h"
#include "kernel/kernel_set.h"

typedef struct {
    uint32_t loop;   /* NO_LOOP for one entry a lane */
    GBytes *entries; /* doubles in kernel order; slots too, until they are packed */
} FrameColumn;

typedef struct {
    const uint32_t *counts;     /* by lane */
    const uint32_t *block_rows; /* as Segment.loop has them */
    uint32_t longest;
    Expr count, present; /* by lane: its rows, and whether it has any */
    Expr mask;           /* by row: whether it is real */
} FrameLoop;

typedef struct {
    OutputKind kind;
    Expr value;
    uint32_t place;    /* a slot or a total */
    const Slot *slots; /* for a scatter */
} FrameOutput;

enum { LEVEL_UNIFORM, LEVEL_LANE, LEVEL_ROW /* plus the loop's number */ };

typedef struct {
    uint32_t level;
    bool fixed;   /* made of data alone */
    Expr lowered; /* EXPR_NONE until lower.c has seen it */
} FrameFact;

typedef struct {
    KernelSet *set;
    Arena *arena; /* freed with the frame */
    ExprPool *pool;
    uint32_t lanes, blocks, random_count;
    GArray *columns, *loops, *facts, *outputs;
    GHashTable *columns_by_entries;
} Frame;

Frame *frame_new(KernelSet *set, uint32_t lanes);
void frame_free(Frame *frame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Frame, frame_free)

/* Lane l gets counts[l] rows; some lane must have one. */
uint32_t frame_add_loop(Frame *frame, const uint32_t *counts);

static inline const FrameLoop *frame_loop(const Frame *frame, uint32_t loop)
{
    return &g_array_index(frame->loops, FrameLoop, loop);
}

FrameFact *frame_fact(Frame *frame, Expr e);

/* Entries are one a lane for NO_LOOP; otherwise the first lane's rows, then the second's, and so on. */
Expr frame_numbers(Frame *frame, uint32_t loop, const double *entries);
Expr frame_slots(Frame *frame, uint32_t loop, const Slot *entries);
Expr frame_slot(Frame *frame, Slot slot);

/* Entries already padded and in kernel order. Takes them over. */
Expr frame_packed_column(Frame *frame, ColumnKind kind, uint32_t loop, double *entries);
size_t frame_packed_length(const Frame *frame, uint32_t loop);
const FrameColumn *frame_column(const Frame *frame, Expr leaf);

/* A number that each lane keeps from one run to the next. */
Slot frame_reserve(Frame *frame, double value);
Expr frame_state(Frame *frame, Slot first);

/* Fresh random numbers in each run. Call these in separate statements: their order decides the draws. */
Expr frame_normal(Frame *frame);
Expr frame_uniform(Frame *frame);

/* 0 in the rows that are padding. */
Expr frame_masked(Frame *frame, uint32_t loop, Expr e);
Expr frame_sum(Frame *frame, uint32_t loop, Expr e);
/* Masks the two sides rather than the product, which is cheaper when they appear in many. */
Expr frame_sum_product(Frame *frame, uint32_t loop, Expr a, Expr b);

/* What reads a slot that is marked; `marks` covers the graph's slots. */
Depends *frame_reading(Frame *frame, const uint32_t *marks, size_t mark_count);

/* The outputs of the next kernel. In a scatter, a lane with SLOT_NONE writes nothing. */
void frame_store(Frame *frame, Slot first, Expr e);
void frame_scatter(Frame *frame, const Slot *slots, Expr e);
void frame_total(Frame *frame, uint32_t total, Expr e);
void frame_total_once(Frame *frame, uint32_t total, Expr uniform);

/* Makes a kernel of the outputs given since the last one. */
const Kernel *frame_finish(Frame *frame);
