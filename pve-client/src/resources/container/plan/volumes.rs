//! The rules for a container's root disk and mount points.

use iac_core::Planned::{self, Known};
use iac_core::{Error, Field, GiB};

use super::ContainerReview;
use crate::{Container, ContainerPlan, MountPoint};

/// The root disk, or a mount point that is no folder of the node.
pub(super) struct Volume<'a> {
    /// `None` for the root disk.
    pub path: Option<&'a str>,
    pub datastore: &'a Planned<String>,
    pub size: Planned<GiB>,
}

impl<'a> Volume<'a> {
    pub(super) fn all(planned: &'a ContainerPlan) -> Vec<Self> {
        let root = Self { path: None, datastore: &planned.datastore, size: planned.disk_size };
        let mounts =
            planned.mount_points.iter().filter(|it| it.host_path.is_unset()).filter_map(|it| {
                Some(Self { path: Some(it.path.known()?), datastore: &it.datastore, size: it.size })
            });
        std::iter::once(root).chain(mounts).collect()
    }

    pub(super) fn datastore_field(&self) -> Field<Container, String> {
        let of_mount = |path| Container::MOUNT_POINTS.at(path).field(MountPoint::DATASTORE);
        self.path.map_or(Container::DATASTORE, of_mount)
    }

    fn size_field(&self) -> Field<Container, GiB> {
        let of_mount = |path| Container::MOUNT_POINTS.at(path).field(MountPoint::SIZE);
        self.path.map_or(Container::DISK_SIZE, of_mount)
    }

    /// Its datastore and size in `base`, if that has it.
    pub(super) fn within<'b>(
        &self,
        base: Option<&'b Container>,
    ) -> Option<(Option<&'b str>, Option<GiB>)> {
        base?.volumes().find(|it| it.0 == self.path).map(|(_, datastore, size)| (datastore, size))
    }
}

fn is_plain_path(path: &str) -> bool {
    path.strip_prefix('/')
        .is_some_and(|rest| rest.split('/').all(|it| !matches!(it, "" | "." | "..")))
        && path.trim_end() == path
        && !path.contains(|c: char| c == ',' || c.is_control())
}

pub(super) fn validate(planned: &ContainerPlan, review: &mut ContainerReview<'_>) {
    let not_a_path = |path: &str| {
        Error::new(format!("{path:?} is not a plain absolute path"))
            .with_detail("Write one like \"/srv/data\", without `..`, commas or a final slash.")
    };
    for mount in &planned.mount_points {
        let Known(path) = &mount.path else { continue };
        let at = || Container::MOUNT_POINTS.at(path.as_str());
        let present = review.prior().and_then(|prior| prior.mount_point(path));
        if !is_plain_path(path) && present.is_none() {
            review.error(at(), not_a_path(path));
        }
        if let Known(folder) = &mount.host_path
            && !is_plain_path(folder)
            && present.is_none_or(|it| it.host_path.as_ref() != Some(folder))
        {
            review.error(at().field(MountPoint::HOST_PATH), not_a_path(folder));
        }
        let is_volume = !mount.datastore.is_unset() || !mount.size.is_unset();
        if !mount.host_path.is_unset() && (is_volume || mount.backup == Known(true)) {
            review.error(at(), "a folder of the node has no `datastore`, `size` or `backup`");
        }
    }
    for volume in Volume::all(planned).iter().filter(|volume| volume.size == Known(GiB(0))) {
        review.error(volume.size_field(), "a volume needs at least 1 GiB");
    }
}

/// The rules that depend on what the container starts from.
pub(super) fn validate_against(
    planned: &ContainerPlan,
    base: Option<&Container>,
    review: &mut ContainerReview<'_>,
) {
    for mount in &planned.mount_points {
        let Known(path) = &mount.path else { continue };
        let present = base.and_then(|base| base.mount_point(path));
        if present.is_some_and(|it| it.host_path.is_some() == mount.host_path.is_unset()) {
            let error =
                Error::new("a volume and a folder of the node cannot take each other's place")
                    .with_detail(
                        "Remove the mount point in one apply, and add the other in the next.",
                    );
            review.error(Container::MOUNT_POINTS.at(path.as_str()), error);
        }
    }
    for volume in Volume::all(planned) {
        let is_folder =
            base.zip(volume.path).is_some_and(|(it, path)| it.mount_point(path).is_some());
        match (volume.within(base), volume.size) {
            (Some((_, Some(now))), Known(size)) if size < now => {
                let error =
                    Error::new(format!("the volume has {now}, and cannot shrink to {size}"))
                        .with_detail(format!("Write at least {now}."));
                review.error(volume.size_field(), error);
            }
            (Some(_), _) => {}
            (None, _) if is_folder => {}
            (None, _) if volume.datastore.is_unset() => {
                review.error(volume.datastore_field(), "a new volume needs a datastore");
            }
            (None, size) if size.is_unset() && volume.path.is_some() => {
                review.error(volume.size_field(), "a new mount point needs a size");
            }
            (None, _) => {}
        }
    }
}
