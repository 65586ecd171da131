//! The stack that wrote the files. It is as frozen as they are.

use iac_core::backend::*;
use iac_core::prelude::*;

/// A platform on which everything is as state says.
pub struct Echo;

#[async_trait]
impl Provider for Echo {
    const NAME: &'static str = "echo";
    type Connection = ();

    async fn connect(&self) -> Result<()> {
        Ok(())
    }

    fn register(types: &mut Types<Self>) {
        types.add::<Machine>();
    }

    async fn platform_id(_: &()) -> Result<Option<String>> {
        Ok(Some("cluster-1".to_owned()))
    }
}

#[derive(Clone, Debug, Schema)]
pub struct Machine {
    #[iac(replace, identity)]
    pub name: String,
    #[iac(restart)]
    pub cores: Option<u32>,
    pub peer: Option<String>,
    #[iac(write_only)]
    pub password: Option<Secret>,
    #[iac(each = "drive")]
    pub drives: Vec<Drive>,
    #[iac(output)]
    pub id: String,
}

#[derive(Clone, Debug, Schema)]
pub struct Drive {
    #[iac(key)]
    pub slot: String,
    pub size: u32,
}

#[async_trait]
impl Resource for Machine {
    const TYPE_NAME: &'static str = "echo_machine";
    const SCHEMA_VERSION: u64 = 2;
    type Provider = Echo;

    async fn create(&self, _: &(), op: &Operation) -> Result<Self> {
        op.checkpoint(&"task-7").await?;
        if self.name == "hangs" {
            std::future::pending::<()>().await;
        }
        Ok(Self { id: format!("id-{}", self.name), ..self.clone() })
    }

    async fn read(&self, _: &(), _: &Reading) -> Result<Option<Self>> {
        Ok(Some(self.clone()))
    }

    async fn update(&self, _: &Self, _: &(), _: &Operation) -> Result<Self> {
        Ok(self.clone())
    }

    async fn delete(&self, _: &(), _: &Operation) -> Result<()> {
        Ok(())
    }

    async fn recover(&self, _: &(), intent: &Intent) -> Result<Recovery<Self>> {
        assert_eq!(intent.checkpoint::<String>()?.as_deref(), Some("task-7"));
        Ok(Recovery::Ours(Self { id: format!("id-{}", self.name), ..self.clone() }))
    }
}

#[derive(Clone, Debug, Schema)]
pub struct Release {
    pub name: String,
}

#[async_trait]
impl DataSource for Release {
    const TYPE_NAME: &'static str = "echo_release";
    type Provider = Echo;

    async fn read(&self, _: &()) -> Result<Self> {
        Ok(self.clone())
    }
}

/// Generation 1 is the snapshot, 2 the run that was killed, and 3 the saved plan.
pub fn stack(s: &Scope, (generation, password): &(u32, &str)) -> Result<()> {
    s.provider(Echo);
    let second = s.provider_as("second", Echo);
    s.store_secrets_in_clear();
    let named = |name: &str| Machine::builder().name(name);

    let drive = Drive::builder().slot("scsi0").size(8 * generation);
    let db = named("db").cores(*generation).password(Secret::from("first secret")).drive(drive);
    let db = s.prevent_destroy().resource("db", db);
    let spares = s.using(&second).count("spare", 1, |_| named("spare"));
    // If a release computed any of these differently, it would replace what watches them.
    let watching = s
        .replace_triggered_by(&Secret::from("a trigger").value())
        .replace_triggered_by(&Value::new(serde_json::json!({ "b": [1, 2.5], "a": "é" })))
        .replace_triggered_by(spares.get(0)?)
        .replace_triggered_by(&spares)
        .replace_triggered_by(&s.data("release", Release::builder().name("stable")));
    watching.module("site").for_each("web", ["é \"a\""], |name, _| named(name).peer(db.id()));
    s.create_before_destroy()
        .resource("edge", named(if *generation == 1 { "old" } else { "hangs" }));
    if *generation != 2 {
        s.resource(if *generation == 1 { "gone" } else { "new" }, {
            named(&format!("passing{generation}")).password(Secret::from(*password))
        });
    }
    s.output("db", db.id());
    s.output("generation", *generation);
    s.sensitive_output("token", Secret::from("a token"));
    Ok(())
}
