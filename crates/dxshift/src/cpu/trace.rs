//! Shows a run in the terms of its source.

use super::{Program, Step};
use crate::input::Input;
use crate::steps::Steps;
use crate::{Format, Options, Result, Translator, printable};
use dxshift_ir::{Builder, Op, Scalar, Watch, eval};
use std::collections::BTreeMap;
use std::fmt::Write;

/// The bytes after which a trace is cut off.
const TRACE_BYTES: usize = 1 << 26;
/// The characters that are shown of a line.
const LINE_CHARACTERS: usize = 160;

/// Collects the steps of a [`Machine`](super::Machine) as text.
///
/// Bytecode shows each instruction of its listing that runs, with the lanes that it wrote. A source
/// shows each line, with the operations that are left of it once constants are folded and dead code
/// is removed.
#[derive(Debug)]
pub struct Trace {
    /// For each origin, its line with the number before it.
    lines: BTreeMap<u32, String>,
    has_probes: bool,
    current: Option<u32>,
    /// Whether the current instruction has shown a lane.
    has_lanes: bool,
    text: String,
}

/// Has the reader leave probes, and keeps what it reads, which may be a part of the input.
struct Watcher<'a> {
    options: &'a Options,
    input: Vec<u8>,
    format: Format,
}

impl Steps for Watcher<'_> {
    type Error = crate::Error;

    fn options(&self) -> &Options {
        self.options
    }

    fn before_reading(&mut self, b: &mut Builder, input: &[u8], format: Format) -> Result<()> {
        b.watch = Watch::Results;
        self.input = input.to_vec();
        self.format = format;
        Ok(())
    }
}

fn numbered(number: impl ToString, text: &str) -> String {
    let text: String = text.trim().chars().take(LINE_CHARACTERS).collect();
    format!("{:>5} | {}", printable(&number.to_string()), printable(&text.replace('\t', " ")))
}

fn source_lines(source: &[u8], origins: impl Iterator<Item = u32>) -> BTreeMap<u32, String> {
    let text = encoding_rs::UTF_8.decode(source).0;
    let starts: Vec<_> =
        std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
    let line = |origin: u32| {
        let number = starts.partition_point(|&start| start <= origin as usize);
        let end = starts.get(number).copied().unwrap_or(text.len());
        (origin, numbered(number, &text[starts[number - 1]..end]))
    };
    origins.map(line).collect()
}

fn number(scalar: Scalar, bits: u64) -> String {
    let float = f32::from_bits(bits as u32);
    match scalar {
        Scalar::Bool => (bits != 0).to_string(),
        Scalar::F64 => format!("{:?}", f64::from_bits(bits)),
        _ if scalar.is_float() => format!("{:?}", eval::to_float(scalar, bits) as f32),
        // What is only moved has no type.
        Scalar::I32 if (1e-12..1e12).contains(&float.abs()) => format!("{bits:#x} ({float:?})"),
        _ => eval::to_signed(scalar, bits).to_string(),
    }
}

impl Trace {
    /// Reads a shader as [`program`](super::program) does, but so that its steps can be told in its
    /// own terms.
    ///
    /// ```
    /// use dxshift::cpu::{Machine, Resources, Trace};
    ///
    /// let shader = dxshift::assemble(b"ps_2_0 \n def c0, 1, 2, 3, 4 \n add r0, c0, c0 \n mov oC0, r0", None)?;
    /// let (program, mut trace) = Trace::of(&shader, &Default::default())?;
    /// Machine::new(&program, &Resources::default(), 4)?.run(&[false; 4], Some(&mut |step| trace.add(step)))?;
    /// assert!(trace.text().contains("add r0, c0, c0  =>  2.0, 4.0, 6.0, 8.0"));
    /// # Ok::<(), dxshift::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`program`](super::program).
    pub fn of(input: &[u8], options: &Options) -> Result<(Program, Self)> {
        let mut translator = Translator::new();
        let mut watcher = Watcher { options, input: Vec::new(), format: Format::Ir };
        let module = translator.inspect(input, &mut watcher)?;
        let program = super::prepare(&mut translator.builder, module, options)?;
        let opened = Input::open(&watcher.input, Some(watcher.format))?;
        let has_probes = matches!(opened.format, Format::D3dbc | Format::Dxbc | Format::Dxil);
        let origins =
            program.code().insts().iter().map(|inst| inst.origin).filter(|&origin| origin != 0);
        let lines = match opened.format {
            _ if has_probes => crate::listing::lines(&opened)?
                .iter()
                .map(|it| (it.origin, numbered(it.number, &it.text)))
                .collect(),
            #[cfg(feature = "hlsl")]
            Format::Hlsl => {
                let line = |origin| {
                    let place = translator.readers.hlsl.place(origin)?;
                    let is_included = place.file != options.hlsl.file_name;
                    let file = if is_included { format!("{}:", place.file) } else { String::new() };
                    Some((
                        origin,
                        numbered(format!("{file}{}", place.line), &(place.before + &place.after)),
                    ))
                };
                origins.filter_map(line).collect()
            }
            Format::Wgsl | Format::Glsl => source_lines(opened.bytes, origins),
            _ => BTreeMap::new(),
        };
        Ok((
            program,
            Self { lines, has_probes, current: None, has_lanes: false, text: String::new() },
        ))
    }

    /// Notes one step.
    pub fn add(&mut self, Step { inst, lanes, scalar }: Step) {
        let is_shown = if self.has_probes {
            inst.op == Op::Probe
        } else {
            !matches!(inst.op, Op::Handle | Op::Compose)
        };
        if !is_shown || self.text.len() >= TRACE_BYTES {
            return;
        }
        let lanes = if scalar == Scalar::Void { &[] } else { lanes };
        let numbers = lanes.iter().map(|&bits| number(scalar, bits)).collect::<Vec<_>>().join(", ");
        let line = self.lines.get(&inst.origin);
        if !self.has_probes {
            // A line of source is shown once for a run of its operations.
            let previous = self.current.and_then(|origin| self.lines.get(&origin));
            self.current = Some(inst.origin);
            if line != previous
                && let Some(line) = line
            {
                self.text.extend([line, "\n"]);
            }
            let _ = writeln!(self.text, "      |     {} {numbers}", inst.op.name());
        } else if scalar == Scalar::Void {
            // A probe without a value starts an instruction.
            self.text.extend([line.map_or("", String::as_str), "\n"]);
            self.has_lanes = false;
        } else {
            // Each lane joins the line of its instruction.
            self.text.pop();
            self.text.extend([if self.has_lanes { ", " } else { "  =>  " }, &numbers, "\n"]);
            self.has_lanes = true;
        }
        if self.text.len() >= TRACE_BYTES {
            self.text += "the trace is cut off here\n";
        }
    }

    /// The lines so far.
    pub fn text(&self) -> &str {
        &self.text
    }
}
