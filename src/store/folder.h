/* folder.h: the files of a run folder, and how one state of it replaces another.
 *
 * run.json, the manifest, names every other file that the run needs, with its length and checksum.
 * Those files are only ever added to, and the manifest is replaced in one step. So whenever a writer
 * dies, the folder is whole as of its last manifest. docs/run-folder.md gives the format. */
#pragma once

#include "store/directory.h"

#include <jansson.h>

enum { FOLDER_FORMAT = 2, FOLDER_LONG_FILE = 64 << 20 };
#define FOLDER_INPUTS "inputs"
#define FOLDER_STATE "state"
#define FOLDER_SUMMARY "summary.csv"
#define FOLDER_DRAWS "draws.csv"

/* A folder that this process alone may write. */
typedef struct Folder Folder;

/* Whether a new run may go there: it is absent or empty or, under --overwrite, a run folder whose own files
 * the command has not read. */
bool folder_available(const Outputs *outputs, const char *path, Diags *diags);

/* For a new run. An old one stays whole until the first commit. */
Folder *folder_create(Outputs *outputs, const char *path, Diags *diags);
/* The same, in the first of STEM-1, STEM-2... that does not exist. */
Folder *folder_create_numbered(Outputs *outputs, const char *stem, Diags *diags);
/* To continue a run. */
Folder *folder_lock(Outputs *outputs, const char *path, Diags *diags);

/* Removes a run, if folder_available allows, and its folder unless the user has files there. */
bool folder_remove(Outputs *outputs, const char *path, Diags *diags);

/* Removes whatever was not committed: all of a new folder, if nothing was. */
void folder_close(Folder *folder);

/* Once stopped, it neither waits for the disk nor removes files of over FOLDER_LONG_FILE bytes. */
void folder_hurry_after(Folder *folder, StopFlag stop);

const char *folder_path(const Folder *folder);
const Directory *folder_directory(const Folder *folder);

/* Writes a file in FOLDER_INPUTS or FOLDER_STATE. Returns its entry for the manifest, or NULL. */
json_t *folder_put(Folder *folder, const char *part, const char *name, const void *bytes, size_t length,
                   Diags *diags);
/* The entry for a file that was written there by other means. */
json_t *folder_entry(const char *part, const char *path, uint64_t length, uint64_t checksum);

typedef enum {
    COMMIT_DURABLE = 1 << 0,      /* wait until the disk has it all */
    COMMIT_KEEP_RESULTS = 1 << 1, /* FOLDER_SUMMARY and FOLDER_DRAWS belong to this manifest */
} CommitFlags;

/* Replaces the manifest, then removes the run's files that it does not name. The user's own stay. */
bool folder_commit(Folder *folder, json_t *manifest, unsigned flags, Diags *diags);

/* Reading needs no lock. */

/* NULL, with the reason, unless it is a run folder of a format that this release reads. */
json_t *folder_manifest(const char *path, Diags *diags);

/* Notes a run's own files as inputs of the command. */
void folder_note_inputs(Outputs *outputs, const char *path);

typedef struct {
    const char *path;
    uint64_t length, checksum;
} FolderFile;

bool folder_find(Arena *arena, const char *path, json_t *entry, FolderFile *file, Diags *diags);

/* An entry's bytes, with a NUL after them, if they are as they were written. */
const char *folder_get(Arena *arena, const char *path, json_t *entry, size_t *length, Diags *diags);

/* The arena takes the reference. */
json_t *folder_adopt_json(Arena *arena, json_t *value);

/* Reports that a member of the manifest is missing or wrong. Returns false. */
bool folder_damaged(const char *path, const char *member, Diags *diags);
