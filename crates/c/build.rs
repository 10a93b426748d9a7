//! Names the shared library, or a program that is linked to it by its path would look for it only there.

use std::env;
use std::path::PathBuf;

/// The number is `TB_API_VERSION`. The Makefile and CMake install the library under these names.
const SONAME: &str = "libtickback_c.so.1";
const INSTALL_NAME: &str = "@rpath/libtickback_c.1.dylib";

fn main() {
    let (flag, name, built) = match env::var("CARGO_CFG_TARGET_OS").unwrap_or_default().as_str() {
        "linux" | "freebsd" => ("-soname", SONAME, "libtickback_c.so"),
        // An Android package holds only libraries whose names end in `.so`.
        "android" => ("-soname", "libtickback_c.so", "libtickback_c.so"),
        "macos" => ("-install_name", INSTALL_NAME, "libtickback_c.dylib"),
        _ => return println!("cargo::rerun-if-changed=build.rs"),
    };
    println!("cargo::rerun-if-changed=build.rs\ncargo::rustc-link-arg-cdylib=-Wl,{flag},{name}");
    // Cargo has no versioned names, and a program that is linked against its folder must find the library there.
    let (out, name) = (PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default()), name.trim_start_matches("@rpath/"));
    if let Some(folder) = out.ancestors().nth(3).filter(|_| name != built) {
        link(built, folder.join(name));
    }
}

/// It is there already after the first build.
#[cfg(unix)]
fn link(to: &str, at: PathBuf) {
    let _ = std::os::unix::fs::symlink(to, at);
}

#[cfg(not(unix))]
fn link(_: &str, _: PathBuf) {}
