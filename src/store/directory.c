#include "store/directory.h"

#include <errno.h>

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
    int failure = os_lock(directory->lock) ? 0 : errno;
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
    g_autofree char *real = os_real_path(path);
    Directory *directory = g_new(Directory, 1);
    *directory = (Directory){.path = g_strdup(path),
                             .lock = -1,
                             .lock_name = lock_name,
                             .outputs = outputs,
                             .audience = outputs_audience(outputs, real ? real : path)};
    directory->handle = os_open(OS_HERE, path, OS_FOLDER);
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
    os_close(directory->lock);
    os_close(directory->handle);
    g_free(directory->path);
    g_free(directory);
}

const char *directory_reserve(const Outputs *outputs, const char *stem, Diags *diags)
{
    Audience audience = outputs_audience(outputs, stem);
    for (unsigned number = 1;; number++) {
        const char *path = arena_printf(outputs->arena, "%s-%u", stem, number);
        if (audience_make_folder(audience, OS_HERE, path))
            return path;
        if (errno != EEXIST) {
            file_fault(diags, "create", path);
            return NULL;
        }
    }
}

bool directory_is_empty(const char *path, const char *const *ignored)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    const char *name = NULL;
    while (folder && (name = g_dir_read_name(folder)) && g_strv_contains(ignored, name))
        continue;
    return folder && !name;
}

bool directory_is_held(const Directory *directory)
{
    return os_is_same(os_status(directory->handle, directory->lock_name, 0),
                      os_status(directory->lock, NULL, 0));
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
    return os_is_same(os_status(OS_HERE, directory->path, 0), os_status(directory->handle, NULL, 0));
}

bool directory_make_folder(const Directory *directory, const char *name, Diags *diags)
{
    if (audience_make_folder(directory->audience, directory->handle, name))
        return true;
    int folder = errno == EEXIST ? os_open(directory->handle, name, OS_FOLDER) : -1;
    if (folder < 0)
        return fault_in(directory, "create", name, diags);
    audience_restrict(directory->audience, folder);
    os_close(folder);
    return true;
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
    int file = audience_create(directory->audience, directory->handle, name);
    if (file < 0 && errno == EEXIST && (file = os_open(directory->handle, name, OS_APPEND | OS_NO_LINK)) >= 0)
        audience_restrict(directory->audience, file);
    return file;
}

bool directory_sync(const Directory *directory, const char *name, Diags *diags)
{
    int file = os_open(directory->handle, name, OS_READ);
    bool ok = (file >= 0 && os_sync(file)) || fault_in(directory, "write", name, diags);
    os_close(file);
    return ok;
}
