#define _GNU_SOURCE /* NOLINT: the C library's switch for sync_file_range */
#include "run/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SYNC_STEP_BYTES = 32 << 20 };

bool file_fault(Diags *diags, const char *action, const char *path)
{
    diag_error(diags, SPAN_NONE, "cannot %s %s: %s", action, path, g_strerror(errno));
    return false;
}

bool output_open(Output *output, const char *path, Diags *diags)
{
    g_autofree char *partial = g_strconcat(path, OUTPUT_SUFFIX, NULL);
    FILE *stream = fopen(partial, "wbe");
    if (!stream) {
        file_fault(diags, "write", path);
        return false;
    }
    *output = (Output){.stream = stream, .path = g_strdup(path), .partial = g_steal_pointer(&partial)};
    return true;
}

bool output_close(Output *output, bool keep, Diags *diags)
{
    bool written = keep && fflush(output->stream) == 0 && !ferror(output->stream) &&
                   (!output->durable || fdatasync(fileno(output->stream)) == 0);
    written = fclose(output->stream) == 0 && written && rename(output->partial, output->path) == 0;
    if (keep && !written)
        file_fault(diags, "write", output->path);
    if (!written)
        unlink(output->partial);
    g_free(output->path);
    g_free(output->partial);
    return written;
}

bool output_bytes(const char *path, const void *bytes, size_t length, bool durable, Diags *diags)
{
    Output output;
    if (!output_open(&output, path, diags))
        return false;
    output.durable = durable;
    if (length > 0)
        fwrite(bytes, 1, length, output.stream); /* output_close sees a failure */
    return output_close(&output, true, diags);
}

bool output_sync(const char *path, StopFlag stop, Diags *diags)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return file_fault(diags, "write", path);
    /* fsync cannot be interrupted, so a long file goes to the disk in steps first. */
    struct stat status;
    bool ok = fstat(file, &status) == 0;
    for (off_t at = 0; ok && at + SYNC_STEP_BYTES < status.st_size && !stop_requested(stop);
         at += SYNC_STEP_BYTES)
        ok = sync_file_range(file, at, SYNC_STEP_BYTES, SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER) ==
                 0 ||
             (errno != EIO && errno != ENOSPC);
    ok = (ok && (stop_requested(stop) || fsync(file) == 0 || errno == EINVAL)) ||
         file_fault(diags, "write", path);
    close(file);
    return ok;
}
