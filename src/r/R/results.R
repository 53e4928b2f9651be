summary.bcpc_fit <- function(object, ...) {
  consult("summary", object, as_values(list(...)))
}

findings <- function(fit, ..., sentences = FALSE) {
  consult("findings", fit, if (sentences) list(...) else as_values(list(...)))
}

predict.bcpc_fit <- function(object, newdata, ...) {
  if (missing(newdata)) fail("predict() needs newdata, with the rows to predict")
  consult("predict", object, as_values(list(data = newdata, ...)))
}

compare <- function(..., by = NULL, refits = NULL, threads = NULL) {
  fits <- list(...)
  expressions <- as.list(substitute(list(...)))[-1]
  options <- as_values(list(by = by, refits = refits, threads = threads))
  with_scratch(function(scratch) result_of(scratch, "compare", lay_out_each(fits, scratch, expressions), options))
}

report <- function(fit, file = "report.html", ...) {
  typed <- substitute(fit)
  is_one <- inherits(fit, "bcpc_fit")
  fits <- if (is_one) list(fit) else fit
  is_listed <- !is_one && is.call(typed) && identical(typed[[1]], quote(list))
  expressions <- if (is_listed) as.list(typed)[-1] else rep(list(typed), length(fits))
  with_scratch(function(scratch) {
    result_of(scratch, "report", lay_out_each(fits, scratch, expressions), list(out = file, ...))
  })
  invisible(file)
}

# By iteration, chain and variable.
draws_of <- function(fit, ...) {
  with_scratch(function(scratch) {
    file <- file.path(scratch, "draws.rds")
    result_of(scratch, "export", list(lay_out(fit, scratch)), list(rds = file, ...))
    readRDS(file)
  })
}

as_draws.bcpc_fit <- function(x, ...) { # nolint: object_name_linter. It is a method of posterior's generic.
  posterior::as_draws_array(structure(draws_of(x, ...), mcpar = NULL))
}

as.mcmc.list.bcpc_fit <- function(x, ...) {
  draws <- draws_of(x, ...)
  numbering <- attr(draws, "mcpar")
  coda::mcmc.list(lapply(seq_len(dim(draws)[2]), function(chain) {
    coda::mcmc(array(draws[, chain, ], dim(draws)[-2], dimnames(draws)[-2]), numbering[1], thin = numbering[3])
  }))
}

loo.bcpc_fit <- function(x, by = NULL, ...) { # nolint: object_name_linter. It is a method of loo's generic.
  with_scratch(function(scratch) {
    file <- file.path(scratch, "log-lik.csv")
    options <- list(by = if (!isFALSE(by)) by, by_subject = is.null(by), refits = 0, log_lik = file)
    reply <- perform(scratch, "compare", list(lay_out(x, scratch)), options)
    # Its notes are on its own estimates, which loo makes anew.
    if (reply[[2]] == 0) reply[[4]] <- gsub("note: [^\n]*(--refits|waic|log_pobf)[^\n]*\n", "", reply[[4]])
    settle(reply)
    pass_on_interrupt(reply)
    table <- utils::read.csv(file, check.names = FALSE, colClasses = "numeric")
    cases <- as.matrix(table[seq_len(ncol(table) - 3)])
    peaks <- apply(cases, 2, max)
    efficiency <- loo::relative_eff(exp(sweep(cases, 2, peaks)), chain_id = table[[".chain"]])
    result <- loo::loo(cases, r_eff = ifelse(is.finite(efficiency), efficiency, 1), ...)
    rownames(result$pointwise) <- colnames(cases)
    # loo_compare() pairs cases by their places, and warns if this differs.
    structure(result, yhash = paste(colnames(cases), collapse = " "))
  })
}
