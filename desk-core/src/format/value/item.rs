//! The smallest step in reading MessagePack: one scalar, or the head of an array or a map.

use rmp::Marker;

use super::problem::{Problem, Result};

pub(super) enum Item<'a> {
    Nil,
    Boolean(bool),
    Unsigned(u64),
    Signed(i64),
    F32(f32),
    F64(f64),
    Text(&'a str),
    Binary(&'a [u8]),
    /// The extension's type, and its data.
    Extension(i8, &'a [u8]),
    /// This many elements follow.
    Array(u32),
    /// This many keys follow, each with its value.
    Map(u32),
}

#[cold]
pub(super) fn cut_short() -> Problem {
    Problem::new("its data end too soon")
}

/// Takes an item off the front of `bytes`.
#[inline]
pub(super) fn take_item<'a>(bytes: &mut &'a [u8]) -> Result<Item<'a>> {
    let [first] = take(bytes)?;
    Ok(match Marker::from_u8(first) {
        Marker::Null => Item::Nil,
        Marker::False => Item::Boolean(false),
        Marker::True => Item::Boolean(true),
        Marker::FixPos(number) => Item::Unsigned(number.into()),
        Marker::U8 => Item::Unsigned(u8::from_be_bytes(take(bytes)?).into()),
        Marker::U16 => Item::Unsigned(u16::from_be_bytes(take(bytes)?).into()),
        Marker::U32 => Item::Unsigned(u32::from_be_bytes(take(bytes)?).into()),
        Marker::U64 => Item::Unsigned(u64::from_be_bytes(take(bytes)?)),
        Marker::FixNeg(number) => Item::Signed(number.into()),
        Marker::I8 => Item::Signed(i8::from_be_bytes(take(bytes)?).into()),
        Marker::I16 => Item::Signed(i16::from_be_bytes(take(bytes)?).into()),
        Marker::I32 => Item::Signed(i32::from_be_bytes(take(bytes)?).into()),
        Marker::I64 => Item::Signed(i64::from_be_bytes(take(bytes)?)),
        Marker::F32 => Item::F32(f32::from_be_bytes(take(bytes)?)),
        Marker::F64 => Item::F64(f64::from_be_bytes(take(bytes)?)),
        Marker::FixStr(length) => take_text(length.into(), bytes)?,
        Marker::Str8 => take_text(take_length::<1>(bytes)?, bytes)?,
        Marker::Str16 => take_text(take_length::<2>(bytes)?, bytes)?,
        Marker::Str32 => take_text(take_length::<4>(bytes)?, bytes)?,
        Marker::Bin8 => Item::Binary(take_slice(take_length::<1>(bytes)?, bytes)?),
        Marker::Bin16 => Item::Binary(take_slice(take_length::<2>(bytes)?, bytes)?),
        Marker::Bin32 => Item::Binary(take_slice(take_length::<4>(bytes)?, bytes)?),
        Marker::FixArray(length) => Item::Array(length.into()),
        Marker::Array16 => Item::Array(take_length::<2>(bytes)?),
        Marker::Array32 => Item::Array(take_length::<4>(bytes)?),
        Marker::FixMap(length) => Item::Map(length.into()),
        Marker::Map16 => Item::Map(take_length::<2>(bytes)?),
        Marker::Map32 => Item::Map(take_length::<4>(bytes)?),
        Marker::FixExt1 => take_extension(1, bytes)?,
        Marker::FixExt2 => take_extension(2, bytes)?,
        Marker::FixExt4 => take_extension(4, bytes)?,
        Marker::FixExt8 => take_extension(8, bytes)?,
        Marker::FixExt16 => take_extension(16, bytes)?,
        Marker::Ext8 => take_extension(take_length::<1>(bytes)?, bytes)?,
        Marker::Ext16 => take_extension(take_length::<2>(bytes)?, bytes)?,
        Marker::Ext32 => take_extension(take_length::<4>(bytes)?, bytes)?,
        Marker::Reserved => return Err(Problem::new("it holds a byte that is not MessagePack")),
    })
}

/// Takes a whole value off the front of `bytes`. It does not recurse, so the depth has no limit.
pub(super) fn skip_value(bytes: &mut &[u8]) -> Result<()> {
    let mut items_left: u64 = 1;
    while items_left > 0 {
        let children = match take_item(bytes)? {
            Item::Array(len) => u64::from(len),
            Item::Map(len) => 2 * u64::from(len),
            _ => 0,
        };
        items_left = (items_left - 1).saturating_add(children);
    }
    Ok(())
}

/// Whether a value that starts with this byte is an extension.
#[inline]
pub(super) fn is_extension(first: u8) -> bool {
    use Marker::{Ext8, Ext16, Ext32, FixExt1, FixExt2, FixExt4, FixExt8, FixExt16};
    matches!(Marker::from_u8(first), FixExt1 | FixExt2 | FixExt4 | FixExt8 | FixExt16 | Ext8 | Ext16 | Ext32)
}

#[inline]
fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N]> {
    let (taken, rest) = bytes.split_first_chunk().ok_or_else(cut_short)?;
    *bytes = rest;
    Ok(*taken)
}

/// A big-endian number of `N` bytes.
#[inline]
fn take_length<const N: usize>(bytes: &mut &[u8]) -> Result<u32> {
    Ok(take::<N>(bytes)?.into_iter().fold(0, |length, byte| length << 8 | u32::from(byte)))
}

#[inline]
fn take_slice<'a>(length: u32, bytes: &mut &'a [u8]) -> Result<&'a [u8]> {
    bytes.split_off(..length as usize).ok_or_else(cut_short)
}

#[inline]
fn take_text<'a>(length: u32, bytes: &mut &'a [u8]) -> Result<Item<'a>> {
    let text = str::from_utf8(take_slice(length, bytes)?);
    text.map(Item::Text).map_err(|_| Problem::new("a text is not UTF-8"))
}

fn take_extension<'a>(length: u32, bytes: &mut &'a [u8]) -> Result<Item<'a>> {
    let extension = i8::from_be_bytes(take(bytes)?);
    Ok(Item::Extension(extension, take_slice(length, bytes)?))
}
