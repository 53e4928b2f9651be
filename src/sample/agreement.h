/* agreement.h: whether the chains agree on each of very many columns, and how they differ where they do not.
 *
 * It reads 100 to 200 evenly spaced draws of each chain, so it costs little however long the run is. */
#pragma once

#include "front/model/model.h"
#include "sample/draws.h"

enum { AGREEMENT_LEAST_ROWS = 100 };

/* Draws, and the slots that are their columns. */
typedef struct {
    const Graph *graph;
    const Draws *draws;
    SlotList slots;
} SlotDraws;

typedef struct {
    double *rhat;  /* by column; NaN for a constant */
    bool *fails;   /* by column */
    bool *still;   /* by column: it has one value in all of some chain's draws */
    size_t judged; /* the columns that are not constant */
} Agreement;

/* By column: whether the model reads it only through sort(), beside the columns next to it that are so too.
 * Their order then means nothing. */
const bool *agreement_find_sorted(Arena *arena, SlotDraws columns);

/* Such columns are judged sorted. A column fails if its chains' halves differ more, in place or spread, than
 * any of so many columns would by chance with an effective sample size of `ess`. `skipped` is by column. */
bool agreement_judge(Arena *arena, SlotDraws columns, const bool *skipped, double ess, Agreement *agreement,
                     Diags *diags);

/* One column's evenly spaced draws, chain after chain. NULL on a fault. */
double *agreement_read(Arena *arena, const Draws *draws, size_t column, Diags *diags);
size_t agreement_rows(const Draws *draws);
