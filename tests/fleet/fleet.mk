# Tests against real SeaweedFS, Litestream and nginx, all on loopback.

FLEET_TOOLS := .cache/fleet
# This Litestream is older than deploy/fleet/catalog.sh wants, but the newest that could be installed.
FLEET_PACKAGES := seaweedfs=4.18 litestream=0.5.10
FLEET_READY := $(FLEET_TOOLS)/ready-$(subst =,-,$(subst $() ,-,$(FLEET_PACKAGES)))

.PHONY: test-fleet

$(FLEET_READY):
	@command -v micromamba >/dev/null || { echo "make test-fleet needs micromamba, to install \
	$(FLEET_PACKAGES) from conda-forge. Install it, and put it on PATH." >&2; exit 1; }
	micromamba create --quiet --yes --prefix $(abspath $(FLEET_TOOLS)) \
		--override-channels --channel conda-forge $(FLEET_PACKAGES)
	@touch $@

test-fleet: build/wheelyard build/asan/wheelyard $(FLEET_READY) $(VENV)/ready | packages-fleet
	$(PYTEST) tests/fleet
