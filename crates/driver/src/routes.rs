//! Which flags have an effect on which formats. A flag that would be ignored is a mistake of the
//! caller's.

use crate::TranslationFlags;
use dxshift::Format::{self, *};
use dxshift::GlslVersion;

const THROUGH_NAGA: &[Format] = &[Wgsl, Spirv, Glsl];
const WITH_DESCRIPTORS: &[Format] = &[Spirv, Glsl, Wgsl, Msl];
const SHADERS: &[Format] = &[Spirv, Dxil, Dxbc, D3dbc, Glsl, Hlsl, Wgsl, Msl, Ir];

/// A flag, whether it is given, and the formats on which it has an effect.
type Scope = (&'static str, bool, &'static [Format]);

/// Names the first flag that is given and suits none of `formats`.
fn check(
    scopes: impl IntoIterator<Item = Scope>,
    formats: &[Format],
    side: &str,
) -> Result<(), String> {
    let names = |formats: &[Format]| {
        formats.iter().map(|format| format.name()).collect::<Vec<_>>().join(", ")
    };
    for (flag, is_given, suited) in scopes {
        if is_given && !formats.iter().any(|format| suited.contains(format)) {
            return Err(format!(
                "{flag} has no effect on {} {side}, only on {}",
                names(formats),
                names(suited)
            ));
        }
    }
    Ok(())
}

impl TranslationFlags {
    /// Checks the flags against the output format.
    ///
    /// # Errors
    /// A sentence about the first flag that has no effect on it.
    pub fn check_output(&self, to: Format) -> Result<(), String> {
        let is_vulkan_glsl = self.glsl == Some(GlslVersion::Vulkan);
        if to == Glsl && self.reconvergence.is_some() && !is_vulkan_glsl {
            return Err("--reconvergence has no effect on GLSL for OpenGL".into());
        }
        if is_vulkan_glsl && !self.array_length.is_empty() {
            return Err(
                "--array-length has no effect on GLSL for Vulkan, whose arrays stay unbounded"
                    .into(),
            );
        }
        for (place, remap) in self.bind.iter().enumerate() {
            if self.bind[..place].iter().any(|earlier| earlier.register == remap.register) {
                return Err(format!("a second --bind of {} has no effect", remap.register));
            }
        }
        let scopes: [Scope; _] = [
            ("--link", self.link.is_some(), SHADERS),
            ("--glsl", self.glsl.is_some(), &[Glsl]),
            ("--array-length", !self.array_length.is_empty(), &[Glsl]),
            ("--repack-signatures", self.repack_signatures, &[Hlsl]),
            ("--bounded-loops", self.bounded_loops, &[D3dbc]),
            ("--group-coherence", self.group_coherence, &[Wgsl, Msl]),
            ("--shader-model", self.shader_model.is_some(), &[Dxil]),
            ("--vulkan", self.vulkan.is_some(), &[Spirv]),
            ("--reconvergence", self.reconvergence.is_some(), &[Spirv, Glsl]),
            ("--assume", !self.assume.is_empty(), &[Spirv, Glsl]),
            ("--denormal-control", self.denormal_control, &[Spirv]),
            ("--bindings", self.bindings.is_some(), SHADERS),
            ("--bind", !self.bind.is_empty(), &[Spirv, Dxil, Dxbc, Glsl, Hlsl, Wgsl, Msl]),
            ("--push-constants", !self.push_constants.is_empty(), &[Spirv]),
            ("--combine-samplers", self.combine_samplers, &[Spirv, Glsl]),
            ("--buffers", self.buffers.is_some(), &[Spirv]),
            ("--texel-format", !self.texel_format.is_empty(), WITH_DESCRIPTORS),
            ("--depth-texture", !self.depth_texture.is_empty(), &[Wgsl, Msl]),
            ("--declared-buffer-sizes", self.declared_buffer_sizes.is_some(), &[Wgsl, Msl]),
            ("--dual-source-blending", self.dual_source_blending, WITH_DESCRIPTORS),
            ("--stream-output", !self.stream_output.is_empty(), &[Spirv, Glsl, Ir]),
            ("--parameter", !self.parameter.is_empty(), SHADERS),
            ("--wide-locations", self.legacy.wide_locations, WITH_DESCRIPTORS),
        ];
        let of_shaders =
            self.legacy.given_for_input().into_iter().chain(self.legacy.given_fixed_function());
        check(
            scopes.into_iter().chain(of_shaders.map(|(flag, is_given)| (flag, is_given, SHADERS))),
            &[to],
            "output",
        )
    }

    /// Checks the flags against the formats of the inputs. Each flag must suit one of them.
    ///
    /// # Errors
    /// A sentence about the first flag that has no effect on any.
    pub fn check_inputs(&self, formats: &[Format], to: Format) -> Result<(), String> {
        if formats.is_empty() {
            return Ok(());
        }
        // The flags for reading also apply to the stage that is linked.
        let is_alone = self.link.is_none();
        // A binary input is told by its content, whatever the flag says.
        if let Some(from) = self.from
            && from.is_text()
            && is_alone
            && !formats.contains(&from)
        {
            return Err(format!("--from has no effect, as no input is {from}"));
        }
        let chooses_output = matches!(to, Dxbc | D3dbc);
        let mut scopes: Vec<Scope> = vec![
            ("-E", self.entry.is_some(), &[Hlsl, Wgsl, Spirv, Glsl, Effect]),
            ("--stage", self.stage.is_some(), &[Glsl]),
            ("-T", self.profile.is_some() && !chooses_output && is_alone, &[Hlsl]),
            (
                "--ignore-checksum",
                self.ignore_checksum && is_alone,
                &[Dxbc, Dxil, Effect, RootSignature],
            ),
        ];
        scopes.extend(
            self.hlsl.given().map(|(flag, is_given)| (flag, is_given && is_alone, &[Hlsl][..])),
        );
        scopes.extend(
            self.naga.given().map(|(flag, is_given)| (flag, is_given && is_alone, THROUGH_NAGA)),
        );
        let direct3d_9: &[Format] = &[D3dbc, Effect, TextureShader, Hlsl];
        scopes.extend(
            self.legacy.given_for_input().map(|(flag, is_given)| (flag, is_given, direct3d_9)),
        );
        check(scopes, formats, "input")
    }
}
