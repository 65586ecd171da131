//! A stack of text files, for the tests that run the command line as a process.

use std::path::Path;
use std::time::Duration;

use iac_core::backend::*;
use iac_core::cli::Program;
use iac_core::prelude::*;
use iac_core::store::{LocalStore, StoreConfig};

#[derive(Default, serde::Deserialize)]
#[serde(default)]
struct Vars {
    greeting: String,
    files: Vec<String>,
    token: Option<Secret>,
    password: Option<Secret>,
    pin: Option<Secret>,
    keys: Secret<IndexMap<String, String>>,
    /// How many `terraform_data` resources to add.
    count: usize,
    /// Whether each of them depends on the one before.
    chained: bool,
    /// A file to import as `folder_note.found`, if `imports` is set.
    found: Option<String>,
    imports: bool,
}

#[derive(serde::Deserialize)]
struct Required {
    region: String,
}

fn regional(s: &Scope, vars: &Required) -> Result<()> {
    s.provider(Folder);
    let suffix = s.resource("suffix", RandomId::builder().byte_length(4));
    let note = Note::builder().path(&vars.region).text(suffix.hex());
    s.module("site").resource("note", note);
    Ok(())
}

fn stack(s: &Scope, vars: &Vars) -> Result<()> {
    s.provider(Folder);
    s.for_each("note", &vars.files, |path, _| {
        Note::builder().path(path).text(&vars.greeting).password(vars.password.clone())
    });
    if let Some(path) = &vars.found {
        let note = s.resource("found", Note::builder().path(path).text(&vars.greeting));
        if vars.imports {
            s.import(&note, path);
        }
    }
    if let Some(pin) = &vars.pin {
        let key = vars.keys.value().map(|keys| keys.values().cloned().collect::<String>());
        s.replace_triggered_by(&pin.value()).resource("key", TerraformData::builder().input(key));
    }
    if s.workspace() != "default" {
        s.output("workspace", s.workspace());
    }
    let mut previous = None;
    for index in 0..vars.count {
        let data = TerraformData::builder().input(&vars.greeting);
        let made = s.depends_on(&previous).resource(&format!("data{index}"), data);
        previous = vars.chained.then_some(made);
    }
    s.output("greeting", &vars.greeting);
    s.output("files", &vars.files);
    if let Some(token) = &vars.token {
        s.sensitive_output("token", token);
    }
    Ok(())
}

fn main() -> ExitCode {
    // These stand for edits of the program.
    match (std::env::var("TEST_BACKEND"), std::env::var("TEST_STORE")) {
        (Ok(path), _) => {
            Program::new(stack).backend(StoreConfig::new("local").set("path", path)).run()
        }
        (_, Ok(path)) => Program::new(stack).store(LocalStore::new(path)).run(),
        _ if std::env::var("TEST_REGIONAL").is_ok() => iac_core::cli::run(regional),
        _ if std::env::var("TEST_KEY").is_ok() => {
            Program::new(stack).encryption(iac_core::Encryption::key([0xab; 32])).run()
        }
        _ => iac_core::cli::run(stack),
    }
}

struct Folder;

#[async_trait]
impl Provider for Folder {
    const NAME: &'static str = "folder";
    type Connection = ();

    async fn connect(&self) -> Result<()> {
        Ok(())
    }

    fn register(types: &mut Types<Self>) {
        types.add::<Note>();
    }
}

/// A file. Its creation does not end while a file named `hold` exists.
#[derive(Clone, Schema)]
struct Note {
    #[iac(replace, identity)]
    path: String,
    text: String,
    #[iac(write_only)]
    password: Option<Secret>,
}

#[async_trait]
impl Resource for Note {
    const TYPE_NAME: &'static str = "folder_note";
    const IMPORT_FORMS: &'static [&'static str] = &["PATH"];
    type Provider = Folder;

    async fn create(&self, _: &(), op: &Operation) -> Result<Self> {
        op.checkpoint(&"writing").await?;
        std::fs::write(&self.path, &self.text).context("cannot write it")?;
        while Path::new("hold").exists() {
            op.progress("held");
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        Ok(self.clone())
    }

    async fn read(&self, _: &(), _: &Reading) -> Result<Option<Self>> {
        match std::fs::read_to_string(&self.path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
            text => Ok(Some(Self { text: text?, ..self.clone() })),
        }
    }

    async fn update(&self, _: &Self, folder: &(), op: &Operation) -> Result<Self> {
        self.create(folder, op).await
    }

    async fn delete(&self, _: &(), _: &Operation) -> Result<()> {
        Ok(std::fs::remove_file(&self.path)?)
    }

    async fn import(path: &str, folder: &(), reading: &Reading) -> Result<Option<Self>> {
        Self { path: path.into(), text: String::new(), password: None }.read(folder, reading).await
    }

    async fn import_id(&self, _: &()) -> Result<Option<String>> {
        Ok(Some(self.path.clone()))
    }

    /// Each `.txt` file, with its text as a tag.
    async fn discover(_: &()) -> Result<Vec<Found>> {
        let mut found = Vec::new();
        for entry in std::fs::read_dir(".")? {
            let path = entry?.file_name().to_string_lossy().into_owned();
            if let Some(name) = path.strip_suffix(".txt") {
                found.push(Found::new(&path, name).tags([std::fs::read_to_string(&path)?]));
            }
        }
        Ok(found)
    }

    fn hosts(&self) -> Vec<Host> {
        vec![Host::new(&self.path).variable("text", self.text.as_str())]
    }

    async fn recover(&self, folder: &(), intent: &Intent) -> Result<Recovery<Self>> {
        let found = self.read(folder, intent.reading()).await?;
        Ok(found.map_or(Recovery::Absent, Recovery::Ours))
    }
}
