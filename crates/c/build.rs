//! Names the shared library, or a program that is linked to it by its path would look for it only there.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux" || os == "android") {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libtickback_c.so");
    }
}
