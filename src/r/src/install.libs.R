install_into <- function(folder, files) {
  folder <- file.path(R_PACKAGE_DIR, folder)
  dir.create(folder, recursive = TRUE, showWarnings = FALSE)
  stopifnot(all(file.copy(files, folder, overwrite = TRUE)))
  folder
}

install_into(paste0("libs", R_ARCH), Sys.glob(c(paste0("bcpc", SHLIB_EXT), "symbols.rds")))
install_into("bin", c("../tools/built/bcpc-worker", Sys.glob("../tools/built/bcpc-jit.so")))

# The stand-in for rjags goes in a library inside this package, where only use_as_rjags() looks.
private <- install_into("stand-in", character())
words <- c("CMD", "INSTALL", "--no-test-load", "--no-docs", "--no-lock", "-l", shQuote(private), "../tools/rjags")
stopifnot(system2(file.path(R.home("bin"), "R"), words) == 0)
