//! Questions about finished code. None of these changes it.

mod lanes;
mod position;
mod reach;
mod uniformity;
mod usage;

pub use reach::Dependences;
pub use uniformity::{Rejoin, Uniformity, Varies};
pub use usage::Usage;
