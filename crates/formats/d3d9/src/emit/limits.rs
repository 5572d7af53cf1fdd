//! What each profile has, as FXC and its validator see it.

use super::file_of;
use super::swizzles::{MODEL_1_SWIZZLES, RIGID};
use super::tokens::final_opcode;
use crate::program::SOFTWARE;
use crate::{File, Opcode, Version};
use dxshift_interface::{Model, Profile, Result, Stage, Variant, bail, ensure, error};
use dxshift_ir::Module;
use dxshift_registers::{Code, Kind};

const ANY: u32 = u32::MAX;
pub(super) const SOFTWARE_CONSTANTS: u32 = 8192;
/// Direct3D 9's limit on branches of any kind inside one another.
pub(super) const BRANCHES: usize = 24;

/// An open branch or loop of allocated code.
struct Construct {
    is_loop: bool,
    /// Whether neighbouring pixels may take different ways in it.
    diverges: bool,
    /// The origin of the last instruction in it that takes a derivative of something computed.
    gradient: Option<u32>,
}

pub(super) struct Limits {
    pub profile: Profile,
    pub version: Version,
    pub temps: u32,
    pub constants: u32,
    slots: u32,
    texture_slots: u32,
    /// How deeply loops and computed branches may nest. With loops come branches on `b` registers.
    pub loops: usize,
    pub branches: usize,
    /// Whether it has only some swizzles, and limits how reads of textures depend on one another.
    pub is_rigid: bool,
}

impl Limits {
    pub fn of(profile: Profile) -> Result<Self> {
        use {Stage::*, Variant::*};
        let Profile { stage, model: Model { major, minor }, variant } = profile;
        #[rustfmt::skip]
        let (temps, constants, slots, texture_slots, loops, branches) =
            match (stage, major, minor, variant) {
                (Vertex, 1, ..)              => (12, 256,                128, 0,   0, 0),
                (Vertex, 2, 0, Plain)        => (12, 256,                256, 0,   1, 0),
                (Vertex, 2, _, A)            => (13, 256,                256, 0,   4, BRANCHES),
                (Vertex, 2 | 3, _, Software) => (32, SOFTWARE_CONSTANTS, ANY, ANY, 4, BRANCHES),
                // `vs_2_x` and `ps_2_x` with all that a device may offer.
                (Vertex, 2, ..)              => (32, 256,                256, 0,   4, BRANCHES),
                (Vertex, 3, ..)              => (32, 256,                ANY, ANY, 4, BRANCHES),
                (Pixel, 1, ..)               => (6,  8,                  ANY, ANY, 0, 0),
                (Pixel, 2, 0, Plain)         => (12, 32,                 96,  32,  0, 0),
                (Pixel, 2, _, A)             => (22, 32,                 512, ANY, 0, 0),
                (Pixel, 2, _, B)             => (32, 32,                 512, ANY, 0, 0),
                (Pixel, 2 | 3, _, Software)  => (32, SOFTWARE_CONSTANTS, ANY, ANY, 4, BRANCHES),
                (Pixel, 2, ..)               => (32, 32,                 512, ANY, 4, BRANCHES),
                (Pixel, 3, ..)               => (32, 224,                ANY, ANY, 4, BRANCHES),
                _ => bail!(
                    Options,
                    "{profile} is no profile that Direct3D 9 bytecode is written for"
                ),
            };
        let version =
            Version { stage, major, minor: if variant == Software { SOFTWARE } else { minor } };
        let is_rigid = version.is_pixel_one()
            || matches!((stage, major, minor, variant), (Pixel, 2, _, B) | (Pixel, 2, 0, Plain));
        Ok(Self {
            profile,
            version,
            temps,
            constants,
            slots,
            texture_slots,
            loops,
            branches,
            is_rigid,
        })
    }

    /// The profiles to try in turn. A shader of model 3 works only with another such, so none
    /// crosses that line.
    pub fn choices(module: &Module, wanted: Option<Profile>) -> Result<Vec<Self>> {
        let interface = &module.interface;
        let stage = interface.stage;
        if let Some(profile) = wanted {
            ensure!(profile.stage == stage, Options, "{profile} is no profile of {stage} shaders");
            return Ok(vec![Self::of(profile)?]);
        }
        if module.properties.has_software_registers {
            let model = Model::new(interface.model.major, 0);
            let profile = Profile { stage, model, variant: Variant::Software };
            return Ok(vec![Self::of(profile)?]);
        }
        let models = match (interface.model.major, interface.model.minor) {
            (1, _) if stage == Stage::Vertex => &[(1, 1), (2, 0), (2, 1)][..],
            (1, _) | (2, 0) => &[(2, 0), (2, 1)],
            (2, _) => &[(2, 1)],
            _ => &[(3, 0)],
        };
        models
            .iter()
            .map(|&(major, minor)| Self::of(Profile::new(stage, Model::new(major, minor))))
            .collect()
    }

    /// The swizzles of a profile that has only some.
    pub fn swizzles(&self) -> &'static [[u32; 4]] {
        if self.version.major == 1 { &RIGID[..MODEL_1_SWIZZLES] } else { &RIGID }
    }

    pub fn is_pixel(&self) -> bool {
        self.version.stage == Stage::Pixel
    }

    pub fn is_model_3(&self) -> bool {
        self.version.major == 3
    }

    /// Checks allocated code.
    pub fn check(&self, code: &Code<Opcode>) -> Result<()> {
        self.check_gradients(code)?;
        self.check_slots(code)
    }

    /// A derivative is defined only where all pixels of a quad run it.
    fn check_gradients(&self, code: &Code<Opcode>) -> Result<()> {
        let mut open = Vec::<Construct>::new();
        for instruction in &code.instructions {
            let opcode = final_opcode(instruction);
            let is_gradient = matches!(opcode, Opcode::Tex | Opcode::Dsx | Opcode::Dsy)
                && file_of(code, code.sources(instruction)[0].home) == File::Temp;
            match instruction.kind {
                Kind::If | Kind::Loop | Kind::CountedLoop => open.push(Construct {
                    is_loop: instruction.kind != Kind::If,
                    diverges: opcode == Opcode::IfCompare,
                    gradient: None,
                }),
                Kind::Break => {
                    if let Some(left) = open.iter_mut().rfind(|construct| construct.is_loop) {
                        left.diverges = true;
                    }
                }
                Kind::EndIf | Kind::EndLoop => {
                    if let Some(Construct { diverges: true, gradient: Some(origin), .. }) =
                        open.pop()
                    {
                        let refusal = error!(
                            Unsupported,
                            "{} cannot sample or take a derivative at a computed place \
                             where pixels may take different ways",
                            self.profile
                        );
                        return Err(refusal.at(origin as usize));
                    }
                }
                _ if is_gradient => {
                    for construct in &mut open {
                        construct.gradient = Some(instruction.origin);
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn check_slots(&self, code: &Code<Opcode>) -> Result<()> {
        let profile = self.profile;
        let mut slots = 0;
        let mut texture_slots = 0;
        for opcode in code.instructions.iter().map(final_opcode) {
            slots += opcode.instruction_slots(self.version);
            // A listing counts `texkill` as arithmetic, but the limit does not.
            texture_slots += if opcode == Opcode::TexKill { 1 } else { opcode.texture_slots() };
        }
        let most = self.texture_slots;
        ensure!(
            texture_slots <= most,
            Unsupported,
            "the shader takes {texture_slots} texture slots; {profile} has {most}"
        );
        let (slots, most, kind) = match self.texture_slots {
            0 | ANY => (slots, self.slots, "instruction"),
            apart => (slots - texture_slots, self.slots - apart, "arithmetic"),
        };
        ensure!(
            slots <= most,
            Unsupported,
            "the shader takes {slots} {kind} slots; {profile} has {most}"
        );
        Ok(())
    }
}
