//! The tagged table structure that an `.rpm` uses for both its signature and its header.

use std::collections::BTreeMap;

pub enum Value {
    Int16Array(Vec<u16>),
    Int32Array(Vec<u32>),
    String(String),
    StringArray(Vec<String>),
    /// A translatable string.
    I18nString(String),
}

#[derive(Default)]
pub struct Header(BTreeMap<u32, Value>);

const MAGIC: [u8; 8] = [0x8e, 0xad, 0xe8, 1, 0, 0, 0, 0];
const BINARY_TYPE: u32 = 7;
const ENTRY_SIZE: u32 = 16;

impl Header {
    pub fn set_value(&mut self, tag: u32, value: Value) {
        self.0.insert(tag, value);
    }

    pub fn set_string(&mut self, tag: u32, text: impl Into<String>) {
        self.set_value(tag, Value::String(text.into()));
    }

    pub fn set_int32(&mut self, tag: u32, number: u32) {
        self.set_value(tag, Value::Int32Array(vec![number]));
    }

    /// `region` is the tag that marks all entries as covered by the digests.
    pub fn encode(&self, region: u32) -> Vec<u8> {
        let encode_int32s = |values: &[u32]| {
            values.iter().flat_map(|value| value.to_be_bytes()).collect::<Vec<_>>()
        };
        let encode_strings =
            |texts: &[String]| texts.iter().flat_map(|text| text.bytes().chain([0])).collect();
        let (mut index, mut data) = (Vec::new(), Vec::new());
        for (&tag, value) in &self.0 {
            let (kind, alignment, count, bytes): (u32, _, _, Vec<u8>) = match value {
                Value::Int16Array(values) => (
                    3,
                    2,
                    values.len(),
                    values.iter().flat_map(|value| value.to_be_bytes()).collect(),
                ),
                Value::Int32Array(values) => (4, 4, values.len(), encode_int32s(values)),
                Value::String(text) => (6, 1, 1, encode_strings(std::slice::from_ref(text))),
                Value::StringArray(values) => (8, 1, values.len(), encode_strings(values)),
                Value::I18nString(text) => (9, 1, 1, encode_strings(std::slice::from_ref(text))),
            };
            if count > 0 {
                data.resize(data.len().next_multiple_of(alignment), 0);
                index.extend(encode_int32s(&[tag, kind, data.len() as u32, count as u32]));
                data.extend(bytes);
            }
        }
        let count = index.len() as u32 / ENTRY_SIZE + 1;
        let region_entry = encode_int32s(&[region, BINARY_TYPE, data.len() as u32, ENTRY_SIZE]);
        data.extend(encode_int32s(&[
            region,
            BINARY_TYPE,
            (count * ENTRY_SIZE).wrapping_neg(),
            ENTRY_SIZE,
        ]));
        [MAGIC.into(), encode_int32s(&[count, data.len() as u32]), region_entry, index, data]
            .concat()
    }
}
