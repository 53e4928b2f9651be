# Variables: BUILD (output folder), JIT=0 (no LLVM), CC, CFLAGS, LDFLAGS, WERROR=1.
BUILD ?= build
CFLAGS ?= -O2 -g
LLVM_CONFIG ?= $(firstword $(shell command -v llvm-config; ls -r /usr/bin/llvm-config-* 2>/dev/null))
JIT ?= $(if $(LLVM_CONFIG),1,0)

PACKAGES := glib-2.0 gsl jansson libRmath libzip expat
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes $(if $(WERROR),-Werror)
# Both engines must round alike, so the compiler may not fuse a multiply with an add.
COMPILE_FLAGS = -std=gnu11 -ffp-contract=off -fno-math-errno -pthread $(WARNINGS) -Isrc -I. -I$(BUILD) \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES)))
LIBS = $(shell pkg-config --libs $(PACKAGES)) -lcsv -lreadstat -ldl -lm -pthread

PARSERS := $(patsubst %.y,$(BUILD)/%.tab.c,$(wildcard grammar/*.y))
LEXERS := $(patsubst %.l,$(BUILD)/%.lex.c,$(wildcard grammar/*.l))
# These are compiled once for each vector width; the program picks one when it starts.
LANE_SOURCES := $(wildcard runtime/lanes/*.c)
LANE_WIDTHS := 2 $(if $(filter x86_64-%,$(shell $(CC) -dumpmachine)),4 8)
LANE_FLAGS_4 := -mavx2
LANE_FLAGS_8 := -mavx512f -mavx512dq
JIT_SOURCES := $(wildcard src/jit/*.c)
SOURCES := $(filter-out $(LANE_SOURCES) $(JIT_SOURCES) src/cli/main.c, \
	$(wildcard src/*/*.c runtime/*.c runtime/*/*.c))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(PARSERS:.c=.o) $(LEXERS:.c=.o) \
	$(foreach width,$(LANE_WIDTHS),$(LANE_SOURCES:%.c=$(BUILD)/%.$(width).o))
TEST_SOURCES := $(wildcard tests/support/*.c tests/unit/*.c tests/statistical/*.c)
PLUGIN := $(if $(filter 1,$(JIT)),$(if $(JIT_SOURCES),$(BUILD)/bcpc-jit.so))

.PHONY: all test clean
.SECONDARY:
all: $(BUILD)/bcpc $(PLUGIN) $(BUILD)/models

# The program looks for the shipped models beside itself, wherever BUILD is.
$(BUILD)/models:
	@mkdir -p $(@D)
	ln -sfnr models $@

$(BUILD)/bcpc: $(BUILD)/src/cli/main.o $(BUILD)/libbcpc.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

$(BUILD)/libbcpc.a: $(OBJECTS)
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/bcpc-jit.so: $(JIT_SOURCES:%.c=$(BUILD)/%.o)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared $^ $(shell $(LLVM_CONFIG) --ldflags --libs) -o $@
$(BUILD)/src/jit/%.o: COMPILE_FLAGS += -fPIC -isystem $(shell $(LLVM_CONFIG) --includedir)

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

.PHONY: demo
demo: all
	$(BUILD)/bcpc fit smooth_polynomial --data models/data/cohort.csv --out $(BUILD)/demo --overwrite

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
