//! For each result of a shader, what can reach it.

use crate::{Options, Resource, ResourceKind, Result, Side, Translator, lane_letters};
use dxshift_interface::lanes_of;
use dxshift_ir::{Dependences, Effect, Function, Inst, Module, Op, Value};
use std::collections::BTreeMap;

/// What can reach one result: through arithmetic, arrays, or the conditions of branches and loops.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Uses {
    /// An output's semantic, a resource that is written, or `discard`.
    pub result: String,
    /// Semantics with their lanes, such as `TEXCOORD0.xy`.
    pub inputs: Vec<String>,
    /// Variables, or rows such as `c3.xy` and `b1[2].w` where there are no names. `b0[*]` is a
    /// computed row.
    pub constants: Vec<String>,
    /// Textures, samplers and buffers, such as `albedo (t0)`.
    pub resources: Vec<String>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Sink {
    Output(Side, usize),
    Resource(usize),
    Discard,
}

fn sink(function: &Function, inst: &Inst) -> Option<Sink> {
    match inst.op {
        Op::StoreVarying => Some(Sink::Output(inst.varying().side(), inst.varying().index())),
        Op::Discard => Some(Sink::Discard),
        op if op.accesses_resource() && op.effect() == Effect::Write => {
            Some(Sink::Resource(function.resource_of(inst)))
        }
        _ => None,
    }
}

fn resource_name(Resource { name, register, .. }: &Resource) -> String {
    if name.is_empty() || *name == register.to_string() {
        register.to_string()
    } else {
        format!("{name} ({register})")
    }
}

/// The names of some lanes of a row.
fn constant_names(module: &Module, buffer: &Resource, row: Option<u32>, lanes: u8) -> Vec<String> {
    let Some(row) = row else { return vec![format!("{}[*]", buffer.register)] };
    let mut names = Vec::new();
    let mut unnamed = 0;
    for lane in lanes_of(lanes) {
        let byte = 16 * u64::from(row) + 4 * lane as u64;
        let mut members = buffer.layout.iter().flat_map(|layout| &layout.members);
        match members
            .find(|it| byte.checked_sub(it.offset.into()).is_some_and(|step| step < it.size.into()))
        {
            Some(member) => names.push(member.name.to_string()),
            None => unnamed |= 1 << lane,
        }
    }
    if unnamed != 0 {
        let row = match ["c", "i", "b"].get(buffer.register.index as usize) {
            Some(bank) if module.properties.has_constant_banks => format!("{bank}{row}"),
            _ => format!("{}[{row}]", buffer.register),
        };
        names.push(format!("{row}.{}", lane_letters(unnamed)));
    }
    names
}

fn describe(module: &Module, function: &Function, reaching: &[u8]) -> Uses {
    let interface = &module.interface;
    let mut uses = Uses::default();
    let mut varyings = BTreeMap::new();
    let mut rows = BTreeMap::new();
    let mut resources = BTreeMap::new();
    for (inst, &lanes) in function.insts().iter().zip(reaching).filter(|(_, lanes)| **lanes != 0) {
        if inst.loads_varying() {
            *varyings.entry((inst.varying().side(), inst.varying().index())).or_insert(0) |= lanes;
        } else if inst.op == Op::LoadRow {
            let row = function.splat_bits(inst.as_load_row().row).map(|row| row as u32);
            *rows.entry((function.resource_of(inst), row)).or_insert(0) |= lanes;
        } else if inst.op == Op::Handle {
            resources.insert(inst.resource(), &interface.resources[inst.resource()]);
        }
    }
    for ((side, index), lanes) in varyings {
        let prefix = if side == Side::Input { String::new() } else { format!("{side} ") };
        uses.inputs.push(format!(
            "{prefix}{}.{}",
            interface.signature(side)[index],
            lane_letters(lanes)
        ));
    }
    for ((buffer, row), lanes) in rows {
        uses.constants.extend(constant_names(module, &interface.resources[buffer], row, lanes));
    }
    uses.constants.dedup();
    uses.resources = resources
        .into_values()
        .filter(|it| it.kind != ResourceKind::ConstantBuffer)
        .map(resource_name)
        .collect();
    uses
}

/// For each output, each resource that is written and the discards, what can reach it.
///
/// ```
/// let uses = dxshift::slice::uses(include_bytes!("../../examples/tint.dxbc"), &Default::default())?;
/// assert_eq!((&*uses[0].result, &*uses[0].constants[0]), ("SV_Target0", "tint"));
/// # Ok::<(), dxshift::Error>(())
/// ```
///
/// # Errors
/// As for [`translate`](crate::translate).
pub fn uses(input: &[u8], mut options: &Options) -> Result<Vec<Uses>> {
    let module = Translator::new().inspect(input, &mut options)?;
    let mut all = Vec::new();
    for function in module.functions() {
        let dependences = Dependences::of(function);
        let mut sinks = BTreeMap::<_, Vec<(Value, u8)>>::new();
        for (value, inst) in function.iter() {
            if let Some(sink) = sink(function, inst) {
                sinks.entry(sink).or_default().push((value, 15));
            }
        }
        for (sink, writes) in sinks {
            let result = match sink {
                Sink::Output(side, index) => module.interface.signature(side)[index].to_string(),
                Sink::Resource(index) => resource_name(&module.interface.resources[index]),
                Sink::Discard => "discard".into(),
            };
            let mut uses = describe(&module, function, &dependences.reaching(writes));
            uses.resources.retain(|name| *name != result);
            all.push(Uses { result, ..uses });
        }
    }
    Ok(all)
}
