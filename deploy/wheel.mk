# The wheel of wheelyard itself. It must be built on Debian 12.

# As shared libraries, these would need a later glibc or libstdc++ than RHEL 9 has.
WHEEL_STATIC := libarchive.a libxml2.a libicuuc.a libicudata.a libstdc++.a

.PHONY: wheel test-wheel

build/wheel/wheelyard: $(call objects,release,$(SOURCES) deploy/wheel/old_glibc.c) | packages-wheel
	@mkdir -p $(@D)
	@echo "link $@"
	@$(CC) -s -pie -Wl,-z,relro,-z,now $^ $(addprefix -l:,$(WHEEL_STATIC)) \
		$(filter-out -larchive -lxml2,$(LINK)) -lnettle -lacl -llzma -lbz2 -lm -o $@

wheel: build/wheel/wheelyard
	@deploy/wheel/build.sh $< $(WHEEL_STATIC)

# Needs root. It installs the wheel in a new Debian root, and the last commit from a git URL.
test-wheel: wheel $(VENV)/ready | packages-test-deb
	$(PYTEST) tests/wheel
