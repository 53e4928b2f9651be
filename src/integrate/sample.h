/* sample.h: many states of a graph's live unknowns and stored nodes, held slot by slot. */
#pragma once

#include "graph/graph.h"
#include "runtime/base/list.h"

enum { SAMPLE_NUMERIC_DRAWS = 2000 }; /* the draws at which a costly integral is first taken */

/* Each column has one more entry than `count`. In a posterior sample it holds the state in which every
 * unknown is at its mean. */
typedef struct {
    const Graph *graph;
    size_t count, chains;
    Slot *slots;
    size_t slot_count;
    double **columns; /* by slot; NULL for those that are not held */
    double *means;    /* by slot, once the sample is finished */
} Sample;

size_t sample_width(const Graph *graph); /* the slots that a sample holds */

Sample *sample_new(Arena *arena, const Graph *graph, size_t count, size_t chains);
void sample_set(Sample *sample, size_t state, const double *values);
void sample_get(const Sample *sample, size_t state, double *values);
void sample_finish(Sample *sample);

/* A slot whose value the graph knows is the same in every state, and is not held. */
static inline double sample_value(const Sample *sample, Slot slot, size_t state)
{
    return sample->columns[slot] ? sample->columns[slot][state] : sample->means[slot];
}

/* Sets the listed slots. */
static inline void sample_load(const Sample *sample, const GArray *slots, size_t state, double *values)
{
    for (guint k = 0; k < slots->len; k++)
        values[list_at(slots, k)] = sample_value(sample, list_at(slots, k), state);
}

/* Evenly spaced draws of each chain, at most `most` in all; the sample itself if it has no more. */
const Sample *sample_thinned(Arena *arena, const Sample *sample, size_t most);
