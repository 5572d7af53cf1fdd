//! What libvkd3d-shader does between the stages of the pipeline. It picks bindings by what the code
//! uses, and has passes of its own for fog and for the locations of varyings.

use crate::abi::Target;
use crate::failure::{Failure, Result};
use crate::parameters::Parameters;
use crate::request::Request;
use crate::scan::Scan;
use crate::signature::Signatures;
use crate::{bindings, environment, fog, legacy, varyings};
use dxshift::Options;
use dxshift::steps::{Steps, Workbench};
use dxshift_container::Container;
use dxshift_ir::Module;

pub struct Translation<'a> {
    pub request: &'a Request<'a>,
    pub parameters: Parameters<'a>,
    /// Direct3D 9 bytecode has none.
    pub container: Option<Container<'a>>,
    /// Whether code is wanted, and not only a scan.
    pub is_written: bool,
    pub options: Options,
    pub signatures: Signatures,
    pub scan: &'a mut Option<Scan>,
}

impl Translation<'_> {
    fn read_signatures(&mut self, bench: &Workbench, module: &Module) -> Result<()> {
        self.signatures = match &self.container {
            Some(container) => Signatures::of_container(container, &module.interface)?,
            None => legacy::signatures(bench.d3d9_program()),
        };
        if self.request.target != Target::None {
            legacy::add_colour(&mut self.signatures, &module.interface);
            fog::add_varying(&self.parameters, &mut self.signatures, module.interface.stage)?;
        }
        Ok(())
    }
}

impl Steps for Translation<'_> {
    type Error = Failure;

    fn options(&self) -> &Options {
        &self.options
    }

    fn after_reading(&mut self, bench: Workbench, mut module: Module) -> Result<Module> {
        let request = self.request;
        if request.wants_scan
            || varyings::needs_signatures(request, &module.interface)
            || self.parameters.has_fog()
        {
            self.read_signatures(&bench, &module)?;
        }
        if request.wants_scan {
            *self.scan = Some(Scan::of(&module, self.signatures.clone(), request.api_version()));
        }
        if self.is_written {
            environment::choose(request, &mut module, &mut self.options)?;
            self.parameters.apply_to_stage(&module.interface, &mut self.options)?;
            self.options.bindings.stream_output = request.stream_output.clone();
        }
        Ok(module)
    }

    fn after_transforms(&mut self, bench: Workbench, mut module: Module) -> Result<Module> {
        if !self.is_written {
            return Ok(module);
        }
        let Self { request, parameters, signatures, options, container, .. } = self;
        let is_legacy = container.is_none();
        module = fog::blend(bench.builder, module, parameters, signatures)?;
        module =
            varyings::locate(bench.builder, module, request, parameters, signatures, is_legacy)?;
        bindings::bind(request, parameters, &module, options)?;
        Ok(module)
    }
}
