#include "run/folder.h"

#include "run/checksum.h"
#include "run/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define MANIFEST "run.json"
#define LOCK "bcpc.lock"

static const char *const parts[] = {FOLDER_INPUTS, FOLDER_STATE};

struct Folder {
    char *path;
    int lock;
    StopFlag stop;
    GHashTable *kept; /* the files in `parts` that the manifest on disk may need */
    bool made, fresh; /* we made the directory; it was empty, and nothing is committed yet */
};

static bool holds(const char *path, const char *name)
{
    g_autofree char *file = g_build_filename(path, name, NULL);
    return g_file_test(file, G_FILE_TEST_EXISTS);
}

static void remove_from(const char *path, const char *name)
{
    g_autofree char *file = g_build_filename(path, name, NULL);
    remove(file);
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

bool folder_available(const char *path, bool overwrite, Diags *diags)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    if (is_run_folder(path))
        return overwrite || refuse_existing_run(path, diags);
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    if (directory && !g_dir_read_name(directory))
        return true;
    diag_error(diags, SPAN_NONE,
               "%s exists and is not a run folder, so it is never replaced: choose another --out", path);
    return false;
}

static GHashTable *new_name_set(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static GHashTable *list_files(const char *path)
{
    GHashTable *files = new_name_set();
    for (size_t k = 0; k < G_N_ELEMENTS(parts); k++) {
        g_autofree char *part = g_build_filename(path, parts[k], NULL);
        g_autoptr(GDir) directory = g_dir_open(part, 0, NULL);
        const char *name = NULL;
        while (directory && (name = g_dir_read_name(directory)))
            g_hash_table_add(files, g_strconcat(parts[k], "/", name, NULL));
    }
    return files;
}

/* Freeing a long file takes a while, so after Ctrl-C that is left to the next writer. */
static bool can_wait(const Folder *folder, const char *name)
{
    g_autofree char *file = g_build_filename(folder->path, name, NULL);
    struct stat status;
    return stop_requested(folder->stop) && g_str_has_prefix(name, FOLDER_STATE) && stat(file, &status) == 0 &&
           status.st_size > FOLDER_LONG_FILE;
}

static void remove_unkept(const Folder *folder)
{
    g_autoptr(GHashTable) files = list_files(folder->path);
    g_autofree const char **names = (const char **)g_hash_table_get_keys_as_array(files, NULL);
    for (const char **name = names; *name; name++)
        if (!g_hash_table_contains(folder->kept, *name) && !can_wait(folder, *name))
            remove_from(folder->path, *name);
}

/* The system drops the lock when its holder dies, so none is ever stale. */
static Folder *take_lock(const char *path, Diags *diags)
{
    g_autofree char *file = g_build_filename(path, LOCK, NULL);
    int lock = open(file, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (lock < 0) {
        file_fault(diags, "write in", path);
        return NULL;
    }
    /* Any other failure means a file system with no locks, as on some clusters. */
    if (flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        diag_error(diags, SPAN_NONE, "another bcpc is writing %s", path);
        close(lock);
        return NULL;
    }
    Folder *folder = g_new(Folder, 1);
    *folder = (Folder){.path = g_strdup(path), .lock = lock, .kept = list_files(path)};
    return folder;
}

static bool make_parts(const char *path, Diags *diags)
{
    for (size_t k = 0; k < G_N_ELEMENTS(parts); k++) {
        g_autofree char *part = g_build_filename(path, parts[k], NULL);
        if (mkdir(part, 0777) != 0 && errno != EEXIST)
            return file_fault(diags, "create", part);
    }
    return true;
}

static Folder *claim(const char *path, bool made, bool overwrite, Diags *diags)
{
    Folder *folder = take_lock(path, diags);
    if (!folder) {
        if (made)
            rmdir(path);
        return NULL;
    }
    folder->made = made;
    /* Another fit may have come and gone since the folder was found available. */
    folder->fresh = !holds(path, MANIFEST);
    if ((folder->fresh || overwrite || refuse_existing_run(path, diags)) && make_parts(path, diags))
        return folder;
    folder_close(folder);
    return NULL;
}

Folder *folder_create(const char *path, bool overwrite, Diags *diags)
{
    if (!folder_available(path, overwrite, diags))
        return NULL;
    bool made = !g_file_test(path, G_FILE_TEST_EXISTS);
    if (g_mkdir_with_parents(path, 0777) != 0) {
        file_fault(diags, "create", path);
        return NULL;
    }
    return claim(path, made, overwrite, diags);
}

Folder *folder_create_numbered(const char *stem, Diags *diags)
{
    for (unsigned number = 1;; number++) {
        g_autofree char *path = g_strdup_printf("%s-%u", stem, number);
        if (mkdir(path, 0777) == 0)
            return claim(path, true, false, diags);
        if (errno != EEXIST) {
            file_fault(diags, "create", path);
            return NULL;
        }
    }
}

Folder *folder_lock(const char *path, Diags *diags)
{
    json_auto_t *manifest = folder_manifest(path, diags);
    return manifest ? take_lock(path, diags) : NULL;
}

void folder_close(Folder *folder)
{
    if (!folder)
        return;
    remove_unkept(folder);
    if (folder->fresh && g_hash_table_size(folder->kept) == 0) {
        for (size_t k = 0; k < G_N_ELEMENTS(parts); k++)
            remove_from(folder->path, parts[k]);
        remove_from(folder->path, LOCK);
        if (folder->made)
            rmdir(folder->path);
    }
    close(folder->lock);
    g_hash_table_unref(folder->kept);
    g_free(folder->path);
    g_free(folder);
}

void folder_hurry_after(Folder *folder, StopFlag stop)
{
    folder->stop = stop;
}

const char *folder_path(const Folder *folder)
{
    return folder->path;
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
    uint64_t checksum = checksum_add(CHECKSUM_START, bytes, length);
    g_autofree char *path =
        g_strdup_printf("%s/%s/%016" PRIx64 "-%.*s", folder->path, part, checksum, LONGEST_NAME, base);
    if (!output_bytes(path, bytes, length, false, diags))
        return NULL;
    return folder_entry(part, path, length, checksum);
}

static void add_named_files(json_t *value, GHashTable *files)
{
    const char *file = json_string_value(json_object_get(value, "file"));
    if (file)
        g_hash_table_add(files, g_strdup(file));
    for (size_t k = 0; k < json_array_size(value); k++)
        add_named_files(json_array_get(value, k), files);
    for (void *member = json_object_iter(value); member; member = json_object_iter_next(value, member))
        add_named_files(json_object_iter_value(member), files);
}

static bool sync_file(const Folder *folder, const char *name, Diags *diags)
{
    g_autofree char *file = g_build_filename(folder->path, name, NULL);
    return output_sync(file, folder->stop, diags);
}

static bool sync_files(const Folder *folder, GHashTable *files, Diags *diags)
{
    g_autofree const char **names = (const char **)g_hash_table_get_keys_as_array(files, NULL);
    for (const char **name = names; *name; name++)
        if (!sync_file(folder, *name, diags))
            return false;
    return sync_file(folder, FOLDER_INPUTS, diags) && sync_file(folder, FOLDER_STATE, diags);
}

static void remove_results(const char *path)
{
    static const char *const results[] = {FOLDER_SUMMARY, FOLDER_DRAWS, FOLDER_SUMMARY OUTPUT_SUFFIX,
                                          FOLDER_DRAWS OUTPUT_SUFFIX};
    for (size_t k = 0; k < G_N_ELEMENTS(results); k++)
        remove_from(path, results[k]);
}

bool folder_commit(Folder *folder, json_t *manifest, unsigned flags, Diags *diags)
{
    bool durable = flags & COMMIT_DURABLE;
    g_autoptr(GHashTable) files = new_name_set();
    add_named_files(manifest, files);
    g_autofree char *path = g_build_filename(folder->path, MANIFEST, NULL);
    Output output;
    if ((durable && !sync_files(folder, files, diags)) || !output_open(&output, path, diags))
        return false;
    output.durable = durable && !stop_requested(folder->stop);
    json_dumpf(manifest, output.stream, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
    fputc('\n', output.stream);
    if (fflush(output.stream) == 0 && !(flags & COMMIT_KEEP_RESULTS))
        remove_results(folder->path);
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

/* A manifest may come from anyone, and resuming writes to the files that it names. */
static bool is_inside(const char *name)
{
    const char *slash = strchr(name, '/');
    return (g_str_has_prefix(name, FOLDER_INPUTS "/") || g_str_has_prefix(name, FOLDER_STATE "/")) &&
           !strchr(slash + 1, '/');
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
    char *bytes = NULL;
    g_autoptr(GError) error = NULL;
    if (!g_file_get_contents(file.path, &bytes, length, &error)) {
        diag_error(diags, SPAN_NONE, "%s", error->message);
        return NULL;
    }
    arena_adopt(arena, bytes, g_free);
    if (*length == file.length && checksum_add(CHECKSUM_START, bytes, *length) == file.checksum)
        return bytes;
    diag_error(diags, SPAN_NONE, "the run is damaged: %s has changed since it was written", file.path);
    return NULL;
}
