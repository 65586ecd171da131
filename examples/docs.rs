//! Compiles and runs the Rust in the manual. The examples themselves are in the folders here.

#[cfg(doctest)]
mod pages {
    #[doc = include_str!("../README.md")]
    struct Readme;

    #[doc = include_str!("../docs/guide.md")]
    struct Guide;

    #[doc = include_str!("../docs/migration.md")]
    struct Migration;

    #[doc = include_str!("../docs/testing.md")]
    struct Testing;

    #[doc = include_str!("../docs/proxmox.md")]
    struct Proxmox;

    #[doc = include_str!("../docs/cloud-director.md")]
    struct CloudDirector;

    #[doc = include_str!("../docs/vra.md")]
    struct Vra;

    #[doc = include_str!("../docs/ansible.md")]
    struct Ansible;
}
