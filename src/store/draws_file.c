#include "store/draws_file.h"

#include "runtime/base/hash.h"

#include <errno.h>

typedef struct {
    DrawsSink sink;
    const Directory *directory; /* NULL if the files are to vanish */
    const char *stem;
    uint32_t chains;
    DrawsFile files[];
} FileSink;

static void create_file(FileSink *sink, uint32_t chain)
{
    DrawsFile *file = &sink->files[chain];
    const Directory *directory = sink->directory;
    do {
        g_free(file->path);
        if (directory) {
            g_autofree char *name =
                g_strdup_printf("%s-%u-%06x.bin", sink->stem, chain + 1, g_random_int_range(0, 1 << 24));
            file->path = g_build_filename(directory->path, name, NULL);
            file->handle = audience_create(directory->audience, directory->handle, name);
        } else {
            file->path = g_build_filename(g_get_tmp_dir(), "bcpc-draws-XXXXXX", NULL);
            file->handle = os_create_temporary(file->path);
        }
        file->error = file->handle < 0 ? errno : 0;
    } while (file->error == EEXIST);
}

static void write_bytes(DrawsSink *sink, uint32_t chain, const void *bytes, size_t length)
{
    DrawsFile *file = &((FileSink *)sink)->files[chain];
    if (!file->path)
        create_file((FileSink *)sink, chain);
    if (!file->error && !os_write(file->handle, bytes, length))
        file->error = errno;
    file->checksum = hash_bytes(file->checksum, bytes, length);
}

static bool check_writes(const DrawsSink *sink, uint32_t chain, Diags *diags)
{
    const DrawsFile *file = &((const FileSink *)sink)->files[chain];
    errno = file->error;
    return !file->error || file_fault(diags, "write", file->path);
}

static bool read_bytes(const DrawsSink *sink, uint32_t chain, void *out, size_t length, uint64_t offset,
                       Diags *diags)
{
    const DrawsFile *file = &((const FileSink *)sink)->files[chain];
    int64_t got = os_read_at(file->handle, out, length, offset);
    if (got < 0)
        return file_fault(diags, "read", file->path);
    if ((size_t)got < length)
        diag_error(diags, SPAN_NONE, "the run is damaged: %s has been cut short", file->path);
    return (size_t)got == length;
}

static void close_files(DrawsSink *sink)
{
    FileSink *own = (FileSink *)sink;
    for (uint32_t c = 0; c < own->chains; c++) {
        os_close(own->files[c].handle);
        g_free(own->files[c].path);
    }
    g_free(own);
}

static void give_another(const DrawsSink *sink, Draws *draws)
{
    draws_spill_to(draws, ((const FileSink *)sink)->directory, ((const FileSink *)sink)->stem, sink->memory);
}

static FileSink *sink_of(Draws *draws)
{
    if (!draws->sink) {
        FileSink *sink = g_malloc(sizeof *sink + draws->chains * sizeof(DrawsFile));
        *sink =
            (FileSink){.sink = {SIZE_MAX, write_bytes, check_writes, read_bytes, give_another, close_files},
                       .chains = draws->chains};
        for (uint32_t c = 0; c < draws->chains; c++)
            sink->files[c] = (DrawsFile){.handle = -1, .checksum = HASH_START};
        draws->sink = &sink->sink;
    }
    return (FileSink *)draws->sink;
}

void draws_spill_to(Draws *draws, const Directory *directory, const char *stem, size_t memory)
{
    FileSink *sink = sink_of(draws);
    sink->directory = directory;
    sink->stem = stem;
    sink->sink.memory = memory;
}

void draws_spill_to_temporary(Draws *draws, size_t memory)
{
    draws_spill_to(draws, NULL, NULL, memory);
}

const DrawsFile *draws_file(Draws *draws, uint32_t chain)
{
    return &sink_of(draws)->files[chain];
}

bool draws_attach(Draws *draws, uint32_t chain, const char *path, uint64_t rows, uint64_t checksum,
                  bool append, Diags *diags)
{
    DrawsFile *file = &sink_of(draws)->files[chain];
    file->path = g_strdup(path);
    file->handle = os_open(OS_HERE, path, append ? OS_APPEND : OS_READ);
    if (file->handle < 0)
        return file_fault(diags, "open the run's file", path);
    draws->chain[chain].written = rows;
    char block[1 << 16];
    uint64_t length = rows * draws->width * sizeof(double);
    for (uint64_t offset = 0; offset < length; offset += sizeof block) {
        size_t part = MIN(sizeof block, length - offset);
        if (!read_bytes(draws->sink, chain, block, part, offset, diags))
            return false;
        file->checksum = hash_bytes(file->checksum, block, part);
    }
    if (file->checksum != checksum) {
        diag_error(diags, SPAN_NONE, "the run is damaged: %s has changed since it was written", path);
        return false;
    }
    return !append || os_truncate(file->handle, length) || file_fault(diags, "write", path);
}
