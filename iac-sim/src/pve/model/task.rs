//! The record of tasks.

use std::collections::HashMap;

use super::stamps::unix_time;

const FIRST_PID: usize = 0x1000;

#[derive(Clone, Debug)]
pub struct TaskRecord {
    pub upid: String,
    pub node: String,
    pub kind: &'static str,
    pub id: String,
    pub user: String,
    pub pid: usize,
    pub started: u64,
    /// When, and with what exit status.
    pub ended: Option<(u64, String)>,
    pub log: Vec<String>,
    pub warnings: u32,
}

impl TaskRecord {
    pub fn process_start(&self) -> usize {
        self.pid * 16
    }

    pub fn exit_status(&self) -> Option<&str> {
        self.ended.as_ref().map(|(_, status)| status.as_str())
    }

    pub fn finish(&mut self, error: Option<String>) {
        let (status, label) = match error {
            Some(error) => (error, "ERROR: "),
            None if self.warnings > 0 => (format!("WARNINGS: {}", self.warnings), ""),
            None => ("OK".into(), ""),
        };
        self.log.push(format!("TASK {label}{status}"));
        self.ended = Some((unix_time(), status));
    }
}

#[derive(Debug, Default)]
pub struct Tasks {
    /// Oldest first.
    pub records: Vec<TaskRecord>,
    by_upid: HashMap<String, usize>,
}

impl Tasks {
    /// Returns the index of the new record.
    pub fn begin(&mut self, node: &str, kind: &'static str, id: &str, user: &str) -> usize {
        let index = self.records.len();
        let mut task = TaskRecord {
            upid: String::new(),
            node: node.into(),
            kind,
            id: id.into(),
            user: user.into(),
            pid: FIRST_PID + index,
            started: unix_time(),
            ended: None,
            log: Vec::new(),
            warnings: 0,
        };
        let (pid, process_start, started) = (task.pid, task.process_start(), task.started);
        task.upid =
            format!("UPID:{node}:{pid:08X}:{process_start:08X}:{started:08X}:{kind}:{id}:{user}:");
        self.by_upid.insert(task.upid.clone(), index);
        self.records.push(task);
        index
    }

    pub fn find(&self, upid: &str) -> Option<&TaskRecord> {
        self.records.get(*self.by_upid.get(upid)?)
    }
}
