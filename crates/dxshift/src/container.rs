//! Editing containers, which hold DXBC, DXIL, root signatures and effects of model 4.
//!
//! ```
//! use dxshift::container::{PartGroup, Parts};
//!
//! let mut parts = Parts::of(include_bytes!("../examples/tint.dxbc"))?;
//! parts.remove(PartGroup::Reflection.tags());
//! parts.set("PRIV".parse()?, b"mine");
//! let signed = parts.to_bytes();
//! assert_eq!(dxshift::checksum(&signed), Some(dxshift::Checksum::Correct));
//! assert_eq!(Parts::of(&signed)?.get(b"PRIV"), Some(&b"mine"[..]));
//! # Ok::<(), dxshift::Error>(())
//! ```

pub use dxshift_container::{PartGroup, Parts, Tag};
