//! Places: a root that holds data, and the way to a part of it.

use super::{Lower, Parts};
use crate::fault::{Result, fail};
use crate::layout::{Packing, WORD};
use crate::syntax::Modifiers;
use crate::tree::{Expression, ExpressionId, Node, VariableId};
use crate::types::{Base, Numeric, Type};
use dxshift_ir::{Lane, Value, Variable};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Write,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Root {
    /// Variables of the builder, from this one on.
    Variables(Variable),
    /// Lanes from this place on in the stack of values, or among the constants.
    Values(u32),
    Constants(u32),
    /// An array of the module.
    Memory(usize),
    /// A uniform variable, or a `ConstantBuffer` as the lane that stands for it.
    Uniform,
    View(Lane),
    /// An object of a class that the application chooses, by the row that says where it is.
    Instance {
        class: Type,
        instance: Value,
    },
    /// One element of a structured buffer.
    Buffer {
        handle: Value,
        element: Value,
    },
    Texel {
        handle: Value,
        coordinate: Value,
    },
    /// The input vertices, or one of them.
    Vertices {
        wiring: u32,
        vertex: Value,
    },
    /// Single numbers from this one on in the list of joined places.
    Joined(u32),
    /// What is written here is lost, as in an attempt that will be repeated.
    Nowhere,
}

/// Some components of a vector or matrix.
#[derive(Clone, Copy, Debug)]
pub(super) struct Picks {
    pub of: Numeric,
    /// Four bits for each.
    components: u64,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    pub root: Root,
    /// The variable that it is in.
    pub owner: Option<VariableId>,
    pub ty: Type,
    /// The components of the root before it, and its offset in the root's packing.
    pub component: u32,
    pub offset: u32,
    /// A computed offset on top, in the root's [`granule`](Lower::granule).
    pub dynamic: Value,
    pub picks: Option<Picks>,
    /// Whether the way to it leads through a `precise` member.
    pub is_precise: bool,
}

impl Picks {
    pub fn get(self, index: usize) -> u32 {
        (self.components >> (4 * index)) as u32 & 15
    }
}

impl Place {
    pub fn new(root: Root, ty: Type, owner: Option<VariableId>) -> Self {
        let dynamic = Value::NONE;
        Self { root, owner, ty, component: 0, offset: 0, dynamic, picks: None, is_precise: false }
    }

    /// All of a numeric place's components, or those that it has picked.
    pub fn picked(&self, whole: Numeric) -> Picks {
        self.picks.unwrap_or(Picks { of: whole, components: 0xfedc_ba98_7654_3210 })
    }

    pub fn pick(self, ty: Type, components: impl Iterator<Item = usize>) -> Self {
        let Type::Numeric(whole) = self.ty else { return self };
        let outer = self.picked(whole);
        let components = components
            .enumerate()
            .fold(0, |all, (index, own)| all | u64::from(outer.get(own)) << (4 * index));
        Self { ty, picks: Some(Picks { components, ..outer }), ..self }
    }

    /// The position in the root of each of its components.
    pub fn positions(&self, count: usize) -> impl Iterator<Item = usize> + use<> {
        let start = self.component as usize;
        let picks = self.picks;
        (0..count).map(move |index| start + picks.map_or(index, |picks| picks.get(index) as usize))
    }
}

impl Lower<'_> {
    pub(super) fn packing(&self, root: Root) -> Packing {
        match root {
            Root::Uniform | Root::View(_) if self.is_legacy() => Packing::Registers,
            Root::Uniform | Root::View(_) | Root::Instance { .. } => Packing::Rows,
            Root::Buffer { .. } => Packing::Tight,
            _ => Packing::Components,
        }
    }

    /// A place for lanes that do not change. It lasts to the end of the statement's block.
    pub(super) fn hold(&mut self, parts: &[Lane], ty: Type, owner: Option<VariableId>) -> Place {
        self.t.values.extend_from_slice(parts);
        Place::new(Root::Values((self.t.values.len() - parts.len()) as u32), ty, owner)
    }

    #[inline]
    pub(super) fn place(&mut self, id: ExpressionId, access: Access) -> Result<Place> {
        match self.program[id] {
            Expression { node: Node::Variable(variable), at, .. } => {
                self.at = at;
                self.variable(variable)
            }
            _ => self.nested(|lower| lower.part(id, access)),
        }
    }

    fn part(&mut self, id: ExpressionId, access: Access) -> Result<Place> {
        let Expression { node, ty, at, .. } = self.program[id];
        match node {
            Node::Field(base, index) => {
                let mut place = self.place(base, access)?;
                let field = &self.types.fields(self.program[base].ty)[index as usize];
                place.is_precise |= field.modifiers.contains(Modifiers::PRECISE);
                place.component += field.offsets[0];
                place.offset += field.offsets[self.packing(place.root) as usize];
                Ok(Place { ty: field.ty, ..place })
            }
            Node::Swizzle(base, picks) => {
                let picks = picks.into_iter().map(usize::from).take(self.types.components(ty));
                self.place(base, access).map(|place| place.pick(ty, picks))
            }
            Node::Index(base, index) => self.indexed(base, index, ty, access, at),
            Node::Contents(view) => {
                self.expression(view).map(|parts| Place::new(Root::View(parts[0]), ty, None))
            }
            Node::Convert(base) if self.types.derives(self.program[base].ty, ty) => {
                let place = self.place(base, access)?;
                // An interface keeps its class, which chooses its methods.
                Ok(if self.types.is_interface(ty) { place } else { Place { ty, ..place } })
            }
            Node::Convert(base) if access == Access::Write => {
                self.place(base, access).and_then(|place| self.recast(place, ty))
            }
            Node::Construct(operands) if access == Access::Write && self.program[id].writes => {
                self.join(operands, ty)
            }
            Node::Update { operator, target, value, gives_old } if access == Access::Write => {
                self.update(id, operator, [target, value], gives_old).map(|(_, place)| place)
            }
            _ => self.expression(id).map(|parts| self.hold(&parts, ty, None)),
        }
    }

    fn recast(&mut self, place: Place, ty: Type) -> Result<Place> {
        match (place.ty, ty) {
            (Type::Numeric(from), Type::Numeric(to)) => {
                let (given, wanted) = if from.is_matrix() && to.is_matrix() {
                    (from.columns.into(), to.columns.into())
                } else {
                    (1, 1)
                };
                Ok(place.pick(
                    ty,
                    (0..to.count())
                        .map(|index| (index / wanted * given + index % wanted) % from.count()),
                ))
            }
            _ if place.picks.is_none()
                && self.keeps_order(place.root, place.ty)
                && self.keeps_order(place.root, ty) =>
            {
                Ok(Place { ty, ..place })
            }
            _ => fail!(self.at, CastAsTarget, "cannot use casts on l-values"),
        }
    }

    /// Whether the components of a type lie in a root one after another.
    fn keeps_order(&self, root: Root, ty: Type) -> bool {
        let mut has_columns = false;
        self.types.each_leaf(ty, &mut |leaf| {
            has_columns |= leaf
                .numeric()
                .is_some_and(|it| it.is_column_major() && it.rows > 1 && it.columns > 1);
        });
        match self.packing(root) {
            Packing::Tight => !has_columns && self.types.content(ty).alignment <= WORD,
            packing => packing == Packing::Components,
        }
    }

    #[inline]
    pub(super) fn load(&mut self, place: Place) -> Result<Parts> {
        let count = self.types.components(place.ty);
        self.steps += count;
        let positions = place.positions(count);
        Ok(match place.root {
            Root::Variables(first) => {
                let parts = positions.map(|position| self.b.get(first.offset(position))).collect();
                if self.t.spills.is_empty() { parts } else { self.load_spilled(place, parts)? }
            }
            Root::Values(start) => {
                positions.map(|position| self.t.values[start as usize + position]).collect()
            }
            Root::Constants(start) => {
                positions.map(|position| self.t.constants[start as usize + position]).collect()
            }
            Root::Joined(first) => return self.load_joined(first, place),
            _ => return self.load_outside(place),
        })
    }

    #[inline]
    pub(super) fn store(&mut self, place: Place, parts: &[Lane]) -> Result<()> {
        self.steps += parts.len();
        self.note_content(place, parts);
        let Root::Variables(first) = place.root else { return self.store_outside(place, parts) };
        for (position, &lane) in place.positions(parts.len()).zip(parts) {
            self.b.set(first.offset(position), lane);
        }
        if self.t.spills.is_empty() { Ok(()) } else { self.store_spilled(place, parts) }
    }

    /// Converts a value and stores it, as for an output argument.
    pub fn assign(&mut self, target: ExpressionId, parts: Parts, ty: Type) -> Result<()> {
        // The precision of an intrinsic is not that of the address of its output.
        self.computing_in(Base::Int, |lower| {
            let place = lower.output_place(target)?;
            lower.store_output(place, target, parts, ty)
        })
    }

    pub(super) fn output_place(&mut self, argument: ExpressionId) -> Result<Place> {
        self.place(self.program.recast_numbers(argument).unwrap_or(argument), Access::Write)
    }

    /// Stores a value through the cast that an argument may have.
    pub(super) fn store_output(
        &mut self,
        place: Place,
        argument: ExpressionId,
        parts: Parts,
        ty: Type,
    ) -> Result<()> {
        let parts = self.convert(parts, ty, self.program[argument].ty)?;
        let cast = self.program[argument].ty;
        // Casts within that one only rename the place.
        let is_renamed = self
            .program
            .recast_numbers(argument)
            .is_some_and(|inner| matches!(self.program[inner].node, Node::Convert(_)));
        self.convert(parts, cast, if is_renamed && self.is_legacy() { cast } else { place.ty })
            .and_then(|parts| self.store(place, &parts))
    }
}
