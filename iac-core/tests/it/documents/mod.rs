//! Terraform's JSON documents, and the inventory.
