#define _GNU_SOURCE /* NOLINT: the C library's switch for sched_getaffinity */
#include "runtime/base/os.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#define ACCESS_LIST "system.posix_acl_access"
#ifdef __wasm__ /* which has no such lists */
#define getxattr(path, ...) ((void)(path), 0)
#define fremovexattr(...) (void)0
#endif

static int at(int folder)
{
    return folder == OS_HERE ? AT_FDCWD : folder;
}

uint32_t os_processors(void)
{
#ifdef __wasm__
    return 1;
#else
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (uint32_t)CPU_COUNT(&allowed)
                                                               : g_get_num_processors();
#endif
}

int os_open(int folder, const char *name, unsigned flags)
{
    return openat(at(folder), name,
                  (flags & OS_APPEND ? O_RDWR | O_APPEND : O_RDONLY) | (flags & OS_FOLDER ? O_DIRECTORY : 0) |
                      (flags & OS_NO_LINK ? O_NOFOLLOW : 0) | O_CLOEXEC);
}

int os_create(int folder, const char *name, unsigned mode)
{
    return openat(at(folder), name, O_RDWR | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, mode);
}

int os_create_temporary(char *path)
{
    int file = mkostemp(path, O_APPEND | O_CLOEXEC);
    if (file >= 0)
        unlink(path);
    return file;
}

void os_close(int file)
{
    if (file >= 0)
        close(file);
}

FILE *os_stream(int file)
{
    return fdopen(file, "wb");
}

int64_t os_read_at(int file, void *out, size_t length, uint64_t offset)
{
    size_t done = 0;
    for (ssize_t got = 1; got > 0 && done < length; done += (size_t)got)
        if ((got = pread(file, (char *)out + done, length - done, (off_t)(offset + done))) < 0)
            return -1;
    return (int64_t)done;
}

bool os_write(int file, const void *bytes, size_t length)
{
    for (ssize_t done = 0, put = 0; (size_t)done < length; done += put)
        if ((put = write(file, (const char *)bytes + done, length - (size_t)done)) < 0)
            return false;
    return true;
}

bool os_truncate(int file, uint64_t length)
{
    return ftruncate(file, (off_t)length) == 0;
}

bool os_sync(int file)
{
    return fsync(file) == 0 || errno == EINVAL; /* some file systems sync no folder */
}

bool os_lock(int file)
{
    return flock(file, LOCK_EX | LOCK_NB) == 0;
}

bool os_make_folder(int folder, const char *name, unsigned mode)
{
    return mkdirat(at(folder), name, mode) == 0;
}

bool os_remove(int folder, const char *name)
{
    return unlinkat(at(folder), name, 0) == 0 || errno == ENOENT ||
           (errno == EISDIR && unlinkat(at(folder), name, AT_REMOVEDIR) == 0);
}

bool os_rename(int folder, const char *from, const char *to)
{
    return renameat(at(folder), from, at(folder), to) == 0;
}

char **os_list(int folder, const char *name)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    DIR *listing = fdopendir(os_open(folder, name, OS_FOLDER));
    for (const struct dirent *entry = NULL; listing && (entry = readdir(listing));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            g_strv_builder_add(names, entry->d_name);
    if (listing)
        closedir(listing);
    return g_strv_builder_end(names);
}

char *os_real_path(const char *path)
{
    return realpath(path, NULL);
}

OsStatus os_status(int folder, const char *name, unsigned flags)
{
    struct stat s;
    if (name ? fstatat(at(folder), name, &s, flags & OS_NO_LINK ? AT_SYMLINK_NOFOLLOW : 0)
             : fstat(folder, &s))
        return (OsStatus){0};
    return (OsStatus){true,     S_ISREG(s.st_mode),  S_ISDIR(s.st_mode), s.st_dev,
                      s.st_ino, (uint64_t)s.st_size, s.st_mode,          s.st_gid};
}

/* Only setting it tells it. A file that a host's thread makes meanwhile is at worst too private. */
unsigned os_umask(void)
{
    mode_t mask = umask(077);
    umask(mask);
    return mask;
}

bool os_has_access_list(const char *path)
{
    return getxattr(path, ACCESS_LIST, NULL, 0) > 0;
}

bool os_set_group(int file, unsigned group)
{
    return fchown(file, (uid_t)-1, group) == 0;
}

void os_set_mode(int file, unsigned mode)
{
    fremovexattr(file, ACCESS_LIST);
    fchmod(file, mode);
}

void os_release_memory(void)
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}
