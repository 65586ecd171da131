//! The integration tests, in one binary so that they link once.

mod adoption;
mod buckets;
mod check;
#[cfg(feature = "cli")]
mod command_line;
mod declaring;
mod diffs;
mod discovery;
mod documents;
mod encryption;
mod failures;
mod harness;
mod imports;
#[cfg(all(feature = "yaml", feature = "toml", feature = "csv", feature = "templates"))]
mod inputs;
mod kept_secrets;
mod lifecycle;
mod lifecycle_suite;
mod local_store;
mod ordering;
mod plan_options;
mod plan_text;
mod platform;
mod policies;
mod protection;
mod random_stacks;
mod random_values;
mod recovery;
mod renaming;
mod rolling;
mod saved_plans;
mod scheduling;
mod secrets;
mod sharing;
mod state_format;
mod stores;
mod testing_kit;
mod values;
mod version_1;
