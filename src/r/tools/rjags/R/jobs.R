# Every model of this process is a job of one worker. `core` is bcpc's namespace, which cannot be imported, since this
# package is installed before that one is whole.

runs_on_bcpc <- TRUE
core <- NULL
shared <- new.env()

.onLoad <- function(libname, pkgname) {
  core <<- asNamespace("bcpc")
  if (is.null(getOption("jags.pb"))) options(jags.pb = "text")
  if (is.null(getOption("jags.moddir"))) options(jags.moddir = file.path(libname, pkgname))
}

.onAttach <- function(libname, pkgname) {
  packageStartupMessage("rjags runs on bcpc ", getNamespaceVersion("bcpc"), " here, and not on JAGS")
}

settled <- function(reply) {
  core$settle(reply)
  core$pass_on_interrupt(reply)
  reply
}

# A finaliser may run in the middle of a request, so it only takes note.
discard <- function(job) {
  job$worker$discarded <- c(job$worker$discarded, job$number)
}

new_job <- function(code, options = list()) {
  if (!core$worker_is_ready(shared$worker)) {
    if (!is.null(shared$worker)) core$worker_close(shared$worker)
    shared$worker <- core$worker_start()
    shared$worker$jobs <- 0
  }
  worker <- shared$worker
  discarded <- worker$discarded
  worker$discarded <- NULL
  if (length(discarded) > 0) settled(core$ask(worker, list("free", discarded)))
  job <- new.env(parent = emptyenv())
  job$worker <- worker
  job$number <- worker$jobs <- worker$jobs + 1
  reg.finalizer(job, discard)
  model <- core$new_text(paste(code, collapse = "\n"))
  settled(core$ask(worker, core$job_request(job$number, NA, list(model), options)))
  job
}

step <- function(job, name, count = NULL, ...) {
  settled(core$ask(job$worker, list(name, c(job$number, count), ...)))
}

names_in <- function(code) {
  job <- new_job(code)
  on.exit(discard(job))
  step(job, "names")[[5]]
}
