//! OpenTofu, with the providers in `IAC_PLUGIN_DIR`, pointed at a simulator.

use std::process::Command;
use std::{env, fs, path};

use tempfile::TempDir;

pub struct Tofu {
    folder: TempDir,
    variables: Vec<(String, String)>,
}

impl Tofu {
    /// Prepares a folder that holds `stack`. `variables` is a simulator's `env()`.
    pub fn init(stack: &str, variables: Vec<(String, String)>) -> Self {
        let plugins =
            env::var_os("IAC_PLUGIN_DIR").expect("IAC_PLUGIN_DIR must name a folder of providers");
        let plugins = path::absolute(plugins).unwrap();
        let tofu = Self { folder: TempDir::new().unwrap(), variables };
        tofu.write("main.tf", stack);
        tofu.run(&["init", &format!("-plugin-dir={}", plugins.display())]);
        tofu
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.folder.path().join(name), text).unwrap();
    }

    /// Returns the output of a command that must exit with 0.
    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> String {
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
            .envs(self.variables.iter().cloned())
            .output()
            .expect("`tofu` must be on the PATH");
        let [out, errors] =
            [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
        assert!(output.status.success(), "tofu {arguments:?}: {}\n{out}\n{errors}", output.status);
        out.into_owned()
    }

    /// Applies, and checks that the next plan is empty.
    #[track_caller]
    pub fn converge(&self, options: &[&str]) {
        self.run(&[&["apply", "-auto-approve"], options].concat());
        self.run(&[&["plan", "-detailed-exitcode"], options].concat());
    }
}
