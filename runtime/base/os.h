/* os.h: what the library needs of the operating system beyond C and GLib. A port replaces os.c.
 *
 * Files and folders are open handles, or -1. A `name` is relative to `folder`, which may be OS_HERE. A call
 * that fails leaves its reason in errno. Modes are POSIX's permission bits. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { OS_HERE = -2 }; /* the working folder */

/* Those that this process may run on. */
uint32_t os_processors(void);

typedef enum {
    OS_READ = 0,
    OS_APPEND = 1 << 0,  /* and read */
    OS_FOLDER = 1 << 1,  /* it must be one */
    OS_NO_LINK = 1 << 2, /* it must not be a symbolic link */
} OsOpen;

int os_open(int folder, const char *name, unsigned flags);
/* To read and append. It must not exist. */
int os_create(int folder, const char *name, unsigned mode);
/* The same, for its owner alone and gone once it is closed. Fills in the XXXXXX that ends the path. */
int os_create_temporary(char *path);
void os_close(int file);
/* A stream that writes the file, and closes it. */
FILE *os_stream(int file);

/* Returns the bytes read, which are fewer only at the file's end; or -1. */
int64_t os_read_at(int file, void *out, size_t length, uint64_t offset);
bool os_write(int file, const void *bytes, size_t length);
bool os_truncate(int file, uint64_t length);
/* Waits until the disk has a file or folder. */
bool os_sync(int file);
/* Fails with EWOULDBLOCK if another has it. It ends when the file is closed, or the process dies. */
bool os_lock(int file);

bool os_make_folder(int folder, const char *name, unsigned mode);
/* A file or an empty folder. It need not exist. A signal handler may call it. */
bool os_remove(int folder, const char *name);
/* Replaces `to` in one step. */
bool os_rename(int folder, const char *from, const char *to);
/* The names in a folder, for g_strfreev; none if it cannot be read. */
char **os_list(int folder, const char *name);
/* With no link, "." or "..", for g_free; NULL if it leads nowhere. */
char *os_real_path(const char *path);

typedef struct {
    bool exists, is_file, is_folder;
    uint64_t device, inode, size;
    unsigned mode, group;
} OsStatus;

/* Of the handle itself if `name` is NULL. With OS_NO_LINK, of a link and not what it leads to. */
OsStatus os_status(int folder, const char *name, unsigned flags);

static inline bool os_is_same(OsStatus a, OsStatus b)
{
    return a.exists && b.exists && a.device == b.device && a.inode == b.inode;
}

/* The bits that new files lack. Call it before any thread starts. */
unsigned os_umask(void);
bool os_has_access_list(const char *path);
bool os_set_group(int file, unsigned group);
/* Removes any access list too. */
void os_set_mode(int file, unsigned mode);

/* Hands memory that has been freed back to the system, where the C library would keep it. */
void os_release_memory(void);
