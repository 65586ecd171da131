//! The cluster's guests by id, and the lagging statistics about them.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::time::{Duration, Instant};

use super::guest::{Guest, Statistics};
use crate::pve::wire::error::{ApiError, Result};

const FIRST_ID: u32 = 100;
pub const VM_FOLDER: &str = "qemu-server";

#[derive(Debug)]
pub struct Registry {
    guests: BTreeMap<u32, Guest>,
    /// No id below this is free.
    free_from: u32,
    statistics_delay: Duration,
    /// For each recent change to a guest: when it was, and the statistics until then.
    earlier: HashMap<u32, VecDeque<(Instant, Option<Statistics>)>>,
}

impl Registry {
    pub fn new(statistics_delay: Duration) -> Self {
        Self {
            guests: BTreeMap::new(),
            free_from: FIRST_ID,
            statistics_delay,
            earlier: HashMap::new(),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, &Guest)> {
        self.guests.iter().map(|(&vmid, guest)| (vmid, guest))
    }

    pub fn find(&self, vmid: u32) -> Option<&Guest> {
        self.guests.get(&vmid)
    }

    /// A guest on another node is as missing as one that never was.
    pub fn on(&self, node: &str, vmid: u32) -> Result<&Guest> {
        self.find(vmid)
            .filter(|guest| guest.node == node)
            .ok_or_else(|| missing(node, VM_FOLDER, vmid))
    }

    pub fn on_mut(&mut self, node: &str, vmid: u32) -> Result<&mut Guest> {
        self.note_change(vmid);
        self.guests
            .get_mut(&vmid)
            .filter(|guest| guest.node == node)
            .ok_or_else(|| missing(node, VM_FOLDER, vmid))
    }

    pub fn node_of(&self, vmid: u32) -> Result<String> {
        let guest =
            self.find(vmid).ok_or_else(|| ApiError::failed(format!("no such VM ('{vmid}')")))?;
        Ok(guest.node.clone())
    }

    pub fn anywhere_mut(&mut self, vmid: u32) -> Result<&mut Guest> {
        self.on_mut(&self.node_of(vmid)?, vmid)
    }

    pub fn insert(&mut self, vmid: u32, guest: Guest) {
        self.note_change(vmid);
        self.guests.insert(vmid, guest);
    }

    pub fn remove(&mut self, vmid: u32) {
        if self.guests.remove(&vmid).is_some() {
            self.earlier.remove(&vmid);
            self.free_from = self.free_from.min(vmid);
        }
    }

    pub fn lowest_free_id(&mut self) -> u32 {
        while self.guests.contains_key(&self.free_from) {
            self.free_from += 1;
        }
        self.free_from
    }

    /// What the cluster has heard of a guest so far: nothing, if it is new.
    pub fn reported_statistics(&self, vmid: u32) -> Option<Statistics> {
        let mut changes = self.earlier.get(&vmid).into_iter().flatten();
        match changes.find(|(at, _)| at.elapsed() < self.statistics_delay) {
            Some((_, until_then)) => until_then.clone(),
            None => self.find(vmid).map(Guest::statistics),
        }
    }

    pub fn report_statistics_now(&mut self) {
        self.earlier.clear();
    }

    fn note_change(&mut self, vmid: u32) {
        if !self.statistics_delay.is_zero() {
            let until_now = self.find(vmid).map(Guest::statistics);
            let changes = self.earlier.entry(vmid).or_default();
            changes.retain(|(at, _)| at.elapsed() < self.statistics_delay);
            changes.push_back((Instant::now(), until_now));
        }
    }
}

pub fn missing(node: &str, folder: &str, vmid: u32) -> ApiError {
    ApiError::failed(format!(
        "Configuration file 'nodes/{node}/{folder}/{vmid}.conf' does not exist"
    ))
}
