//! Textures from files.

use crate::failure::Failure;
use crate::files;
use dds::header::{Dx9PixelFormat, Header, ParseOptions, PixelFormatFlags};
use dds::{Channels, ColorFormat, DataRegion, Decoder, ImageViewMut};
use dxshift::cpu::Storage;
use std::error::Error;
use std::path::Path;

pub fn read(path: &Path) -> Result<Storage, Failure> {
    let file = files::read(path)?;
    let texture = if file.starts_with(b"DDS ") { dds(&file) } else { picture(&file) };
    texture.map_err(|error| Failure::file(path, "cannot read", error))
}

fn picture(file: &[u8]) -> Result<Storage, Box<dyn Error>> {
    let picture = image::load_from_memory(file)?.into_rgba32f();
    let words: Vec<_> = picture.iter().map(|lane| lane.to_bits()).collect();
    Ok(Storage::texture([picture.width(), picture.height(), 1], 1, 1, 4, &words)?)
}

/// The decoder makes pictures for people to look at. This gives back what a shader reads.
fn as_sampled(decoder: &Decoder<&[u8]>) -> impl Fn([f32; 4]) -> [f32; 4] + use<> {
    let is_luminance = matches!(decoder.header(), Header::Dx9(header) if matches!(&header.pixel_format,
        Dx9PixelFormat::Mask(masks) if masks.flags.contains(PixelFormatFlags::LUMINANCE)));
    let channels = decoder.native_color().channels;
    let is_signed = format!("{:?}", decoder.format()).ends_with("SNORM");
    move |texel| {
        let [r, g, b, a] = if is_signed { texel.map(|lane| 2.0 * lane - 1.0) } else { texel };
        if channels == Channels::Grayscale && !is_luminance {
            [r, 0.0, 0.0, a]
        } else {
            [r, g, b, a]
        }
    }
}

fn dds(file: &[u8]) -> Result<Storage, Box<dyn Error>> {
    // Some tools write an array size of 0, or a wrong count of levels.
    let mut decoder =
        Decoder::new_with_options(file, &ParseOptions::new_permissive(Some(file.len() as u64)))?;
    let layout = decoder.layout();
    let convert = as_sampled(&decoder);
    if layout.data_len() > file.len() as u64 {
        return Err("the file ends before its texels do".into());
    }
    let size = layout.main_size();
    // A side of 32 bits has no more levels.
    let levels = decoder.header().mipmap_count().get().min(32);
    let depth = layout.volume().map_or(1, |volume| volume.main().depth());
    let layers = layout.texture_array().map_or(1, |array| array.len() as u32);
    let storage = Storage::texture([size.width, size.height, depth], layers, levels, 4, &[])?;
    // The file holds each layer with its levels, and a storage each level with its layers.
    for layer in 0..layers as usize {
        let mut level_start = 0;
        for level in 0..levels {
            let size = size.get_mipmap(level as u8);
            let depth = (depth >> level).max(1) as usize;
            let words = 4 * size.pixels() as usize;
            let mut bytes = vec![0; 4 * words];
            for slice in 0..depth {
                let view = ImageViewMut::new(&mut bytes, size, ColorFormat::RGBA_F32)
                    .ok_or("a level is too large")?;
                decoder.read_surface(view)?;
                let (floats, _) = bytes.as_chunks::<4>();
                let (texels, _) = floats.as_chunks::<4>();
                let lanes = texels.iter().flat_map(|texel| convert(texel.map(f32::from_ne_bytes)));
                let first = level_start + (layer * depth + slice) * words;
                for (at, lane) in (first..).zip(lanes) {
                    storage.set_word(at, lane.to_bits());
                }
            }
            level_start += layers as usize * depth * words;
        }
    }
    Ok(storage)
}
