//! Converts numbers, colours and properties.

use std::sync::Arc;

use desk_gpu::draw::Colour;
use glam::{DVec2, dvec2};
use serde_json::{Value, json};
use tiled::PropertyValue;

use super::Reading;
use crate::parts::level::Properties;

/// The number as it was typed. `tiled` has read it as an `f32`, and a plain cast would make 0.1 into 0.100000001.
pub(super) fn number(value: f32) -> f64 {
    value.to_string().parse().unwrap_or(value.into())
}

pub(super) fn pair(x: f32, y: f32) -> DVec2 {
    dvec2(number(x), number(y))
}

pub(super) fn colour(tiled::Color { alpha, red, green, blue }: tiled::Color) -> Colour {
    Colour::from_premultiplied([red, green, blue, 255]).faded(f64::from(alpha) / 255.0)
}

/// One tint on top of another.
pub(super) fn product(a: Colour, b: Colour) -> Colour {
    let [a, b] = [a, b].map(|colour| colour.to_premultiplied().map(u32::from));
    Colour::from_premultiplied(std::array::from_fn(|channel| ((a[channel] * b[channel] + 127) / 255) as u8))
}

/// `tiled` keeps properties in no order.
fn sorted(properties: &tiled::Properties) -> Vec<(&String, &PropertyValue)> {
    let mut all: Vec<_> = properties.iter().collect();
    all.sort_by_key(|(name, _)| *name);
    all
}

fn value(property: &PropertyValue) -> Value {
    match property {
        PropertyValue::BoolValue(flag) => json!(flag),
        PropertyValue::IntValue(count) => json!(count),
        PropertyValue::FloatValue(amount) => json!(number(*amount)),
        PropertyValue::ColorValue(shade) => json!(colour(*shade)),
        PropertyValue::StringValue(text) | PropertyValue::FileValue(text) => json!(text),
        PropertyValue::ObjectValue(0) => Value::Null,
        PropertyValue::ObjectValue(id) => json!(id),
        PropertyValue::ListValue(items) => items.iter().map(value).collect(),
        PropertyValue::ClassValue { properties, .. } => {
            sorted(properties).into_iter().map(|(name, member)| (name.clone(), value(member))).collect()
        }
    }
}

impl Reading<'_> {
    pub(super) fn properties(&self, owner: String, properties: &tiled::Properties) -> Properties {
        let values =
            sorted(properties).into_iter().map(|(name, property)| (name.to_lowercase(), value(property)));
        Properties { file: Arc::clone(&self.file), owner, values: values.collect() }
    }
}
