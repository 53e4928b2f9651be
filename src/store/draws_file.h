/* draws_file.h: the sink that keeps draws in files, one a chain, as docs/run-folder.md describes. */
#pragma once

#include "sample/draws.h"
#include "store/directory.h"

typedef struct {
    char *path; /* NULL until the first rows are written */
    int handle;
    uint64_t checksum;
    int error; /* errno of the first write that failed */
} DrawsFile;

/* From now on at most `memory` bytes wait to be written. The names of new files begin with `stem`. It borrows
 * both that and the directory. */
void draws_spill_to(Draws *draws, const Directory *directory, const char *stem, size_t memory);
/* The same, in files that vanish with the draws. */
void draws_spill_to_temporary(Draws *draws, size_t memory);

/* Takes a file's first rows as the chain's. False, with the reason, if it lacks them or they have
 * changed. To `append`, whatever follows them is cut off. */
bool draws_attach(Draws *draws, uint32_t chain, const char *path, uint64_t rows, uint64_t checksum,
                  bool append, Diags *diags);

/* It borrows the draws. */
const DrawsFile *draws_file(Draws *draws, uint32_t chain);
