# The library as WebAssembly, with one thread and no JIT: bcpc.js for the page, and the command line for Node.js.
WASM := $(BUILD)/wasm
EMCC := NODE_PATH=/usr/share/nodejs emcc
THIRD := $(WASM)/third

# Only the sources that bcpc needs; the linker names any that is missing.
in = $(patsubst %,$(THIRD)/$(1)%.o,$(2))
THIRD_OBJECTS := \
	$(call in,glib/glib/g,arcbox array atomic base64 bitlock bytes charset checksum convert date datetime dir environ error \
		fileutils gettext hash lib-init list main mappedfile markup mem messages pattern printf qsort quark queue rand rcbox refcount \
		regex shell slice slist stdio strfuncs string stringchunk strvbuilder testutils thread thread-posix timer timezone \
		translit unidecomp uniprop utf8 utils variant variant-core variant-serialiser varianttype varianttypeinfo) \
	$(call in,glib/glib/,libcharset/localcharset) \
	$(call in,pcre/src/pcre2_,auto_possess chartables compile config context error extuni find_bracket jit_compile match \
		match_data newline ord2utf pattern_info script_run string_utils study tables ucd valid_utf xclass) \
	$(call in,gsl/,blas/blas block/init err/error err/stream fft/fft linalg/householder linalg/symmtd sort/sortvec \
		sort/subsetind eigen/symm eigen/symmv vector/copy vector/init vector/subvector vector/view vector/oper) \
	$(call in,gsl/cblas/,daxpy dcopy ddot dgemv dger dnrm2 dscal dsymv dsyr2 xerbla) \
	$(call in,gsl/cdf/,chisq chisqinv fdist gamma gammainv gaussinv) \
	$(call in,gsl/matrix/,init rowcol submatrix view) \
	$(call in,gsl/randist/,binomial_tpe gamma gausszig poisson) \
	$(call in,gsl/specfunc/,beta elementary erfc exp expint gamma gamma_inc log psi trig zeta) \
	$(call in,gsl/statistics/,covariance mean median minmax quantiles select variance) \
	$(call in,gsl/sys/,coerce fdiv infnan pow_int) \
	$(call in,r/src/nmath/,bd0 chebyshev cospi d1mach dgamma dnorm dpois fmax2 fmin2 gamma i1mach imin2 lbeta lgamma \
		lgammacor mlutils pbeta pgamma pnorm polygamma qgamma qnorm stirlerr toms708) \
	$(call in,jansson/src/,dump error hashtable hashtable_seed load memory pack_unpack strbuffer strconv utf value) \
	$(call in,sparse/AMD/Source/amd_,1 2 aat order post_tree postorder preprocess valid) \
	$(call in,sparse/,LDL/Source/ldl SuiteSparse_config/SuiteSparse_config) \
	$(call in,csv/,libcsv)

$(THIRD)/glib/%.o: THIRD_FLAGS = -Oz -DGLIB_COMPILATION -DG_LOG_DOMAIN='"GLib"' -DPCRE2_STATIC -include config.h \
	$(addprefix -I$(THIRD)/,glib glib/glib pcre/src)
$(THIRD)/pcre/%.o: THIRD_FLAGS = -Oz -DHAVE_CONFIG_H -DPCRE2_CODE_UNIT_WIDTH=8 -DSUPPORT_UNICODE -DHAVE_MEMMOVE
$(THIRD)/gsl/%.o: THIRD_FLAGS = -I$(THIRD)/gsl
$(THIRD)/r/%.o: THIRD_FLAGS = -DMATHLIB_STANDALONE $(shell pkg-config --cflags libRmath)
$(THIRD)/jansson/%.o: THIRD_FLAGS = -DHAVE_STDINT_H -DHAVE_UNISTD_H
$(THIRD)/sparse/%.o: THIRD_FLAGS = -DNTIMER $(addprefix -I$(THIRD)/sparse/,AMD/Include LDL/Include SuiteSparse_config)
$(THIRD)/csv/%.o: THIRD_FLAGS = -std=gnu11

$(THIRD)/fetched:
	src/web/port/fetch.sh $(THIRD)
$(THIRD_OBJECTS): %.o: | $(THIRD)/fetched
	@$(EMCC) -O2 -w -I$(THIRD)/include $(THIRD_FLAGS) -c $*.c -o $@

WASM_LEFT_OUT := $(patsubst %,src/data/%.c,merged_cells number_format package_file sas_deleted workbook zipped_xml)
WASM_OBJECTS := $(patsubst %.c,$(WASM)/%.o,$(filter-out $(WASM_LEFT_OUT),$(SOURCES)) $(LANE_SOURCES) src/web/port/absent.c) \
	$(patsubst $(BUILD)/%.c,$(WASM)/%.o,$(PARSERS) $(LEXERS))
WASM_FLAGS = -std=gnu11 -O2 -msimd128 -ffp-contract=off -fno-math-errno -DWIDTH=2 $(WARNINGS) $(INCLUDES) -Isrc/api \
	-Wno-missing-field-initializers -isystem $(THIRD)/include -isystem $(shell pkg-config --variable=includedir glib-2.0)/glib-2.0 \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags libRmath)) -MMD -MP
WASM_NEEDS = $(THIRD)/fetched $(PARSERS) $(LEXERS) $(DIST_LIST) $(BUILD)/shipped_files.h

$(WASM)/grammar/%.o: $(BUILD)/grammar/%.c | $(WASM_NEEDS)
	@mkdir -p $(@D)
	$(EMCC) $(WASM_FLAGS) -c $< -o $@
$(WASM)/%.o: %.c | $(WASM_NEEDS)
	@mkdir -p $(@D)
	$(EMCC) $(WASM_FLAGS) -c $< -o $@

# GLib calls functions through pointers of other types, which WebAssembly allows only with that emulation.
WASM_LINK = $(EMCC) -O1 -msimd128 -sEMULATE_FUNCTION_POINTER_CASTS -sWASM_BIGINT -sTOTAL_STACK=16MB -sINITIAL_MEMORY=64MB \
	-sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=2GB -sDYNAMIC_EXECUTION=0 -sASSERTIONS=0 $^ -o $@
$(WASM)/bcpc.js: $(WASM)/src/web/entry.o $(WASM)/src/cli/words.o $(WASM_OBJECTS) $(THIRD_OBJECTS)
	$(WASM_LINK) -sMODULARIZE -sEXPORT_NAME=createLibrary -sENVIRONMENT=worker -sINVOKE_RUN=0 -sEXPORTED_RUNTIME_METHODS=callMain,FS
$(WASM)/node.js: $(CLI_SOURCES:%.c=$(WASM)/%.o) $(WASM_OBJECTS) $(THIRD_OBJECTS)
	$(WASM_LINK) -sENVIRONMENT=node -sEXIT_RUNTIME -sWASM_ASYNC_COMPILATION=0 -lnodefs.js --pre-js src/web/port/mount.js
	sed -i '1i #!/usr/bin/env node' $@ && chmod +x $@
