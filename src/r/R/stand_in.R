stand_in <- "rjags"

# A new R finds the stand-in by R_LIBS. But its own .Renviron or .Rprofile may replace that, so a profile puts it back.
write_profile <- function(file, libraries) {
  own <- Sys.getenv("R_PROFILE_USER")
  script <- bquote(local({
    own <- Filter(file.exists, .(if (nzchar(own)) own else c(".Rprofile", "~/.Rprofile")))
    if (length(own) > 0) source(own[1])
    .libPaths(c(.(libraries), .libPaths(), .(.libPaths())))
  }))
  writeLines(deparse(script), file)
}

# Some clients run the jags program, which must not quietly be the real one.
write_refusal <- function(file) {
  dir.create(dirname(file), showWarnings = FALSE)
  said <- "After bcpc::use_as_rjags() the jags program cannot be run. Choose a method that goes through rjags."
  writeLines(c("#!/bin/sh", paste("echo", shQuote(said), ">&2"), "exit 1"), file)
  Sys.chmod(file, "0700")
}

use_as_rjags <- function() {
  if (isNamespaceLoaded(stand_in)) {
    if (exists("runs_on_bcpc", asNamespace(stand_in), inherits = FALSE)) return(invisible())
    fail("the real rjags is loaded already. Restart R, and call use_as_rjags() before anything that loads it")
  }
  installed <- system.file("stand-in", package = "bcpc", mustWork = TRUE)
  # install.packages() writes to the first library, so that is never the one inside this package.
  home <- file.path(tempdir(check = TRUE), "bcpc-as-rjags")
  dir.create(home, showWarnings = FALSE)
  file.copy(file.path(installed, stand_in), home, recursive = TRUE, copy.mode = FALSE)
  paths <- .libPaths()
  place <- min(which(dir.exists(file.path(paths, stand_in))), length(paths) + 1)
  .libPaths(c(append(paths, c(home, installed), place - 1), dirname(system.file(package = "bcpc"))))
  write_profile(file.path(home, "profile.R"), c(home, installed))
  write_refusal(file.path(home, "bin", "jags"))
  Sys.setenv(
    R_LIBS = paste(.libPaths(), collapse = ":"),
    R_PROFILE_USER = file.path(home, "profile.R"),
    PATH = paste(file.path(home, "bin"), Sys.getenv("PATH"), sep = ":")
  )
  loadNamespace(stand_in, lib.loc = .libPaths())
  invisible()
}
