# A fit holds its run folder in memory. It is on disk, where only this user can read it, while a command needs it.

with_scratch <- function(work) {
  scratch <- tempfile("bcpc", tempdir(check = TRUE))
  on.exit(unlink(scratch, recursive = TRUE))
  if (!dir.create(scratch, mode = "0700")) fail("the folder ", scratch, " could not be made")
  work(scratch)
}

# The two CSV files only repeat the others.
read_folder <- function(folder) {
  names <- setdiff(list.files(folder, recursive = TRUE), c("draws.csv", "summary.csv"))
  lapply(stats::setNames(file.path(folder, names), names), function(path) readBin(path, "raw", file.size(path)))
}

# Returns the run's path.
lay_out <- function(fit, scratch, name = "fit") {
  if (!inherits(fit, "bcpc_fit")) fail("this needs a fit, from bcpc() or open_run()")
  if (is.null(fit$files)) return(fit$path)
  folder <- file.path(scratch, name)
  if (any(grepl("(^|/)[.][.](/|$)", names(fit$files)))) fail("the fit is damaged: it names a file outside its folder")
  for (file in names(fit$files)) {
    dir.create(dirname(file.path(folder, file)), showWarnings = FALSE, recursive = TRUE)
    writeBin(fit$files[[file]], file.path(folder, file))
  }
  folder
}

# The fits' names become their folders', by which the results know them.
lay_out_each <- function(fits, scratch, expressions) {
  names <- if (is.null(names(fits))) character(length(fits)) else names(fits)
  typed <- vapply(expressions, function(e) if (is.language(e)) deparse1(e) else "fit", "")
  names <- make.unique(substr(gsub("^[.]|[/[:cntrl:]]", "_", ifelse(nzchar(names), names, typed)), 1, 60), " ")
  unname(Map(lay_out, fits, scratch, names))
}

# Each command has a worker of its own, whose memory goes with it.
perform <- function(scratch, command, operands, options, progress = interactive()) {
  request <- job_request(1, command, operands, options)
  worker <- worker_start(scratch)
  on.exit(worker_close(worker))
  reply <- ask(worker, request)
  if (reply[[2]] == 0) reply <- ask(worker, list("run", 1), progress)
  hide <- function(x) if (is.character(x)) gsub(paste0(scratch, "/"), "", x, fixed = TRUE, useBytes = FALSE) else x
  reply[3:4] <- lapply(reply[3:4], hide)
  attr(reply, "tables") <- lapply(attr(reply, "tables"), function(table) list2DF(lapply(table, hide)))
  reply
}

# The one table, or all of them, or else the text.
result_of <- function(...) {
  reply <- perform(...)
  settle(reply)
  pass_on_interrupt(reply)
  tables <- attr(reply, "tables")
  if (length(tables) == 0) new_text(reply[[3]]) else if (length(tables) == 1) tables[[1]] else tables
}

consult <- function(command, fit, options) {
  with_scratch(function(scratch) result_of(scratch, command, list(lay_out(fit, scratch)), options))
}

as_values <- function(options) {
  if (is.null(options[["format"]])) c(options, format = "json") else options
}

command <- function(name, ..., progress = interactive()) {
  given <- list(...)
  is_operand <- if (is.null(names(given))) rep(TRUE, length(given)) else !nzchar(names(given))
  expressions <- as.list(substitute(list(...)))[-1][is_operand]
  operands <- given[is_operand]
  is_fit <- vapply(operands, inherits, TRUE, "bcpc_fit")
  options <- given[!is_operand]
  if (name %in% c("compare", "findings", "predict", "profile", "sensitivity", "study", "summary")) {
    options <- as_values(options)
  }
  with_scratch(function(scratch) {
    operands[!is_fit] <- lapply(operands[!is_fit], model_of)
    operands[is_fit] <- lay_out_each(operands[is_fit], scratch, expressions[is_fit])
    result_of(scratch, name, operands, options, progress)
  })
}
