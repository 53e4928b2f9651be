install_into <- function(folder, files) {
  folder <- file.path(R_PACKAGE_DIR, folder)
  dir.create(folder, recursive = TRUE, showWarnings = FALSE)
  stopifnot(all(file.copy(files, folder, overwrite = TRUE)))
  folder
}

# Returns the folder that holds the worker and, if LLVM was found, the JIT.
compile_library <- function() {
  core <- tempfile("core")
  utils::untar("../tools/core.tar", exdir = core)
  make <- function(...) system2("make", c("--silent", "-C", shQuote(core), ...), env = "MAKEFLAGS=")
  message("compiling the library, which takes about a minute")
  if (make("--jobs 2 BUILD=build CFLAGS=-O2 worker") != 0) {
    make("packages")
    stop("bcpc could not be compiled. The line above names the packages that it needs on Debian or Ubuntu")
  }
  file.path(core, "build")
}

# It goes in a library inside this package, where only use_as_rjags() looks.
install_stand_in <- function() {
  file.copy("../tools/rjags", tempdir(), recursive = TRUE)
  folders <- shQuote(c(install_into("stand-in", character()), file.path(tempdir(), "rjags")))
  stopifnot(system2(file.path(R.home("bin"), "R"), c("CMD INSTALL --no-test-load --no-docs -l", folders)) == 0)
}

built <- if (nzchar(Sys.getenv("BCPC_BUILT"))) Sys.getenv("BCPC_BUILT") else compile_library()
install_into(paste0("libs", R_ARCH), Sys.glob(c(paste0("bcpc", SHLIB_EXT), "symbols.rds")))
install_into("bin", c(file.path(built, "bcpc-worker"), Filter(file.exists, file.path(built, "bcpc-jit.so"))))
install_stand_in()
