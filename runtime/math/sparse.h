/* sparse.h: a sparse symmetric positive definite matrix as L D L', by SuiteSparse's AMD and LDL (Davis 2006).
 *
 * Its rows and columns are numbered in the order that keeps L sparse. A band needs no other form, and a
 * factor that would be nearly full is dense. */
#pragma once

#include "runtime/base/arena.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int size;
    const uint32_t *places; /* by unknown: its row */
    int *starts, *rows;     /* the upper triangle, column by column */
    int *factor_starts, *parents;
    bool is_dense;
    uint32_t most_updates;
    double work; /* multiplications in one factorisation */
} SparsePattern;

/* Set k is members[starts[k]] up to members[starts[k + 1]], and each two of a set have an entry. */
const SparsePattern *sparse_analyse(Arena *arena, uint32_t size, const uint32_t *starts,
                                    const uint32_t *members, uint32_t sets, uint32_t most_updates);

/* The same for sets of two. */
const SparsePattern *sparse_analyse_pairs(Arena *arena, uint32_t size, const uint32_t *pairs, uint32_t count);

static inline size_t sparse_entry_count(const SparsePattern *pattern)
{
    return (size_t)pattern->starts[pattern->size];
}

/* Where an entry, which must be in the pattern, is among them all. */
uint32_t sparse_entry(const SparsePattern *pattern, uint32_t row, uint32_t column);

/* A factor lies in so many doubles. It is called R below, where R R' is the matrix. */
size_t sparse_factor_length(const SparsePattern *pattern);

/* Returns the log of R's determinant; NaN if the matrix is not positive definite. */
double sparse_factorise(const SparsePattern *pattern, double *entries, double *factor);

/* Adds a a' to the matrix, by stretching R along one direction (Gill, Golub, Murray and Saunders 1974), so
 * that it stays sparse. Returns what the log of its determinant gains. */
double sparse_update(const SparsePattern *pattern, double *factor, const double *a);

void sparse_solve_lower(const SparsePattern *pattern, double *factor, double *x); /* x = inverse(R) x */
void sparse_solve_upper(const SparsePattern *pattern, double *factor, double *x); /* x = inverse(R') x */
void sparse_times_upper(const SparsePattern *pattern, double *factor, double *x); /* x = R' x */
