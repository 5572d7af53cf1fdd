//! Handles. One is kept as its resource and index, and made anew where it is used.

use super::Lift;
use super::values::{Form, Lifted, wrong_type};
use crate::model::{Type, ValueKind};
use crate::numbers::{CLASSES, property};
use crate::opcode::Opcode;
use crate::resources::{resource_of, widened};
use crate::{Decoder, Program};
use dxshift_interface::{
    Register, RegisterClass, Resource, ResourceKind, Result, bail, ensure, error,
};
use dxshift_ir::{Flags, Op, Value};
use foldhash::HashMap;

/// The register space through which AMD's extensions reach the driver.
const AMD_EXTENSIONS: u32 = 0x7fff_0ade;

/// The element of the buffer through which NVIDIA's do. Stripping keeps the names of types.
const NVIDIA_EXTENSIONS: &[u8] = b"struct.NvShaderExtnStruct";

#[derive(Default)]
pub(super) struct Handles {
    /// The resource that starts at each register, once a handle has asked for one.
    bound: HashMap<Register, u16>,
    /// The view of a heap for each annotation.
    heaps: HashMap<[u32; 2], u16>,
    /// The 64-bit view of each view of a heap that needs one.
    wide: HashMap<u16, u16>,
}

impl Handles {
    pub fn reset(&mut self) {
        self.bound.clear();
        self.heaps.clear();
        self.wide.clear();
    }
}

/// Refuses a program that talks to one vendor's driver.
pub(super) fn refuse_extensions(program: &Program, resources: &[Resource]) -> Result<()> {
    let is_extended = resources.iter().any(|resource| resource.register.space == AMD_EXTENSIONS);
    ensure!(!is_extended, Unsupported, "AMD's shader extensions cannot be translated");
    if !resources.iter().any(|resource| resource.counter) {
        return Ok(());
    }
    // The code is decoded without the names of types, which few shaders need.
    let mut decoder = Decoder::default();
    let module = decoder.decode_declarations(program)?;
    let is_nvidia = |ty: &Type| match *ty {
        Type::Struct { name: Some(name), .. } => module.text(name).starts_with(NVIDIA_EXTENSIONS),
        _ => false,
    };
    ensure!(
        !module.types.iter().any(is_nvidia),
        Unsupported,
        "NVIDIA's shader extensions (NVAPI) cannot be translated"
    );
    Ok(())
}

impl Lift<'_> {
    /// The members of an argument that is a constant struct of numbers.
    fn constant_struct<const N: usize>(&self, position: usize) -> Result<[u32; N]> {
        let members = match self.module[self.argument_id(position)?].kind {
            ValueKind::Null => return Ok([0; N]),
            ValueKind::Aggregate(members) if members.len() == N => self.module.operands(members),
            _ => return Err(wrong_type()),
        };
        Ok(std::array::from_fn(|index| self.module.bits(members[index]).unwrap_or(0) as u32))
    }

    pub(super) fn create_handle(&mut self, opcode: Opcode) -> Result<Lifted> {
        let (resource, position) = match opcode {
            Opcode::CreateHandleFromHeap => {
                return Ok(Lifted::new(Form::Heap(self.immediate(2)? != 0), self.integer(0)?));
            }
            Opcode::CreateHandle => {
                let class = self.immediate(0)? as usize;
                let id = self.immediate(1)? as usize;
                (self.entry.resources.get(class).and_then(|class| class.clone().nth(id)), 2)
            }
            _ => {
                let [index, _, space, class] = self.constant_struct(0)?;
                let class = CLASSES.get(class as usize);
                (class.and_then(|&class| self.resource_at(Register { class, space, index })), 1)
            }
        };
        // The register is at `position`, and whether it may differ between lanes follows it.
        let resource = resource
            .ok_or_else(|| error!(Invalid, "a handle names a resource that is not declared"))?;
        let declared = &self.b.module.interface.resources[resource];
        let first = declared.register.index;
        let count = declared.count;
        let form =
            Form::Handle(resource as u16, count != Some(1) && self.immediate(position + 1)? != 0);
        if count == Some(1) {
            return Ok(Lifted::new(form, self.b.uint(0)));
        }
        let register = self.integer(position)?;
        Ok(Lifted::new(form, self.b.binary_bits(Op::IAdd, register, first.wrapping_neg().into())))
    }

    /// The resource whose range starts at a register.
    fn resource_at(&mut self, register: Register) -> Option<usize> {
        let bound = &mut self.tables.handles.bound;
        if bound.is_empty() {
            let resources = &self.b.module.interface.resources;
            bound.extend(resources.iter().map(|resource| resource.register).zip(0..));
        }
        bound.get(&register).map(|&resource| resource.into())
    }

    pub(super) fn annotate_handle(&mut self) -> Result<Lifted> {
        let handle = self.lifted(self.argument_id(0)?)?;
        let Form::Heap(non_uniform) = handle.form else { return Ok(handle) };
        let [basic, detail] = self.constant_struct(1)?;
        // The alignment makes no difference.
        let key = [basic & !property::ALIGNMENT, detail];
        let resource = match self.tables.handles.heaps.get(&key) {
            Some(&known) => known,
            None => self.b.declare_resource(heap_view(basic, detail)?) as u16,
        };
        self.tables.handles.heaps.insert(key, resource);
        Ok(Lifted::new(Form::Handle(resource, non_uniform), handle.value))
    }

    /// The handle in an argument.
    pub(super) fn handle(&mut self, position: usize) -> Result<Value> {
        let handle = self.lifted(self.argument_id(position)?)?;
        let Form::Handle(resource, non_uniform) = handle.form else {
            bail!(Invalid, "an argument is not a typed handle")
        };
        let is_array =
            self.b.module.interface.resources[usize::from(resource)].is_descriptor_array();
        Ok(self.b.handle(
            resource.into(),
            if is_array { handle.value } else { Value::NONE },
            non_uniform,
        ))
    }

    /// The same texture with 64-bit texels. No annotation says that one from a heap has them.
    pub(super) fn wide_handle(&mut self, handle: Value) -> Value {
        let inst = self.b.code()[handle];
        let resource = self.b.resource(handle);
        if !resource.heap {
            return handle;
        }
        let wide = resource.clone().with_component(widened(resource.component));
        let index = *self
            .tables
            .handles
            .wide
            .entry(inst.resource() as u16)
            .or_insert_with(|| self.b.declare_resource(wide) as u16);
        let is_non_uniform = inst.flags().contains(Flags::NON_UNIFORM);
        self.b.handle(index.into(), inst.as_handle().index, is_non_uniform)
    }
}

/// The whole heap as an array of what an annotation's two words describe.
fn heap_view(basic: u32, detail: u32) -> Result<Resource> {
    let class = match ResourceKind::from_code(basic & property::KIND) {
        Some(ResourceKind::Sampler) => RegisterClass::Sampler,
        Some(ResourceKind::ConstantBuffer) => RegisterClass::ConstantBuffer,
        _ if basic & property::WRITABLE != 0 => RegisterClass::UnorderedAccess,
        _ => RegisterClass::ShaderResource,
    };
    let register = Register { class, space: Register::HEAP_SPACE, index: 0 };
    let has_extra = basic & property::COMPARISON_OR_COUNTER != 0;
    let mut view = resource_of(register, basic & property::KIND, detail)?;
    view.count = None;
    view.heap = true;
    view.rasterizer_ordered = basic & property::RASTERIZER_ORDERED != 0;
    view.globally_coherent = basic & property::GLOBALLY_COHERENT != 0;
    view.comparison = has_extra && class == RegisterClass::Sampler;
    view.counter = has_extra && class == RegisterClass::UnorderedAccess;
    Ok(view)
}
