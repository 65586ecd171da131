//! The steps that every resource has to get through.

use std::collections::BTreeSet;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::trial::{Declare, Trial, in_own_runtime, require};
use crate::backend::Resource;
use crate::discover::Filter;
use crate::{Action, Builder, Context, PlanOptions, Result, Scope};

/// Takes one resource through its whole life, on whatever platform its provider reaches.
///
/// The resource is created, imported, discovered, updated, changed and deleted behind the engine's
/// back, replaced and destroyed. Its creation, updates and deletion are also killed before and after
/// each write to state. After every step the next plan must be empty, and the platform must
/// hold no new object of the type that state lacks.
///
/// ```
/// # use iac_core::backend::{Provider, Resource};
/// # use iac_core::{Builder, Result, testing::Lifecycle};
/// # fn test<R: Resource, B: Builder<Of = R> + 'static>(cloud: fn() -> R::Provider, bucket: fn(u32) -> B) -> Result<()> {
/// Lifecycle::new(move |s| s.provider(cloud()), move |()| bucket(10))
///     .update(move |()| bucket(20))
///     .run()
/// # }
/// ```
#[must_use]
pub struct Lifecycle<C, R> {
    setup: Arc<dyn Fn(&Scope) -> C + Send + Sync>,
    first: Declare,
    steps: Vec<(Step, Declare)>,
    imports: bool,
    discovers: bool,
    deletes: bool,
    resource: PhantomData<fn(R)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Step {
    Update,
    OneWayUpdate,
    Replace,
}

impl<C: 'static, R: Resource> Lifecycle<C, R> {
    /// `setup` declares the provider and what the resource needs, and returns what `create` and the
    /// later steps refer to. `create` gives the resource's first form.
    pub fn new<B: Builder<Of = R>>(
        setup: impl Fn(&Scope) -> C + Send + Sync + 'static,
        create: impl Fn(&C) -> B + Send + Sync + 'static,
    ) -> Self {
        let setup: Arc<dyn Fn(&Scope) -> C + Send + Sync> = Arc::new(setup);
        let first = declaring(setup.clone(), create);
        let (steps, resource) = (Vec::new(), PhantomData);
        Self { setup, first, steps, imports: true, discovers: true, deletes: true, resource }
    }

    /// Adds a form that is reached in place. To make drift, it is also undone, so it has to change
    /// something that the platform reports.
    pub fn update<B: Builder<Of = R>>(
        self,
        form: impl Fn(&C) -> B + Send + Sync + 'static,
    ) -> Self {
        self.then(Step::Update, form)
    }

    /// As [`update`](Self::update), for a change that cannot be undone or seen, such as a larger
    /// disk or a new password. It is applied once.
    pub fn one_way_update<B: Builder<Of = R>>(
        self,
        form: impl Fn(&C) -> B + Send + Sync + 'static,
    ) -> Self {
        self.then(Step::OneWayUpdate, form)
    }

    /// Adds a form that needs a new object.
    pub fn replace<B: Builder<Of = R>>(
        self,
        form: impl Fn(&C) -> B + Send + Sync + 'static,
    ) -> Self {
        self.then(Step::Replace, form)
    }

    /// For a type that cannot be imported, and so is not discovered either.
    pub fn without_import(self) -> Self {
        Self { imports: false, discovers: false, ..self }
    }

    /// For a type that the platform cannot list.
    pub fn without_discovery(self) -> Self {
        Self { discovers: false, ..self }
    }

    /// For a type whose objects outlive their resource, such as a published version. The suite
    /// then ends after the last update.
    pub fn without_deletion(self) -> Self {
        Self { deletes: false, ..self }
    }

    /// Runs every step, and then destroys what it made. It blocks, and needs no runtime.
    ///
    /// # Errors
    ///
    /// Names the first step that failed, with the plan that showed it.
    pub fn run(self) -> Result<()> {
        let setup = self.setup.clone();
        let without: Declare = Arc::new(move |scope| {
            setup(scope);
            Ok(())
        });
        let mut life = Life {
            trial: Trial::default(),
            subject: format!("{}.{SUBJECT}", R::TYPE_NAME),
            type_name: R::TYPE_NAME,
            without,
            bystanders: None,
            imports: self.imports,
            discovers: self.discovers,
            deletes: self.deletes,
        };
        let outcome = life.live(&self.first, &self.steps);
        let destroyed = life.trial.destroy(&life.without).context("destroying");
        outcome.and(destroyed.map(drop)).context(format_args!("the lifecycle of {}", R::TYPE_NAME))
    }

    fn then<B: Builder<Of = R>>(
        mut self,
        step: Step,
        form: impl Fn(&C) -> B + Send + Sync + 'static,
    ) -> Self {
        self.steps.push((step, declaring(self.setup.clone(), form)));
        self
    }
}

impl<C, R> fmt::Debug for Lifecycle<C, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let steps: Vec<_> = self.steps.iter().map(|(step, _)| step).collect();
        f.debug_struct("Lifecycle").field("steps", &steps).finish_non_exhaustive()
    }
}

const SUBJECT: &str = "subject";

fn declaring<C: 'static, B: Builder<Of: Resource>>(
    setup: Arc<dyn Fn(&Scope) -> C + Send + Sync>,
    form: impl Fn(&C) -> B + Send + Sync + 'static,
) -> Declare {
    Arc::new(move |scope| {
        scope.resource(SUBJECT, form(&setup(scope)));
        Ok(())
    })
}

/// One run of the suite. It is not generic, so that it is compiled once.
struct Life {
    trial: Trial,
    /// The address of the resource under test.
    subject: String,
    type_name: &'static str,
    /// The stack, less the resource under test.
    without: Declare,
    /// The unmanaged objects that were there before.
    bystanders: Option<BTreeSet<String>>,
    imports: bool,
    discovers: bool,
    deletes: bool,
}

impl Life {
    fn live(&mut self, first: &Declare, steps: &[(Step, Declare)]) -> Result<()> {
        self.settle(&self.without).context("setting up")?;
        self.bystanders = Some(self.unmanaged(&self.trial, &self.without)?);

        self.change(first, |action| action == Action::Create).context("creating")?;
        self.import(first).context("importing")?;
        let mut current = first;
        for (number, (step, next)) in (1..).zip(steps) {
            let taken = match step {
                Step::Update => self.update(current, next),
                Step::OneWayUpdate => self.change(next, |action| action == Action::Update),
                Step::Replace => self.change(next, Action::replaces),
            };
            taken.context(format_args!("step {number}"))?;
            self.import(next).context(format_args!("importing after step {number}"))?;
            current = next;
        }

        if !self.deletes {
            return Ok(());
        }
        self.trial.copy()?.apply(&self.without).context("deleting from another state")?;
        self.repair(current).context("after a deletion behind the engine's back")?;
        self.delete(current).context("deleting")?;
        self.kill_creations_and_deletions(first)
    }

    /// Applies `stack`, and checks that nothing is left to do and nothing is lost track of.
    fn settle(&self, stack: &Declare) -> Result<()> {
        self.trial.converge(stack)?;
        let Some(bystanders) = &self.bystanders else { return Ok(()) };
        match self.unmanaged(&self.trial, stack)?.difference(bystanders).next() {
            Some(stray) => Err(format!("{stray:?} is on the platform, and not in state").into()),
            None => Ok(()),
        }
    }

    fn change(&self, stack: &Declare, is_right: impl Fn(Action) -> bool) -> Result<()> {
        let plan = self.trial.plan(stack)?;
        let action = plan.resource(&self.subject)?.action();
        require(is_right(action), &format!("the action is not meant to be {action:?}"), &plan)?;
        self.settle(stack)
    }

    fn repair(&self, stack: &Declare) -> Result<()> {
        let plan = self.trial.plan(stack)?;
        let subject = plan.resource(&self.subject)?;
        let is_seen = plan.drift().iter().any(|drift| drift.address() == subject.address());
        let missed =
            "the plan shows no drift: `read` misses the change, or `update` did not make it";
        require(is_seen && subject.action() != Action::Keep, missed, &plan)?;
        self.settle(stack)
    }

    fn update(&self, old: &Declare, new: &Declare) -> Result<()> {
        let in_place = |action| action == Action::Update;
        self.change(new, in_place)?;
        self.trial.copy()?.apply(old).context("undoing it from another state")?;
        self.repair(new).context("after it was undone behind the engine's back")?;
        for moment in 0.. {
            self.change(old, in_place).context("undoing it")?;
            let was_killed = self.trial.apply_until(new, moment)?;
            self.settle(new).context(after_kill("an update", moment))?;
            if !was_killed {
                break;
            }
        }
        Ok(())
    }

    fn import(&self, stack: &Declare) -> Result<()> {
        if !self.imports {
            return Ok(());
        }
        let id = self.import_id(stack)?.context(
            "`import_id` gives no id: implement it and `import`, or call `without_import()`",
        )?;
        let stranger = self.trial.copy()?;
        let engine = stranger.engine(stack);
        in_own_runtime(engine.remove_from_state(&[&self.subject]))?;
        if self.discovers && !self.unmanaged(&stranger, &self.without)?.contains(&id) {
            return Err(format!(
                "`discover` does not list {id:?}: implement it, or call `without_discovery()`"
            )
            .into());
        }
        let import = Some((self.subject.parse()?, id.clone()));
        in_own_runtime(async {
            let plan = engine.plan_with(&PlanOptions { import, ..PlanOptions::new() }).await?;
            let subject = plan.resource(&self.subject)?;
            let only_imports = subject.import_id() == Some(&id) && subject.action() == Action::Keep;
            require(only_imports, &format!("importing {id:?} is not all that is planned"), &plan)?;
            engine.apply(plan).await
        })?;
        stranger.require_settled(stack)
    }

    fn import_id(&self, stack: &Declare) -> Result<Option<String>> {
        in_own_runtime(async {
            let plan = self.trial.engine(stack).plan().await?;
            let existing = plan.resource(&self.subject)?.existing.as_ref();
            let found =
                existing.and_then(|it| Some((it.kind, it.link.as_ref()?, it.now.as_ref()?)));
            let (kind, link, object) = found.context("it is gone")?;
            kind.import_id(link, object).await
        })
    }

    fn unmanaged(&self, trial: &Trial, stack: &Declare) -> Result<BTreeSet<String>> {
        let filter = Filter::new().of_type(self.type_name);
        let found = in_own_runtime(trial.engine(stack).discover(&filter))?;
        match found.warnings().first() {
            Some(warning) => Err(format!("`discover` warns: {warning}").into()),
            None => Ok(found.objects().iter().map(|object| object.id().to_owned()).collect()),
        }
    }

    fn delete(&self, stack: &Declare) -> Result<()> {
        let before = self.trial.copy()?;
        self.settle(&self.without)?;
        require_gone(&before, stack)
    }

    fn kill_creations_and_deletions(&self, stack: &Declare) -> Result<()> {
        for moment in 0.. {
            let in_creation = self.trial.apply_until(stack, moment)?;
            self.settle(stack).context(after_kill("a creation", moment))?;

            let before = self.trial.copy()?;
            let in_deletion = self.trial.apply_until(&self.without, moment)?;
            let settled = self.settle(&self.without).and_then(|()| require_gone(&before, stack));
            settled.context(after_kill("a deletion", moment))?;
            if !in_creation && !in_deletion {
                break;
            }

            self.trial.apply_until(stack, moment)?;
            let abandoned = after_kill("a creation that is no longer wanted", moment);
            self.settle(&self.without).context(abandoned)?;
        }
        Ok(())
    }
}

/// `before` is a state from when the object was there.
fn require_gone(before: &Trial, stack: &Declare) -> Result<()> {
    let plan = before.plan(stack)?;
    require(!plan.is_empty(), "the object is still there", &plan)
}

fn after_kill(what: &str, moment: usize) -> String {
    let side = if moment.is_multiple_of(2) { "before" } else { "after" };
    format!("recovering from {what}, killed {side} write {}", moment / 2 + 1)
}
