# Fuzzing. `make fuzz` runs each target for ten minutes, and `make fuzz-elf` one of them.
# `make fuzz-short` runs each for a few seconds from a fixed seed.

FUZZ_SECONDS ?= 600
FUZZ_TARGETS := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZED_SOURCES := $(filter $(addsuffix /%,$(addprefix server/,base pkg compat inspect formats render http)),$(SOURCES))
# A target replaces the same function of libmicrohttpd.
FUZZED_SOURCES := $(filter-out server/http/cookies.c,$(FUZZED_SOURCES))

fuzz_FLAGS := $(asan_FLAGS) -fsanitize=fuzzer-no-link
$(eval $(call variant,fuzz,clang))

.PHONY: fuzz fuzz-short

$(call objects,fuzz,$(FUZZED_SOURCES) $(wildcard tests/fuzz/*.c)): | packages-test

build/fuzz/bin/%: build/fuzz/tests/fuzz/fuzz_%.o $(call objects,fuzz,$(FUZZED_SOURCES))
	@mkdir -p $(@D)
	@clang $(asan_FLAGS) -fsanitize=fuzzer $^ $(LINK) -o $@

build/fuzz/seeds/ready: tests/fuzz/seeds.py tests/support/binaries.py $(VENV)/ready
	@$(VENV)/bin/python -m tests.fuzz.seeds $(@D)
	@touch $@

# $(call run_fuzzer,TARGET,CORPUS,OPTIONS) shows the last line of its log, or on failure its end.
run_fuzzer = mkdir -p $(2) && if TZ=UTC0 build/fuzz/bin/$(1) -timeout=60 $(3) \
	-artifact_prefix=build/fuzz/$(1)- $(2) build/fuzz/seeds/$(1) 2>$(2).log; \
	then echo "fuzz $(1): $$(tail -n 1 $(2).log)"; else tail -n 60 $(2).log; exit 1; fi

fuzz: $(FUZZ_TARGETS:%=fuzz-%)
fuzz-short: $(FUZZ_TARGETS:%=fuzz-short-%)

$(FUZZ_TARGETS:%=fuzz-%): fuzz-%: build/fuzz/bin/% build/fuzz/seeds/ready
	@$(call run_fuzzer,$*,build/fuzz/corpus/$*,-max_total_time=$(FUZZ_SECONDS))

$(FUZZ_TARGETS:%=fuzz-short-%): fuzz-short-%: build/fuzz/bin/% build/fuzz/seeds/ready
	@rm -rf build/fuzz/short/$*
	@$(call run_fuzzer,$*,build/fuzz/short/$*,-seed=1 -max_total_time=2)
