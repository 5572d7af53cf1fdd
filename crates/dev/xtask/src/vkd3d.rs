//! `cargo xtask vkd3d`: Debian's clients and those in `crates/vkd3d/clients`, with our library
//! swapped in.

use crate::support::{bytecode_in, files_in, in_project, install_tools, output_of, succeed};
use crate::tally::Tally;
use anyhow::{Result, ensure};
use dxshift_runner::{tool, tools_folder};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

const EFFECT: &str = "float4 tint; technique Plain { pass { ZEnable = true; } }";
/// The library is built as this program is, so a run on the release profile tests what ships.
const PROFILE: &str = if cfg!(debug_assertions) { "quick" } else { "release" };
const SHADERS: [(&str, &str); 3] = [("cs", "compute"), ("vs", "vertex"), ("ps", "pixel")];

#[derive(clap::Args, Default)]
pub struct Arguments {
    /// Folders of bytecode and root signatures, whose scans are compared with those of vkd3d's own
    /// library
    folders: Vec<PathBuf>,
    /// Also run the clients that need nothing else of Debian's under valgrind
    #[arg(long)]
    valgrind: bool,
}

struct Bench {
    library: PathBuf,
    scratch: tempfile::TempDir,
}

fn sid(path: &str) -> PathBuf {
    tools_folder().join("sid/usr").join(path)
}

impl Bench {
    fn file(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    fn build(&self, client: &str, libraries: &[&str]) -> Result<PathBuf> {
        let mut cc = Command::new("cc");
        cc.args(["-Wall", "-Werror", "-Wno-missing-braces", "-Wl,--allow-shlib-undefined", "-I"])
            .arg(sid("include/vkd3d"));
        cc.arg("-idirafter")
            .arg(sid("include"))
            .arg(in_project(&format!("crates/vkd3d/clients/{client}.c")));
        cc.arg(&self.library).arg("-L").arg(sid("lib/x86_64-linux-gnu")).args(libraries);
        let program = self.file(client);
        succeed(cc.arg("-o").arg(&program))?;
        Ok(program)
    }

    /// The loader takes a library that is loaded already for all that ask for its name.
    fn swapped(&self, program: &Path) -> Command {
        let mut command = tool("with-sid");
        command.env("LD_PRELOAD", &self.library).current_dir(self.scratch.path()).arg(program);
        command
    }

    fn runtime(&self, program: &Path, compiler: &str, model: &str) -> Result<()> {
        for (stage, entry) in SHADERS {
            let mut compile = tool(compiler);
            compile
                .args(["-T", &format!("{stage}_{model}"), "-E", entry, "-Fo"])
                .arg(self.file(stage));
            output_of(compile.arg(in_project("crates/vkd3d/clients/pipeline.hlsl")))?;
        }
        succeed(self.swapped(program).args(SHADERS.map(|(stage, _)| stage)))
    }

    fn compiler(&self, source: &str, target: &str, arguments: &[&str]) -> Result<()> {
        let out = format!("out.{target}");
        output_of(
            self.swapped(&sid("bin/vkd3d-compiler"))
                .args(["-x", source, "-b", target, "-o", &out])
                .args(arguments),
        )?;
        let text = std::fs::read(self.file(&out))?;
        match target {
            "spirv-binary" => {
                succeed(tool("spirv-val").args(["--target-env", "vulkan1.0"]).arg(self.file(&out)))
            }
            "glsl" => succeed(tool("glslang").args(["-S", "frag"]).arg(self.file(&out))),
            "d3d-asm" | "msl" => {
                let mark = match (target, source) {
                    ("msl", _) => "fragment ",
                    (_, "dxbc-dxil") => "define void @main",
                    _ => "// ",
                };
                ensure!(str::from_utf8(&text)?.contains(mark), "the text lacks {mark:?}");
                Ok(())
            }
            _ => {
                dxshift::disassemble(&text)?;
                Ok(())
            }
        }
    }

    /// Each pair of a source and a target.
    fn routes(&self) -> Result<Tally> {
        std::fs::write(
            self.file("a.hlsl"),
            "float4 tint; float4 main(float4 c : COLOR) : SV_Target { return tint * c; }",
        )?;
        std::fs::write(self.file("a.fx"), EFFECT)?;
        std::fs::write(
            self.file("a.tsh"),
            "float4 main(float2 p : POSITION) : COLOR { return p.xyxy; }",
        )?;
        output_of(
            tool("dxc")
                .current_dir(self.scratch.path())
                .args(["-T", "ps_6_0", "-Fo", "out.dxil", "a.hlsl"]),
        )?;
        output_of(
            tool("fxc")
                .current_dir(self.scratch.path())
                .args(["-T", "tx_1_0", "-Fo", "out.tx", "a.tsh"]),
        )?;
        let mut routes = vec![
            ("hlsl", "d3dbc", vec!["-p", "ps_2_0", "a.hlsl"]),
            ("hlsl", "dxbc-tpf", vec!["-p", "ps_4_0", "a.hlsl"]),
            ("hlsl", "fx", vec!["-p", "fx_2_0", "a.fx"]),
            ("fx", "d3d-asm", vec!["out.fx"]),
            ("tx", "d3d-asm", vec!["out.tx"]),
        ];
        for target in ["spirv-binary", "d3d-asm", "glsl", "msl"] {
            routes.push(("hlsl", target, vec!["-p", "ps_5_0", "a.hlsl"]));
            let sources =
                [("d3dbc", "out.d3dbc"), ("dxbc-tpf", "out.dxbc-tpf"), ("dxbc-dxil", "out.dxil")];
            routes.extend(sources.map(|(source, file)| (source, target, vec![file])));
        }
        let check = |(source, target, arguments): &(&str, &str, Vec<_>)| {
            Tally::of(
                format_args!("vkd3d-compiler from {source} to {target}"),
                self.compiler(source, target, arguments),
            )
        };
        Ok(routes.iter().map(check).sum())
    }

    /// Files that vkd3d refuses are skipped.
    fn compare_scans(&self, program: &Path, files: &[PathBuf]) -> Result<Tally> {
        let mut tally = Tally::default();
        let mut kinds = BTreeMap::<_, usize>::new();
        for batch in files.chunks(200) {
            let theirs = output_of(tool("with-sid").arg(program).args(batch))?;
            for (theirs, ours) in
                theirs.lines().zip(output_of(self.swapped(program).args(batch))?.lines())
            {
                let [a, b] = [theirs, ours].map(|line| line.split('|').chain(["end"]));
                let file = theirs.split('|').next().unwrap_or("");
                tally += match a.zip(b).find(|(a, b)| a != b) {
                    None => Tally::passes(1),
                    Some(_) if theirs.contains("|refused") => Tally::skip(file, "vkd3d refuses it"),
                    Some((a, b)) => {
                        *kinds.entry(b.split(' ').next().unwrap_or(b).to_owned()).or_default() += 1;
                        Tally::failure(file, format_args!("vkd3d has \"{a}\", and we have \"{b}\""))
                    }
                };
            }
        }
        println!("scans: {tally}; the first differences are in {kinds:?}");
        Ok(tally)
    }

    fn valgrind(&self, program: &Path, arguments: &[PathBuf]) -> Result<()> {
        let mut valgrind = Command::new("valgrind");
        // naga's static hash tables count as possibly lost.
        valgrind
            .args([
                "-q",
                "--error-exitcode=1",
                "--leak-check=full",
                "--errors-for-leak-kinds=definite,indirect",
            ])
            .env("LD_PRELOAD", &self.library);
        succeed(valgrind.arg(program).args(arguments))
    }
}

pub fn run(arguments: &Arguments) -> Result<Tally> {
    install_tools()?;
    let bench =
        Bench { library: crate::dist::vkd3d(PROFILE, PROFILE)?, scratch: tempfile::tempdir()? };
    let utilities = ["-l:libvkd3d-utils.so.1", "-lpthread"];
    let runtime = bench.build("d3d12", &utilities)?;
    let compiler = bench.build("compiler", &utilities)?;
    let opengl = bench.build("opengl", &["-lEGL", "-lOpenGL", "-lm"])?;
    let scan = bench.build("scan", &[])?;
    let direct = bench.build("direct", &["-lpthread"])?;
    let mut tallies = vec![
        bench.routes()?,
        Tally::of("Direct3D 12 from DXBC", bench.runtime(&runtime, "fxc", "5_0")),
        Tally::of("Direct3D 12 from DXIL", bench.runtime(&runtime, "dxc", "6_0")),
    ];
    for (program, words) in
        [(&compiler, &[][..]), (&direct, &[]), (&opengl, &["spirv"]), (&opengl, &["glsl"])]
    {
        let result = succeed(bench.swapped(program).args(words));
        tallies.push(Tally::of(format_args!("{} {words:?}", program.display()), result));
    }
    let mut files =
        vec![bench.file("out.d3dbc"), bench.file("out.dxbc-tpf"), bench.file("out.dxil")];
    files.extend(
        bytecode_in(&arguments.folders)?
            .into_iter()
            .chain(files_in(&arguments.folders, "rootsig")?),
    );
    let files = files.iter().map(std::path::absolute).collect::<Result<Vec<_>, _>>()?;
    tallies.push(bench.compare_scans(&scan, &files)?);
    if arguments.valgrind {
        tallies.push(Tally::of("scan under valgrind", bench.valgrind(&scan, &files)));
        tallies.push(Tally::of("direct under valgrind", bench.valgrind(&direct, &[])));
    }
    Ok(tallies.into_iter().sum())
}
