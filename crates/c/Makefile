# Builds the libraries, and installs them with the header and the pkg-config file.
PREFIX ?= /usr/local
PROFILE ?= release
CARGO_TARGET_DIR ?= ../../target

built = $(CARGO_TARGET_DIR)/$(PROFILE:dev=debug)
shared = $(if $(filter Darwin,$(shell uname)),dylib,so)

.PHONY: build install header

build:
	cargo build --lib --profile $(PROFILE) --target-dir "$(CARGO_TARGET_DIR)"

# It does not build, so that root need not have Rust.
install:
	mkdir -p "$(DESTDIR)$(PREFIX)/include" "$(DESTDIR)$(PREFIX)/lib/pkgconfig"
	install -m 644 include/tickback.h "$(DESTDIR)$(PREFIX)/include"
	install -m 644 "$(built)/libtickback_c.a" "$(built)/libtickback_c.$(shared)" "$(DESTDIR)$(PREFIX)/lib"
	install -m 644 tickback.pc "$(DESTDIR)$(PREFIX)/lib/pkgconfig"

header:
	cbindgen --quiet $(CBINDGEN_FLAGS) --output include/tickback.h
