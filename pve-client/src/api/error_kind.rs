//! Telling the server's messages apart.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Kind {
    #[default]
    Other,
    /// A setting or an argument that is wrong, found by us or by the server.
    Invalid,
    Transport,
    WaitTimeout,
    Unauthenticated,
    PermissionDenied,
    NodeUnreachable,
    GuestNotFound,
    StorageNotFound,
    TaskNotFound,
    VmidTaken,
    LockTimeout,
    ConfigLocked,
    StaleDigest,
    AlreadyRunning,
    NotRunning,
    FileExists,
    ChecksumMismatch,
}

/// The pieces that a message of each kind holds, in order. `#` stands for an id.
const MESSAGES: &[(Kind, &[&str])] = &[
    (Kind::LockTimeout, &["can't lock file '", "' - got timeout"]),
    (Kind::LockTimeout, &["cfs-lock '", "got lock request timeout"]),
    (Kind::GuestNotFound, &["Configuration file 'nodes/", "/#.conf' does not exist"]),
    (Kind::GuestNotFound, &["unable to find configuration file for VM # on node"]),
    (Kind::StorageNotFound, &["storage '#' does not exist"]),
    (Kind::TaskNotFound, &["no such task"]),
    (Kind::VmidTaken, &["VM # already exists"]),
    (Kind::VmidTaken, &["CT # already exists"]),
    (Kind::VmidTaken, &["unable to create ", "config file already exists"]),
    (Kind::ConfigLocked, &["VM is locked ("]),
    (Kind::ConfigLocked, &["CT is locked ("]),
    (Kind::StaleDigest, &["file change", " by other user"]),
    (Kind::AlreadyRunning, &["VM # already running"]),
    (Kind::AlreadyRunning, &["CT # already running"]),
    (Kind::NotRunning, &["CT # not running"]),
    (Kind::NotRunning, &["VM # not running"]),
    (Kind::NotRunning, &["VM # is not running"]),
    (Kind::FileExists, &["refusing to override existing file"]),
    (Kind::ChecksumMismatch, &["checksum mismatch: got"]),
    (Kind::PermissionDenied, &["Permission check failed"]),
    (Kind::PermissionDenied, &["only root can set"]),
    (Kind::NodeUnreachable, &["hostname lookup '", "' failed"]),
];

impl Kind {
    pub(super) fn of_message(message: &str) -> Option<Self> {
        let holds = |pieces: &[&str]| pieces.iter().try_fold(message, |rest, p| after(rest, p));
        MESSAGES.iter().find(|(_, pieces)| holds(pieces).is_some()).map(|(kind, _)| *kind)
    }
}

/// What follows the first `piece` in `text`, where a `#` in `piece` matches one id.
fn after<'a>(text: &'a str, piece: &str) -> Option<&'a str> {
    let Some((head, tail)) = piece.split_once('#') else {
        return text.split_once(piece).map(|(_, rest)| rest);
    };
    let in_id = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    text.match_indices(head).find_map(|(start, _)| {
        let (id, rest) = text[start + head.len()..].split_once(tail)?;
        (!id.is_empty() && id.chars().all(in_id)).then_some(rest)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_servers_messages_are_known() {
        for (kind, message) in [
            (
                Kind::GuestNotFound,
                "Configuration file 'nodes/a/qemu-server/100.conf' does not exist",
            ),
            (Kind::GuestNotFound, "Configuration file 'nodes/a/lxc/100.conf' does not exist"),
            (Kind::StorageNotFound, "storage 'fast-ssd' does not exist"),
            (Kind::VmidTaken, "unable to create VM 100 - VM 100 already exists on node 'a'"),
            (Kind::VmidTaken, "unable to create VM 100 - CT 100 already exists on node 'a'"),
            (Kind::VmidTaken, "unable to create VM 100: config file already exists"),
            (Kind::LockTimeout, "clone failed: can't lock file '/var/lock/x' - got timeout"),
            (Kind::LockTimeout, "cfs-lock 'storage-ceph' error: got lock request timeout"),
            (Kind::ConfigLocked, "VM is locked (clone)"),
            (Kind::StaleDigest, "checksum mismatch (file change by other user?)"),
            (Kind::StaleDigest, "detected modified configuration - file changed by other user?"),
            (Kind::ChecksumMismatch, "checksum mismatch: got 'a' != expect 'b'"),
            (Kind::FileExists, "refusing to override existing file '/a.iso'"),
            (Kind::AlreadyRunning, "VM 100 already running"),
            (Kind::NotRunning, "VM 100 not running"),
            (Kind::PermissionDenied, "only root can set 'args' config"),
        ] {
            assert_eq!(Kind::of_message(message), Some(kind), "{message}");
        }
    }

    #[test]
    fn look_alikes_are_not_mistaken() {
        for message in [
            "bridge 'vmbr9' does not exist",
            "volume 'local:iso/100.conf' does not exist",
            "storage 'a' is online but volume 'b' does not exist",
            "unable to create VM 100 - disk image 'vm-100-disk-0' already exists",
            "VM quit/powerdown failed - got timeout",
            "cfs-lock 'storage-a' error: 'storage-a'-locked command timed out - aborting",
            "QEMU guest agent is not running",
        ] {
            assert_eq!(Kind::of_message(message), None, "{message}");
        }
    }
}
