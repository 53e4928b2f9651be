/* draws.h: rows of numbers, one for every `stride` iterations of each chain.
 *
 * Row r, from 0, belongs to iteration (r + 1) * stride after warm-up. The rows are in memory until
 * they are given a sink, which from then on holds all but the latest of each chain. Different chains
 * may be added to on different threads, and any number of threads may read at once. */
#pragma once

#include "diag/diag.h"
#include "runtime/base/stop.h"
#include "runtime/ir/code.h"

typedef struct Draws Draws;
typedef struct DrawsSink DrawsSink;

/* Keeps a sequence of bytes for each chain, outside memory. */
struct DrawsSink {
    size_t memory; /* the bytes, over all chains, that may wait to be written */
    void (*append)(DrawsSink *sink, uint32_t chain, const void *bytes, size_t length);
    bool (*check)(const DrawsSink *sink, uint32_t chain, Diags *diags); /* that no append has failed */
    bool (*read)(const DrawsSink *sink, uint32_t chain, void *out, size_t length, uint64_t offset,
                 Diags *diags);
    void (*give_another)(const DrawsSink *sink, Draws *draws); /* an empty one of its kind */
    void (*close)(DrawsSink *sink);
};

typedef struct {
    uint64_t written; /* the rows in the sink */
    double *latest;
    size_t count, capacity; /* of `latest`, in rows */
} __attribute__((aligned(64))) ChainDraws;

/* Read the fields; change them only through the functions. */
struct Draws {
    uint32_t chains;
    size_t width;
    uint64_t stride;
    DrawsSink *sink; /* NULL to stay in memory */
    ChainDraws *chain;
};

Draws *draws_new(uint32_t chains, size_t width, uint64_t stride);
void draws_free(Draws *draws);

/* A new last row, for the caller to fill. Call draws_check later to learn of a failed write. */
double *draws_add(Draws *draws, uint32_t chain);
void draws_add_slots(Draws *draws, uint32_t chain, const Slot *slots, const double *values);
bool draws_check(const Draws *draws, Diags *diags);

/* Writes every row to the sink. */
bool draws_flush(Draws *draws, Diags *diags);

/* The rows of each chain. */
uint64_t draws_rows(const Draws *draws);

typedef struct {
    uint64_t first;
    size_t count;
} Indices;

/* A block of one chain, row after row. */
bool draws_read(const Draws *draws, uint32_t chain, Indices rows, Indices columns, double *out, Diags *diags);

/* Visits every row, chain after chain:
 *
 *     DrawsCursor cursor = draws_cursor(draws, columns);
 *     while (draws_next(&cursor, diags)) ...
 *     bool ok = draws_cursor_end(&cursor); */
typedef struct {
    const double *values; /* the row's chosen columns */
    uint32_t chain;
    uint64_t row;

    const Draws *draws;
    Indices columns, held;
    uint64_t next;
    double *block;
    bool failed;
} DrawsCursor;

DrawsCursor draws_cursor(const Draws *draws, Indices columns);
bool draws_next(DrawsCursor *cursor, Diags *diags);
bool draws_cursor_end(DrawsCursor *cursor); /* false if a read failed */

/* A copy with a multiple of the stride. NULL on a fault, or if it is stopped. */
Draws *draws_thinned(const Draws *draws, uint64_t stride, StopFlag stop, Diags *diags);
