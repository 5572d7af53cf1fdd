//! Ties parameters to signatures, and loads and stores through them.

use crate::fault::{Result, fail, fault, require};
use crate::lower::Lower;
use crate::lower::precision::Exactness;
use crate::lower::signature::{Element, Port, Wire, Wiring};
use crate::object::Role;
use crate::syntax::Modifiers;
use crate::tree::{FunctionId, VariableId};
use crate::types::{Object, Type};
use dxshift_interface::{Domain, InputPrimitive, Interpolation, Side, Stage, SystemValue, Varying};
use dxshift_ir::{Inst, Op};

const PRIMITIVES: [(Modifiers, InputPrimitive, u32); 5] = [
    (Modifiers::POINT, InputPrimitive::Point, 1),
    (Modifiers::LINE, InputPrimitive::Line, 2),
    (Modifiers::TRIANGLE, InputPrimitive::Triangle, 3),
    (Modifiers::LINEADJ, InputPrimitive::LineAdjacency, 4),
    (Modifiers::TRIANGLEADJ, InputPrimitive::TriangleAdjacency, 6),
];

/// What a parameter of an entry point is.
pub(super) enum Binding {
    Uniform,
    Wires {
        inputs: Vec<Wire>,
        outputs: Vec<Wire>,
    },
    /// These two name a wiring.
    Vertices(u32),
    Stream(u32),
}

#[derive(Default)]
pub(super) struct Ports {
    pub elements: Vec<Element>,
    /// The wires and the stream of each wiring.
    wirings: Vec<(Vec<Wire>, u32)>,
    streams: u8,
    /// The control points that the main function of a hull shader reads and writes.
    patches: [Option<(Type, u32, u32)>; 2],
    /// The input patch, if a hull shader without a result passes it on.
    pub passed_through: Option<u32>,
    /// Where the distance from each of `[clipplanes]` goes.
    pub distances: Vec<Wire>,
}

impl Ports {
    fn add_wiring(&mut self, wires: Vec<Wire>, stream: u8) -> u32 {
        self.wirings.push((wires, stream.into()));
        self.wirings.len() as u32 - 1
    }
}

impl Lower<'_> {
    fn wires(&mut self, ty: Type, port: Port, ports: &mut Ports) -> Result<Vec<Wire>> {
        let mut wires = Vec::new();
        // What goes into a stream is not followed back.
        let reach =
            if self.profile.stage == Stage::Geometry { Exactness::All } else { Exactness::Some };
        self.note_precise(port.modifiers, reach);
        for field in self.types.fields(self.types.innermost(ty).0) {
            self.note_precise(field.modifiers, reach);
            if let (Some(outer), Some(_)) = (port.semantic, field.semantic) {
                self.warn(fault!(
                    outer.at,
                    OverriddenSemantic,
                    "semantics in type overridden by variable/function or enclosing type"
                ));
            }
        }
        self.collect(ty, port, &mut ports.elements, &mut wires).map(|()| wires)
    }

    /// Gives a binding for each parameter, and then one for the result.
    pub(super) fn bind_ports(
        &mut self,
        id: FunctionId,
        is_patch_function: bool,
        ports: &mut Ports,
    ) -> Result<Vec<Binding>> {
        let function = &self.program[id];
        let stage = self.profile.stage;
        let side = if is_patch_function { Side::Patch } else { Side::Output };
        let name = self.name(function.name);
        let at = function.at;
        let port = Port {
            side,
            stream: 0,
            modifiers: function.modifiers,
            semantic: function.semantic,
            name,
            at,
        };
        let has_result = function.result != Type::Void;
        require!(
            !has_result || !matches!(stage, Stage::Compute | Stage::Geometry),
            at,
            OutputSemantic,
            "'{name}': a {stage} shader cannot return a value"
        );
        let mut outputs = self.wires(function.result, port, ports)?;
        if stage == Stage::Hull && !is_patch_function {
            let count = self.b.module.interface.execution.output_vertices;
            ports.patches[1] = Some((function.result, count, ports.add_wiring(outputs.clone(), 0)));
        }
        let mut seen = [false; 2];
        let bindings = function
            .parameters
            .iter()
            .map(|&parameter| self.bind_port(parameter, side, &mut seen, ports));
        let mut bindings = bindings.collect::<Result<Vec<_>>>()?;
        if stage == Stage::Hull && !is_patch_function && !has_result {
            let Some((element, count, wiring)) = ports.patches[0] else {
                fail!(
                    at,
                    PassThroughPatch,
                    "'{name}': a hull shader without a result needs an InputPatch to pass on"
                )
            };
            outputs = self.wires(element, port, ports)?;
            ports.patches[1] = Some((element, count, ports.add_wiring(outputs.clone(), 0)));
            ports.passed_through = Some(wiring);
        }
        let planes = self
            .attribute(function, "clipplanes")
            .filter(|_| stage == Stage::Vertex && !self.is_legacy());
        for index in 0..planes.map_or(0, |it| it.arguments.range().len().div_ceil(4)) {
            let lanes = planes.map_or(0, |it| it.arguments.range().len() - 4 * index).min(4);
            ports.distances.extend(self.add_clip_distances(
                index as u32,
                lanes,
                at,
                &mut ports.elements,
            )?);
        }
        bindings.push(Binding::Wires { inputs: Vec::new(), outputs });
        Ok(bindings)
    }

    fn bind_port(
        &mut self,
        id: VariableId,
        written: Side,
        seen: &mut [bool; 2],
        ports: &mut Ports,
    ) -> Result<Binding> {
        let parameter = &self.program[id];
        let stage = self.profile.stage;
        let name = self.name(parameter.name);
        let at = parameter.at;
        let modifiers = parameter.modifiers;
        let ty = parameter.ty;
        let port = Port {
            side: Side::Input,
            stream: 0,
            modifiers,
            semantic: parameter.semantic(),
            name,
            at,
        };
        match self.types.object(ty).map(|object| (object, object.kind.role)) {
            _ if self.is_uniform(id) => {
                let is_allowed = written != Side::Patch || !modifiers.contains(Modifiers::UNIFORM);
                require!(
                    is_allowed,
                    at,
                    Impossible,
                    "'{name}': a patch constant function cannot have uniform parameters"
                );
                return Ok(Binding::Uniform);
            }

            Some((object, Role::Stream(topology))) => {
                require!(
                    stage == Stage::Geometry && modifiers.contains(Modifiers::IN | Modifiers::OUT),
                    at,
                    GeometryParameter,
                    "'{name}': a stream must be an inout parameter of a geometry shader"
                );
                let stream = ports.streams;
                let known = self.b.module.interface.execution.topology.replace(topology);
                let are_points = known.is_none()
                    || known == Some(topology)
                        && topology == dxshift_interface::Topology::PointList;
                require!(
                    stream < if self.model() < 50 { 1 } else { 4 } && are_points,
                    at,
                    GeometryParameter,
                    "'{name}': several streams need Shader Model 5 and points"
                );
                ports.streams += 1;
                let wires =
                    self.wires(object.element, Port { side: Side::Output, stream, ..port }, ports)?;
                return Ok(Binding::Stream(ports.add_wiring(wires, stream)));
            }
            _ => {}
        }
        if let Some((array, kind)) =
            self.types.array(ty).and_then(|array| Some((array, array.patch?)))
        {
            return self.bind_patch(
                Object { kind, element: array.element, count: array.length },
                port,
                written,
                seen,
                ports,
            );
        }
        if let Some(array) = self.types.array(ty).filter(|_| stage == Stage::Geometry) {
            let execution = &mut self.b.module.interface.execution;
            if let Some(&(_, primitive, vertices)) =
                PRIMITIVES.iter().find(|it| modifiers.contains(it.0))
            {
                let agrees = execution
                    .input_primitive
                    .replace(primitive)
                    .is_none_or(|known| known == primitive);
                require!(
                    agrees && array.length == vertices,
                    at,
                    GeometryParameter,
                    "'{name}': the array must have {vertices} elements for the one primitive"
                );
            }
            require!(
                [0, array.length].contains(&execution.input_vertices),
                at,
                GeometryParameter,
                "'{name}': all input arrays must have one length"
            );
            execution.input_vertices = array.length;
            let wires = self.wires(array.element, port, ports)?;
            return Ok(Binding::Vertices(ports.add_wiring(wires, 0)));
        }
        require!(
            !modifiers.intersects(Modifiers::PRIMITIVE) || stage != Stage::Geometry,
            at,
            GeometryParameter,
            "'{name}': a primitive must be an array"
        );
        let mut inputs = Vec::new();
        let mut outputs = Vec::new();
        if modifiers.contains(Modifiers::IN) {
            inputs = self.wires(
                ty,
                Port {
                    side: if stage == Stage::Domain { Side::Patch } else { Side::Input },
                    ..port
                },
                ports,
            )?;
            let is_apart = |wire: &Wire| ports.elements[wire.element].is_apart();
            require!(
                !matches!(stage, Stage::Hull | Stage::Geometry) || inputs.iter().all(is_apart),
                at,
                InvalidSemantic,
                "'{name}': this input must be in an array of vertices"
            );
        }
        if modifiers.contains(Modifiers::OUT) {
            let is_allowed = written == Side::Patch
                || matches!(stage, Stage::Vertex | Stage::Pixel | Stage::Domain);
            require!(
                is_allowed,
                at,
                Impossible,
                "'{name}': a {stage} shader cannot have output parameters"
            );
            outputs = self.wires(ty, Port { side: written, ..port }, ports)?;
        }
        Ok(Binding::Wires { inputs, outputs })
    }

    fn bind_patch(
        &mut self,
        patch: Object,
        port: Port,
        written: Side,
        seen: &mut [bool; 2],
        ports: &mut Ports,
    ) -> Result<Binding> {
        let Port { name, at, .. } = port;
        let stage = self.profile.stage;
        let is_output = patch.kind.role == Role::OutputPatch;
        let is_allowed = if is_output {
            stage == Stage::Domain || written == Side::Patch
        } else {
            stage == Stage::Hull || stage == Stage::Geometry && self.model() >= 50
        };
        require!(
            is_allowed,
            at,
            PatchParameter,
            "'{name}': this function cannot have an {}",
            patch.kind.name
        );
        require!(
            !std::mem::replace(&mut seen[usize::from(is_output)], true),
            at,
            PatchParameter,
            "'{name}': may only have one {} parameter",
            patch.kind.name
        );
        require!(
            patch.count <= 32,
            at,
            AttributeRange,
            "maximum {} control point count (32) exceeded ({})",
            self.profile,
            patch.count
        );
        if let Some((element, count, wiring)) = ports.patches[usize::from(is_output)] {
            let agrees = self.types.same(element, patch.element) && count == patch.count;
            require!(
                agrees,
                at,
                PatchType,
                "'{name}': the patch constant function must use the control points of the main function"
            );
            return Ok(Binding::Vertices(wiring));
        }
        let execution = &mut self.b.module.interface.execution;
        execution.input_vertices = patch.count;
        execution.input_primitive = (stage == Stage::Geometry).then_some(InputPrimitive::Patch);
        let wires = self.wires(patch.element, port, ports)?;
        let wiring = ports.add_wiring(wires, 0);
        ports.patches[usize::from(is_output)] = Some((patch.element, patch.count, wiring));
        Ok(Binding::Vertices(wiring))
    }

    pub(super) fn declare_ports(&mut self, ports: &mut Ports) -> Result<()> {
        self.declare_elements(&mut ports.elements)?;
        let resolve = |wire: &Wire| (ports.elements[wire.element].id, wire.lane, wire.base);
        self.t.wirings.extend(ports.wirings.iter().map(|(wires, stream)| Wiring {
            wires: wires.iter().map(resolve).collect(),
            stream: *stream,
        }));
        let is_level_9 = matches!(self.profile.variant, dxshift_interface::Variant::Level9(_));
        let interface = &mut self.b.module.interface;
        let count = |side, value| {
            interface.signature(side).iter().filter(|it| it.system_value == Some(value)).count()
        };
        match interface.stage {
            Stage::Geometry => require!(
                interface.execution.input_primitive.is_some(),
                self.at,
                GeometryParameter,
                "the entry point needs an input primitive"
            ),
            Stage::Vertex if interface.model.major < 4 || is_level_9 => require!(
                count(Side::Output, SystemValue::Position) == 1,
                self.at,
                UnwrittenPosition,
                "a vertex shader must write all four components of POSITION"
            ),
            Stage::Pixel if interface.model.major < 4 => {
                let targets = interface
                    .outputs
                    .iter()
                    .filter(|it| it.system_value == Some(SystemValue::Target));
                let is_whole =
                    targets.clone().zip(0..).all(|(it, index)| it.index == index && it.used == 15)
                        && targets.count() > 0;
                require!(
                    is_whole,
                    self.at,
                    UnwrittenColor,
                    "a pixel shader must write all four components of COLOR0, and of each colour up to its last"
                );
            }
            Stage::Hull | Stage::Domain => {
                let wanted = match interface.execution.domain {
                    Some(Domain::Quad) => (4, 2),
                    Some(Domain::Triangle) => (3, 1),
                    _ => (2, 0),
                };
                let given = (
                    count(Side::Patch, SystemValue::TessFactor),
                    count(Side::Patch, SystemValue::InsideTessFactor),
                );
                require!(
                    given == wanted,
                    self.at,
                    TessellationFactors,
                    "the domain needs {} SV_TessFactor and {} SV_InsideTessFactor",
                    wanted.0,
                    wanted.1
                );
                interface.execution.input_vertices = interface.execution.input_vertices.max(1);
            }
            _ => {}
        }
        Ok(())
    }

    /// What Direct3D would refuse when the shader is created.
    fn check_output_sizes(&self) -> Result<()> {
        let interface = &self.b.module.interface;

        for stream in interface.outputs.chunk_by(|a, b| a.stream == b.stream) {
            let is_distance = |it: &&Varying| {
                matches!(
                    it.system_value,
                    Some(SystemValue::ClipDistance | SystemValue::CullDistance)
                )
            };
            let distances: usize = stream.iter().filter(is_distance).map(Varying::lanes).sum();
            require!(
                distances <= 8,
                self.at,
                Signature,
                "there are {distances} clip and cull distances; the limit is 8"
            );
            let words = stream.iter().map(Varying::lanes).sum::<usize>()
                * interface.execution.output_vertices as usize;
            let fits = interface.stage != Stage::Geometry || words <= 1024;
            require!(
                fits,
                self.at,
                Validation,
                "maxvertexcount vertices have {words} components; the limit is 1024"
            );
        }
        Ok(())
    }

    /// Notes which inputs the finished code reads.
    pub(super) fn finish_ports(&mut self, ports: &Ports) -> Result<()> {
        let reads = |inst: &&Inst| {
            matches!(inst.op, Op::LoadVarying | Op::AtCentroid | Op::AtSample | Op::AtOffset)
        };
        let read: foldhash::HashSet<_> = self
            .b
            .module
            .functions()
            .flat_map(|it| it.insts())
            .filter(reads)
            .map(Inst::varying)
            .collect();
        for element in ports.elements.iter().filter(|it| {
            it.id.side() == Side::Input
                || self.profile.stage == Stage::Domain && it.id.side() == Side::Patch
        }) {
            if !read.contains(&element.id) {
                let signature = self.b.module.interface.signature_mut(element.id.side());
                let varying = &mut signature[element.id.index()];
                varying.used = 0;
                if varying.system_value == Some(SystemValue::SampleIndex) {
                    varying.interpolation = Interpolation::Undefined;
                }
            } else if self.is_legacy() && !self.is_readable(&element.varying) {
                fail!(
                    element.at,
                    InvalidSemantic,
                    "invalid {} input semantic '{}'",
                    self.profile,
                    element.varying
                );
            }
        }
        self.check_output_sizes()?;
        let interface = &self.b.module.interface;
        let reads_position = interface
            .inputs
            .iter()
            .any(|it| it.system_value == Some(SystemValue::Position) && it.used != 0);
        let is_refused = reads_position && interface.has_conservative_depth_at_centre();
        require!(
            !is_refused,
            self.at,
            Validation,
            "with a conservative depth, SV_Position must be centroid or sample"
        );
        self.b
            .module
            .interface
            .inputs
            .pop_if(|it| it.system_value == Some(SystemValue::GsInstanceId) && it.used == 0);
        Ok(())
    }
}
