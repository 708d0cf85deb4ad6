//! Pixels in memory, and PNG files.

use std::fmt;
use std::io::Cursor;
use std::path::Path;
use std::sync::Arc;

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
        let places = (0..height).flat_map(|y| (0..width).map(move |x| (x, y)));
        Ok(Self::new(width, places.map(|(x, y)| colour(x, y).0).collect()))
    }

    pub(super) fn new(width: u32, pixels: Vec<[u8; 4]>) -> Self {
        Self { width, pixels: Arc::new(pixels) }
    }

    /// Reads a PNG file of any depth and colour type.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let file = std::fs::File::open(path).map_err(|error| error.to_string());
        file.and_then(|file| decode(std::io::BufReader::new(file)))
            .map_err(|cause| Error::File { path: path.into(), cause })
    }

    /// The same from a file's bytes, such as those of `include_bytes!`.
    pub fn from_png(bytes: &[u8]) -> Result<Self, Error> {
        decode(Cursor::new(bytes)).map_err(|cause| Error::File { path: "the image".into(), cause })
    }

    /// Writes a PNG file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let straight = |&[red, green, blue, alpha]: &[u8; 4]| {
            let undo = |channel: u8| {
                ((u32::from(channel) * 255 + u32::from(alpha) / 2) / u32::from(alpha.max(1))).min(255) as u8
            };
            [undo(red), undo(green), undo(blue), alpha]
        };
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.width, self.height());
        encoder.set_color(png::ColorType::Rgba);
        let data: Vec<_> = self.pixels.iter().flat_map(straight).collect();
        let encoded = encoder.write_header().and_then(|mut writer| writer.write_image_data(&data));
        let written = encoded.map_err(std::io::Error::from).and_then(|()| std::fs::write(&path, bytes));
        written.map_err(|error| Error::File { path: path.as_ref().into(), cause: error.to_string() })
    }

    /// How many columns it has.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// How many rows it has.
    pub fn height(&self) -> u32 {
        self.pixels.len() as u32 / self.width
    }

    /// The colour in a column and row, counted from the top left.
    pub fn pixel(&self, x: u32, y: u32) -> Option<Colour> {
        self.pixels
            .get(y as usize * self.width as usize + x as usize)
            .filter(|_| x < self.width)
            .copied()
            .map(Colour)
    }

    /// All its colours, row by row.
    pub fn pixels(&self) -> impl ExactSizeIterator<Item = Colour> {
        self.pixels.iter().copied().map(Colour)
    }

    /// Names the pixels for as long as they live.
    pub(super) fn address(&self) -> usize {
        Arc::as_ptr(&self.pixels) as usize
    }
}

fn check_size(width: u32, height: u32) -> Result<(), String> {
    let fits = [width, height].iter().all(|side| (1..=Image::MAX_SIDE).contains(side));
    if fits { Ok(()) } else { Err(format!("from 1 to {} pixels on each side", Image::MAX_SIDE)) }
}

fn decode(input: impl std::io::BufRead + std::io::Seek) -> Result<Image, String> {
    let damaged = |error: png::DecodingError| format!("it is not a whole PNG image ({error})");
    let mut decoder = png::Decoder::new(input);
    decoder.set_transformations(png::Transformations::ALPHA | png::Transformations::STRIP_16);
    let mut reader = decoder.read_info().map_err(damaged)?;
    let (width, height) = reader.info().size();
    check_size(width, height)
        .map_err(|allowed| format!("it is {width} x {height}, and must be {allowed}"))?;
    let mut bytes = vec![0; reader.output_buffer_size().unwrap_or(0)];
    let frame = reader.next_frame(&mut bytes).map_err(damaged)?;
    let pixel = |channels: &[u8]| {
        let (colour, alpha) = channels.split_at(channels.len() - 1);
        let premultiply = |channel: usize| {
            ((u32::from(colour[channel % colour.len()]) * u32::from(alpha[0]) + 127) / 255) as u8
        };
        [premultiply(0), premultiply(1), premultiply(2), alpha[0]]
    };
    Ok(Image::new(
        frame.width,
        bytes[..frame.buffer_size()].chunks(frame.color_type.samples()).map(pixel).collect(),
    ))
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image of {} x {} pixels", self.width, self.height())
    }
}
