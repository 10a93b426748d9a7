# Builds the addon as a zip, to be unpacked into a Godot project.
PROFILE ?= release
# With 0, rooms are left out.
WEBRTC ?= 1
# The systems whose libraries go in. Windows needs MinGW, and Rust's target x86_64-pc-windows-gnu.
SYSTEMS ?= linux windows
CARGO_TARGET_DIR ?= target
ZIP ?= $(CARGO_TARGET_DIR)/tickback-godot.zip

stage = $(basename $(ZIP)).parts
addon = $(stage)/addons/tickback
features = $(if $(filter 0,$(WEBRTC)),--no-default-features)
build = cargo build --locked --profile $(PROFILE) --target-dir "$(CARGO_TARGET_DIR)" $(features)

.PHONY: zip linux windows pack

zip: $(SYSTEMS)
	$(MAKE) pack

linux:
	$(build)
	install -D "$(CARGO_TARGET_DIR)/$(PROFILE:dev=debug)/libtickback_godot.so" "$(addon)/bin/libtickback_godot.so"

windows:
	$(build) --target x86_64-pc-windows-gnu
	install -D "$(CARGO_TARGET_DIR)/x86_64-pc-windows-gnu/$(PROFILE:dev=debug)/tickback_godot.dll" "$(addon)/bin/tickback_godot.dll"

# Zips the libraries that have been built since the last time.
pack:
	cp ../../addons/tickback/*.gd ../../addons/tickback/*.gdextension ../../LICENSE-* "$(addon)"
	../c/notices.sh --manifest-path "$(CURDIR)/Cargo.toml" $(features) >"$(addon)/THIRD-PARTY"
	rm -f "$(ZIP)"
	cd "$(stage)" && zip -qr "$(abspath $(ZIP))" addons
	rm -rf "$(stage)"
	@echo "$(abspath $(ZIP))"
