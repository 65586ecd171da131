//! An ISO 9660 image of a few files in one folder, with Joliet names and no trace of the time.

use iac_core::{Context, Result};

const SECTOR: usize = 2048;
/// After the system area come three descriptors, two pairs of path tables, and two folders.
const FIRST_DESCRIPTOR: u32 = 16;
const FIRST_PATH_TABLE: u32 = 19;
const FIRST_FOLDER: u32 = 23;
const FIRST_FILE: u32 = 25;
/// Empty sectors at the end, since some drivers read ahead of a file and fail at the disc's edge.
const PADDING: u32 = 150;

/// The two trees over the same files. Guests take the names from Joliet's.
#[derive(Clone, Copy)]
enum Tree {
    Primary = 0,
    Joliet = 1,
}

struct Entry<'a> {
    name: &'a str,
    sector: u32,
    size: u32,
}

/// `files` are in order of name. Their names are ASCII, and all fit one sector of a folder.
pub(super) fn write(label: &str, files: &[(&str, String)]) -> Result<Vec<u8>> {
    let (mut entries, mut end) = (Vec::new(), FIRST_FILE);
    for (name, text) in files {
        let size = u32::try_from(text.len()).ok().context(format_args!("{name} is too large"))?;
        entries.push(Entry { name, sector: end, size });
        end += size.div_ceil(SECTOR as u32);
    }
    end += PADDING;
    let mut image = vec![0; end as usize * SECTOR];
    let mut put = |sector: u32, bytes: &[u8]| {
        image[sector as usize * SECTOR..][..bytes.len()].copy_from_slice(bytes);
    };
    for tree in [Tree::Primary, Tree::Joliet] {
        let (root, tables) = (tree.root(), tree.path_tables());
        put(FIRST_DESCRIPTOR + tree as u32, &tree.descriptor(label, end));
        put(tables, &[&[1, 0], &root.to_le_bytes()[..], &[1, 0]].concat());
        put(tables + 1, &[&[1, 0], &root.to_be_bytes()[..], &[0, 1]].concat());
        put(root, &tree.folder(&entries));
    }
    put(FIRST_DESCRIPTOR + 2, b"\xffCD001\x01");
    for (entry, (_, text)) in entries.iter().zip(files) {
        put(entry.sector, text.as_bytes());
    }
    Ok(image)
}

impl Tree {
    fn root(self) -> u32 {
        FIRST_FOLDER + self as u32
    }

    fn path_tables(self) -> u32 {
        FIRST_PATH_TABLE + 2 * self as u32
    }

    fn text(self, text: &str) -> Vec<u8> {
        match self {
            Self::Primary => text.into(),
            Self::Joliet => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        }
    }

    /// The offsets are those of ECMA-119, section 8.4, counted from 0.
    fn descriptor(self, label: &str, sectors: u32) -> [u8; SECTOR] {
        let mut descriptor = [0; SECTOR];
        let mut put =
            |at: usize, bytes: &[u8]| descriptor[at..][..bytes.len()].copy_from_slice(bytes);
        let padded =
            |text: &str, width: usize| self.text(&format!("{text:width$}"))[..width].to_vec();
        put(0, &[1 + self as u8]);
        put(1, b"CD001\x01");
        put(8, &padded("", 32));
        put(40, &padded(label, 32));
        put(80, &both_orders(sectors));
        if let Self::Joliet = self {
            put(88, b"%/E");
        }
        // Volume 1 of 1, with sectors of 2048 bytes.
        put(120, &[1, 0, 0, 1, 1, 0, 0, 1, 0, 8, 8, 0]);
        put(132, &both_orders(10));
        put(140, &self.path_tables().to_le_bytes());
        put(148, &(self.path_tables() + 1).to_be_bytes());
        put(156, &self.root_record(0));
        put(190, &padded("", 512));
        [702, 739, 776].into_iter().for_each(|at| put(at, &padded("", 37)));
        // Four dates, each "not specified".
        [813, 830, 847, 864].into_iter().for_each(|at| put(at, &[b'0'; 16]));
        put(881, &[1]);
        descriptor
    }

    /// The root under the name 0, for itself, or 1, for its parent.
    fn root_record(self, name: u8) -> Vec<u8> {
        record(&[name], self.root(), SECTOR as u32, true)
    }

    fn folder(self, entries: &[Entry<'_>]) -> Vec<u8> {
        let files = entries.iter().flat_map(|entry| {
            let name = match self {
                Self::Primary => {
                    format!("{}.;1", entry.name.to_ascii_uppercase().replace('-', "_"))
                }
                Self::Joliet => entry.name.to_owned(),
            };
            record(&self.text(&name), entry.sector, entry.size, false)
        });
        [0, 1].into_iter().flat_map(|name| self.root_record(name)).chain(files).collect()
    }
}

fn record(name: &[u8], sector: u32, size: u32, is_folder: bool) -> Vec<u8> {
    const START_OF_2000: [u8; 7] = [100, 1, 1, 0, 0, 0, 0];
    let length = (33 + name.len()).next_multiple_of(2);
    let mut record = vec![length as u8, 0];
    record.extend(both_orders(sector));
    record.extend(both_orders(size));
    record.extend(START_OF_2000);
    record.extend([u8::from(is_folder) << 1, 0, 0, 1, 0, 0, 1, name.len() as u8]);
    record.extend(name);
    record.resize(length, 0);
    record
}

fn both_orders(number: u32) -> Vec<u8> {
    [number.to_le_bytes(), number.to_be_bytes()].concat()
}
