//! Terraform's JSON documents.
