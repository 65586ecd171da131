//! Datastores and the volumes on them.

use std::collections::BTreeMap;

use super::remote::{Origin, made_up_disk_size, qcow2_size};
use super::stamps::unix_time;
use crate::pve::Datastore;
use crate::pve::wire::error::{ApiError, Result, fail};

const FILE_FOLDERS: [&str; 5] = ["iso", "vztmpl", "import", "snippets", "backup"];
const SUBVOLUME: &str = "subvol";
const IMAGE_FORMATS: [&str; 3] = ["raw", "qcow2", "vmdk"];

#[derive(Clone, Debug)]
pub struct Volume {
    /// As a listing shows it.
    pub size: u64,
    /// As a guest would see it, which for an image file is more.
    pub disk_size: u64,
    pub created: u64,
    /// The template's volume, for a linked clone.
    pub base: Option<String>,
    /// For a file that is not a VM's disk.
    pub origin: Option<Origin>,
}

impl Volume {
    pub fn disk(size: u64) -> Self {
        Self { size, disk_size: size, created: unix_time(), base: None, origin: None }
    }
}

/// What a volume's id says about it.
#[derive(Clone, Debug)]
pub struct VolumeName {
    pub storage: String,
    pub name: String,
    pub content: &'static str,
    pub format: String,
    pub owner: Option<u32>,
}

impl VolumeName {
    pub fn is_base(&self) -> bool {
        self.owner.is_some()
            && self.name.rsplit('/').next().is_some_and(|last| last.starts_with("base"))
    }

    fn key(&self) -> (Option<u32>, String) {
        (self.owner, self.name.clone())
    }
}

/// The volumes of one datastore as one node sees them. Sorted by owner, to find a VM's quickly.
#[derive(Debug, Default)]
struct Shelf {
    volumes: BTreeMap<(Option<u32>, String), Volume>,
    used: u128,
}

/// A new disk.
#[derive(Debug)]
pub struct Allocation<'a> {
    pub storage: &'a str,
    pub owner: u32,
    pub format: &'a str,
    pub size: u64,
    pub kind: DiskKind<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum DiskKind<'a> {
    Plain,
    CloudInit,
    Base,
    LinkedTo(&'a str),
}

#[derive(Debug)]
pub struct Storage {
    pub datastores: Vec<Datastore>,
    /// By datastore and node, which is empty for a shared one.
    shelves: BTreeMap<(String, String), Shelf>,
}

impl Storage {
    pub fn new(datastores: &[Datastore]) -> Self {
        Self { datastores: datastores.to_vec(), shelves: BTreeMap::new() }
    }

    pub fn datastore(&self, name: &str) -> Result<&Datastore> {
        let datastore = self.datastores.iter().find(|datastore| datastore.name == name);
        datastore.ok_or_else(|| ApiError::failed(format!("storage '{name}' does not exist")))
    }

    pub fn datastore_on(&self, node: &str, name: &str) -> Result<&Datastore> {
        let datastore = self.datastore(name)?;
        if !datastore.is_on(node) {
            fail!("storage '{name}' is not available on node '{node}'");
        }
        Ok(datastore)
    }

    pub fn check_takes_disks(&self, name: &str) -> Result<()> {
        if self.datastore(name)?.takes("images") {
            return Ok(());
        }
        Err(ApiError::parameter("storage", format!("storage '{name}' does not support vm images")))
    }

    pub fn is_shared(&self, name: &str) -> bool {
        self.datastore(name).is_ok_and(|datastore| datastore.shared)
    }

    /// The format that a copy gets: the wanted one if the datastore has it, and otherwise raw.
    pub fn usable_format<'a>(&self, name: &str, wanted: &'a str) -> &'a str {
        let has_formats = self.datastore(name).is_ok_and(Datastore::is_file_based);
        if has_formats && IMAGE_FORMATS.contains(&wanted) { wanted } else { "raw" }
    }

    /// A container's volume is a raw image, or else a folder or a dataset.
    pub fn mount_format(&self, name: &str, size: u64) -> &'static str {
        let is_subvolume = |it: &Datastore| it.kind == "zfspool" || size == 0 && it.is_file_based();
        if self.datastore(name).is_ok_and(is_subvolume) { SUBVOLUME } else { "raw" }
    }

    pub fn parse(&self, volid: &str) -> Result<VolumeName> {
        let Some((storage, name)) = volid.split_once(':') else {
            fail!("unable to parse volume ID '{volid}'");
        };
        let (parsed, kind) = match self.datastore(storage)? {
            datastore if datastore.is_file_based() => (parse_file_name(name), "directory"),
            datastore => (parse_block_name(name), datastore.kind.trim_end_matches("thin")),
        };
        let Some((content, format, owner)) = parsed else {
            fail!("unable to parse {kind} volume name '{name}'");
        };
        Ok(VolumeName { storage: storage.into(), name: name.into(), content, format, owner })
    }

    pub fn owner(&self, volid: &str) -> Option<u32> {
        self.parse(volid).ok()?.owner
    }

    fn place(&self, node: &str, storage: &str) -> Result<(String, String)> {
        let node = if self.datastore_on(node, storage)?.shared { "" } else { node };
        Ok((storage.to_owned(), node.to_owned()))
    }

    fn shelf(&self, node: &str, storage: &str) -> Option<&Shelf> {
        self.shelves.get(&self.place(node, storage).ok()?)
    }

    pub fn used(&self, node: &str, storage: &str) -> u64 {
        let capacity = self.datastore(storage).map_or(0, |datastore| datastore.capacity);
        self.shelf(node, storage).map_or(0, |shelf| shelf.used.min(capacity.into()) as u64)
    }

    fn has_room(&self, node: &str, datastore: &Datastore, bytes: u64) -> bool {
        bytes <= datastore.capacity - self.used(node, &datastore.name)
    }

    /// Disks are sparse, and may overcommit their datastore, on all but thick LVM.
    pub fn check_room_for_disk(&self, node: &str, storage: &str, bytes: u64) -> Result<()> {
        let datastore = self.datastore(storage)?;
        if datastore.kind == "lvm" && !self.has_room(node, datastore, bytes) {
            let free = datastore.capacity - self.used(node, storage);
            fail!("not enough free space ({free} < {bytes})");
        }
        Ok(())
    }

    /// Like [`put`](Self::put), for a file that needs all of its size.
    pub fn put_file(&mut self, node: &str, volid: &str, file: Volume) -> Result<()> {
        let replaced = self.find(node, volid).map_or(0, |old| old.size);
        let datastore = self.datastore(&self.parse(volid)?.storage)?;
        if !self.has_room(node, datastore, file.size.saturating_sub(replaced)) {
            fail!("No space left on device");
        }
        self.put(node, volid, file)
    }

    pub fn list(&self, node: &str, storage: &str) -> impl Iterator<Item = (String, &Volume)> {
        let volumes = self.shelf(node, storage).into_iter().flat_map(|shelf| &shelf.volumes);
        volumes.map(move |((_, name), volume)| (format!("{storage}:{name}"), volume))
    }

    pub fn owned_by(&self, node: &str, storage: &str, vmid: u32) -> Vec<String> {
        let Some(shelf) = self.shelf(node, storage) else { return Vec::new() };
        let from_first = shelf.volumes.range((Some(vmid), String::new())..);
        let owned = from_first.take_while(|((owner, _), _)| *owner == Some(vmid));
        owned.map(|((_, name), _)| format!("{storage}:{name}")).collect()
    }

    pub fn find(&self, node: &str, volid: &str) -> Option<&Volume> {
        let name = self.parse(volid).ok()?;
        self.shelf(node, &name.storage)?.volumes.get(&name.key())
    }

    pub fn get(&self, node: &str, volid: &str) -> Result<&Volume> {
        self.datastore_on(node, &self.parse(volid)?.storage)?;
        self.find(node, volid)
            .ok_or_else(|| ApiError::failed(format!("volume '{volid}' does not exist")))
    }

    pub fn put(&mut self, node: &str, volid: &str, volume: Volume) -> Result<()> {
        let name = self.parse(volid)?;
        let shelf = self.shelves.entry(self.place(node, &name.storage)?).or_default();
        shelf.used += u128::from(volume.size);
        if let Some(replaced) = shelf.volumes.insert(name.key(), volume) {
            shelf.used -= u128::from(replaced.size);
        }
        Ok(())
    }

    pub fn free(&mut self, node: &str, volid: &str) -> Option<Volume> {
        let name = self.parse(volid).ok()?;
        let shelf = self.shelves.get_mut(&self.place(node, &name.storage).ok()?)?;
        let volume = shelf.volumes.remove(&name.key())?;
        shelf.used -= u128::from(volume.size);
        Some(volume)
    }

    pub fn has_linked_clones(&self, node: &str, volid: &str) -> bool {
        self.parse(volid).is_ok_and(|name| {
            name.is_base()
                && self
                    .list(node, &name.storage)
                    .any(|(_, volume)| volume.base.as_deref() == Some(volid))
        })
    }

    /// Makes a disk under the first free name, and returns its id.
    pub fn allocate(&mut self, node: &str, disk: &Allocation) -> Result<String> {
        let Allocation { storage, owner, format, .. } = *disk;
        let datastore = self.datastore_on(node, storage)?;
        if format != SUBVOLUME && self.usable_format(storage, format) != format {
            fail!("unsupported format '{format}'");
        }
        self.check_room_for_disk(node, storage, disk.size)?;
        let owned = self.owned_by(node, storage, owner);
        let is_taken = |number: &u32| {
            let stem = format!("-{owner}-disk-{number}");
            owned.iter().any(|volid| volid.ends_with(&stem) || volid.contains(&format!("{stem}.")))
        };
        let number = (0..).find(|number| !is_taken(number)).unwrap_or_default();
        let (plain, base) = name_prefixes(format);
        let mut name = match disk.kind {
            DiskKind::CloudInit => format!("vm-{owner}-cloudinit"),
            DiskKind::Base => format!("{base}{owner}-disk-{number}"),
            DiskKind::Plain | DiskKind::LinkedTo(_) => format!("{plain}{owner}-disk-{number}"),
        };
        if datastore.is_file_based() {
            name = format!("{owner}/{name}.{format}");
        }
        let mut volume = Volume::disk(disk.size);
        let mut volid = format!("{storage}:{name}");
        if let DiskKind::LinkedTo(base) = disk.kind {
            volume.base = Some(base.to_owned());
            // Thin LVM alone does not name the base in a clone's id.
            if datastore.kind != "lvmthin" {
                volid = format!("{base}/{name}");
            }
        }
        if owned.contains(&volid) {
            fail!("disk image '{volid}' already exists");
        }
        self.put(node, &volid, volume)?;
        Ok(volid)
    }

    /// Renames a disk to be the base of linked clones, where the datastore can have those.
    pub fn make_base(&mut self, node: &str, volid: &str) -> Result<String> {
        let name = self.parse(volid)?;
        if name.is_base() || self.datastore(&name.storage)?.kind == "lvm" {
            return Ok(volid.to_owned());
        }
        let (plain, base) = name_prefixes(&name.format);
        let Some((before, after)) = volid.rsplit_once(plain) else { return Ok(volid.to_owned()) };
        let renamed = format!("{before}{base}{after}");
        let volume = self.get(node, volid)?.clone();
        self.put(node, &renamed, volume)?;
        self.free(node, volid);
        Ok(renamed)
    }

    pub fn path(&self, name: &VolumeName) -> String {
        let VolumeName { storage, name, content, .. } = name;
        let Some(datastore) = self.datastore(storage).ok().filter(|it| it.is_file_based()) else {
            return format!("/dev/pve/{name}");
        };
        let folder = match *content {
            "images" => "images/",
            "iso" | "vztmpl" => "template/",
            _ => "",
        };
        format!("{}/{folder}{}", mount_point(datastore), name.replacen("vztmpl/", "cache/", 1))
    }
}

pub fn mount_point(datastore: &Datastore) -> String {
    match datastore.name.as_str() {
        "local" => "/var/lib/vz".into(),
        name => format!("/mnt/pve/{name}"),
    }
}

pub fn has_valid_ending(content: &str, file_name: &str) -> bool {
    let ends_in = |name: &str, endings: &[&str]| {
        endings.iter().any(|ending| name.len() > ending.len() && name.ends_with(ending))
    };
    let lower = file_name.to_ascii_lowercase();
    match content {
        "iso" => ends_in(&lower, &[".iso", ".img"]),
        "vztmpl" => ends_in(&lower, &[".tar", ".tar.gz", ".tar.xz", ".tar.zst", ".tar.bz2"]),
        "import" => ends_in(file_name, &[".ova", ".qcow2", ".raw", ".vmdk"]),
        _ => !file_name.is_empty(),
    }
}

/// How the names of ordinary volumes and of templates' volumes begin.
fn name_prefixes(format: &str) -> (&'static str, &'static str) {
    if format == SUBVOLUME { ("subvol-", "basevol-") } else { ("vm-", "base-") }
}

type Parsed = Option<(&'static str, String, Option<u32>)>;

fn parse_file_name(name: &str) -> Parsed {
    let mut parts = name.rsplit('/');
    let (file, folder) = (parts.next()?, parts.next()?);
    let ending = file.rsplit('.').next()?;
    if let Ok(owner) = folder.parse() {
        let is_image = IMAGE_FORMATS.contains(&ending) || ending == SUBVOLUME;
        return is_image.then(|| ("images", ending.into(), Some(owner)));
    }
    let content = FILE_FOLDERS.into_iter().find(|&content| content == folder)?;
    let format = match content {
        "iso" => "iso".into(),
        "snippets" => "snippet".into(),
        "vztmpl" if ending != "tar" => format!("t{ending}"),
        _ => ending.into(),
    };
    (parts.next().is_none() && has_valid_ending(content, file)).then_some((content, format, None))
}

fn parse_block_name(name: &str) -> Parsed {
    let last = name.rsplit('/').next()?;
    ["raw", SUBVOLUME].into_iter().find_map(|format| {
        let (plain, base) = name_prefixes(format);
        let (owner, _) = last.strip_prefix(plain).or(last.strip_prefix(base))?.split_once('-')?;
        Some(("images", format.into(), Some(owner.parse().ok()?)))
    })
}

impl Origin {
    pub fn into_volume(self, volid: &str) -> Volume {
        let (size, disk_size) = match &self {
            Self::Bytes(bytes) => (bytes.len(), qcow2_size(bytes)),
            Self::MadeUp { url, size, .. } => (*size, Some(made_up_disk_size(url))),
            Self::Decompressed => (0, None),
        };
        let is_sparse = volid.ends_with(".qcow2") || volid.ends_with(".vmdk");
        let disk_size = match disk_size {
            Some(disk_size) if volid.contains(":import/") => disk_size,
            None if is_sparse => made_up_disk_size(volid),
            _ => size,
        };
        Volume { size, disk_size, created: unix_time(), base: None, origin: Some(self) }
    }
}
