/* directory.h: a folder that this process alone writes, such as a run's or a study's.
 *
 * It is held open, so if it is moved the writer follows it, and whatever takes its name is left alone.
 * Every `name` is relative to it, here and in the calls of os.h on its handle. */
#pragma once

#include "store/output.h"

typedef struct {
    char *path; /* as it was opened, for messages */
    int handle, lock;
    const char *lock_name;
    Outputs *outputs;
    Audience audience;
} Directory;

/* Takes the lock, and shuts out those who may not read the inputs. NULL, with the reason, on a fault. */
Directory *directory_lock(Outputs *outputs, const char *path, const char *lock_name, Diags *diags);
void directory_close(Directory *directory);

/* Creates the first of STEM-1, STEM-2... that does not exist. The path lives as long as `outputs`. */
const char *directory_reserve(const Outputs *outputs, const char *stem, Diags *diags);

/* Whether a folder has no files but those that `ignored` lists before a NULL. */
bool directory_is_empty(const char *path, const char *const *ignored);

/* False once the lock's file is gone, after which another writer may have come. */
bool directory_is_held(const Directory *directory);
/* The same, with the reason. */
bool directory_check_held(const Directory *directory, Diags *diags);
/* Whether its path still leads to it. */
bool directory_is_in_place(const Directory *directory);

bool directory_make_folder(const Directory *directory, const char *name, Diags *diags);

/* A file that appears whole or not at all; end it with output_close. */
bool directory_output(const Directory *directory, const char *name, Output *output, Diags *diags);
bool directory_put(const Directory *directory, const char *name, const void *bytes, size_t length,
                   bool durable, Diags *diags);

/* A descriptor that reads the file and appends to it, or -1 with errno. It is made if need be. */
int directory_append(const Directory *directory, const char *name);

/* Waits until the disk has a file or folder. */
bool directory_sync(const Directory *directory, const char *name, Diags *diags);
