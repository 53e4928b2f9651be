/* study_folder.h: the folder of a study, or of one shard of it. docs/studies.md gives the format.
 *
 * Each replication is one line, added to a file as it ends. So a study that is killed loses only those
 * that were under way. */
#pragma once

#include "store/directory.h"
#include "tools/study/replication.h"

#define STUDY_MANIFEST "study.json" /* a folder that has it is a study's */
#define STUDY_TABLE "table.csv"
#define STUDY_RANKS "ranks.csv"
#define STUDY_ESTIMATES "estimates.csv"

/* Which replications of which study. Shard I of N has replications I, I + N, I + 2N... */
typedef struct {
    json_t *identity; /* from study_identity; borrowed */
    uint64_t replications, shard, shards;
} StudyPart;

/* Read the fields; change them only through the functions. */
typedef struct {
    Arena *arena;
    const char *path;
    StudyPart part;
    uint64_t seed;
    double level;        /* of the intervals */
    const char **labels; /* of the models */
    size_t model_count;
    const Replication **by_number; /* up to part.replications; NULL where one is not done */

    GStringChunk *texts;
    Directory *directory; /* NULL if it is only read */
    int file;
    int64_t synced_at;
} StudyFolder;

/* Each returns NULL, with the reason, on a fault. */
StudyFolder *study_folder_read(const char *path, Diags *diags);
/* To add to it. A folder that has this shard already goes on, to any number of replications; one with
 * another study is refused, or under --overwrite emptied. With no path, it is the first of STEM-1, STEM-2...
 * that does not exist. */
StudyFolder *study_folder_claim(Outputs *outputs, const char *path, const char *stem, const StudyPart *part,
                                Diags *diags);
void study_folder_close(StudyFolder *folder);

/* Whether study_folder_claim would take it. This writes nothing. */
bool study_folder_available(const Outputs *outputs, const char *path, const StudyPart *part, Diags *diags);

/* Notes a study's own files as inputs of the command. */
void study_folder_note_inputs(Outputs *outputs, const char *path);

/* False, and no fault, if the folder holds no study. */
bool study_folder_seed(const char *path, uint64_t *seed);

/* The first thing, such as "--seed", in which two identities differ; or NULL. */
const char *study_difference(json_t *identity, json_t *other);

/* Of uint64_t: the shard's replications that are not done. It lives as long as the folder. */
const GArray *study_folder_pending(StudyFolder *folder);

bool study_folder_add(StudyFolder *folder, const Replication *replication, Diags *diags);
/* Waits until the disk has all that was added or written. */
bool study_folder_sync(const StudyFolder *folder, Diags *diags);

/* Checks that the folders are each shard of one study, once and finished; else names all that is wrong. */
bool study_shards_complete(StudyFolder *const *shards, size_t count, Diags *diags);
/* Copies the replications of complete shards that `whole` lacks. */
bool study_shards_merge(StudyFolder *whole, StudyFolder *const *shards, size_t count, Diags *diags);
