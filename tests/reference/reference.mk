.PHONY: reference

reference: build/wheelyard $(VENV)/ready
	$(VENV)/bin/python -m tests.reference.write_tables $<
