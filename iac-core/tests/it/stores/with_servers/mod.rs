//! Real servers on loopback, which `.ci/outside/stores` starts.

mod minio;
mod postgres;
mod processes;

fn given(name: &str) -> String {
    let name = format!("IAC_TEST_{name}");
    std::env::var(&name).unwrap_or_else(|_| panic!("{name} is not set: run .ci/outside/stores"))
}

fn fresh_name() -> String {
    format!("t{}", uuid::Uuid::new_v4().simple())
}
