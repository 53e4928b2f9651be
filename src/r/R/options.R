# R's values as the library's options. Data and texts are attached, so they are never written to a file on the way.

new_text <- function(text) {
  structure(text, class = "bcpc_text")
}

print.bcpc_text <- function(x, ...) {
  cat(x, sep = "")
  invisible(x)
}

# What cannot be data goes as empty lists, which are a fault only if the model uses them.
as_column <- function(value) {
  is_data <- typeof(value) %in% c("double", "integer", "logical", "character") || inherits(value, "POSIXlt")
  if (is_data) value else vector("list", NROW(value))
}

spell <- function(value) {
  if (!is.numeric(value) || is.object(value) || length(value) == 0) {
    control <- c("keepNA", "keepInteger", "niceNames", "showAttributes", "hexNumeric")
    return(deparse1(value, collapse = "\n", width.cutoff = 100, control = control))
  }
  numbers <- .Call(c_spell_numbers, as.double(value))
  dims <- dim(value)
  if (length(dims) > 1) return(paste0("structure(c(", numbers, "), dim = c(", toString(dims), "))"))
  if (length(value) > 1) paste0("c(", numbers, ")") else numbers
}

# The library reads R's own notation, with its factors and dates.
notation_of <- function(data) {
  members <- vapply(if (is.data.frame(data)) lapply(data, as_column) else data, spell, "", USE.NAMES = FALSE)
  names <- encodeString(as.character(names(data)), quote = "\"")
  listed <- paste(names, members, sep = " = ", collapse = ",\n")
  if (!is.data.frame(data)) return(paste0("given <- list(", listed, ")"))
  paste0("structure(list(", listed, "), class = \"data.frame\", row.names = c(NA, ", -nrow(data), "L))")
}

# One table, one named list or one path; or an unnamed list or a vector of them.
files_of <- function(value, option) {
  files <- if (is.list(value) && !is.null(names(value))) list(value) else as.list(value)
  lapply(files, function(file) {
    if (is.character(file) && length(file) == 1 && is.null(dim(value))) return(path.expand(file))
    if (!is.list(file) || sum(nzchar(names(file))) < length(file)) {
      fail(option, " must be a data frame, a list in which every member has a name, or a file's path")
    }
    new_text(notation_of(file))
  })
}

# A shipped model's name or a path has neither a brace nor a second line.
model_of <- function(model) {
  if (!is.character(model) || length(model) == 0 || anyNA(model)) {
    fail("a model is a shipped model's name, a file's path, or text")
  }
  is_text <- length(model) > 1 || (grepl("[{\n]", model) && !file.exists(model))
  if (is_text) new_text(paste(model, collapse = "\n")) else path.expand(model)
}

word_of <- function(value) {
  if (inherits(value, "formula")) value <- value[[length(value)]]
  if (is.language(value)) return(deparse1(value, backtick = TRUE, control = "digits17"))
  if (isTRUE(value)) return(NA_character_)
  if (length(value) != 1 || is.na(value)) fail("an option's value must be a single text or number, and not NA")
  if (!is.numeric(value)) return(sub("^~/", path.expand("~/"), as.character(value)))
  short <- sprintf("%.15g", value)
  if (as.numeric(short) == value) short else sprintf("%.17g", value)
}

# A list with a word or a text for each use of the option. NA is a switch.
uses_of <- function(option, value) {
  if (is.null(value) || isFALSE(value)) return(list())
  if (option %in% c("data", "inits")) return(files_of(value, option))
  if (option == "fit") return(list(model_of(value)))
  if (is.language(value)) value <- list(value)
  words <- vapply(seq_along(value), function(k) word_of(value[[k]]), "")
  named <- nzchar(names(value)) & option %in% c("set", "expr", "family", "ceiling", "floor")
  words[named] <- paste0(names(value)[named], if (option %in% c("set", "expr")) " = " else "=", words[named])
  as.list(words)
}

# The request that makes a job. `command` is NA for one in steps.
job_request <- function(number, command, operands, options) {
  if (sum(nzchar(names(options))) < length(options)) fail("every option needs a name")
  uses <- Map(uses_of, chartr("_.", "--", as.character(names(options))), options)
  names <- c(rep(NA_character_, length(operands)), rep(as.character(names(uses)), lengths(uses)))
  values <- c(operands, unlist(unname(uses), recursive = FALSE))
  attached <- vapply(values, inherits, TRUE, "bcpc_text")
  words <- texts <- enc2utf8(vapply(values, as.character, "", USE.NAMES = FALSE))
  words[attached] <- make.unique(ifelse(is.na(names), "model", names)[attached], " ")
  list("new", as.numeric(number), as.character(command), names, words, words[attached], texts[attached])
}
