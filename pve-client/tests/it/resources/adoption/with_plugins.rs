//! The same with the real provider, and the way back to it.

use std::{env, fs};

use serde_json::Value as Json;
use tempfile::TempDir;

use super::{Case, IMAGES, LAB, Lab, Request, add_template};
use crate::tofu::Tofu;

/// A configuration, with the `ignore_changes` that the comments in `blocks` ask for.
fn heeding(blocks: &str, mut text: String) -> String {
    for block in blocks.split("\n\n") {
        let Some((_, advice)) = block.split_once("unless it has: ") else { continue };
        let lines: Vec<&str> = advice.lines().collect();
        let mut address = lines[2].split('[').next().unwrap().rsplit(['.', ' ']);
        let (name, kind) = (address.next().unwrap(), address.next().unwrap());
        let head = format!("\"{kind}\" \"{name}\" {{");
        // The space keeps a second instance of the resource from matching.
        let heeded = format!("{head} \nlifecycle {{ {} }}\n", lines[0]);
        text = text.replace(&format!("{head}\n"), &heeded);
    }
    text
}

fn workspace(case: &Case, lab: &Lab, blocks: &str) -> (Tofu, TempDir) {
    let module = TempDir::new().unwrap();
    fs::write(module.path().join("main.tf"), heeding(blocks, case.read("module/main.tf"))).unwrap();
    let root = case.read("main.tf").replace("./module", module.path().to_str().unwrap());
    let tofu = Tofu::init(&(heeding(blocks, root) + blocks), lab.sim.env());
    tofu.write("images.json", &IMAGES.read("images.json"));
    tofu.write("tools.txt", &LAB.read("tools.txt"));
    if case.folder == LAB.folder {
        let variables = include_str!("../../../../../examples/pve-lab/terraform.tfvars");
        tofu.write("terraform.tfvars", variables);
    }
    (tofu, module)
}

fn record(case: &Case, lab: &Lab, state: &str) {
    let mut writes = lab.sim.exchanges();
    writes.retain(|it| it.is_write() && it.status == Some(200) && !it.path.ends_with("/upload"));
    let requests: Vec<Request> =
        writes.into_iter().map(|it| (it.method, it.path[1..].to_owned(), it.body)).collect();
    let requests = serde_json::to_string_pretty(&requests).unwrap();
    fs::write(case.file("requests.json"), requests + "\n").unwrap();
    fs::write(case.file("written.json"), state).unwrap();
}

fn there_and_back(case: &Case) {
    let (lab, folder) = (Lab::new(), TempDir::new().unwrap());
    add_template(&lab);
    let state = folder.path().join("state");
    let (tofu, _module) = workspace(case, &lab, "");
    tofu.run(&["apply", "-auto-approve", &format!("-state={}", state.display())]);
    if env::var_os("IAC_RECORD").is_some() {
        record(case, &lab, &fs::read_to_string(&state).unwrap());
    }
    let blocks = case.adopt(&lab, &state);

    let (tofu, _module) = workspace(case, &lab, &blocks);
    let text = tofu.run(&["plan", "-out=back"]);
    let plan: Json = serde_json::from_str(&tofu.run(&["show", "-json", "back"])).unwrap();
    let changes = plan["resource_changes"].as_array().unwrap().iter().map(|it| &it["change"]);
    let is_kept = |change: &&Json| {
        let action = change["actions"][0].as_str();
        change["importing"].is_object() && matches!(action, Some("no-op" | "update"))
    };
    assert_eq!(changes.filter(is_kept).count(), case.objects, "{blocks}\n{text}");
    let before = lab.sim.all_volumes();
    tofu.converge(&[]);
    assert_eq!(lab.sim.all_volumes(), before);
}

#[test]
#[ignore = "needs `tofu` on the PATH and the provider's binary in IAC_PLUGIN_DIR"]
fn the_images_go_there_and_back() {
    there_and_back(&IMAGES);
}

#[test]
#[ignore = "needs `tofu` on the PATH and the provider's binary in IAC_PLUGIN_DIR"]
fn the_lab_goes_there_and_back() {
    there_and_back(&LAB);
}
