# The library runs in another process. A request and its reply are lists of vectors, which src/worker/main.c describes.

status_misuse <- 2
status_not_converged <- 3
status_by_signal <- 128

worker_start <- function(scratch = NULL) {
  worker <- new.env(parent = emptyenv())
  worker$link <- .Call(c_spawn, c(system.file("bin", "bcpc-worker", package = "bcpc", mustWork = TRUE), scratch))
  worker$busy <- FALSE
  worker
}

worker_close <- function(worker) {
  .Call(c_hang_up, worker$link)
}

# Not so for one that has been saved and read, or that belongs to the process that this one was forked from.
worker_is_ready <- function(worker) {
  !is.null(worker) && !worker$busy && .Call(c_is_open, worker$link)
}

# The reply has the kind, status, text and messages, and then the results. Its attributes hold any tables and interrupt.
ask <- function(worker, request, progress = FALSE) {
  worker$busy <- TRUE
  reply <- .Call(c_exchange, worker$link, request)
  if (reply[[1L]] != "done") reply <- await(worker, reply, progress)
  worker$busy <- FALSE
  reply
}

take_interrupt <- function() {
  tryCatch(allowInterrupts(.Call(c_heed_user)), interrupt = identity)
}

await <- function(worker, frame, progress) {
  finished <- FALSE
  on.exit(if (!finished) worker_close(worker))
  tables <- list()
  interrupt <- NULL
  drawn <- FALSE
  suspendInterrupts(while (!frame[[1]] %in% c("done", "ended")) {
    if (frame[[1]] == "table") tables <- c(tables, list(list2DF(stats::setNames(frame[-(1:2)], frame[[2]]))))
    if (frame[[1]] == "progress" && progress) drawn <- draw_progress(frame[[2]], frame[[3]])
    taken <- take_interrupt()
    if (!is.null(taken)) {
      interrupt <- taken
      .Call(c_interrupt, worker$link)
    }
    frame <- .Call(c_exchange, worker$link, NULL)
  })
  if (drawn) cat("\r", strrep(" ", getOption("width") - 1), "\r", sep = "", file = stderr())
  finished <- is.null(interrupt)
  structure(frame, tables = tables, interrupt = interrupt)
}

draw_progress <- function(share, text) {
  width <- getOption("width") - 1
  line <- sprintf("[%-20s] %s", strrep("#", floor(20 * min(max(share, 0), 1))), text)
  cat("\r", formatC(strtrim(line, width), width = -width), sep = "", file = stderr())
  TRUE
}

fail <- function(...) {
  stop(errorCondition(paste0(...), class = "bcpc_error"))
}

# As if it had never been caught.
pass_on_interrupt <- function(reply) {
  if (is.null(attr(reply, "interrupt"))) return(invisible())
  signalCondition(attr(reply, "interrupt"))
  invokeRestart("abort")
}

has_failed <- function(reply) {
  if (reply[[1]] == "ended") reply[[2]] != status_not_converged else reply[[2]] %in% c(1, status_misuse)
}

# The user never saw the text in which their data went, so its lines mean nothing to them.
without_notation <- function(said) {
  gsub("(?m)^((?:data|inits)(?: \\d+)?)(?::\\d+)+: (.*\n)(?: +\\d* \\|.*\n)*", "\\1: \\2", said, perl = TRUE)
}

# Turns what the library had to say into an error, a warning or a message.
settle <- function(reply) {
  said <- trimws(without_notation(gsub("(^|\n)bcpc: ", "\\1", reply[[4]])), "right")
  if (is.null(attr(reply, "interrupt")) && has_failed(reply)) {
    if (reply[[2]] < status_by_signal && nzchar(said)) fail(sub("^error: ", "", said))
    signal <- reply[[2]] - status_by_signal
    fail("bcpc's worker was ended by signal ", signal, ", by a lack of memory or by a fault of its own. ", said)
  }
  if (grepl("(^|\n|: )warning: ", said)) {
    warning(warningCondition(sub("^warning: ", "", said), class = "bcpc_warning"))
  } else if (nzchar(said)) {
    message(said)
  }
}
