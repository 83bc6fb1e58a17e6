//! Consume tokens. Each carries its own proof, so a check stores no record of it.
//!
//! A token is a version 8 UUID, whose 122 free bits hold the expiry in microseconds (52), the cost (20) and a MAC (50).

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use snug_base::time::Micros;
use uuid::Uuid;

use crate::subject::Target;

pub const MAX_COST: u32 = 1_000_000;
const COST_BITS: u32 = 20;
const MAC_BITS: u32 = 50;

/// What a token vouches for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Charge {
    /// Also the charge's id, which tells it from the subject's others, since their stamps never repeat.
    pub expires_at: Micros,
    pub cost: u32,
}

/// A plan's key for its tokens.
pub struct Signer(Hmac<Sha256>);

impl Signer {
    pub fn new(secret: &str) -> Self {
        Self(Hmac::new_from_slice(secret.as_bytes()).expect("HMAC takes a key of any length"))
    }

    pub fn issue(&self, target: &Target, charge: Charge) -> Uuid {
        let claim = (charge.expires_at as u128) << COST_BITS | u128::from(charge.cost);
        let mut mac = self.0.clone();
        // No subject holds a space, so the parts cannot run into each other.
        for part in [&claim.to_be_bytes()[7..], target.subject.as_bytes(), b" ", target.action.as_bytes()] {
            mac.update(part);
        }
        let digest = mac.finalize().into_bytes();
        let proof = digest[..8].iter().fold(0, |proof, &byte| proof << 8 | u128::from(byte));
        to_uuid(claim << MAC_BITS | low(proof, MAC_BITS))
    }

    pub fn verify(&self, target: &Target, token: Uuid) -> Option<Charge> {
        let claim = from_uuid(token) >> MAC_BITS;
        let charge = Charge { expires_at: (claim >> COST_BITS) as Micros, cost: low(claim, COST_BITS) as u32 };
        // As integers, so that the comparison takes the same time wherever they differ.
        (self.issue(target, charge).as_u128() == token.as_u128()).then_some(charge)
    }
}

fn low(bits: u128, count: u32) -> u128 {
    bits & ((1 << count) - 1)
}

/// The free bits are 48 before the version, 12 before the variant, and 62 after it.
fn to_uuid(bits: u128) -> Uuid {
    Uuid::from_u128(bits >> 74 << 80 | 8 << 76 | low(bits >> 62, 12) << 64 | 2 << 62 | low(bits, 62))
}

fn from_uuid(token: Uuid) -> u128 {
    let bits = token.as_u128();
    bits >> 80 << 74 | low(bits >> 64, 12) << 62 | low(bits, 62)
}

#[cfg(test)]
mod tests {
    use super::*;

    const CHARGE: Charge = Charge { expires_at: (1 << 52) - 3, cost: MAX_COST };

    fn target(subject: &str, action: &str) -> Target {
        Target::new(subject.into(), action.into()).unwrap()
    }

    #[test]
    fn a_token_is_a_uuid_that_works_only_for_its_own_plan_and_bucket() {
        let signer = Signer::new("one");
        let token = signer.issue(&target("ab", "c"), CHARGE);
        assert_eq!((token.get_version_num(), token.get_variant()), (8, uuid::Variant::RFC4122));
        assert_eq!(signer.verify(&target("ab", "c"), token), Some(CHARGE));
        assert_eq!(signer.verify(&target("a", "bc"), token), None);
        assert_eq!(Signer::new("two").verify(&target("ab", "c"), token), None);
    }

    #[test]
    fn no_bit_of_a_token_can_be_changed() {
        let signer = Signer::new("one");
        let target = target("a", "");
        let token = signer.issue(&target, CHARGE).as_u128();
        assert!((0..128).all(|bit| signer.verify(&target, Uuid::from_u128(token ^ 1 << bit)).is_none()));
    }
}
