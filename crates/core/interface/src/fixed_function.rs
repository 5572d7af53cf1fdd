//! The parts of Direct3D 9's fixed pipeline that later APIs leave to shaders.

use crate::{Interface, Interpolation, Name, Stage, Varying};

/// The location of the fog factor between shaders of Direct3D 9.
pub const FOG_LOCATION: u32 = 10;
/// The location of the fog factor between later shaders, whose own varyings take the low ones.
const LATER_FOG_LOCATION: u32 = 30;

/// Which fixed-function state a shader takes over. The numbers that go with it are
/// [`Parameter`](crate::Parameter)s.
///
/// Give the same state to the pixel shader and to the stage before it; each takes its part.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FixedFunction {
    /// Which pixels are kept, by the alpha of target 0 and `alpha-reference`, both rounded to 8
    /// bits.
    pub alpha_test: AlphaTest,
    /// Bit N turns on `clip-planeN`.
    pub clip_planes: u8,
    /// Whether to write a point size: the shader's own or else `point-size`, limited to
    /// `point-size-range`.
    pub point_size: bool,
    /// Whether each `TEXCOORD` input is the position within the point.
    pub point_sprites: bool,
    /// Whether `COLOR` inputs are not interpolated.
    pub flat_shading: bool,
    /// How colour output 0 is blended with `fog-colour`. As in Direct3D 9, `ps_3_0` is never
    /// fogged.
    pub fog: Option<Fog>,
    /// Whether pixel fog measures by depth, as under an orthographic projection, and not by `w`.
    pub fog_by_depth: bool,
    /// Whether to move geometry half a pixel of `viewport-size` right and down, to where Direct3D 9
    /// draws it.
    pub half_pixel_offset: bool,
}

crate::coded_enum! {
    /// How a pixel's alpha must compare with the reference. The codes are `D3DCMPFUNC` values.
    #[derive(Default, PartialOrd, Ord)]
    pub enum AlphaTest {
        /// As the parameter `alpha-function` says.
        Dynamic = 0, "dynamic";
        Never = 1, "never";
        Less = 2, "less";
        Equal = 3, "equal";
        LessEqual = 4, "less-equal";
        Greater = 5, "greater";
        NotEqual = 6, "not-equal";
        GreaterEqual = 7, "greater-equal";
        #[default]
        Always = 8, "always";
    }
}

crate::coded_enum! {
    /// Where the fog factor comes from. The codes are `D3DFOGMODE` values.
    #[derive(PartialOrd, Ord)]
    pub enum Fog {
        /// The vertex shader's `FOG` output; failing that the alpha of its `COLOR1`, and failing
        /// that 1.
        Vertex = 0, "vertex";
        /// `exp(-density * distance)`.
        Exp = 1, "exp";
        /// `exp(-(density * distance)²)`.
        Exp2 = 2, "exp2";
        /// From 1 at the start of `fog-range` to 0 at its end.
        Linear = 3, "linear";
    }
}

impl FixedFunction {
    /// The fog that applies in a pixel shader, or that another stage has to prepare for.
    pub fn fog_in(&self, interface: &Interface) -> Option<Fog> {
        if interface.takes_fog() { self.fog } else { None }
    }

    /// The place of the varying that carries vertex fog, which is added to the signature if it is
    /// needed and missing.
    pub fn add_fog_varying(&self, interface: &mut Interface) -> Option<usize> {
        if self.fog_in(interface) != Some(Fog::Vertex) {
            return None;
        }
        let register =
            Some(if interface.links_by_semantic() { FOG_LOCATION } else { LATER_FOG_LOCATION });
        let (signature, interpolation) = match interface.stage {
            Stage::Pixel => (&mut interface.inputs, Interpolation::Linear),
            _ => (&mut interface.outputs, Interpolation::Undefined),
        };
        let semantic = Name::const_new("FOG");
        let is_fog =
            |known: &Varying| known.register == register && known.has_semantic(&semantic, 0);
        if let Some(place) = signature.iter().position(is_fog) {
            return Some(place);
        }
        signature.push(Varying {
            semantic,
            register,
            mask: 15,
            used: 1,
            interpolation,
            ..Varying::default()
        });
        Some(signature.len() - 1)
    }
}
