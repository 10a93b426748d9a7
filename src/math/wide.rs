//! Whole numbers that hold a product of four lengths.

use std::ops::{Add, Mul, Sub};

const LIMBS: usize = 5;

/// 320 bits in two's complement, lowest first. A length has 66 at most, so nothing here wraps.
#[derive(Clone, Copy)]
pub(super) struct Wide([u64; LIMBS]);

impl Wide {
    pub fn is_negative(self) -> bool {
        (self.0[LIMBS - 1] as i64) < 0
    }

    pub fn is_positive(self) -> bool {
        !self.is_negative() && self.0 != [0; LIMBS]
    }

    fn sum(self, other: [u64; LIMBS], mut carry: u128) -> Wide {
        Wide(std::array::from_fn(|at| {
            let sum = u128::from(self.0[at]) + u128::from(other[at]) + carry;
            carry = sum >> 64;
            sum as u64
        }))
    }
}

impl From<i128> for Wide {
    fn from(value: i128) -> Wide {
        let sign = (value >> 127) as u64;
        Wide([value as u64, (value >> 64) as u64, sign, sign, sign])
    }
}

impl Add for Wide {
    type Output = Wide;
    fn add(self, other: Wide) -> Wide {
        self.sum(other.0, 0)
    }
}

impl Sub for Wide {
    type Output = Wide;
    fn sub(self, other: Wide) -> Wide {
        self.sum(other.0.map(|limb| !limb), 1)
    }
}

impl Mul for Wide {
    type Output = Wide;
    fn mul(self, other: Wide) -> Wide {
        let mut product = [0; LIMBS];
        for (shift, factor) in self.0.into_iter().enumerate() {
            let mut carry = 0;
            for (limb, other) in product[shift..].iter_mut().zip(other.0) {
                let sum = u128::from(factor) * u128::from(other) + u128::from(*limb) + carry;
                (*limb, carry) = (sum as u64, sum >> 64);
            }
        }
        Wide(product)
    }
}
