# Builds the NuGet package and the Unity package, with the native libraries inside.
PROFILE ?= release
# With 0, rooms are left out.
WEBRTC ?= 1
# The systems whose libraries go in. Windows needs MinGW, and Rust's target x86_64-pc-windows-gnu.
SYSTEMS ?= linux windows
CARGO_TARGET_DIR ?= $(abspath ../target)
OUT ?= $(CARGO_TARGET_DIR)/dotnet

natives = $(abspath $(OUT))/natives
unity = $(OUT)/com.tickback.engine
library = $(MAKE) -C ../crates/c build PROFILE=$(PROFILE) WEBRTC=$(WEBRTC) CARGO_TARGET_DIR="$(CARGO_TARGET_DIR)"

.PHONY: packages linux windows pack declarations

packages: $(SYSTEMS)
	$(MAKE) pack

linux:
	$(library)
	install -D "$(CARGO_TARGET_DIR)/$(PROFILE:dev=debug)/libtickback_c.so" "$(natives)/runtimes/linux-x64/native/libtickback_c.so"

windows:
	$(library) TARGET=x86_64-pc-windows-gnu
	install -D "$(CARGO_TARGET_DIR)/x86_64-pc-windows-gnu/$(PROFILE:dev=debug)/tickback_c.dll" "$(natives)/runtimes/win-x64/native/tickback_c.dll"

# Packs the libraries that have been built.
pack:
	../crates/c/notices.sh $(if $(filter 0,$(WEBRTC)),,--features webrtc) >"$(natives)/THIRD-PARTY.txt"
	dotnet pack Tickback --verbosity quiet --artifacts-path "$(OUT)/build" --output "$(OUT)" -p:Natives="$(natives)"
	rm -rf "$(unity)"
	cp -r unity "$(unity)"
	mkdir -p "$(unity)/Plugins/x86_64"
	cp Tickback/*.cs "$(unity)/Runtime"
	cp "$(natives)"/runtimes/*/native/* "$(unity)/Plugins/x86_64"
	cp ../LICENSE-* "$(natives)/THIRD-PARTY.txt" "$(unity)"

declarations:
	dotnet build Generate --verbosity quiet --artifacts-path "$(OUT)/build" >&2
	dotnet "$(OUT)/build/bin/Generate/debug/Generate.dll" <../crates/c/include/tickback.h >Tickback/Native.g.cs
