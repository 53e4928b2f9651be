/* columns.h: which element of which variable each column of draws holds.
 *
 * Slot numbers change between releases, so a run folder goes by names and indices. */
#pragma once

#include "front/model/model.h"

#include <jansson.h>

/* The unknowns that the sampler moves. Every other node follows from these. */
SlotList columns_sampled(Arena *arena, const Graph *graph);

/* As in JAGS, "slope[1,2]", but with a factor's own ids in place of its level numbers. */
const char *const *columns_names(Arena *arena, const Graph *graph, SlotList slots);

json_t *columns_to_json(const Graph *graph, SlotList slots);

/* False if the description is malformed or the graph lacks one of its elements. */
bool columns_from_json(Arena *arena, const Graph *graph, json_t *description, SlotList *slots);
