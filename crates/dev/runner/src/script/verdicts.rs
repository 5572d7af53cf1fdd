//! The compile pass: what a compiler must accept and reject.

use super::qualifiers::{MODELS, Qualifiers};
use super::words::Words;
use super::{Code, CompileOptions, Requirements, sections};
use anyhow::Result;
use dxshift::{Model, Stage};

/// What one section is given to.
#[derive(Clone, Copy, Debug)]
pub enum Check {
    /// The compiler, for this stage or as an effect.
    Compile(Option<Stage>, Model, CompileOptions),
    /// The preprocessor. Its output must hold `pass`, and not `fail`.
    Preprocess,
}

/// One expected verdict.
#[derive(Clone, Debug)]
pub struct Verdict {
    /// The line of the section.
    pub line: usize,
    /// Its text.
    pub source: String,
    /// What to do with it.
    pub check: Check,
    /// Whether that succeeds.
    pub is_accepted: bool,
}

/// The models below 6.0 at which a section's verdict is known to hold for Microsoft's compiler.
fn checked_models(allowed: &[Model], qualifiers: &Qualifiers, stage: Option<Stage>) -> Vec<Model> {
    let mut chosen = Vec::new();
    if let Some(&lowest) = allowed.first()
        && !qualifiers.rejects(lowest)
    {
        chosen.push(lowest);
    }
    // Both sides of each change of the verdict.
    for pair in MODELS[..8].windows(2) {
        if qualifiers.rejects(pair[0]) != qualifiers.rejects(pair[1]) {
            chosen.extend(pair);
        }
    }
    // At least one model of Direct3D 9, and one of Direct3D 10 or 11.
    for majors in [2..=3, 4..=5] {
        if !chosen.iter().any(|model| majors.contains(&model.major)) {
            chosen.extend(allowed.iter().find(|model| majors.contains(&model.major)));
        }
    }
    let lowest = match stage {
        None | Some(Stage::Vertex | Stage::Pixel) => 2,
        Some(Stage::Hull | Stage::Domain) => 5,
        _ => 4,
    };
    allowed
        .iter()
        .copied()
        .filter(|model| chosen.contains(model) && (lowest..6).contains(&model.major))
        .collect()
}

/// The verdicts of a file below Shader Model 6.
pub fn verdicts(text: &str) -> Result<Vec<Verdict>> {
    let mut required = Requirements { models: MODELS.to_vec(), options: CompileOptions::default() };
    let mut verdicts = Vec::new();
    for section in sections(text)? {
        let mut header = Words(section.header);
        let line = section.line;
        let stage =
            Stage::ALL.iter().copied().find(|stage| header.take(&format!("{stage} shader")));
        let is_preprocessed = header.take("preproc");
        if header.take("require") {
            required = Requirements::parse(&section)?;
        } else if stage.is_some() || is_preprocessed || header.take("effect") {
            let qualifiers = Qualifiers::parse(&mut header)?;
            let Code::Hlsl(source) = section.code(&qualifiers)? else { continue };
            // Any further word names another language.
            if !header.take("]") {
                continue;
            }
            let verdict = |check, model| Verdict {
                line,
                source: source.clone(),
                check,
                is_accepted: !qualifiers.rejects(model),
            };
            if is_preprocessed {
                verdicts.push(verdict(Check::Preprocess, MODELS[0]));
                continue;
            }
            let models = checked_models(&required.models, &qualifiers, stage).into_iter();
            verdicts.extend(
                models.map(|model| verdict(Check::Compile(stage, model, required.options), model)),
            );
        }
    }
    Ok(verdicts)
}
