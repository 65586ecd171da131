//! The playbooks that need a checkout of `cloud.terraform`, which is in no package registry that CI
//! reaches. `.ci/outside/ansible` runs the others.

#[cfg(unix)]
mod by_hand {
    use std::path::Path;
    use std::process::{Command, Stdio};

    #[test]
    #[ignore = "needs ansible-playbook, git, and the collection's folder in CLOUD_TERRAFORM_DIR"]
    fn cloud_terraform_drives_our_programs() {
        let given = std::env::var_os("CLOUD_TERRAFORM_DIR").expect("set CLOUD_TERRAFORM_DIR");
        let collection = Path::new(&given).canonicalize().expect("CLOUD_TERRAFORM_DIR");
        let module = collection.join("plugins/modules/terraform.py");
        assert!(module.is_file(), "{} is not the collection's folder", collection.display());

        let work = tempfile::tempdir().unwrap();
        let namespace = work.path().join("ansible_collections/cloud");
        std::fs::create_dir_all(&namespace).unwrap();
        std::os::unix::fs::symlink(&collection, namespace.join("terraform")).unwrap();

        let settings = serde_json::json!({
            "terraform": "cloud.terraform.terraform",
            "collection": collection,
            "work": work.path(),
            "stack": env!("CARGO_BIN_EXE_ansible-stack"),
            "hello": env!("CARGO_BIN_EXE_ansible-hello"),
        });
        let status = Command::new("ansible-playbook")
            .args(["module.yml", "collection.yml", "--extra-vars", &settings.to_string()])
            .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/playbooks"))
            .env("ANSIBLE_CONFIG", "ansible.cfg")
            .env("ANSIBLE_COLLECTIONS_PATH", work.path())
            .env("ANSIBLE_HOME", work.path().join("home"))
            .env("XDG_STATE_HOME", work.path().join("home"))
            .env("TMPDIR", work.path())
            .env("PYTHONDONTWRITEBYTECODE", "1")
            .stdin(Stdio::null())
            .status();
        assert!(status.expect("cannot run ansible-playbook").success());
    }
}
