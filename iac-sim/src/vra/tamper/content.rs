//! Changes to blueprints, the catalog and Git.

use crate::Error;
use crate::vra::Tenant;
use crate::vra::model::State;
use crate::vra::model::blueprint::{Draft, NewVersion};
use crate::vra::template::reformat;
use crate::vra::wire::error::Result as ApiResult;

/// Blueprints, the catalog and Git. A release made here is also imported into the catalog.
impl Tenant {
    /// Creates a blueprint, valid or not, and returns its id.
    pub fn create_blueprint(
        &self,
        project: &str,
        name: &str,
        content: &str,
    ) -> Result<String, Error> {
        let mut state = self.state();
        let draft = Draft::new(name, &state.projects.resolve(project)?, content);
        Ok(state.create_blueprint(draft)?)
    }

    /// Replaces a draft's content.
    pub fn edit_blueprint(&self, blueprint: &str, content: &str) -> Result<(), Error> {
        self.change_blueprint(blueprint, |state, id| state.set_content(id, content))
    }

    /// Lays a draft out differently and drops its comments, as saving it in the designer may.
    pub fn reformat_blueprint(&self, blueprint: &str) -> Result<(), Error> {
        self.change_blueprint(blueprint, |state, id| {
            state.set_content(id, &reformat(&state.blueprints.get(id)?.draft.content))
        })
    }

    /// Makes a version of the draft.
    pub fn create_version(
        &self,
        blueprint: &str,
        version: &str,
        release: bool,
    ) -> Result<(), Error> {
        self.change_blueprint(blueprint, |state, id| {
            state.create_version(id, NewVersion::new(version, release))?;
            state.import_everything();
            Ok(())
        })
    }

    /// Releases or unreleases a version.
    pub fn set_released(
        &self,
        blueprint: &str,
        version: &str,
        released: bool,
    ) -> Result<(), Error> {
        self.change_blueprint(blueprint, |state, id| {
            state.set_released(id, version, released)?;
            state.import_everything();
            Ok(())
        })
    }

    /// Deletes a blueprint, its versions and its catalog item. Its deployments stay.
    pub fn delete_blueprint(&self, blueprint: &str) -> Result<(), Error> {
        self.change_blueprint(blueprint, State::delete_blueprint)
    }

    fn change_blueprint(
        &self,
        blueprint: &str,
        change: impl FnOnce(&mut State, &str) -> ApiResult<()>,
    ) -> Result<(), Error> {
        let mut state = self.state();
        let id = state.blueprints.resolve(blueprint)?;
        Ok(change(&mut state, &id)?)
    }

    /// Puts one project's released blueprints in the catalog of another project, or in its own.
    pub fn share_blueprints(&self, from_project: &str, to_project: &str) -> Result<(), Error> {
        let mut state = self.state();
        let (from, to) =
            (state.projects.resolve(from_project)?, state.projects.resolve(to_project)?);
        Ok(state.publish(&from, &to)?)
    }

    /// Deletes the entitlement or sharing policy with this id.
    pub fn delete_sharing(&self, id: &str) -> Result<(), Error> {
        let catalog = &mut self.state().catalog;
        let removed = catalog.policies.remove(id).map(drop);
        Ok(removed.or_else(|_| catalog.entitlements.remove(id).map(drop))?)
    }

    /// Renames the catalog source with this id or name.
    pub fn rename_catalog_source(&self, source: &str, name: &str) -> Result<(), Error> {
        let sources = &mut self.state().catalog.sources;
        sources.get_mut(&sources.resolve(source)?)?.meta.name = name.to_owned();
        Ok(())
    }

    /// Deletes the catalog source with this id or name, with its items and entitlements.
    pub fn delete_catalog_source(&self, source: &str) -> Result<(), Error> {
        let mut state = self.state();
        let id = state.catalog.sources.resolve(source)?;
        Ok(state.delete_catalog_source(&id)?)
    }

    /// Deletes the content source with this id or name. Its blueprints stay.
    pub fn delete_content_source(&self, source: &str) -> Result<(), Error> {
        let mut state = self.state();
        let id = state.content.sources.resolve(source)?;
        Ok(state.delete_content_source(&id)?)
    }

    /// Commits a file, and creates the repository and the branch if need be.
    ///
    /// A sync reads the files called `blueprint.yaml` below its source's `path` that have changed or
    /// failed before. Each needs a `name:` and a `version:` that its blueprint does not have yet.
    /// A sync from a branch that has never had a file fails.
    pub fn put_git_file(&self, repository: &str, branch: &str, path: &str, content: &str) {
        let branches = &mut self.state().content.branches;
        let files = branches.entry((repository.into(), branch.into())).or_default();
        files.insert(path.trim_start_matches('/').into(), content.into());
    }

    /// Removes a file. A blueprint that was synced from it stays.
    pub fn delete_git_file(&self, repository: &str, branch: &str, path: &str) -> Result<(), Error> {
        let branches = &mut self.state().content.branches;
        let files = branches.get_mut(&(repository.into(), branch.into()));
        let removed = files.and_then(|files| files.remove(path.trim_start_matches('/')));
        let missing = || Error::Refused(format!("{repository} has no '{path}' on '{branch}'"));
        removed.map(drop).ok_or_else(missing)
    }
}
