# The R package: src/r, with a copy of the C sources in an archive, since R CMD build drops any folder named "check".
R_PACKAGES := r-base-dev qpdf $(addprefix r-cran-,coda codetools jsonlite knitr markdown loo posterior tibble testthat lintr)
R_TARBALL = bcpc_$(shell sed -n 's/^Version: //p' src/r/DESCRIPTION).tar.gz
R_STAGE = $(BUILD)/r/bcpc
R_VIGNETTE = $(shell Rscript -e 'if (!all(c("knitr", "markdown") %in% .packages(TRUE))) cat("--no-build-vignettes")')

# The vignette needs the package installed, for which BCPC_BUILT spares a second compilation.
.PHONY: r r-check
r: worker
	rm -rf $(R_STAGE) && mkdir -p $(R_STAGE)
	tar -c -C src/r --exclude .lintr . | tar -x -C $(R_STAGE)
	install -D -m 644 src/worker/wire.h $(R_STAGE)/src/worker/wire.h
	tar -cf $(R_STAGE)/tools/core.tar --owner 0 --group 0 --exclude src/r Makefile grammar models runtime src $(filter tests/%,$(MAKEFILE_LIST))
	cd $(BUILD) && BCPC_BUILT="$$PWD" R CMD build $(R_VIGNETTE) r/bcpc

# It builds the tarball from nothing, as a user would. The checks that need a network are left out.
r-check: r
	for folder in src/r tests/bench/r; do \
		Rscript -e "options(lintr.linter_file = '$(CURDIR)/src/r/.lintr'); found <- lintr::lint_dir('$$folder')" \
			-e 'print(found); quit(status = length(found) > 0)' || exit; done
	mkdir -p $(BUILD)/r/src/contrib && touch $(BUILD)/r/src/contrib/PACKAGES
	echo 'options(repos = c(CRAN = "file://$(abspath $(BUILD))/r"))' >$(BUILD)/r/offline.R
	cd $(BUILD) && env -u MAKEFLAGS -u BUILD -u JIT -u WERROR R_PROFILE_USER="$$PWD/r/offline.R" \
		_R_CHECK_CRAN_INCOMING_REMOTE_=false _R_CHECK_SYSTEM_CLOCK_=false \
		R CMD check --as-cran --no-manual $(R_TARBALL)
	! grep -E '^Status:.*(ERROR|WARNING)' $(BUILD)/bcpc.Rcheck/00check.log
