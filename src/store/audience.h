/* audience.h: who may read a result, which is nobody who could not read all that it came from. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

typedef enum { READERS_OWNER, READERS_GROUP, READERS_ANYONE } Readers;

typedef struct {
    Readers readers;
    gid_t group; /* for READERS_GROUP */
    mode_t umask;
} Audience;

/* Those of them who can read `input`, if they can reach `place`. A folder above both guards both, so
 * it does not count. `place` need not exist yet. */
Audience audience_narrowed(Audience audience, const char *input, const char *place);

/* openat, for a file that must be new. It is never open to anyone else, even for a moment. */
int audience_create(Audience audience, int directory, const char *name, int flags);
/* mkdirat, likewise. */
bool audience_make_folder(Audience audience, int directory, const char *name);

/* Shuts others out of a file or folder that exists already, if this user may. */
void audience_restrict(Audience audience, int file);
