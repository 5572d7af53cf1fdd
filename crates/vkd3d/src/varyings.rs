//! Gives varyings the locations that the caller expects.
//!
//! A Direct3D 9 shader passes whole registers, whatever its masks say, so that both stages declare
//! the same types.

use crate::failure::{Result, require};
use crate::fog::{self, Origin};
use crate::parameters::Parameters;
use crate::request::Request;
use crate::signature::{Element, Signatures};
use dxshift::limits::REGISTERS;
use dxshift::{Interface, Side, Stage, SystemValue, Varying};
use dxshift_interface::lanes_of;
use dxshift_ir::transform::{Reroute, Route};
use dxshift_ir::{Builder, Module, VaryingId};

/// A swizzle has one byte for each lane.
const NO_SWIZZLE: u32 = 0x0302_0100;

pub fn needs_signatures(request: &Request, interface: &Interface) -> bool {
    request.varying_map.is_some() || interface.model.major == 3
}

/// What an element of the new signature is filled from.
#[derive(Clone, Copy)]
struct Filling {
    /// A place in the old signature.
    place: usize,
    /// The one lane of it to take, if not all.
    lane: Option<usize>,
}

impl Filling {
    fn whole(place: usize) -> Self {
        Self { place, lane: None }
    }
}

/// One signature as it is being replaced.
struct Moves {
    side: Side,
    old: Vec<Varying>,
    new: Vec<Varying>,
    routes: Vec<Route>,
    is_legacy: bool,
}

impl Moves {
    fn route(&mut self, (old, old_lane): (usize, usize), (new, new_lane): (usize, usize)) {
        let [old, new] = [old, new].map(|place| VaryingId::new(self.side, place));
        match self.routes.last_mut() {
            Some(last)
                if (last.old, last.new, last.old_lane + last.lanes, last.new_lane + last.lanes)
                    == (old, new, old_lane, new_lane) =>
            {
                last.lanes += 1
            }
            _ => self.routes.push(Route { old, old_lane, new, new_lane, lanes: 1 }),
        }
    }

    fn keep(&mut self, place: usize) {
        self.new.push(self.old[place].clone());
        for lane in 0..self.old[place].lanes() {
            self.route((place, lane), (self.new.len() - 1, lane));
        }
    }

    fn find(&self, element: &Element) -> Option<usize> {
        let Varying { semantic, index, stream, .. } = &element.varying;
        let is_size =
            self.is_legacy && self.side == Side::Output && element.varying.has_semantic("PSIZE", 0);
        self.old.iter().position(|it| {
            it.has_semantic(semantic, *index) && it.stream == *stream
                || is_size && it.system_value == Some(SystemValue::PointSize)
        })
    }

    fn find_fog(&self, origin: Origin) -> Option<Filling> {
        match origin {
            Origin::Specular => {
                const ALPHA: usize = 3;
                let place = self.old.iter().position(|it| it.has_semantic("COLOR", 1))?;
                Some(Filling { place, lane: Some(ALPHA - self.old[place].first_lane()) })
            }
            Origin::Position(lane) => {
                let place = self
                    .old
                    .iter()
                    .position(|it| it.system_value == Some(SystemValue::Position))?;
                Some(Filling { place, lane: Some(lane) })
            }
        }
    }

    /// Puts an element, or zeros, into some lanes of a register.
    fn put(&mut self, source: Option<Filling>, register: u32, mask: u8) {
        let like = source.map(|source| self.old[source.place].clone()).unwrap_or_default();
        let shared = self.new.iter().position(|it| {
            self.is_legacy && it.system_value.is_none() && it.register == Some(register)
        });
        let new = shared.unwrap_or_else(|| {
            let mask = if self.is_legacy { 15 } else { mask };
            self.new.push(
                like.clone()
                    .with_register(Some(register))
                    .with_mask(mask)
                    .with_used(mask)
                    .with_system_value(None),
            );
            self.new.len() - 1
        });
        let Some(source) = source else { return };
        let first = self.new[new].first_lane();
        let available = if source.lane.is_some() { 1 } else { like.lanes() };
        for lane in lanes_of(mask) {
            // Direct3D 9 matches lanes by their place in the register, and later models by their
            // order.
            let own = if self.is_legacy && like.lanes() > 1 {
                lane
            } else {
                lane - mask.trailing_zeros() as usize
            };
            if own < available {
                self.route((source.place, source.lane.unwrap_or(own)), (new, lane - first));
            }
        }
    }

    /// Whether each element only gets another location, so that the code can stay.
    fn renumber(&mut self) -> bool {
        let is_whole = |route: &Route| {
            route.lanes == self.old[route.old.index()].lanes()
                && route.lanes == self.new[route.new.index()].lanes()
        };
        let mut new = self.old.clone();
        let is_one_to_one = self.routes.len() == new.len()
            && self.new.len() == new.len()
            && (0..new.len()).all(|place| self.routes.iter().any(|it| it.old.index() == place));
        if !is_one_to_one || !self.routes.iter().all(is_whole) {
            return false;
        }
        for route in self.routes.iter() {
            new[route.old.index()] = self.new[route.new.index()].clone();
        }
        self.new = new;
        true
    }

    fn finish(mut self, b: &mut Builder, mut module: Module) -> Result<Module> {
        let keeps_code = self.renumber();
        *module.interface.signature_mut(self.side) = self.new;
        if keeps_code {
            return Ok(module);
        }
        for captured in module.captured.iter_mut() {
            captured.varying = self
                .routes
                .iter()
                .find(|it| it.old == captured.varying)
                .map_or(captured.varying, |it| it.new);
        }
        Ok(Reroute { sides: vec![self.side], routes: self.routes }.run(b, module)?)
    }
}

fn moves(module: &mut Module, side: Side, is_legacy: bool) -> Moves {
    Moves {
        side,
        old: std::mem::take(module.interface.signature_mut(side)),
        new: Vec::new(),
        routes: Vec::new(),
        is_legacy,
    }
}

fn locate_inputs(b: &mut Builder, mut module: Module, signatures: &Signatures) -> Result<Module> {
    let mut moves = moves(&mut module, Side::Input, true);
    for place in 0..moves.old.len() {
        let own = &moves.old[place];
        let declared = match own.system_value {
            Some(_) => None,
            None => signatures.find(Side::Input, &own.semantic, own.index),
        };
        match declared {
            Some(&Element { varying: Varying { register: Some(register), mask, .. }, .. }) => {
                let is_alone = signatures[Side::Input]
                    .iter()
                    .filter(|it| it.system_value == 0 && it.varying.register == Some(register))
                    .count()
                    == 1;
                moves.put(Some(Filling::whole(place)), register, if is_alone { 15 } else { mask });
            }
            _ => moves.keep(place),
        }
    }
    moves.finish(b, module)
}

fn swizzle_targets(b: &mut Builder, mut module: Module, swizzles: &[u32]) -> Result<Module> {
    let mut moves = moves(&mut module, Side::Output, false);
    for place in 0..moves.old.len() {
        let own = moves.old[place].clone();
        let swizzle = swizzles.get(own.index as usize).copied().unwrap_or(NO_SWIZZLE);
        if own.system_value != Some(SystemValue::Target) || swizzle == NO_SWIZZLE {
            moves.keep(place);
            continue;
        }
        for (lane, picked) in swizzle.to_le_bytes().into_iter().enumerate() {
            if let Some(picked) =
                usize::from(picked).checked_sub(own.first_lane()).filter(|&it| it < own.lanes())
            {
                moves.route((place, picked), (moves.new.len(), lane));
            }
        }
        moves.new.push(own.with_mask(15).with_used(15));
    }
    moves.finish(b, module)
}

fn locate_outputs(
    b: &mut Builder,
    mut module: Module,
    request: &Request,
    signatures: &Signatures,
    fog: Option<Origin>,
    is_legacy: bool,
) -> Result<Module> {
    let captured: Vec<_> = module.captured.iter().map(|it| it.varying.index()).collect();
    let mut moves = moves(&mut module, Side::Output, is_legacy);
    let elements = &signatures[Side::Output];
    for place in 0..moves.old.len() {
        if moves.old[place].system_value.is_some() || captured.contains(&place) {
            moves.keep(place);
        }
    }
    let own = elements.iter().zip(0..).filter(|(it, _)| {
        it.system_value == 0 && !(is_legacy && it.varying.has_semantic("PSIZE", 0))
    });
    let own =
        own.filter_map(|(it, place)| Some((place, it.varying.register?, it.varying.mask.into())));
    let wanted: Vec<_> = match request.varying_map {
        Some(map) => map.iter().map(|it| (it.output, it.register, it.mask)).collect(),
        None => own.collect(),
    };
    for &(output, register, mask) in &wanted {
        require!(
            register < REGISTERS as u32 && (1..16).contains(&mask),
            "a varying cannot have the register {register} and the mask {mask}"
        );
        let element = elements.get(output as usize);
        let source = match (element, fog) {
            (Some(element), Some(origin)) if element.varying.has_semantic("FOG", 0) => {
                moves.find_fog(origin)
            }
            (Some(element), _) => moves.find(element).map(Filling::whole),
            (None, _) => None,
        };
        let is_alone = is_legacy && wanted.iter().filter(|it| it.1 == register).count() == 1;
        moves.put(source, register, if is_alone { 15 } else { mask as u8 });
    }
    moves.finish(b, module)
}

pub fn locate(
    b: &mut Builder,
    mut module: Module,
    request: &Request,
    parameters: &Parameters,
    signatures: &Signatures,
    is_legacy: bool,
) -> Result<Module> {
    let stage = module.interface.stage;
    let is_declared = module.interface.model.major == 3;
    if stage == Stage::Pixel {
        if is_declared {
            module = locate_inputs(b, module, signatures)?;
        }
        let has_swizzles = request.spirv.swizzles.iter().any(|&swizzle| swizzle != NO_SWIZZLE);
        return if has_swizzles {
            swizzle_targets(b, module, request.spirv.swizzles)
        } else {
            Ok(module)
        };
    }
    let fog = if stage == Stage::Vertex { fog::origin(parameters, signatures)? } else { None };
    let has_map = request.varying_map.is_some() && !stage.has_thread_groups();
    if has_map || is_declared || fog.is_some() {
        return locate_outputs(b, module, request, signatures, fog, is_legacy);
    }
    Ok(module)
}
