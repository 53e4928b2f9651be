/* audience.h: who may read a result, which is nobody who could not read all that it came from. */
#pragma once

#include "runtime/base/os.h"

typedef enum { READERS_OWNER, READERS_GROUP, READERS_ANYONE } Readers;

typedef struct {
    Readers readers;
    unsigned group; /* for READERS_GROUP */
    unsigned umask;
} Audience;

/* Those of them who can read `input`, if they can reach `place`. A folder above both guards both, so
 * it does not count. `place` need not exist yet. */
Audience audience_narrowed(Audience audience, const char *input, const char *place);

/* As os_create. The file is never open to anyone else, even for a moment. */
int audience_create(Audience audience, int directory, const char *name);
/* As os_make_folder, likewise. */
bool audience_make_folder(Audience audience, int directory, const char *name);

/* Shuts others out of a file or folder that exists already, if this user may. */
void audience_restrict(Audience audience, int file);
