# The program with which large.py fills a catalog. It lies beside the program under test.

# $(call filler,PATH,VARIANT)
define filler
$(1): $$(call objects,$(2),tests/support/fill.c $$(LIBRARY_SOURCES))
	@$$(CC) $$($(2)_FLAGS) $$^ $$(LINK) -o $$@
endef
$(eval $(call filler,build/fill,release))
$(foreach name,asan coverage,$(eval $(call filler,build/$(name)/fill,$(name))))

test-programs: build/fill build/asan/fill
coverage: build/coverage/fill
