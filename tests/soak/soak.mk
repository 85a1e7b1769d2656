# Long runs, outside CI, and coverage.

SOAK_SECONDS ?= 600

tsan_FLAGS := -O1 -g -fsanitize=thread
coverage_FLAGS := -O0 -g --coverage -fprofile-update=atomic
$(eval $(call variant,tsan,$(CC)))
$(eval $(call variant,coverage,$(CC)))
$(eval $(call program,tsan))
$(eval $(call program,coverage))

.PHONY: soak soak-load soak-threads soak-routes coverage

# One after another, since each loads the machine.
soak:
	$(MAKE) soak-threads
	$(MAKE) soak-load
	$(MAKE) soak-routes
	$(MAKE) soak-data

soak-load: build/wheelyard $(VENV)/ready
	SOAK_SECONDS=$(SOAK_SECONDS) $(PYTEST) -s tests/soak -k memory

soak-threads: build/tsan/wheelyard $(VENV)/ready
	$(PYTEST) -s tests/soak -k race

soak-routes: build/wheelyard $(VENV)/ready
	$(PYTEST) -n $(shell nproc) tests/soak -k seeds

coverage: build/coverage/wheelyard test-programs
	find build/coverage -name '*.gcda' -delete
	TESTED_PROGRAM=$< $(E2E)
	$(VENV)/bin/gcovr --filter server/ --fail-under-line 92 --txt - build/coverage
