# The program with which parts.py reads wheels by ranges. It lies beside the program under test.

# $(call part_reader,PATH,VARIANT)
define part_reader
$(1): $$(call objects,$(2),tests/support/read_part.c $$(LIBRARY_SOURCES))
	@$$(CC) $$($(2)_FLAGS) $$^ $$(LINK) -o $$@
endef
$(eval $(call part_reader,build/read_part,release))
$(foreach name,asan coverage,$(eval $(call part_reader,build/$(name)/read_part,$(name))))

test-programs test-real: build/read_part
test-programs: build/asan/read_part
coverage: build/coverage/read_part
