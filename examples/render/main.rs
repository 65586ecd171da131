//! Shows what variables and templates come to, with no platform.
//!
//! It takes any variables and outputs them as `vars`. If the environment variable `TEMPLATE` names
//! a file, it also outputs `text`, that template rendered with them.
//!
//! ```sh
//! TEMPLATE=examples/render/hosts.tftpl \
//!     cargo run --example render -- plan -var-file=examples/render/lab.tfvars
//! ```

use std::path::{Path, PathBuf};

use iac_core::prelude::*;

type Vars = IndexMap<String, serde_json::Value>;

fn render(s: &Scope, vars: &Vars, template: Option<&Path>) -> Result<()> {
    s.output("vars", vars);
    if let Some(path) = template {
        s.output("text", templatefile(path, vars));
    }
    Ok(())
}

fn main() -> ExitCode {
    let template = std::env::var_os("TEMPLATE").filter(|path| !path.is_empty()).map(PathBuf::from);
    iac_core::cli::run(move |s, vars| render(s, vars, template.as_deref()))
}

#[cfg(test)]
mod tests {
    use iac_core::inputs::Variables;
    use serde_json::{Value as Json, json};

    use super::*;

    fn beside(name: &str) -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join("render").join(name)
    }

    fn outputs(variables: Variables, template: Option<&Path>) -> Result<Json> {
        let vars = variables.load()?.strict()?;
        let plan = iac_core::testing::plan(|s, vars| render(s, vars, template), vars)?;
        let known = plan.outputs().iter().filter_map(|output| match output.after() {
            Known(value) => Some((output.name(), value.clone())),
            _ => None,
        });
        Ok(known.collect())
    }

    #[test]
    fn any_variables_are_output() {
        let variables = Variables::new().assignment("port=22").assignment("tags=[1, null]");
        let expected = json!({ "vars": { "port": "22", "tags": [1, null] } });
        assert_eq!(outputs(variables, None).unwrap(), expected);
        assert_eq!(outputs(Variables::new(), None).unwrap(), json!({ "vars": {} }));
    }

    #[test]
    fn the_template_is_rendered_with_them() {
        let variables = Variables::new().file(beside("lab.tfvars")).assignment("domain=test");
        let outputs = outputs(variables, Some(&beside("hosts.tftpl"))).unwrap();
        assert_eq!(outputs["text"], "10.0.8.20 db.test\n10.0.8.10 web.test www.test\n");
    }

    #[test]
    fn a_variable_that_the_template_lacks_fails_the_plan() {
        let error = outputs(Variables::new(), Some(&beside("hosts.tftpl"))).unwrap_err();
        assert!(error.to_string().contains(r#"variable "machines" is not given"#), "{error}");
    }
}
