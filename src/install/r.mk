# The R package: src/r, with a copy of the C sources in tools/core.
R_PACKAGES := r-base-dev qpdf $(addprefix r-cran-,coda codetools jsonlite knitr markdown loo posterior tibble testthat lintr)
R_TARBALL = bcpc_$(shell sed -n 's/^Version: //p' src/r/DESCRIPTION).tar.gz
R_STAGE = $(BUILD)/r/bcpc
R_VIGNETTE = $(shell Rscript -e 'if (!all(c("knitr", "markdown") %in% .packages(TRUE))) cat("--no-build-vignettes")')

# The vignette needs the package installed, for which BCPC_BUILT spares a second compilation.
.PHONY: r r-check
r: worker
	rm -rf $(R_STAGE) && mkdir -p $(R_STAGE)/tools/core
	tar -c -C src/r --exclude .lintr . | tar -x -C $(R_STAGE)
	tar -c --exclude src/r Makefile grammar models runtime src tests/fuzz/fuzz.mk | tar -x -C $(R_STAGE)/tools/core
	cd $(BUILD) && BCPC_BUILT="$$PWD" R CMD build $(R_VIGNETTE) r/bcpc

# It builds the tarball from nothing, as a user would. The checks that need a network are left out.
r-check: r
	for folder in src/r tests/bench/r; do \
		Rscript -e "options(lintr.linter_file = '$(CURDIR)/src/r/.lintr'); found <- lintr::lint_dir('$$folder')" \
			-e 'print(found); quit(status = length(found) > 0)' || exit; done
	cd $(BUILD) && env -u MAKEFLAGS -u BUILD -u JIT -u WERROR _R_CHECK_CRAN_INCOMING_REMOTE_=false _R_CHECK_SYSTEM_CLOCK_=false \
		R CMD check --as-cran --no-manual $(R_TARBALL)
	! grep -E '^Status:.*(ERROR|WARNING)' $(BUILD)/bcpc.Rcheck/00check.log
