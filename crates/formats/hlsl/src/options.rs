//! The options of a compilation.

use crate::Includer;

/// Choices for HLSL input, with FXC's flag for each.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// The source's name in messages and for finding includes.
    pub file_name: String,
    /// `/D`: macros and their text.
    pub defines: Vec<(String, String)>,
    /// `/I`: where included files come from. Without it, `#include` is an error and no file is
    /// touched.
    pub includer: Option<Includer>,
    /// Files that are read before the source, as if it included them.
    pub first_includes: Vec<String>,
    /// `/mergeUAVs`: the names and registers of another shader's writable views. Views of those names
    /// get the same registers, and no other gets one of them.
    pub view_registers: Vec<(String, u32)>,
    /// `/matchUAVs`: a writable view that is not among those is an error.
    pub matches_views: bool,
    /// `/Zpr`: matrices are stored by row unless they say otherwise.
    pub row_major: bool,
    /// `/Zpc`: they are stored by column, as without it. But then a `typedef` keeps that order under
    /// a later `#pragma pack_matrix`.
    pub column_major: bool,
    /// `/Gec`: globals can be written, and `tex2D` and Direct3D 9's semantics work in later models.
    pub backward_compatible: bool,
    /// Of `/Gec`, only that globals can be written.
    pub writable_globals: bool,
    /// `/Ges`: Direct3D 9's syntax is refused.
    pub strict: bool,
    /// `/Gis`: all float arithmetic is `precise`.
    pub ieee_strict: bool,
    /// `/Gfa`: loops are unrolled and branches flattened where they can be, unless an attribute
    /// says otherwise.
    pub avoid_flow_control: bool,
    /// `/Gfp`: loops and branches stay where they can, unless an attribute says otherwise.
    pub prefer_flow_control: bool,
    /// `/enable_unbounded_descriptor_tables`.
    pub unbounded_descriptor_tables: bool,
    /// `/T fx_…`: the source is an effect of this version, and needs no profile or entry point.
    pub effect: Option<dxshift_effect::Version>,
    /// `/Gch`: what an effect of model 4 marks as `shared` lives in a pool.
    pub child_effect: bool,
    /// `/Gdp`: the states of a state object may depend on parameters.
    pub variable_state_objects: bool,
    /// `/WX`.
    pub warnings_are_errors: bool,
    /// `/rootsig-define`: the macro that holds the root signature, in place of the entry point's
    /// attribute.
    pub root_signature_macro: Option<String>,
    /// `/force_rootsig_ver rootsig_1_0`: the root signature is of version 1.0 and not 1.1.
    pub root_signature_1_0: bool,
    /// What becomes of a line that starts with `#` and is no directive.
    pub unknown_directives: UnknownDirectives,
}

/// What becomes of a line that starts with `#` and is no directive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum UnknownDirectives {
    /// It is an error, as in FXC.
    #[default]
    Refuse,
    /// It is left out, with a warning.
    Drop,
    /// It stays in the text, with a warning.
    Keep,
}

impl Options {
    /// Adds a macro from `NAME=TEXT`, or from `NAME` for one that is 1.
    pub fn define(&mut self, definition: &str) {
        let (name, text) = definition.split_once('=').unwrap_or((definition, "1"));
        self.defines.push((name.into(), text.into()));
    }
}
