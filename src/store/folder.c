#include "store/folder.h"

#include "diag/file.h"
#include "runtime/base/hash.h"

#include <inttypes.h>
#include <string.h>

_Static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN, "run folders hold little-endian numbers");

#define MANIFEST "run.json"
#define LOCK "bcpc.lock"

/* How the names that bcpc gives look, in each part. */
#define INPUT_NAME "[0-9a-f]{16}-[A-Za-z0-9._-]*"
#define STATE_NAME "[0-9a-f]{16}-(chain-[0-9]+\\.bin|columns\\.json)|(monitored|unknowns)-[0-9]+-\\w{6}\\.bin"

static const char *const parts[] = {FOLDER_INPUTS, FOLDER_STATE};
static const char *const results[] = {FOLDER_SUMMARY, FOLDER_DRAWS, FOLDER_SUMMARY OUTPUT_SUFFIX,
                                      FOLDER_DRAWS OUTPUT_SUFFIX};

struct Folder {
    Directory *directory;
    StopFlag stop;
    GRegex *leftover; /* names that are bcpc's, whoever wrote them */
    GHashTable *own;  /* the files in `parts` that an earlier manifest named, or that we put there */
    GHashTable *kept; /* those that the manifest on disk may need */
    bool made, fresh; /* we made the directory; it has no manifest */
};

static bool holds(const char *path, const char *name)
{
    g_autofree char *file = g_build_filename(path, name, NULL);
    return g_file_test(file, G_FILE_TEST_EXISTS);
}

static json_t *load_manifest(const char *path, json_error_t *error)
{
    g_autofree char *file = g_build_filename(path, MANIFEST, NULL);
    return json_load_file(file, 0, error);
}

static bool is_ours(json_t *manifest)
{
    return g_strcmp0(json_string_value(json_object_get(manifest, "program")), "bcpc") == 0;
}

static bool is_run_folder(const char *path)
{
    if (holds(path, LOCK))
        return true;
    json_auto_t *manifest = load_manifest(path, NULL);
    return is_ours(manifest);
}

static bool refuse_existing_run(const char *path, Diags *diags)
{
    diag_error(diags, SPAN_NONE,
               "%s already holds a run: choose another --out, replace it with --overwrite, or continue it "
               "with `bcpc resume`",
               path);
    return false;
}

static GHashTable *new_name_set(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

/* A manifest may come from anyone, and resuming writes to the files that it names. */
static bool is_inside(const char *name)
{
    const char *slash = strchr(name, '/');
    return (g_str_has_prefix(name, FOLDER_INPUTS "/") || g_str_has_prefix(name, FOLDER_STATE "/")) &&
           !strchr(slash + 1, '/');
}

static void add_named_files(json_t *value, GHashTable *files)
{
    const char *file = json_string_value(json_object_get(value, "file"));
    if (file && is_inside(file))
        g_hash_table_add(files, g_strdup(file));
    for (size_t k = 0; k < json_array_size(value); k++)
        add_named_files(json_array_get(value, k), files);
    for (void *member = json_object_iter(value); member; member = json_object_iter_next(value, member))
        add_named_files(json_object_iter_value(member), files);
}

/* The paths of a run's own files, ending in NULL. */
static char **own_paths(const char *path)
{
    json_auto_t *manifest = load_manifest(path, NULL);
    g_autoptr(GHashTable) files = new_name_set();
    add_named_files(manifest, files);
    const char *const top[] = {MANIFEST, LOCK, FOLDER_SUMMARY, FOLDER_DRAWS};
    for (size_t k = 0; k < G_N_ELEMENTS(top); k++)
        g_hash_table_add(files, g_strdup(top[k]));
    char **paths = (char **)g_hash_table_get_keys_as_array(files, NULL);
    for (char **name = paths; *name; name++)
        *name = g_build_filename(path, *name, NULL);
    return paths;
}

void folder_note_inputs(Outputs *outputs, const char *path)
{
    g_auto(GStrv) paths = own_paths(path);
    for (char **file = paths; *file; file++)
        outputs_note_input(outputs, *file);
}

static bool spares_inputs(const Outputs *outputs, const char *path, Diags *diags)
{
    g_auto(GStrv) paths = own_paths(path);
    for (char **file = paths; *file; file++)
        if (!outputs_spare_inputs(outputs, *file, diags))
            return false;
    return true;
}

bool folder_available(const Outputs *outputs, const char *path, Diags *diags)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    if (is_run_folder(path))
        return outputs->overwrite ? spares_inputs(outputs, path, diags) : refuse_existing_run(path, diags);
    if (directory_is_empty(path, (const char *[]){NULL}))
        return true;
    diag_error(diags, SPAN_NONE,
               "%s exists and is not a run folder, so it is never replaced: choose another --out", path);
    return false;
}

/* The files in `parts` that are bcpc's. */
static GHashTable *list_files(const Folder *folder)
{
    GHashTable *files = new_name_set();
    for (size_t k = 0; k < G_N_ELEMENTS(parts); k++) {
        g_auto(GStrv) names = os_list(folder->directory->handle, parts[k]);
        for (char **name = names; *name; name++) {
            g_autofree char *file = g_strconcat(parts[k], "/", *name, NULL);
            if (g_hash_table_contains(folder->own, file) || g_regex_match(folder->leftover, file, 0, NULL))
                g_hash_table_add(files, g_steal_pointer(&file));
        }
    }
    return files;
}

/* Freeing a long file takes a while, so after Ctrl-C that is left to the next writer. */
static bool can_wait(const Folder *folder, const char *name)
{

    return stop_requested(folder->stop) && g_str_has_prefix(name, FOLDER_STATE) &&
           os_status(folder->directory->handle, name, 0).size > FOLDER_LONG_FILE;
}

static void remove_unkept(const Folder *folder)
{
    g_autoptr(GHashTable) files = list_files(folder);
    g_autofree const char **names = (const char **)g_hash_table_get_keys_as_array(files, NULL);
    for (const char **name = names; *name; name++)
        if (!g_hash_table_contains(folder->kept, *name) && !can_wait(folder, *name)) {
            os_remove(folder->directory->handle, *name);
            g_hash_table_remove(folder->own, *name);
        }
}

static void remove_results(const Folder *folder)
{
    for (size_t k = 0; k < G_N_ELEMENTS(results); k++)
        os_remove(folder->directory->handle, results[k]);
}

static Folder *take_lock(Outputs *outputs, const char *path, Diags *diags)
{
    Directory *directory = directory_lock(outputs, path, LOCK, diags);
    if (!directory)
        return NULL;
    json_auto_t *manifest = load_manifest(path, NULL);
    /* An editor's copy of an input has such a name too, so only with no manifest does the name decide. */
    g_autofree char *pattern =
        g_strdup_printf("^(" FOLDER_STATE "/(%s)(\\" OUTPUT_SUFFIX ")?|" FOLDER_INPUTS "/%s%s)$", STATE_NAME,
                        INPUT_NAME, manifest ? "\\" OUTPUT_SUFFIX : "");
    Folder *folder = g_new(Folder, 1);
    *folder = (Folder){.directory = directory,
                       .leftover = g_regex_new(pattern, G_REGEX_RAW, 0, NULL),
                       .own = new_name_set()};
    add_named_files(manifest, folder->own);
    folder->kept = list_files(folder);
    return folder;
}

static Folder *claim(Outputs *outputs, const char *path, bool made, Diags *diags)
{
    Folder *folder = take_lock(outputs, path, diags);
    if (!folder) {
        if (made)
            os_remove(OS_HERE, path);
        return NULL;
    }
    folder->made = made;
    /* Another fit may have come and gone since the folder was found available. */
    folder->fresh = !os_status(folder->directory->handle, MANIFEST, 0).exists;
    if ((folder->fresh || outputs->overwrite || refuse_existing_run(path, diags)) &&
        directory_make_folder(folder->directory, FOLDER_INPUTS, diags) &&
        directory_make_folder(folder->directory, FOLDER_STATE, diags))
        return folder;
    folder_close(folder);
    return NULL;
}

Folder *folder_create(Outputs *outputs, const char *path, Diags *diags)
{
    bool made = !g_file_test(path, G_FILE_TEST_EXISTS);
    return folder_available(outputs, path, diags) && outputs_make_folder(outputs, path, diags)
               ? claim(outputs, path, made, diags)
               : NULL;
}

Folder *folder_create_numbered(Outputs *outputs, const char *stem, Diags *diags)
{
    const char *path = directory_reserve(outputs, stem, diags);
    return path ? claim(outputs, path, true, diags) : NULL;
}

Folder *folder_lock(Outputs *outputs, const char *path, Diags *diags)
{
    json_auto_t *manifest = folder_manifest(path, diags);
    if (!manifest)
        return NULL;
    folder_note_inputs(outputs, path);
    return take_lock(outputs, path, diags);
}

bool folder_remove(Outputs *outputs, const char *path, Diags *diags)
{
    Folder *folder = folder_available(outputs, path, diags) ? take_lock(outputs, path, diags) : NULL;
    if (!folder)
        return false;
    remove_results(folder);
    bool removed =
        os_remove(folder->directory->handle, MANIFEST) || file_fault(diags, "remove the run", path);
    if (removed) {
        g_hash_table_remove_all(folder->kept);
        folder->made = folder->fresh = true;
    }
    folder_close(folder);
    return removed;
}

/* Among the user's files the lock stays, so that the folder can still take a run. */
static void remove_if_empty(const Folder *folder)
{
    const Directory *directory = folder->directory;
    for (size_t k = 0; k < G_N_ELEMENTS(parts); k++)
        os_remove(directory->handle, parts[k]);
    g_auto(GStrv) names = os_list(directory->handle, ".");
    if (g_strv_length(names) == 1 && os_remove(directory->handle, LOCK) && folder->made &&
        directory_is_in_place(directory))
        os_remove(OS_HERE, directory->path);
}

void folder_close(Folder *folder)
{
    if (!folder)
        return;
    if (directory_is_held(folder->directory)) {
        remove_unkept(folder);
        if (folder->fresh && g_hash_table_size(folder->kept) == 0)
            remove_if_empty(folder);
    }
    directory_close(folder->directory);
    g_regex_unref(folder->leftover);
    g_hash_table_unref(folder->own);
    g_hash_table_unref(folder->kept);
    g_free(folder);
}

void folder_hurry_after(Folder *folder, StopFlag stop)
{
    folder->stop = stop;
}

const char *folder_path(const Folder *folder)
{
    return folder->directory->path;
}

const Directory *folder_directory(const Folder *folder)
{
    return folder->directory;
}

json_t *folder_entry(const char *part, const char *path, uint64_t length, uint64_t checksum)
{
    g_autofree char *name = g_path_get_basename(path);
    return json_pack("{so sI so}", "file", json_sprintf("%s/%s", part, name), "bytes", (json_int_t)length,
                     "checksum", json_sprintf("%016" PRIx64, checksum));
}

json_t *folder_put(Folder *folder, const char *part, const char *name, const void *bytes, size_t length,
                   Diags *diags)
{
    enum { LONGEST_NAME = 100 };
    g_autofree char *base = g_path_get_basename(name);
    g_strcanon(base, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-", '_');
    /* With the checksum in its name, a file never replaces a different one that the manifest needs. */
    uint64_t checksum = hash_bytes(HASH_START, bytes, length);
    char *file = g_strdup_printf("%s/%016" PRIx64 "-%.*s", part, checksum, LONGEST_NAME, base);
    g_hash_table_add(folder->own, file);
    if (!directory_put(folder->directory, file, bytes, length, false, diags))
        return NULL;
    return folder_entry(part, file, length, checksum);
}

static bool sync_file(const Folder *folder, const char *name, Diags *diags)
{
    return stop_requested(folder->stop) || directory_sync(folder->directory, name, diags);
}

static bool sync_files(const Folder *folder, GHashTable *files, Diags *diags)
{
    g_autofree const char **names = (const char **)g_hash_table_get_keys_as_array(files, NULL);
    for (const char **name = names; *name; name++)
        if (!sync_file(folder, *name, diags))
            return false;
    return sync_file(folder, FOLDER_INPUTS, diags) && sync_file(folder, FOLDER_STATE, diags);
}

bool folder_commit(Folder *folder, json_t *manifest, unsigned flags, Diags *diags)
{
    bool durable = flags & COMMIT_DURABLE;
    g_autoptr(GHashTable) files = new_name_set();
    add_named_files(manifest, files);
    Output output;
    if ((durable && !sync_files(folder, files, diags)) ||
        !directory_output(folder->directory, MANIFEST, &output, diags))
        return false;
    output.durable = durable && !stop_requested(folder->stop);
    json_dumpf(manifest, output.stream, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
    fputc('\n', output.stream);
    if (fflush(output.stream) == 0 && !(flags & COMMIT_KEEP_RESULTS))
        remove_results(folder);
    if (!output_close(&output, true, diags))
        return false;
    folder->fresh = false;
    g_hash_table_unref(folder->kept);
    folder->kept = g_steal_pointer(&files);
    if (durable && !sync_file(folder, ".", diags))
        return false;
    remove_unkept(folder);
    return true;
}

static void release_json(void *value)
{
    json_decref(value);
}

json_t *folder_adopt_json(Arena *arena, json_t *value)
{
    return arena_adopt(arena, value, release_json);
}

bool folder_damaged(const char *path, const char *member, Diags *diags)
{
    diag_error(diags, SPAN_NONE, "the run is damaged: \"%s\" in %s/" MANIFEST " is missing or wrong", member,
               path);
    return false;
}

static void explain_absence(const char *path, Diags *diags)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        diag_error(diags, SPAN_NONE, "there is no run folder %s", path);
    else if (holds(path, LOCK))
        diag_error(diags, SPAN_NONE,
                   "the run %s is incomplete: it has no " MANIFEST ", so its fit never reached a checkpoint",
                   path);
    else
        diag_error(diags, SPAN_NONE, "%s is not a run folder: it has no " MANIFEST, path);
}

json_t *folder_manifest(const char *path, Diags *diags)
{
    if (!holds(path, MANIFEST)) {
        explain_absence(path, diags);
        return NULL;
    }
    json_error_t error;
    json_auto_t *manifest = load_manifest(path, &error);
    json_int_t format = json_integer_value(json_object_get(manifest, "format"));
    const char *version = json_string_value(json_object_get(manifest, "version"));
    if (!manifest)
        diag_error(diags, SPAN_NONE, "the run is damaged: %s/" MANIFEST ", line %d: %s", path, error.line,
                   error.text);
    else if (!is_ours(manifest))
        diag_error(diags, SPAN_NONE, "%s is not a run folder: its " MANIFEST " is not bcpc's", path);
    else if (format > FOLDER_FORMAT)
        diag_error(diags, SPAN_NONE,
                   "%s has format %lld, from a newer bcpc (%s); this one reads up to format %d", path, format,
                   version ? version : "version unknown", FOLDER_FORMAT);
    else if (format >= 1 || folder_damaged(path, "format", diags))
        return json_incref(manifest);
    return NULL;
}

bool folder_find(Arena *arena, const char *path, json_t *entry, FolderFile *file, Diags *diags)
{
    const char *name = NULL, *checksum = NULL;
    json_int_t length = 0;
    guint64 sum = 0;
    if (json_unpack(entry, "{ss sI ss}", "file", &name, "bytes", &length, "checksum", &checksum) != 0 ||
        length < 0 || !is_inside(name) ||
        !g_ascii_string_to_unsigned(checksum, 16, 0, UINT64_MAX, &sum, NULL)) {
        folder_damaged(path, "file", diags);
        return false;
    }
    *file = (FolderFile){arena_printf(arena, "%s/%s", path, name), (uint64_t)length, sum};
    if (g_file_test(file->path, G_FILE_TEST_IS_REGULAR))
        return true;
    diag_error(diags, SPAN_NONE, "the run is damaged: %s is missing", file->path);
    return false;
}

const char *folder_get(Arena *arena, const char *path, json_t *entry, size_t *length, Diags *diags)
{
    FolderFile file;
    if (!folder_find(arena, path, entry, &file, diags))
        return NULL;
    Bytes stored = file_read(file.path, SIZE_MAX / 2, diags);
    const char *bytes = arena_adopt(arena, stored.data, g_free);
    *length = stored.length;
    if (!bytes)
        return NULL;
    if (*length == file.length && hash_bytes(HASH_START, bytes, *length) == file.checksum)
        return bytes;
    diag_error(diags, SPAN_NONE, "the run is damaged: %s has changed since it was written", file.path);
    return NULL;
}
