//! The tables of buffers, bindings and classes.

use super::{Comment, line, put};
use crate::names::{ReturnType, input_flags};
use dxshift_container::definitions::{Binding, Definitions, InputKind};
use dxshift_container::linkage::Linkage;
use dxshift_interface::{Member, Model, RegisterClass, Result, TypeClass};

/// An offset or a first slot that a variable does not have.
const ABSENT: u32 = u32::MAX;

/// The Dim column for each `D3D_SRV_DIMENSION`.
#[rustfmt::skip]
const DIMENSIONS: [&str; 12] = [
    "NA", "buf", "1d", "1darray", "2d", "2darray", "2dMS", "2darrayMS", "3d", "cube", "cubearray",
    "buf",
];

pub(super) fn buffers(out: &mut String, definitions: &Definitions) -> Result<()> {
    let buffers = definitions.buffers()?;
    if buffers.is_empty() {
        return Ok(());
    }
    line!(out, "// Buffer Definitions: \n//");
    for buffer in &buffers {
        line!(out, "// {} {}\n// {{\n//", buffer.kind, Comment(&buffer.name));
        for (index, variable) in buffer.layout.members.iter().enumerate() {
            member(out, variable, index, 0, 1);
            size_and_default(out, variable);
            object_slots(out, variable);
        }
        line!(out, "//\n// }}\n//");
    }
    line!(out, "//");
    Ok(())
}

fn size_and_default(out: &mut String, variable: &Member) {
    if variable.offset == ABSENT {
        out.push_str(" Size:   N/A");
    } else {
        put!(out, " Size: {:>5}", variable.size);
    }
    line!(out, "{}", if variable.used { "" } else { " [unused]" });
    for (index, row) in variable.default.iter().flat_map(|words| words.chunks(4)).enumerate() {
        out.push_str(if index == 0 { "//      = " } else { "//        " });
        for word in row {
            put!(out, "{word:#010x} ");
        }
        line!(out);
    }
}

/// The registers of the textures and samplers that a variable holds.
fn object_slots(out: &mut String, variable: &Member) {
    let mut is_first = true;
    for ((kind, letter), slots) in
        [("Texture", 't'), ("Sampler", 's')].into_iter().zip(variable.object_slots)
    {
        let Some((first, count)) = slots else { continue };
        let title = format!("{kind}{}:", if count > 1 { "s" } else { "" });
        if is_first {
            put!(out, "{:40}// {title:<10} {letter}{first}", "");
        } else {
            put!(out, ", {title} {letter}{first}");
        }
        if count > 1 {
            put!(out, "-{letter}{}", first.wrapping_add(count - 1));
        }
        is_first = false;
    }
    if !is_first {
        line!(out);
    }
}

/// Prints a member up to its offset, without ending the line.
fn member(out: &mut String, variable: &Member, index: usize, base: u32, depth: usize) {
    let ty = &variable.ty;
    let offset = base.wrapping_add(variable.offset);
    let indent = 4 * depth - 1;
    let mut declaration = Comment(&ty.to_string()).to_string();
    if matches!(ty.class, TypeClass::Struct | TypeClass::InterfaceClass) {
        if index > 0 {
            line!(out, "//{:indent$}", "");
        }
        line!(out, "//{:indent$}{declaration}\n//{:indent$}{{", "", "");
        if !ty.members.is_empty() {
            line!(out, "//{:indent$}    ", "");
        }
        for (index, inner) in ty.members.iter().enumerate() {
            member(out, inner, index, offset, depth + 1);
            line!(out);
        }
        line!(out, "//");
        declaration = "}".into();
    }
    let is_array =
        if ty.class == TypeClass::InterfacePointer { ty.elements > 0 } else { ty.elements > 1 };
    let length = if is_array { format!("[{}]", ty.elements) } else { String::new() };
    let text = format!("//{:indent$}{declaration} {}{length};", "", Comment(&variable.name));
    if variable.offset == ABSENT {
        put!(out, "{text:<40}// Offset:  N/A")
    } else {
        put!(out, "{text:<40}// Offset: {offset:>4}")
    }
}

pub(super) fn bindings(out: &mut String, definitions: &Definitions) -> Result<()> {
    let bindings = definitions.bindings()?.collect::<Result<Vec<_>>>()?;
    if bindings.is_empty() {
        return Ok(());
    }
    let has_ids = definitions.model >= Model::new(5, 1);
    let (id_title, id_rule) = if has_ids { ("      ID", " -------") } else { ("", "") };
    line!(out, "// Resource Bindings:\n//");
    put!(out, "// Name                                 Type  Format         Dim");
    line!(out, "{id_title}      HLSL Bind  Count");
    put!(out, "// ------------------------------ ---------- ------- -----------");
    line!(out, "{id_rule} -------------- ------");
    for binding in &bindings {
        let [kind, format, dimension] = describe(binding);
        put!(out, "// {:<30} {kind:>10} {format:>7} {dimension:>11}", Comment(&binding.name));
        let prefix = if binding.register.class == RegisterClass::ConstantBuffer { "c" } else { "" };
        if has_ids {
            put!(
                out,
                " {:>7}",
                format!("{prefix}{}{}", binding.register.class, binding.id).to_ascii_uppercase()
            );
        }
        let count = if binding.count == 0 { "unbounded".into() } else { binding.count.to_string() };
        line!(out, " {:>14} {count:>6} ", format!("{prefix}{}", binding.register));
    }
    line!(out, "//\n//");
    Ok(())
}

/// The Type, Format and Dim columns.
fn describe(binding: &Binding) -> [String; 3] {
    let kind = match binding.kind {
        InputKind::Sampler if binding.flags & input_flags::COMPARISON != 0 => "sampler_c",
        InputKind::ConstantBuffer | InputKind::TextureBuffer | InputKind::Sampler => {
            binding.kind.name()
        }
        kind if kind.class() == RegisterClass::ShaderResource => "texture",
        _ => "UAV",
    };
    let (format, dimension) = match binding.kind {
        InputKind::ConstantBuffer | InputKind::TextureBuffer | InputKind::Sampler => ("NA", "NA"),
        InputKind::Structured => ("struct", "r/o"),
        InputKind::WritableStructured => ("struct", "r/w"),
        InputKind::Raw => ("byte", "r/o"),
        InputKind::WritableRaw => ("byte", "r/w"),
        InputKind::Append => ("struct", "append"),
        InputKind::Consume => ("struct", "consume"),
        InputKind::StructuredWithCounter => ("struct", "r/w+cnt"),
        InputKind::Texture | InputKind::WritableTyped => {
            let name = DIMENSIONS.get(binding.dimension as usize).unwrap_or(&"?");
            let samples = if name.ends_with("MS") && binding.samples != 0 {
                binding.samples.to_string()
            } else {
                String::new()
            };
            let lanes = ["", "2", "3", "4"][input_flags::LAST_LANE.get(binding.flags) as usize];
            let component =
                ReturnType::from_code(binding.return_type).map_or("?", ReturnType::name);
            return [kind.into(), format!("{component}{lanes}"), format!("{name}{samples}")];
        }
    };
    [kind, format, dimension].map(String::from)
}

pub(super) fn linkage(out: &mut String, linkage: &Linkage) {
    const RULE: &str = "// +----------+---------+---------------------------------------";
    line!(out, "//\n// Available Class Types:\n//");
    line!(out, "// Name                             ID CB Stride Texture Sampler");
    line!(out, "// ------------------------------ ---- --------- ------- -------");
    for (id, class) in linkage.types.iter().enumerate() {
        let [stride, textures, samplers] = class.sizes;
        line!(
            out,
            "// {:<30} {id:>4} {stride:>9} {textures:>7} {samplers:>7}",
            Comment(&class.name)
        );
    }
    if !linkage.instances.is_empty() {
        line!(out, "//\n// Available Class Instances:\n//");
        line!(out, "// Name                        Type CB CB Offset Texture Sampler");
        line!(out, "// --------------------------- ---- -- --------- ------- -------");
    }
    for instance in &linkage.instances {
        let [buffer, offset, texture, sampler] =
            instance.places.map(|at| if at == 0xffff { "-".into() } else { at.to_string() });
        let mut name = Comment(&instance.name).to_string();
        if instance.count > 1 {
            name += &format!("[{}]", instance.count);
        }
        let class = instance.class;
        line!(out, "// {name:<27} {class:>4} {buffer:>2} {offset:>9} {texture:>7} {sampler:>7}");
    }
    let total: u64 = linkage.slots.iter().map(|range| u64::from(range.count)).sum();
    line!(out, "//\n// Interface slots, {total} total:\n//\n//             Slots\n{RULE}");
    let mut first = 0;
    for range in &linkage.slots {
        let next = first + u64::from(range.count);
        let last = if range.count > 1 { format!("-{}", next - 1) } else { String::new() };
        put!(out, "// | Type ID  | {first:>3}{last:<4} |");
        for (class, _) in &range.choices {
            put!(out, "{class:<5}");
        }
        out.push_str("\n// | Table ID |         |");
        for (_, table) in &range.choices {
            put!(out, "{table:<5}");
        }
        line!(out, "\n{RULE}");
        first = next;
    }
}
