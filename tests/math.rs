//! Accuracy, mirror symmetry and frozen results of `tickback::math`.

use std::f64::consts::TAU;

use proptest::prelude::{Just, Strategy, any, prop_oneof, proptest};
use proptest::test_runner::{Config, RngSeed};
use tickback::math::{Angle, Circle, Fx, Ray, Rect, Rng, Vec2, fx};
use tickback::state::Checksum;

const STEP: f64 = 1.0 / (1u64 << 32) as f64;

fn real(value: Fx) -> f64 {
    value.to_bits() as f64 * STEP
}

/// Values of every magnitude, and the edges.
fn number() -> impl Strategy<Value = Fx> {
    let any_size = (any::<i64>(), 0..64u32).prop_map(|(bits, shift)| Fx::from_bits(bits >> shift));
    prop_oneof![12 => any_size, 1 => Just(Fx::ZERO), 1 => Just(Fx::MAX), 1 => Just(Fx::MIN)]
}

fn vector() -> impl Strategy<Value = Vec2> {
    (number(), number()).prop_map(|(x, y)| Vec2::new(x, y))
}

fn angle() -> impl Strategy<Value = Angle> {
    any::<u32>().prop_map(bytemuck::cast)
}

fn saturated(bits: i128) -> Fx {
    Fx::from_bits(bits.clamp(-i128::from(i64::MAX), i64::MAX.into()) as i64)
}

fn flip(v: Vec2) -> Vec2 {
    Vec2::new(-v.x, v.y)
}

proptest! {
    #![proptest_config(Config { cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn arithmetic_is_exact_then_truncated_and_saturated(a in number(), b in number(), n: i32) {
        let (x, y) = (i128::from(a.to_bits()), i128::from(b.to_bits()));
        assert_eq!(a + b, saturated(x + y));
        assert_eq!(a - b, saturated(x - y));
        assert_eq!(a * b, saturated(x * y / (1 << 32)));
        assert_eq!(a / b, saturated((x << 32).checked_div(y).unwrap_or(x.signum() << 64)));
        assert_eq!((a * n, a / n), (a * Fx::int(n), a / Fx::int(n)));
    }

    #[test]
    fn numbers_mirror(a in number(), b in number(), c in number()) {
        assert_eq!((-a) * b, -(a * b));
        assert_eq!((-a) / b, -(a / b));
        assert_eq!((-a) + (-b), -(a + b));
        assert_eq!(((-a).round(), (-a).to_int()), (-a.round(), -a.to_int()));
        assert_eq!((-a).toward(-b, c), -a.toward(b, c));
        assert_eq!((-a).lerp(-b, c), -a.lerp(b, c));
    }

    #[test]
    fn roots_round_down(a in number(), v in vector()) {
        let wide = |value: Fx| u128::from(value.to_bits().unsigned_abs());
        let brackets = |root: Fx, square| wide(root).pow(2) <= square && (root == Fx::MAX || square < (wide(root) + 1).pow(2));
        assert!(brackets(a.abs().sqrt(), wide(a) << 32));
        assert!(brackets(v.length(), wide(v.x).pow(2) + wide(v.y).pow(2)));
    }

    #[test]
    fn sine_and_cosine_are_within_a_step_and_mirror(a in angle()) {
        let radians = real(a.to_turns()) * TAU;
        assert!((real(a.sin()) - radians.sin()).abs() <= STEP);
        assert!((real(a.cos()) - radians.cos()).abs() <= STEP);
        assert_eq!(((-a).sin(), (-a).cos()), (-a.sin(), a.cos()));
        assert_eq!(Vec2::from_angle(Angle::HALF - a), flip(Vec2::from_angle(a)));
    }

    #[test]
    fn atan2_is_within_a_step_and_mirrors(v in vector(), a in angle()) {
        for v in [v, Vec2::from_angle(a)].into_iter().filter(|v| *v != Vec2::ZERO) {
            let error = real(v.angle().to_turns()) - real(v.y).atan2(real(v.x)) / TAU;
            assert!((error - error.round()).abs() <= STEP, "{v:?}");
            assert_eq!(flip(v).angle(), Angle::HALF - v.angle());
            assert_eq!(Vec2::new(v.x, -v.y).angle(), -v.angle());
        }
    }

    #[test]
    fn normalizing_is_within_two_steps_at_any_length(v in vector(), a in angle()) {
        let (unit, length) = (v.normalized(), real(v.x).hypot(real(v.y)).max(f64::MIN_POSITIVE));
        assert!((real(unit.x) - real(v.x) / length).abs() <= 2.0 * STEP);
        assert!((real(unit.y) - real(v.y) / length).abs() <= 2.0 * STEP);
        assert_eq!(flip(v).normalized(), flip(unit));
        assert_eq!(flip(v).rotated(-a), flip(v.rotated(a)));
    }

    #[test]
    fn shapes_mirror(p in vector(), q in vector(), r in number(), s in number()) {
        let (one, two) = (Rect::around(p, Vec2::new(r, s)), Rect::around(q, Vec2::new(s, r)));
        assert_eq!(one.mirrored().intersection(two.mirrored()), two.intersection(one).map(Rect::mirrored));
        assert_eq!(one.mirrored().center(), flip(one.center()));
        let (disc, image) = (Circle::new(p, r), Circle::new(flip(p), r));
        assert_eq!(image.overlaps(Circle::new(flip(q), s)), Circle::new(q, s).overlaps(disc));
        assert_eq!(image.overlaps_rect(two.mirrored()), disc.overlaps_rect(two));
    }

    #[test]
    fn hits_mirror_at_any_size(p in vector(), q in vector(), c in vector(), r in number(), s in number()) {
        let (ray, image, rect) = (Ray::new(p, q), Ray::new(flip(p), flip(q)), Rect::around(c, Vec2::new(r, s)));
        let hits = [ray.hit_rect(rect), ray.hit_circle(Circle::new(c, r))];
        assert_eq!([image.hit_rect(rect.mirrored()), image.hit_circle(Circle::new(flip(c), r))], hits);
        assert!(hits.iter().flatten().all(|time| (Fx::ZERO..Fx::ONE).contains(time)));
    }

    #[test]
    fn random_numbers_keep_their_bounds(seed: u64, n: u32, a in number(), b in number()) {
        let mut rng = Rng::new(seed);
        assert!(rng.below(n) < n.max(1));
        let drawn = rng.between(a, b);
        assert!(a.min(b) <= drawn && (drawn < a.max(b) || a == b));
        assert!(rng.chance(Fx::ONE) && !rng.chance(Fx::ZERO));
    }
}

#[test]
fn literals_are_the_nearest_value_and_print_as_written() {
    assert_eq!(fx!(0.1).to_bits(), 429_496_730);
    assert_eq!(fx!(-0.1), -fx!(0.1));
    assert_eq!(fx!(2_000_000_000.0000000002).to_bits(), (2_000_000_000 << 32) + 1);
    assert_eq!(format!("{:?} {:?} {:?} {:.1}", fx!(3.25), fx!(-0.1), fx!(7), fx!(2.26)), "3.25 -0.1 7 2.3");
    assert_eq!(format!("{:?}", Angle::degrees(270)), "-90°");
}

#[test]
fn edges_are_defined() {
    assert_eq!([fx!(2) / Fx::ZERO, fx!(-2) / 0, Fx::ZERO / Fx::ZERO], [Fx::MAX, Fx::MIN, Fx::ZERO]);
    assert_eq!([fx!(-4).sqrt(), fx!(-2.5).round(), fx!(-2.25).floor()], [Fx::ZERO, fx!(-3), fx!(-3)]);
    assert_eq!(Vec2::int(300_000, 400_000).length(), fx!(500_000));
    assert_eq!((Vec2::int(2, 3).dot(Vec2::int(4, 5)), Vec2::int(2, 3).cross(Vec2::int(4, 5))), (fx!(23), fx!(-2)));
    assert_eq!(Vec2::int(2, 1).rotated(Angle::QUARTER), Vec2::int(-1, 2));
    assert_eq!([Vec2::ZERO.angle(), Vec2::int(-5, 5).angle()], [Angle::ZERO, Angle::degrees(135)]);
    // Only raw bytes can hold this value.
    let lowest: Fx = bytemuck::cast(i64::MIN);
    assert_eq!([-lowest, lowest.abs(), lowest / -1, lowest * lowest], [Fx::MAX; 4]);
    let corner = Vec2::new(lowest, lowest);
    assert_eq!((corner.angle(), corner.length()), (Angle::degrees(225), Fx::MAX));
    assert_eq!(corner.normalized(), Vec2::int(-1, -1).normalized());
}

#[test]
fn touching_is_not_overlapping() {
    let (square, nudge) = (Rect::new(Vec2::int(3, 4), Vec2::int(9, 9)), Vec2::new(-Fx::EPSILON, Fx::ZERO));
    let beside = square.moved(Vec2::int(6, 0));
    assert!(!square.overlaps(beside) && square.overlaps(beside.moved(nudge)));
    let disc = Circle::new(Vec2::ZERO, fx!(5));
    assert!(!disc.overlaps_rect(square) && disc.overlaps_rect(square.moved(nudge)));
    let other = |center| Circle::new(center, fx!(5));
    assert!(!disc.overlaps(other(Vec2::int(6, 8))) && disc.overlaps(other(Vec2::int(6, 8) + nudge)));
    assert!(disc.contains(square.min) && square.contains(square.min));
    assert!(!disc.contains(square.min - nudge) && !square.contains(square.min + nudge));
    assert!(!disc.overlaps(Circle::new(Vec2::ZERO, fx!(-1))) && !disc.overlaps_rect(Rect::default()));
}

/// A point within `most` of the origin on both axes.
fn point(rng: &mut Rng, most: i32) -> Vec2 {
    let [x, y] = [(); 2].map(|()| rng.between(Fx::int(-most), Fx::int(most)));
    Vec2::new(x, y)
}

#[test]
fn a_swept_box_stops_where_it_would_first_overlap() {
    let (mut rng, mut hits) = (Rng::new(3), 0);
    for round in 0..4000 {
        // Whole numbers make edges and corners meet exactly.
        let snap = |it: Vec2| if round % 2 == 0 { it } else { Vec2::int(it.x.to_int(), it.y.to_int()) };
        let [from, travel, half, size] = [12, 40, 4, 6].map(|most| snap(point(&mut rng, most)));
        let positive = |it: Vec2| Vec2::new(it.x.abs(), it.y.abs());
        let (mover, wall) = (Rect::around(from, positive(half)), Rect::around(Vec2::ZERO, positive(size)));
        let overlaps = |time| mover.moved(travel * time).overlaps(wall);
        let hit = mover.sweep(travel, wall);
        assert!((0..=256).map(|step| Fx::int(step) / 256).all(|time| !overlaps(time) || hit.unwrap() <= time));
        if let Some(time) = hit {
            assert!(overlaps(time + fx!(0.000001)) && overlaps(time) == overlaps(Fx::ZERO));
            hits += 1;
        }
    }
    assert!(hits > 500);
}

#[test]
fn a_ray_meets_a_circle_within_its_bound() {
    let (mut rng, mut hits) = (Rng::new(4), 0);
    for scale in (0..20_000).map(|round| 1 << (round % 28)) {
        let (ray, radius) =
            (Ray::new(point(&mut rng, scale), point(&mut rng, scale)), point(&mut rng, scale).x.abs() / 2);
        let [x, y, dx, dy] = [ray.from.x, ray.from.y, ray.to.x - ray.from.x, ray.to.y - ray.from.y].map(real);
        let depth = |time: f64| real(radius) - (x + dx * time).hypot(y + dy * time);
        let nearest = (-(x * dx + y * dy) / (dx * dx + dy * dy)).clamp(0.0, 1.0);
        let slack = [x.hypot(y), dx.hypot(dy), real(radius)].into_iter().fold(0.0, f64::max) / f64::from(1 << 26);
        match ray.hit_circle(Circle::new(Vec2::ZERO, radius)).map(real) {
            None => assert!(depth(nearest) <= slack),
            Some(time) if depth(0.0) > 0.0 => assert_eq!(time, 0.0),
            Some(time) => {
                assert!(depth(time).abs() <= slack && time <= nearest + 1e-6, "{ray:?} {radius}");
                hits += 1;
            }
        }
    }
    assert!(hits > 2000);
}

#[test]
fn nothing_is_too_fast_to_hit_and_touching_is_no_hit() {
    let across = |y| Ray::new(Vec2::int(-1_000_000, y), Vec2::int(1_000_000, y));
    let foil = Rect::new(Vec2::int(0, -5), Vec2::new(Fx::EPSILON, fx!(5)));
    assert_eq!([4, 5].map(|y| across(y).hit_rect(foil)), [Some(fx!(0.5)), None]);
    let disc = Circle::new(Vec2::ZERO, fx!(5));
    assert_eq!(
        [4, 5].map(|y| across(y).hit_circle(disc).map(|time| across(y).at(time).x.round())),
        [Some(fx!(-3)), None]
    );
    let from_afar = |x| Ray::new(Vec2::int(-9, 0), Vec2::int(x, 0));
    assert_eq!([from_afar(0).hit_rect(foil), from_afar(-5).hit_circle(disc)], [None, None]);
    let other = Circle::new(Vec2::int(20, 0), fx!(5));
    assert_eq!([40, 10, -40].map(|x| disc.sweep(Vec2::int(x, 0), other)), [Some(fx!(0.25)), None, None]);
    assert_eq!(Circle::default().sweep(Vec2::int(40, 0), other), None);
}

#[test]
fn the_generator_is_splitmix64_and_even() {
    let mut rng = Rng::new(0);
    assert_eq!([rng.next_u64(), rng.next_u64()], [0xe220_a839_7b1d_cdaf, 0x6e78_9e6a_a1b9_65f4]);
    let mut counts = [0; 6];
    (0..60_000).for_each(|_| counts[rng.below(6) as usize] += 1);
    assert!(counts.iter().all(|count| (9_700..10_300).contains(count)), "{counts:?}");
}

/// Replays depend on these bits. If this fails, the change is wrong, not the constant.
#[test]
fn results_are_frozen() {
    let mut rng = Rng::new(2);
    let mut bytes = Vec::new();
    for _ in 0..10_000 {
        let [a, b, c] = [(); 3].map(|()| Fx::from_bits(rng.next_u64() as i64 >> rng.below(64)));
        let (v, turn) = (Vec2::new(a, b), Angle::turns(c));
        let (unit, turned) = (v.normalized(), v.rotated(turn));
        let arithmetic = [a + b, a - b, a * b, a / b, a.sqrt(), a.round(), a.floor(), a.lerp(b, c), a.toward(b, c)];
        let geometry = [turn.sin(), turn.cos(), v.angle().to_turns(), v.length(), unit.x, unit.y, turned.x, turned.y];
        let other = [rng.between(a, b), Angle::degrees(a.to_int()).to_turns(), v.dot(turned), v.cross(turned)];
        bytes.extend(arithmetic.iter().chain(&geometry).chain(&other).flat_map(|x| x.to_bits().to_le_bytes()));
    }
    assert_eq!(Checksum::of(&bytes).to_string(), "0accf517e1ff9031");
}

/// As above.
#[test]
fn hits_are_frozen() {
    let (mut rng, mut bytes) = (Rng::new(5), Vec::new());
    for scale in (0..10_000).map(|round| 1 << (round % 31)) {
        let [from, to, center, half] = [(); 4].map(|()| point(&mut rng, scale));
        let (ray, rect, disc) = (Ray::new(from, to), Rect::around(center, half), Circle::new(center, half.x));
        let swept = [Rect::around(from, half).sweep(to, rect), Circle::new(from, half.y).sweep(to, disc)];
        let hits = [ray.hit_rect(rect), ray.hit_circle(disc)].into_iter().chain(swept);
        bytes.extend(hits.flat_map(|hit| hit.map_or(-1, Fx::to_bits).to_le_bytes()));
    }
    assert_eq!(Checksum::of(&bytes).to_string(), "ee58cd15491eb5e3");
}
