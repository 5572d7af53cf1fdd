//! The rules in which one HLSL differs from another.

use crate::Options;
use dxshift_interface::{Model, Profile};
use std::fmt;

/// The language of one compilation. FXC's changes with the shader model and with some flags.
///
/// The parser and the checker ask only this, and never the profile or the options.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Dialect {
    /// The profile that `register(TARGET, …)` is compared with. An effect has none.
    pub profile: Option<Profile>,
    /// Direct3D 9's words for samplers, textures and shaders may be used, some in any letter case.
    pub has_legacy_words: bool,
    /// A `const` global with a value is still a uniform, and gets a warning for that.
    pub warns_of_constant_uniforms: bool,
    /// Whether matrices are stored by row unless the source says otherwise, if a flag decides that.
    pub row_major: Option<bool>,
    /// A shader may write its own copy of a uniform.
    pub has_writable_globals: bool,
    /// Such a copy is made when the shader starts.
    pub copies_written_globals: bool,
    /// A global may have the type `half`, which then is a float.
    pub has_half_globals: bool,
    /// Integers are held in floats, so they never wrap and have no bits.
    pub integers_are_floats: bool,
    /// A struct may hold textures and samplers.
    pub has_objects_in_structs: bool,
    /// An array of resources is one range of registers, `ConstantBuffer<T>` is a type, and a
    /// `register` holds whatever stage it names.
    pub has_resource_ranges: bool,
    /// An array of resources may have any length, or none.
    pub has_unbounded_arrays: bool,
}

impl Dialect {
    /// Without a profile, the source is an effect.
    pub fn of_fxc(profile: Option<Profile>, options: &Options) -> Self {
        let is_before =
            |major, minor| profile.is_some_and(|it| it.model < Model::new(major, minor));
        Self {
            profile,
            has_legacy_words: !options.strict,
            warns_of_constant_uniforms: !options.backward_compatible && profile.is_some(),
            row_major: (options.row_major || options.column_major).then_some(options.row_major),
            has_writable_globals: options.backward_compatible || options.writable_globals,
            copies_written_globals: options.backward_compatible,
            has_half_globals: options.backward_compatible || profile.is_none(),
            integers_are_floats: is_before(4, 0),
            has_objects_in_structs: !is_before(5, 0),
            has_resource_ranges: profile.is_some() && !is_before(5, 1),
            has_unbounded_arrays: options.unbounded_descriptor_tables,
        }
    }

    /// What messages call it.
    pub fn name(&self) -> impl fmt::Display {
        fmt::from_fn(|formatter| match self.profile {
            Some(profile) => write!(formatter, "{profile}"),
            None => formatter.write_str("an effect"),
        })
    }
}
