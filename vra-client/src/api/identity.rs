//! What the server says of itself and of the user.

use serde::Deserialize;

use super::call::Call;
use super::{Client, Result, login, service};

const USER: [&str; 6] = ["csp", "gateway", "am", "api", "loggedin", "user"];

pub(crate) struct Product {
    /// Its name and its four numbers. vRA 8 does not say.
    pub name: Option<String>,
    /// The newest version of the IaaS API, which is a date.
    pub latest_api: String,
    /// Whether the version that this client asks for is served.
    pub serves_ours: bool,
}

impl Client {
    pub(crate) async fn product(&self) -> Result<Product> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct About {
            latest_api_version: String,
            supported_apis: Vec<Api>,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Api {
            api_version: String,
        }
        let about: About = self.fetch(Call::get(&["iaas", "api", "about"])).await?;
        let config = told(self.send(&Call::get(&["automation", "config.json"])).await)?;
        let ours = service::api_version(&["iaas".to_owned()]);
        Ok(Product {
            name: config.and_then(|it| login::product_name(it["applicationVersion"].as_str()?)),
            serves_ours: about.supported_apis.iter().any(|it| Some(&*it.api_version) == ours),
            latest_api: about.latest_api_version,
        })
    }

    /// `None` where there is no such identity service, as in VCF Automation.
    pub(crate) async fn user_name(&self) -> Result<Option<String>> {
        #[derive(Deserialize)]
        struct User {
            username: String,
        }
        Ok(told(self.fetch::<User>(Call::get(&USER)).await)?.map(|user| user.username))
    }

    /// Names such as `catalog:admin`, or `None` if the server will not say.
    pub(crate) async fn service_roles(&self, organization: &str) -> Result<Option<Vec<String>>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Roles {
            service_roles: Vec<Service>,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Service {
            #[serde(default)]
            service_role_names: Vec<String>,
        }
        let call = Call::get(&[&USER[..], &["orgs", organization, "service-roles"]].concat());
        let roles = told(self.fetch::<Roles>(call).await)?;
        Ok(roles
            .map(|it| it.service_roles.into_iter().flat_map(|it| it.service_role_names).collect()))
    }
}

/// A refusal is an answer here: it says that this product keeps the matter to itself.
fn told<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.is_refusal() => Ok(None),
        outcome => outcome.map(Some),
    }
}
