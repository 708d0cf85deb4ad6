//! Checks the XML of a map, a tileset or a template, and writes it again in the form that `tiled` reads best.
//!
//! The rewriting also lets in what older versions of the editor wrote, which `tiled` refuses.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::Write;
use std::str::FromStr;

use quick_xml::Reader;
use quick_xml::escape::escape;
use quick_xml::events::{BytesStart, Event};

use super::cell_data::{Checked, Encoding, MOST_CELLS};

const DEEPEST: usize = 32;
const MOST_ELEMENTS: usize = 1 << 20;
/// The greatest size of any length, angle or factor.
const GREATEST: f64 = 1e7;
/// `tiled` keeps an infinite layer in squares of this many cells, however few of them are used.
const LEAST_CHUNK_CELLS: u64 = 256;
const NUMBERS: [&str; 14] = [
    "x",
    "y",
    "width",
    "height",
    "tilewidth",
    "tileheight",
    "rotation",
    "opacity",
    "offsetx",
    "offsety",
    "parallaxx",
    "parallaxy",
    "parallaxoriginx",
    "parallaxoriginy",
];

/// Returns the new text, or the line of a fault and its cause.
pub(super) fn vet(text: &str) -> Result<Vec<u8>, (usize, String)> {
    let mut vetting = Vetting::default();
    match vetting.run(text) {
        Ok(()) => Ok(vetting.output),
        Err(cause) => {
            let line_ends = text.bytes().take(vetting.position).filter(|&byte| byte == b'\n').count();
            Err((line_ends + 1, cause))
        }
    }
}

#[derive(Default)]
struct Vetting {
    output: Vec<u8>,
    /// Where the latest tag begins.
    position: usize,
    /// The elements that are open, from the outside in.
    parents: Vec<Element>,
    elements: usize,
    is_infinite: bool,
    /// The numbers at which the first and the latest tileset begin.
    first_tiles: Option<[u32; 2]>,
    encoding: Encoding,
    cells: u64,
}

#[derive(Clone)]
struct Element {
    name: String,
    attributes: BTreeMap<String, String>,
}

impl Vetting {
    fn run(&mut self, text: &str) -> Checked {
        if text.trim_start().starts_with('{') {
            return Err("Tiled's JSON format is not supported; save it as TMX, TSX or TX".to_owned());
        }
        let mut reader = Reader::from_str(text);
        reader.expand_empty_elements(true);
        loop {
            self.position = reader.buffer_position();
            match reader.read_event().map_err(not_xml)? {
                Event::Start(start) => self.open(&start, &mut reader)?,
                Event::End(_) => self.close(),
                Event::Text(text) => self.write(escape(&text.unescape().map_err(not_xml)?)),
                Event::CData(text) => self.write(escape(&String::from_utf8_lossy(&text))),
                Event::Eof if self.elements == 0 => {
                    return Err("it is not a file of the Tiled editor".to_owned());
                }
                Event::Eof if !self.parents.is_empty() => return Err("the file is cut short".to_owned()),
                Event::Eof => return Ok(()),
                _ => {}
            }
        }
    }

    fn open(&mut self, start: &BytesStart, reader: &mut Reader<&[u8]>) -> Checked {
        let mut element = Element::read(start)?;
        if element.name == "wangsets" {
            // These are the editor's brushes, and their older form does not parse.
            return reader.read_to_end(start.name()).map(drop).map_err(not_xml);
        }
        if self.parents.is_empty() && self.elements > 0 {
            return Err(format!("there is a <{}> after the end", element.name));
        }
        self.elements += 1;
        if self.parents.len() == DEEPEST || self.elements > MOST_ELEMENTS {
            return Err(format!("the limits are {MOST_ELEMENTS} elements, and {DEEPEST} inside each other"));
        }

        if let Err(cause) = self.check(&mut element) {
            // These are parts of the layer or the object that holds them, which has a name.
            let is_part =
                matches!(element.name.as_str(), "data" | "chunk" | "polygon" | "polyline" | "image");
            let owner = self.parents.last().filter(|_| is_part).unwrap_or(&element);
            return Err(format!("{owner}: {cause}"));
        }
        self.write(format_args!("<{}", element.name));
        for (name, value) in &element.attributes {
            self.write(format_args!(" {name}=\"{}\"", escape(value)));
        }
        if self.names_a_tileset(&element) {
            // `tiled` would take this element's end tag for the map's, and lose every layer.
            self.write("/>");
            return reader.read_to_end(start.name()).map(drop).map_err(not_xml);
        }
        self.write('>');
        self.parents.push(element);
        self.read_any_cells(reader)
    }

    fn close(&mut self) {
        if let Some(element) = self.parents.pop() {
            self.write(format_args!("</{}>", element.name));
        }
    }

    /// Whether `element` stands for a tileset in another file.
    fn names_a_tileset(&self, element: &Element) -> bool {
        element.name == "tileset" && !self.parents.is_empty() && element.get("source").is_some()
    }

    /// If the element that has just been opened holds cells, reads to its end.
    fn read_any_cells(&mut self, reader: &mut Reader<&[u8]>) -> Checked {
        let (layer, sized) = match &self.parents[..] {
            [.., layer, data] if data.name == "data" && !self.is_infinite => (layer, layer),
            [.., layer, data, chunk] if data.name == "data" && chunk.name == "chunk" => (layer, chunk),
            [.., layer, data] if data.name == "data" => {
                let rest = reader.get_ref().trim_ascii_start();
                if !rest.starts_with(b"<") || rest.starts_with(b"<tile") {
                    return Err(format!("{layer}: the map is infinite, so its tiles must be in chunks"));
                }
                return Ok(());
            }
            _ => return Ok(()),
        };
        let layer = layer.to_string();
        self.copy_cells(&sized.clone(), reader).map_err(|cause| format!("{layer}: {cause}"))?;
        self.close();
        Ok(())
    }

    fn write(&mut self, text: impl Display) {
        write!(self.output, "{text}").expect("a Vec takes any bytes");
    }

    fn check(&mut self, element: &mut Element) -> Checked {
        for name in NUMBERS {
            element.get(name).map_or(Ok(()), |value| check_number(name, value))?;
        }
        // A path with backslashes would lead somewhere only on Windows.
        for name in ["source", "template"] {
            if let Some(path) = element.attributes.get_mut(name) {
                *path = path.replace('\\', "/");
            }
        }
        match element.name.as_str() {
            "map" if self.parents.is_empty() => self.check_map(element)?,
            "tileset" => self.check_tileset(element)?,
            "data" => {
                self.encoding = Encoding::named(element.get("encoding"), element.get("compression"))?;
                element.attributes.entry("encoding".to_owned()).or_insert_with(|| "csv".to_owned());
                element.attributes.retain(|_, value| !value.is_empty());
            }
            "object" => self.check_object(element)?,
            "polygon" | "polyline" => check_points(element)?,
            "property" | "item" => check_property(element)?,
            "image" if element.get("source").is_none() => {
                return Err("an image inside the XML is not supported; keep it in a PNG file".to_owned());
            }
            "image" => {
                // The image's file has the true size.
                element.set("width", "0");
                element.set("height", "0");
            }
            _ => {}
        }
        Ok(())
    }

    fn check_map(&mut self, map: &mut Element) -> Checked {
        let orientation: String = map.parse("orientation")?;
        if orientation != "orthogonal" {
            return Err(format!("the orientation {orientation:?} is not supported, only \"orthogonal\""));
        }
        for name in ["tilewidth", "tileheight"] {
            if map.parse::<u32>(name)? == 0 {
                return Err(format!("its {name} is 0"));
            }
        }
        map.attributes.entry("version".to_owned()).or_default();
        self.is_infinite = map.get("infinite") == Some("1");
        Ok(())
    }

    fn check_tileset(&mut self, tileset: &mut Element) -> Checked {
        if !self.parents.is_empty() {
            let first: u32 = tileset.parse("firstgid")?;
            let [lowest, latest] = self.first_tiles.unwrap_or([first, 0]);
            if first == 0 || first < latest {
                return Err(format!("its firstgid is {first}; these must rise from 1"));
            }
            self.first_tiles = Some([lowest, first]);
        }
        if self.names_a_tileset(tileset) {
            tileset.attributes.retain(|name, _| name == "firstgid" || name == "source");
        } else {
            tileset.parse::<u32>("tilewidth")?;
            tileset.parse::<u32>("tileheight")?;
            // Both follow from the image. `tiled` would make a record for every tile that is counted.
            tileset.set("tilecount", "0");
            tileset.set("columns", "0");
        }
        Ok(())
    }

    fn check_object(&self, object: &mut Element) -> Checked {
        if object.get("gid").is_some() {
            self.check_tile(object.parse("gid")?)?;
        }
        // `tiled` prefers a template's type to an object's own class, which is another name for it.
        if let Some(class) = object.attributes.remove("class") {
            object.set("type", &class);
        }
        Ok(())
    }

    /// `tiled` takes a tile that comes before all tilesets to be no tile.
    fn check_tile(&self, number_and_flips: u32) -> Checked {
        let number = number_and_flips & (u32::MAX >> 3);
        if number != 0 && self.first_tiles.is_none_or(|[lowest, _]| number < lowest) {
            return Err(format!("tile {number} is in no tileset"));
        }
        Ok(())
    }

    /// `sized` is the layer or the chunk whose cells come next.
    fn copy_cells(&mut self, sized: &Element, reader: &mut Reader<&[u8]>) -> Checked {
        let count = u64::from(sized.parse::<u32>("width")?) * u64::from(sized.parse::<u32>("height")?);
        self.cells += if self.is_infinite { count.max(LEAST_CHUNK_CELLS) } else { count };
        if count == 0 {
            return Err("it has no cells".to_owned());
        }
        if self.cells > MOST_CELLS {
            return Err(format!("the map has more than {MOST_CELLS} cells in all its layers"));
        }

        let mut text = String::new();
        loop {
            match reader.read_event().map_err(not_xml)? {
                Event::Text(part) => text += part.unescape().map_err(not_xml)?.trim(),
                Event::CData(part) => text += String::from_utf8_lossy(&part).trim(),
                Event::Start(start) => {
                    // The oldest form has an element for each cell. It is passed on as CSV.
                    let tile = Element::read(&start)?;
                    if tile.name != "tile" {
                        return Err(format!("there is a <{}> among its cells", tile.name));
                    }
                    text += if text.is_empty() { "" } else { "," };
                    text += tile.get("gid").unwrap_or("0");
                    reader.read_to_end(start.name()).map_err(not_xml)?;
                }
                Event::End(_) => break,
                Event::Eof => return Err("the file is cut short".to_owned()),
                _ => {}
            }
        }
        self.encoding.check(&mut text, count, |tile| self.check_tile(tile))?;
        self.write(text);
        Ok(())
    }
}

impl Element {
    fn read(start: &BytesStart) -> Checked<Self> {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let mut element = Self { name: text(start.local_name().as_ref()), attributes: BTreeMap::new() };
        // The reader's own check for repeats takes quadratic time.
        for attribute in start.attributes().with_checks(false) {
            let attribute = attribute.map_err(not_xml)?;
            let name = text(attribute.key.local_name().as_ref());
            let value = attribute.unescape_value().map_err(not_xml)?.into_owned();
            if !is_plain(&name) || element.attributes.insert(name.clone(), value).is_some() {
                return Err(not_xml(format!("the attribute {name:?} is damaged or repeated")));
            }
        }
        if !is_plain(&element.name) {
            return Err(not_xml(format!("{:?} is no element's name", element.name)));
        }
        Ok(element)
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.attributes.get(name).map(String::as_str)
    }

    fn set(&mut self, name: &str, value: &str) {
        self.attributes.insert(name.to_owned(), value.to_owned());
    }

    fn parse<T: FromStr<Err: Display>>(&self, name: &str) -> Checked<T> {
        let value = self.get(name).ok_or_else(|| format!("it has no {name}"))?;
        value.parse().map_err(|cause| format!("its {name} is {value:?}: {cause}"))
    }
}

impl Display for Element {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.get("name"), self.get("id")) {
            (Some(name), _) => write!(f, "{} {name:?}", self.name),
            (None, Some(id)) => write!(f, "{} {id}", self.name),
            (None, None) => write!(f, "the {}", self.name),
        }
    }
}

/// Whether a name can be written again as it is.
fn is_plain(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte))
}

fn not_xml(cause: impl Display) -> String {
    format!("this is not well-formed XML: {cause}")
}

fn check_number(name: &str, value: &str) -> Checked {
    if value.parse().is_ok_and(|number: f64| number.abs() <= GREATEST) {
        return Ok(());
    }
    Err(format!("its {name} is {value:?}; it must be a number from -{GREATEST} to {GREATEST}"))
}

fn check_points(line: &mut Element) -> Checked {
    let points: String = line.parse("points")?;
    let points: Vec<&str> = points.split_whitespace().collect();
    for point in &points {
        let (x, y) = point.split_once(',').ok_or_else(|| format!("its point {point:?} has no comma"))?;
        check_number("point's x", x)?;
        check_number("point's y", y)?;
    }
    line.set("points", &points.join(" "));
    Ok(())
}

fn check_property(property: &mut Element) -> Checked {
    match property.get("type").unwrap_or("string") {
        "bool" => property.parse::<bool>("value").map(drop),
        "int" => property.parse::<i32>("value").map(drop),
        "object" => property.parse::<u32>("value").map(drop),
        "float" if property.parse::<f32>("value")?.is_finite() => Ok(()),
        "float" => Err("its value is not a finite number".to_owned()),
        "color" if property.get("value").is_none_or(str::is_empty) => {
            // This is how the editor writes a colour that is not set. `tiled` accepts only an object that is not.
            property.set("type", "object");
            property.set("value", "0");
            Ok(())
        }
        "color" | "string" | "file" | "class" | "list" => Ok(()),
        other => Err(format!("the type {other:?} is not supported")),
    }
}
