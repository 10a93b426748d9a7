# Builds the libraries, installs them with the headers and the files for pkg-config and CMake, or packs all that.
PREFIX ?= /usr/local
PROFILE ?= release
# With 0, rooms are left out.
WEBRTC ?= 1
# A Rust target, such as x86_64-pc-windows-gnu.
TARGET ?=
CARGO_TARGET_DIR ?= ../../target

system := $(or $(TARGET),$(shell uname))
choices = $(if $(filter 0,$(WEBRTC)),,--features webrtc) $(TARGET:%=--target %)
built = $(CARGO_TARGET_DIR)/$(TARGET)/$(PROFILE:dev=debug)
root = $(DESTDIR)$(PREFIX)
name = tickback-$(shell sed -n 's/^Version: //p' tickback.pc)-$(or $(TARGET),$(shell rustc --print host-tuple))

ifneq ($(findstring windows,$(system))$(findstring _NT,$(system)),)
kind = dll
else ifneq ($(findstring arwin,$(system)),)
kind = unix
shared = libtickback_c.dylib
versioned = libtickback_c.1.dylib
else
kind = unix
shared = libtickback_c.so
versioned = libtickback_c.so$(if $(findstring android,$(system)),,.1)
endif

.PHONY: build install install-unix install-dll archive pack header

build:
	cargo build --lib --profile $(PROFILE) --target-dir "$(CARGO_TARGET_DIR)" $(choices)

# It does not build, so that root need not have Rust.
install: install-$(kind)
	mkdir -p "$(root)/include" "$(root)/lib/pkgconfig" "$(root)/lib/cmake/tickback" "$(root)/share/doc/tickback"
	install -m 644 include/* "$(root)/include"
	install -m 644 tickback.pc "$(root)/lib/pkgconfig"
	install -m 644 cmake/*.cmake "$(root)/lib/cmake/tickback"
	install -m 644 ../../LICENSE-* "$(root)/share/doc/tickback"

install-unix:
	mkdir -p "$(root)/lib"
	rm -f "$(root)/lib/$(shared)"
	install -m 644 "$(built)/$(shared)" "$(root)/lib/$(versioned)"
	[ $(shared) = $(versioned) ] || ln -s $(versioned) "$(root)/lib/$(shared)"
	./seal.sh "$(built)/libtickback_c.a" "$(root)/lib/libtickback_c.a"

install-dll:
	mkdir -p "$(root)/bin" "$(root)/lib"
	install -m 755 "$(built)/tickback_c.dll" "$(root)/bin"
	install -m 644 "$(built)/$(if $(findstring msvc,$(system)),tickback_c.dll.lib,libtickback_c.dll.a)" "$(root)/lib"

archive: build
	$(MAKE) pack

pack:
	rm -rf "$(built)/$(name)"
	$(MAKE) install DESTDIR= PREFIX="$(built)/$(name)"
	./notices.sh $(choices) >"$(built)/$(name)/share/doc/tickback/THIRD-PARTY"
	tar -czf "$(CARGO_TARGET_DIR)/$(name).tar.gz" -C "$(built)" "$(name)"
	rm -rf "$(built)/$(name)"
	@echo "$(abspath $(CARGO_TARGET_DIR))/$(name).tar.gz"

header:
	cbindgen --quiet $(CBINDGEN_FLAGS) --output include/tickback.h
