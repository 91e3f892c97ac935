//! Reads rows straight from a SQLite file's pages, as <https://sqlite.org/fileformat2.html> lays them out.
//!
//! SQLite itself stops at the first bad page, and reads nothing from a file that has lost its header.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::RangeInclusive;

use rusqlite::types::Value;

use crate::private::PAGE_SIZE;

const FILE_HEADER: usize = 100;

pub(super) struct Pages<'a> {
    file: &'a File,
    count: u32,
}

/// A page of a table or an index. What cannot be read is `None`.
pub(super) struct Page {
    pub has_row_ids: bool,
    pub children: Vec<Option<u32>>,
    pub rows: Vec<Option<Vec<Value>>>,
}

impl<'a> Pages<'a> {
    pub fn of(file: &'a File) -> io::Result<Self> {
        Ok(Self { count: file.metadata()?.len().div_ceil(PAGE_SIZE as u64) as u32, file })
    }

    pub fn numbers(&self) -> RangeInclusive<u32> {
        1..=self.count
    }

    /// The `user_version`, if the header still looks like one.
    pub fn version(&self) -> Option<usize> {
        let header = self.bytes(1).filter(|header| header.starts_with(b"SQLite format 3\0"))?;
        Some(number(header.get(60..64)?) as usize)
    }

    /// The last page of a file that was cut is short.
    fn bytes(&self, page: u32) -> Option<Vec<u8>> {
        let (mut file, mut bytes) = (self.file, Vec::with_capacity(PAGE_SIZE));
        file.seek(SeekFrom::Start(u64::from(page.checked_sub(1)?) * PAGE_SIZE as u64)).ok()?;
        file.take(PAGE_SIZE as u64).read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }

    pub fn page(&self, page: u32) -> Option<Page> {
        let bytes = self.bytes(page)?;
        let head = bytes.get(if page == 1 { FILE_HEADER } else { 0 }..)?;
        let (has_row_ids, is_leaf) = match head.first()? {
            2 => (false, false),
            5 => (true, false),
            10 => (false, true),
            13 => (true, true),
            _ => return None,
        };
        let places = head.get(if is_leaf { 8 } else { 12 }..)?.get(..2 * number(&head[3..5]) as usize)?;
        let cells = places.chunks(2).map(|place| bytes.get(number(place) as usize..));
        let child = |cell: Option<&[u8]>| Some(number(cell?.get(..4)?) as u32);
        let row = |cell: Option<&[u8]>| self.row(cell?.get(if is_leaf { 0 } else { 4 }..)?, has_row_ids);
        Some(Page {
            has_row_ids,
            children: if is_leaf { Vec::new() } else { cells.clone().chain([head.get(8..)]).map(child).collect() },
            rows: if is_leaf || !has_row_ids { cells.map(row).collect() } else { Vec::new() },
        })
    }

    fn row(&self, mut cell: &[u8], has_id: bool) -> Option<Vec<Value>> {
        let size = varint(&mut cell).filter(|size| *size <= u64::from(self.count) * PAGE_SIZE as u64)? as usize;
        let id = if has_id { Some(varint(&mut cell)? as i64) } else { None };
        let mut record = cell.split_off(..part_in_page(size, has_id))?.to_vec();
        let mut next = cell.get(..4).map(number);
        while record.len() < size {
            let overflow = self.bytes(next? as u32)?;
            let wanted = (size - record.len()).min(PAGE_SIZE - 4);
            record.extend(overflow.get(4..4 + wanted)?);
            next = Some(number(&overflow[..4]));
        }
        let mut values = values(&record)?;
        // An `INTEGER PRIMARY KEY` is stored only as the row's id.
        if let (Some(first @ Value::Null), Some(id)) = (values.first_mut(), id) {
            *first = Value::Integer(id);
        }
        Some(values)
    }
}

/// How much of a record lies in its own page, before the rest overflows.
fn part_in_page(size: usize, has_id: bool) -> usize {
    let share = |of_255: usize| (PAGE_SIZE - 12) * of_255 / 255 - 23;
    let (least, most) = (share(32), if has_id { PAGE_SIZE - 35 } else { share(64) });
    if size <= most {
        return size;
    }
    Some(least + (size - least) % (PAGE_SIZE - 4)).filter(|part| *part <= most).unwrap_or(least)
}

fn values(record: &[u8]) -> Option<Vec<Value>> {
    let (mut types, mut body) = record.split_at_checked(varint(&mut &*record)? as usize)?;
    varint(&mut types)?;
    let mut values = Vec::new();
    while !types.is_empty() {
        values.push(match varint(&mut types)? as usize {
            0 => Value::Null,
            kind @ 1..=6 => {
                let bytes = body.split_off(..[1, 2, 3, 4, 6, 8][kind - 1])?;
                let unused = 64 - 8 * bytes.len();
                Value::Integer((number(bytes) << unused) as i64 >> unused)
            }
            7 => Value::Real(f64::from_bits(number(body.split_off(..8)?))),
            kind @ (8 | 9) => Value::Integer(kind as i64 - 8),
            10 | 11 => return None,
            kind if kind % 2 == 0 => Value::Blob(body.split_off(..kind / 2 - 6)?.into()),
            kind => Value::Text(str::from_utf8(body.split_off(..kind / 2 - 6)?).ok()?.into()),
        });
    }
    body.is_empty().then_some(values)
}

fn number(big_endian: &[u8]) -> u64 {
    big_endian.iter().fold(0, |number, byte| number << 8 | u64::from(*byte))
}

fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let mut number = 0;
    for _ in 0..8 {
        let byte = bytes.split_off_first()?;
        number = number << 7 | u64::from(byte & 0x7f);
        if byte & 0x80 == 0 {
            return Some(number);
        }
    }
    Some(number << 8 | u64::from(*bytes.split_off_first()?))
}
