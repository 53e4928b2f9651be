# `make fuzz` runs each of FUZZ_TARGETS for FUZZ_SECONDS. It keeps its corpus and findings in $(BUILD)/fuzz.
FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?= parser data graph
FUZZ_CFLAGS ?= -O1 -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all

.PHONY: fuzz fuzz-seeds
fuzz:
	$(MAKE) BUILD=$(BUILD)/fuzz CC=clang JIT=0 CFLAGS='$(FUZZ_CFLAGS)' $(FUZZ_TARGETS:%=run-fuzz-%)

fuzz-seeds:
	tests/fuzz/seeds.sh $(BUILD)/corpus

$(BUILD)/fuzz-%: $(BUILD)/tests/fuzz/%.o $(BUILD)/libbcpc.a
	$(CC) $(CFLAGS) $(LDFLAGS) -fsanitize=fuzzer $^ $(LIBS) -o $@

# A short text may rightly ask for a huge array, so an input that runs out of time or memory is saved and passed over.
run-fuzz-%: $(BUILD)/fuzz-% fuzz-seeds
	G_SLICE=always-malloc $< -fork=1 -ignore_timeouts=1 -ignore_ooms=1 -timeout=20 -malloc_limit_mb=500 -max_len=8192 \
		-max_total_time=$(FUZZ_SECONDS) -artifact_prefix=$(BUILD)/$*- $(BUILD)/corpus/$*
