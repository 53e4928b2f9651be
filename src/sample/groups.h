/* groups.h: in what way chains differ: in which groups they sit, or whether only their labels do. */
#pragma once

#include "sample/agreement.h"

typedef struct {
    const char *text; /* a line, or NULL if the chains overlap */
    bool settled;     /* each chain has mixed where it is, so a longer run will not bring them together */
} ChainGroups;

bool groups_find(Arena *arena, const Draws *draws, size_t column, const char *name, ChainGroups *groups,
                 Diags *diags);

/* Sets *text to whole lines if the suspect columns have one mode, on which the chains agree, once each
 * variable's are sorted within a draw or lose their signs; else to NULL. `suspect` is by column. */
bool groups_find_labels(Arena *arena, SlotDraws columns, const bool *suspect, const char **text,
                        Diags *diags);
