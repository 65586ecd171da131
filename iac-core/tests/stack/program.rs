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
}

fn stack(s: &Scope, vars: &Vars) -> Result<()> {
    s.provider(Folder);
    s.for_each("note", &vars.files, |path, _| {
        Note::builder().path(path).text(&vars.greeting).password(vars.password.clone())
    });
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

    async fn recover(&self, folder: &(), intent: &Intent) -> Result<Recovery<Self>> {
        let found = self.read(folder, intent.reading()).await?;
        Ok(found.map_or(Recovery::Absent, Recovery::Ours))
    }
}
