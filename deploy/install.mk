# Installing and packaging. docs/reference/deploying.md describes the targets.

PREFIX ?= /usr/local
# Settings belong in /etc, unless the prefix is a private one.
SYSCONFDIR ?= $(if $(filter /usr /usr/local,$(PREFIX)),/etc,$(PREFIX)/etc)
UNITDIR ?= $(PREFIX)/lib/systemd/system
PROGRAM := build/wheelyard

INSTALL_FILES = DESTDIR="$(DESTDIR)" PREFIX="$(PREFIX)" SYSCONFDIR="$(SYSCONFDIR)" \
	UNITDIR="$(UNITDIR)" VERSION=$(VERSION) deploy/install-files.sh

.PHONY: install uninstall deb test-deb

install: $(PROGRAM)
	@$(INSTALL_FILES) install $(PROGRAM)

uninstall:
	@$(INSTALL_FILES) uninstall

deb: build/wheelyard | packages-deb
	@deploy/debian/build.sh $(VERSION)

# Needs root, and builds and tests the last commit in a new Debian root.
test-deb: deb $(VENV)/ready | packages-test-deb
	$(PYTEST) tests/deb
