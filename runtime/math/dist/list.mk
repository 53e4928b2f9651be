# The table of distributions has a row for each source in the folders below this one, in the order of their names.
DIST_FOLDERS := $(wildcard runtime/math/dist/*/.)
DIST_NAMES := $(sort $(basename $(notdir $(wildcard $(DIST_FOLDERS:=/*.c)))))
DIST_LIST := $(BUILD)/runtime/math/dist/list.h
DIST_LIST_TEXT = echo $(DIST_NAMES) | \
	awk '{ printf "\043define DISTRIBUTIONS(X)"; for (k = 1; k <= NF; k++) printf " X(%s, %s)", $$k, toupper($$k); print "" }'

# Nearly every object reads it, so it is written only when it changes.
$(DIST_LIST): $(DIST_FOLDERS)
	@mkdir -p $(@D)
	@$(DIST_LIST_TEXT) | cmp -s - $@ || $(DIST_LIST_TEXT) > $@

lint $(OBJECTS) $(patsubst %.c,$(BUILD)/%.o,$(shell find src tests -name '*.c')): | $(DIST_LIST)
