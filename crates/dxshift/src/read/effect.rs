//! Effects as an input.

use super::{Input, Readers};
use crate::effect::Effect;
use crate::{EntryPoint, Options, Reflection, Result};

/// Describes the effect, and the interface of its shader if the options name one.
pub(super) fn reflect(
    readers: &mut Readers,
    file: &[u8],
    options: &Options,
    reflection: &mut Reflection,
) -> Result<()> {
    let (effect, _) = Effect::read(file)?;
    for named in effect.shaders()? {
        reflection.entry_points.push(EntryPoint { stage: named.shader.stage(), name: named.name.into() });
    }
    if options.entry.is_some() {
        let own = readers.reflect(&Input::open(crate::effect::chosen(&effect, options)?, None)?, options)?;
        (reflection.interface, reflection.creator) = (own.interface, own.creator);
    }
    reflection.effect = Some(effect.summary()?);
    Ok(())
}
