# Tests, linters, sanitizers and fuzzing. The targets that people type install what they need, and
# then call make again, since pkg-config has more to say by then.

.PHONY: test test-full test-sanitizers test-compilers test-old-glibc test-programs check check-slow lint fuzz

test:
	@.ci/setup test
	@$(AGAIN) lint test-programs demo-guest
	@$(AGAIN) check

test-full:
	@.ci/setup test-full
	@$(AGAIN) test-old-glibc
	@$(MAKE) --no-print-directory test TIDY_NODES=225000
	@$(AGAIN) check-slow
	@$(AGAIN) test-sanitizers
	@$(AGAIN) test-compilers

test-programs: all $(UNIT_TESTS) $(FUZZ_TARGETS) $(TEST_TOOLS)

# `make check TESTS=FILE` runs one. Files with guests in them take longest, so they start first.
GUEST_TESTS := $(wildcard host-runner/tests/guest-*.bats)
LOCAL_TESTS := $(filter-out $(GUEST_TESTS),$(wildcard host-runner/tests/*.bats))
TESTS ?= $(GUEST_TESTS) $(LOCAL_TESTS) $(wildcard payloads/tests/*.bats docs/tests/*.bats) \
	$(UNIT_TESTS) $(FUZZ_TARGETS)
PROVE = env -u MAKEFLAGS BUILD=$(abspath $(BUILD)) prove --timer --failures --comments --exec .ci/tap

check: test-programs
	@$(PROVE) -j$(shell expr $(JOBS) + 1) $(TESTS)

check-slow: test-programs demo-guest
	@$(PROVE) -j$(JOBS) $(wildcard host-runner/tests/slow/*.bats)

# The lab runs with each libvirt, side by side. `make test-lab LIBVIRT=debian ONLY=REGEX` runs some tests on one.
LAB := host-runner/tests/lab
LIBVIRT ?= debian backports
.PHONY: test-lab
test-lab:
	@.ci/setup test-lab
	@$(AGAIN) all demo-guest $(BUILD)/lab/initrd
	@$(if $(ONLY),,$(PROVE) $(LAB)/deaths.bats)
	@$(AGAIN) $(LIBVIRT:%=lab-with/%)

lab-with/%:
	@bash -o pipefail -c '"$$@" | sed -u "s/^/$*: /"' - $(LAB)/run $(BUILD) $* '$(ONLY)'

$(BUILD)/lab/release: $(LAB)/fetch
	$(LAB)/fetch $(@D)

$(BUILD)/lab/initrd: $(BUILD)/lab/release $(LAB)/make-initrd $(LAB)/init $(wildcard $(LAB)/driver/*)
	$(LAB)/make-initrd $(@D)

C_FILES = $(call find_files,-name '*.[ch]')
SCRIPTS = $(shell grep -rlE '^\#!.*(sh|bats)$$|^\# shellcheck shell' .ci $(FOLDERS))
.PHONY: lint-format lint-scripts
# clang-tidy would need the lab's kernel headers to read its driver.
lint: lint-format lint-scripts $(patsubst %,tidy/%,$(filter-out $(LAB)/driver/%,$(filter %.c,$(C_FILES))))

lint-format:
	@clang-format --dry-run -Werror $(C_FILES)

lint-scripts:
	@shellcheck --external-sources --source-path=SCRIPTDIR $(SCRIPTS)

# `make tidy/FILE.c` checks one file. The analyzer's own depth, which test-full uses, costs six times as much.
TIDY_NODES ?= 10000
tidy/%.c: %.c
	@clang-tidy --quiet $< -- $(BASE_CFLAGS) $(DIR_CFLAGS) \
		-Xclang -analyzer-config -Xclang max-nodes=$(TIDY_NODES) 2>/dev/null

SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
# Reports go to files, since a test may expect the exit code that a sanitizer gives.
SANITIZER_LOGS = $(abspath $(BUILD))/address/logs
test-sanitizers:
	@rm -rf $(SANITIZER_LOGS) && mkdir -p $(SANITIZER_LOGS)
	@ASAN_OPTIONS=log_path=$(SANITIZER_LOGS)/address UBSAN_OPTIONS=log_path=$(SANITIZER_LOGS)/undefined \
		$(AGAIN) BUILD=$(BUILD)/address CFLAGS='$(SANITIZE)' AGENT_LDFLAGS= SANITIZED=1 \
		TESTS='$$(LOCAL_TESTS) $$(UNIT_TESTS) $$(FUZZ_TARGETS)' check
	@! grep -rE -A 12 'ERROR|runtime error' $(SANITIZER_LOGS)
	@TSAN_OPTIONS=suppressions=$(CURDIR)/payloads/tests/intended-races \
		$(AGAIN) BUILD=$(BUILD)/thread SOFTGPU_SANITIZE=thread TESTS=payloads/tests/payloads.bats check

# Runs the payloads under the oldest glibc that they support: conda-forge's, unless GLIBC_SYSROOT names one.
OLD_GLIBC := $(abspath $(BUILD))/glibc-2.17
OLD_SYSROOT := $(OLD_GLIBC)/env/x86_64-conda-linux-gnu/sysroot
test-old-glibc: $(if $(GLIBC_SYSROOT),,$(OLD_SYSROOT)/lib64/libc-2.17.so)
	@GLIBC_SYSROOT='$(or $(GLIBC_SYSROOT),$(OLD_SYSROOT))' $(AGAIN) TESTS=payloads/tests/portability.bats check

$(OLD_SYSROOT)/lib64/libc-2.17.so:
	@command -v micromamba >/dev/null || { echo "The glibc 2.17 test needs micromamba to fetch that glibc." \
		"Install micromamba, or set GLIBC_SYSROOT to a tree with lib64/libc-2.17.so." >&2; exit 1; }
	@micromamba create --yes --quiet --root-prefix $(OLD_GLIBC)/cache --prefix $(OLD_GLIBC)/env \
		--override-channels --channel conda-forge sysroot_linux-64=2.17

# The oldest and the newest that Debian 12 has.
test-compilers:
	@for cc in clang-13 clang-19; do \
		echo "Building with $$cc" && $(AGAIN) BUILD=$(BUILD)/$$cc CC=$$cc CLANG=$$cc test-programs || exit; \
	done

# Each target runs for FUZZ_SECONDS; what it finds is left in its folder under $(BUILD)/fuzz/found.
FUZZ_SECONDS ?= 600
fuzz:
	@.ci/setup test-full
	@$(AGAIN) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link' \
		FUZZ_DRIVER= FUZZ_LDFLAGS=-fsanitize=fuzzer $(FUZZ_TARGETS:$(OBJ)/%=run/%)

run/%: $(OBJ)/%
	@mkdir -p $(BUILD)/found/$(*F)
	@cp $(wildcard $(*D)/samples/$(*F:fuzz-%=%)*) $(BUILD)/found/$(*F)
	@$< -max_total_time=$(FUZZ_SECONDS) -timeout=30 -artifact_prefix=$(BUILD)/found/$(*F)/ \
		$(BUILD)/found/$(*F) >$(BUILD)/found/$(*F).log 2>&1 || { tail -n 40 $(BUILD)/found/$(*F).log; false; }
	@echo "$(*F): $$(tail -n 1 $(BUILD)/found/$(*F).log)"

.PHONY: bench test-gpu
bench:
	@.ci/setup test-full
	@$(AGAIN) all demo-guest $(BENCH_TOOLS)
	@code=0; for bench in payloads/bench/*.sh host-runner/bench/*.sh; do \
		$$bench $(BUILD) || code=1; \
	done; exit $$code

test-gpu: all
	host-runner/tests/on-gpu $(BUILD)
	host-runner/tests/on-gpu-traced $(BUILD)
	host-runner/tests/on-gpu-recorded $(BUILD)
