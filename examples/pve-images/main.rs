//! Downloads the cloud images that `configs/images.yaml` lists.
//!
//! ```sh
//! cargo run --bin iac-sim -- -- cargo run --example pve-images -- -chdir=examples/pve-images apply
//! ```
//!
//! For a real cluster, leave the simulator out and set `PROXMOX_VE_ENDPOINT` and
//! `PROXMOX_VE_API_TOKEN`.

use iac_core::inputs;
use iac_core::prelude::*;
use pve_client::{Proxmox, cloud_images};

fn images(s: &Scope, path: &str) -> Result<()> {
    s.provider(Proxmox::from_env());

    let config: cloud_images::Config = inputs::read(path)?;
    let files = cloud_images::declare(&s.module("cloud_images"), &config);

    s.output("downloaded_image_files", files.list(|file| file.file_name()));
    Ok(())
}

fn main() -> ExitCode {
    iac_core::cli::run(|s, (): &()| images(s, "configs/images.yaml"))
}

#[cfg(test)]
mod tests {
    use iac_core::Plan;
    use pve_client::{DownloadFile, DownloadFilePlan};

    use super::*;

    fn plan() -> Result<Plan> {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/pve-images/configs/images.yaml");
        iac_core::testing::plan(|s, (): &()| images(s, path), ())
    }

    fn image(name: &str) -> Result<DownloadFilePlan> {
        let files = "module.cloud_images.proxmox_virtual_environment_download_file.cloud_images";
        plan()?.resource(&format!("{files}[{name:?}]"))?.after::<DownloadFile>().context(name)
    }

    #[test]
    fn only_enabled_images_are_downloaded_and_their_names_are_known_at_once() -> Result<()> {
        let names = serde_json::json!(["debian-13-generic-amd64.qcow2", "ubuntu-24.04.qcow2"]);
        assert_eq!(plan()?.outputs()[0].after(), Known(&names));
        assert!(image("alma_9").is_err());
        Ok(())
    }

    #[test]
    fn an_image_overrides_the_global_settings() -> Result<()> {
        let (debian, ubuntu) = (image("debian_13")?, image("ubuntu_24_04")?);
        assert_eq!((debian.datastore, debian.upload_timeout), (Known("local".into()), Known(1800)));
        assert_eq!(ubuntu.datastore, Known("fast-ssd".into()));
        assert_eq!(ubuntu.upload_timeout, Known(7200));
        Ok(())
    }
}
