//! The entry point: its parameters are the stage's inputs and outputs.

mod ports;
mod transfer;

use super::place::{Place, Root};
use super::precision::Exactness;
use super::resource::Referent;
use super::{Lower, Parts};
use crate::fault::{Result, fail, require};
use crate::syntax::Modifiers;
use crate::tree::{ExpressionId, FunctionId, VariableId};
use dxshift_interface::{Execution, Stage};
use dxshift_ir::{Function, Value};
use ports::{Binding, Ports};

/// Each attempt finds at least one mark; real shaders need three at most.
const ATTEMPTS: usize = 16;

/// What to compile.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub function: FunctionId,
    /// In an effect, the values of its uniform parameters.
    pub arguments: Option<&'a [ExpressionId]>,
}

impl<'a> Lower<'a> {
    /// Fills the builder's module.
    pub fn entry_point(&mut self, entry: Entry) -> Result<()> {
        let function = &self.program[entry.function];
        self.at = function.at;
        let execution = self.execution(function)?;
        let patch = self.patch_function(entry.function)?;
        let parameters = [Some(entry.function), patch]
            .into_iter()
            .flatten()
            .flat_map(|id| &self.program[id].parameters);
        let mut uniforms: Vec<_> = parameters
            .filter(|&&id| entry.arguments.is_none() && self.is_uniform(id))
            .copied()
            .collect();
        self.lay_out_uniforms(&uniforms)?;
        self.t.marks = Default::default();
        for attempt in 1.. {
            let marks = self.t.marks.count();
            let exactness = self.exactness;
            let result = self.attempt(entry, patch, &execution);
            if result.is_ok() && self.frame.has_looped_gradient {
                self.mark_varying_loops();
            }
            self.exactness = exactness.max(self.frame.exactness);
            if (marks, exactness) == (self.t.marks.count(), self.exactness) {
                result?;
                break;
            }
            require!(
                attempt < ATTEMPTS,
                function.at,
                Limit,
                "unrolling does not settle within {ATTEMPTS} attempts"
            );
        }
        if self.exactness == Exactness::Some {
            let module = self.b.finish_module();
            self.b.module = dxshift_ir::transform::relax_precise(self.b, module)?;
        }
        let mut usage = Vec::new();
        self.b.module.find_usage(&mut usage);
        self.at = function.at;
        self.check_poison(&usage)?;
        self.check_dimensions(&usage)?;
        if self.profile.stage == Stage::Compute {
            self.check_threads()?;
            self.check_shared_is_stored()?;
        }
        let instances = self.bind_instances(&mut usage)?;
        uniforms.extend(&self.program.reserving);
        uniforms.extend(self.t.resources.origins.iter().filter_map(|origin| origin.object()));
        uniforms.sort_unstable();
        uniforms.dedup();
        if self.is_legacy() {
            return self.assign_legacy_registers(&uniforms, &usage);
        }
        if self.frame.has_branched_gradient {
            let module = self.b.finish_module();
            self.b.module = dxshift_ir::transform::flatten_gradient_branches(self.b, module)?;
        }
        let mut order = self.assign_registers(&uniforms, &usage)?;
        self.b.module.linkage = self.link(&uniforms, &instances, &usage, &mut order)?;
        self.b.module.reorder_resources(&order);
        self.check_overlaps()
    }

    /// The root signature that an entry point states, and its place.
    pub fn root_signature(&self, id: FunctionId) -> Result<Option<(String, u32)>> {
        let at = self
            .attribute(&self.program[id], "RootSignature")
            .map(|it| self.sources.tokens[it.at.0 as usize].offset);
        Ok(self.word(&self.program[id], "RootSignature", |text| Some(text.to_owned()))?.zip(at))
    }

    fn is_uniform(&self, parameter: VariableId) -> bool {
        let parameter = &self.program[parameter];
        let object = self.types.object(self.types.innermost(parameter.ty).0);
        let content = self.types.content(parameter.ty);
        let is_resource = self.types.is_interface(self.types.innermost(parameter.ty).0)
            || content.has_objects
                && !content.has_numbers
                && object.is_none_or(|it| it.kind.resource().is_some());
        parameter.modifiers.contains(Modifiers::UNIFORM) || is_resource
    }

    fn patch_function(&self, main: FunctionId) -> Result<Option<FunctionId>> {
        if self.profile.stage != Stage::Hull {
            return Ok(None);
        }
        let find = |name: &str| {
            self.program
                .functions
                .iter()
                .rposition(|it| self.name(it.name) == name && it.body.is_some())
        };
        let Some(found) = self.word(&self.program[main], "patchconstantfunc", find)? else {
            fail!(
                self.at,
                EntryAttribute,
                "the entry point needs the attribute 'patchconstantfunc'"
            )
        };
        Ok(Some(FunctionId(found as u32)))
    }

    /// Starts an empty module, and forgets all of the last attempt but its marks.
    pub(super) fn begin_attempt(&mut self) {
        self.b.begin_module();
        self.b.module.interface.stage = self.profile.stage;
        self.b.module.interface.model = self.profile.model;
        self.b.module.properties = dxshift_ir::Properties::of_model(self.profile.model);
        self.frame = super::call::Frame { marks: self.t.marks.count(), ..Default::default() };
        self.depth = 0;
        self.jumps.clear();
        self.rolled.clear();
        self.t.resources.reset();
        self.t.uniforms.read.clear();
        self.t.uniforms.instances.clear();
        self.t.uniforms.object_slots.clear();
        self.t.tables.clear();
        self.t.shared.clear();
        self.t.wirings.clear();
        self.t.barriers.clear();
        self.t.loops.clear();
        self.t.faults.clear();
    }

    fn attempt(
        &mut self,
        entry: Entry,
        patch: Option<FunctionId>,
        execution: &Execution,
    ) -> Result<()> {
        self.begin_attempt();
        self.b.module.interface.execution = execution.clone();
        let mut ports = Ports::default();
        let main = self.bind_ports(entry.function, false, &mut ports)?;
        let constants = patch.map(|patch| self.bind_ports(patch, true, &mut ports)).transpose()?;
        self.declare_ports(&mut ports)?;
        self.b.module.main = self.entry_function(entry, &main, &ports)?;
        if let Some((function, bindings)) = patch.zip(constants) {
            self.b.module.patch =
                Some(self.entry_function(Entry { function, ..entry }, &bindings, &ports)?);
        }
        self.finish_ports(&ports)
    }

    /// `bindings` has one for each parameter, and then one for the result.
    fn entry_function(
        &mut self,
        entry: Entry,
        bindings: &[Binding],
        ports: &Ports,
    ) -> Result<Function> {
        let function = &self.program[entry.function];
        self.begin_function(self.program.expressions.len().min(1024));
        self.locate(function.at, crate::types::Base::Int);
        self.start_globals()?;
        let mut arguments = entry.arguments.map(<[_]>::iter);
        for (&id, binding) in function.parameters.iter().zip(bindings) {
            let ty = self.program[id].ty;
            let source = match binding {
                Binding::Uniform => {
                    match arguments
                        .as_mut()
                        .map(|rest| rest.next().copied().or(self.program[id].initializer))
                    {
                        Some(Some(value)) => self.place(value, super::place::Access::Read)?,
                        Some(None) => {
                            fail!(
                                self.program[id].at,
                                NoOverload,
                                "a uniform parameter has no argument"
                            )
                        }
                        None => Place::new(Root::Uniform, ty, Some(id)),
                    }
                }
                &Binding::Vertices(wiring) => {
                    Place::new(Root::Vertices { wiring, vertex: Value::NONE }, ty, None)
                }
                &Binding::Stream(wiring) => {
                    let lane = self.object_lane(Referent::Wired(wiring));
                    self.hold(&[lane], ty, None)
                }
                Binding::Wires { inputs, .. } => {
                    let parts: Parts = inputs
                        .iter()
                        .map(|wire| {
                            self.input(
                                ports.elements[wire.element].id,
                                wire.lane,
                                wire.base,
                                Value::NONE,
                            )
                        })
                        .collect();
                    self.hold(&parts, ty, Some(id))
                }
            };
            self.pass(id, source, false)?;
        }
        let mut result = self.inline(entry.function, function.at)?;
        if let Some(wiring) = ports.passed_through.filter(|_| self.b.module.main.insts().is_empty())
        {
            let own = self.b.system_value(dxshift_interface::SystemValue::OutputControlPointId);
            result = (0..self.t.wirings[wiring as usize].wires.len() as u32)
                .map(|component| self.vertex_input(wiring, own, component))
                .collect();
        }
        let mut position = Parts::new();
        for (index, binding) in bindings.iter().enumerate() {
            let Binding::Wires { outputs, .. } = binding else { continue };
            if !outputs.is_empty() {
                let parts = function.parameters.get(index).map_or(Ok(result.clone()), |&id| {
                    self.variable(id).and_then(|it| self.load(it))
                })?;
                if let Some(&id) = function.parameters.get(index) {
                    self.require_exact(self.program[id].modifiers, self.program[id].ty, &parts);
                }
                let wires: Vec<_> = outputs
                    .iter()
                    .map(|wire| (ports.elements[wire.element].id, wire.lane, wire.base))
                    .collect();
                self.locate(
                    function.parameters.get(index).map_or(function.at, |&id| self.program[id].at),
                    crate::types::Base::Int,
                );
                if index == function.parameters.len() {
                    self.check_result(&parts)?;
                }
                self.store_outputs(&wires, &parts)?;
                let is_position = |wire: &&(dxshift_ir::VaryingId, usize, _)| {
                    self.b.module.varying(wire.0).system_value
                        == Some(dxshift_interface::SystemValue::Position)
                };
                position.extend(
                    wires
                        .iter()
                        .zip(parts)
                        .filter(|(wire, _)| is_position(wire))
                        .map(|(_, lane)| lane),
                );
            }
        }
        self.store_clip_distances(function, &position, ports)?;
        Ok(self.b.finish_function()?)
    }
}
