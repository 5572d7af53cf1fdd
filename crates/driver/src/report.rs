//! An inspection as tables for people.

use crate::inspection::{Inspection, Translation};
use dxshift::{
    Execution, Format, Interface, Interpolation, Member, Reflection, Register, Resource, Side,
    SuppliedIn, lane_letters, printable,
};
use std::fmt::Display;

/// Rows of equal length under a title. No text in it has a control character.
#[derive(serde::Serialize)]
pub struct Table {
    /// What it shows.
    pub title: String,
    /// The names of the columns, or nothing.
    pub header: Vec<String>,
    /// At least one row.
    pub rows: Vec<Vec<String>>,
}

impl Inspection {
    /// The inspection for people to read.
    pub fn tables(&self) -> Vec<Table> {
        tables(self)
    }
}

fn tables(inspection: &Inspection) -> Vec<Table> {
    let Inspection { reflection, output, derivation } = inspection;
    let interface = &reflection.interface;
    // An effect has a model only if one of its shaders is chosen.
    let is_shader = interface.model.major > 0
        || !matches!(reflection.format, Format::RootSignature | Format::Effect);
    let title = match &reflection.effect {
        _ if is_shader => format!("{} shader, model {}", interface.stage, interface.model),
        Some(effect) => format!("{} effect", effect.version),
        None => "container".into(),
    };
    let mut tables = Vec::new();
    table(&mut tables, &title, [], summary(reflection));
    table(&mut tables, "Derivation", [], derivation.iter().map(|record| [record.clone()]));
    file_tables(&mut tables, reflection);
    signature(&mut tables, "Inputs", interface, Side::Input, output);
    signature(&mut tables, "Outputs", interface, Side::Output, output);
    signature(&mut tables, "Patch constants", interface, Side::Patch, output);
    resource_tables(&mut tables, interface, output);
    let features = interface.features.iter().map(|feature| [feature.to_string()]);
    table(&mut tables, "Required Direct3D features", [], features);
    if let Some(root) = &reflection.root_signature {
        let title = format!("Root signature {}", root.version);
        table(&mut tables, &title, [], root.to_string().lines().map(|line| [line.into()]));
    }
    if is_shader {
        table(&mut tables, &format!("Output as {}", output.format), [], output_rows(output));
    }
    let supplied = output
        .supplied
        .iter()
        .map(|it| [it.parameter.to_string(), supplied_place(it.place, output.format)]);
    let header = ["value", &format!("in {}", output.format)];
    table(&mut tables, "Supplied by the application", header, supplied);
    tables
}

/// What the file holds beside the shader.
fn file_tables(tables: &mut Vec<Table>, reflection: &Reflection) {
    let part_row = |part: &dxshift::PartInfo| {
        [part.name.clone(), part.offset.to_string(), part.size.to_string()]
    };
    table(tables, "Parts", ["name", "offset", "bytes"], reflection.parts.iter().map(part_row));
    let entry_row = |entry: &dxshift::EntryPoint| {
        [entry.name.to_string(), entry.stage.map_or("ray tracing", dxshift::Stage::name).into()]
    };
    let entries = reflection.entry_points.iter().map(entry_row);
    table(tables, "Entry points", ["name", "stage"], entries);
    if let Some(effect) = &reflection.effect {
        table(tables, "Parameters", [], effect_rows(&effect.parameters, 0, ["", ""]));
        table(tables, "Techniques", [], effect_rows(&effect.techniques, 0, ["", ""]));
    }
}

fn resource_tables(tables: &mut Vec<Table>, interface: &Interface, output: &Translation) {
    let rows = interface.resources.iter().flat_map(|resource| resource_rows(resource, output));
    let header = ["register", "name", "kind", &format!("in {}", output.format)];
    table(tables, "Resources", header, rows);
    for resource in &interface.resources {
        let Some(layout) = &resource.layout else { continue };
        let mut rows = Vec::new();
        member_rows(&layout.members, 0, 0, &mut rows);
        let title = format!("Layout of {} ({} bytes)", resource.name, layout.size);
        table(tables, &title, ["offset", "type", "name", ""], rows);
    }
}

/// Adds rows under a title, unless there are none.
fn table<const H: usize, const N: usize>(
    tables: &mut Vec<Table>,
    title: &str,
    header: [&str; H],
    rows: impl IntoIterator<Item = [String; N]>,
) {
    let rows: Vec<Vec<String>> = rows
        .into_iter()
        .map(|row| row.iter().map(|cell| printable(cell).into()).collect())
        .collect();
    if !rows.is_empty() {
        tables.push(Table {
            title: printable(title).into(),
            header: header.map(String::from).to_vec(),
            rows,
        });
    }
}

/// The items of an effect, with what each holds indented below it.
fn effect_rows(
    items: &[dxshift::effect::SummaryItem],
    depth: usize,
    [open, close]: [&str; 2],
) -> Vec<[String; 3]> {
    let rows = items.iter().flat_map(|item| {
        let name = if item.name.is_empty() { "(unnamed)" } else { &item.name };
        let ty = if item.semantic.is_empty() {
            item.ty.clone()
        } else {
            format!("{} : {}", item.ty, item.semantic)
        };
        let own = [format!("{}{open}{name}{close}", "  ".repeat(depth)), ty, item.value.clone()];
        [
            vec![own],
            effect_rows(&item.annotations, depth + 1, ["<", ">"]),
            effect_rows(&item.children, depth + 1, ["", ""]),
        ]
    });
    rows.flatten().collect()
}

fn fact(name: &str, value: Option<impl Display>) -> Option<[String; 2]> {
    value.map(|value| [name.into(), value.to_string()])
}

fn wave_size(execution: &Execution) -> Option<String> {
    let Some(range) = execution.wave_size_range else {
        return execution.wave_size.map(|size| size.to_string());
    };
    let preferred = range.preferred.map(|size| format!(", best {size}")).unwrap_or_default();
    Some(format!("{} to {}{preferred}", range.least, range.most))
}

fn summary(reflection: &Reflection) -> impl Iterator<Item = [String; 2]> {
    let execution: &Execution = &reflection.interface.execution;
    let count = |count: u32| (count != 0).then_some(count);
    let [x, y, z] = execution.thread_group;
    let facts = [
        fact("format", Some(reflection.format)),
        fact("checksum", reflection.checksum),
        fact("compiler", reflection.creator.as_ref()),
        fact("thread group", (x != 0).then(|| format!("{x} x {y} x {z}"))),
        fact("wave size", wave_size(execution)),
        fact("depth and stencil tests", execution.early_depth_stencil.then_some("early")),
        fact("input primitive", execution.input_primitive),
        fact("input vertices", count(execution.input_vertices)),
        fact("output vertices", count(execution.output_vertices)),
        fact("output primitives", count(execution.output_primitives)),
        fact("output topology", execution.topology),
        fact("instances", count(execution.instances)),
        fact("domain", execution.domain),
        fact("partitioning", execution.partitioning),
        fact("tessellator output", execution.tessellator_output),
        fact("largest factor", execution.max_tess_factor),
    ];
    facts.into_iter().flatten()
}

fn signature(
    tables: &mut Vec<Table>,
    title: &str,
    interface: &Interface,
    side: Side,
    output: &Translation,
) {
    let rows = interface.signature(side).iter().enumerate().map(|(element, varying)| {
        let register =
            varying.register.map(|register| format!("{register}.{}", lane_letters(varying.mask)));
        let ty =
            varying.min_precision.map_or(varying.component.name(), |precision| precision.name());
        let placed =
            output.placements.varyings.iter().find(|at| (at.side, at.element) == (side, element));
        let place = match placed {
            Some(placed) => format!("location {}", placed.location),
            None if output.error.is_some() => String::new(),
            None if varying.system_value.is_some() => "built in".into(),
            None => "unused".into(),
        };
        let notes = [
            (varying.interpolation != Interpolation::Undefined)
                .then(|| varying.interpolation.to_string()),
            (varying.stream != 0).then(|| format!("stream {}", varying.stream)),
        ];
        [
            varying.to_string(),
            register.unwrap_or_default(),
            ty.into(),
            place,
            notes.into_iter().flatten().collect::<Vec<_>>().join(", "),
        ]
    });
    table(
        tables,
        title,
        ["semantic", "register", "type", &format!("in {}", output.format), ""],
        rows,
    );
}

/// The type of a resource as HLSL would declare it.
fn declaration(resource: &Resource) -> String {
    let mut text = format!("{}{}", if resource.is_writable() { "RW" } else { "" }, resource.kind);
    if resource.kind.has_texels() {
        text += &format!("<{}>", resource.component);
    }
    match resource.count {
        Some(1) => text,
        Some(count) => format!("{text}[{count}]"),
        None => format!("{text}[]"),
    }
}

/// One row for each place that the resource has in the output.
fn resource_rows(resource: &Resource, output: &Translation) -> Vec<[String; 4]> {
    let register = resource.register;
    let row = |register: Register, place: String| {
        [register.to_string(), resource.name.to_string(), declaration(resource), place]
    };
    let mut rows = Vec::new();
    for at in &output.placements.descriptors {
        let is_its_counter = resource.is_writable() && at.register == register.counter();
        if at.register != register && !is_its_counter {
            continue;
        }
        let mut place =
            format!("set {}, binding {}: {}", at.slot.set, at.slot.binding, at.descriptor);
        if let Some(sampler) = at.sampler {
            place += &format!(" with {sampler}");
        }
        if let Some(format) = at.format {
            place += &format!(", {format}");
        }
        rows.push(row(at.register, place));
    }
    for range in output.placements.push_constants.iter().filter(|range| range.register == register)
    {
        rows.push(row(register, format!("push constants at {}", range.offset)));
    }
    if let Some(own) = output.registers.get(&register) {
        rows.push(row(register, own.to_string()));
    }
    if rows.is_empty() {
        let is_combined =
            output.placements.descriptors.iter().any(|at| at.sampler == Some(register));
        let place = match output.error {
            Some(_) => "",
            None if is_combined => "with its textures",
            None => "unused",
        };
        rows.push(row(register, place.into()));
    }
    rows
}

fn member_rows(members: &[Member], base: u32, depth: usize, rows: &mut Vec<[String; 4]>) {
    for member in members {
        let offset = base.wrapping_add(member.offset);
        let length = if member.ty.elements == 0 {
            String::new()
        } else {
            format!("[{}]", member.ty.elements)
        };
        let name = format!("{}{}{length}", "  ".repeat(depth), member.name);
        rows.push([
            offset.to_string(),
            member.ty.to_string(),
            name,
            if member.used { "" } else { "unused" }.into(),
        ]);
        member_rows(&member.ty.members, offset, depth + 1, rows);
    }
}

fn supplied_place(place: SuppliedIn, format: Format) -> String {
    match (place, format) {
        (SuppliedIn::Buffer { register, offset }, _) => format!("{register} at byte {offset}"),
        (SuppliedIn::Constant(id), Format::Wgsl) => format!("override {id}"),
        (SuppliedIn::Constant(id), Format::Msl) => format!("word {id} of b14"),
        (SuppliedIn::Constant(_), Format::Hlsl) => "a uniform of that name".into(),
        (SuppliedIn::Constant(id), Format::Glsl) => {
            format!("a uniform of that name; for Vulkan, specialization constant {id}")
        }
        (SuppliedIn::Constant(id), _) => format!("specialization constant {id}"),
        (other, _) => format!("{other:?}"),
    }
}

fn output_rows(output: &Translation) -> impl Iterator<Item = [String; 2]> {
    let list = |items: &[String]| (!items.is_empty()).then(|| items.join(", "));
    let facts = [
        fact("cannot be written", output.error.as_ref()),
        fact("capabilities", list(&output.requirements.capabilities)),
        fact("extensions", list(&output.requirements.extensions)),
        fact("device extensions", list(&output.requirements.device_extensions)),
        fact("device features", list(&output.requirements.device_features)),
    ];
    facts.into_iter().flatten()
}
