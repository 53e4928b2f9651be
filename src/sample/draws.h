/* draws.h: rows of numbers, one for every `stride` iterations of each chain.
 *
 * Row r, from 0, belongs to iteration (r + 1) * stride after warm-up. The rows are in memory until
 * they are given a folder; from then on a chain's file holds all but its latest. Different chains
 * may be added to on different threads, and any number of threads may read at once. */
#pragma once

#include "runtime/ir/code.h"
#include "store/directory.h"

typedef struct {
    char *path; /* NULL until the first rows are written */
    int file;
    uint64_t written, checksum; /* the rows in the file, and their checksum */
    double *latest;
    size_t count, capacity; /* of `latest`, in rows */
    int error;              /* errno of the first write that failed */
} __attribute__((aligned(64))) ChainDraws;

/* Read the fields; change them only through the functions. */
typedef struct {
    uint32_t chains;
    size_t width;
    uint64_t stride;
    const Directory *directory; /* NULL if the files are to vanish with the draws */
    char *stem;                 /* how the names of new files begin; NULL to stay in memory */
    size_t memory;              /* the bytes, over all chains, that may wait to be written */
    ChainDraws *chain;
} Draws;

Draws *draws_new(uint32_t chains, size_t width, uint64_t stride);
void draws_free(Draws *draws); /* the files stay */

void draws_spill_to(Draws *draws, const Directory *directory, const char *stem, size_t memory);
void draws_spill_to_temporary(Draws *draws, size_t memory);

/* Takes a file's first rows as the chain's. False, with the reason, if it lacks them or they have
 * changed. To `append`, whatever follows them is cut off. */
bool draws_attach(Draws *draws, uint32_t chain, const char *path, uint64_t rows, uint64_t checksum,
                  bool append, Diags *diags);

/* A new last row, for the caller to fill. Call draws_check later to learn of a failed write. */
double *draws_add(Draws *draws, uint32_t chain);
void draws_add_slots(Draws *draws, uint32_t chain, const Slot *slots, const double *values);
bool draws_check(const Draws *draws, Diags *diags);

/* Writes every row to its chain's file. */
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
