/* wire.h: how the worker and its client talk, over a socket of one machine.
 *
 * A frame is its length in bytes, and then fields. A field is twice its count, plus 1 if it is of texts, and
 * then its elements, padded to 8 bytes. A number is a double. A text is a byte that is 0 if it is missing,
 * and then its UTF-8 and a NUL. Lengths and counts have 64 bits. */
#pragma once

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

enum { WIRE_WORD = 8, WIRE_LOOKS = 200 };

static inline size_t wire_padded(size_t bytes)
{
    return (bytes + WIRE_WORD - 1) / WIRE_WORD * WIRE_WORD;
}

static inline bool wire_send(int socket, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t sent = send(socket, (const char *)bytes + done, length - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        done += sent < 0 ? 0 : (size_t)sent;
    }
    return true;
}

static inline bool wire_receive(int socket, void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t got = recv(socket, (char *)bytes + done, length - done, 0);
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        done += got < 0 ? 0 : (size_t)got;
    }
    return true;
}

/* Whether a frame or the end has come. Waking a process takes longer than a small model's iteration, so it
 * looks for a while before it sleeps. */
static inline bool wire_wait(int socket, int milliseconds)
{
    struct pollfd watched = {socket, POLLIN, 0};
    for (unsigned k = 0; k < WIRE_LOOKS; k++, sched_yield())
        if (poll(&watched, 1, 0) > 0)
            return true;
    return poll(&watched, 1, milliseconds) > 0;
}
