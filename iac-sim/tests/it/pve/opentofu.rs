//! OpenTofu and the real bpg/proxmox provider.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use iac_sim::pve::{Config, Simulator};
use tempfile::TempDir;

const PROVIDER: &str = "terraform-provider-proxmox_v";

struct Tofu<'a> {
    sim: &'a Simulator,
    folder: TempDir,
}

impl<'a> Tofu<'a> {
    fn init(sim: &'a Simulator) -> Self {
        let tofu = Self { sim, folder: TempDir::new().unwrap() };
        let root = tofu.folder.path();
        fs::write(root.join("main.tf"), include_str!("../outside/main.tf")).unwrap();

        // `-plugin-dir` wants the layout of a registry's mirror.
        let (binary, name) = provider_binary();
        let version = name.trim_start_matches(PROVIDER).trim_end_matches(env::consts::EXE_SUFFIX);
        let platform = format!("{}_{}", env::consts::OS, env::consts::ARCH)
            .replace("macos", "darwin")
            .replace("x86_64", "amd64")
            .replace("aarch64", "arm64");
        let mirror =
            root.join("plugins/registry.opentofu.org/bpg/proxmox").join(version).join(platform);
        fs::create_dir_all(&mirror).unwrap();
        fs::copy(binary, mirror.join(&name)).unwrap();
        tofu.run(&["init", "-plugin-dir=plugins"]);
        tofu
    }

    /// Returns the output of a command that must exit with 0.
    fn run(&self, arguments: &[&str]) -> String {
        let output = Command::new("tofu")
            .args(&arguments[..1])
            .arg("-no-color")
            .args(&arguments[1..])
            .current_dir(&self.folder)
            // Nothing of the caller's own: no credentials, no proxy, no CLI configuration.
            .env_clear()
            .env("PATH", env::var_os("PATH").unwrap())
            .env("HOME", self.folder.path())
            .env("TMPDIR", self.folder.path())
            .envs([("CHECKPOINT_DISABLE", "1"), ("AWS_EC2_METADATA_DISABLED", "true")])
            .envs(self.sim.env())
            .output()
            .expect("`tofu` must be on the PATH");
        let [out, errors] =
            [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
        assert!(output.status.success(), "tofu {arguments:?}: {}\n{out}\n{errors}", output.status);
        out.into_owned()
    }

    fn converge(&self, variables: &[&str]) {
        self.run(&[&["apply", "-auto-approve"], variables].concat());
        self.run(&[&["plan", "-detailed-exitcode"], variables].concat());
    }
}

fn provider_binary() -> (PathBuf, String) {
    let folder =
        env::var_os("IAC_PLUGIN_DIR").expect("IAC_PLUGIN_DIR must name a folder of providers");
    let files = fs::read_dir(folder).unwrap().map(Result::unwrap);
    files
        .map(|file| (file.path(), file.file_name().to_string_lossy().into_owned()))
        .filter(|(_, name)| name.starts_with(PROVIDER))
        .max()
        .unwrap_or_else(|| panic!("IAC_PLUGIN_DIR holds no {PROVIDER}VERSION"))
}

#[test]
#[ignore = "needs `tofu` on the PATH and the provider's binary in IAC_PLUGIN_DIR"]
fn the_real_provider_applies_replans_empty_and_destroys() {
    let sim = Simulator::start(Config::default().log_to_env_dir()).unwrap();
    let golden = [("name", "golden"), ("scsi0", "local-lvm:4"), ("net0", "virtio,bridge=vmbr0")];
    sim.create_template("pve1", 9000, &golden).unwrap();
    let before = (sim.vms(), sim.all_volumes());
    let tofu = Tofu::init(&sim);

    tofu.converge(&[]);
    let web = sim.vm_named("web").unwrap();
    assert!(web.running);
    assert_eq!((web.option("cores"), web.pool.as_deref()), (Some("2"), Some("lab")));
    assert_eq!(web.property("scsi0", "size").unwrap(), "8G");
    assert_eq!(web.booted_cloud_init["ciuser"], "admin");
    assert_eq!(sim.volumes("pve1", "local")[0].volid, "local:import/debian-13.qcow2");
    assert_eq!(tofu.run(&["output", "-raw", "address"]), "192.0.2.50");

    tofu.converge(&["-var=cores=4", "-var=disk_gb=12", "-var=clones=1"]);
    let updated = sim.vm(web.vmid).unwrap();
    assert!(updated.running && updated.pending.is_empty() && updated.starts > web.starts);
    assert_eq!(updated.option("cores"), Some("4"));
    assert_eq!(updated.property("scsi0", "size").unwrap(), "12G");
    assert_eq!(updated.option("smbios1"), web.option("smbios1"), "the VM was replaced");
    let copy = sim.vm_named("copy-0").unwrap();
    assert!(copy.running && !copy.template);
    assert_eq!(copy.option("memory"), Some("1024"));
    assert!(copy.option("scsi0").unwrap().starts_with("fast-ssd:"));

    tofu.converge(&["-var=cores=4", "-var=disk_gb=12", "-var=clones=1", "-var=node=pve2"]);
    let moved = sim.vm(web.vmid).unwrap();
    assert_eq!((moved.node.as_str(), moved.option("smbios1")), ("pve2", web.option("smbios1")));

    tofu.run(&["destroy", "-auto-approve"]);
    assert_eq!((sim.vms(), sim.all_volumes()), before);
    assert!(sim.tasks().iter().all(|task| !task.failed()), "{:#?}", sim.tasks());
    let refused: Vec<_> = sim.exchanges().into_iter().filter(|it| it.status == Some(501)).collect();
    assert_eq!(refused, [], "the provider called something that is not simulated");
}
