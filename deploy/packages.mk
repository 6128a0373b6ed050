# The packages, and their tests: see docs/installing.md. The Makefile includes this.

STAGE = $(abspath $(BUILD))/stage-$@
LLHTTP_NOTICE ?= /usr/share/doc/node-llhttp/copyright

.PHONY: notices deb tarball wheel test-packages

notices:
	@deploy/notices.sh "$(DUCKDB)" "$(NANOARROW)" "$(LLHTTP_NOTICE)"

deb: INSIDE = /usr
deb: PACKAGE = tarn_$(VERSION)_$(shell dpkg --print-architecture).deb
tarball: INSIDE = /opt/tarn
tarball: PACKAGE = tarn-$(VERSION)-linux-$(shell uname -m).tar.gz
deb tarball: build
	@deploy/setup.sh package
	@rm -rf "$(STAGE)"
	@umask 022 && $(MAKE) -s install DESTDIR="$(STAGE)" PREFIX=$(INSIDE)
	@umask 022 && mkdir -p "$(STAGE)$(INSIDE)/share/doc/tarn" && \
		$(MAKE) -s notices >"$(STAGE)$(INSIDE)/share/doc/tarn/copyright"
	@deploy/package.sh $@ "$(STAGE)" $(VERSION) $(BUILD)/$(PACKAGE)

wheel:
	python3 -m pip wheel --quiet --no-deps --wheel-dir $(BUILD) ./client/python

# The images are built with the network, and run without it.
test-packages:
	@deploy/setup.sh test-packages
	@$(MAKE) deb tarball wheel
	tests/e2e/packages/prepare.sh $(BUILD) $(VERSION)
	$(PYTEST) tests/e2e/packages --tarnd $(BUILD)/tarnd
