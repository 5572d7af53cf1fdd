//! Measures one route on one file.

use anyhow::{Result, anyhow};
use dxshift::{Format, Options, Translator};
use std::path::PathBuf;
use std::time::Duration;

const STACK: usize = 1 << 20;
/// Rounds go on for about this much processor time.
const PATIENCE: Duration = Duration::from_millis(25);

/// One step from a file to another.
#[derive(Clone, clap::Args)]
pub struct Route {
    /// An HLSL profile, a format, or `listing`
    pub language: String,
    /// The output
    pub to: Format,
}

#[derive(clap::Args)]
pub struct Arguments {
    file: PathBuf,
    #[command(flatten)]
    route: Route,
    /// Run the route once and time nothing, for a tool that counts instructions
    #[arg(long)]
    once: bool,
}

impl Route {
    // Instructions are counted within this function, by its name.
    #[inline(never)]
    pub fn run(&self, input: &[u8], translator: &mut Translator) -> dxshift::Result<Vec<u8>> {
        let mut options = Options::default();
        match (self.language.as_str(), self.to) {
            ("listing", Format::Dxil | Format::Effect) => {
                return dxshift::disassemble(input).map(String::into_bytes);
            }
            ("listing", _) => {
                return dxshift::assemble(dxshift::disassemble(input)?.as_bytes(), None);
            }
            ("rootsig", _) => return dxshift::assemble(input, None),
            (version, Format::Effect) => {
                options.from = Some(Format::Hlsl);
                options.hlsl.effect = version.parse().ok();
            }
            (language, _) => {
                options.profile = language.parse().ok();
                options.from = Some(language.parse().unwrap_or(Format::Hlsl));
            }
        }
        translator.translate(input, self.to, &options).map(|output| output.bytes.clone())
    }
}

/// A figure of this process, in kB.
fn memory(name: &str) -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let figure = status
        .lines()
        .find_map(|line| line.strip_prefix(name)?.trim_end_matches("kB").trim().parse().ok());
    figure.unwrap_or(f64::NAN)
}

/// The most memory that this process has held, without its code.
fn peak_memory() -> f64 {
    memory("VmHWM:") - memory("RssFile:")
}

/// The time for which this thread has had a processor, which other load hardly changes.
fn processor_time() -> Duration {
    // Linux brings the figure up to date when a thread sleeps.
    std::thread::sleep(Duration::from_micros(20));
    let figures = std::fs::read_to_string("/proc/thread-self/schedstat")
        .expect("growth is measured on Linux");
    Duration::from_nanos(
        figures.split(' ').next().and_then(|first| first.parse().ok()).unwrap_or_default(),
    )
}

fn measure(input: &[u8], route: &Route) -> dxshift::Result<String> {
    let mut translator = Translator::new();
    let before = peak_memory();
    let mut time = |rounds: u32| {
        let start = processor_time();
        for _ in 0..rounds {
            route.run(input, &mut translator)?;
        }
        dxshift::Result::Ok((processor_time() - start) / rounds)
    };
    let first = time(1)?;
    let memory = peak_memory() - before;
    let rounds = PATIENCE.div_duration_f32(first) as u32 / 2 + 1;
    let best = if first > 8 * PATIENCE { first } else { time(rounds)?.min(time(rounds)?) };
    Ok(format!("{} {memory}", best.as_secs_f64()))
}

/// Prints the best time in seconds and the memory in kB, or the reason for a refusal.
pub fn run(Arguments { file, route, once }: Arguments) -> Result<()> {
    let input = std::fs::read(file)?;
    if once {
        route.run(&input, &mut Translator::new())?;
        return Ok(());
    }
    let thread =
        std::thread::Builder::new().stack_size(STACK).spawn(move || measure(&input, &route))?;
    let report = thread.join().map_err(|_| anyhow!("it panicked"))?;
    println!("{}", report.unwrap_or_else(|error| format!("refused {}", error.message())));
    Ok(())
}
