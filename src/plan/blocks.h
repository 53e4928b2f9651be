/* blocks.h: builds the runtime's Block from a list of units. */
#pragma once

#include "plan/collapse.h"
#include "plan/units.h"
#include "runtime/update/block.h"

/* The free coordinates of a unit; 0 if it has no chart, being discrete or tied in some other way. */
uint32_t blocks_dimension(const Planner *planner, const Unit *unit);

typedef struct {
    Arena *arena;
    Block block;
    Owners owner;    /* the units' slots */
    Owners carried;  /* the slots that move with them */
    Factors factors; /* of both */
} BlockDraft;

/* Assigns the roles. The caller then fills in the block's target and settings. */
BlockDraft blocks_begin(Planner *planner, Unit *const *units, size_t count, Slots carried);

/* A block with views keeps the caches right itself; any other outdates them. */
void blocks_end(Planner *planner, BlockDraft *draft, const char *updater, const char *why);
