//! Spreads the groups of a dispatch, or the rows of a picture, over threads.

use crate::{Machine, Program, Resources};
use dxshift_interface::{Result, Stage, SystemValue, ensure};
use dxshift_ir::{Effect, Inst, Op};
use std::sync::{Mutex, PoisonError};

/// The width and height of one batch of pixels: enough to spread the cost of each step, and few
/// enough to stay in the cache and to take the same branches.
const TILE: usize = 16;
const BATCH: usize = TILE * TILE;
/// The most bytes of a picture: 16,384 by 16,384 pixels of four bytes.
const PICTURE_BYTES: u64 = 1 << 30;

/// Works through `items` on all cores, each with a machine of its own. The first error ends all.
///
/// # Errors
/// Those of [`Machine::new`] and of `work`.
pub fn in_parallel<T>(
    (program, resources, width): (&Program, &Resources, usize),
    items: impl Iterator<Item = T> + Send,
    work: impl Fn(&mut Machine, T) -> Result<()> + Sync,
) -> Result<()> {
    let (_, most_items) = items.size_hint();
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let cores = cores.min(most_items.unwrap_or(usize::MAX));
    // An error takes the items away, so that the other threads stop too.
    let items = Mutex::new(Some(items));
    let lock = || items.lock().unwrap_or_else(PoisonError::into_inner);
    let next_item = || lock().as_mut()?.next();
    let worker = || {
        let mut machine = Machine::new(program, resources, width)?;
        while let Some(item) = next_item() {
            if let Err(error) = work(&mut machine, item) {
                *lock() = None;
                return Err(error);
            }
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let others: Vec<_> = (1..cores).map(|_| scope.spawn(worker)).collect();
        let mut result = worker();
        for other in others {
            let joined = other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            result = result.and(joined);
        }
        result
    })
}

/// The column and the row of an invocation, if a rectangle of even width is filled quad by quad.
#[inline]
fn in_quads(at: usize, width: usize) -> [usize; 2] {
    let quad = at / 4;
    let quads_across = width / 2;
    [quad % quads_across * 2 + at % 2, quad / quads_across * 2 + at / 2 % 2]
}

/// Runs a compute shader for so many groups along x, y and z.
///
/// # Errors
/// If it is no compute shader, or passes a limit.
pub fn dispatch(program: &Program, resources: &Resources, groups: [u32; 3]) -> Result<()> {
    let interface = program.interface();
    let size = program.interface().execution.thread_group;
    ensure!(
        interface.stage == Stage::Compute,
        Options,
        "a {} shader cannot be dispatched",
        interface.stage
    );
    let helpers = vec![false; size.iter().product::<u32>() as usize];
    let uses_quads = |inst: &Inst| {
        inst.effect() == Effect::Derivative || matches!(inst.op, Op::QuadReadLane | Op::QuadSwap)
    };
    let is_tiled = size[0].is_multiple_of(2)
        && size[1].is_multiple_of(2)
        && program.module.main.insts().iter().any(uses_quads);
    let thread = |at: u32| {
        let within_layer = at % (size[0] * size[1]);
        let [x, y] = if is_tiled {
            in_quads(within_layer as usize, size[0] as usize).map(|it| it as u32)
        } else {
            [within_layer % size[0], within_layer / size[0]]
        };
        [x, y, at / (size[0] * size[1])]
    };
    let [across, down, deep] = groups.map(u128::from);
    let places = (0..across * down * deep)
        .map(|at| [at % across, at / across % down, at / (across * down)].map(|it| it as u32));
    in_parallel((program, resources, helpers.len()), places, |machine, group| {
        for at in 0..helpers.len() {
            let own = thread(at as u32);
            let values = [
                (SystemValue::GroupId, group),
                (SystemValue::GroupCount, groups),
                (SystemValue::GroupThreadId, own),
                (SystemValue::GroupIndex, [(own[2] * size[1] + own[1]) * size[0] + own[0]; 3]),
                (
                    SystemValue::DispatchThreadId,
                    [0, 1, 2]
                        .map(|axis| group[axis].wrapping_mul(size[axis]).wrapping_add(own[axis])),
                ),
            ];
            for (value, [x, y, z]) in values {
                machine.set_system_value(value, at, [x, y, z, 0]);
            }
        }
        machine.run(&helpers, None)
    })
}

/// The words of one pixel's output, unless it was discarded.
pub type Pixel = Option<[u32; 4]>;

/// Runs a pixel shader for each pixel of a picture, and gives one of its outputs, row by row.
///
/// `SV_Position` is the pixel's centre. `input` gives each other input from its place in the
/// signature and the pixel's coordinates from 0 to 1.
///
/// # Errors
/// If it is no pixel shader, has no such output, or passes a limit.
pub fn bake(
    program: &Program,
    resources: &Resources,
    size: [u32; 2],
    output: usize,
    input: impl Fn(usize, [f32; 2]) -> [u32; 4] + Sync,
) -> Result<Vec<Pixel>> {
    bake_with(program, resources, size, output, input, Some)
}

/// As [`bake`], but keeps of each pixel only what `store` makes of it. A discarded one has the
/// default value.
///
/// # Errors
/// As for [`bake`].
pub fn bake_with<T: Clone + Default + Send>(
    program: &Program,
    resources: &Resources,
    [width, height]: [u32; 2],
    output: usize,
    input: impl Fn(usize, [f32; 2]) -> [u32; 4] + Sync,
    store: impl Fn([u32; 4]) -> T + Sync,
) -> Result<Vec<T>> {
    let interface = program.interface();
    ensure!(
        interface.stage == Stage::Pixel && output < interface.outputs.len(),
        Options,
        "only an output of a pixel shader makes a picture"
    );
    let most = PICTURE_BYTES / size_of::<T>().max(4) as u64;
    let pixels = u64::from(width) * u64::from(height);
    ensure!(
        (1..=most).contains(&pixels),
        Limit,
        "a picture of this kind must have from 1 to {most} pixels"
    );
    let width = width as usize;
    let mut picture = Vec::new();
    let height = height as usize;
    let has_room = picture.try_reserve_exact(width * height).is_ok();
    ensure!(
        has_room,
        Limit,
        "there is not enough memory for a picture of {width} by {height} pixels"
    );
    picture.resize(width * height, T::default());
    let steps: [_; BATCH] = std::array::from_fn(|at| in_quads(at, TILE));
    let bands = picture.chunks_mut(TILE * width).enumerate();
    in_parallel((program, resources, BATCH), bands, |machine, (band, rows)| {
        for left in (0..width).step_by(TILE) {
            let top = band * TILE;
            set_tile_inputs(machine, [left, top], [width, height], &steps, &input);
            // The pixels of a tile that lie outside the picture only help with derivatives.
            let mut helpers = [false; BATCH];
            for (is_helper, [x, y]) in helpers.iter_mut().zip(&steps) {
                *is_helper = left + x >= width || top + y >= height;
            }
            machine.run(&helpers, None)?;
            for (at, [x, y]) in steps.iter().enumerate() {
                if !machine.is_helper(at) {
                    rows[y * width + left + x] = store(machine.output(output, at));
                }
            }
        }
        Ok(())
    })?;
    Ok(picture)
}

/// Gives the pixels of the tile at `corner` their inputs. `steps` has the place of each in the
/// tile.
#[inline]
fn set_tile_inputs(
    machine: &mut Machine,
    corner: [usize; 2],
    [width, height]: [usize; 2],
    steps: &[[usize; 2]; BATCH],
    input: &impl Fn(usize, [f32; 2]) -> [u32; 4],
) {
    // These are computed once for each column and each row, not for each pixel.
    let centres: [[_; TILE]; 2] =
        corner.map(|first| std::array::from_fn(|step| (first + step) as f32 + 0.5));
    let shares = [centres[0].map(|x| x / width as f32), centres[1].map(|y| y / height as f32)];
    let pair = |[across, down]: &[[f32; TILE]; 2], at: usize| {
        let [x, y] = steps[at];
        [across[x], down[y]]
    };
    for (element, varying) in machine.program.interface().inputs.iter().enumerate() {
        match varying.system_value {
            Some(SystemValue::Position) => machine.set_inputs(element, 0..BATCH, |at| {
                let [x, y] = pair(&centres, at);
                [x.to_bits(), y.to_bits(), 0, 1_f32.to_bits()]
            }),
            // The machine has set these.
            Some(SystemValue::WaveLaneIndex | SystemValue::WaveLaneCount) => {}
            _ => machine.set_inputs(element, 0..BATCH, |at| input(element, pair(&shares, at))),
        }
    }
}
