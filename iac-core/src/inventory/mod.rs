//! The managed machines, for Ansible.
