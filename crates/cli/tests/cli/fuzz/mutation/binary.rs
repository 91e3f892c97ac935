//! Changes to bytes that are no text.

use super::{Mutator, ODD_INTEGERS};

/// As protobuf and postcard both write a number.
fn varint(mut number: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
    bytes
}

fn take_varint(bytes: &mut &[u8]) -> Option<u64> {
    let last = bytes.iter().take(10).position(|byte| *byte < 0x80)?;
    Some(bytes.split_off(..=last)?.iter().rfold(0, |number, byte| number << 7 | u64::from(byte & 0x7f)))
}

const VARINT: u64 = 0;
const DELIMITED: u64 = 2;

/// Each field's tag and content.
fn fields_of(mut bytes: &[u8]) -> Option<Vec<(u64, Vec<u8>)>> {
    let mut fields = Vec::new();
    while !bytes.is_empty() {
        let tag = take_varint(&mut bytes)?;
        let content = match tag & 7 {
            VARINT => varint(take_varint(&mut bytes)?),
            DELIMITED => take_varint(&mut bytes).and_then(|length| bytes.split_off(..length as usize))?.to_vec(),
            1 => bytes.split_off(..8)?.to_vec(),
            5 => bytes.split_off(..4)?.to_vec(),
            _ => return None,
        };
        fields.push((tag, content));
    }
    Some(fields).filter(|fields| !fields.is_empty())
}

impl Mutator<'_> {
    /// `None` if it is not a message.
    pub(super) fn protobuf(&mut self, bytes: &[u8]) -> Option<Vec<u8>> {
        let mut fields = fields_of(bytes)?;
        let place = self.rng.usize(..fields.len());
        let (tag, content) = fields[place].clone();
        match (self.rng.u8(..12), tag & 7) {
            (0, _) => drop(fields.remove(place)),
            (1, _) => fields.push((tag, content)),
            (2, kind) => fields[place].0 = self.rng.u64(1..40) << 3 | kind,
            (_, VARINT) => fields[place].1 = varint(*self.pick(ODD_INTEGERS) as u64),
            (_, DELIMITED) => fields[place].1 = self.changed(&content),
            _ => fields[place].1.fill(*self.pick(&[0, 0x7f, 0xfe, 0xff])),
        }
        let encoded = |(tag, content): (u64, Vec<u8>)| {
            let length = if tag & 7 == DELIMITED { varint(content.len() as u64) } else { Vec::new() };
            [varint(tag), length, content].concat()
        };
        Some(fields.into_iter().flat_map(encoded).collect())
    }

    pub fn blindly(&mut self, bytes: &[u8]) -> Vec<u8> {
        let (before, mut after) = bytes.split_at(self.rng.usize(..=bytes.len()));
        let odd = *self.pick(ODD_INTEGERS);
        let (new, replaces) = match self.rng.u8(..16) {
            0 => (Vec::new(), after.len()),
            1 => (Vec::new(), self.rng.usize(1..16)),
            2 => (odd.to_le_bytes().to_vec(), 8),
            3 => ((odd as u32).to_le_bytes().to_vec(), 4),
            4 => ((odd as u32).to_be_bytes().to_vec(), 4),
            5..=8 => {
                take_varint(&mut after);
                (varint(odd as u64), 0)
            }
            9..=12 => (vec![self.rng.u8(..4)], 1),
            _ => (vec![self.rng.u8(..)], 1),
        };
        [before, &new, after.get(replaces..).unwrap_or_default()].concat()
    }
}
