#include "tools/study/study_folder.h"

#include "diag/file.h"
#include "stats/diagnostics.h"
#include "store/folder.h"
#include "tools/study/generator.h"

#include <string.h>

#define RECORDS "replications.jsonl"
#define LOCK "study.lock"

enum { STUDY_FORMAT = 1, SYNC_MICROSECONDS = G_USEC_PER_SEC };

static const char *const tables[] = {STUDY_TABLE, STUDY_RANKS, STUDY_ESTIMATES};
static const char *const own_files[] = {STUDY_MANIFEST, RECORDS, STUDY_TABLE, STUDY_RANKS, STUDY_ESTIMATES};

static StudyFolder *new_folder(const char *path)
{
    Arena *arena = arena_new();
    StudyFolder *folder = ARENA_NEW(arena, StudyFolder, 1);
    *folder = (StudyFolder){
        .arena = arena, .path = arena_printf(arena, "%s", path), .texts = text_pool_new(arena), .file = -1};
    return folder;
}

void study_folder_close(StudyFolder *folder)
{
    if (!folder)
        return;
    os_close(folder->file);
    directory_close(folder->directory);
    arena_free(folder->arena);
}

static StudyFolder *kept_if(bool ok, StudyFolder *folder)
{
    if (!ok)
        study_folder_close(folder);
    return ok ? folder : NULL;
}

static const char *file_in(StudyFolder *folder, const char *name)
{
    return arena_adopt(folder->arena, g_build_filename(folder->path, name, NULL), g_free);
}

static bool take_part(StudyFolder *folder, const StudyPart *part)
{
    json_t *models = json_object_get(part->identity, "--fit"),
           *seed = json_object_get(part->identity, "--seed");
    if (part->replications < 1 || part->replications > GENERATOR_MAX_REPLICATIONS || part->shard < 1 ||
        part->shard > part->shards || part->shards > part->replications || !json_is_integer(seed))
        return false;
    folder->part = *part;
    folder_adopt_json(folder->arena, json_incref(part->identity));
    folder->seed = (uint64_t)json_integer_value(seed);
    json_t *level = json_object_get(part->identity, "--level");
    folder->level = level ? json_number_value(level) : USUAL_LEVEL;
    folder->by_number = ARENA_NEW(folder->arena, const Replication *, part->replications + 1);
    folder->model_count = json_array_size(models);
    folder->labels = ARENA_NEW(folder->arena, const char *, folder->model_count);
    for (size_t m = 0; m < folder->model_count; m++)
        if (json_unpack(json_array_get(models, m), "{ss}", "label", &folder->labels[m]) != 0)
            return false;
    return folder->model_count > 0;
}

static bool load_manifest(StudyFolder *folder, Diags *diags)
{
    const char *path = file_in(folder, STUDY_MANIFEST);
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        diag_error(diags, SPAN_NONE, "%s is not the folder of a study: it has no " STUDY_MANIFEST,
                   folder->path);
        return false;
    }
    json_auto_t *manifest = json_load_file(path, 0, NULL);
    json_int_t format = 0, replications = 0, shard = 0, shards = 0;
    json_t *identity = NULL;
    if (json_unpack(manifest, "{sI sI sI sI so}", "format", &format, "replications", &replications, "shard",
                    &shard, "shards", &shards, "design", &identity) == 0 &&
        format == STUDY_FORMAT &&
        take_part(folder, &(StudyPart){identity, (uint64_t)replications, (uint64_t)shard, (uint64_t)shards}))
        return true;
    diag_file_error(diags, path, 0, "it is damaged, or from a newer bcpc");
    return false;
}

static bool store_manifest(StudyFolder *folder, Diags *diags)
{
    const StudyPart *part = &folder->part;
    json_auto_t *manifest = json_pack("{si sI sI sI sO}", "format", STUDY_FORMAT, "replications",
                                      (json_int_t)part->replications, "shard", (json_int_t)part->shard,
                                      "shards", (json_int_t)part->shards, "design", part->identity);
    g_autofree char *text = json_dumps(manifest, JSON_INDENT(2));
    return directory_put(folder->directory, STUDY_MANIFEST, text, strlen(text), true, diags);
}

/* Replications beyond the number now wanted stay in the file, unused. */
static bool remember(StudyFolder *folder, json_t *record)
{
    const Replication *replication = replication_from_json(folder->arena, folder->texts, record);
    if (!replication || replication->number < 1 || replication->model_count != folder->model_count ||
        (replication->number - 1) % folder->part.shards != folder->part.shard - 1)
        return false;
    if (replication->number <= folder->part.replications)
        folder->by_number[replication->number] = replication;
    return true;
}

/* Sets *whole to the length of the whole lines. What follows them was cut off as it was written. */
static bool load_records(StudyFolder *folder, size_t *whole, Diags *diags)
{
    const char *path = file_in(folder, RECORDS);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    Bytes bytes = file_read(path, SIZE_MAX / 2, diags);
    g_autofree char *text = bytes.data;
    const char *end = NULL;
    for (uint32_t number = 1; text && (end = memchr(text + *whole, '\n', bytes.length - *whole)); number++) {
        json_auto_t *record = json_loadb(text + *whole, (size_t)(end - text) - *whole, 0, NULL);
        if (!remember(folder, record)) {
            diag_file_error(diags, path, number,
                            "this is no replication of the study; delete the line, and run the study again");
            return false;
        }
        *whole = (size_t)(end + 1 - text);
    }
    return text != NULL;
}

StudyFolder *study_folder_read(const char *path, Diags *diags)
{
    StudyFolder *folder = new_folder(path);
    size_t whole = 0;
    return kept_if(load_manifest(folder, diags) && load_records(folder, &whole, diags), folder);
}

bool study_folder_seed(const char *path, uint64_t *seed)
{
    StudyFolder *folder = new_folder(path);
    bool found = load_manifest(folder, diags_new_in(folder->arena));
    if (found)
        *seed = folder->seed;
    study_folder_close(folder);
    return found;
}

static const char *first_difference(json_t *identity, json_t *other)
{
    for (void *member = json_object_iter(identity); member; member = json_object_iter_next(identity, member))
        if (!json_equal(json_object_iter_value(member), json_object_get(other, json_object_iter_key(member))))
            return json_object_iter_key(member);
    return NULL;
}

const char *study_difference(json_t *identity, json_t *other)
{
    const char *difference = first_difference(identity, other);
    return difference ? difference : first_difference(other, identity);
}

void study_folder_note_inputs(Outputs *outputs, const char *path)
{
    for (size_t k = 0; k < G_N_ELEMENTS(own_files); k++) {
        g_autofree char *file = g_build_filename(path, own_files[k], NULL);
        outputs_note_input(outputs, file);
    }
}

static bool check_empty(const char *path, Diags *diags)
{
    if (!g_file_test(path, G_FILE_TEST_IS_DIR) ||
        directory_is_empty(path, (const char *[]){STUDY_MANIFEST OUTPUT_SUFFIX, LOCK, NULL}))
        return true;
    diag_error(diags, SPAN_NONE,
               "%s exists and is not the folder of a study, so it is never replaced: choose another --out",
               path);
    return false;
}

static bool check_same_study(const char *path, const StudyPart *part, Diags *diags)
{
    StudyFolder *old = new_folder(path);
    bool same = load_manifest(old, diags);
    const char *difference = same ? study_difference(part->identity, old->part.identity) : NULL;
    if (same && !difference && (old->part.shard != part->shard || old->part.shards != part->shards))
        difference = "--shard";
    if (difference)
        diag_error(
            diags, SPAN_NONE,
            "%s holds another study, whose %s differs: choose another --out, or replace it with --overwrite",
            path, difference);
    study_folder_close(old);
    return same && !difference;
}

bool study_folder_available(const Outputs *outputs, const char *path, const StudyPart *part, Diags *diags)
{
    g_autofree char *manifest = g_build_filename(path, STUDY_MANIFEST, NULL);
    if (!g_file_test(manifest, G_FILE_TEST_EXISTS))
        return check_empty(path, diags);
    for (size_t k = 0; k < G_N_ELEMENTS(own_files); k++) {
        g_autofree char *file = g_build_filename(path, own_files[k], NULL);
        if (!outputs_spare_inputs(outputs, file, diags))
            return false;
    }
    return outputs->overwrite || check_same_study(path, part, diags);
}

/* It is looked at before the lock, so that a refusal leaves no trace, and again under it. */
static bool lock_folder(StudyFolder *folder, Outputs *outputs, const StudyPart *part, Diags *diags)
{
    return study_folder_available(outputs, folder->path, part, diags) &&
           outputs_make_folder(outputs, folder->path, diags) &&
           (folder->directory = directory_lock(outputs, folder->path, LOCK, diags)) &&
           study_folder_available(outputs, folder->path, part, diags);
}

static bool remove_file(StudyFolder *folder, const char *name, Diags *diags)
{
    return os_remove(folder->directory->handle, name) || file_fault(diags, "remove", file_in(folder, name));
}

/* The tables go first, so that those in a folder always belong to its manifest. */
static bool make_way(StudyFolder *folder, bool overwrite, Diags *diags)
{
    for (size_t k = 0; k < G_N_ELEMENTS(tables); k++)
        if (!remove_file(folder, tables[k], diags))
            return false;
    return (!overwrite || remove_file(folder, RECORDS, diags)) &&
           directory_sync(folder->directory, ".", diags);
}

static bool open_records(StudyFolder *folder, Diags *diags)
{
    size_t whole = 0;
    if (!load_records(folder, &whole, diags))
        return false;
    folder->file = directory_append(folder->directory, RECORDS);
    return (folder->file >= 0 && os_truncate(folder->file, whole)) ||
           file_fault(diags, "write", file_in(folder, RECORDS));
}

StudyFolder *study_folder_claim(Outputs *outputs, const char *path, const char *stem, const StudyPart *part,
                                Diags *diags)
{
    if (!path && !(path = directory_reserve(outputs, stem, diags)))
        return NULL;
    StudyFolder *folder = new_folder(path);
    bool valid = take_part(folder, part);
    g_assert(valid);
    return kept_if(lock_folder(folder, outputs, part, diags) && make_way(folder, outputs->overwrite, diags) &&
                       store_manifest(folder, diags) && open_records(folder, diags) &&
                       study_folder_sync(folder, diags),
                   folder);
}

const GArray *study_folder_pending(StudyFolder *folder)
{
    GArray *numbers = arena_list(folder->arena, sizeof(uint64_t));
    for (uint64_t number = folder->part.shard; number <= folder->part.replications;
         number += folder->part.shards)
        if (!folder->by_number[number])
            g_array_append_val(numbers, number);
    return numbers;
}

bool study_folder_add(StudyFolder *folder, const Replication *replication, Diags *diags)
{
    json_auto_t *record = replication_to_json(replication);
    g_autofree char *text = json_dumps(record, JSON_COMPACT), *line = g_strconcat(text, "\n", NULL);
    if (!directory_check_held(folder->directory, diags))
        return false;
    /* On NFS a write may fail only when it is synced. Quick replications share one wait for the disk. */
    bool due = g_get_monotonic_time() - folder->synced_at >= SYNC_MICROSECONDS;
    if (!os_write(folder->file, line, strlen(line)) || (due && !os_sync(folder->file)))
        return file_fault(diags, "add a replication to", folder->path);
    if (due)
        folder->synced_at = g_get_monotonic_time();
    return remember(folder, record);
}

bool study_folder_sync(const StudyFolder *folder, Diags *diags)
{
    return (os_sync(folder->file) || file_fault(diags, "add a replication to", folder->path)) &&
           directory_sync(folder->directory, ".", diags);
}
