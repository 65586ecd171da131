//! The firewall, node networks and SDN.
