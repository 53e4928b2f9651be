new_fit <- function(folder, is_kept, printed = NULL) {
  manifest <- jsonlite::read_json(file.path(folder, "run.json"))
  structure(
    list(
      converged = isTRUE(manifest$verdict$converged),
      verdict = if (is.null(manifest$verdict)) "It was cut short, and has no verdict.\n" else manifest$verdict$text,
      status = manifest$status,
      seed = manifest$seed,
      iterations = manifest$iterations,
      printed = printed,
      path = if (is_kept) normalizePath(folder),
      files = if (!is_kept) read_folder(folder)
    ),
    class = "bcpc_fit"
  )
}

conclude_fit <- function(reply, folder, is_kept) {
  interrupted <- !is.null(attr(reply, "interrupt"))
  if (!file.exists(file.path(folder, "run.json"))) {
    pass_on_interrupt(reply)
    reply[[2]] <- if (has_failed(reply)) reply[[2]] else 1
  }
  if (!interrupted) settle(reply)
  fit <- new_fit(folder, is_kept, if (nzchar(reply[[3]])) reply[[3]])
  if (!is_kept && !is.null(fit$printed)) fit$printed <- sub("\nSaved in fit [(]", "\nFitted (", fit$printed)
  if (interrupted || !fit$converged) {
    what <- if (interrupted) sprintf("was interrupted after %.0f iterations", fit$iterations) else "has not converged"
    text <- paste0("The fit ", what, ", so do not rely on it; resume() can take it further.\n", fit$verdict)
    warn_at_once(warningCondition(trimws(text), class = c("bcpc_unconverged", "bcpc_warning")))
  }
  fit
}

# R would else hold it back, and among ten others not show it at all.
warn_at_once <- function(condition) {
  if (getOption("warn") == 0) {
    old <- options(warn = 1)
    on.exit(options(old))
  }
  warning(condition)
}

bcpc <- function(model, data = NULL, ..., set = NULL, where = NULL, prior = NULL, seed = NULL, out = NULL,
                 progress = interactive()) {
  if (is.null(seed)) seed <- sample.int(.Machine$integer.max, 1)
  with_scratch(function(scratch) {
    folder <- if (is.null(out)) file.path(scratch, "fit") else path.expand(out)
    options <- list(data = data, set = set, where = where, prior = prior, seed = seed, out = folder, ...)
    before <- file.mtime(file.path(folder, "run.json"))
    reply <- perform(scratch, "fit", list(model_of(model)), options, progress)
    # An older run that was to be overwritten must not pass for this one.
    is_stale <- !is.na(before) && identical(before, file.mtime(file.path(folder, "run.json")))
    conclude_fit(reply, if (is_stale) scratch else folder, !is.null(out))
  })
}

resume <- function(fit, ..., progress = interactive()) {
  with_scratch(function(scratch) {
    folder <- lay_out(fit, scratch)
    conclude_fit(perform(scratch, "resume", list(folder), list(...), progress), folder, is.null(fit$files))
  })
}

open_run <- function(path) {
  path <- path.expand(path)
  printed <- with_scratch(function(scratch) result_of(scratch, "summary", list(path), list()))
  fit <- new_fit(path, TRUE)
  fit$printed <- paste0(fit$verdict, "\n", printed)
  fit
}

print.bcpc_fit <- function(x, ...) {
  cat(if (is.null(x$printed)) x$verdict else x$printed)
  if (!x$converged) cat("\nThis fit has NOT converged, so do not rely on it.\n")
  invisible(x)
}

new_model <- function(id, time, outcome, ...) {
  with_scratch(function(scratch) result_of(scratch, "new", list(), list(id = id, time = time, outcome = outcome, ...)))
}

shipped <- function(name = NULL) {
  if (is.null(name)) return(command("models", format = "json"))
  text <- command("models", name)
  if (endsWith(name, ".csv")) utils::read.csv(text = unclass(text)) else text
}
