/* R's end of the link to a worker: it starts the process, and turns lists of vectors into frames and back.
 * This folder is the R package's only C. */
#define _GNU_SOURCE /* NOLINT: the C library's switch for memfd_create */
#ifndef __linux__
#error bcpc runs on Linux alone. On Windows use R within WSL, and on a Mac within a virtual machine.
#endif
#include "numbers.h"
#include "worker/wire.h"

#include <R.h>
#include <R_ext/Rdynload.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_MILLISECONDS = 50, MOST_LAST_WORDS = 2000, BY_SIGNAL = 128 };

typedef struct {
    pid_t owner, worker; /* a forked R has a copy of the link, which it must leave alone */
    int socket, last_words;
} Link;

static Link *link_of(SEXP handle)
{
    Link *link = R_ExternalPtrAddr(handle);
    return link && link->owner == getpid() ? link : NULL;
}

static void release(SEXP handle)
{
    Link *link = R_ExternalPtrAddr(handle);
    if (!link)
        return;
    if (link_of(handle) && link->worker > 0 && waitpid(link->worker, NULL, WNOHANG) == 0) {
        kill(link->worker, SIGKILL);
        while (waitpid(link->worker, NULL, 0) < 0 && errno == EINTR)
            continue;
    }
    close(link->socket);
    close(link->last_words);
    R_Free(link);
    R_ClearExternalPtr(handle);
}

/* In a process group of its own, so that Ctrl-C reaches it only through R. Returns an errno. */
static int start(Link *link, int socket, char *const *words)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, socket, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, link->last_words, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, link->last_words, STDERR_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    int fault = posix_spawn(&link->worker, words[0], &files, &attributes, words, environ);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return fault;
}

static SEXP spawn(SEXP command)
{
    char *words[3] = {0};
    for (int k = 0; k < 2 && k < Rf_length(command); k++)
        words[k] = (char *)Rf_translateChar(STRING_ELT(command, k));
    Link *link = R_Calloc(1, Link);
    int ends[2] = {-1, -1};
    *link = (Link){getpid(), 0, -1, memfd_create("bcpc", MFD_CLOEXEC)};
    SEXP handle = PROTECT(R_MakeExternalPtr(link, R_NilValue, R_NilValue));
    R_RegisterCFinalizerEx(handle, release, TRUE);
    bool paired = link->last_words >= 0 && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
    int fault = paired && words[0] ? start(link, ends[1], words) : errno;
    link->socket = ends[0];
    if (paired)
        close(ends[1]);
    if (fault)
        Rf_error("bcpc's worker could not be started: %s", strerror(fault));
    UNPROTECT(1);
    return handle;
}

/* With no frame, it only measures. */
static size_t encode_field(SEXP field, char *frame)
{
    size_t count = (size_t)XLENGTH(field), end = WIRE_WORD;
    if (frame)
        *(uint64_t *)frame = 2 * count + Rf_isString(field);
    if (!Rf_isString(field)) {
        if (frame && count > 0)
            memcpy(frame + end, REAL(field), count * WIRE_WORD);
        return end + count * WIRE_WORD;
    }
    for (size_t k = 0; k < count; k++) {
        SEXP element = STRING_ELT(field, (R_xlen_t)k);
        const char *text = CHAR(element);
        size_t size = strlen(text) + 1;
        if (frame) {
            frame[end] = (char)(element != NA_STRING);
            memcpy(frame + end + 1, text, size);
        }
        end += size + 1;
    }
    return wire_padded(end);
}

static bool send_request(const Link *link, SEXP request)
{
    size_t length = 0;
    for (int k = 0; k < Rf_length(request); k++)
        length += encode_field(VECTOR_ELT(request, k), NULL);
    char *frame = S_alloc((long)(length + WIRE_WORD), 1), *next = frame + WIRE_WORD;
    *(uint64_t *)frame = length;
    for (int k = 0; k < Rf_length(request); k++)
        next += encode_field(VECTOR_ELT(request, k), next);
    return wire_send(link->socket, frame, length + WIRE_WORD);
}

static SEXP decode_field(const char **next)
{
    uint64_t head = *(const uint64_t *)*next;
    R_xlen_t count = (R_xlen_t)(head / 2);
    const char *start = *next + WIRE_WORD, *end = start;
    SEXP field = PROTECT(Rf_allocVector(head % 2 ? STRSXP : REALSXP, count));
    for (R_xlen_t k = 0; head % 2 && k < count; k++, end += strlen(end + 1) + 2)
        SET_STRING_ELT(field, k, *end ? Rf_mkCharCE(end + 1, CE_UTF8) : NA_STRING);
    double *numbers = head % 2 ? NULL : REAL(field);
    for (R_xlen_t k = 0; numbers && k < count; k++, end += WIRE_WORD)
        numbers[k] = ISNAN(*(const double *)end) ? NA_REAL : *(const double *)end;
    *next = start + wire_padded((size_t)(end - start));
    UNPROTECT(1);
    return field;
}

static SEXP decode(const char *frame, size_t length)
{
    SEXP first = PROTECT(Rf_cons(R_NilValue, R_NilValue));
    SEXP last = first;
    for (const char *next = frame; next < frame + length;)
        last = SETCDR(last, Rf_cons(decode_field(&next), R_NilValue));
    SEXP fields = Rf_PairToVectorList(CDR(first));
    UNPROTECT(1);
    return fields;
}

/* As a "done" frame, with a shell's status and what the worker printed. */
static SEXP mourn(SEXP handle, Link *link)
{
    int status = 0;
    while (waitpid(link->worker, &status, 0) < 0 && errno == EINTR)
        continue;
    link->worker = 0;
    char words[MOST_LAST_WORDS + 1] = "";
    if (pread(link->last_words, words, MOST_LAST_WORDS, 0) < 0)
        words[0] = '\0';
    release(handle);
    SEXP frame = PROTECT(Rf_allocVector(VECSXP, 4));
    SET_VECTOR_ELT(frame, 0, Rf_mkString("ended"));
    SET_VECTOR_ELT(frame, 1,
                   Rf_ScalarReal(WIFSIGNALED(status) ? BY_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status)));
    SET_VECTOR_ELT(frame, 2, Rf_mkString(""));
    SET_VECTOR_ELT(frame, 3, Rf_mkString(words));
    UNPROTECT(1);
    return frame;
}

/* Sends the request, unless it is NULL, and returns the next frame, or "quiet" if none comes soon. */
static SEXP exchange(SEXP handle, SEXP request)
{
    Link *link = link_of(handle);
    if (!link)
        Rf_error("bcpc's worker has ended");
    if (!Rf_isNull(request) && !send_request(link, request))
        return mourn(handle, link);
    if (!wire_wait(link->socket, PATIENCE_MILLISECONDS))
        return Rf_mkString("quiet");
    uint64_t length = 0;
    if (!wire_receive(link->socket, &length, sizeof length))
        return mourn(handle, link);
    char *frame = R_alloc(length, 1);
    return wire_receive(link->socket, frame, length) ? decode(frame, length) : mourn(handle, link);
}

static SEXP is_open(SEXP handle)
{
    return Rf_ScalarLogical(link_of(handle) != NULL);
}

static SEXP interrupt(SEXP handle)
{
    const Link *link = link_of(handle);
    if (link)
        kill(link->worker, SIGINT);
    return R_NilValue;
}

static SEXP hang_up(SEXP handle)
{
    release(handle);
    return R_NilValue;
}

static SEXP heed_user(void)
{
    R_CheckUserInterrupt();
    return R_NilValue;
}

#define ROUTINE(name, arguments)                                                                             \
    {                                                                                                        \
#name, (DL_FUNC)(void (*)(void))(name), arguments                                                    \
    }

void R_init_bcpc(DllInfo *library);
void R_init_bcpc(DllInfo *library) /* NOLINT: R looks for this name */
{
    static const R_CallMethodDef routines[] = {
        ROUTINE(spawn, 1),   ROUTINE(exchange, 2),  ROUTINE(is_open, 1),       ROUTINE(interrupt, 1),
        ROUTINE(hang_up, 1), ROUTINE(heed_user, 0), ROUTINE(spell_numbers, 1), {0}};
    R_registerRoutines(library, NULL, routines, NULL, NULL);
    R_useDynamicSymbols(library, FALSE);
}
