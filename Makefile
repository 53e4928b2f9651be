# Variables: BUILD (output folder), JIT=0 (no LLVM), CC, CFLAGS, LDFLAGS, WERROR=1.
BUILD ?= build
CFLAGS ?= -O2 -g
LLVM_CONFIG ?= $(firstword $(shell command -v llvm-config; ls -r /usr/bin/llvm-config-* 2>/dev/null))
JIT ?= $(if $(LLVM_CONFIG),1,0)

PACKAGES := glib-2.0 gsl jansson libRmath expat libzip
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes $(if $(WERROR),-Werror)
INCLUDES = -Isrc -I. -I$(BUILD)
# Both engines must round alike, so the compiler may not fuse a multiply with an add.
COMPILE_FLAGS = -std=gnu11 -ffp-contract=off -fno-math-errno -pthread $(WARNINGS) $(INCLUDES) \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES)))
LIBS = $(shell pkg-config --libs $(PACKAGES)) -lcsv -lreadstat -lamd -lldl -ldl -lm -pthread
OBJCOPY ?= objcopy
# The number goes up with any change to bcpc.h that a compiled client would notice.
SONAME := libbcpc.so.0

PARSERS := $(patsubst %.y,$(BUILD)/%.tab.c,$(wildcard grammar/*.y))
LEXERS := $(patsubst %.l,$(BUILD)/%.lex.c,$(wildcard grammar/*.l))
# These are compiled once for each vector width; the program picks one when it starts.
LANE_SOURCES := $(wildcard runtime/exec/lanes_*.c)
LANE_WIDTHS := 2 $(if $(filter x86_64-%,$(shell $(CC) -dumpmachine 2>/dev/null)),4 8)
LANE_FLAGS_4 := -mavx2 -mfma
LANE_FLAGS_8 := -mavx512f -mavx512dq
JIT_SOURCES := $(wildcard src/jit/*.c)
CLI_SOURCES := $(wildcard src/cli/*.c)
WORKER_SOURCES := $(wildcard src/worker/*.c)
SOURCES := $(filter-out $(LANE_SOURCES) $(JIT_SOURCES) $(CLI_SOURCES) $(WORKER_SOURCES) src/r/% src/web/%, \
	$(sort $(shell find src runtime -name '*.c')))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(PARSERS:.c=.o) $(LEXERS:.c=.o) \
	$(foreach width,$(LANE_WIDTHS),$(LANE_SOURCES:%.c=$(BUILD)/%.$(width).o))
TEST_SOURCES := $(wildcard tests/support/*.c tests/unit/*.c tests/statistical/*.c)
PLUGIN := $(if $(filter 1,$(JIT)),$(if $(JIT_SOURCES),$(BUILD)/bcpc-jit.so))

.PHONY: all test clean
.SECONDARY:
all: $(BUILD)/bcpc $(BUILD)/libbcpc.so $(PLUGIN)

# The library as one object, in which only what bcpc.h declares is left to link against.
$(BUILD)/libbcpc.o: $(OBJECTS)
	@$(CC) -r -nostdlib $^ -o $@
	$(OBJCOPY) --localize-hidden $@

# The command line sees no other header of ours. It holds the library, so that it starts sooner and can be copied.
$(BUILD)/src/cli/%.o: INCLUDES = -Isrc/api
$(BUILD)/bcpc: $(CLI_SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/libbcpc.o
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

# The R package's other process.
.PHONY: worker
worker: $(BUILD)/bcpc-worker $(PLUGIN)
$(BUILD)/src/worker/%.o: INCLUDES = -Isrc/api -Isrc
$(BUILD)/bcpc-worker: $(WORKER_SOURCES:%.c=$(BUILD)/%.o) $(addprefix $(BUILD)/src/cli/,interrupt.o exhaustion.o) $(BUILD)/libbcpc.o
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

$(BUILD)/$(SONAME): $(BUILD)/libbcpc.o
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME) $^ $(LIBS) -o $@
$(BUILD)/libbcpc.so: $(BUILD)/$(SONAME)
	ln -sf $(SONAME) $@

SHIPPED := $(sort $(wildcard models/*.bcp)) $(sort $(wildcard models/*/*.bcp models/*/*.csv))
$(BUILD)/shipped_files.h: src/api/embed.sh $(SHIPPED) $(sort $(dir $(SHIPPED)))
	@mkdir -p $(@D)
	@$< $(SHIPPED) >$@.part && mv $@.part $@
$(BUILD)/src/api/shipped.o lint: $(BUILD)/shipped_files.h

# For the tests, which see every symbol.
$(BUILD)/libbcpc.a: $(OBJECTS)
	@rm -f $@
	@$(AR) qcs $@ $^

# An LLVM outside /usr/lib, such as conda's, is one that the loader must be told of.
LLVM_RPATH = $(patsubst %,-Xlinker -rpath=%,$(filter-out /usr/lib%,$(shell $(LLVM_CONFIG) --libdir)))
$(BUILD)/bcpc-jit.so: $(JIT_SOURCES:%.c=$(BUILD)/%.o)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared $^ $(shell $(LLVM_CONFIG) --ldflags --libs) $(LLVM_RPATH) -o $@
$(BUILD)/src/jit/%.o: COMPILE_FLAGS += -fPIC -isystem $(shell $(LLVM_CONFIG) --includedir)

# The same objects go into the program and the shared library. Hidden symbols are called directly.
$(OBJECTS): COMPILE_FLAGS += -fPIC -fvisibility=hidden
$(OBJECTS): Makefile

$(BUILD)/%.o: %.c | $(PARSERS) $(LEXERS)
	@mkdir -p $(@D)
	$(CC) $(COMPILE_FLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

define lane_rule
$$(BUILD)/%.$(1).o: %.c
	@mkdir -p $$(@D)
	$$(CC) $$(COMPILE_FLAGS) $$(CFLAGS) -DWIDTH=$(1) $$(LANE_FLAGS_$(1)) -MMD -MP -c $$< -o $$@
endef
$(foreach width,$(LANE_WIDTHS),$(eval $(call lane_rule,$(width))))

$(BUILD)/grammar/%.tab.c: grammar/%.y
	@mkdir -p $(@D)
	bison -Wall -Werror --defines=$(@:.c=.h) -o $@ $<

$(BUILD)/grammar/%.lex.c: grammar/%.l
	@mkdir -p $(@D)
	flex --header-file=$(@:.c=.h) -o $@ $<

$(BUILD)/grammar/%.o: $(BUILD)/grammar/%.c | $(PARSERS) $(LEXERS)
	$(CC) $(COMPILE_FLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/bcpc-tests: $(TEST_SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/libbcpc.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -lcriterion -o $@

test: all $(BUILD)/bcpc-tests
	$(BUILD)/bcpc-tests

# Rewrites the expected output in tests/golden, and the manual's generated tables. Review the result as a diff.
.PHONY: golden
golden: $(BUILD)/bcpc-tests
	UPDATE_GOLDEN=1 $(BUILD)/bcpc-tests --filter 'golden/*'

.PHONY: demo
demo: all
	$(BUILD)/bcpc fit smooth_polynomial --data models/data/cohort.csv --out $(BUILD)/demo --overwrite

include runtime/math/dist/list.mk
include models/studies/paper/paper.mk
include src/install/install.mk
include src/install/r.mk
include src/web/port/wasm.mk
include src/web/web.mk
include tests/fuzz/fuzz.mk
include tests/arm64/arm64.mk

# BENCH chooses parts and rows, as in BENCH='jags --only rats'; `make bench BENCH=--help` lists them.
REFERENCE ?= ../shared
.PHONY: bench
bench: all
	@python3 tests/bench $(BUILD)/bcpc $(BENCH) --reference $(REFERENCE)

.PHONY: figures
figures: all
	docs/figures/make.sh $(BUILD)/bcpc

C_FILES = $(sort $(shell find src runtime tests -name '*.[ch]'))
# The analyser does not see that g_autofree frees, so GLib's allocators are hidden from it under other names;
# the leak sanitizer covers them. It follows a function for at most TIDY_STEPS steps.
TIDY_STEPS ?= 20000
TIDY_HIDDEN := g_malloc g_malloc0 g_malloc_n g_malloc0_n g_memdup2
TIDY_FLAGS = $(foreach name,$(TIDY_HIDDEN),-D$(name)=unseen_$(name)) -Xclang -analyzer-config -Xclang max-nodes=$(TIDY_STEPS) \
	$(subst -I$(BUILD),-isystem $(BUILD),$(COMPILE_FLAGS)) -Isrc/api -DWIDTH=2 \
	$(patsubst -I%,-idirafter %,$(shell pkg-config --cflags-only-I libR)) \
	$(if $(PLUGIN),-isystem $(shell $(LLVM_CONFIG) --includedir))
.PHONY: lint
lint: $(PARSERS) $(LEXERS)
	@clang-format --dry-run --Werror $(C_FILES)
	@ls -S $(filter-out $(if $(PLUGIN),,$(JIT_SOURCES)),$(filter %.c,$(C_FILES))) | \
		xargs -P $$(nproc) -I{} clang-tidy --quiet {} -- $(TIDY_FLAGS) -fno-caret-diagnostics

LIBRARY_PACKAGES := libc6-dev libglib2.0-dev libgsl-dev r-mathlib libjansson-dev libcsv-dev libsuitesparse-dev \
	libreadstat-dev libzip-dev libexpat1-dev libcriterion-dev $(if $(filter 0,$(value JIT)),,llvm-dev)
APT_PACKAGES := gcc pkg-config bison flex $(LIBRARY_PACKAGES) $(if $(filter arm64-test,$(MAKECMDGOALS)),$(ARM64_PACKAGES)) \
	$(if $(filter deb,$(MAKECMDGOALS)),dpkg-dev) $(if $(filter fuzz,$(MAKECMDGOALS)),clang libclang-rt-dev) \
	$(if $(filter lint,$(MAKECMDGOALS)),clang-format clang-tidy r-base-core) \
	$(if $(filter r r-%,$(MAKECMDGOALS)),$(R_PACKAGES)) $(if $(filter web web-%,$(MAKECMDGOALS)),$(WEB_PACKAGES)) $(MORE_PACKAGES)
APT_GET = $(if $(filter 0,$(shell id -u)),,sudo) env DEBIAN_FRONTEND=noninteractive apt-get
DRY_RUN = $(findstring n,$(firstword -$(MAKEFLAGS)))
.PHONY: setup packages FORCE
packages:
	@echo $(APT_PACKAGES)
setup:
	@echo "The packages that bcpc needs are installed."
# Installing is done by remaking an included file, because make then starts again before any other goal,
# and so finds the new compiler and LLVM. A dry run (-n) would remake it too.
ifeq ($(filter setup,$(MAKECMDGOALS))$(MAKE_RESTARTS)$(DRY_RUN),setup)
include $(BUILD)/setup.mk
$(BUILD)/setup.mk: FORCE
	@test "$$(dpkg-query -W -f '$${db:Status-Status}\n' $(APT_PACKAGES) 2>&1 | sort -u)" = installed || \
		{ $(APT_GET) update && $(APT_GET) install -y --no-upgrade --no-install-recommends $(APT_PACKAGES); }
	@mkdir -p $(@D) && touch $@
endif

clean:
	rm -rf $(BUILD)

-include $(shell find $(foreach top,$(BUILD) $(WASM),$(addprefix $(top)/,grammar runtime src tests)) -name '*.d' 2>/dev/null)
