/* spelling.h: how a column's numbers are written, since as ids 1.1 and 1.10 differ. */
#pragma once

#include "data/forms.h"

typedef struct Spellings Spellings;

Spellings *spellings_new(const Reading *reading); /* in the scratch arena */

/* Takes the text of each number that has one, in the order of the elements. */
void spellings_add(Spellings *spellings, uint32_t element, const char *text);

/* Gives the array texts if two spellings share a value, or else spellings if it has any. */
void spellings_finish(const Spellings *spellings, DataArray *array);
