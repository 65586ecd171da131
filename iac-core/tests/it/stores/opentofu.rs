//! Real OpenTofu beside us on one store, with the same settings. It needs no provider.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use iac_core::store::DEFAULT_WORKSPACE;
use serde_json::json;

use super::gitlab_server::GitLab;
use super::server::Server;
use super::*;
use crate::harness::assert_has;

pub struct Tofu(tempfile::TempDir);

impl Tofu {
    pub fn init(kind: &str, settings: &Json) -> Self {
        let tofu = Self(tempfile::tempdir().unwrap());
        let module = json!({
            "terraform": { "backend": { kind: settings } },
            "resource": { "terraform_data": { "theirs": {} } },
            "output": { "author": { "value": "them" } },
        });
        std::fs::write(tofu.0.path().join("main.tf.json"), module.to_string()).unwrap();
        tofu.ok("init -input=false -plugin-dir=.");
        tofu
    }

    fn command(&self, words: &str) -> Command {
        let mut command = Command::new("tofu");
        command.args(words.split(' ')).current_dir(self.0.path()).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", self.0.path());
        command.env("CHECKPOINT_DISABLE", "1").env("AWS_EC2_METADATA_DISABLED", "true");
        command.env("TF_CLI_ARGS", "-no-color");
        command
    }

    #[track_caller]
    pub fn ok(&self, words: &str) -> String {
        let output = self.command(words).output().unwrap();
        assert!(output.status.success(), "{words}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    pub fn error(&self, words: &str) -> String {
        let output = self.command(words).output().unwrap();
        assert!(!output.status.success(), "{words} succeeded");
        String::from_utf8(output.stderr).unwrap()
    }

    /// An apply that holds the lock, and waits for its answer.
    fn at_prompt(&self) -> Prompting {
        let mut command = self.command("apply");
        let mut apply =
            Prompting(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
        let mut lines = BufReader::new(apply.0.stdout.as_mut().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().contains("Only 'yes'")), "it did not ask");
        apply
    }
}

/// It is killed when dropped.
struct Prompting(Child);

impl Prompting {
    fn approve(mut self) {
        self.0.stdin.as_mut().unwrap().write_all(b"yes\n").unwrap();
        std::io::copy(self.0.stdout.as_mut().unwrap(), &mut std::io::sink()).unwrap();
        assert!(self.0.wait().unwrap().success());
    }
}

impl Drop for Prompting {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

/// Each is kept out while the other holds the lock, and reads what the other wrote.
pub async fn take_turns(tofu: &Tofu, store: &Arc<dyn Store>) {
    let theirs = tofu.at_prompt();
    let refusal = lock_error(&**store).await;
    let holder = refusal.lock_holder().unwrap_or_else(|| panic!("{refusal}"));
    assert!(holder.who.contains('@') && holder.created.starts_with("20"), "{holder:?}");
    theirs.approve();
    let state = scenarios::chain(store.clone(), Arc::default()).state().await.unwrap();
    assert_eq!(state.output("author").unwrap().value::<String>().unwrap(), "them");

    let ours = hold(&**store).await;
    assert_has(tofu.error("plan"), &["Error acquiring the state lock"]);
    ours.release().await.unwrap();
    scenarios::apply_chain(store.clone(), 1).await;
    assert_eq!(tofu.ok("output -raw author"), "us");
    assert_eq!(tofu.ok("state list"), "terraform_data.link0000\nterraform_data.theirs\n");

    tofu.ok("state rm terraform_data.link0000");
    let state = scenarios::chain(store.clone(), Arc::default()).state().await.unwrap();
    assert_eq!(state.addresses().len(), 1);
}

/// Each frees the lock that the other left when it was killed.
pub async fn free_each_others_lock(tofu: &Tofu, store: &Arc<dyn Store>) {
    drop(tofu.at_prompt());
    let id = lock_error(&**store).await.lock_holder().unwrap().id.clone();
    store.force_unlock(&id).await.unwrap();

    let ours = LockInfo::new("OperationTypeApply");
    drop(store.lock(&ours).await.unwrap());
    assert_has(tofu.error("plan"), &[&ours.id]);
    tofu.ok(&format!("force-unlock -force {}", ours.id));
    hold(&**store).await.release().await.unwrap();
}

pub async fn share_workspaces(tofu: &Tofu, store: &Arc<dyn Store>) {
    scenarios::apply_chain(store.workspace("ours").unwrap(), 0).await;
    tofu.ok("workspace new theirs");
    assert_eq!(tofu.ok("workspace list").trim(), "default\n  ours\n* theirs");
    assert_eq!(store.workspaces().await.unwrap(), [DEFAULT_WORKSPACE, "ours", "theirs"]);
    take_turns(tofu, &store.workspace("theirs").unwrap()).await;

    tofu.ok("workspace select ours");
    assert_eq!(tofu.ok("output -raw author"), "us");
    let mut lease = hold(&*store.workspace("theirs").unwrap()).await;
    lease.delete_workspace().await.unwrap();
    lease.release().await.unwrap();
    assert_eq!(tofu.ok("workspace list").trim(), "default\n* ours");
}

#[cfg(target_os = "linux")]
#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs tofu"]
async fn local_state_is_shared() {
    let tofu = Tofu::init("local", &json!({}));
    let path = tofu.0.path().join("terraform.tfstate");
    let store: Arc<dyn Store> = Arc::new(iac_core::store::LocalStore::new(path));
    take_turns(&tofu, &store).await;
    share_workspaces(&tofu, &store).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs tofu"]
async fn http_state_is_shared() {
    let server = Server::start(GitLab::default());
    let (tofu, store) = (Tofu::init("http", &server.settings()), open("http", &server.settings()));
    free_each_others_lock(&tofu, &store).await;
    take_turns(&tofu, &store).await;
}
