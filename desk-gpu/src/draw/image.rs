//! Pixels in memory, and PNG files.

use std::fmt;
use std::io::{BufRead, BufReader, Cursor, Seek};
use std::path::Path;
use std::sync::Arc;

use desk_core::platform::fs::{self, File};

use super::Colour;
use crate::base::Error;

/// A rectangle of colours that never changes. Clones share the pixels.
#[derive(Clone, PartialEq, Eq)]
pub struct Image {
    pub(super) width: u32,
    pub(super) pixels: Arc<Vec<[u8; 4]>>,
}

impl Image {
    /// The most pixels along a side.
    pub const MAX_SIDE: u32 = 8192;

    /// An image whose pixel in each column and row is given by `colour`.
    pub fn from_fn(
        width: u32,
        height: u32,
        mut colour: impl FnMut(u32, u32) -> Colour,
    ) -> Result<Self, Error> {
        check_size(width, height)
            .map_err(|allowed| Error::setting("the image", format!("{width} x {height}"), allowed))?;
        let mut pixels = Vec::with_capacity((width * height) as usize);
        for y in 0..height {
            pixels.extend((0..width).map(|x| colour(x, y).to_premultiplied()));
        }
        Ok(Self::new(width, pixels))
    }

    pub(super) fn new(width: u32, pixels: Vec<[u8; 4]>) -> Self {
        Self { width, pixels: Arc::new(pixels) }
    }

    /// Reads a PNG file of any depth and colour type.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let file = File::open(path).map_err(|cause| file_error(path, cause))?;
        decode(BufReader::new(file)).map_err(|cause| file_error(path, cause))
    }

    /// Reads the bytes of a PNG file, such as those from `include_bytes!`.
    pub fn from_png(bytes: &[u8]) -> Result<Self, Error> {
        decode(Cursor::new(bytes)).map_err(|cause| file_error(Path::new("the image"), cause))
    }

    /// Writes a PNG file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let bytes = self.encode().map_err(|cause| file_error(path, cause))?;
        fs::write(path, bytes).map_err(|cause| file_error(path, cause))
    }

    fn encode(&self) -> Result<Vec<u8>, png::EncodingError> {
        let channels: Vec<u8> = self.pixels.iter().copied().flat_map(unpremultiply).collect();
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.width, self.height());
        encoder.set_color(png::ColorType::Rgba);
        encoder.write_header()?.write_image_data(&channels)?;
        Ok(bytes)
    }

    /// The number of columns.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The number of rows.
    pub fn height(&self) -> u32 {
        self.pixels.len() as u32 / self.width
    }

    /// The colour in a column and row, counted from the top left.
    pub fn pixel(&self, x: u32, y: u32) -> Option<Colour> {
        if x >= self.width {
            return None;
        }
        let channels = self.pixels.get(y as usize * self.width as usize + x as usize)?;
        Some(Colour::from_premultiplied(*channels))
    }

    /// The colours of all pixels, row by row.
    pub fn pixels(&self) -> impl ExactSizeIterator<Item = Colour> {
        self.pixels.iter().copied().map(Colour::from_premultiplied)
    }

    /// Identifies the pixels, for as long as they are allocated.
    pub(super) fn address(&self) -> usize {
        Arc::as_ptr(&self.pixels) as usize
    }
}

fn check_size(width: u32, height: u32) -> Result<(), String> {
    let fits = [width, height].iter().all(|side| (1..=Image::MAX_SIDE).contains(side));
    if fits { Ok(()) } else { Err(format!("from 1 to {} pixels on each side", Image::MAX_SIDE)) }
}

fn decode(input: impl BufRead + Seek) -> Result<Image, String> {
    let damaged = |error: png::DecodingError| format!("it is not a whole PNG image ({error})");
    let mut decoder = png::Decoder::new(input);
    decoder.set_transformations(png::Transformations::ALPHA | png::Transformations::STRIP_16);
    let mut reader = decoder.read_info().map_err(damaged)?;
    let (width, height) = reader.info().size();
    check_size(width, height)
        .map_err(|allowed| format!("it is {width} x {height}, and must be {allowed}"))?;
    let mut bytes = vec![0; reader.output_buffer_size().unwrap_or(0)];
    let frame = reader.next_frame(&mut bytes).map_err(damaged)?;
    let pixels = bytes[..frame.buffer_size()].chunks(frame.color_type.samples()).map(premultiply);
    Ok(Image::new(frame.width, pixels.collect()))
}

/// Converts a PNG pixel, which is grey or RGB and then an opacity, to premultiplied RGBA.
fn premultiply(channels: &[u8]) -> [u8; 4] {
    let alpha = channels[channels.len() - 1];
    let colour = &channels[..channels.len() - 1];
    let scaled = |channel: usize| {
        let value = u32::from(colour[channel % colour.len()]);
        ((value * u32::from(alpha) + 127) / 255) as u8
    };
    [scaled(0), scaled(1), scaled(2), alpha]
}

fn unpremultiply([red, green, blue, alpha]: [u8; 4]) -> [u8; 4] {
    let opacity = u32::from(alpha);
    let restored = |channel: u8| ((u32::from(channel) * 255 + opacity / 2) / opacity.max(1)).min(255) as u8;
    [restored(red), restored(green), restored(blue), alpha]
}

pub(super) fn file_error(path: &Path, cause: impl ToString) -> Error {
    Error::File { path: path.into(), cause: cause.to_string() }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image of {} x {} pixels", self.width, self.height())
    }
}
