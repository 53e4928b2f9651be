# `make arm64-test` builds for ARM64 Linux on another processor, and runs the tests there under qemu.
ARM64_PACKAGES := gcc-aarch64-linux-gnu qemu-user mmdebstrap
ARM64_ROOT = $(abspath $(BUILD))/arm64-root
# The cross compiler has headers of an older C library, which must not mix with the root's.
ARM64_CC = aarch64-linux-gnu-gcc --sysroot=$(ARM64_ROOT) -isystem $(ARM64_ROOT)/usr/include/aarch64-linux-gnu
ARM64_GOALS ?= test

# The libraries' ARM64 packages are unpacked, not installed: several cannot stand beside the system's own.
$(BUILD)/arm64-root/unpacked:
	rm -rf $(@D) && mkdir -p $(@D)
	mmdebstrap --quiet --mode=chrootless --variant=extract --architectures=arm64 \
		--include='$(LIBRARY_PACKAGES)' '' $(@D) $(wildcard /etc/apt/sources.list /etc/apt/sources.list.d/*.sources)
	find $(@D) -lname '/*' -exec sh -c 'ln -sfn "$$0$$(readlink "$$1")" "$$1"' $(ARM64_ROOT) {} \;
	touch $@

# make runs a recursive line even in a dry run, when there may be no emulator yet.
.PHONY: arm64-test
arm64-test: $(BUILD)/arm64-root/unpacked
	+$(if $(DRY_RUN),:) FIT_TIME=1d tests/arm64/emulate.sh $(ARM64_ROOT) $(MAKE) BUILD=$(BUILD)/arm64 $(ARM64_GOALS) \
		CC='$(ARM64_CC)' AR=aarch64-linux-gnu-ar OBJCOPY=aarch64-linux-gnu-objcopy LLVM_CONFIG=$(ARM64_ROOT)/usr/bin/llvm-config
