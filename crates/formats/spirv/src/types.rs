//! Types and constants, each declared once.

use crate::sections::{Sections, put};
use dxshift_ir::{Scalar, Type};
use foldhash::HashMap;
use spirv::{Capability, Decoration, Op, StorageClass};

/// Integers below this are found in an array, without hashing.
pub(crate) const SMALL_INTEGERS: usize = 64;

/// The ids of what has been declared, or 0.
pub(crate) struct Known {
    /// The types of values, whose integers are unsigned.
    values: [u32; Type::COUNT],
    /// The same with signed integers.
    signed_values: [u32; Type::COUNT],
    /// The zero of each type.
    zeros: [u32; Type::COUNT],
    /// The small integers that access chains use.
    small: [u32; SMALL_INTEGERS],
    others: HashMap<(u64, u128), u32>,
}

impl Default for Known {
    fn default() -> Self {
        Self {
            values: [0; Type::COUNT],
            signed_values: [0; Type::COUNT],
            zeros: [0; Type::COUNT],
            small: [0; SMALL_INTEGERS],
            others: HashMap::default(),
        }
    }
}

impl Known {
    pub fn reset(&mut self) {
        self.values.fill(0);
        self.signed_values.fill(0);
        self.zeros.fill(0);
        self.small.fill(0);
        self.others.clear();
    }

    fn value_type(&mut self, ty: Type, is_signed: bool) -> &mut u32 {
        if is_signed { &mut self.signed_values[ty.index()] } else { &mut self.values[ty.index()] }
    }
}

impl Sections {
    /// The id for a declaration with this key of at most five words, which `declare` writes if it
    /// is new.
    #[inline]
    pub fn intern(
        &mut self,
        op: Op,
        first: u32,
        rest: &[u32],
        declare: impl FnOnce(&mut Self, u32),
    ) -> u32 {
        let rest = rest.iter().fold(0, |packed, &word| packed << 32 | u128::from(word));
        let key = ((op as u64) << 32 | u64::from(first), rest);
        let next_id = self.next_id();
        let id = *self.known.others.entry(key).or_insert(next_id);
        if id != next_id {
            return id;
        }
        self.id();
        declare(self, id);
        id
    }

    /// A type that consists of these operands.
    pub fn plain_type(&mut self, op: Op, operands: &[u32]) -> u32 {
        self.intern(op, operands.len() as u32, operands, |out, id| {
            out.put_global(op, &[&[id], operands])
        })
    }

    /// The type of a value. Its integers are unsigned.
    #[inline]
    pub fn ty(&mut self, ty: Type) -> u32 {
        match self.known.values[ty.index()] {
            0 => self.declare_value_type(ty, false),
            known => known,
        }
    }

    /// The same, with signed integers if asked, as some variables and images have them.
    pub fn signed_type(&mut self, ty: Type, is_signed: bool) -> u32 {
        let is_signed = is_signed && ty.scalar().is_integer();
        match *self.known.value_type(ty, is_signed) {
            0 => self.declare_value_type(ty, is_signed),
            known => known,
        }
    }

    #[inline(never)]
    fn declare_value_type(&mut self, ty: Type, is_signed: bool) -> u32 {
        let scalar = ty.scalar();
        let id = self.id();
        match scalar {
            _ if ty.lanes() > 1 => {
                let lane = self.signed_type(ty.lane(), is_signed);
                put!(self.globals, Op::TypeVector, id, lane, ty.lanes())
            }
            Scalar::Bool => put!(self.globals, Op::TypeBool, id),
            _ if scalar.is_float() => put!(self.globals, Op::TypeFloat, id, scalar.bits()),
            _ if scalar.is_integer() => {
                put!(self.globals, Op::TypeInt, id, scalar.bits(), is_signed)
            }
            _ => put!(self.globals, Op::TypeVoid, id),
        }
        match scalar {
            Scalar::F16 => self.need(Capability::Float16),
            Scalar::F64 => self.need(Capability::Float64),
            Scalar::I16 => self.need(Capability::Int16),
            Scalar::I64 => self.need(Capability::Int64),
            _ => {}
        }
        *self.known.value_type(ty, is_signed) = id;
        id
    }

    pub fn pointer(&mut self, class: StorageClass, pointee: u32) -> u32 {
        self.plain_type(Op::TypePointer, &[class as u32, pointee])
    }

    /// An array, unbounded if it has no length. A `stride` of 0 leaves it without a layout.
    pub fn array(&mut self, element: u32, length: Option<u32>, stride: u32) -> u32 {
        let length = length.map(|length| self.uint(length));
        let op = if length.is_some() { Op::TypeArray } else { Op::TypeRuntimeArray };
        self.intern(op, element, &[length.unwrap_or(0), stride], |out, id| {
            out.put_global(op, &[&[id, element], length.as_slice()]);
            if stride != 0 {
                out.decorate_with(id, Decoration::ArrayStride, stride);
            }
        })
    }

    /// The struct of a buffer that holds one array.
    pub fn block(&mut self, array: u32, decoration: Decoration) -> u32 {
        // The key is not `TypeStruct`, so that a plain struct of the same array stays apart.
        self.intern(Op::MemberDecorate, array, &[decoration as u32], |out, id| {
            put!(out.globals, Op::TypeStruct, id, array);
            put!(out.decorations, Op::MemberDecorate, id, 0, Decoration::Offset, 0);
            out.decorate(id, decoration);
        })
    }

    #[inline]
    pub fn uint(&mut self, value: u32) -> u32 {
        match self.known.small.get(value as usize) {
            Some(&known @ 1..) => known,
            _ => self.constant(Scalar::I32, value.into()),
        }
    }

    pub fn constant(&mut self, scalar: Scalar, bits: u64) -> u32 {
        let ty = self.ty(scalar.times(1));
        let words = [bits as u32, (bits >> 32) as u32];
        let declare = |out: &mut Self, id: u32| match scalar {
            Scalar::Bool if bits != 0 => put!(out.globals, Op::ConstantTrue, ty, id),
            Scalar::Bool => put!(out.globals, Op::ConstantFalse, ty, id),
            Scalar::I64 | Scalar::F64 => {
                put!(out.globals, Op::Constant, ty, id, words[0], words[1])
            }
            _ => put!(out.globals, Op::Constant, ty, id, words[0]),
        };
        if scalar != Scalar::I32 || bits >= self.known.small.len() as u64 {
            return self.intern(Op::Constant, ty, &words, declare);
        }
        if self.known.small[bits as usize] == 0 {
            let id = self.id();
            self.known.small[bits as usize] = id;
            declare(self, id);
        }
        self.known.small[bits as usize]
    }

    /// A scalar or vector constant with these bits in its lanes.
    pub fn constants(&mut self, scalar: Scalar, bits: &[u64]) -> u32 {
        // Most vectors repeat their first lane, which is then looked up only once.
        let mut lanes = [self.constant(scalar, bits[0]); 4];
        if bits.len() == 1 {
            return lanes[0];
        }
        for index in (1..bits.len()).filter(|&index| bits[index] != bits[0]) {
            lanes[index] = self.constant(scalar, bits[index]);
        }
        let ty = self.ty(scalar.times(bits.len()));
        let lanes = &lanes[..bits.len()];
        self.intern(Op::ConstantComposite, ty, lanes, |out, id| {
            out.put_global(Op::ConstantComposite, &[&[ty, id], lanes])
        })
    }

    pub fn splat(&mut self, ty: Type, bits: u64) -> u32 {
        self.constants(ty.scalar(), &[bits; 4][..ty.lanes()])
    }

    #[inline]
    pub fn zero(&mut self, ty: Type) -> u32 {
        if self.known.zeros[ty.index()] == 0 {
            self.known.zeros[ty.index()] = self.splat(ty, 0);
        }
        self.known.zeros[ty.index()]
    }

    pub fn float(&mut self, ty: Type, value: f64) -> u32 {
        self.splat(ty, dxshift_ir::eval::from_float(ty.scalar(), value))
    }
}
