//! Paging, ordering and filters.

use iac_sim::vra::{Config, Quirk};
use serde_json::{Value, json};

use super::client::{BLUEPRINTS, DEPLOYMENTS, Vra, both_ways};

#[test]
fn pages_hold_20_by_default_and_never_more_than_200() {
    let vra = Vra::logged();
    for number in 0..204 {
        vra.create_blueprint("platform", &format!("b{number}"), "").unwrap();
    }
    let shape = |query: &str| {
        let page = vra.get(&format!("{BLUEPRINTS}?{query}"));
        json!([
            page["size"],
            page["numberOfElements"],
            page["totalPages"],
            page["last"],
            page["content"][0]["name"]
        ])
    };
    assert_eq!(shape(""), json!([20, 20, 11, false, "b203"]));
    assert_eq!(shape("$top=1000000"), json!([200, 200, 2, false, "b203"]));
    assert_eq!(shape("$top=1000&$skip=200"), json!([200, 5, 2, true, "b3"]));
    assert_eq!(shape("size=10&page=2"), json!([10, 10, 21, false, "b183"]));
    assert_eq!(shape("$skip=900"), json!([20, 0, 11, true, null]));

    vra.edit_blueprint("b7", "resources: {}").unwrap();
    assert_eq!(shape("")[4], "b7");
    assert_eq!(shape("$orderby=createdAt%20asc")[4], "linux-vm");
}

#[test]
fn the_project_apis_page_in_different_ways() {
    let vra = Vra::with(Config::default().largest_page(2));
    vra.create_project("a").unwrap();
    vra.create_project("b").unwrap();
    let page = vra.get("/iaas/api/projects?$top=50&$skip=2");
    assert_eq!(
        json!([page["numberOfElements"], page["totalElements"], page["last"]]),
        json!([1, 3, null])
    );
    vra.set_quirk(Quirk::NoTotalElements, true);
    assert_eq!(vra.get("/iaas/api/projects")["totalElements"], Value::Null);
    assert_eq!(vra.listed("/iaas/api/projects?page=1", "name"), ["platform", "a"]);
    assert_eq!(vra.listed("/project-service/api/projects?$skip=2", "name"), ["a", "b"]);
    assert_eq!(vra.listed("/project-service/api/projects?page=1", "name"), ["platform"]);
}

#[test]
fn a_filter_takes_a_doubled_quote_and_no_wildcard() {
    let vra = Vra::unlogged();
    vra.create_project("ada's lab").unwrap();
    let path = |filter: &str| format!("/iaas/api/projects?$filter={filter}");
    assert_eq!(vra.listed(&path("name eq 'ada''s lab'"), "name"), ["ada's lab"]);
    assert_eq!(vra.listed(&path("startswith(name, 'plat')"), "name"), ["platform"]);
    assert_eq!(vra.listed(&path("substringof('lab', name)"), "name"), ["ada's lab"]);
    assert!(vra.listed(&path("name eq 'plat*'"), "name").is_empty());
    assert_eq!(vra.status_of(&path("name eq 'ada's lab'")), 400);
    vra.set_quirk(Quirk::NoQuotesInFilter, true);
    assert_eq!(vra.status_of(&path("name eq 'ada''s lab'")), 400);
}

#[test]
fn a_search_matches_substrings_and_a_name_may() {
    both_ways(Quirk::BlueprintNameIsSubstring, |vra, on| {
        assert_eq!(vra.listed(&format!("{BLUEPRINTS}?name=linux"), "id").len(), usize::from(on));
        assert_eq!(vra.listed("/catalog/api/items?search=NUX", "name"), ["linux-vm"]);
    });
}

#[test]
fn deployments_and_resources_are_listed_across_projects() {
    let vra = Vra::logged();
    let lab = vra.create_project("lab").unwrap();
    vra.add_web(Value::Null);
    vra.deploy_catalog_item("lab", "linux-vm", "web-2", json!({"vmCount": 2})).unwrap();
    let names = |query: &str| vra.listed(&format!("{DEPLOYMENTS}?{query}"), "name");
    assert_eq!(names(&format!("projects={lab},{}", vra.platform())), ["web-2", "web"]);
    assert_eq!(names(&format!("projects={lab}")), ["web-2"]);
    assert_eq!(names("name=web"), ["web"]);
    assert_eq!(names("search=vm-003"), ["web-2"]);
    assert!(names("status=CREATE_FAILED&status=UPDATE_FAILED").is_empty());

    let owners = vra.listed(
        &format!("/deployment/api/resources?projects={lab}&expand=deployment,project"),
        "deployment",
    );
    assert_eq!(owners.iter().map(|owner| &owner["name"]).collect::<Vec<_>>(), ["web-2"; 3]);
}
