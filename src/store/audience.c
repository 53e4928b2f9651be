#include "store/audience.h"

#include <glib.h>
#include <string.h>

enum {
    OWNER_ALL = 0700,
    GROUP_ALL = 02070,
    GROUP_SHIFT = 3
}; /* with the bit by which files inherit the group */

static Audience past(Audience audience, const char *path)
{
    OsStatus status = os_status(OS_HERE, path, 0);
    unsigned needed = status.is_folder ? 1 : 4; /* the right to pass, or to read */
    /* With an access list, the group's bits are only a bound on what the list grants. */
    bool group = (status.mode >> GROUP_SHIFT & needed) && !os_has_access_list(path);
    if (!status.exists || (group && (status.mode & needed)))
        return audience;
    bool shared = group && (audience.readers == READERS_ANYONE ||
                            (audience.readers == READERS_GROUP && audience.group == status.group));
    return (Audience){shared ? READERS_GROUP : READERS_OWNER, status.group, audience.umask};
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
    while (!(real = os_real_path(parent)) && strcmp(parent, ".") != 0)
        parent = parent_of(parent);
    return g_build_filename(real ? real : "/", "/", NULL);
}

Audience audience_narrowed(Audience audience, const char *input, const char *place)
{
    audience = past(audience, input);
    g_autofree char *above = os_real_path(input), *parent = real_parent(place); /* a pipe has no path */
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
static void set_mode(Audience audience, int file, unsigned most)
{
    bool group = audience.readers == READERS_GROUP && os_set_group(file, audience.group);
    os_set_mode(file, most & (OWNER_ALL | (group ? GROUP_ALL : 0)));
}

int audience_create(Audience audience, int directory, const char *name)
{
    bool open_to_all = audience.readers == READERS_ANYONE;
    int file = os_create(directory, name, open_to_all ? 0666 : 0600);
    if (file >= 0 && !open_to_all)
        set_mode(audience, file, 0666 & ~audience.umask);
    return file;
}

bool audience_make_folder(Audience audience, int directory, const char *name)
{
    if (!os_make_folder(directory, name, audience.readers == READERS_ANYONE ? 0777 : 0700))
        return false;
    int folder = audience.readers == READERS_GROUP ? os_open(directory, name, OS_FOLDER | OS_NO_LINK) : -1;
    if (folder >= 0)
        set_mode(audience, folder, 0777 & ~audience.umask);
    os_close(folder);
    return true;
}

void audience_restrict(Audience audience, int file)
{
    if (audience.readers != READERS_ANYONE)
        set_mode(audience, file, os_status(file, NULL, 0).mode);
}
