//! Profiles, such as `ps_5_0`.

use crate::{Error, Model, Result, Stage, error};
use std::{fmt, str::FromStr};

/// What sets apart the profiles of one stage and model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Variant {
    /// Nothing.
    #[default]
    Plain,
    /// `vs_2_a` or `ps_2_a`, whose model is 2.1.
    A,
    /// `ps_2_b`, whose model is 2.1.
    B,
    /// `vs_2_sw` and its kin, which have no limits.
    Software,
    /// `vs_4_0_level_9_1` and its kin, with the last number: 0, 1 or 3.
    Level9(u8),
}

/// A stage and a shader model, named as FXC and DXC name them.
///
/// ```
/// let profile: dxshift_interface::Profile = "ps_4_0_level_9_3".parse()?;
/// assert_eq!(profile.model.major, 4);
/// # Ok::<(), dxshift_interface::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Profile {
    /// The pipeline stage.
    pub stage: Stage,
    /// The shader model.
    pub model: Model,
    /// The rest of the name.
    pub variant: Variant,
}

impl Profile {
    /// The plain profile of a stage and a model.
    pub const fn new(stage: Stage, model: Model) -> Self {
        Self { stage, model, variant: Variant::Plain }
    }

    fn exists(self) -> bool {
        use Stage::*;
        match (self.model.major, self.model.minor, self.variant) {
            (1, 1, Variant::Plain) | (2 | 3, 0, Variant::Plain | Variant::Software) => {
                self.stage.is_in_direct3d_9()
            }
            (2, 1, Variant::A) | (4, 0, Variant::Level9(0 | 1 | 3)) => {
                self.stage.is_in_direct3d_9()
            }
            (1, 2..=4, Variant::Plain) | (2, 1, Variant::B) => self.stage == Pixel,
            (4, 0 | 1, Variant::Plain) => {
                matches!(self.stage, Pixel | Vertex | Geometry | Compute | Library)
            }
            (5, 0 | 1, Variant::Plain) => !self.stage.needs_model_6(),
            (6, minor, Variant::Plain) => minor <= 9,
            _ => false,
        }
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}_{}_", self.stage.prefix(), self.model.major)?;
        match self.variant {
            // What Direct3D 9's assembly calls model 2 with optional abilities.
            Variant::Plain if self.model == Model::new(2, 1) => formatter.write_str("x"),
            Variant::Plain => write!(formatter, "{}", self.model.minor),
            Variant::A => formatter.write_str("a"),
            Variant::B => formatter.write_str("b"),
            Variant::Software => formatter.write_str("sw"),
            Variant::Level9(level) => write!(formatter, "{}_level_9_{level}", self.model.minor),
        }
    }
}

impl FromStr for Profile {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let (prefix, rest) = text.split_once('_')?;
            let (major, rest) = rest.split_once('_')?;
            let (minor, variant) = match rest {
                "a" => (1, Variant::A),
                "b" => (1, Variant::B),
                "sw" => (0, Variant::Software),
                _ => match rest.split_once("_level_9_") {
                    Some((minor, level)) => {
                        (minor.parse().ok()?, Variant::Level9(level.parse().ok()?))
                    }
                    None => (rest.parse().ok()?, Variant::Plain),
                },
            };
            let stage = *Stage::ALL.iter().find(|stage| stage.prefix() == prefix)?;
            Some(Self { stage, model: Model::new(major.parse().ok()?, minor), variant })
        };
        parse()
            .filter(|it| it.exists())
            .ok_or_else(|| error!(Options, "{text:?} is not a profile such as ps_5_0"))
    }
}

crate::serde_as_text!(Profile);
