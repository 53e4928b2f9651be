/* kernel.h: the one form of vector code that both engines run.
 *
 * A kernel gives each owner (a subject, a node, a factor) a lane. Its code opens with a scalar
 * prologue; then come segments, each run once a lane or once for each of the lane's rows in a loop;
 * then its outputs. Lanes come in blocks of LANES whatever the processor's width, and totals are
 * added in a fixed order, so every engine, width and thread count gives the same bits. */
#pragma once

#include "runtime/ir/code.h"

enum {
    LANES = 8,
    CHUNK_BLOCKS = 64, /* the unit of threads, of random streams and of partial totals */
    CHUNK_LANES = CHUNK_BLOCKS * LANES,
    TILE_BLOCKS = 16, /* the interpreter's stride: its registers must fit the first-level cache */
};

/* Whether this processor rounds a b + c once. If it does, every width and both engines do so. */
static inline bool kernel_fuses(void)
{
#ifdef __x86_64__
    return __builtin_cpu_supports("fma");
#elif defined(__wasm__)
    return false;
#else
    return true;
#endif
}

#define NO_LOOP UINT32_MAX
#define NO_REGISTER UINT32_MAX

/* Within a loop, the first two have an entry for each row and lane; elsewhere for each lane. */
typedef enum {
    COLUMN_DATA,   /* tables[number] holds doubles */
    COLUMN_GATHER, /* tables[number] holds slots */
    COLUMN_STATE,  /* consecutive values from slot row[number] */
    COLUMN_RANDOM, /* normal if number < normal_count, else uniform */
} ColumnKind;

static inline uint64_t column_index(ColumnKind kind, uint32_t number)
{
    return (uint64_t)kind << 32 | number;
}

static inline ColumnKind column_kind(const Instr *instr)
{
    return (ColumnKind)(instr->index >> 32);
}

static inline uint32_t column_number(const Instr *instr)
{
    return (uint32_t)instr->index;
}

typedef struct {
    uint32_t end;  /* it starts where the one before ends */
    uint32_t loop; /* block b has the rows tables[loop][b] up to tables[loop][b + 1] */
} Segment;

typedef enum {
    OUTPUT_STATE,   /* to consecutive values from slot row[place] */
    OUTPUT_SCATTER, /* to the slots in tables[place] */
    OUTPUT_TOTAL,   /* added over the lanes into total `place` */
    OUTPUT_SCALAR,  /* a value of the prologue, added once into total `place` */
} OutputKind;

typedef struct {
    uint32_t kind, value, place;
} KernelOutput;

/* Applies an operation that has no vector form. Argument k of lane l is buffer[k * width + l];
 * the results replace the first argument. */
typedef void EachLane(uint32_t op, uint32_t index, uint32_t count, uint32_t width, double *buffer);

/* One run over the blocks [first, end) of a chunk. Generated code reads this as eight words. */
typedef struct {
    const Slot *row;
    const void *const *tables;
    double *values;
    const double *random; /* CHUNK_LANES for each column */
    double *totals;       /* LANES running sums for each total, then a scalar for each */
    EachLane *each_lane;
    uint64_t first, end;
} KernelCall;

typedef void KernelCode(const KernelCall *call);

/* Holds no address or data, so kernels that differ only in those share one. */
typedef struct {
    const Instr *code;
    const Segment *segments;
    const KernelOutput *outputs;
    uint32_t length, prologue_length, segment_count, output_count;
    uint32_t total_count, normal_count, uniform_count;
    /* Where the interpreter keeps each result, in blocks from the start of its registers. A value
     * of the prologue takes one block, or none if no lane reads it; any other takes TILE_BLOCKS. */
    const uint32_t *registers;
    uint32_t register_blocks;
    KernelCode *compiled; /* NULL unless the JIT has run */
} Program;

typedef struct {
    const Program *program;
    const Slot *row;
    const void *const *tables;
    uint32_t blocks;
} Kernel;
