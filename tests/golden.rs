//! This target gives the checksums that `.ci/targets` holds every other one to.

#[path = "../.ci/golden/src/sums.rs"]
mod sums;

#[test]
fn the_golden_checksums_are_met() {
    assert_eq!(sums::report(), include_str!("../.ci/golden/expected.txt").replace('\r', ""));
}
