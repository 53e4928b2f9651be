/* ids.h: a vector of the data, read as the names of groups. */
#pragma once

#include "front/model/model.h"

typedef struct {
    const char *const *texts; /* for each element, as the user wrote it; they live in the model's arena */
    uint32_t count;
    bool by_row; /* the elements are the rows of Model.table */
} Ids;

/* From a file, --set or the data block. False, with the reason, if there is no such vector or it has a gap.
 */
bool ids_find(const Model *model, const char *name, Ids *ids, Diags *diags);
