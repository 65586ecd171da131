//! Deployments, and the checks on what is ordered for them.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use super::resource::Resource;
use super::{Meta, State};
use crate::server::secret;
use crate::vra::Quirk;
use crate::vra::template::{Template, inputs, summary};
use crate::vra::wire::Object;
use crate::vra::wire::error::{ApiError, Result, bad_request};
use crate::vra::wire::stamp::Stamp;

pub const INLINE: &str = "inline-blueprint";

#[derive(Clone)]
pub struct Deployment {
    pub meta: Meta,
    pub description: Option<String>,
    pub project_id: String,
    pub created_by: String,
    pub owner: String,
    /// What the API shows, which after a failure is not what was built.
    pub order: Order,
    /// The inputs of the last create or update that succeeded.
    pub applied_inputs: Object,
    pub resources: Vec<Resource>,
    pub status: String,
    pub last_request: Option<String>,
    pub lease: Option<Stamp>,
    pub tags: Vec<String>,
    pub deleted: bool,
    /// Deleted, but still to be read once.
    pub lingers: bool,
}

/// A blueprint's content, where it came from, and its inputs.
#[derive(Clone)]
pub struct Order {
    pub template: Arc<Template>,
    pub blueprint_id: String,
    pub blueprint_version: Option<String>,
    /// An id and a version.
    pub catalog_item: Option<(String, String)>,
    pub inputs: Object,
}

impl Order {
    pub fn inline(content: &str) -> Self {
        Self {
            template: Arc::new(Template::parse(content)),
            blueprint_id: INLINE.into(),
            blueprint_version: None,
            catalog_item: None,
            inputs: Object::new(),
        }
    }
}

impl State {
    pub fn live_deployments(&self) -> impl Iterator<Item = &Deployment> {
        self.deployments.iter().filter(|deployment| !deployment.deleted)
    }

    /// One that the user can see.
    pub fn deployment(&self, id: &str) -> Result<&Deployment> {
        let found = self.deployments.get(id).ok();
        let found = found.filter(|it| !it.deleted && self.can_use(&it.project_id));
        found.ok_or_else(|| ApiError::not_found("Deployment", id))
    }

    pub fn resolve_deployment(&self, key: &str) -> Result<String> {
        let named = self.live_deployments().filter(|it| it.meta.id == key || it.meta.name == key);
        let oldest = named.min_by_key(|deployment| deployment.meta.created);
        oldest.map(|it| it.meta.id.clone()).ok_or_else(|| ApiError::not_found("Deployment", key))
    }

    pub fn has_expired(&self, deployment: &Deployment) -> bool {
        deployment.lease.is_some_and(|expiry| expiry <= self.clock.now)
    }

    /// A resource as it is seen now.
    pub fn observed(&self, deployment: &Deployment, resource: &Resource) -> Resource {
        let mut resource = resource.clone();
        if let Some(guest) = &mut resource.guest {
            guest.powered_on &= !self.has_expired(deployment);
            if self.clock.now.since(resource.meta.created) < self.config.address_delay {
                guest.address = None;
            }
        }
        resource
    }

    pub fn check_deployment_name(&self, name: &str, id: &str) -> Result<()> {
        let frees = |it: &Deployment| {
            it.status == "CREATE_FAILED" && self.has(Quirk::FailedCreateFreesName)
        };
        if self.live_deployments().any(|it| it.meta.name == name && it.meta.id != id && !frees(it))
        {
            return Err(bad_request(format!("A deployment named '{name}' already exists")));
        }
        Ok(())
    }

    pub fn blueprint_order(&self, id: &str, version: Option<&str>) -> Result<Order> {
        Ok(Order {
            template: Arc::clone(self.blueprints.get(id)?.template(version)?),
            blueprint_id: id.to_owned(),
            blueprint_version: version.map(Into::into),
            catalog_item: None,
            inputs: Object::new(),
        })
    }

    pub fn catalog_order(&self, item_id: &str, version: Option<&str>) -> Result<Order> {
        let item = self.catalog.items.get(item_id)?;
        let version = &self.offered_version(item, version)?.meta.id;
        let order = self.blueprint_order(&item.blueprint_id, Some(version))?;
        Ok(Order { catalog_item: Some((item_id.to_owned(), version.clone())), ..order })
    }

    pub fn inputs_schema(&self, template: &Template) -> Value {
        let [floats, optional] = [Quirk::FloatBounds, Quirk::InputsOptional].map(|it| self.has(it));
        inputs::schema(&template.inputs, floats, optional)
    }

    /// Checks the content and the inputs. `previous` holds those of the deployment being updated.
    pub fn fill(&mut self, order: Order, given: &Object, previous: &Object) -> Result<Order> {
        let template = &order.template;
        if let Some(errors) = summary(&template.messages) {
            return Err(bad_request(format!("The blueprint is not valid: {errors}")));
        }
        if template.resources.is_empty() {
            return Err(bad_request("The blueprint has no resources"));
        }
        let mut all =
            if self.has(Quirk::OmittedInputsKept) { previous.clone() } else { Object::new() };
        all.extend(given.clone());
        let accepted = inputs::accept(
            &template.inputs,
            &self.decrypted(&all),
            self.has(Quirk::InputsOptional),
        );
        let mut inputs = accepted.map_err(|errors| {
            bad_request(format!("Invalid inputs: {}", summary(&errors).unwrap_or_default()))
        })?;
        for (name, value) in &mut inputs {
            if template.inputs[name]["encrypted"] == true
                && let Value::String(text) = value
            {
                *text = self.encrypt(text);
            }
        }
        Ok(Order { inputs, ..order })
    }

    /// The same text always gets the same ciphertext, so that resending it changes no resource.
    fn encrypt(&mut self, text: &str) -> String {
        if let Some((cipher, _)) = self.secrets.iter().find(|(_, known)| *known == text) {
            return cipher.clone();
        }
        let cipher = format!("((secret:v1:{}))", STANDARD.encode(secret()));
        self.secrets.insert(cipher.clone(), text.to_owned());
        cipher
    }

    pub fn decrypted(&self, inputs: &Object) -> Object {
        let plain = |value: &Value| match value.as_str().and_then(|it| self.secrets.get(it)) {
            Some(text) => text.as_str().into(),
            None => value.clone(),
        };
        inputs.iter().map(|(name, value)| (name.clone(), plain(value))).collect()
    }

    /// A deployment that is not stored yet, so that a plan can use it too.
    pub fn new_deployment(
        &mut self,
        name: &str,
        project_id: &str,
        order: Order,
        user: &str,
    ) -> Result<Deployment> {
        self.check_deployment_name(name, "")?;
        Ok(Deployment {
            meta: self.clock.meta(name),
            description: None,
            project_id: project_id.to_owned(),
            created_by: user.to_owned(),
            owner: user.to_owned(),
            order,
            applied_inputs: Object::new(),
            resources: Vec::new(),
            status: "CREATE_INPROGRESS".into(),
            last_request: None,
            lease: self.config.lease.map(|lease| self.clock.now.plus(lease).whole_seconds()),
            tags: Vec::new(),
            deleted: false,
            lingers: false,
        })
    }
}
