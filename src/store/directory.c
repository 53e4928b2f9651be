#define _GNU_SOURCE /* NOLINT: the C library's switch for sync_file_range */
#include "store/directory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SYNC_STEP_BYTES = 32 << 20 };

static bool fault_in(const Directory *directory, const char *action, const char *name, Diags *diags)
{
    int reason = errno;
    g_autofree char *path = g_build_filename(directory->path, name, NULL);
    errno = reason;
    return file_fault(diags, action, path);
}

/* NFS can lock only a regular file that is open for writing. The system drops the lock when its holder
 * dies, so none is ever stale. */
static bool take_lock(Directory *directory, Diags *diags)
{
    if (directory->handle < 0 || (directory->lock = directory_append(directory, directory->lock_name)) < 0)
        return file_fault(diags, "write in", directory->path);
    int failure = flock(directory->lock, LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
    if (failure == EWOULDBLOCK || !directory_is_held(directory)) {
        diag_error(diags, SPAN_NONE, "another bcpc is writing %s; each needs a folder of its own",
                   directory->path);
        return false;
    }
    if (failure)
        diag_warning(diags, SPAN_NONE, "%s cannot be locked (%s), so let no other bcpc write it meanwhile",
                     directory->path, g_strerror(failure));
    return true;
}

Directory *directory_lock(Outputs *outputs, const char *path, const char *lock_name, Diags *diags)
{
    /* The folders above it may guard it, and a link or "." would hide which they are. */
    g_autofree char *real = realpath(path, NULL);
    Directory *directory = g_new(Directory, 1);
    *directory = (Directory){.path = g_strdup(path),
                             .lock = -1,
                             .lock_name = lock_name,
                             .outputs = outputs,
                             .audience = outputs_audience(outputs, real ? real : path)};
    directory->handle = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (!take_lock(directory, diags)) {
        directory_close(directory);
        return NULL;
    }
    audience_restrict(directory->audience, directory->handle);
    return directory;
}

void directory_close(Directory *directory)
{
    if (!directory)
        return;
    if (directory->lock >= 0)
        close(directory->lock);
    if (directory->handle >= 0)
        close(directory->handle);
    g_free(directory->path);
    g_free(directory);
}

const char *directory_reserve(const Outputs *outputs, const char *stem, Diags *diags)
{
    Audience audience = outputs_audience(outputs, stem);
    for (unsigned number = 1;; number++) {
        const char *path = arena_printf(outputs->arena, "%s-%u", stem, number);
        if (audience_make_folder(audience, AT_FDCWD, path))
            return path;
        if (errno != EEXIST) {
            file_fault(diags, "create", path);
            return NULL;
        }
    }
}

static bool leads_to(int directory, const char *name, int file)
{
    struct stat named, held;
    return fstatat(directory, name, &named, 0) == 0 && fstat(file, &held) == 0 &&
           named.st_dev == held.st_dev && named.st_ino == held.st_ino;
}

bool directory_is_held(const Directory *directory)
{
    return leads_to(directory->handle, directory->lock_name, directory->lock);
}

bool directory_check_held(const Directory *directory, Diags *diags)
{
    if (directory_is_held(directory))
        return true;
    diag_error(diags, SPAN_NONE, "%s was removed or emptied while it was being written", directory->path);
    return false;
}

bool directory_is_in_place(const Directory *directory)
{
    return leads_to(AT_FDCWD, directory->path, directory->handle);
}

bool directory_has(const Directory *directory, const char *name)
{
    return faccessat(directory->handle, name, F_OK, 0) == 0;
}

char **directory_list(const Directory *directory, const char *name)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    int handle = openat(directory->handle, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = handle >= 0 ? fdopendir(handle) : NULL;
    for (const struct dirent *entry = NULL; listing && (entry = readdir(listing));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            g_strv_builder_add(names, entry->d_name);
    if (listing)
        closedir(listing);
    return g_strv_builder_end(names);
}

bool directory_make_folder(const Directory *directory, const char *name, Diags *diags)
{
    if (audience_make_folder(directory->audience, directory->handle, name))
        return true;
    int folder = errno == EEXIST ? openat(directory->handle, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (folder < 0)
        return fault_in(directory, "create", name, diags);
    audience_restrict(directory->audience, folder);
    close(folder);
    return true;
}

bool directory_remove(const Directory *directory, const char *name)
{
    return unlinkat(directory->handle, name, 0) == 0 || errno == ENOENT ||
           (errno == EISDIR && unlinkat(directory->handle, name, AT_REMOVEDIR) == 0);
}

bool directory_output(const Directory *directory, const char *name, Output *output, Diags *diags)
{
    g_autofree char *path = g_build_filename(directory->path, name, NULL);
    return directory_check_held(directory, diags) &&
           output_create_at(output, directory->outputs, directory->audience, directory->handle, name, path,
                            diags);
}

bool directory_put(const Directory *directory, const char *name, const void *bytes, size_t length,
                   bool durable, Diags *diags)
{
    Output output;
    if (!directory_output(directory, name, &output, diags))
        return false;
    output.durable = durable;
    if (length > 0)
        fwrite(bytes, 1, length, output.stream); /* output_close sees a failure */
    return output_close(&output, true, diags);
}

int directory_append(const Directory *directory, const char *name)
{
    int file = audience_create(directory->audience, directory->handle, name, O_RDWR | O_APPEND);
    if (file < 0 && errno == EEXIST &&
        (file = openat(directory->handle, name, O_RDWR | O_APPEND | O_NOFOLLOW | O_CLOEXEC)) >= 0)
        audience_restrict(directory->audience, file);
    return file;
}

bool directory_sync(const Directory *directory, const char *name, StopFlag stop, Diags *diags)
{
    int file = openat(directory->handle, name, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return fault_in(directory, "write", name, diags);
    /* fsync cannot be interrupted, so a long file goes to the disk in steps first. */
    struct stat status;
    bool ok = fstat(file, &status) == 0;
    for (off_t at = 0; ok && at + SYNC_STEP_BYTES < status.st_size && !stop_requested(stop);
         at += SYNC_STEP_BYTES)
        ok = sync_file_range(file, at, SYNC_STEP_BYTES, SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER) ==
                 0 ||
             (errno != EIO && errno != ENOSPC);
    ok = (ok && (stop_requested(stop) || fsync(file) == 0 || errno == EINVAL)) ||
         fault_in(directory, "write", name, diags);
    close(file);
    return ok;
}
