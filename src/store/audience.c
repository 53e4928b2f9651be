#include "store/audience.h"

#include <fcntl.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define ACCESS_LIST "system.posix_acl_access"

static Audience past(Audience audience, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return audience;
    bool folder = S_ISDIR(status.st_mode);
    /* With an access list, the group's bits are only a bound on what the list grants. */
    bool group = (status.st_mode & (folder ? S_IXGRP : S_IRGRP)) && getxattr(path, ACCESS_LIST, NULL, 0) <= 0;
    if (group && (status.st_mode & (folder ? S_IXOTH : S_IROTH)))
        return audience;
    bool shared = group && (audience.readers == READERS_ANYONE ||
                            (audience.readers == READERS_GROUP && audience.group == status.st_gid));
    return (Audience){shared ? READERS_GROUP : READERS_OWNER, status.st_gid, audience.umask};
}

static char *parent_of(char *path)
{
    char *parent = g_path_get_dirname(path);
    g_free(path);
    return parent;
}

/* Of the nearest folder above `place` that exists, with a slash at its end. */
static char *real_parent(const char *place)
{
    g_autofree char *parent = g_path_get_dirname(place), *real = NULL;
    while (!(real = realpath(parent, NULL)) && strcmp(parent, ".") != 0)
        parent = parent_of(parent);
    return g_build_filename(real ? real : "/", "/", NULL);
}

Audience audience_narrowed(Audience audience, const char *input, const char *place)
{
    audience = past(audience, input);
    g_autofree char *above = realpath(input, NULL), *parent = real_parent(place); /* a pipe has no path */
    while (above) {
        above = parent_of(above);
        g_autofree char *prefix = g_build_filename(above, "/", NULL);
        if (strcmp(above, "/") == 0 || g_str_has_prefix(parent, prefix))
            break;
        audience = past(audience, above);
    }
    return audience;
}

/* The result may have been given another group than the inputs', and an access list by its folder. If this
 * user cannot give it the right group, it is the owner's alone. */
static void set_mode(Audience audience, int file, mode_t most)
{
    bool group = audience.readers == READERS_GROUP && fchown(file, (uid_t)-1, audience.group) == 0;
    fremovexattr(file, ACCESS_LIST);
    fchmod(file, most & (S_IRWXU | (group ? S_ISGID | S_IRWXG : 0)));
}

int audience_create(Audience audience, int directory, const char *name, int flags)
{
    bool open_to_all = audience.readers == READERS_ANYONE;
    int file = openat(directory, name, flags | O_CREAT | O_EXCL | O_CLOEXEC, open_to_all ? 0666 : 0600);
    if (file >= 0 && !open_to_all)
        set_mode(audience, file, 0666 & ~audience.umask);
    return file;
}

bool audience_make_folder(Audience audience, int directory, const char *name)
{
    if (mkdirat(directory, name, audience.readers == READERS_ANYONE ? 0777 : 0700) != 0)
        return false;
    int folder = audience.readers == READERS_GROUP
                     ? openat(directory, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
                     : -1;
    if (folder >= 0) {
        set_mode(audience, folder, 0777 & ~audience.umask);
        close(folder);
    }
    return true;
}

void audience_restrict(Audience audience, int file)
{
    struct stat status;
    if (audience.readers != READERS_ANYONE && fstat(file, &status) == 0)
        set_mode(audience, file, status.st_mode);
}
