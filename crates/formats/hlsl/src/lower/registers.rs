//! Gives the resources that the finished code uses their registers, in Shader Model 4 and later.

use super::Lower;
use super::resource::Origin;
use super::taken::Taken;
use crate::fault::{At, Result, require};
use crate::symbol::Symbol;
use crate::tree::{BufferId, Reservation, VariableId};
use crate::types::Type;
use dxshift_interface::{RegisterClass, ResourceKind, Stage, SystemValue};
use dxshift_ir::{Op, Usage};
use std::collections::BTreeMap;

/// A declaration that takes registers of one class.
struct Claim {
    /// The origin of its first component.
    origin: Origin,
    class: RegisterClass,
    count: u32,
    at: At,
    stated: Option<Reservation>,
    /// Its resources that are used, each with its register among the claim's.
    used: Vec<(usize, u32)>,
}

fn letter(class: RegisterClass) -> u8 {
    class.name().as_bytes()[0]
}

impl Lower<'_> {
    /// The objects of a class among the first `components` of a type.
    pub(super) fn objects_before(&self, ty: Type, class: RegisterClass, components: u32) -> u32 {
        let each = self.types.components(self.types.innermost(ty).0).max(1) as u32;
        match (self.types.innermost(ty).0, self.types.array(ty)) {
            _ if components == 0 || !self.types.content(ty).has_objects => 0,
            (inner, Some(_)) => {
                let whole =
                    self.objects_before(inner, class, each).saturating_mul(components / each);
                whole.saturating_add(self.objects_before(inner, class, components % each))
            }
            (Type::Object(_), _) => self
                .types
                .object(ty)
                .and_then(|it| it.kind.resource())
                .is_some_and(|it| it.1 == class)
                .into(),
            _ => {
                let own = |it: &crate::types::Field| {
                    components
                        .saturating_sub(it.offsets[0])
                        .min(self.types.components(it.ty) as u32)
                };
                self.types
                    .fields(ty)
                    .iter()
                    .map(|field| self.objects_before(field.ty, class, own(field)))
                    .fold(0, u32::saturating_add)
            }
        }
    }

    fn object_claims(&self, id: VariableId, claims: &mut Vec<Claim>) -> Result<()> {
        let variable = &self.program[id];
        let reservations = self.reservations_of(id);
        let is_unbounded = self.types.innermost(variable.ty).1 == 0;
        let is_allowed =
            !is_unbounded || self.model() >= 51 && self.options.unbounded_descriptor_tables;
        require!(
            is_allowed,
            variable.at,
            UnboundedArray,
            "an unbounded array needs Shader Model 5.1 and /enable_unbounded_descriptor_tables"
        );
        for &class in &RegisterClass::ALL[..4] {
            let count =
                self.objects_before(variable.ty, class, self.types.components(variable.ty) as u32);
            if count == 0 {
                continue;
            }
            let stated = self.reservation(reservations, letter(class))?;
            let count = if is_unbounded { u32::MAX } else { count };
            claims.push(Claim {
                origin: Origin::Object(id, 0),
                class,
                count,
                at: variable.at,
                stated,
                used: Vec::new(),
            });
            if class == RegisterClass::Sampler {
                let class = RegisterClass::ShaderResource;
                let stated = self.reservation(reservations, b't')?;
                claims.push(Claim {
                    origin: Origin::Combined(id, 0),
                    class,
                    count,
                    at: variable.at,
                    stated,
                    used: Vec::new(),
                });
            }
        }
        Ok(())
    }

    /// Everything that may take registers.
    fn claims(&self, uniforms: &[VariableId]) -> Result<Vec<Claim>> {
        let buffer = |origin, class, at, stated| Claim {
            origin,
            class,
            count: 1,
            at,
            stated,
            used: Vec::new(),
        };
        let mut claims = Vec::from(
            [Origin::Globals, Origin::Parameters]
                .map(|it| buffer(it, RegisterClass::ConstantBuffer, At(0), None)),
        );
        for (declared, id) in self.program.buffers.iter().zip(0..) {
            let class = if declared.is_texture {
                RegisterClass::ShaderResource
            } else {
                RegisterClass::ConstantBuffer
            };
            let stated = self.reservation(&declared.decorations.reservations, letter(class))?;
            let is_misplaced =
                stated.is_none() && declared.decorations.reservations.iter().any(|it| it.applies);
            require!(
                !is_misplaced,
                declared.at,
                InvalidBinding,
                "this buffer requires a '{class}' register"
            );
            claims.push(buffer(Origin::Buffer(BufferId(id)), class, declared.at, stated));
        }
        for &id in
            uniforms.iter().filter(|&&id| self.types.content(self.program[id].ty).has_objects)
        {
            self.object_claims(id, &mut claims)?;
        }
        Ok(claims)
    }

    /// Gives the writable views the registers that they have in another shader.
    fn follow_template(&self, claims: &mut [Claim]) -> Result<()> {
        let template = &self.options.view_registers;
        for claim in claims.iter_mut().filter(|it| it.class == RegisterClass::UnorderedAccess) {
            for &(place, step) in &claim.used {
                let name = &self.b.module.interface.resources[place].name;
                let first = template
                    .iter()
                    .find(|(other, _)| name == other)
                    .and_then(|(_, register)| register.checked_sub(step));
                let Some(index) = first else {
                    require!(
                        !self.options.matches_views,
                        claim.at,
                        RegisterClass,
                        "'{name}' is not in the shader that /matchUAVs names"
                    );
                    continue;
                };
                let own = Reservation {
                    at: claim.at,
                    letter: b'u',
                    index,
                    space: 0,
                    target: Symbol::NONE,
                    applies: true,
                    names_another_stage: false,
                    is_exact: false,
                };
                let agrees = claim.stated.get_or_insert(own).index == index;
                require!(
                    agrees,
                    claim.at,
                    RegisterClass,
                    "'{name}' has another register in the template shader"
                );
            }
        }
        Ok(())
    }

    /// Puts the claims in the order in which FXC places them, and cuts samplers after the last in
    /// use.
    fn order_claims(&self, claims: &mut [Claim]) {
        let has_ranges = self.model() >= 51;
        let used = |claim: &Claim| claim.used.iter().map(|&(_, step)| step + 1).max().unwrap_or(0);
        claims.sort_by_cached_key(|claim| {
            let (rank, size) = match (claim.origin, claim.class) {
                (_, RegisterClass::ConstantBuffer) => (1, 0),
                _ if has_ranges => (u32::from(!matches!(claim.origin, Origin::Object(..))), 0),
                (Origin::Combined(..), _) => {
                    return (0, -i64::from(used(claim)), claim.used.first().map_or(0, |it| it.0));
                }
                (Origin::Object(..), RegisterClass::Sampler) => (2, -i64::from(claim.count)),
                (Origin::Object(..), _) => (2, 0),
                _ => (1, 0),
            };
            (rank, size, claim.at.0 as usize)
        });
        let is_sampled = |claim: &&mut Claim| {
            claim.class == RegisterClass::Sampler || matches!(claim.origin, Origin::Combined(..))
        };
        for claim in
            claims.iter_mut().filter(is_sampled).filter(|it| it.stated.is_none() && !has_ranges)
        {
            claim.count = used(claim);
        }
    }

    /// Whether the finished code reaches the first element of each resource, or may do so.
    fn first_elements(&self) -> Vec<bool> {
        let mut is_reached = vec![false; self.b.module.interface.resources.len()];
        for function in self.b.module.functions() {
            for handle in function.insts().iter().filter(|inst| inst.op == Op::Handle) {
                let index = handle.as_handle().index;
                is_reached[handle.resource()] |= !index.is_some()
                    || function.splat_bits(index).is_none_or(|element| element == 0);
            }
        }
        is_reached
    }

    /// In model 5.1, FXC places last the arrays whose first element is not used. Among themselves
    /// they come as a selection sort of the class leaves them: it takes the first of them that is
    /// left, and swaps it to the end.
    fn order_ranges(&self, claims: &mut Vec<Claim>) {
        /// FXC sorts a longer list in another way, and for that the source's order stands in.
        const SHORT_LIST: usize = 8;
        let first_elements = self.first_elements();
        let is_late = |claim: &Claim| !claim.used.iter().any(|&(place, _)| first_elements[place]);
        for class in
            [RegisterClass::ShaderResource, RegisterClass::Sampler, RegisterClass::UnorderedAccess]
        {
            let listed =
                claims.extract_if(.., |claim| claim.class == class && !claim.used.is_empty());
            let mut listed: Vec<_> = listed.enumerate().collect();
            let mut end = listed.len();
            if end <= SHORT_LIST {
                while let Some(first) = listed[..end].iter().position(|(_, claim)| is_late(claim)) {
                    end -= 1;
                    listed.swap(first, end);
                }
            }
            listed[..end].sort_by_key(|(position, claim)| (is_late(claim), *position));
            claims.extend(listed.into_iter().map(|(_, claim)| claim));
        }
    }

    /// Gives the resources that stay, in the order of reflection.
    pub(super) fn assign_registers(
        &mut self,
        uniforms: &[VariableId],
        usage: &[Usage],
    ) -> Result<Vec<usize>> {
        let mut claims = self.claims(uniforms)?;
        let places: foldhash::HashMap<_, _> =
            claims.iter().enumerate().map(|(place, it)| ((it.origin, it.class), place)).collect();
        for (resource, &origin) in
            self.t.resources.origins.iter().enumerate().filter(|(it, _)| !usage[*it].is_empty())
        {
            let class = self.b.module.interface.resources[resource].register.class;
            let (first, step) = match origin {
                Origin::Object(id, component) => (
                    Origin::Object(id, 0),
                    self.objects_before(self.program[id].ty, class, component),
                ),
                Origin::Combined(id, component) => (
                    Origin::Combined(id, 0),
                    self.objects_before(self.program[id].ty, RegisterClass::Sampler, component),
                ),
                Origin::Tables(_)
                | Origin::Instances(_)
                | Origin::AnyBuffer
                | Origin::Member(..) => continue,
                _ => (origin, 0),
            };
            claims[places[&(first, class)]].used.push((resource, step));
        }
        self.follow_template(&mut claims)?;
        self.order_claims(&mut claims);
        if self.model() >= 51 {
            self.order_ranges(&mut claims);
        }
        let firsts = self.place_claims(&claims)?;
        let mut order = Vec::new();
        for (claim, (space, first)) in claims.iter().zip(firsts) {
            let kind = [RegisterClass::ShaderResource, RegisterClass::Sampler]
                .iter()
                .position(|&class| class == claim.class);
            if let (Origin::Object(id, _), Some(kind)) = (claim.origin, kind)
                && let Some(last) = claim.used.iter().map(|&(_, step)| step).max()
                && self.types.innermost_object(self.program[id].ty).is_none()
            {
                self.t.uniforms.object_slots.entry(id).or_default()[kind] = Some((first, last + 1));
            }
            for &(place, step) in &claim.used {
                let resource = &mut self.b.module.interface.resources[place];
                resource.register.space = space;
                resource.register.index = first.saturating_add(step);
                resource.declared.has_register = claim.stated.is_some();
                order.push(place);
            }
        }
        self.mark_read_members();
        // Reflection lists the layouts of constants in the order of the source.
        order.sort_by_key(|&place| {
            let declared_at = match self.t.resources.origins[place] {
                Origin::Globals => Some(0),
                Origin::Parameters => Some(1),
                Origin::Buffer(id) => Some(2 + self.program[id].at.0),
                // A `ConstantBuffer` stands among them.
                Origin::Object(id, _)
                    if self.b.module.interface.resources[place].layout.is_some()
                        && self.b.module.interface.resources[place].kind
                            != ResourceKind::StructuredBuffer =>
                {
                    Some(2 + self.program[id].at.0)
                }
                _ => None,
            };
            (declared_at.is_none(), declared_at, self.b.module.interface.resources[place].register)
        });
        Ok(order)
    }

    /// The space and the first register of each claim.
    fn place_claims(&self, claims: &[Claim]) -> Result<Vec<(u32, u32)>> {
        let mut reserved = BTreeMap::<_, Taken>::new();
        let mut occupied = BTreeMap::<_, Taken>::new();
        let targets = self
            .b
            .module
            .interface
            .outputs
            .iter()
            .filter(|it| it.system_value == Some(SystemValue::Target));
        let targets = targets
            .map(|it| it.index + 1)
            .max()
            .filter(|_| self.profile.stage == Stage::Pixel && self.model() < 51)
            .unwrap_or(0);
        let views = reserved.entry((RegisterClass::UnorderedAccess, 0)).or_default();
        views.take(0, targets);
        for &(_, register) in &self.options.view_registers {
            views.take(register, 1);
        }
        for claim in claims {
            let is_used = !claim.used.is_empty();
            let class = claim.class;
            let Some(stated) = claim.stated else {
                let id = if let Origin::Object(id, _) = claim.origin { Some(id) } else { None };
                // Sources that also serve Direct3D 9 give a texture the register of its sampler.
                let is_texture = |&(place, _): &(usize, u32)| {
                    self.b.module.interface.resources[place].kind.is_texture()
                };
                let may_be_sampler = class == RegisterClass::ShaderResource
                    && self.model() < 51
                    && claim.used.iter().all(is_texture);
                let is_placed = |it: &crate::tree::Decorations| {
                    it.reservations
                        .iter()
                        .any(|it| it.applies && !(may_be_sampler && it.letter == b's'))
                        || it.packed_at.is_some() && class == RegisterClass::Sampler
                };
                let is_alone = |id: &VariableId| {
                    (is_used || self.model() >= 51)
                        && !self.types.content(self.program[*id].ty).has_numbers
                };
                let is_misplaced = id
                    .filter(is_alone)
                    .and_then(|id| self.program[id].decorations.as_deref())
                    .is_some_and(is_placed);
                require!(
                    !is_misplaced,
                    claim.at,
                    RegisterClass,
                    "invalid register semantic: a '{class}' register is required"
                );
                continue;
            };
            require!(
                stated.space == 0 || self.model() >= 51,
                stated.at,
                RegisterSyntax,
                "register spaces need Shader Model 5.1"
            );
            // Before model 5.1, a declaration keeps its registers free even while it is not used.
            let keeps_unused = self.model() < 51 && !matches!(claim.origin, Origin::Combined(..));
            if !is_used && !keeps_unused {
                continue;
            }
            let is_output = class == RegisterClass::UnorderedAccess
                && claim.used.iter().any(|&(_, step)| stated.index.saturating_add(step) < targets);
            require!(
                !is_output,
                stated.at,
                RegisterClass,
                "UAV registers live in the same name space as outputs, so they must be bound to at least u{targets}"
            );
            reserved.entry((class, stated.space)).or_default().take(stated.index, claim.count);
            let occupied = occupied.entry((class, stated.space)).or_default();
            let count = if self.model() >= 51 { claim.count } else { 1 };
            let is_free = claim
                .used
                .iter()
                .all(|&(_, step)| occupied.take(stated.index.saturating_add(step), count));
            require!(
                is_free,
                stated.at,
                OverlappingRegisters,
                "overlapping register semantics: '{class}{}' is taken",
                stated.index
            );
        }
        let mut places: Vec<_> =
            claims.iter().map(|it| it.stated.map_or((0, 0), |it| (it.space, it.index))).collect();
        let mut open: Vec<_> = claims
            .iter()
            .zip(&mut places)
            .filter(|(it, _)| it.stated.is_none() && !it.used.is_empty())
            .collect();
        // An unbounded array takes all that is left.
        open.sort_by_key(|(claim, _)| claim.count == u32::MAX);
        for (claim, (_, first)) in open {
            *first = reserved.entry((claim.class, 0)).or_default().take_any(claim.count);
            require!(
                *first < u32::MAX,
                claim.at,
                NoRegisterLeft,
                "no '{}' register is left after an unbounded array",
                claim.class
            );
        }
        Ok(places)
    }
}
