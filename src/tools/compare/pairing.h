/* pairing.h: matches the cases of two runs by what they are.
 *
 * Subjects go by their ids, observations of one file by their rows, and observations of two files by the
 * columns that both runs hold. Cases that none of this tells apart are tied. */
#pragma once

#include "tools/compare/cases.h"

typedef struct {
    const char *name;
    const Model *model;
    const GArray *cases;
} Pairable;

typedef struct {
    uint64_t key;
    const Case *one;
} Keyed;

typedef struct {
    const Keyed *sides[2]; /* both in order of their keys, which are equal at each place */
    size_t count;
    const char *difference; /* if not NULL, why the runs cannot be compared, worded to follow their names */
} Pairing;

/* `by` names the subjects' column, or is NULL. */
Pairing pairing_find(Arena *arena, const Pairable runs[2], const char *by);
