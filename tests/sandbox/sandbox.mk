# The library with which tests play a subverted inspection in the release build.

build/intruder.so: tests/sandbox/intruder.c | packages-build
	@mkdir -p $(@D)
	@$(CC) $(COMPILE) $(WARNINGS) -shared -fPIC $< -o $@

test-programs: build/intruder.so
