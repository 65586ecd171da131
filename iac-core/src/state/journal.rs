//! The journal: what has changed since the snapshot, one transaction a line.
//!
//! A line is the CRC-32 of its JSON in hex, a space, and the JSON. The first names the snapshot
//! that the others build on. In an encrypted state's journal, the JSON of each other line is a
//! string that holds the encrypted transaction.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::encryption::Cipher;
use super::format::damaged;
use super::format::instance::Instance;
use super::{ObjectId, Record, State, StoredOutput};
use crate::{Context, Error, Result};

const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
struct Header {
    version: u64,
    lineage: String,
    serial: u64,
}

impl Header {
    /// Ties an encrypted line to its place, so that none can be moved, repeated or left out.
    fn context(&self, line: usize) -> String {
        format!("iac-journal:{}:{}:{}:{line}", self.version, self.serial, self.lineage)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Entry {
    Put { address: String, instance: Instance },
    Remove { address: String, deposed: Option<String> },
    Outputs(BTreeMap<String, StoredOutput>),
}

fn line(json: &[u8]) -> Vec<u8> {
    [format!("{:08x} ", crc32fast::hash(json)).as_bytes(), json, b"\n"].concat()
}

/// The JSON of a line that was written whole.
fn intact(line: &[u8]) -> Option<&[u8]> {
    let (checksum, json) = line.trim_ascii_end().split_at_checked(9)?;
    (checksum == format!("{:08x} ", crc32fast::hash(json)).as_bytes()).then_some(json)
}

/// Makes the lines of one journal, in order.
pub(crate) struct Writer {
    header: Header,
    cipher: Option<Cipher>,
    written: usize,
}

impl Writer {
    /// For a journal that continues the snapshot of `state`.
    pub(crate) fn new(state: &State) -> Self {
        let header =
            Header { version: VERSION, lineage: state.lineage.clone(), serial: state.serial };
        Self { header, cipher: state.vault.cipher().cloned(), written: 0 }
    }

    pub(crate) fn lines(&mut self, transactions: Vec<Vec<u8>>) -> Result<Vec<u8>> {
        let mut lines = Vec::new();
        if self.written == 0 {
            lines = line(&serde_json::to_vec(&self.header)?);
            self.written = 1;
        }
        for mut json in transactions {
            self.written += 1;
            if let Some(cipher) = &self.cipher {
                json =
                    serde_json::to_vec(&cipher.seal(&self.header.context(self.written), &json)?)?;
            }
            lines.extend(line(&json));
        }
        Ok(lines)
    }
}

pub(crate) fn transaction(records: &[Record]) -> Result<Vec<u8>> {
    let entries = records.iter().map(|record| {
        Ok(match record {
            Record::Put(id, object) => Entry::Put {
                address: id.address.to_string(),
                instance: Instance::new(id, object, None)?,
            },
            Record::Remove(id) => {
                Entry::Remove { address: id.address.to_string(), deposed: id.deposed.clone() }
            }
            Record::Outputs(outputs) => Entry::Outputs(outputs.clone()),
        })
    });
    Ok(serde_json::to_vec(&entries.collect::<Result<Vec<_>>>()?)?)
}

fn records(json: &[u8]) -> Result<Vec<Record>> {
    let entries: Vec<Entry> = serde_json::from_slice(json).map_err(damaged)?;
    let records = entries.into_iter().map(|entry| {
        Ok(match entry {
            Entry::Put { address, instance } => {
                let id = ObjectId { address: address.parse()?, deposed: instance.deposed.clone() };
                Record::Put(id, instance.into_object(None)?)
            }
            Entry::Remove { address, deposed } => {
                Record::Remove(ObjectId { address: address.parse()?, deposed })
            }
            Entry::Outputs(outputs) => Record::Outputs(outputs),
        })
    });
    records.collect()
}

fn opened_records(json: &[u8], cipher: Option<&Cipher>, context: &str) -> Result<Vec<Record>> {
    let Some(cipher) = cipher else { return records(json) };
    let sealed: String = serde_json::from_slice(json).ok().context("it is not encrypted")?;
    records(&cipher.open(context, &sealed)?)
}

pub(super) fn replay(state: &mut State, journal: &[u8]) -> Result<()> {
    let mut lines: Vec<Option<&[u8]>> =
        journal.split_inclusive(|byte| *byte == b'\n').map(intact).collect();
    // A torn tail was never reported as durable, so no request was sent on the strength of it.
    while lines.pop_if(|line| line.is_none()).is_some() {}
    let whole = lines.iter().enumerate().map(|(index, line)| {
        line.context(format_args!("line {} of its journal is damaged", index + 1))
    });
    let lines: Vec<&[u8]> = whole.collect::<Result<_>>()?;
    let Some((header, transactions)) = lines.split_first() else { return Ok(()) };

    let found =
        serde_json::from_slice::<Json>(header).ok().and_then(|json| json["version"].as_u64());
    if let Some(found) = found.filter(|found| *found != VERSION) {
        return Err(
            format!("its journal has version {found}, and this program reads {VERSION}").into()
        );
    }
    let header: Header =
        serde_json::from_slice(header).map_err(damaged).context("in its journal")?;
    if header.lineage != state.lineage {
        return Err(misfit(&header));
    }
    let folded =
        (state.serial != header.serial).then(|| (state.objects.clone(), state.outputs.clone()));
    for (number, json) in (2..).zip(transactions) {
        let records = opened_records(json, state.vault.cipher(), &header.context(number))
            .context(format_args!("in line {number} of its journal"))?;
        records.into_iter().for_each(|record| state.apply(record));
    }
    // A run can die between writing the snapshot and removing the journal.
    let fits = folded.is_none_or(|(objects, outputs)| {
        state.serial > header.serial && objects == state.objects && outputs == state.outputs
    });
    if fits { Ok(()) } else { Err(misfit(&header)) }
}

fn misfit(header: &Header) -> Error {
    Error::new(format!(
        "its journal continues serial {} of lineage {}, which is not this snapshot",
        header.serial, header.lineage
    ))
    .with_detail(
        "The snapshot was replaced or removed after a run was interrupted. Put that snapshot back, \
         or move the journal away to give up what that run recorded.",
    )
}
