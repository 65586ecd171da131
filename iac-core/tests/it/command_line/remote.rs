//! A store on a server: its credentials, and a lock that outlives its run.

use serde_json::Value as Json;
use tempfile::TempDir;

use super::Project;
use super::signals::send;
use crate::harness::assert_has;
use crate::stores::gitlab_server::GitLab;
use crate::stores::server::Server;

struct Shared {
    server: Server<GitLab>,
    home: TempDir,
}

impl Shared {
    fn new() -> Self {
        Self { server: Server::start(GitLab::default()), home: tempfile::tempdir().unwrap() }
    }

    fn password(&self) -> String {
        self.server.settings()["password"].as_str().unwrap().to_owned()
    }

    fn init(&self) -> String {
        let settings = self.server.settings();
        let flags = settings.as_object().unwrap().iter();
        let flags = flags.map(|(name, value)| format!(" -backend-config {name}={}", text(value)));
        format!("init -backend-config=type=http{}", flags.collect::<String>())
    }

    fn at_home(&self, project: Project) -> Project {
        project.with("HOME", self.home.path().to_str().unwrap())
    }

    fn project(&self) -> Project {
        let project = self.at_home(Project::new());
        project.ok(&self.init());
        project
    }
}

fn text(json: &Json) -> &str {
    json.as_str().unwrap()
}

#[test]
fn credentials_given_to_init_work_later_and_are_nowhere_in_clear() {
    let (shared, project) = (Shared::new(), Project::applied());
    let (password, migrate) = (shared.password(), format!("{} -force-copy", shared.init()));
    let mut shown = project.error(&migrate);
    assert_has(&shown, &["cannot keep password, username safe", "in the environment"]);

    let project = shared.at_home(project);
    shown += &project.error(&format!("{migrate} -backend-config=password=not-{password}"));
    assert!(shared.server.service().state.is_empty() && !project.path(".terraform").exists());
    for words in [&migrate, "init", "plan -out=tfplan -var greeting=hi", "apply tfplan"] {
        shown += &project.ok(words);
    }
    assert_has(&shown, &["401", "0 added, 2 changed"]);
    assert_eq!(project.ok("workspace list"), "* default\n");
    assert_has(project.error("workspace new prod"), &["has no workspaces"]);

    let other_home = tempfile::tempdir().unwrap();
    let project = project.with("HOME", other_home.path().to_str().unwrap());
    assert_has(project.error("plan"), &["another user or machine", "Run `init` here again"]);
    shown += &project.ok(&shared.init());
    assert_has(project.ok("plan -var greeting=hi"), &["No changes."]);

    assert!(!shown.contains(&password), "{shown}");
    assert_eq!(project.files_with(&password), [""; 0]);
    project.ok("init -force-copy -backend-config=type=local");
    assert_has(project.read("terraform.tfstate"), &["folder_note"]);
}

#[test]
fn a_password_in_a_url_or_a_file_of_settings_is_not_copied_in_clear() {
    let shared = Shared::new();
    let (project, password) = (shared.at_home(Project::new()), shared.password());
    let address = shared.server.address().replace("//", &format!("//ops:{password}@"));
    project.write(
        "http.tfvars",
        &format!("type = \"http\"\naddress = {address:?}\nskip_locking = true"),
    );
    let shown =
        project.ok("init -backend-config=http.tfvars -backend-config=headers={X-Note=\"a\"}");
    assert!(!shown.contains(&password));
    project.ok("apply -auto-approve");
    assert_eq!(project.files_with(&password), [""; 0]);
}

#[test]
fn an_address_that_changes_in_the_environment_is_not_read_as_empty() {
    let (shared, other) = (Shared::new(), Shared::new());
    let project = Project::new().with("TF_HTTP_ADDRESS", &shared.server.address());
    let project =
        project.with("TF_HTTP_USERNAME", "ops").with("TF_HTTP_PASSWORD", &shared.password());
    project.ok("init -backend-config=type=http -backend-config=skip_locking=true");
    project.ok("apply -auto-approve");
    let project = project.with("TF_HTTP_ADDRESS", &other.server.address());
    assert_has(project.error("plan"), &["the store has changed"]);
    assert_has(project.error("init -force-copy"), &["cannot open", "init -reconfigure"]);
}

#[test]
fn a_killed_runs_lock_is_freed_by_force_and_the_next_carries_on() {
    let shared = Shared::new();
    let project = shared.project().with("IAC_ENCRYPTION_KEY", &"ab".repeat(32));
    drop(project.held_apply());
    project.let_go();
    let id = text(&shared.server.service().lock.as_ref().unwrap()["ID"]).to_owned();
    assert_has(project.error("plan"), &["Error acquiring the state lock", &id]);
    assert_has(project.error("force-unlock -force other"), &["does not have the id"]);
    project.ok(&format!("force-unlock -force {id}"));
    assert_has(project.ok("apply -auto-approve"), &["1 added, 1 changed, 0 destroyed"]);
    assert!(!String::from_utf8_lossy(&shared.server.service().state).contains("folder_note"));
}

#[test]
fn a_second_signal_still_releases_the_lock() {
    let shared = Shared::new();
    let project = shared.project();
    let mut apply = project.held_apply();
    send("INT", &apply);
    apply.wait_for("Interrupted");
    send("INT", &apply);
    assert_eq!(apply.exit_code(), Some(1));
    assert!(shared.server.service().lock.is_none());
}

#[test]
fn a_migration_that_is_run_again_retires_the_local_state_too() {
    let shared = Shared::new();
    let project = shared.at_home(Project::applied());
    shared.server.service().state = project.read("terraform.tfstate").into();
    project.ok(&format!("{} -force-copy", shared.init()));
    assert!(!project.path("terraform.tfstate").exists());
    assert_has(project.ok("plan"), &["No changes."]);
}
